//! The only commands that reach a remote on purpose.

use std::{collections::BTreeSet, time::Duration};

use workbay_protocol::{Error, ErrorKind, Result};

use crate::Session;

/// Holds each fork's head, under that commit's id.
const FORKS: &str = "refs/workbay/forks";
/// Holds a head while it is being fetched.
const PULLS: &str = "refs/workbay/pulls";

pub struct PullRequest {
    pub head: String,
    /// The remote's branch that it is from, unless it is from a fork.
    pub branch: Option<String>,
}

impl Session {
    pub fn remotes(&self) -> Result<Vec<String>> {
        Ok(self.run(&["remote"])?.lines().map(str::to_owned).collect())
    }

    /// The branches of `origin` with these names, and a tag, as far as it has them. The error is the
    /// cause alone.
    pub fn fetch(
        &self,
        branches: &[String],
        tag: Option<&str>,
        limit: Duration,
    ) -> std::result::Result<(), String> {
        let mut refspecs: Vec<_> = branches.iter().map(|name| tracking("origin", name)).collect();
        refspecs.extend(tag.map(|name| format!("refs/tags/{name}*:refs/tags/{name}*")));
        self.fetch_refs("origin", &refspecs, limit)
    }

    /// Not by the configured refspecs: a mirror's would rewind local branches.
    fn fetch_refs(
        &self,
        remote: &str,
        refspecs: &[String],
        limit: Duration,
    ) -> std::result::Result<(), String> {
        let mut args = vec!["fetch", "--quiet", "--no-recurse-submodules", "--no-auto-maintenance"];
        args.extend(["--no-write-fetch-head", "--no-prune", "--refmap=", "--", remote]);
        args.extend(refspecs.iter().map(String::as_str));
        let output = self.output_within(&args, limit).map_err(|error| error.message)?;
        let cause = output
            .stderr
            .lines()
            .next()
            .unwrap_or("git fetch failed")
            .trim_start_matches("fatal: ");
        if output.success { Ok(()) } else { Err(cause.trim_end_matches('.').to_owned()) }
    }

    /// By the ref that GitHub or GitLab keeps for it. A fork's is marked as one.
    pub fn fetch_pull_request(
        &self,
        number: u32,
        default: Option<&str>,
        limit: Duration,
    ) -> Result<PullRequest> {
        let remotes = self.remotes()?;
        // Whoever works from a fork calls the project itself `upstream`.
        let remote =
            ["upstream", "origin"].into_iter().find(|name| remotes.iter().any(|it| it == name));
        let remote = remote.ok_or_else(|| {
            let message = "This repository has no remote called origin or upstream.";
            Error::new(ErrorKind::NotFound, message, "Add one with `git remote add`.")
        })?;
        let place = format!("{PULLS}/{number}");
        let refspecs = ["pull", "merge-requests"].map(|kind| {
            optional(&format!("refs/{kind}/{number}/head"), &format!("{place}/{kind}"))
        });
        let refspecs: Vec<_> =
            refspecs.into_iter().chain(default.map(|name| tracking(remote, name))).collect();
        self.fetch_refs(remote, &refspecs, limit).map_err(|cause| {
            let message = format!("Could not fetch pull request {number} from {remote}: {cause}.");
            Error::new(
                ErrorKind::Git,
                message,
                format!("Check that `git fetch {remote}` works without asking anything."),
            )
        })?;
        let fetched = self.run(&["for-each-ref", "--format=%(objectname) %(refname)", &place])?;
        let (head, reference) =
            fetched.lines().next().and_then(|line| line.split_once(' ')).ok_or_else(|| {
                let message = format!("{remote} has no pull request or merge request {number}.");
                Error::new(ErrorKind::NotFound, message, "Check the number.")
            })?;

        // Not the tracking refs, among which a refspec of the user's may put pull requests.
        let heads = self.output_within(&["ls-remote", "--heads", "--", remote], limit)?.stdout;
        let (heads, at_head) = (String::from_utf8_lossy(&heads), format!("{head}\trefs/heads/"));
        let branch = heads.lines().find_map(|line| line.strip_prefix(&at_head));
        let kept = branch
            .map_or(format!("{FORKS}/{head}"), |name| format!("refs/remotes/{remote}/{name}"));
        self.run(&["update-ref", &kept, head])?;
        self.run(&["update-ref", "-d", reference])?;
        Ok(PullRequest { head: head.to_owned(), branch: branch.map(str::to_owned) })
    }

    pub fn forget_pull_requests(&self) -> Result<()> {
        let commands = self.run(&["for-each-ref", "--format=delete %(refname)", FORKS, PULLS])?;
        if commands.is_empty() {
            return Ok(());
        }
        self.pipe(&["update-ref", "--stdin"], &(commands + "\n")).map(drop)
    }

    /// The heads of forks' pull requests that `commit` has a part of, and none of `trusted` has.
    pub fn forks_in(&self, commit: &str, trusted: &[String]) -> Result<BTreeSet<String>> {
        let forks = |test: &[&str]| -> Result<BTreeSet<String>> {
            let mut args = [&["for-each-ref", "--format=%(objectname)", FORKS], test].concat();
            args.extend(trusted.iter().flat_map(|commit| ["--no-merged", commit]));
            Ok(self.run(&args)?.lines().map(str::to_owned).collect())
        };
        if forks(&[])?.is_empty() {
            return Ok(BTreeSet::new());
        }
        let mut found = forks(&["--merged", commit])?;
        let mut rest = vec!["rev-list", "--reverse", commit, "--not", "--remotes"];
        rest.extend(trusted.iter().chain(&found).map(String::as_str));
        let rest = self.run(&rest)?;
        let any: Vec<_> = rest.lines().take(100).flat_map(|it| ["--contains", it]).collect();
        if !any.is_empty() {
            found.extend(forks(&any)?);
        }
        Ok(found)
    }
}

fn tracking(remote: &str, branch: &str) -> String {
    optional(&format!("refs/heads/{branch}"), &format!("refs/remotes/{remote}/{branch}"))
}

/// A pattern that matches nothing is no error, as a missing ref would be.
fn optional(from: &str, to: &str) -> String {
    format!("+{from}*:{to}*")
}
