//! Keeps git from running the programs that an untrusted repository's own config and hooks name.
//!
//! A clone brings none of those along, but a copied or unpacked folder does.

use std::{fs, path::Path};

use workbay_protocol::{Error, ErrorKind, Result};

use crate::Session;

/// No transport at all: in a partial clone, any command may otherwise start a fetch.
pub(crate) const ENVIRONMENT: [(&str, &str); 3] =
    [("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_LFS_SKIP_SMUDGE", "1")];

const ALWAYS: [(&str, &str); 7] = [
    ("core.hooksPath", "/dev/null"),
    ("core.fsmonitor", ""),
    ("submodule.recurse", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("commit.gpgSign", "false"),
    ("log.showSignature", "false"),
];

const REACHED_HOOKS: [&str; 3] = ["post-checkout", "post-index-change", "reference-transaction"];

/// Only a fetch, or a command that Workbay never gives, reaches these. They are for the review.
const PROGRAM_KEYS: [&str; 11] = [
    "core.alternaterefscommand",
    "core.askpass",
    "core.editor",
    "core.gitproxy",
    "core.pager",
    "core.sshcommand",
    "credential.helper",
    "diff.external",
    "gc.recentobjectshook",
    "gpg.program",
    "sequence.editor",
];
const DRIVERS: [(&str, &[&str]); 6] = [
    ("credential", &["helper"]),
    ("diff", &["command", "textconv"]),
    ("gpg", &["program", "defaultkeycommand"]),
    ("merge", &["driver"]),
    ("remote", &["uploadpack", "vcs"]),
    ("trailer", &["cmd", "command"]),
];

pub(crate) struct Entry {
    /// From the repository's config, or a file that it includes.
    own: bool,
    pub key: String,
    pub value: String,
}

impl Entry {
    /// The name in `section.name.variable`, when the variable is one of `variables`.
    fn name(&self, section: &str, variables: &[&str]) -> Option<&str> {
        let (name, variable) =
            self.key.strip_prefix(section)?.strip_prefix('.')?.rsplit_once('.')?;
        variables.contains(&variable).then_some(name)
    }

    pub fn filter(&self) -> Option<&str> {
        self.name("filter", &["clean", "smudge", "process"])
    }

    pub fn hook(&self) -> Option<&str> {
        self.name("hook", &["command", "event"])
    }

    fn names_a_program(&self) -> bool {
        let is_monitor = self.key == "core.fsmonitor" && !["true", "false"].contains(&&*self.value);
        let is_driver =
            DRIVERS.iter().any(|(section, variables)| self.name(section, variables).is_some());
        let is_program = is_monitor || is_driver || PROGRAM_KEYS.contains(&&*self.key);
        !self.value.is_empty()
            && (is_program
                || self.filter().or(self.hook()).is_some()
                || self.is_lfs_program()
                || self.key.contains("ext::")
                || self.value.starts_with("ext::"))
    }

    /// The user's own LFS filter would run these.
    fn is_lfs_program(&self) -> bool {
        let extension = self.name("lfs", &["clean", "smudge", "path"]);
        extension.is_some_and(|n| n.starts_with("extension.") || n.starts_with("customtransfer."))
    }
}

/// A program that git runs only once the repository is trusted.
#[derive(Clone, Debug)]
pub struct OwnProgram {
    /// A config key, or a hook's name.
    pub name: String,
    /// The command, or the hook's path.
    pub text: String,
    pub is_hook: bool,
}

pub(crate) fn overrides(entries: &[Entry]) -> Vec<(String, String)> {
    let mut overrides: Vec<_> =
        ALWAYS.iter().map(|(k, v)| (k.to_string(), v.to_string())).collect();
    let users = |key: &str| entries.iter().rfind(|entry| !entry.own && entry.key == key);
    for entry in entries.iter().filter(|entry| entry.own) {
        if let Some(name) = entry.filter() {
            // A filter of the same name in the user's config, such as LFS, goes on working.
            for key in [entry.key.clone(), format!("filter.{name}.required")] {
                let value = users(&key).map(|entry| entry.value.clone()).unwrap_or_default();
                overrides.push((key, value));
            }
        } else if let Some(name) = entry.hook() {
            overrides.push((format!("hook.{name}.enabled"), "false".to_owned()));
        } else if entry.is_lfs_program() {
            overrides.push((entry.key.clone(), String::new()));
        }
    }
    overrides
}

impl Session {
    pub fn without_hooks(mut self) -> Self {
        self.config.extend(ALWAYS[..2].iter().map(|(k, v)| (k.to_string(), v.to_string())));
        self
    }

    pub(crate) fn list_config(&self) -> Result<Vec<Entry>> {
        let listing = self.bytes(&["config", "--list", "--show-scope", "--includes", "-z"], b"")?;
        let mut fields = listing.split(|byte| *byte == 0);
        let mut entries = Vec::new();
        while let (Some(scope), Some(entry)) = (fields.next(), fields.next()) {
            let text = String::from_utf8_lossy(entry);
            let (key, value) = text.split_once('\n').unwrap_or((&text, "true"));
            // An override under a mangled name would miss the filter that it is meant for.
            if key.contains(char::REPLACEMENT_CHARACTER) && !key.starts_with("branch.") {
                let message = format!("The git config key {key} is not UTF-8.");
                return Err(Error::new(ErrorKind::Git, message, "Rename or remove it."));
            }
            let own = matches!(scope, b"local" | b"worktree");
            entries.push(Entry { own, key: key.to_owned(), value: value.to_owned() });
        }
        Ok(entries)
    }

    /// For the trust review.
    pub fn own_programs(&self, common_dir: &Path) -> Result<Vec<OwnProgram>> {
        let mut entries = self.list_config()?;
        entries.retain(|entry| entry.own);
        let hooks_path = entries.iter().rfind(|entry| entry.key == "core.hookspath");
        let hooks_dir = hooks_path.map_or(common_dir.join("hooks"), |e| self.dir.join(&e.value));
        let mut hooks: Vec<_> = (fs::read_dir(hooks_dir).into_iter().flatten().flatten())
            .filter(|hook| hook.path().is_file())
            .map(|hook| OwnProgram {
                name: hook.file_name().to_string_lossy().into_owned(),
                text: hook.path().display().to_string(),
                is_hook: true,
            })
            // No hook has a dot in its name; `.sample` files and helpers do.
            .filter(|hook| !hook.name.contains('.'))
            .collect();
        hooks.sort_by(|a, b| a.name.cmp(&b.name));
        let configured = entries
            .into_iter()
            .filter(Entry::names_a_program)
            .map(|entry| OwnProgram { name: entry.key, text: entry.value, is_hook: false });
        Ok(configured.chain(hooks).collect())
    }

    /// The paths in a checkout that Workbay's git commands may run, by the user's config or the
    /// repository's: a hook, or a filter's script. A branch decides what is in them.
    pub fn programs_in_checkout(&self) -> Result<Vec<String>> {
        let entries = Self { config: Vec::new(), ..self.clone() }.list_config()?;
        let is_reached = |entry: &&Entry| {
            entry.filter().or(entry.hook()).is_some() || entry.key == "core.fsmonitor"
        };
        let words =
            entries.iter().filter(is_reached).flat_map(|entry| entry.value.split([' ', '"', '\'']));
        let hooks = entries
            .iter()
            .rfind(|entry| entry.key == "core.hookspath")
            .map(|entry| entry.value.as_str());
        // husky's folder is made by an install, and hands on to the scripts beside it.
        let folders = hooks.into_iter().flat_map(|it| [it, it.trim_end_matches("/_")]);
        let hooks = folders.flat_map(|folder| REACHED_HOOKS.map(|name| format!("{folder}/{name}")));
        let paths = words.filter(|word| word.contains(['.', '/'])).map(str::to_owned).chain(hooks);
        Ok(paths
            .filter(|path| {
                !path.is_empty() && !path.starts_with(['/', '~']) && !path.contains("..")
            })
            .collect())
    }

    /// Whether a checkout made here skips a filter that the repository defines.
    pub(crate) fn holds_filters(&self) -> bool {
        self.config.iter().any(|(key, _)| key.starts_with("filter."))
    }
}
