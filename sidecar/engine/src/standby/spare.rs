//! The checkout that waits for the next create. It is whole only while it has a manifest.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use tokio::sync::OwnedMutexGuard;
use workbay_git::{Session, Spare, Terms};
use workbay_protocol::{Error, ErrorKind, IoContext, Result};

use crate::{
    Engine,
    files::{self, Durability},
    new_id,
    stamps::Stamps,
    store::RepositoryRecord,
};

/// In a larger one, a claim looks only at the folders, and git at the files now and then.
const MAX_FILES_STAMPED: usize = 5000;
const READY: &str = "ready";
const MANIFEST: &str = "manifest.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    commit: String,
    terms: String,
    ignores_case: bool,
    /// No file in it is older.
    begun: SystemTime,
    bytes: u64,
    stamps: Stamps,
}

/// A spare that is at the wanted commit, and that nobody else can have.
pub(crate) struct Reserved {
    spare: Spare,
    manifest: Manifest,
    manifest_file: PathBuf,
    _alone: OwnedMutexGuard<()>,
}

fn read_manifest(repository: &RepositoryRecord) -> Option<(PathBuf, Manifest)> {
    let folder = repository.spare.as_ref()?.join(READY);
    files::read_json(&folder.join(MANIFEST)).ok()?.map(|manifest| (folder, manifest))
}

pub(super) fn size(repository: &RepositoryRecord) -> Option<u64> {
    read_manifest(repository).map(|(_, manifest)| manifest.bytes)
}

fn stamps_of(top: &Path) -> Stamps {
    let entries = walkdir::WalkDir::new(top).into_iter().flatten();
    let (folders, mut files): (Vec<_>, Vec<_>) = entries.partition(|it| it.file_type().is_dir());
    if files.len() > MAX_FILES_STAMPED {
        files.clear();
    }
    let paths =
        folders.iter().chain(&files).filter_map(|it| it.path().strip_prefix(top).ok()?.to_str());
    Stamps::of(top, paths.map(PathBuf::from))
}

impl Reserved {
    /// For the empty worktree at `path`, which has `terms`. Returns the time of its oldest file, or
    /// `None` if it has to be checked out afresh.
    pub fn claim(self, path: &Path, git_dir: &Path, terms: &Terms) -> Result<Option<SystemTime>> {
        let mode = |path: &Path| path.metadata().ok().as_ref().map(files::mode);
        let parent = path.parent().unwrap_or(path);
        if terms.digest.as_ref() != Some(&self.manifest.terms)
            || mode(path) != mode(&self.spare.files)
            || !files::can_rename(&self.spare.files, parent)
        {
            return Ok(None);
        }
        _ = fs::remove_file(&self.manifest_file);
        self.spare.become_worktree(path, git_dir)?;
        Ok(Some(self.manifest.begun))
    }
}

impl Engine {
    /// `git` must be trusted with the commit.
    pub(crate) fn reserve_spare(
        &self,
        repository: &RepositoryRecord,
        git: &Session,
        commit: &str,
    ) -> Option<Reserved> {
        let _alone = self.locks_of(&repository.id).spare.clone().blocking_lock_owned();
        let (folder, manifest) = read_manifest(repository)?;
        let (spare, manifest_file) =
            (git.spare(&repository.common_dir, &folder), folder.join(MANIFEST));
        if !manifest.stamps.hold(&spare.files) {
            return None;
        }
        if manifest.commit != commit {
            spare.can_move(&manifest.commit, commit).ok().filter(|can| *can)?;
            fs::remove_file(&manifest_file).ok()?;
            spare.move_to(&manifest.commit, commit, manifest.ignores_case).ok().filter(|it| *it)?;
        }
        Some(Reserved { spare, manifest, manifest_file, _alone })
    }

    pub(super) fn tend_spare(
        &self,
        repository: &RepositoryRecord,
        git: &Session,
        commit: &str,
        terms: &Terms,
    ) -> Result<()> {
        let home = self.layout.spare(&self.user_settings()?, repository);
        let is_in_place = repository.spare.as_ref() == Some(&home);
        if is_in_place && self.bring_spare_forward(repository, git, commit, terms)? {
            return Ok(());
        }
        self.empty_spare_folder(repository)?;
        let attempt = Some(format!("{commit} {:?}", terms.digest));
        if self.with_upkeep(&repository.id, |it| it.failed_on == attempt) {
            return Ok(());
        }
        self.save(|stored| Ok(_ = stored.repositories[&repository.id].spare.insert(home.clone())))?;
        let folder = home.join(new_id());
        let built = self.build_spare(repository, git, &folder, commit, terms);
        self.with_upkeep(&repository.id, |it| it.failed_on = attempt.filter(|_| built.is_err()));
        if built == Ok(true) {
            return files::move_if_there(&folder, &home.join(READY));
        }
        files::remove_tree(&folder).and(built.map(drop))
    }

    fn bring_spare_forward(
        &self,
        repository: &RepositoryRecord,
        git: &Session,
        commit: &str,
        terms: &Terms,
    ) -> Result<bool> {
        let Some((folder, found)) = read_manifest(repository) else { return Ok(false) };
        // Without the lock: a create must not wait for work at low priority.
        let is_sound = terms.digest.as_ref() == Some(&found.terms)
            && git
                .spare(&repository.common_dir, &folder)
                .is_unedited(&|| self.model().shutting_down);
        if self.model().shutting_down {
            return Ok(true);
        }
        let Some(reserved) =
            is_sound.then(|| self.reserve_spare(repository, git, commit)).flatten()
        else {
            return Ok(false);
        };
        if reserved.manifest.commit != commit {
            let stamps = stamps_of(&reserved.spare.files);
            let manifest = Manifest { commit: commit.to_owned(), stamps, ..reserved.manifest };
            files::write_json(&reserved.manifest_file, &manifest, Durability::Relaxed)?;
        }
        Ok(true)
    }

    /// Says whether it got to the end.
    fn build_spare(
        &self,
        repository: &RepositoryRecord,
        git: &Session,
        folder: &Path,
        commit: &str,
        terms: &Terms,
    ) -> Result<bool> {
        let spare = git.spare(&repository.common_dir, folder);
        let refuse = |why: &str| {
            let message = format!("No spare checkout is kept, as {why}.");
            Err(Error::new(ErrorKind::Conflict, message, "Workspaces are checked out afresh."))
        };
        let Some(digest) = terms.digest.clone() else {
            return refuse("git's config takes attributes from a place that varies");
        };
        if spare.would_run_a_filter(commit, terms)? {
            return refuse("a git filter other than LFS would run in it");
        }
        fs::create_dir_all(folder).context("create", folder)?;
        let least = self.user_settings()?.standby_min_free_mb.saturating_mul(1_000_000) / 2;
        let is_full = || fs4::available_space(folder).is_ok_and(|free| free < least);
        let is_cancelled = || {
            let now = self.model().stored.repositories[&repository.id].clone();
            self.model().shutting_down
                || (now.standby, now.trusted) != (repository.standby, true)
                || is_full()
        };
        let begun = SystemTime::now();
        let is_whole = spare.check_out(commit, &is_cancelled)?;
        if is_full() {
            return refuse("it would leave too little of the disk");
        }
        if is_whole {
            let manifest = Manifest {
                commit: commit.to_owned(),
                terms: digest,
                ignores_case: terms.ignores_case,
                begun,
                bytes: files::size_on_disk(folder),
                stamps: stamps_of(&spare.files),
            };
            files::write_json(&folder.join(MANIFEST), &manifest, Durability::Relaxed)?;
        }
        Ok(is_whole)
    }

    fn empty_spare_folder(&self, repository: &RepositoryRecord) -> Result<()> {
        let Some(home) = &repository.spare else { return Ok(()) };
        {
            let _alone = self.locks_of(&repository.id).spare.clone().blocking_lock_owned();
            files::move_if_there(&home.join(READY), &home.join(new_id()))?;
        }
        files::remove_tree(home)
    }

    /// To make room on a full disk.
    pub(crate) fn drop_spares(&self) {
        let all: Vec<_> = self.model().stored.repositories.values().cloned().collect();
        crate::blocking(|| all.iter().for_each(|it| _ = self.empty_spare_folder(it)));
    }

    pub(super) fn discard_spare(&self, repository: &RepositoryRecord) -> Result<()> {
        self.empty_spare_folder(repository)?;
        _ = repository.spare.as_deref().and_then(Path::parent).map(fs::remove_dir);
        self.save(|stored| Ok(_ = stored.repositories[&repository.id].spare.take()))
    }
}
