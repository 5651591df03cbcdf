//! Each workspace's changes against its target branch, and what is held for review in it.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use workbay_git::{Began, Branches, Comparison, Git};
use workbay_protocol::{Changes, Result, WorkspaceKind};

use crate::{Engine, blocking, model::Context, store::Phase};

/// What follows from commits alone, by workspace id, for as long as HEAD and the target stay.
#[derive(Default)]
pub(crate) struct Comparisons(Mutex<HashMap<String, Compared>>);

#[derive(Clone)]
struct Compared {
    head: String,
    targets: Vec<String>,
    comparison: Comparison,
    merged: bool,
}

impl Engine {
    /// Brings the model up to date for workspaces of one repository. One that git cannot tell
    /// about has no changes there.
    pub(crate) async fn survey(&self, ids: &[String]) {
        let contexts = ids.iter().filter_map(|id| self.model().context(id).ok());
        let contexts: Vec<_> = contexts
            .filter(|it| it.workspace.phase == Phase::Active && !it.facts.missing)
            .collect();
        let Some(repository) = contexts.first().map(|context| &context.repository) else { return };
        let git = self.git(repository).await.map(Git::offline);
        let found = blocking(|| {
            let git = git?;
            let common = git.at(&repository.common_dir)?;
            let branches = common.branches()?;
            self.read_git_paths(&common, repository)?;
            Ok(crate::in_parallel(&contexts, |context| {
                let clearance = self.find_clearance(&git, context);
                let git = git.clone().trusting(clearance.is_ok_and(|it| it.trusts_git(context)));
                self.changes_of(&git, context, &branches).ok().flatten()
            }))
        });
        let mut found = found.unwrap_or_else(|_: workbay_protocol::Error| Vec::new()).into_iter();
        self.update(|model| {
            for context in &contexts {
                match found.next().flatten() {
                    Some(changes) => model.changes.insert(context.id().to_owned(), changes),
                    None => model.changes.remove(context.id()),
                };
            }
        });
    }

    fn changes_of(
        &self,
        git: &Git,
        context: &Context,
        branches: &Branches<'_>,
    ) -> Result<Option<Changes>> {
        let (workspace, git) = (&context.workspace, git.at(&context.workspace.path)?);
        let (Some(head), uncommitted) = git.uncommitted()? else { return Ok(None) };
        // A target that has been merged and deleted hands on to the default branch.
        let own = workspace.target_branch.clone().filter(|name| !branches.tips(name).is_empty());
        let Some(target) =
            own.or_else(|| branches.default_branch(context.repository.branch().as_deref()))
        else {
            return Ok(None);
        };
        // Work that was meant for another branch may go straight to the default one.
        let mut targets =
            [branches.tips(&target), branches.default_tips(context.repository.branch().as_deref())]
                .concat();
        targets.sort();
        targets.dedup();
        let known = || self.comparisons.0.lock().unwrap_or_else(PoisonError::into_inner);
        let compared = known()
            .get(context.id())
            .filter(|it| it.head == head && it.targets == targets)
            .cloned();
        let compared = match compared {
            Some(compared) => compared,
            None => {
                let (newer, ..) = branches.newer_of_local_and_remote(&target)?;
                let can_merge = workspace.kind != WorkspaceKind::Root
                    && context.facts.branch.as_ref().is_some_and(|branch| *branch != target);
                let began = match (&workspace.brought_commit, &workspace.own_branch) {
                    (_, Some(own)) if Some(own) != context.facts.branch.as_ref() => Began::Empty,
                    (Some(commit), _) => Began::With(commit),
                    (None, Some(_)) => Began::Empty,
                    (None, None) => Began::Unknown,
                };
                let mut merged = false;
                for tip in targets.iter().filter(|_| can_merge) {
                    merged = merged || git.is_merged(&head, tip, began)?;
                }
                Compared { comparison: git.compare(&head, &newer)?, head, targets, merged }
            }
        };
        known().insert(context.id().to_owned(), compared.clone());
        let Compared { comparison: Comparison { files, ahead, behind }, merged, .. } = compared;
        let merged = merged && git.stopped_rebase().is_none();
        let (files, uncommitted) =
            (files.union(&uncommitted).count() as u32, uncommitted.len() as u32);
        Ok(Some(Changes {
            summary: summary(files, ahead, behind, merged),
            target,
            files,
            uncommitted,
            ahead,
            behind,
            merged,
        }))
    }
}

fn summary(files: u32, ahead: u32, behind: u32, merged: bool) -> String {
    let parts = [
        merged.then(|| "merged".to_owned()),
        (files > 0).then(|| crate::wording::count(files as usize, "file")),
        (ahead > 0).then(|| format!("↑{ahead}")),
        (behind > 0).then(|| format!("↓{behind}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
