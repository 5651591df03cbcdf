//! The only commands that reach a remote on purpose.

use std::{collections::BTreeSet, time::Duration};

use workbay_protocol::{Error, ErrorKind, Result};

use crate::Session;

/// Holds a fork's head until the user has approved it, under that commit's id.
const FORKS: &str = "refs/workbay/forks";

pub struct PullRequest {
    pub head: String,
    /// The branch of `origin` that it is from, if it is from one.
    pub branch: Option<String>,
}

impl Session {
    pub fn remotes(&self) -> Result<Vec<String>> {
        Ok(self.run(&["remote"])?.lines().map(str::to_owned).collect())
    }

    /// Without `branch`, what `git fetch` would. The error is the cause alone.
    pub fn fetch(
        &self,
        remote: &str,
        branch: Option<&str>,
        limit: Duration,
    ) -> std::result::Result<(), String> {
        let refspec = branch.map(|name| {
            optional(&format!("refs/heads/{name}"), &format!("refs/remotes/{remote}/{name}"))
        });
        let mut args = vec!["fetch", "--quiet", "--no-recurse-submodules", "--no-auto-maintenance"];
        args.extend(["--no-write-fetch-head", "--no-prune", "--", remote]);
        args.extend(refspec.as_deref());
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
    pub fn fetch_pull_request(&self, number: u32, limit: Duration) -> Result<PullRequest> {
        let remotes = self.remotes()?;
        // Whoever works from a fork calls the project itself `upstream`.
        let remote =
            ["upstream", "origin"].into_iter().find(|name| remotes.iter().any(|it| it == name));
        let remote = remote.ok_or_else(|| {
            let message = "This repository has no remote called origin or upstream.";
            Error::new(ErrorKind::NotFound, message, "Add one with `git remote add`.")
        })?;
        let place = format!("refs/workbay/pulls/{number}");
        let mut session = self.clone();
        for kind in ["pull", "merge-requests"] {
            let refspec =
                optional(&format!("refs/{kind}/{number}/head"), &format!("{place}/{kind}"));
            session.config.push((format!("remote.{remote}.fetch"), refspec));
        }
        session.fetch(remote, None, limit).map_err(|cause| {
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

        let holders = [
            "for-each-ref",
            "--format=%(objectname) %(refname)",
            "--contains",
            head,
            &format!("refs/remotes/{remote}"),
        ];
        let holders = self.run(&holders)?;
        if holders.is_empty() {
            self.run(&["update-ref", &format!("{FORKS}/{head}"), head])?;
        }
        self.run(&["update-ref", "-d", reference])?;
        let at_head = format!("{head} refs/remotes/origin/");
        let mut branches = holders.lines().filter_map(|line| line.strip_prefix(&at_head));
        Ok(PullRequest {
            head: head.to_owned(),
            branch: branches.find(|name| *name != "HEAD").map(str::to_owned),
        })
    }

    /// The heads of forks' pull requests that `commit` has, and none of `trusted` does.
    pub fn forks_in(&self, commit: &str, trusted: &[String]) -> Result<BTreeSet<String>> {
        let mut args = vec!["for-each-ref", "--format=%(objectname)", "--merged", commit];
        args.extend(trusted.iter().flat_map(|commit| ["--no-merged", commit]));
        args.push(FORKS);
        Ok(self.run(&args)?.lines().map(str::to_owned).collect())
    }

    pub fn unmark_fork(&self, head: &str) -> Result<()> {
        self.run(&["update-ref", "-d", &format!("{FORKS}/{head}")]).map(drop)
    }
}

/// A pattern that matches nothing is no error, as a missing ref would be.
fn optional(from: &str, to: &str) -> String {
    format!("+{from}*:{to}*")
}
