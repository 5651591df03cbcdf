//! A checkout, as far as suggestions look into it.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
    rc::Rc,
};

use serde_json::Value;
use workbay_settings::{Source, parse_json, shell};

const MAX_FOLDERS: usize = 200;
const NOT_THE_PROJECT: [&str; 14] = [
    "e2e",
    "example",
    "examples",
    "fixtures",
    "node_modules",
    "samples",
    "spec",
    "template",
    "templates",
    "test",
    "testdata",
    "tests",
    "third_party",
    "vendor",
];

/// Paths are from the top, with `/`. The top folder itself is `""`.
pub struct Project<'a> {
    source: &'a dyn Source,
    /// The tracked files, and all that are at the top.
    pub(crate) files: BTreeSet<String>,
    /// What git ignores in the root checkout. A folder ends in `/`.
    pub(crate) ignored: Vec<String>,
    /// Those that may hold a part of the project, the top first.
    pub(crate) folders: Vec<String>,
    /// By folder, for those that have been searched.
    pub(crate) reads_port: RefCell<HashMap<String, bool>>,
    json: RefCell<HashMap<String, Rc<Value>>>,
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(name.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

pub(crate) fn is_part_of_the_project(path: &str) -> bool {
    !path.split('/').any(|part| part.starts_with('.') || NOT_THE_PROJECT.contains(&part))
}

/// `command` as a step of a script that runs at the top.
pub(crate) fn step_in(folder: &str, command: &str) -> String {
    match folder {
        "" => command.to_owned(),
        _ => format!("(cd {} && {command})", folder_word(folder)),
    }
}

/// `cd` would take a leading dash for an option.
pub(crate) fn folder_word(folder: &str) -> String {
    shell::quote(&if folder.starts_with('-') { format!("./{folder}") } else { folder.to_owned() })
}

impl<'a> Project<'a> {
    pub fn new(source: &'a dyn Source, tracked: Vec<String>, ignored: Vec<String>) -> Self {
        let files: BTreeSet<_> = tracked.into_iter().chain(source.names()).collect();
        let manifests = files.iter().filter_map(|path| path.rsplit_once('/'));
        let folders = manifests.filter(|(folder, name)| {
            crate::setup::is_marker(name)
                && folder.matches('/').count() < 2
                && is_part_of_the_project(folder)
        });
        let folders: BTreeSet<_> = folders.map(|(folder, _)| folder).chain([""]).collect();
        let folders = folders.into_iter().take(MAX_FOLDERS).map(str::to_owned).collect();
        Self {
            source,
            files,
            ignored,
            folders,
            reads_port: RefCell::default(),
            json: RefCell::default(),
        }
    }

    pub(crate) fn has(&self, folder: &str, name: &str) -> bool {
        self.files.contains(&join(folder, name))
    }

    /// Empty if it is missing or cannot be read.
    pub(crate) fn text(&self, folder: &str, name: &str) -> String {
        self.source.file(&join(folder, name)).and_then(|file| file.text().ok()).unwrap_or_default()
    }

    pub(crate) fn json(&self, folder: &str, name: &str) -> Rc<Value> {
        let path = join(folder, name);
        let read = || Rc::new(parse_json(&self.text(folder, name)));
        Rc::clone(self.json.borrow_mut().entry(path).or_insert_with(read))
    }

    pub(crate) fn package(&self, folder: &str) -> Rc<Value> {
        self.json(folder, "package.json")
    }

    /// `npm`, `pnpm`, `yarn` or `bun`: the folder's own, else the top's.
    pub(crate) fn node_manager(&self, folder: &str) -> &'static str {
        let managers = [
            ("pnpm", "pnpm-lock.yaml"),
            ("bun", "bun.lock"),
            ("bun", "bun.lockb"),
            ("yarn", "yarn.lock"),
            ("npm", "package-lock.json"),
        ];
        let own = |folder: &str| {
            let package = self.package(folder);
            let named = package["packageManager"].as_str().and_then(|it| it.split('@').next());
            let by_name = managers.iter().find(|(name, _)| Some(*name) == named);
            by_name.or_else(|| managers.iter().find(|(_, lockfile)| self.has(folder, lockfile)))
        };
        own(folder).or_else(|| own("")).map_or("npm", |(name, _)| name)
    }

    /// Fills in a command's `{python}`, `{maven}` or `{gradle}` with the project's way to start them.
    pub(crate) fn with_runners(&self, folder: &str, command: &str) -> String {
        let pythons = [
            ("poetry.lock", "poetry run "),
            ("pdm.lock", "pdm run "),
            ("uv.lock", "uv run "),
            ("Pipfile", "pipenv run "),
            ("requirements.txt", ".venv/bin/"),
            ("pyproject.toml", "uv run "),
        ];
        let python = pythons.iter().find(|(file, _)| self.has(folder, file));
        command
            .replace("{python}", python.map_or("", |(_, runner)| runner))
            .replace("{maven}", if self.has(folder, "mvnw") { "./mvnw" } else { "mvn" })
            .replace("{gradle}", if self.has(folder, "gradlew") { "./gradlew" } else { "gradle" })
    }
}
