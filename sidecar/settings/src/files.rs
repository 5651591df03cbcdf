//! Decides which checkout each settings file is read from.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use workbay_protocol::{Error, ErrorKind, Result};

use crate::{USER_FILE, file_names, layer::Layer};

pub const MAX_FILE_BYTES: u64 = 1 << 20;
/// Lists the ignored files to copy, in place of `file_include_globs`.
pub const INCLUDE_FILE: &str = ".worktreeinclude";
pub const DEFAULT_INCLUDE_GLOBS: &str = ".env*";

#[derive(Clone, Debug)]
pub struct File {
    /// `None` when it was read from a commit.
    pub path: Option<PathBuf>,
    /// Or why it has none.
    pub(crate) bytes: std::result::Result<Vec<u8>, String>,
    /// The workspace lacks it, and this is the root's.
    pub(crate) is_borrowed: bool,
}

impl File {
    /// `bytes` may be cut short anywhere past [`MAX_FILE_BYTES`].
    pub fn new(path: Option<PathBuf>, bytes: io::Result<Vec<u8>>) -> Self {
        let bytes = match bytes {
            Err(error) => Err(format!("the file cannot be read: {error}")),
            Ok(bytes) if bytes.len() as u64 > MAX_FILE_BYTES => {
                Err("the file is larger than the limit of 1 MiB".to_owned())
            }
            Ok(bytes) => Ok(bytes),
        };
        Self { path, bytes, is_borrowed: false }
    }

    /// Without a BOM or CRLF line ends.
    pub fn text(&self) -> Result<String> {
        let bytes = self.bytes.as_ref().map_err(|cause| {
            let path = self.path.as_deref().unwrap_or(Path::new("")).display();
            let hint = "Fix that file, then try again.";
            Error::new(ErrorKind::Settings, format!("{path}: {cause}."), hint)
        })?;
        Ok(encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n"))
    }
}

/// A checkout, or a commit that is about to become one.
pub trait Source {
    fn file(&self, name: &str) -> Option<File>;
    /// Whether there is a file at `name`, without reading it.
    fn has(&self, name: &str) -> bool;
    /// The files and folders in `folder`.
    fn names_in(&self, folder: &str) -> Vec<String>;

    fn names(&self) -> Vec<String> {
        self.names_in("")
    }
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
        Some(File::new(Some(path), bytes))
    }

    fn has(&self, name: &str) -> bool {
        self.0.join(name).is_file()
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.join(folder)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
    }
}

/// Expands a leading `~/`.
pub fn in_home(path: &str) -> PathBuf {
    path.strip_prefix("~/")
        .map_or(path.into(), |rest| std::env::home_dir().unwrap_or_default().join(rest))
}

fn read_just_past_the_limit(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The settings files that there are.
#[derive(Clone, Debug, Default)]
pub struct Files(pub(crate) BTreeMap<Layer, File>);

impl Files {
    pub fn of(checkout: &dyn Source) -> Self {
        let top = checkout.names();
        let may_exist = |name: &&str| {
            *name != USER_FILE && top.iter().any(|entry| name.split('/').next() == Some(entry))
        };
        let found = file_names().filter(may_exist);
        Self(found.filter_map(|name| Some((Layer::named(name), checkout.file(name)?))).collect())
    }

    pub fn of_user() -> Self {
        let file = in_home(USER_FILE).to_str().and_then(|path| Folder(Path::new("")).file(path));
        Self(file.map(|file| (Layer::named(USER_FILE), file)).into_iter().collect())
    }

    /// One that the workspace lacks comes from the root if it is untracked there, or if the
    /// workspace has none at all: a branch that deleted a tracked file meant to.
    pub fn borrow_from(&mut self, root: &Self, is_tracked_in_root: &dyn Fn(&str) -> bool) {
        let has_none = self.0.is_empty();
        for (layer, file) in &root.0 {
            if !self.0.contains_key(layer) && (has_none || !is_tracked_in_root(layer.source())) {
                self.0.insert(*layer, File { is_borrowed: true, ..file.clone() });
            }
        }
    }

    pub fn add(&mut self, other: &Self) {
        for (layer, file) in &other.0 {
            self.0.entry(*layer).or_insert_with(|| file.clone());
        }
    }

    /// `name` is one of [`file_names`].
    pub fn insert(&mut self, name: &str, file: File) {
        self.0.insert(Layer::named(name), file);
    }
}
