//! From a host name to a run, or to what can be said of it.

use workbay_preview::{Destination, Page, Routes};
use workbay_protocol::{Run, RunStatus, ScriptKey};

use crate::{Engine, model::Model, names::host_label, store::WorkspaceRecord};

impl Model {
    /// The host's own proxy knows the same name.
    fn on_a_host(&self, name: &str) -> Option<Destination> {
        let mut labels = name.rsplit('.');
        let (repository, workspace) = labels.next().zip(labels.next())?;
        let repository = self.stored.repositories.values().find(|it| it.name == repository)?;
        let hosted = self
            .mirror
            .values()
            .find(|it| it.repository == repository.id && it.workspace.name == workspace)?;
        let proxy = self.links.get(&hosted.host).and_then(|link| link.open.as_ref()?.proxy);
        let away = || {
            let advice = "What runs there goes on. This page reloads by itself.".to_owned();
            Destination::Away(Page {
                title: format!("{} is disconnected", hosted.host),
                advice,
                ..Page::default()
            })
        };
        Some(proxy.map_or_else(away, |(here, _)| Destination::Server(here)))
    }

    /// The script is `None` where the workspace's settings have not been read, or lack it.
    fn named_by<'n>(
        &self,
        name: &'n str,
    ) -> Option<(&WorkspaceRecord, &'n str, Option<ScriptKey>)> {
        // An app may put names of its own in front, for tenants.
        let [repository, workspace, script] = name.rsplit('.').take(3).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let repositories =
            self.stored.repositories.values().filter(|it| it.known_as() == repository);
        let workspace = repositories
            .flat_map(|it| self.stored.workspaces_of(&it.id))
            .find(|it| it.name == workspace)?;
        let runs = self.runs.get(&workspace.id).into_iter().flat_map(|runs| runs.all());
        let runs = runs.filter(|run| run.script.is_run()).map(|run| &run.id);
        let defined =
            self.facts.get(&workspace.id).into_iter().flat_map(|it| &it.settings.settings.run);
        let id = runs.chain(defined.map(|run| &run.id)).find(|id| host_label(id) == script);
        Some((workspace, script, id.cloned().map(ScriptKey::Run)))
    }
}

impl Routes for Engine {
    fn find(&self, name: &str) -> Destination {
        let model = self.model();
        let Some((workspace, label, key)) = model.named_by(name) else {
            return model.on_a_host(name).unwrap_or(Destination::Unknown);
        };
        let (runs, is_archived) =
            (model.runs.get(&workspace.id), workspace.phase.saved().is_some());
        if let Some(server) = runs.zip(key.as_ref()).and_then(|(runs, key)| runs.server_of(key)) {
            drop(model);
            let away = || Destination::Away(self.did_not_answer(name));
            return server.address().map_or_else(away, Destination::Server);
        }
        if key.is_none() && !is_archived && model.facts.contains_key(&workspace.id) {
            return Destination::Unknown;
        }
        let full_name =
            format!("{}/{}", model.stored.repositories[&workspace.repository].name, workspace.name);
        if is_archived {
            let advice = format!("`workbay restore {full_name}` brings it back.");
            return Destination::Away(Page {
                title: format!("{} is archived", workspace.name),
                advice,
                ..Page::default()
            });
        }
        let run = runs.zip(key.as_ref()).and_then(|(runs, key)| runs.get(key));
        Destination::Away(page(
            key.as_ref().map_or(label, ScriptKey::id),
            &workspace.name,
            &full_name,
            run,
        ))
    }

    fn did_not_answer(&self, name: &str) -> Page {
        let model = self.model();
        let found = model
            .named_by(name)
            .and_then(|(workspace, _, key)| Some((model.runs.get(&workspace.id)?, key?)));
        found.iter().for_each(|(runs, key)| runs.look_for_ports_again(key));
        let direct = found.and_then(|(runs, key)| runs.get(&key)?.direct_url.clone()).map(|url| {
            let address = url.trim_start_matches("http://");
            format!(" If it does not speak plain HTTP, go to it directly: {address}")
        });
        let advice = format!("It may be restarting.{}", direct.unwrap_or_default());
        Page { title: "The server did not answer".to_owned(), advice, ..Page::default() }
    }
}

fn page(id: &str, workspace: &str, full_name: &str, run: Option<&Run>) -> Page {
    let start = format!(
        "Press Run, or type `workbay -w {full_name} run {id}`. This page reloads by itself."
    );
    let (state, advice, log) = match run.map(|run| (run, &run.exit)) {
        Some((run, exit)) if !run.stopping && (exit.is_none() || run.background) => {
            let what = run.waiting_for.as_deref();
            let advice = format!(
                "Waiting for {}. This page reloads by itself.",
                what.unwrap_or("it to listen on a port")
            );
            ("is starting", advice, "")
        }
        Some((run, Some(exit))) if run.status == RunStatus::Exited && !run.succeeded() => {
            ("has crashed", format!("{id}: {}. {start}", run.summary), exit.log_tail.as_str())
        }
        Some((run, _)) if run.summary != "stopped" => {
            ("is stopped", format!("{id}: {}. {start}", run.summary), "")
        }
        _ => ("is stopped", start, ""),
    };
    Page { title: format!("{id} {state} in {workspace}"), advice, log: log.to_owned() }
}
