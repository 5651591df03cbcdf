//! Brings what a repository keeps ready in line with what it should keep, in the background.

use std::time::{Duration, Instant};

use workbay_protocol::{Result, StandbyMode, methods::StartPoint};

use super::now_in_seconds;
use crate::{Engine, blocking, create::resolve_start, store::RepositoryRecord, wording};

/// Lets the create that asked for it get its setup going first.
const PAUSE: Duration = Duration::from_millis(100);
/// Between two looks that nobody has asked for, each of which may run a setup.
const REST: Duration = Duration::from_secs(5 * 60);
const BETWEEN_TIDYINGS: Duration = Duration::from_secs(60 * 60);

/// One repository's.
#[derive(Default)]
pub(crate) struct Upkeep {
    is_due: bool,
    pub is_under_way: bool,
    last: Option<Instant>,
    pub(super) problem: Option<String>,
    /// The commit and terms that a spare could not be made of, so that it is not tried again.
    pub(super) failed_on: Option<String>,
}

impl Engine {
    pub(super) fn with_upkeep<T>(&self, id: &str, change: impl FnOnce(&mut Upkeep) -> T) -> T {
        change(self.model().upkeep.entry(id.to_owned()).or_default())
    }

    pub(crate) fn tend_soon(&self, id: &str) {
        if !self.with_upkeep(id, |it| std::mem::replace(&mut it.is_due, true)) {
            let (engine, id) = (self.clone(), id.to_owned());
            tokio::spawn(async move {
                tokio::time::sleep(PAUSE).await;
                engine.tend(&id).await;
            });
        }
    }

    /// For when the user is looking at the repository, and may be about to create.
    pub(crate) fn tend_now_and_then(&self, repository: &RepositoryRecord) {
        let has_rested = |it: &mut Upkeep| it.last.is_none_or(|last| last.elapsed() > REST);
        if repository.last_used.is_some() && self.with_upkeep(&repository.id, has_rested) {
            self.tend_soon(&repository.id);
        }
    }

    /// Makes nothing, and only drops what is no longer wanted.
    pub(crate) async fn keep_tidying(self) {
        loop {
            let mut all: Vec<_> = self.model().stored.repositories.values().cloned().collect();
            all.retain(|it| it.spare.is_some() || self.model().prebuilt_of(&it.id).is_some());
            for repository in all {
                if blocking(|| self.hindrance(&repository)).is_ok_and(|it| it.is_some()) {
                    self.tend(&repository.id).await;
                }
            }
            tokio::time::sleep(BETWEEN_TIDYINGS).await;
        }
    }

    pub(crate) async fn tend(&self, id: &str) {
        let locks = self.locks_of(id);
        let _alone = locks.tending.lock().await;
        let repository = {
            let mut model = self.model();
            let goes_ahead = !model.shutting_down;
            let upkeep = model.upkeep.entry(id.to_owned()).or_default();
            (upkeep.is_due, upkeep.is_under_way, upkeep.last) = (false, goes_ahead, None);
            model.stored.repositories.get(id).filter(|_| goes_ahead).cloned()
        };
        // In a task of its own, so that a panic does not leave it under way for ever.
        let engine = self.clone();
        let tended = tokio::spawn(async move { engine.bring_in_line(&repository?).await.err() });
        let problem = tended.await.ok().flatten().map(|error| error.to_string());
        self.update(|model| {
            let upkeep = model.upkeep.entry(id.to_owned()).or_default();
            (upkeep.is_under_way, upkeep.last) = (false, Some(Instant::now()));
            upkeep.problem =
                problem.or(upkeep.problem.take().filter(|_| upkeep.failed_on.is_some()));
        });
    }

    async fn bring_in_line(&self, repository: &RepositoryRecord) -> Result<()> {
        let is_hindered = blocking(|| self.hindrance(repository))?.is_some();
        if is_hindered || repository.standby != Some(StandbyMode::Prebuilt) {
            self.discard_prebuilt(repository).await;
        }
        if is_hindered {
            return blocking(|| self.discard_spare(repository));
        }
        let git = self.git_at(repository, &repository.root).await?.without_hooks();
        let branches = blocking(|| git.branches())?;
        let start = blocking(|| resolve_start(&branches, repository, &StartPoint::default()))?;
        let terms = blocking(|| git.terms(&repository.common_dir))?;
        // Where no branch is the default by name, the root's is, and that may be anyone's by now.
        let is_chosen = branches.default_branch(None).is_some()
            || repository.branch() == repository.standby_branch;
        let mut prebuilt = Ok(());
        if repository.standby == Some(StandbyMode::Prebuilt) && is_chosen {
            prebuilt = self.tend_prebuilt(repository, &git, &start, &terms).await;
        }
        blocking(|| {
            self.tend_spare(repository, &git, &start.commit, &terms)?;
            self.known_ignored.learn(repository.checkout())
        })
        .and(prebuilt)
    }

    /// Why nothing is to be kept ready, if that is so.
    pub(super) fn hindrance(&self, repository: &RepositoryRecord) -> Result<Option<String>> {
        let user = self.user_settings()?;
        let days_unused =
            repository.last_used.map(|it| now_in_seconds().saturating_sub(it) / 86_400);
        let least = user.standby_min_free_mb.saturating_mul(1_000_000);
        // What is there already has taken some of the room, and goes only when half of it is gone.
        let least = if super::spare::size(repository).is_some() { least / 2 } else { least };
        let why = match days_unused {
            _ if self.mode_of(repository)? == StandbyMode::Off => "that is switched off".to_owned(),
            _ if !repository.is_trusted() => "it is not trusted".to_owned(),
            None => "it has had no workspace yet".to_owned(),
            Some(days) if days >= user.standby_days => {
                format!("it has had no new workspace for {}", wording::count(days as usize, "day"))
            }
            _ if self.free_space()? < least => {
                format!("less than {} is free on the disk", wording::size(least))
            }
            _ => return Ok(None),
        };
        Ok(Some(format!("Nothing is kept ready for {}: {why}.", repository.name)))
    }

    pub(super) fn free_space(&self) -> Result<u64> {
        let folder = self.layout.workspaces(&self.user_settings()?);
        Ok(folder.ancestors().find_map(|it| fs4::available_space(it).ok()).unwrap_or(u64::MAX))
    }
}
