//! Gives the settings crate its files, and keeps the overrides.

use std::{cell::OnceCell, path::Path};

use workbay_git::{Objects, Repository};
use workbay_protocol::{Caller, Result, Settings, methods};
use workbay_settings::{FILES, File, Folder, MAX_FILE_BYTES, Resolved, Source, Target};

use crate::{Engine, store::RepositoryRecord, trust::refuse_agent};

pub(crate) const TARGET: Target = Target::Local;

/// The root's part in a repository's settings. Its index is read once, and only if it matters.
pub(crate) struct RootFiles<'a> {
    repository: &'a RepositoryRecord,
    tracked: OnceCell<Vec<&'static str>>,
}

impl<'a> RootFiles<'a> {
    pub fn new(repository: &'a RepositoryRecord) -> Self {
        Self { repository, tracked: OnceCell::new() }
    }

    pub fn resolve(&self, workspace: &dyn Source) -> Resolved {
        let root = &self.repository.root;
        let read_index = || Repository::open(root).and_then(|git| git.tracked(&FILES));
        let is_tracked = |name: &str| {
            self.tracked.get_or_init(|| read_index().unwrap_or_default()).contains(&name)
        };
        let files = workbay_settings::gather(workspace, &Folder(root), &is_tracked);
        workbay_settings::resolve(&self.repository.overrides, &files, TARGET)
    }

    /// Whether the root's own scripts and variables are others than `other`'s.
    pub fn differ_from(&self, other: &Resolved) -> bool {
        let essence = |resolved: &Resolved| {
            let mut settings = resolved.settings.clone();
            settings.diagnostics.iter_mut().for_each(|diagnostic| diagnostic.path = None);
            settings
        };
        let is_checkout = self.repository.root != self.repository.common_dir;
        is_checkout && essence(&self.resolve(&Folder(&self.repository.root))) != essence(other)
    }

    /// The settings that a workspace made from `commit` would have.
    pub fn resolve_commit(&self, commit: &str) -> Result<Resolved> {
        Ok(self.resolve(&Commit { objects: Objects::open(&self.repository.common_dir)?, commit }))
    }
}

struct Commit<'a> {
    objects: Objects,
    commit: &'a str,
}

impl Source for Commit<'_> {
    fn file(&self, name: &str) -> Option<File> {
        let blob = self.objects.blob_at(self.commit, Path::new(name))?;
        let bytes = match self.objects.size(&blob)? {
            // Only its length matters, and reading it could take any amount of memory.
            size if size > MAX_FILE_BYTES => vec![0; MAX_FILE_BYTES as usize + 1],
            _ => self.objects.read(&blob).ok()?,
        };
        Some(File { path: None, bytes: Ok(bytes) })
    }
}

impl Engine {
    pub async fn settings(self, caller: Caller, call: methods::GetSettings) -> Result<Settings> {
        let context = self.locate(&call.place)?;
        context.require_folder()?;
        let mut settings = context.facts.settings.settings.clone();
        if caller.agent {
            hide_override_commands(&mut settings);
        }
        Ok(settings)
    }

    pub async fn set_override(self, caller: Caller, call: methods::Override) -> Result<Settings> {
        refuse_agent(caller, "change overrides")?;
        let context = self.locate(&call.place)?;
        self.save(|stored| {
            let overrides = &mut stored.repositories[&context.repository.id].overrides;
            match &call.value {
                Some(value) => overrides.set(&call.key, value),
                None => overrides.unset(&call.key),
            }
        })?;
        self.refresh(&context.repository.id)?;
        Ok(self.look_at(context.id())?.facts.settings.settings.clone())
    }
}

fn hide_override_commands(settings: &mut Settings) {
    let named = [&mut settings.setup, &mut settings.archive, &mut settings.check];
    let named = named.into_iter().flatten().filter(|script| script.origin.is_override());
    let runs = settings.run.iter_mut().filter(|run| {
        ["command", "args"].iter().any(|key| run.origins.get(*key).is_some_and(|o| o.is_override()))
    });
    for script in named.chain(runs.map(|run| &mut run.script)) {
        "(private)".clone_into(&mut script.command);
    }
}
