use std::{
    fs::{self, Metadata},
    io,
    os::windows::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, symlink_dir, symlink_file},
    path::Path,
    time::{Duration, SystemTime},
};

const WRITE_ATTRIBUTES: u32 = 0x100;
const SHARING_VIOLATION: i32 = 32;

/// It inherits the rights of the user's profile.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn mode(metadata: &Metadata) -> u32 {
    if metadata.permissions().readonly() { 0o444 } else { 0o644 }
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = path.metadata()?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}

/// The standard library does not tell a file's number here.
pub fn number(_: &Metadata) -> u64 {
    0
}

pub fn stamp(metadata: &Metadata) -> [i64; 4] {
    [0, metadata.len(), metadata.creation_time(), metadata.last_write_time()].map(|it| it as i64)
}

pub fn size_on_disk(metadata: &Metadata) -> u64 {
    metadata.len()
}

/// Whether `path` can be renamed into `folder`.
pub fn can_rename(path: &Path, folder: &Path) -> bool {
    let drive =
        |path: &Path| Some(path.canonicalize().ok()?.components().next()?.as_os_str().to_owned());
    drive(path) == drive(folder)
}

/// A virus scanner, or a process that has just been ended, may hold a file for a moment.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let is_held = |error: &io::Error| {
        error.kind() == io::ErrorKind::PermissionDenied
            || error.raw_os_error() == Some(SHARING_VIOLATION)
    };
    for pause in [10, 40, 150, 400, 1000] {
        match fs::rename(from, to) {
            Err(error) if is_held(&error) => std::thread::sleep(Duration::from_millis(pause)),
            done => return done,
        }
    }
    fs::rename(from, to).map_err(|error| match is_held(&error) {
        true => io::Error::new(io::ErrorKind::ResourceBusy, error),
        false => error,
    })
}

/// A symbolic link takes a privilege, and a junction does not.
pub fn copy_link(from: &Path, to: &Path) -> io::Result<()> {
    let target = fs::read_link(from)?;
    if !from.symlink_metadata()?.file_type().is_symlink_dir() {
        return symlink_file(target, to);
    }
    symlink_dir(&target, to).or_else(|error| match target.is_absolute() {
        true => junction::create(target, to),
        false => Err(error),
    })
}

pub fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    fs::File::options().access_mode(WRITE_ATTRIBUTES).open(path)?.set_modified(time)
}
