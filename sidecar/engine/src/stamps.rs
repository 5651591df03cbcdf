//! Tells whether files have changed without reading them, and folders without listing them.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

type Stamp = Option<[i64; 4]>;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Stamps(Vec<(PathBuf, Stamp)>);

fn stamp(path: &Path) -> Stamp {
    path.symlink_metadata().ok().as_ref().map(workbay_system::files::stamp)
}

impl Stamps {
    pub fn of(top: &Path, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let stamped = |path: PathBuf| {
            let stamp = stamp(&top.join(&path));
            (path, stamp)
        };
        Self(paths.into_iter().map(stamped).collect())
    }

    pub fn hold(&self, top: &Path) -> bool {
        self.0.iter().all(|(path, then)| stamp(&top.join(path)) == *then)
    }
}
