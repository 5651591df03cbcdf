//! Life cycle, trust, port leases and stored state. Prints nothing.
//!
//! Every public method of [`Engine`] is one call of the protocol. They need a multi-threaded
//! runtime, and those that change something must be run to their end.

mod agents;
mod archive;
mod changes;
mod copy;
mod create;
mod doctor;
mod editing;
mod environment;
mod files;
mod hosts;
mod import;
mod layout;
mod locate;
mod lockfiles;
mod machine;
mod model;
mod names;
mod ports;
mod previews;
mod queries;
mod recover;
mod registry;
mod relocate;
mod runs;
mod safety_copy;
mod secrets;
mod settings;
mod stamps;
mod standby;
mod store;
mod suggestions;
mod target;
mod trust;
mod variables;
mod view;
mod watch;
mod wording;

use std::{
    collections::HashMap,
    ops::Deref,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    time::Duration,
};

pub use editing::{Lens, OpenFile};
pub use hosts::{HOST_ARGUMENT, Routed};
pub use runs::Attachment;
use tokio::{sync::watch::Sender, task::block_in_place as blocking};
pub use watch::Subscription;
use workbay_git::{Git, Session};
use workbay_process::login::LoginCache;
use workbay_protocol::Result;
use workbay_settings::UserSettings;
pub use workbay_settings::{editing as help, json_schema};

use crate::{
    layout::Layout,
    model::Model,
    store::{RepositoryRecord, Stored},
};

#[derive(Clone)]
pub struct Engine(Arc<Shared>);

#[doc(hidden)]
pub struct Shared {
    layout: Layout,
    model: Mutex<Model>,
    changed: Sender<()>,
    login: LoginCache,
    digests: lockfiles::Digests,
    comparisons: changes::Comparisons,
    cleared: trust::Cleared,
    git_paths: trust::GitPaths,
    known_ignored: copy::KnownIgnored,
    vaults: secrets::Vaults,
    /// By repository.
    locks: Mutex<HashMap<String, Arc<Locks>>>,
    watcher: OnceLock<watch::Watcher>,
}

/// One repository's, in the order in which they are taken.
#[derive(Default)]
struct Locks {
    tending: tokio::sync::Mutex<()>,
    prebuilt: tokio::sync::Mutex<()>,
    /// Git can fail when two worktrees are added or moved at once, and so can two fetches.
    worktrees: Arc<tokio::sync::Mutex<()>>,
    spare: Arc<tokio::sync::Mutex<()>>,
    fetch: tokio::sync::Mutex<create::LastFetch>,
}

impl Deref for Engine {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Engine {
    /// `home` holds everything but the workspaces, which go to `workspaces` unless the user's
    /// settings name another folder. The caller must be the only engine on `home`.
    pub async fn open(home: PathBuf, workspaces: PathBuf, target: Option<&str>) -> Result<Self> {
        target::choose(target, UserSettings::read(&home).unwrap_or_default().target)?;
        let layout = Layout { home, workspaces };
        layout.hold_program()?;
        let engine = Self(Arc::new(Shared {
            model: Mutex::new(Model::new(Stored::load(&layout)?)),
            login: LoginCache::new(layout.login_path()),
            layout,
            changed: Sender::new(()),
            digests: Default::default(),
            comparisons: Default::default(),
            cleared: Default::default(),
            git_paths: Default::default(),
            known_ignored: Default::default(),
            vaults: Default::default(),
            locks: Mutex::default(),
            watcher: OnceLock::new(),
        }));
        let early = engine.clone();
        tokio::spawn(async move { early.login.get().await });
        engine.recover().await?;
        engine.start_proxy();
        engine.connect_hosts();
        tokio::spawn(engine.clone().keep_tidying());
        Ok(engine)
    }

    pub fn user_settings(&self) -> Result<UserSettings> {
        UserSettings::read(&self.layout.home)
    }

    /// How many scripts still have a process or are about to.
    pub fn live_runs(&self) -> usize {
        self.model().runs.values().map(|runs| runs.owners.len()).sum()
    }

    pub fn proxy_port(&self) -> Option<u16> {
        self.model().proxy_port
    }

    pub fn is_idle(&self) -> bool {
        self.model().is_idle()
    }

    pub async fn until_idle(&self) {
        self.until(|model| model.is_idle().then_some(())).await;
    }

    /// Until something has changed, and then nothing for a second.
    pub async fn until_a_lull(&self) {
        let mut changes = self.changed.subscribe();
        _ = changes.changed().await;
        while tokio::time::timeout(Duration::from_secs(1), changes.changed()).await.is_ok() {}
    }

    /// Refuses new work, stops every run, and lets what is under way finish.
    pub async fn shut_down(&self) {
        self.update(|model| {
            model.shutting_down = true;
            model.links.clear();
            model.runs.values_mut().for_each(|runs| _ = runs.ask_to_stop(|_| true));
            model.thinning.values().for_each(archive::Thinning::cancel);
        });
        self.until(|model| model.upkeep.values().all(|it| !it.is_under_way).then_some(())).await;
        self.until_idle().await;
    }

    fn model(&self) -> MutexGuard<'_, Model> {
        self.model.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn update<T>(&self, change: impl FnOnce(&mut Model) -> T) -> T {
        let result = change(&mut self.model());
        self.changed.send_replace(());
        result
    }

    /// Changes what is stored. If `change` or the write fails, nothing has changed.
    fn save<T>(&self, change: impl FnOnce(&mut Stored) -> Result<T>) -> Result<T> {
        blocking(|| self.update(|model| model.save(&self.layout, change)))
    }

    async fn until<T>(&self, condition: impl Fn(&Model) -> Option<T>) -> T {
        let mut changes = self.changed.subscribe();
        loop {
            if let Some(result) = condition(&self.model()) {
                return result;
            }
            _ = changes.changed().await;
        }
    }

    /// Git with the user's environment, held back if the repository is not trusted.
    async fn git(&self, repository: &RepositoryRecord) -> Result<Git> {
        Ok(Git::find(self.login.get().await.env, repository.is_trusted())?
            .holding(self.layout.keepers_lock()))
    }

    async fn git_at(&self, repository: &RepositoryRecord, dir: &Path) -> Result<Session> {
        let git = self.git(repository).await?;
        blocking(|| git.at(dir))
    }

    fn locks_of(&self, repository: &str) -> Arc<Locks> {
        let mut locks = self.locks.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(locks.entry(repository.to_owned()).or_default())
    }

    async fn lock_worktrees(&self, repository: &str) -> tokio::sync::OwnedMutexGuard<()> {
        Arc::clone(&self.locks_of(repository).worktrees).lock_owned().await
    }
}

/// A panic on the thread goes on here.
fn joined<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// On a few threads, with the results in order.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(items.len());
    if threads < 2 {
        return items.iter().map(work).collect();
    }
    let queue = Mutex::new(items.iter().enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let worker =
        || std::iter::from_fn(next).map(|(index, item)| (index, work(item))).collect::<Vec<_>>();
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(joined).collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}
