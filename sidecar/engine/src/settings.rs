//! Gives the settings crate its files, and keeps the overrides.

use std::{cell::OnceCell, path::Path};

use workbay_git::{Objects, Repository};
use workbay_protocol::{Caller, Entry, EntryGroup, Result, Settings, methods};
use workbay_settings::{File, Files, Folder, IN_ROOT, MAX_FILE_BYTES, Resolved, Source};

use crate::{Engine, model::Context, store::RepositoryRecord};

/// The root's and the user's part in a repository's settings, read once for any number of
/// workspaces. The root's index is read only if it matters.
pub(crate) struct RootFiles<'a> {
    repository: &'a RepositoryRecord,
    own: Files,
    users: Files,
    tracked: OnceCell<Vec<&'static str>>,
}

impl<'a> RootFiles<'a> {
    pub fn new(repository: &'a RepositoryRecord) -> Self {
        let users = Files::of_user();
        Self {
            repository,
            own: Files::of(&Folder(repository.checkout())),
            users,
            tracked: OnceCell::new(),
        }
    }

    pub fn resolve(&self, workspace: &dyn Source) -> Resolved {
        self.resolve_files(Files::of(workspace))
    }

    /// With nothing borrowed from the root, which may be on any branch.
    pub fn resolve_committed(&self, commit: &Commit<'_>) -> Resolved {
        let mut files = Files::of(commit);
        files.add(&self.users);
        workbay_settings::resolve(&self.repository.overrides, &files, self.repository.machine())
    }

    pub fn resolve_files(&self, mut files: Files) -> Resolved {
        let read_index = || {
            let names: Vec<_> = workbay_settings::file_names().collect();
            Repository::open(self.repository.checkout()).and_then(|git| git.tracked(&names))
        };
        let is_tracked = |name: &str| {
            self.tracked.get_or_init(|| read_index().unwrap_or_default()).contains(&name)
        };
        files.borrow_from(&self.own, &is_tracked);
        files.add(&self.users);
        workbay_settings::resolve(&self.repository.overrides, &files, self.repository.machine())
    }

    /// Whether the root's own scripts and variables are others than `other`'s.
    pub fn differ_from(&self, other: &Resolved) -> bool {
        let essence = |resolved: &Resolved| {
            let in_checkout = |value: &str| value.replace(IN_ROOT, "");
            let entries = resolved.settings.entries.iter();
            entries
                .map(|entry| {
                    (entry.title.clone(), in_checkout(&entry.value), entry.remarks.clone())
                })
                .collect::<Vec<_>>()
        };
        let is_checkout = self.repository.checkout() != self.repository.common_dir;
        is_checkout && essence(&self.resolve(&Folder(self.repository.checkout()))) != essence(other)
    }
}

/// What a workspace that is made from it will hold.
pub(crate) struct Commit<'a> {
    objects: Objects,
    commit: &'a str,
}

impl<'a> Commit<'a> {
    pub fn open(repository: &RepositoryRecord, commit: &'a str) -> Result<Self> {
        Ok(Self { objects: Objects::open(&repository.common_dir)?, commit })
    }
}

impl Source for Commit<'_> {
    fn file(&self, name: &str) -> Option<File> {
        let blob = self.objects.blob_at(self.commit, Path::new(name))?;
        let bytes = match self.objects.size(&blob)? {
            // Only its length matters, and reading it could take any amount of memory.
            size if size > MAX_FILE_BYTES => vec![0; MAX_FILE_BYTES as usize + 1],
            _ => self.objects.read(&blob).ok()?,
        };
        Some(File::new(None, Ok(bytes)))
    }

    fn has(&self, name: &str) -> bool {
        self.objects.blob_at(self.commit, Path::new(name)).is_some()
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        self.objects.names_in(self.commit, folder)
    }
}

impl Engine {
    pub async fn settings(self, caller: Caller, call: methods::GetSettings) -> Result<Settings> {
        let context = self.locate(&call.place)?;
        context.require_folder()?;
        Ok(as_seen_by(caller, &context))
    }

    pub async fn set_override(self, caller: Caller, call: methods::Override) -> Result<Settings> {
        let context = self.locate(&call.place)?;
        self.save(|stored| {
            let (record, value) =
                (&mut stored.repositories[&context.repository.id], call.value.as_deref());
            record.proposed.shift_remove(&call.key);
            if !caller.agent {
                return record.overrides.change(&call.key, value);
            }
            record.overrides.clone().change(&call.key, value)?;
            record.proposed.insert(call.key.clone(), call.value.clone());
            Ok(())
        })?;
        self.refresh(&context.repository.id)?;
        Ok(as_seen_by(caller, &self.look_at(context.id())?))
    }
}

const PRIVATE: &str = "(private)";

/// An agent is not shown the commands of overrides, or the user's own variables.
pub(crate) fn as_seen_by(caller: Caller, context: &Context) -> Settings {
    let mut settings = context.facts.settings.settings.clone();
    settings.proposed = context.repository.proposed.keys().cloned().collect();
    if !caller.agent {
        return settings;
    }
    let own = settings.run.iter_mut().flat_map(|run| &mut run.variables);
    let variables = settings.variables.iter_mut().chain(own);
    for variable in variables.filter(|it| Resolved::is_users_own(&it.origin)) {
        variable.value.iter_mut().for_each(|value| PRIVATE.clone_into(value));
    }
    let named = [&mut settings.setup, &mut settings.archive, &mut settings.check];
    let named = named.into_iter().flatten().filter(|script| script.origin.is_override());
    let runs = settings.run.iter_mut().filter(|run| {
        ["command", "args"].iter().any(|key| run.origins.get(*key).is_some_and(|o| o.is_override()))
    });
    let commands = named.chain(runs.map(|run| &mut run.script)).map(|script| &mut script.command);
    let is_private = |entry: &&mut Entry| {
        entry.script.is_some() && (entry.overridden || entry.origin.is_override())
            || entry.group == EntryGroup::Variables && Resolved::is_users_own(&entry.origin)
    };
    for command in
        commands.chain(settings.entries.iter_mut().filter(is_private).map(|e| &mut e.value))
    {
        PRIVATE.clone_into(command);
    }
    let redaction = crate::runs::Redaction::new(context, &Default::default());
    settings.entries.iter_mut().for_each(|entry| entry.value = redaction.apply(&entry.value));
    settings
}
