//! Secret files in a workspace. Workbay replaces or removes only what it has written itself.

use std::{
    fs,
    path::{Component, Path},
    sync::PoisonError,
};

use workbay_protocol::{IoContext, Result, Secret};

use crate::{Engine, files, model::Context, store::Phase};

pub(super) fn is_safe_path(name: &str) -> bool {
    let is_plain = |part| matches!(part, Component::Normal(it) if !it.eq_ignore_ascii_case(".git"));
    !name.is_empty()
        && !name.ends_with('/')
        && !name.contains(|c: char| c.is_control() || c == '\\')
        && Path::new(name).components().all(is_plain)
}

impl Engine {
    /// Makes the workspace's files those of `secrets`. Returns a line for each that is not written.
    pub(crate) fn write_secret_files(&self, id: &str, secrets: &[Secret]) -> Result<Vec<String>> {
        let _alone = self.vaults.writing.lock().unwrap_or_else(PoisonError::into_inner);
        let Context { repository, workspace, .. } = self.model().context(id)?;
        let wanted: Vec<_> = secrets.iter().filter(|it| it.key.file).collect();
        let is_there = matches!(workspace.phase, Phase::Active | Phase::Creating { .. })
            && workspace.path.exists();
        if !is_there || wanted.is_empty() && workspace.secret_files.is_empty() {
            return Ok(Vec::new());
        }
        let key = self.secrets_key()?;
        let found = |name: &str| {
            let path = workspace.path.join(name);
            let is_plain =
                !files::is_obstructed(&workspace.path, name.as_ref()) && !path.is_symlink();
            is_plain.then(|| fs::read(path).ok()).flatten().map(|bytes| key.fingerprint(&bytes))
        };
        let mut own = workspace.secret_files.clone();
        own.retain(|name, written| found(name).as_ref() == Some(written));
        for (name, _) in own.extract_if(.., |name, _| wanted.iter().all(|it| it.key.name != *name))
        {
            let path = workspace.path.join(name);
            fs::remove_file(&path).context("remove", &path)?;
        }
        let mut notes = Vec::new();
        for Secret { key: secret, value } in wanted {
            let (name, path, fingerprint) =
                (&secret.name, workspace.path.join(&secret.name), key.fingerprint(value));
            let is_free =
                !files::exists(&path) && !files::is_obstructed(&workspace.path, name.as_ref());
            if found(name).as_ref() == Some(&fingerprint) {
                continue;
            }
            if !is_free && !own.contains_key(name) {
                notes.push(format!("The secret file {name} is not written, as another is there. Remove that to get it."));
                continue;
            }
            workbay_git::exclude(&repository.common_dir, name)?;
            if !workbay_git::Repository::open(&workspace.path)?.ignores(name)? {
                notes.push(format!("The secret file {name} is not written, as git would commit it. Have .gitignore ignore it."));
                continue;
            }
            // Recorded first, and with nothing in its place, so that no failure leaves one unknown.
            _ = fs::remove_file(&path);
            own.insert(name.clone(), fingerprint);
            self.edit(id, |workspace| workspace.secret_files.clone_from(&own))?;
            files::create_parent(&path)?;
            workbay_secrets::write_privately(&path, value)?;
        }
        self.edit(id, |workspace| workspace.secret_files = own).map(|()| notes)
    }
}
