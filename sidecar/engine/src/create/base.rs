//! Brings in from the remote what a new workspace is to start from.

use std::time::{Duration, Instant};

use workbay_git::Session;
use workbay_protocol::{Error, ErrorKind, Result, methods::StartPoint};

use crate::{Engine, blocking, store::RepositoryRecord};

/// For what cannot be done without: a pull request, or a branch that is not here yet.
const PATIENCE_FACTOR: u32 = 12;

/// A repository's latest fetch.
#[derive(Default)]
pub(crate) struct LastFetch {
    ended: Option<Instant>,
    branch: Option<String>,
    note: Option<String>,
}

impl Engine {
    fn fetch_limit(&self) -> Result<Duration> {
        Ok(Duration::from_secs(self.user_settings()?.fetch_timeout_seconds))
    }

    /// One branch of `origin`, or all. Returns a note if it could not.
    pub(crate) async fn fetch(
        &self,
        repository: &RepositoryRecord,
        git: &Session,
        branch: Option<&str>,
    ) -> Result<Option<String>> {
        self.fetch_within(repository, git, branch, self.fetch_limit()?).await
    }

    async fn fetch_within(
        &self,
        repository: &RepositoryRecord,
        git: &Session,
        branch: Option<&str>,
        limit: Duration,
    ) -> Result<Option<String>> {
        let has_origin = || {
            workbay_git::Repository::open(&repository.common_dir).is_ok_and(|git| git.has_origin())
        };
        if !repository.is_trusted() || limit.is_zero() || !blocking(has_origin) {
            return Ok(None);
        }
        let (asked, locks) = (Instant::now(), self.locks_of(&repository.id));
        let mut last = locks.fetch.lock().await;
        // Those who ask at once share one fetch.
        if last.ended.is_none_or(|ended| ended < asked) || last.branch.as_deref() != branch {
            let note = blocking(|| git.fetch("origin", branch, limit)).err().map(|cause| {
                format!("Could not fetch from origin ({cause}), so this goes by what was fetched before.")
            });
            *last =
                LastFetch { ended: Some(Instant::now()), branch: branch.map(str::to_owned), note };
        }
        Ok(last.note.clone())
    }

    /// Returns a start point that needs no remote any more, and a note if the remote was out of reach.
    pub(super) async fn fetch_base(
        &self,
        repository: &RepositoryRecord,
        git: &Session,
        point: &StartPoint,
    ) -> Result<(StartPoint, Option<String>)> {
        if let Some(number) = point.pr {
            return Ok((self.fetch_pull_request(repository, git, point, number).await?, None));
        }
        if !repository.is_trusted()
            || !blocking(|| workbay_git::Repository::open(&repository.common_dir))?.has_origin()
        {
            return Ok((point.clone(), None));
        }
        let branches = blocking(|| git.branches())?;
        let (mut limit, default) =
            (self.fetch_limit()?, branches.default_branch(repository.branch().as_deref()));
        let branch = match (point.from.as_deref(), point.branch.as_deref()) {
            (None, None) => default.as_deref(),
            (_, Some(branch)) if branches.local(branch).is_some() => {
                return Ok((point.clone(), None));
            }
            // It is a branch of origin's, or else a new one from the default branch.
            (None, Some(_)) => None,
            (Some(from), _) if blocking(|| git.commit_of(from))?.is_none() => {
                limit *= PATIENCE_FACTOR;
                Some(from.trim_start_matches("origin/")).filter(|_| from.starts_with("origin/"))
            }
            (Some(from), _) => {
                match from.strip_prefix("origin/").filter(|it| branches.on_origin(it).is_some()) {
                    Some(branch) => Some(branch),
                    None => return Ok((point.clone(), None)),
                }
            }
        };
        Ok((point.clone(), self.fetch_within(repository, git, branch, limit).await?))
    }

    async fn fetch_pull_request(
        &self,
        repository: &RepositoryRecord,
        git: &Session,
        point: &StartPoint,
        number: u32,
    ) -> Result<StartPoint> {
        if point.from.is_some() {
            let message = "A workspace cannot start from both a pull request and a ref.";
            return Err(Error::new(ErrorKind::Usage, message, "Name one of them."));
        }
        if !repository.is_trusted() {
            let message = format!(
                "A pull request has to be fetched, and {} is not trusted.",
                repository.name
            );
            return Err(Error::new(
                ErrorKind::Untrusted,
                message,
                "Review it with `workbay trust`.",
            ));
        }
        let limit = self.fetch_limit()?.max(Duration::from_secs(1)) * PATIENCE_FACTOR;
        let locks = self.locks_of(&repository.id);
        let _alone = locks.fetch.lock().await;
        blocking(|| {
            let request = git.fetch_pull_request(number, limit)?;
            let branches = git.branches()?;
            let on =
                |branch: String, from| StartPoint { branch: Some(branch), from, pr: Some(number) };
            let default = branches.default_branch(repository.branch().as_deref());
            // A branch of that name that lacks the latest commits would not be the pull request.
            let has_head = |name: &str| {
                branches.local(name).map(|tip| git.is_ancestor(&request.head, tip) == Ok(true))
            };
            let is_usable =
                |name: &String| Some(name) != default.as_ref() && has_head(name) != Some(false);
            if let Some(branch) = &point.branch {
                return Ok(on(branch.clone(), Some(request.head)));
            }
            if let Some(branch) = request.branch.clone().filter(is_usable) {
                return Ok(on(branch, None));
            }
            let name =
                crate::names::unique(&format!("pr-{number}"), |name| has_head(name) == Some(false));
            let from = has_head(&name).is_none().then(|| request.head.clone());
            Ok(on(name, from))
        })
    }
}
