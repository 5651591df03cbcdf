//! Keeps what only one worktree refers to safe from `git gc` while that worktree is archived.

use std::{collections::BTreeSet, fs, path::Path};

use workbay_protocol::Result;

use crate::{Repository, Session};

/// With reftable, these are not files that the scan below would find.
const PSEUDO_REFS: [&str; 6] =
    ["HEAD", "ORIG_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "AUTO_MERGE"];

fn pin_ref(id: &str) -> String {
    format!("refs/workbay/archives/{id}")
}

impl Session {
    /// Makes one commit whose parents are the worktree's commits and whose tree lists its staged
    /// content. The index itself is not touched, so conflicts are no obstacle.
    pub fn pin(&self, id: &str, git_dir: &Path) -> Result<()> {
        let mut names: BTreeSet<String> = PSEUDO_REFS.map(str::to_owned).into();
        names.extend(ids_written_in(git_dir));

        if let Some(tree) = indexed_tree(git_dir) {
            names.insert(tree);
        } else {
            let committed = self.commit_of("HEAD")?.map(|head| format!("^{head}^{{tree}}"));
            let mut staged =
                vec!["rev-list", "--objects", "--no-object-names", "--missing=allow-any"];
            staged.extend(["--single-worktree", "--indexed-objects"]);
            staged.extend(committed.as_deref());
            names.extend(self.run(&staged)?.lines().map(str::to_owned));
        }
        if !git_dir.join("logs").exists() {
            let reflog = self.ask(&["rev-list", "--walk-reflogs", "HEAD"])?.unwrap_or_default();
            names.extend(reflog.lines().map(str::to_owned));
        }

        let query: String = names.into_iter().map(|name| name + "\n").collect();
        let found =
            self.pipe(&["cat-file", "--batch-check=%(objectname) %(objecttype)"], &query)?;
        let found: BTreeSet<_> = found.lines().filter_map(|line| line.split_once(' ')).collect();
        let (mut entries, mut parents) = (String::new(), String::new());
        for (object, kind) in found {
            match kind {
                "blob" => entries += &format!("100644 blob {object}\t{object}\n"),
                "tree" => entries += &format!("040000 tree {object}\t{object}\n"),
                "commit" => parents += &format!("parent {object}\n"),
                _ => {}
            }
        }
        let tree = self.pipe(&["mktree"], &entries)?;
        // Written by hand: it needs no identity, and a long reflog would overflow a command line.
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let signature = format!("Workbay <workbay@localhost> {now} +0000");
        let commit = format!(
            "tree {tree}\n{parents}author {signature}\ncommitter {signature}\n\nWorkbay archive\n"
        );
        let commit = self.pipe(&["hash-object", "-w", "-t", "commit", "--stdin"], &commit)?;
        self.run(&["update-ref", &pin_ref(id), &commit]).map(drop)
    }

    pub fn unpin(&self, id: &str) -> Result<()> {
        self.run(&["update-ref", "-d", &pin_ref(id)]).map(drop)
    }

    /// How many commits up to `head` no branch or tag contains.
    pub fn commits_on_no_branch(&self, head: &str) -> Result<u32> {
        self.count(&[head, "--not", "--branches", "--remotes", "--tags"])
    }

    /// How many commits up to `head` neither a remote nor one of `others` has.
    pub fn unpushed_commits(&self, head: &str, others: &[String]) -> Result<u32> {
        let others = others.iter().map(String::as_str);
        self.count(&[head, "--not", "--remotes"].into_iter().chain(others).collect::<Vec<_>>())
    }

    /// How many commits only the submodules' repositories under this git directory have.
    pub fn unpushed_commits_of_submodules(&self) -> Result<u32> {
        let (mut walk, mut count) =
            (walkdir::WalkDir::new(self.dir.join("modules")).into_iter(), 0);
        while let Some(Ok(entry)) = walk.next() {
            if entry.file_type().is_dir()
                && entry.path().join("HEAD").is_file()
                && entry.path().join("objects").is_dir()
            {
                walk.skip_current_dir();
                // Its `core.worktree` leads nowhere now.
                let args = [
                    "--git-dir=.",
                    "--work-tree=.",
                    "rev-list",
                    "--count",
                    "--all",
                    "--not",
                    "--remotes",
                ];
                let inside = Self { dir: entry.into_path(), ..self.clone() };
                count += inside.run(&args)?.parse().unwrap_or(0)
                    + inside.unpushed_commits_of_submodules()?;
            }
        }
        Ok(count)
    }

    fn count(&self, range: &[&str]) -> Result<u32> {
        Ok(self.run(&[&["rev-list", "--count"], range].concat())?.parse().unwrap_or_default())
    }
}

/// Object ids in the reflog and in the state of a rebase, merge, cherry-pick or bisect.
fn ids_written_in(git_dir: &Path) -> Vec<String> {
    let is_state = |entry: &walkdir::DirEntry| {
        entry.depth() != 1
            || !["index", "modules", "FETCH_HEAD"].iter().any(|n| entry.file_name() == *n)
    };
    let entries = walkdir::WalkDir::new(git_dir).into_iter().filter_entry(is_state).flatten();
    let mut ids = Vec::new();
    for bytes in entries.filter(|e| e.file_type().is_file()).flat_map(|e| fs::read(e.path())) {
        let words = bytes.split(|byte| !byte.is_ascii_hexdigit());
        let words = words.filter(|word| matches!(word.len(), 40 | 64));
        ids.extend(words.map(|word| String::from_utf8_lossy(word).into_owned()));
    }
    ids
}

/// The tree that has all that the index refers to, if the index knows of one. It does until
/// something is staged, and spares going through every file.
fn indexed_tree(git_dir: &Path) -> Option<String> {
    let hash = Repository::open(git_dir).ok()?.0.object_hash();
    let index = gix::index::File::at(git_dir.join("index"), hash, true, Default::default()).ok()?;
    let is_all = index.resolve_undo().is_none() && index.link().is_none();
    let tree =
        index.tree().filter(|it| is_all && it.num_entries == Some(index.entries().len() as u32))?;
    Some(tree.id.to_string())
}
