//! How a checkout stands to the branch that its work is meant for. Nothing here writes or fetches.

use std::collections::BTreeSet;

use workbay_protocol::Result;

use crate::{Session, provenance::makes_a_commit};

/// A squash merge is looked for among this many of the target's commits.
const MAX_COMMITS: &str = "--max-count=2000";

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// Those that its commits change.
    pub files: BTreeSet<String>,
    pub ahead: u32,
    pub behind: u32,
}

/// What a branch had, and its target lacked, when its checkout was made.
#[derive(Clone, Copy)]
pub enum Began<'a> {
    Empty,
    With(&'a str),
    Unknown,
}

fn paths(listing: &str) -> BTreeSet<String> {
    listing
        .split('\0')
        .map(|path| path.trim_start_matches('\n'))
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect()
}

impl Session {
    /// HEAD, if there is one, and the files that are edited, staged or untracked.
    pub fn uncommitted(&self) -> Result<(Option<String>, BTreeSet<String>)> {
        let mut args = vec!["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind"];
        args.extend(["--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"]);
        let status = self.run(&args)?;
        let head = status.split('\0').find_map(|record| record.strip_prefix("# branch.oid "));
        let files = status.split('\0').filter_map(|record| {
            let fields_before_path = match record.bytes().next()? {
                b'1' => 8,
                b'u' => 10,
                b'?' => 1,
                _ => return None,
            };
            record.splitn(fields_before_path + 1, ' ').last().map(str::to_owned)
        });
        Ok((head.filter(|id| *id != "(initial)").map(str::to_owned), files.collect()))
    }

    pub fn compare(&self, head: &str, target: &str) -> Result<Comparison> {
        if head == target {
            return Ok(Comparison::default());
        }
        let counts =
            self.run(&["rev-list", "--left-right", "--count", &format!("{head}...{target}")])?;
        let mut counts = counts.split_whitespace().map(|count| count.parse().unwrap_or_default());
        let (ahead, behind) =
            (counts.next().unwrap_or_default(), counts.next().unwrap_or_default());
        let diff = ["diff-tree", "-r", "-z", "--name-only", "--merge-base", target, head];
        // A shallow clone may lack the commit that they share.
        let files = if ahead > 0 { self.ask(&diff)?.unwrap_or_default() } else { String::new() };
        Ok(Comparison { files: paths(&files), ahead, behind })
    }

    /// Whether the checkout had work, and `target` has all of it: by a merge, a squash or a rebase.
    pub fn is_merged(&self, head: &str, target: &str, began: Began<'_>) -> Result<bool> {
        let Comparison { files, ahead, behind } = self.compare(head, target)?;
        if ahead == 0 {
            return Ok(self.has_made_a_commit_in(head)?
                || match began {
                    Began::Empty => false,
                    Began::With(commit) => self.is_ancestor(commit, head)?,
                    Began::Unknown => self.is_side_branch(head, target)?,
                });
        }
        if behind == 0 || files.is_empty() {
            return Ok(false);
        }
        Ok(self.is_rebased(head, target)? || self.is_squashed(head, target, &files)?)
    }

    /// The target has a twin of each commit, and no merge has made a change of its own.
    fn is_rebased(&self, head: &str, target: &str) -> Result<bool> {
        let is_empty =
            |args: &[&str]| Result::Ok(self.ask(args)?.is_some_and(|it| it.trim().is_empty()));
        let (both, own) = (format!("{target}...{head}"), format!("{target}..{head}"));
        Ok(is_empty(&["rev-list", "--cherry-pick", "--right-only", "--no-merges", "-1", &both])?
            && is_empty(&["log", "--merges", "-c", "--name-only", "--format=", &own, "--"])?)
    }

    fn has_made_a_commit_in(&self, head: &str) -> Result<bool> {
        let reflog = [
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%H %gs",
            MAX_COMMITS,
            "HEAD",
            "--",
        ];
        let reflog = self.ask(&reflog)?.unwrap_or_default();
        let entries = reflog.lines().filter_map(|line| line.split_once(' '));
        // What came before was another branch's work.
        let mut entries = entries.take_while(|(_, message)| !message.starts_with("checkout: "));
        let latest = entries.find(|(_, message)| makes_a_commit(message));
        latest.map_or(Ok(false), |(commit, _)| self.is_ancestor(commit, head))
    }

    /// As opposed to a commit that `target` itself was once at.
    fn is_side_branch(&self, head: &str, target: &str) -> Result<bool> {
        let steps =
            self.run(&["rev-list", "--first-parent", "--count", &format!("{head}..{target}")])?;
        Ok(self.commit_of(&format!("{target}~{steps}"))?.as_deref() != Some(head))
    }

    /// One of the target's commits makes the same change to the same files.
    fn is_squashed(&self, head: &str, target: &str, files: &BTreeSet<String>) -> Result<bool> {
        let commits =
            self.run(&["rev-list", "--no-merges", MAX_COMMITS, &format!("{head}..{target}")])?;
        let listing = self.pipe(
            &["diff-tree", "--stdin", "-r", "-z", "--name-only", "--format=%x01%H"],
            &(commits + "\n"),
        )?;
        let candidates = listing.split('\u{1}').filter_map(|entry| entry.split_once('\0'));
        let candidates: Vec<_> =
            candidates.filter(|(_, changed)| paths(changed) == *files).take(20).collect();
        if candidates.is_empty() {
            return Ok(false);
        }
        let own = self.patch(&["--merge-base", target, head]);
        Ok(own.is_some()
            && candidates.iter().any(|(commit, _)| self.patch(&["--no-commit-id", commit]) == own))
    }

    /// Without line numbers and with one line of context, as the target may have changed the rest.
    /// Not `git patch-id`, which ignores indentation. `None` where a partial clone lacks a file.
    fn patch(&self, what: &[&str]) -> Option<Vec<u8>> {
        let diff = ["diff-tree", "-r", "-p", "-U1", "--binary", "--no-ext-diff", "--no-textconv"];
        let diff = self.bytes(&[&diff, what].concat(), b"").ok()?;
        let lines = diff.split_inclusive(|byte| *byte == b'\n');
        let lines = lines.filter(|line| !line.starts_with(b"@@") && !line.starts_with(b"index "));
        Some(lines.flatten().copied().collect())
    }
}
