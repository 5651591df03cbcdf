//! Committed files, byte for byte: no filter or line-ending rule has a say here.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::atomic::AtomicBool,
};

use gix::ObjectId;
use workbay_protocol::Result;

use crate::{Repository, repository::path_from};

pub struct Objects(Repository);

#[derive(Clone, Debug)]
pub struct CommittedFile {
    pub path: PathBuf,
    pub blob: String,
}

impl Objects {
    pub fn open(common_dir: &Path) -> Result<Self> {
        Repository::open(common_dir).map(Self)
    }

    fn id(&self, hex: &str) -> Result<ObjectId> {
        ObjectId::from_hex(hex.as_bytes()).map_err(|error| self.0.failed(error))
    }

    fn tree(&self, commit: &str) -> Result<gix::Tree<'_>> {
        let tree = self.0.0.find_commit(self.id(commit)?).and_then(|commit| commit.tree());
        tree.map_err(|error| self.0.failed(error))
    }

    /// The commit's regular files.
    pub fn files(&self, commit: &str) -> Result<Vec<CommittedFile>> {
        let entries = self.tree(commit)?.traverse().breadthfirst.files();
        let entries = entries.map_err(|error| self.0.failed(error))?;
        let files = entries.into_iter().filter(|entry| entry.mode.is_blob()).filter_map(|entry| {
            Some(CommittedFile { path: path_from(&entry.filepath)?, blob: entry.oid.to_string() })
        });
        Ok(files.collect())
    }

    /// The files and folders in a folder of `commit`, which is `""` for its top.
    pub fn names_in(&self, commit: &str, folder: &str) -> Vec<String> {
        let tree = self.tree(commit).ok().and_then(|top| match folder {
            "" => Some(top),
            _ => top.lookup_entry_by_path(folder).ok()??.object().ok()?.try_into_tree().ok(),
        });
        let Some(tree) = tree else { return Vec::new() };
        tree.iter().flatten().map(|entry| entry.filename().to_string()).collect()
    }

    /// The blob of the regular file at `path` in `commit`.
    pub fn blob_at(&self, commit: &str, path: &Path) -> Option<String> {
        let entry = self.tree(commit).ok()?.lookup_entry_by_path(path).ok()??;
        entry.mode().is_blob().then(|| entry.oid().to_string())
    }

    pub fn size(&self, blob: &str) -> Option<u64> {
        Some(self.0.0.find_header(self.id(blob).ok()?).ok()?.size())
    }

    pub fn read(&self, blob: &str) -> Result<Vec<u8>> {
        let blob = self.0.0.find_blob(self.id(blob)?);
        Ok(blob.map_err(|error| self.0.failed(error))?.take_data())
    }

    /// Whether the repository holds `blob`, and `file` is a regular file with exactly its bytes.
    pub fn matches(&self, blob: &str, file: &Path) -> bool {
        let hash = |size: u64| {
            let mut stream = io::BufReader::new(fs::File::open(file).ok()?);
            let (kind, hash) = (gix::objs::Kind::Blob, self.0.0.object_hash());
            let (progress, stop) = (&mut gix::utils::progress::Discard, &AtomicBool::new(false));
            gix::objs::compute_stream_hash(hash, kind, &mut stream, size, progress, stop).ok()
        };
        fs::symlink_metadata(file).is_ok_and(|metadata| {
            metadata.is_file()
                && self.size(blob) == Some(metadata.len())
                && hash(metadata.len()).is_some_and(|id| self.id(blob) == Ok(id))
        })
    }
}
