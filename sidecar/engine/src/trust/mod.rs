//! The gate. Nothing can be spawned without a [`Plan`], and only this module can make one.

mod agents;
mod asked;
mod clearance;
mod environment;
mod git_programs;
mod layout;
mod named;
mod plan;
mod review;
mod risks;
mod unmerged;

pub(crate) use clearance::{Clearance, Cleared, is_unapproved_fork, what_is_held};
pub(crate) use environment::ApprovedEnvironment;
pub(crate) use git_programs::GitPaths;
pub(crate) use plan::{Plan, Verdict};
use workbay_protocol::{
    Caller, Error, ErrorKind, Result, Review, RunStatus, Script, StandbyMode, methods,
};

use self::review::Offer;
use crate::{Engine, blocking, files, runs::Occasion};

/// Whether a script that would start by itself has to wait for trust.
pub(crate) fn holds(trusted: bool, script: &Script) -> bool {
    !trusted && !script.origin.is_override()
}

/// This prevents accidents; an agent that unsets `WORKBAY_AGENT` looks like a person.
pub(crate) fn refuse_agent(caller: Caller, action: &str) -> Result<()> {
    if !caller.agent {
        return Ok(());
    }
    let message = format!("An agent cannot {action}.");
    Err(Error::new(ErrorKind::Forbidden, message, "Ask the user to do it."))
}

impl Engine {
    pub async fn review(self, caller: Caller, call: methods::GetReview) -> Result<Review> {
        Ok(self.offer(caller, &call.place, call.start.as_ref()).await?.review)
    }

    /// Also starts each held setup that the review showed.
    pub async fn grant(self, caller: Caller, call: methods::Grant) -> Result<Review> {
        refuse_agent(caller, "trust a repository, or approve what is held")?;
        let offer = self.offer(caller, &call.place, call.start.as_ref()).await?;
        if offer.review.digest != call.digest {
            let message =
                format!("What {} asks to run has changed since the review.", offer.repository.name);
            return Err(Error::new(ErrorKind::Conflict, message, "Review it again."));
        }
        self.approve(&offer)?;
        self.refresh(&offer.repository.id)?;
        let mut fork = None;
        if let Some(before) = &offer.workspace {
            let context = self.look_at(before.id())?;
            self.clearance(&context).await?;
            fork = before.is_unapproved_fork().then(|| before.id());
        }

        let shown = offer.keys.iter().cloned().collect();
        let workspaces = self.model().views(&offer.repository);
        for workspace in workspaces {
            let is_held = workspace.setup.is_some_and(|run| run.status == RunStatus::Held);
            let Some(context) = (is_held || fork == Some(&workspace.id))
                .then(|| self.look_at(&workspace.id).ok())
                .flatten()
            else {
                continue;
            };
            if review::covers(&shown, &context) {
                // A fork has had no files copied.
                let is_fork = !context.workspace.forks.is_empty();
                let copied = is_fork.then(|| blocking(|| self.copy_ignored_files(&context, None)));
                self.begin_setup(&workspace.id, Occasion::Trusted(copied.transpose()?.flatten()))
                    .await;
            }
        }
        Ok(Review { trusted: true, pending: false, ..offer.review })
    }

    fn approve(&self, Offer { repository, workspace, keys, .. }: &Offer) -> Result<()> {
        self.save(|stored| {
            let record = &mut stored.repositories[&repository.id];
            (record.trusted, record.identity) = (true, files::identity(&record.common_dir));
            record.approved.extend(keys.iter().cloned());
            for (key, value) in repository.proposed.iter().filter(|_| workspace.is_some()) {
                // The user may have removed that override since.
                _ = record.overrides.change(key, value.as_deref());
                record.proposed.retain(|other, now| (other, &*now) != (key, value));
            }
            Ok(())
        })
    }

    /// Also takes back every approval, and drops what agents have proposed. Runs go on.
    pub async fn revoke(self, _: Caller, call: methods::Revoke) -> Result<()> {
        let (repository, _) = self.locate_repository(&call.place)?;
        self.set_trust(&repository.id, false)?;
        self.cleared.forget(&repository.id);
        self.tend_soon(&repository.id);
        self.spread_secrets().await
    }

    /// Drops what agents have proposed.
    pub async fn reject(self, _: Caller, call: methods::Reject) -> Result<()> {
        let (repository, _) = self.locate_repository(&call.place)?;
        self.save(|stored| {
            stored.repositories[&repository.id].proposed.clear();
            Ok(())
        })
    }

    pub(crate) fn set_trust(&self, repository: &str, trusted: bool) -> Result<()> {
        self.save(|stored| {
            let record = &mut stored.repositories[repository];
            (record.trusted, record.identity) = (trusted, files::identity(&record.common_dir));
            if !trusted {
                record.approved.clear();
                record.proposed.clear();
                record.standby.take_if(|mode| *mode == StandbyMode::Prebuilt);
            }
            Ok(())
        })
    }
}
