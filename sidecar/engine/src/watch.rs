//! Keeps windows up to date with changes made outside Workbay.
//!
//! A few folders of each workspace are watched, never its tree, and an event is only a hint to
//! look again.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    time::Duration,
};

use notify::{
    EventKind, EventKindMask, RecursiveMode, Watcher as _,
    event::{ModifyKind, RenameMode},
};
use tokio::sync::{mpsc, watch};
use workbay_protocol::{Caller, Place, State, methods};

use workbay_settings::{USER_FILE, in_home};

use crate::{Engine, blocking, store::Phase};

const GITS_FILES: [&str; 4] = ["HEAD", "gitdir", "worktrees", ".git"];
/// An editor's save or a git command is a burst of events.
const SETTLE: Duration = Duration::from_millis(30);

pub struct Subscription {
    engine: Engine,
    caller: Caller,
    repositories: Vec<String>,
    /// Each of the window's folders, with its workspace.
    current: Vec<(PathBuf, String)>,
    changes: watch::Receiver<()>,
    last: Option<State>,
}

impl Subscription {
    /// The state at once, and from then on whenever it differs.
    pub async fn next(&mut self) -> State {
        loop {
            self.changes.mark_unchanged();
            let state = self.engine.model().state(self.caller, &self.repositories, &self.current);
            if self.last.as_ref() != Some(&state) {
                return self.last.insert(state).clone();
            }
            _ = self.changes.changed().await;
        }
    }
}

impl Engine {
    /// Folders that are in no repository are passed over.
    pub fn subscribe(&self, caller: Caller, call: methods::Subscribe) -> Subscription {
        let (mut repositories, mut current) = (Vec::new(), Vec::new());
        for dir in call.folders {
            let place = Place { dir, workspace: None };
            repositories
                .extend(self.locate_repository(&place).map(|(repository, _)| repository.id));
            let context = self.locate(&place).and_then(|it| self.take_into_use(&it).map(|()| it));
            current.extend(context.map(|context| (place.dir, context.workspace.id)));
        }
        let shown = self.model().state(caller, &repositories, &current).repositories;
        shown.iter().for_each(|repository| self.refresh_quietly(&repository.id));
        self.watcher.get_or_init(|| Watcher::start(self.clone()));
        repositories.iter().for_each(|id| self.watch(id));
        let changes = self.changed.subscribe();
        Subscription { engine: self.clone(), caller, repositories, current, changes, last: None }
    }

    /// From now on, for as long as the sidecar lives.
    pub(crate) fn watch(&self, repository: &str) {
        _ = self
            .watcher
            .get_or_init(|| Watcher::start(self.clone()))
            .opened
            .send(repository.to_owned());
    }

    fn refresh_quietly(&self, repository: &str) {
        if let Err(error) = self.refresh(repository) {
            tracing::warn!(%error, "could not refresh a repository");
        }
    }

    /// Each folder to watch, with the repositories that it bears on.
    fn folders_to_watch(&self, opened: &HashSet<String>) -> HashMap<PathBuf, Vec<String>> {
        let model = self.model();
        let mut folders = HashMap::<_, Vec<_>>::new();
        let repositories = model.stored.repositories.values();
        for repository in repositories.filter(|r| opened.contains(&r.id) || model.is_in_use(r)) {
            let mut own =
                vec![repository.common_dir.clone(), repository.common_dir.join("worktrees")];
            let workspaces = model.stored.workspaces_of(&repository.id);
            for workspace in workspaces.filter(|workspace| workspace.phase == Phase::Active) {
                own.push(workspace.git_dir.clone());
                let lockfiles =
                    workspace.lockfiles.iter().flat_map(|files| files.keys().map(PathBuf::as_path));
                let files = workbay_settings::file_names().filter(|name| *name != USER_FILE);

                let folders: HashSet<_> = files
                    .map(Path::new)
                    .chain(lockfiles)
                    .flat_map(|file| file.ancestors().skip(1))
                    .collect();
                own.extend(folders.into_iter().map(|folder| workspace.path.join(folder)));
            }
            own.extend(in_home(USER_FILE).parent().map(Path::to_owned));
            for folder in own {
                folders.entry(folder).or_default().push(repository.id.clone());
            }
        }
        folders
    }
}

pub(crate) struct Watcher {
    /// Takes the ids of repositories that a window has open, or a script runs in.
    opened: mpsc::UnboundedSender<String>,
}

impl Watcher {
    fn start(engine: Engine) -> Self {
        let (opened, receiver) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            if let Err(error) = follow_disk(engine, receiver).await {
                tracing::warn!(%error, "changes on disk will not be noticed until the next call");
            }
        });
        Self { opened }
    }
}

fn is_of_interest(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    GITS_FILES.contains(&name)
        || workbay_suggest::is_lockfile(name)
        || workbay_settings::file_names().any(|file| file.split('/').any(|part| part == name))
        || path.parent().is_some_and(|parent| parent.ends_with("worktrees"))
}

async fn follow_disk(
    engine: Engine,
    mut newly_opened: mpsc::UnboundedReceiver<String>,
) -> notify::Result<()> {
    let (hint, mut hints) = mpsc::unbounded_channel::<PathBuf>();
    let on_event = move |event: notify::Result<notify::Event>| {
        let Ok(event) = event else { return };
        // It may be a watched folder itself that has gone.
        let is_gone = |path: &Path| {
            matches!(event.kind, EventKind::Modify(ModifyKind::Name(RenameMode::From)))
                && !path.exists()
        };
        event
            .paths
            .iter()
            .filter(|path| is_of_interest(path) || is_gone(path))
            .for_each(|path| _ = hint.send(path.clone()));
    };
    let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher = notify::RecommendedWatcher::new(on_event, config)?;
    let mut watched: HashMap<PathBuf, Vec<String>> = HashMap::new();
    let (mut opened, mut changes) = (HashSet::new(), engine.changed.subscribe());
    let mut seen_generation = None;
    loop {
        let mut stale = HashSet::new();
        tokio::select! {
            Some(id) = newly_opened.recv() => if !opened.insert(id) { continue },
            _ = changes.changed() => if Some(engine.model().generation) == seen_generation { continue },
            Some(first) = hints.recv() => {
                tokio::time::sleep(SETTLE).await;
                for path in std::iter::once(first).chain(std::iter::from_fn(|| hints.try_recv().ok())) {
                    if !is_of_interest(&path) && !watched.contains_key(&path) {
                        continue;
                    }
                    stale.extend(path.ancestors().find_map(|folder| watched.get(folder)).into_iter().flatten().cloned());
                    // A folder that was replaced has lost its watch.
                    watched.remove(&path);
                }
            }
        }
        seen_generation = Some(engine.model().generation);
        let wanted = engine.folders_to_watch(&opened);
        blocking(|| {
            for (path, _) in watched.extract_if(|path, _| !wanted.contains_key(path)) {
                _ = watcher.unwatch(&path);
            }
            for (path, repositories) in wanted {
                if !watched.contains_key(&path) {
                    if !path.is_dir() || watcher.watch(&path, RecursiveMode::NonRecursive).is_err()
                    {
                        continue;
                    }
                    // It may have changed before the watch began.
                    stale.extend(repositories.clone());
                }
                watched.insert(path, repositories);
            }
        });
        stale.iter().for_each(|repository| engine.refresh_quietly(repository));
    }
}
