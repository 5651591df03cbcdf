//! Tells the commits that were made on this machine from those that came from a remote.
//!
//! An author's name proves nothing, and a commit that was pushed is on a remote too. So a commit is
//! the user's own only if a reflog here records its making.

use std::collections::HashSet;

use workbay_protocol::Result;

use crate::Session;

/// A commit that changes a file in question.
#[derive(Debug)]
pub struct Touch {
    pub commit: String,
    pub parents: Vec<String>,
    /// Each path with the blob that it then has, all zeros if it is deleted.
    pub files: Vec<(String, String)>,
    pub is_foreign: bool,
    /// The checkout's branch has it, or had it before a rebase.
    pub is_in_history: bool,
}

/// Whether a reflog entry with this message records a new commit.
pub(crate) fn makes_a_commit(message: &str) -> bool {
    let Some((action, rest)) = message.split_once(": ") else { return false };
    let rewrites = ["(pick)", "(reword)", "(squash)", "(fixup)", "(continue)", "(edit)", "(merge)"];
    match action.split(' ').next() {
        Some("commit" | "revert" | "am") => true,
        Some("cherry-pick") => rest != "fast-forward",
        Some("merge" | "pull") if rest.starts_with("Merge made by") => true,
        Some("rebase" | "pull") => rewrites.iter().any(|step| action.ends_with(step)),
        _ => false,
    }
}

impl Session {
    /// The commits on any branch that change one of `paths` and that none of `trusted` contains,
    /// newest first. `head` and `branch` say what the checkout in question is on.
    pub fn unmerged_touches(
        &self,
        head: &str,
        branch: Option<&str>,
        trusted: &[String],
        paths: &[String],
    ) -> Result<Vec<Touch>> {
        let reflog = [
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%H %gD %gs",
            "--all",
            "HEAD",
            "--",
        ];
        let reflog = self.run(&reflog)?;
        let entries = reflog.lines().filter_map(|line| {
            let [commit, selector, message] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some((
                commit,
                selector
                    .rsplit_once("@{")?
                    .0
                    .trim_start_matches("refs/")
                    .trim_start_matches("heads/"),
                message,
            ))
        });
        let entries: Vec<_> = entries.filter(|(_, name, _)| *name != "stash").collect();
        let has_fetched = |message: &str| {
            ["fetch", "pull", "clone"].iter().any(|it| message.starts_with(it))
                || message.contains("FETCH_HEAD")
        };
        if !entries.iter().any(|(.., message)| has_fetched(message)) && self.remotes()?.is_empty() {
            return Ok(Vec::new());
        }
        let own: HashSet<_> =
            entries.iter().filter(|(.., message)| makes_a_commit(message)).map(|it| it.0).collect();

        let range = |tips: HashSet<&str>| -> String {
            let tips = tips.into_iter().chain([head]).map(|tip| format!("{tip}\n"));
            tips.chain(trusted.iter().map(|commit| format!("^{commit}\n"))).collect()
        };
        let earlier_tips =
            entries.iter().filter(|(_, name, _)| Some(*name) == branch).map(|it| it.0);
        let history = self
            .pipe(&["rev-list", "--ignore-missing", "--stdin"], &range(earlier_tips.collect()))?;
        let history: HashSet<_> = history.lines().collect();

        let mut log = vec![
            "log",
            "--ignore-missing",
            "--stdin",
            "--branches",
            "--remotes",
            "--full-history",
            "--root",
        ];
        log.extend([
            "-c",
            "--raw",
            "-z",
            "--no-abbrev",
            "--no-renames",
            "--no-relative",
            "--no-follow",
        ]);
        log.extend(["--no-show-signature", "--ignore-submodules=none", "--format=%x01%H %P", "--"]);
        // A file system may not tell `.Workbay` from `.workbay`.
        let paths: Vec<_> =
            paths.iter().map(|path| format!(":(top,literal,icase){path}")).collect();
        log.extend(paths.iter().map(String::as_str));
        let all_tips = entries.iter().map(|it| it.0).chain(["FETCH_HEAD"]).collect();
        let mut touches = parse(&self.pipe(&log, &range(all_tips))?);
        for touch in &mut touches {
            touch.is_foreign =
                !own.contains(touch.commit.as_str()) && !self.is_plain_merge(touch, &paths)?;
            touch.is_in_history = history.contains(touch.commit.as_str());
        }
        Ok(touches)
    }

    /// Such as a forge's "Update branch" makes: each line in it is a parent's.
    fn is_plain_merge(&self, touch: &Touch, paths: &[String]) -> Result<bool> {
        let mut diff = vec![
            "diff-tree",
            "--cc",
            "-U0",
            "--no-commit-id",
            "--no-textconv",
            &touch.commit,
            "--",
        ];
        diff.extend(paths.iter().map(String::as_str));
        let says_nothing = |diff: String| {
            !diff.lines().any(|line| {
                line.starts_with("@@") || line.starts_with("Binary") || line.contains("mode ")
            })
        };
        Ok(touch.parents.len() > 1 && self.ask(&diff)?.is_some_and(says_nothing))
    }

    /// Whether the file is untracked, or differs from the last commit.
    pub fn is_edited(&self, path: &str) -> Result<bool> {
        let path = format!(":(top,literal){path}");
        let status = [
            "status",
            "--porcelain",
            "--ignored",
            "--untracked-files=all",
            "--ignore-submodules=all",
            "--",
            &path,
        ];
        Ok(!self.run(&status)?.is_empty())
    }
}

/// A commit's line, then for each file ":<modes> <blobs> <status>" and its path.
fn parse(log: &str) -> Vec<Touch> {
    let (mut touches, mut fields) = (Vec::<Touch>::new(), log.split('\0'));
    while let Some(field) = fields.next().map(|field| field.trim_start_matches('\n')) {
        let mut words = field.trim_start_matches('\u{1}').split_whitespace().map(str::to_owned);
        if field.starts_with('\u{1}') {
            let commit = words.next().unwrap_or_default();
            touches.push(Touch {
                commit,
                parents: words.collect(),
                files: Vec::new(),
                is_foreign: true,
                is_in_history: true,
            });
        } else if field.starts_with(':')
            && let Some(touch) = touches.last_mut()
        {
            touch.files.extend(fields.next().map(str::to_owned).zip(words.nth_back(1)));
        }
    }
    touches.retain(|touch| !touch.files.is_empty());
    touches
}
