//! The gate. Nothing can be spawned without a [`Plan`], and only this module can make one.

mod environment;
mod plan;
mod review;

pub(crate) use environment::ApprovedEnvironment;
pub(crate) use plan::{Plan, Verdict, judge};
use workbay_protocol::{Caller, Error, ErrorKind, Result, Review, RunStatus, Script, methods};

use crate::{Engine, files, model::Context, runs::Occasion};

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
    pub async fn review(self, _: Caller, call: methods::GetReview) -> Result<Review> {
        Ok(self.build_review(&call.place, call.start.as_ref()).await?.1)
    }

    /// Also starts each held setup that the review showed.
    pub async fn grant(self, caller: Caller, call: methods::Grant) -> Result<Review> {
        refuse_agent(caller, "trust a repository")?;
        let (repository, review) = self.build_review(&call.place, call.start.as_ref()).await?;
        if review.digest != call.digest {
            let message =
                format!("What {} asks to run has changed since the review.", repository.name);
            return Err(Error::new(ErrorKind::Conflict, message, "Review it again."));
        }
        self.set_trust(&repository.id, true)?;
        let workspaces = self.model().views(&repository);
        for workspace in workspaces {
            let is_held = workspace.setup.is_some_and(|run| run.status == RunStatus::Held);
            let was_shown = |context: Context| review::covers(&review, &context);
            if is_held && self.look_at(&workspace.id).is_ok_and(was_shown) {
                self.begin_setup(&workspace.id, Occasion::Trusted);
            }
        }
        Ok(Review { trusted: true, ..review })
    }

    pub async fn revoke(self, _: Caller, call: methods::Revoke) -> Result<()> {
        self.set_trust(&self.locate_repository(&call.place)?.0.id, false)
    }

    pub(crate) fn set_trust(&self, repository: &str, trusted: bool) -> Result<()> {
        self.save(|stored| {
            let record = &mut stored.repositories[repository];
            (record.trusted, record.identity) = (trusted, files::identity(&record.common_dir));
            Ok(())
        })
    }
}
