//! Empties the home by name, as the user may have chosen a folder that holds other things too.

use std::{
    fs,
    path::{Path, PathBuf},
};

use workbay_protocol::Result;

use crate::{files, layout::Layout};

/// Those that other crates keep there.
const OTHERS: [&str; 6] = [
    "bin/workbay",
    "config.toml",
    "run/sidecar.sock",
    "secrets.key",
    "sidecar.lock",
    "sidecar.pipe",
];

/// What Workbay has put into one of its folders is named after an id.
pub(super) fn own_entries(folder: &Path) -> Vec<PathBuf> {
    entries_where(folder, |name| {
        let id = name.trim_start_matches("trash-").trim_end_matches(".git");
        uuid::Uuid::try_parse(id).is_ok()
    })
}

fn entries_where(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|it| is_wanted(&it.file_name().to_string_lossy())).map(|it| it.path()).collect()
}

pub(super) fn remove(layout: &Layout) -> Result<()> {
    let (home, folders) = (&layout.home, layout.folders());
    let is_damaged = |name: &str| name.starts_with("state.") && name.contains(".damaged-");
    let is_log = |name: &str| name.starts_with("sidecar.") && name.ends_with(".log");
    let paths = folders.iter().flat_map(|folder| own_entries(folder));
    let paths = paths.chain(entries_where(home, is_damaged));
    let paths = paths.chain(entries_where(&home.join("logs"), is_log));
    for path in paths.chain(OTHERS.map(|name| home.join(name))).chain(layout.files()) {
        if fs::remove_file(&path).is_err() {
            files::remove_tree(&path)?;
        }
    }
    for folder in folders.into_iter().chain([home.join("bin"), home.join("run"), home.clone()]) {
        _ = fs::remove_dir(folder);
    }
    Ok(())
}
