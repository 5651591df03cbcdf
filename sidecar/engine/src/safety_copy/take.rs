use std::{
    fs,
    path::{Path, PathBuf},
};

use workbay_protocol::{IoContext, Result};

use super::{
    FILES, GIT_STATE, LINKS, MANIFEST, Manifest, STAGED_PATCH, SafetyCopy, files_of, set_aside,
};
use crate::{
    archive::is_cache,
    files::{self, Durability},
};

impl SafetyCopy<'_> {
    pub(super) fn take(&self) -> Result<()> {
        if self.folder.join(MANIFEST).exists() {
            set_aside(&self.folder)?;
        }
        files::remove_tree(&self.folder)?;
        files::create_private_dir(&self.folder.join(FILES))?;

        let workspace = &self.context.workspace;
        let (mut changed, mut ignored) = self.git.changed_and_ignored_paths()?;
        changed.sort();
        changed.dedup();
        let is_secret =
            |path: &PathBuf| workspace.secret_files.keys().any(|name| path == Path::new(name));
        ignored.retain(|path| !is_cache(&self.live(path)) && !is_secret(path));
        let (changed, deleted): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|path| files::exists(&self.live(path)));
        // A user who asks for a script wants its output made anew; one who restores wants it all back.
        let (ignored, linked): (Vec<_>, Vec<_>) =
            ignored.into_iter().partition(|path| workspace.restored || self.is_env_file(path));
        for file in changed.iter().chain(&ignored).flat_map(|path| files_of(&workspace.path, path))
        {
            if !files::exists(&self.saved(&file)) && !is_secret(&file) {
                files::copy_entry(&self.live(&file), &self.saved(&file))?;
            }
        }
        for file in linked
            .iter()
            .flat_map(|path| files_of(&workspace.path, path))
            .filter(|it| !is_secret(it))
        {
            let link = self.folder.join(LINKS).join(&file);
            files::create_parent(&link)?;
            if fs::hard_link(self.live(&file), &link).is_err() {
                // Unreadable or just removed by a running server, it need not stop the script.
                _ = files::copy_entry(&self.live(&file), &link);
            }
        }

        let head = self.git.commit_of("HEAD")?;
        let patch = head.as_deref().map(|head| self.git.staged_patch(head)).transpose()?;
        if let Some(patch) = patch.filter(|patch| !patch.is_empty()) {
            fs::write(self.folder.join(STAGED_PATCH), patch).context("write in", &self.folder)?;
            for name in GIT_STATE.into_iter().filter(|name| workspace.git_dir.join(name).exists()) {
                files::copy_entry(&workspace.git_dir.join(name), &self.folder.join(name))?;
            }
        }
        let raw = |paths: Vec<PathBuf>| paths.into_iter().map(PathBuf::into_os_string).collect();
        let branch = self.git.attached_branch()?;
        let manifest = Manifest {
            head,
            branch,
            changed: raw(changed),
            ignored: raw(ignored),
            linked: raw(linked),
            deleted: raw(deleted),
        };
        files::write_json(&self.folder.join(MANIFEST), &manifest, Durability::Synced)
    }

    fn is_env_file(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(b".env") && !self.live(path).is_dir()
    }
}
