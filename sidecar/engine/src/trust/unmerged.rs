//! Decides whether a command, a variable or a file is someone else's unmerged work.
//!
//! What cannot be shown to be the user's own or the default branch's is held.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use workbay_git::{Git, Objects, Session, Touch};
use workbay_protocol::Result;
use workbay_settings::{Folder, Source, USER_FILE};
use workbay_toolchain::Needs;

use super::asked::{self, Asked, Scope};
use crate::{
    model::Context,
    settings::{Commit, RootFiles},
};

/// The settings are resolved at this many commits at most.
const MAX_COMMITS_READ: usize = 200;

const MAX_BYTES_COMPARED: u64 = 1 << 20;

pub(super) enum Pending {
    Value(Asked),
    File { path: String, scopes: Vec<Scope> },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Held {
    /// Its `scope` is the first of `scopes`.
    pub(super) asked: Asked,
    pub(super) scopes: Vec<Scope>,
    /// As the default branch has it.
    pub(super) before: String,
    /// What an approval stores.
    pub(super) keys: Vec<String>,
}

/// The commits that are not on the default branch, as far as they bear on what is pending.
pub(super) struct Unmerged<'a> {
    context: &'a Context,
    git: Session,
    objects: Objects,
    default_tips: Vec<String>,
    touches: Vec<Touch>,
    /// What the default branch asks for.
    default: Vec<Asked>,
    default_keys: HashSet<String>,
    /// By key: values that a commit from a remote brought in, and values that other commits have.
    foreign: HashSet<String>,
    own: HashSet<String>,
    has_foreign_settings: bool,
}

impl<'a> Unmerged<'a> {
    /// `None` if nothing that is pending has been touched by a commit from a remote.
    pub fn read(
        git: &Git,
        context: &'a Context,
        pending: &[(String, Pending)],
    ) -> Result<Option<Self>> {
        let git = git.at(&context.workspace.path)?;
        let Some(head) = git.commit_of("HEAD")? else { return Ok(None) };
        let default_tips = git.branches()?.default_tips(context.repository.branch().as_deref());
        let objects = Objects::open(&context.repository.common_dir)?;
        let (mut settings_paths, mut paths) = (Vec::new(), Vec::new());
        for (_, pending) in pending {
            match pending {
                Pending::Value(asked) => settings_paths.push(asked.origin.source.as_str()),
                Pending::File { path, .. } => {
                    paths.extend(routes_to(&context.workspace.path, path))
                }
            }
        }
        // Any of them can bring a value in, even by being deleted.
        if !settings_paths.is_empty() {
            settings_paths.extend(workbay_settings::file_names());
        }
        let settings_paths: HashSet<_> =
            settings_paths.into_iter().filter(|path| *path != USER_FILE).collect();
        let settings_paths: Vec<_> = settings_paths
            .into_iter()
            .flat_map(|path| routes_to(&context.workspace.path, path))
            .collect();
        paths.extend(settings_paths.clone());
        let touches =
            git.unmerged_touches(&head, context.facts.branch.as_deref(), &default_tips, &paths)?;
        if !touches.iter().any(|touch| touch.is_foreign) {
            return Ok(None);
        }
        let (default, default_keys, foreign, own) = Default::default();
        let mut unmerged = Self {
            context,
            git,
            objects,
            default_tips,
            touches,
            default,
            default_keys,
            foreign,
            own,
            has_foreign_settings: false,
        };
        unmerged.read_settings(&settings_paths)?;
        Ok(Some(unmerged))
    }

    fn read_settings(&mut self, paths: &[String]) -> Result<()> {
        let (repository, root) =
            (&self.context.repository, RootFiles::new(&self.context.repository));
        let asked_at = |commit: &str| -> Result<Vec<Asked>> {
            let commit = Commit::open(repository, commit)?;
            Ok(asked::by(&root.resolve_committed(&commit), &commit, &Needs::of(&commit)))
        };
        for tip in &self.default_tips {
            self.default.extend(asked_at(tip)?);
        }
        self.default_keys = self.default.iter().map(Asked::key).collect();

        let mut touches: Vec<_> =
            self.touches.iter().filter(|touch| blobs(touch, paths).next().is_some()).collect();
        self.has_foreign_settings =
            touches.iter().any(|touch| touch.is_foreign && touch.is_in_history);
        touches.sort_by_key(|touch| (!touch.is_in_history, !touch.is_foreign));
        let is_complete = touches
            .get(MAX_COMMITS_READ)
            .is_none_or(|touch| !(touch.is_in_history && touch.is_foreign));
        let mut keys_at: HashMap<&str, HashSet<String>> = HashMap::new();
        for touch in touches.into_iter().take(MAX_COMMITS_READ) {
            for commit in touch.parents.iter().chain([&touch.commit]) {
                if !keys_at.contains_key(commit.as_str()) {
                    keys_at.insert(commit, asked_at(commit)?.iter().map(Asked::key).collect());
                }
            }
            for key in &keys_at[touch.commit.as_str()] {
                let is_new =
                    !touch.parents.iter().any(|parent| keys_at[parent.as_str()].contains(key));
                if touch.is_foreign && (is_new || !is_complete) {
                    &mut self.foreign
                } else {
                    &mut self.own
                }
                .insert(key.clone());
            }
        }
        Ok(())
    }

    pub fn judge(&self, key: &str, pending: Pending) -> Result<Option<Held>> {
        match pending {
            Pending::Value(asked) => self.judge_value(key, asked),
            Pending::File { path, scopes } => Ok(self.judge_file(key, &path, scopes)),
        }
    }

    fn judge_value(&self, key: &str, asked: Asked) -> Result<Option<Held>> {
        let workspace = &self.context.workspace.path;
        // A link or an attribute can make a file read otherwise than its commit does.
        let is_users = || -> Result<bool> {
            let real = routes_to(workspace, &asked.origin.source)
                .pop()
                .filter(|path| workspace.join(path).exists());
            Ok(self.own.contains(key) || real.map_or(Ok(true), |path| self.git.is_edited(&path))?)
        };
        if self.default_keys.contains(key)
            || !self.foreign.contains(key) && (!self.has_foreign_settings || is_users()?)
        {
            return Ok(None);
        }
        let is_its_twin = |other: &&Asked| {
            other.scope == asked.scope
                && other.title.split([',', ' ']).next() == asked.title.split([',', ' ']).next()
        };
        let before =
            self.default.iter().find(is_its_twin).map(|it| it.text.clone()).unwrap_or_default();
        Ok(Some(Held {
            scopes: vec![asked.scope.clone()],
            asked,
            before,
            keys: vec![key.to_owned()],
        }))
    }

    /// An edit on top of someone's version does not clear it, and after an approval no edit is held.
    fn judge_file(&self, key: &str, path: &str, scopes: Vec<Scope>) -> Option<Held> {
        let workspace = &self.context.workspace.path;
        let (routes, file) = (routes_to(workspace, path), workspace.join(path));
        let on_default = routes.iter().flat_map(|path| {
            self.default_tips.iter().filter_map(|tip| self.objects.blob_at(tip, Path::new(path)))
        });
        let on_default: Vec<_> = on_default.collect();
        let file = dunce::canonicalize(&file).unwrap_or(file);
        let is_link = routes.len() > 1;
        if !is_link && on_default.iter().any(|blob| self.objects.matches(blob, &file)) {
            return None;
        }
        let mut keys = self.keys_to_approve(&routes, &file, &on_default)?;
        keys.push(key.to_owned());

        let text_in = |source: &dyn Source| {
            source.file(path).map(|file| {
                file.text().unwrap_or_else(|error| format!("(Not shown: {})", error.message))
            })
        };
        let default = self
            .default_tips
            .last()
            .and_then(|tip| Commit::open(&self.context.repository, tip).ok());
        let before = default.and_then(|commit| text_in(&commit)).unwrap_or_default();
        let asked = Asked::new(
            scopes.first()?.clone(),
            &format!("File {path}"),
            &text_in(&Folder(workspace))?,
            &asked::in_file(path),
        );
        Some(Held { asked: Asked { is_file: true, ..asked }, scopes, before, keys })
    }

    /// `None` if nothing of someone else's is open. A review shows only the file as it is, so an
    /// earlier version is approved as a part of this history, and never by itself.
    fn keys_to_approve(
        &self,
        routes: &[String],
        file: &Path,
        on_default: &[String],
    ) -> Option<Vec<String>> {
        let (mut shown, mut history) = (Vec::new(), Vec::new());
        for touch in self.touches.iter().filter(|touch| touch.is_foreign) {
            let is_new =
                |blob: &&String| !on_default.contains(blob) && blob.contains(|digit| digit != '0');
            for blob in blobs(touch, routes).filter(is_new) {
                shown.extend(self.objects.matches(blob, file).then(|| blob.clone()));
                let is_taken_in =
                    touch.is_in_history || self.has_lines_of(touch, blob, routes, file, on_default);
                history.extend(is_taken_in.then(|| blob.clone()));
            }
        }
        let is_approved = |key: &String| self.context.repository.approved.contains(key);
        let history_key = crate::files::digest_of(&history.join(" "));
        let is_closed = shown.iter().all(is_approved)
            && (history.iter().all(is_approved) || is_approved(&history_key));
        shown.push(history_key);
        (!is_closed).then_some(shown)
    }

    /// Whether the file has every line that the commit adds. A cherry-pick, a squash or a patch brings
    /// those in and leaves the commit out.
    fn has_lines_of(
        &self,
        touch: &Touch,
        blob: &str,
        routes: &[String],
        file: &Path,
        on_default: &[String],
    ) -> bool {
        let read = |blob: &str| {
            let is_small = self.objects.size(blob).is_some_and(|size| size < MAX_BYTES_COMPARED);
            is_small.then(|| self.objects.read(blob).ok()).flatten().unwrap_or_default()
        };
        let parents = touch.parents.iter().flat_map(|parent| {
            routes.iter().filter_map(|path| self.objects.blob_at(parent, Path::new(path)))
        });
        let before: Vec<_> =
            parents.chain(on_default.iter().cloned()).map(|blob| read(&blob)).collect();
        let (after, before) = (read(blob), before.join(&b'\n'));
        let added = &lines(&after) - &lines(&before);
        !added.is_empty() && added.is_subset(&lines(&std::fs::read(file).unwrap_or_default()))
    }
}

fn lines(text: &[u8]) -> HashSet<&[u8]> {
    text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|it| !it.is_empty()).collect()
}

/// What the commit gives to any of `paths`.
fn blobs<'t>(touch: &'t Touch, paths: &'t [String]) -> impl Iterator<Item = &'t String> {
    let is_one = |file: &str| paths.iter().any(|path| path.eq_ignore_ascii_case(file));
    touch.files.iter().filter(move |(file, _)| is_one(file)).map(|(_, blob)| blob)
}

/// The path itself, each link or submodule on the way to it, and last where it leads in the checkout.
fn routes_to(checkout: &Path, path: &str) -> Vec<String> {
    let is_a_door = |parent: &&Path| {
        !parent.as_os_str().is_empty()
            && (checkout.join(parent).is_symlink() || checkout.join(parent).join(".git").exists())
    };
    let doors = Path::new(path).ancestors().skip(1).filter(is_a_door).map(Path::to_owned);
    let real = dunce::canonicalize(checkout.join(path)).ok();
    let real = real.and_then(|real| Some(real.strip_prefix(checkout).ok()?.to_owned()));
    let mut routes: Vec<_> = doors
        .chain([path.into()])
        .chain(real)
        .filter_map(|it| it.into_os_string().into_string().ok())
        .collect();
    routes.dedup();
    routes
}
