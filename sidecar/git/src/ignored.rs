//! Finds what git ignores in a checkout. An ignored folder is never entered.

use std::{fs, path::PathBuf};

use gix::{bstr::BString, dir::walk::EmissionMode, index::entry::Mode};
use workbay_protocol::Result;

use crate::{
    Repository,
    repository::{path_from, real},
};

const MAX_NEAR_DEPTH: usize = 4;

impl Repository {
    /// Each is relative to the checkout, with whether it is a folder.
    pub fn ignored(&self) -> Result<Vec<(PathBuf, bool)>> {
        let walk = || -> gix::Result<Vec<_>> {
            let options = self.0.dirwalk_options()?.emit_ignored(Some(EmissionMode::Matching));
            let (index, no_patterns) = (self.0.index_or_empty()?, None::<BString>);
            let mut paths = Vec::new();
            for item in self.0.dirwalk_iter(index, no_patterns, Default::default(), options)? {
                let entry = item?.entry;
                if matches!(entry.status, gix::dir::entry::Status::Ignored(_)) {
                    let is_folder = entry.disk_kind.is_some_and(|kind| kind.is_dir());
                    paths.extend(path_from(&entry.rela_path).map(|path| (path, is_folder)));
                }
            }
            Ok(paths)
        };
        walk().map_err(|error| self.failed(error))
    }

    /// The files other than `.gitignore` that [`Self::ignored`] goes by, whether or not they exist.
    pub fn ignore_rule_files(&self) -> Vec<PathBuf> {
        let configured = self.0.config_snapshot().trusted_path("core.excludesFile");
        let usual = gix::path::env::xdg_config("ignore", &mut |name| std::env::var_os(name));
        let own = ["info/exclude", "config"].map(|name| self.0.common_dir().join(name));
        let files = own.into_iter().chain([self.0.index_path()]).chain(usual);
        files.chain(configured.ok().flatten()).map(|path| real(&path)).collect()
    }

    /// The ignored ones among the files and folders whose name is `wanted`, looking only a few
    /// folders deep and at most one past those with tracked files. A folder ends in `/`.
    pub fn ignored_nearby(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let Some(top) = self.0.workdir() else { return Ok(Vec::new()) };
        let index = self.0.index_or_empty().map_err(|error| self.failed(error))?;
        let rules = self.0.excludes(&index, None, Default::default());
        let mut rules = rules.map_err(|error| self.failed(error))?;
        let (mut found, mut folders) = (Vec::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            let is_tracked =
                folder.is_empty() || index.prefixed_entries(folder.as_str().into()).is_some();
            let goes_on = is_tracked && folder.matches('/').count() < MAX_NEAR_DEPTH;
            for entry in fs::read_dir(top.join(&folder)).into_iter().flatten().flatten() {
                let Ok(name) = entry.file_name().into_string() else { continue };
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                let (enters, is_wanted) = (is_folder && goes_on && name != ".git", wanted(&name));
                if !enters && !is_wanted {
                    continue;
                }
                let path = format!("{folder}{name}");
                let place = rules.at_entry(path.as_str(), is_folder.then_some(Mode::DIR));
                let is_ignored = place.is_ok_and(|place| place.is_excluded())
                    && index.entry_by_path(path.as_str().into()).is_none();
                if is_ignored && is_wanted {
                    found.push(if is_folder { path + "/" } else { path });
                } else if enters && !is_ignored && !entry.path().join(".git").exists() {
                    folders.push(path + "/");
                }
            }
        }
        found.sort();
        Ok(found)
    }
}
