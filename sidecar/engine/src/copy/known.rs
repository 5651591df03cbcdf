//! Finding a root's ignored files means listing every folder of it, so it is done ahead of time.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use workbay_git::Repository;
use workbay_protocol::Result;

use super::Candidates;
use crate::stamps::Stamps;

/// Two changes within this may leave the same time on a folder.
const CLOCK_TICK: Duration = Duration::from_millis(20);

/// By root.
#[derive(Default)]
pub(crate) struct KnownIgnored(Mutex<HashMap<PathBuf, Arc<Known>>>);

struct Known {
    ignored: Vec<(PathBuf, bool)>,
    rule_files: Vec<PathBuf>,
    /// Of those, of each `.gitignore`, and of each folder that is not ignored.
    stamps: Stamps,
}

impl KnownIgnored {
    fn all(&self) -> MutexGuard<'_, HashMap<PathBuf, Arc<Known>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn current(&self, root: &Path) -> Option<Arc<Known>> {
        let known = self.all().get(root).cloned()?;
        let rule_files = Repository::open(root).ok()?.ignore_rule_files();
        (rule_files == known.rule_files && known.stamps.hold(root)).then_some(known)
    }

    pub fn candidates<'a>(&self, root: &'a Path) -> Result<Candidates<'a>> {
        match self.current(root) {
            Some(known) => Ok(Candidates {
                root,
                ignored: known.ignored.clone(),
                checked_out: None,
                cancellation: Default::default(),
            }),
            None => Candidates::find(root),
        }
    }

    pub fn learn(&self, root: &Path) -> Result<()> {
        if self.current(root).is_some() {
            return Ok(());
        }
        let ignored = Candidates::find(root)?.ignored;
        let skipped: HashSet<_> = ignored.iter().map(|(path, _)| root.join(path)).collect();
        let is_entered = |entry: &walkdir::DirEntry| {
            !entry.file_type().is_dir()
                || entry.file_name() != ".git" && !skipped.contains(entry.path())
        };
        let walk = walkdir::WalkDir::new(root).into_iter().filter_entry(is_entered).flatten();
        let watched = walk.filter(|it| it.file_type().is_dir() || it.file_name() == ".gitignore");
        let rule_files = Repository::open(root)?.ignore_rule_files();
        let stamps = Stamps::of(root, watched.map(|it| it.into_path()).chain(rule_files.clone()));
        // Only what is found after the stamps were taken is vouched for by them.
        std::thread::sleep(CLOCK_TICK);
        if Candidates::find(root)?.ignored == ignored {
            self.all().insert(root.to_owned(), Arc::new(Known { ignored, rule_files, stamps }));
        }
        Ok(())
    }
}
