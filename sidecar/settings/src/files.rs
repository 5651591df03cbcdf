//! Decides which checkout each settings file is read from.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use crate::FILES;

pub const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Debug)]
pub struct File {
    /// `None` when it was read from a commit.
    pub path: Option<PathBuf>,
    pub bytes: io::Result<Vec<u8>>,
}

/// A checkout, or a commit that is about to become one.
pub trait Source {
    fn file(&self, name: &str) -> Option<File>;
}

pub struct Folder<'a>(pub &'a Path);

impl Source for Folder<'_> {
    fn file(&self, name: &str) -> Option<File> {
        use io::ErrorKind::{NotADirectory, NotFound};
        let path = self.0.join(name);
        let bytes = match fs::metadata(&path) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return None,
            Err(error) => Err(error),
            // Opening a FIFO would block for ever.
            Ok(metadata) if !metadata.is_file() => Err(io::Error::other("not a regular file")),
            Ok(_) => read_just_past_the_limit(&path),
        };
        Some(File { path: Some(path), bytes })
    }
}

fn read_just_past_the_limit(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The files in effect, in the order of [`FILES`].
///
/// One that the workspace lacks comes from the root if it is untracked there, or if the workspace
/// has none at all: a branch that deleted a tracked file meant to.
pub fn gather(
    workspace: &dyn Source,
    root: &dyn Source,
    is_tracked_in_root: &dyn Fn(&str) -> bool,
) -> [Option<File>; FILES.len()] {
    let mut files = FILES.map(|name| workspace.file(name));
    let has_none = files.iter().all(Option::is_none);
    for (file, name) in files.iter_mut().zip(FILES).filter(|(file, _)| file.is_none()) {
        *file = root.file(name).filter(|_| has_none || !is_tracked_in_root(name));
    }
    files
}
