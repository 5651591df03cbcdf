//! Everything that the engine knows, behind its one lock.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use workbay_git::Remote;
use workbay_protocol::{Activity, Changes, Error, ErrorKind, Result, TerminalSize};
use workbay_settings::Resolved;

use crate::{
    Engine,
    archive::Thinning,
    hosts::{Link, Mirror},
    layout::Layout,
    runs::Runs,
    standby::Upkeep,
    store::{self, Phase, RepositoryRecord, Stored, WorkspaceRecord},
    trust::Clearance,
};

/// The maps are by workspace id unless they say otherwise.
pub(crate) struct Model {
    pub stored: Stored,
    /// Counts changes to `stored`, so that a slow look at the disk can tell it is out of date.
    pub generation: u64,
    pub facts: HashMap<String, Facts>,
    /// By repository id, for those that have been looked at.
    pub remotes: HashMap<String, Option<Remote>>,
    pub runs: HashMap<String, Runs>,
    pub activity: HashMap<String, Activity>,
    pub progress: HashMap<String, String>,
    /// The tickets of creates that the user has cancelled.
    pub cancelled: HashSet<String>,
    /// By a window's process id, the workspaces that it has unsaved edits in.
    pub unsaved: HashMap<u32, Vec<String>>,
    /// A file that a window has tried to save for an archive.
    pub unsavable: HashMap<String, String>,
    /// These two are as they were at the last look.
    pub changes: HashMap<String, Changes>,
    pub clearances: HashMap<String, Arc<Clearance>>,
    pub thinning: HashMap<String, Thinning>,
    /// By repository id.
    pub upkeep: HashMap<String, Upkeep>,
    pub prebuilding_offers: HashMap<String, String>,
    /// By host.
    pub links: HashMap<String, Link>,
    pub mirror: Mirror,
    /// How many folders are being removed in the background.
    pub chores: usize,
    /// The size of the terminal last attached, as the best guess for the next run.
    pub terminal_size: TerminalSize,
    pub proxy_port: Option<u16>,
    pub shutting_down: bool,
}

/// What was on disk at the last look.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Facts {
    pub branch: Option<String>,
    pub missing: bool,
    pub settings: Arc<Resolved>,
    /// Says which lockfiles have changed since setup ran.
    pub stale_setup: Option<String>,
}

/// One workspace and its repository, copied out of the model.
#[derive(Clone)]
pub(crate) struct Context {
    pub repository: RepositoryRecord,
    pub workspace: WorkspaceRecord,
    pub facts: Facts,
    pub remote: Option<Remote>,
}

impl Model {
    pub fn new(stored: Stored) -> Self {
        Self {
            stored,
            generation: 0,
            facts: [].into(),
            remotes: [].into(),
            runs: [].into(),
            activity: [].into(),
            progress: [].into(),
            cancelled: [].into(),
            unsaved: [].into(),
            unsavable: [].into(),
            changes: [].into(),
            clearances: [].into(),
            thinning: [].into(),
            upkeep: [].into(),
            prebuilding_offers: [].into(),
            links: [].into(),
            mirror: [].into(),
            chores: 0,
            terminal_size: TerminalSize::default(),
            proxy_port: None,
            shutting_down: false,
        }
    }

    pub fn save<T>(
        &mut self,
        layout: &Layout,
        change: impl FnOnce(&mut Stored) -> Result<T>,
    ) -> Result<T> {
        let mut next = self.stored.clone();
        let result = change(&mut next)?;
        if next != self.stored {
            next.write(layout)?;
            self.stored = next;
            self.generation += 1;
        }
        Ok(result)
    }

    pub fn context(&self, id: &str) -> Result<Context> {
        let workspace = self.stored.workspaces.get(id).ok_or_else(store::gone)?.clone();
        Ok(Context {
            repository: self.stored.repositories[&workspace.repository].clone(),
            facts: self.facts.get(id).cloned().unwrap_or_default(),
            remote: self.remotes.get(&workspace.repository).cloned().flatten(),
            workspace,
        })
    }

    pub fn is_idle(&self) -> bool {
        let no_runs = self.runs.values().all(|runs| runs.owners.is_empty());
        no_runs && self.activity.is_empty() && self.thinning.is_empty() && self.chores == 0
    }

    pub fn refuse_if_busy(&self, workspace: &WorkspaceRecord) -> Result<()> {
        if self.shutting_down {
            let message = "The sidecar is stopping.";
            return Err(Error::new(ErrorKind::Sidecar, message, "Try again in a moment."));
        }
        let Some(activity) = self.activity.get(&workspace.id) else { return Ok(()) };
        let message = format!("{} is being {}.", workspace.name, activity.verb());
        Err(Error::new(ErrorKind::Conflict, message, "Try again when that is done."))
    }
}

impl Context {
    pub fn id(&self) -> &str {
        &self.workspace.id
    }

    pub fn refuse_if_archived(&self) -> Result<()> {
        self.workspace.phase.saved().map_or(Ok(()), |_| Err(Error::archived(&self.workspace.name)))
    }

    /// Refuses a workspace that nothing can be run in.
    pub fn require_folder(&self) -> Result<()> {
        self.refuse_if_archived()?;
        if self.workspace.phase == Phase::Active && self.facts.missing {
            let WorkspaceRecord { name, path, .. } = &self.workspace;
            let message = format!("The folder of {name}, {}, is missing.", path.display());
            let hint = format!("Put it back, or run `workbay archive {name}` to keep its commits.");
            return Err(Error::new(ErrorKind::MissingFolder, message, hint));
        }
        Ok(())
    }
}

/// While this lives, nothing else starts in the workspace.
pub(crate) struct Busy {
    engine: Engine,
    id: String,
}

impl Engine {
    /// Returns the workspace as it is now that nothing else can change it.
    pub(crate) fn begin(&self, id: &str, activity: Activity) -> Result<(Busy, Context)> {
        let context = self.update(|model| {
            let context = model.context(id)?;
            model.refuse_if_busy(&context.workspace)?;
            model.activity.insert(id.to_owned(), activity);
            Ok(context)
        })?;
        Ok((Busy { engine: self.clone(), id: id.to_owned() }, context))
    }

    /// Holds until the next one, or the end of the activity.
    pub(crate) fn report_progress(&self, id: &str, step: String) {
        self.update(|model| model.progress.insert(id.to_owned(), step));
    }

    pub(crate) fn edit(&self, id: &str, change: impl FnOnce(&mut WorkspaceRecord)) -> Result<()> {
        self.save(|stored| stored.workspace_mut(id).map(change))
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.engine.update(|model| {
            model.progress.remove(&self.id);
            model.activity.remove(&self.id);
        });
    }
}
