//! Says all that Workbay keeps, and what of the user's would go with it.

use std::path::PathBuf;

use workbay_protocol::{Caller, Inventory, Result, WorkspaceKind, methods};

use crate::{
    Engine, agents,
    store::{Phase, Stored, WorkspaceRecord},
    trust::refuse_agent,
    wording::some_of,
};

impl Engine {
    pub async fn inventory(
        self,
        caller: Caller,
        call: methods::TakeInventory,
    ) -> Result<Inventory> {
        refuse_agent(caller, "uninstall Workbay")?;
        let stored = self.model().stored.clone();
        stored.repositories.keys().try_for_each(|id| self.refresh(id))?;
        if call.archive_first {
            let stored = self.model().stored.clone();
            for workspace in to_archive(&stored) {
                self.archive_workspace(&workspace.id, caller).await?;
            }
        }
        self.take_inventory().await
    }

    pub(super) async fn take_inventory(&self) -> Result<Inventory> {
        let stored = self.model().stored.clone();
        // One that is on its way in or out would be on no list.
        let mut own = stored.workspaces.values().filter(|it| it.prebuilt.is_none());
        own.try_for_each(|it| self.model().refuse_if_busy(it))?;
        let name = |it: &WorkspaceRecord| {
            format!("{}/{}", stored.repositories[&it.repository].name, it.name)
        };
        let active: Vec<_> = to_archive(&stored).map(name).collect();
        let folders = to_archive(&stored).map(|it| format!("{}: {}", name(it), it.path.display()));
        let (mut archives, mut set_aside) = (Vec::new(), Vec::new());
        for workspace in stored.workspaces.values().filter(|it| it.prebuilt.is_none()) {
            if workspace.phase.saved().is_some() {
                let context = self.model().context(&workspace.id)?;
                let loss = self.measure_loss(&context).await?.text.replace('\n', "\n  ");
                let notes: String =
                    workspace.notes.iter().map(|it| format!("\n    Note: {it}")).collect();
                archives.push(format!("{}: {loss}{notes}", name(workspace)));
            } else if let files @ [_, ..] = &self.files_set_aside(&workspace.id)[..] {
                set_aside.push(format!("{}: {}", name(workspace), some_of(files, 10)));
            }
        }
        archives.extend(
            self.stray_archives(&stored)
                .map(|it| format!("{}, which is of no workspace on record", it.display())),
        );
        let (hosted, own): (Vec<_>, Vec<_>) =
            stored.repositories.values().partition(|it| it.hosted_as.is_some());
        let hosted = hosted.iter().map(|it| it.root.display().to_string());
        let (own, lost): (Vec<_>, Vec<_>) = own.into_iter().partition(|it| it.common_dir.exists());
        let own = own.iter().map(|it| it.root.display().to_string());
        let lost = lost.iter().map(|it| {
            let root = it.root.display();
            format!("The workspaces and refs of {root}, which is not there. If it has moved, first run `workbay list` in it")
        });
        let hosts =
            stored.hosts.keys().map(|it| format!("The workspaces on {it}, and Workbay there"));
        let kept =
            ["Your repositories, branches with commits of their own, and other tools' worktrees"
                .to_owned()];

        let text = [
            section("Workspaces, with all that is uncommitted in them", folders),
            section("Archives", archives),
            section("Your versions of files that a script changed", set_aside),
            section(
                "Other machines' repositories, with any commits that they have not fetched",
                hosted,
            ),
            section("Refs, secret files and what is kept ready, in these repositories", own),
            section("Workbay's own files", self.own_files().await),
            section("These stay", kept.into_iter().chain(lost).chain(hosts)),
        ];
        let question = match active.is_empty() {
            true => "Stop everything and remove all this, for good?",
            false => "Archive the workspaces first, to see what they would lose?",
        };
        let text = format!("Uninstalling removes:\n{}", text.concat());
        Ok(Inventory { active, text, question: question.to_owned() })
    }

    async fn own_files(&self) -> Vec<String> {
        let home = self.layout.home.display();
        let mut lines = vec![format!("In {home}: trust, overrides, ports, logs and config.toml")];
        if self.layout.secrets().exists() {
            lines.push("Your secrets and their key, in the keychain too".to_owned());
        }
        let gemini = agents::gemini_extension(&self.login.get().await.env);
        let others = self.installed_command().into_iter().chain(gemini.exists().then_some(gemini));
        lines.extend(others.map(|it| it.display().to_string()));
        lines
    }

    /// From a state file that was set aside.
    fn stray_archives(&self, stored: &Stored) -> impl Iterator<Item = PathBuf> {
        let all = super::home::own_entries(&self.layout.archives()).into_iter();
        let stores = || stored.workspaces.values().filter_map(|it| Some(&it.phase.saved()?.store));
        all.filter(move |it| !crate::archive::is_trash(it) && stores().all(|store| store != it))
    }
}

/// Without its repository, a workspace's folder is all that is left of the project, so it stays.
fn to_archive(stored: &Stored) -> impl Iterator<Item = &WorkspaceRecord> {
    stored.workspaces.values().filter(|it| {
        it.kind == WorkspaceKind::Managed
            && it.phase == Phase::Active
            && it.prebuilt.is_none()
            && stored.repositories[&it.repository].common_dir.exists()
    })
}

fn section(heading: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body: String = lines.into_iter().map(|line| format!("  {line}\n")).collect();
    if body.is_empty() { body } else { format!("\n{heading}:\n{body}") }
}
