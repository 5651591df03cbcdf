//! The user may have worked while the script ran. So git's doings are undone only if the script
//! ran git itself, and nothing is written over a file that holds something of its own.

use std::{
    fs,
    path::{Path, PathBuf},
};

use workbay_git::{Moves, Objects};
use workbay_protocol::{IoContext, Result};

use super::{
    FILES, GIT_STATE, GIT_TRACE, LINKS, MANIFEST, Manifest, STAGED_PATCH, SafetyCopy, files_of,
};
use crate::{files, names};

const TEMPLATE_ENDINGS: [&str; 4] = ["example", "sample", "template", "dist"];

#[derive(Default)]
pub(super) struct Outcome {
    pub restored: Vec<PathBuf>,
    /// These are all that is left in the copy.
    pub replaced: Vec<PathBuf>,
    /// What has been done about the branch.
    pub branch_note: Option<String>,
}

struct Repair<'a> {
    copy: &'a SafetyCopy<'a>,
    manifest: Manifest,
    objects: Objects,
    /// The script ran a git command that discards changes, and HEAD is on the branch it was on.
    undoes_git: bool,
    outcome: Outcome,
}

impl SafetyCopy<'_> {
    pub(super) fn put_back(&self) -> Result<Outcome> {
        let Some(manifest) = files::read_json::<Manifest>(&self.folder.join(MANIFEST))? else {
            return Ok(Outcome::default());
        };
        let trace = self.folder.join(GIT_TRACE);
        let ran_git = workbay_git::has_discarded_in(&trace, &self.context.workspace.path);
        let mut repair = Repair {
            copy: self,
            objects: Objects::open(&self.context.repository.common_dir)?,
            undoes_git: ran_git && self.git.attached_branch()? == manifest.branch,
            manifest,
            outcome: Outcome::default(),
        };
        let moves = if ran_git { repair.head()? } else { Moves::default() };
        let head = self.git.commit_of("HEAD")?;
        repair.files(head.as_deref())?;
        if ran_git {
            repair.ignored_files()?;
            repair.index(head.as_deref().filter(|_| !moves.has_commit))?;
        }
        Ok(repair.outcome)
    }
}

impl Repair<'_> {
    /// Undoes a reset that cost commits or tracked edits. Returns how HEAD had been moved.
    fn head(&mut self) -> Result<Moves> {
        let (git, manifest) = (&self.copy.git, &self.manifest);
        let Some(earlier) = manifest.head.as_deref() else { return Ok(Moves::default()) };
        let moves = git.moves_since(earlier)?;
        if !moves.has_jump {
            return Ok(moves);
        }
        let lost_commits = git.has_lost_commits_of(earlier)?;
        let mut edited = manifest.changed.iter().chain(&manifest.deleted);
        let had_edits = self.copy.folder.join(STAGED_PATCH).exists()
            || edited.any(|path| self.objects.blob_at(earlier, Path::new(path)).is_some());
        if (lost_commits || had_edits)
            && self.undoes_git
            && !moves.has_commit
            && git.move_head_to(earlier)?
        {
            let note = "A script reset the branch away from your work, and it has been moved back.";
            self.outcome.branch_note = Some(note.to_owned());
        } else if lost_commits && git.commits_on_no_branch(earlier)? > 0 {
            let (branches, name) = (git.branches()?, &self.copy.context.workspace.name);
            let branch = names::unique(&format!("{name}-rescued"), |n| branches.local(n).is_some());
            git.create_branch(&branch, earlier)?;
            self.outcome.branch_note =
                Some(format!("Commits that a script dropped are on the branch {branch}."));
        }
        Ok(moves)
    }

    fn files(&mut self, head: Option<&str>) -> Result<()> {
        let Self { copy, manifest, objects, undoes_git, outcome } = self;
        let blob_in = |commit: Option<&str>, path: &Path| objects.blob_at(commit?, path);
        // Over another commit's version, the saved file would undo that commit's change.
        let is_reset = |path: &Path| {
            let blob = blob_in(head, path)
                .filter(|blob| Some(blob) == blob_in(manifest.head.as_deref(), path).as_ref());
            *undoes_git && blob.is_some_and(|blob| objects.matches(&blob, &copy.live(path)))
        };
        let shelves = manifest.branch.iter().map(String::as_str).chain(["HEAD", "refs/stash"]);
        let shelves: Vec<_> =
            shelves.map(|name| copy.git.commit_of(name)).collect::<Result<_>>()?;
        let is_in_git = |path: &Path| {
            let mut blobs = shelves.iter().filter_map(|commit| blob_in(commit.as_deref(), path));
            blobs.any(|blob| objects.matches(&blob, &copy.saved(path)))
        };

        let changed = manifest.changed.iter().map(|path| (Path::new(path), false));
        for (path, is_ignored) in
            changed.chain(manifest.ignored.iter().map(|path| (Path::new(path), true)))
        {
            // Old files mixed into a folder that was made anew, a database say, would break it.
            let is_rebuilt = copy.saved(path).is_dir() && files::exists(&copy.live(path));
            for file in files_of(&copy.folder.join(FILES), path) {
                let (saved, live) = (copy.saved(&file), copy.live(&file));
                let is_wiped = || {
                    let is_gone = !live.exists() && (is_ignored || *undoes_git);
                    !is_rebuilt && (is_gone || is_reset(&file) || copy.is_stock(&file))
                };
                let differs = !files::are_alike(&saved, &live);
                if differs && is_wiped() && copy.write_back(&saved, &file)? {
                    outcome.restored.push(file);
                } else if differs && !is_in_git(&file) {
                    outcome.replaced.push(file);
                    continue;
                }
                _ = fs::remove_file(saved);
            }
        }
        for path in manifest.deleted.iter().map(Path::new).filter(|path| is_reset(path)) {
            fs::remove_file(copy.live(path)).context("remove", path)?;
        }
        Ok(())
    }

    /// Those that `git clean` removed and the script did not make again.
    fn ignored_files(&mut self) -> Result<()> {
        let links = self.copy.folder.join(LINKS);
        let paths = self.manifest.linked.iter().map(Path::new);
        for path in paths.filter(|path| !files::exists(&self.copy.live(path))) {
            for file in files_of(&links, path) {
                if self.copy.write_back(&links.join(&file), &file)? {
                    self.outcome.restored.push(file);
                }
            }
        }
        Ok(())
    }

    fn index(&mut self, head: Option<&str>) -> Result<()> {
        let SafetyCopy { folder, context, git } = self.copy;
        let Some(head) = head.filter(|_| folder.join(STAGED_PATCH).exists()) else { return Ok(()) };
        if !git.staged_patch(head)?.is_empty() {
            return Ok(());
        }
        if self.manifest.head.as_deref() != Some(head) {
            self.outcome.replaced.push("the staged changes".into());
            return files::move_if_there(
                &folder.join(STAGED_PATCH),
                &self.copy.saved(Path::new(STAGED_PATCH)),
            );
        }
        for name in GIT_STATE.into_iter().filter(|name| folder.join(name).exists()) {
            // Git's own way to replace a file, which fails if git is at work on it.
            let lock = context.workspace.git_dir.join(format!("{name}.lock"));
            files::copy_entry(&folder.join(name), &lock)?;
            files::move_if_there(&lock, &context.workspace.git_dir.join(name))?;
        }
        self.outcome.restored.push("the staged changes".into());
        git.refresh_index()
    }
}

impl SafetyCopy<'_> {
    fn write_back(&self, saved: &Path, path: &Path) -> Result<bool> {
        if files::is_obstructed(&self.context.workspace.path, path) {
            return Ok(false);
        }
        _ = fs::remove_file(self.live(path));
        files::copy_entry(saved, &self.live(path))
    }

    /// After a restore: a copy of the root's file or of a template, or a link to one. A user who
    /// asks for setup may want just that.
    fn is_stock(&self, path: &Path) -> bool {
        let live = self.live(path);
        let templates = TEMPLATE_ENDINGS.map(|ending| live.with_added_extension(ending));
        let mut stock =
            templates.into_iter().chain([self.context.repository.checkout().join(path)]);
        let is_it = |file: PathBuf| {
            files::are_alike(&file, &live) || fs::read_link(&live).is_ok_and(|to| to == file)
        };
        self.context.workspace.restored && stock.any(is_it)
    }
}
