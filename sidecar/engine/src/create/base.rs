//! Brings in from the remote what a new workspace is to start from.

use std::time::{Duration, Instant};

use workbay_git::Session;
use workbay_protocol::{Error, ErrorKind, Result, methods::StartPoint};

use crate::{Engine, blocking, store::RepositoryRecord};

/// For what cannot be done without: a pull request, or a branch that is not here yet.
const PATIENCE_FACTOR: u32 = 12;
/// For one that was made while the user typed a name.
const PREPARED_FETCH_LASTS: Duration = Duration::from_secs(120);

#[derive(Clone, Default, PartialEq)]
struct Wanted {
    branches: Vec<String>,
    tag: Option<String>,
}

/// A repository's latest fetch.
#[derive(Default)]
pub(crate) struct LastFetch {
    ended: Option<Instant>,
    wanted: Wanted,
    note: Option<String>,
}

fn can_fetch(repository: &RepositoryRecord) -> bool {
    let open = || workbay_git::Repository::open(&repository.common_dir);
    repository.is_trusted() && blocking(|| open().is_ok_and(|git| git.has_origin()))
}

impl Engine {
    fn fetch_limit(&self) -> Result<Duration> {
        Ok(Duration::from_secs(self.user_settings()?.fetch_timeout_seconds))
    }

    /// Returns a note if it could not.
    pub(crate) async fn fetch(
        &self,
        repository: &RepositoryRecord,
        git: &Session,
        branches: Vec<String>,
    ) -> Result<Option<String>> {
        let (wanted, limit) = (Wanted { branches, tag: None }, self.fetch_limit()?);
        Ok(self.fetch_within(repository, git, wanted, limit, Duration::ZERO).await)
    }

    /// One that ended up to `max_age` ago will do.
    async fn fetch_within(
        &self,
        repository: &RepositoryRecord,
        git: &Session,
        wanted: Wanted,
        limit: Duration,
        max_age: Duration,
    ) -> Option<String> {
        if limit.is_zero() || wanted.branches.is_empty() || !can_fetch(repository) {
            return None;
        }
        let (asked, locks) = (Instant::now(), self.locks_of(&repository.id));
        let note = |cause: String| {
            format!(
                "Could not fetch from origin ({cause}), so this goes by what was fetched before."
            )
        };
        let Ok(mut last) = tokio::time::timeout(limit, locks.fetch.lock()).await else {
            return Some(note("another fetch is still under way".to_owned()));
        };
        // Those who ask at once share one fetch.
        if last.ended.is_none_or(|ended| ended + max_age < asked) || last.wanted != wanted {
            let fetched = blocking(|| git.fetch(&wanted.branches, wanted.tag.as_deref(), limit));
            let ended = git.cancellation().check().ok().map(|()| Instant::now());
            *last = LastFetch { ended, wanted, note: fetched.err().map(note) };
        }
        last.note.clone()
    }

    /// Returns a start point that needs no remote any more, and a note if the remote was out of reach.
    pub(crate) async fn fetch_base(
        &self,
        repository: &RepositoryRecord,
        git: &Session,
        point: &StartPoint,
        is_prepared: bool,
    ) -> Result<(StartPoint, Option<String>)> {
        if let Some(number) = point.pr {
            return Ok((self.fetch_pull_request(repository, git, point, number).await?, None));
        }
        if !can_fetch(repository) {
            return Ok((point.clone(), None));
        }
        let (branches, mut limit) = (blocking(|| git.branches())?, self.fetch_limit()?);
        let (mut names, mut tag) = (Vec::from_iter(point.branch.clone()), None);
        match point.from.as_deref() {
            Some(from) if blocking(|| git.commit_of(from))?.is_none() => {
                limit *= PATIENCE_FACTOR;
                names.push(from.to_owned());
                tag = Some(from.to_owned()).filter(|name| workbay_git::is_ref_name(name));
            }
            Some(from) => names.extend(from.starts_with("origin/").then(|| from.to_owned())),
            None => {}
        }
        // What is held, and what is merged, goes by the default branch.
        if point.from.is_none() || !names.is_empty() {
            names.extend(branches.default_branch(repository.branch().as_deref()));
        }
        let names = names.iter().map(|name| name.trim_start_matches("origin/").to_owned());
        let wanted =
            Wanted { branches: names.filter(|it| workbay_git::is_ref_name(it)).collect(), tag };
        let max_age = if is_prepared { PREPARED_FETCH_LASTS } else { Duration::ZERO };
        Ok((point.clone(), self.fetch_within(repository, git, wanted, limit, max_age).await))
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
            let default = git.branches()?.default_branch(repository.branch().as_deref());
            let request = git.fetch_pull_request(number, default.as_deref(), limit);
            let request = git.cancellation().check().and(request)?;
            let branches = git.branches()?;
            let on =
                |branch: String, from| StartPoint { branch: Some(branch), from, pr: Some(number) };
            // A branch of that name that lacks the latest commits would not be the pull request.
            let has_head = |name: &str| {
                branches.local(name).map(|tip| git.is_ancestor(&request.head, tip) == Ok(true))
            };
            let is_usable = |name: &String| {
                Some(name) != default.as_ref()
                    && has_head(name) != Some(false)
                    && branches.on_origin(name) == Some(&request.head)
            };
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
