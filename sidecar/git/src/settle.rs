//! Git reads each file again that is no older than the index, until the index is next written. It
//! might have been edited so soon after that its time and size do not show it.

use std::{
    fs,
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use crate::{Repository, Session, program::Pace, repository::path_from};

impl Session {
    /// If no file has such an edit, a newer time on the index ends that, and takes no lock.
    pub fn settle_index(&self, git_dir: &Path, is_cancelled: &dyn Fn() -> bool) -> Option<()> {
        let (now, file) = (SystemTime::now(), fs::File::open(git_dir.join("index")).ok()?);
        let args = ["diff-files", "--name-only", "-z", "--ignore-submodules"];
        let output = self.output_until(&args, Pace::Background, is_cancelled).ok()??;
        let edited = output.success.then_some(output.stdout)?;
        if !edited.is_empty() {
            let index = Repository::open(&self.dir).ok()?.0.open_index().ok()?;
            for name in edited.split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
                let then = index.entry_by_path(name.into())?.stat;
                let Ok(found) = self.dir.join(path_from(name)?).symlink_metadata() else {
                    continue;
                };
                let second = found.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs();
                if (found.len() as u32, second as u32) == (then.size, then.mtime.secs) {
                    return None;
                }
            }
        }
        file.set_modified(now).ok()
    }
}
