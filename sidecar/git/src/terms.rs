//! All that decides what a checkout of a commit comes to, beside the commit itself.

use std::{
    fs,
    path::{Path, PathBuf},
};

use workbay_protocol::Result;

use crate::{Session, guard::Entry};

const SECTIONS: [&str; 8] =
    ["core.", "filter.", "lfs.", "index.", "sparse.", "feature.", "attr.", "extensions."];
/// These may differ between a root and its worktrees, and change no file.
const BESIDE_THE_POINT: [&str; 3] = ["core.bare", "core.hookspath", "core.worktree"];
const VARIABLES: [&str; 3] = ["GIT_LFS_", "GIT_ATTR_", "GIT_NO_REPLACE_"];

pub struct Terms {
    /// Two checkouts of one commit are alike if these are. `None` where that cannot be told.
    pub digest: Option<String>,
    /// The filters other than LFS that are defined. They may depend on anything.
    pub(crate) filters: Vec<String>,
    /// What the attributes files outside the checkout hold.
    pub(crate) attributes: String,
    pub(crate) may_have_hook: bool,
    pub ignores_case: bool,
}

impl Session {
    pub fn terms(&self, common_dir: &Path) -> Result<Terms> {
        let entries = Self { config: Vec::new(), ..self.clone() }.list_config()?;
        let value = |key| entries.iter().rfind(|it| it.key == key).map(|it| it.value.as_str());
        let read = |file: PathBuf| {
            String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
        };
        let users = self.users_attributes(value("core.attributesfile"));
        let is_known = users.is_absolute() && value("attr.tree").is_none();
        let files = [common_dir.join("info/attributes"), users, "/etc/gitattributes".into()];
        let attributes = files.map(read).join("\0");
        let git_dir = crate::linked_git_dir(&self.dir).unwrap_or_else(|| common_dir.to_owned());
        let sparse =
            value("core.sparsecheckout").map(|_| read(git_dir.join("info/sparse-checkout")));

        let matters = |it: &&Entry| {
            SECTIONS.iter().any(|section| it.key.starts_with(section))
                && !BESIDE_THE_POINT.contains(&&*it.key)
        };
        let config = entries.iter().filter(matters).map(|it| (&it.key, &it.value));
        let variables =
            self.git.env.iter().filter(|(name, _)| VARIABLES.iter().any(|it| name.starts_with(it)));
        let all = format!("{:?}", (Vec::from_iter(config.chain(variables)), &attributes, sparse));
        let digest =
            gix::objs::compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, all.as_bytes());
        let filters = entries.iter().filter_map(Entry::filter).filter(|name| *name != "lfs");
        Ok(Terms {
            digest: digest.ok().filter(|_| is_known).map(|id| id.to_string()),
            filters: filters.map(str::to_owned).collect(),
            attributes,
            may_have_hook: cfg!(windows)
                || entries.iter().any(|it| it.key == "core.hookspath" || it.hook().is_some())
                || common_dir.join("hooks/post-checkout").exists(),
            ignores_case: value("core.ignorecase").is_some_and(|it| it != "false"),
        })
    }

    fn users_attributes(&self, configured: Option<&str>) -> PathBuf {
        let folder = |name| self.git.env.get(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let home = folder("HOME").or_else(|| folder("USERPROFILE")).unwrap_or_default();
        match configured {
            Some(path) => path.strip_prefix("~/").map_or(path.into(), |rest| home.join(rest)),
            None => {
                folder("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("git/attributes")
            }
        }
    }
}
