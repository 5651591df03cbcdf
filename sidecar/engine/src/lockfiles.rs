//! Tells when a workspace's dependencies are no longer those that setup installed.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use workbay_git::Repository;
use workbay_settings::{Folder, Source};
use workbay_suggest::is_lockfile;

use crate::{files, store::WorkspaceRecord, wording};

/// Each is looked at on every call, and its folder is watched. The nearest to the top count.
const MAX_LOCKFILES: usize = 20;

/// Digests by path in the workspace.
pub(crate) type Lockfiles = BTreeMap<PathBuf, String>;

/// Reads a file again only when its metadata has changed.
#[derive(Default)]
pub(crate) struct Digests(Mutex<HashMap<PathBuf, ([i64; 4], String)>>);

impl Digests {
    pub fn of(&self, file: PathBuf) -> Option<String> {
        let metadata = file.metadata().ok().filter(|metadata| metadata.is_file())?;
        let stamp = workbay_system::files::stamp(&metadata);
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, digest)) = known().get(&file).filter(|(then, _)| *then == stamp) {
            return Some(digest.clone());
        }
        let digest = files::digest(&file)?;
        known().insert(file, (stamp, digest.clone()));
        Some(digest)
    }

    pub fn lockfiles_in(&self, workspace: &Path) -> Lockfiles {
        let tracked =
            Repository::open(workspace).and_then(|git| git.tracked_files()).unwrap_or_default();
        let mut paths: Vec<_> = tracked.into_iter().chain(Folder(workspace).names()).collect();
        paths.retain(|path| path.rsplit('/').next().is_some_and(is_lockfile));
        paths.sort_by_cached_key(|path| (path.matches('/').count(), path.clone()));
        paths.dedup();
        let (top, below) = paths.split_at(paths.partition_point(|path| !path.contains('/')));
        let paths = top.iter().chain(below.iter().take(MAX_LOCKFILES));
        paths.filter_map(|path| Some((path.into(), self.of(workspace.join(path))?))).collect()
    }

    /// `top` has the names at the top of the workspace.
    pub fn changed_since_setup(&self, workspace: &WorkspaceRecord, top: &[String]) -> Vec<PathBuf> {
        let Some(then) = &workspace.lockfiles else { return Vec::new() };
        let differs =
            |path: &&PathBuf| self.of(workspace.path.join(path)).as_ref() != then.get(*path);
        let new = top.iter().filter(|name| is_lockfile(name)).map(PathBuf::from);
        let new: Vec<_> = new.filter(|path| !then.contains_key(path)).collect();
        then.keys().chain(&new).filter(differs).cloned().collect()
    }
}

pub(crate) fn notice(changed: &[PathBuf]) -> Option<String> {
    let verb = if changed.len() == 1 { "has" } else { "have" };
    (!changed.is_empty())
        .then(|| format!("{} {verb} changed since setup ran.", wording::some_of(changed, 3)))
}
