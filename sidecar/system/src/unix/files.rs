use std::{
    fs::{self, DirBuilder, Metadata},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink},
    path::Path,
};

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn mode(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o7777
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(mode))
}

/// With its time of birth, tells a file from a later one at the same path.
pub fn number(metadata: &Metadata) -> u64 {
    metadata.ino()
}

/// Differs after any change, even one that sets the file's time back.
pub fn stamp(metadata: &Metadata) -> [i64; 4] {
    [metadata.ino() as i64, metadata.len() as i64, metadata.ctime(), metadata.ctime_nsec()]
}

pub fn size_on_disk(metadata: &Metadata) -> u64 {
    metadata.blocks() * 512
}

/// Whether `path` can be renamed into `folder`.
pub fn can_rename(path: &Path, folder: &Path) -> bool {
    // Two mounts may be one device. Linux compares them before it looks for the name.
    let absent = ".workbay-no-such-file";
    let attempt = fs::rename(path.with_file_name(absent), folder.join(absent));
    let device = |path: &Path| path.metadata().map(|it| it.dev()).ok();
    device(path) == device(folder)
        && attempt.is_err_and(|error| error.kind() != io::ErrorKind::CrossesDevices)
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)
}

pub fn copy_link(from: &Path, to: &Path) -> io::Result<()> {
    symlink(fs::read_link(from)?, to)
}

pub fn set_modified(path: &Path, time: std::time::SystemTime) -> io::Result<()> {
    fs::File::open(path)?.set_modified(time)
}
