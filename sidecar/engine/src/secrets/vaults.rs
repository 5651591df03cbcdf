//! The user's file of secrets and the organisation's, decrypted once for each time that they change.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use workbay_protocol::{Error, ErrorKind, IoContext, Result, SecretScope};
use workbay_secrets::{Key, Vault};

use crate::Engine;

#[derive(Default)]
pub(crate) struct Vaults {
    opened: Mutex<Opened>,
    /// Held while a workspace's secret files are written.
    pub(super) writing: Mutex<()>,
}

#[derive(Default)]
struct Opened {
    key: Option<Arc<Key>>,
    by_path: HashMap<PathBuf, ([i64; 4], Arc<Vault>)>,
}

impl Opened {
    fn key(&mut self, engine: &Engine) -> Result<Arc<Key>> {
        if let Some(key) = &self.key {
            return Ok(Arc::clone(key));
        }
        let own = engine.layout.secrets();
        let key = Arc::new(Key::of(&engine.layout.home, own.exists())?);
        // Its being there says that the key is in use.
        if !own.exists() {
            Vault::new(&key).write(&own)?;
        }
        Ok(Arc::clone(self.key.insert(key)))
    }

    fn read(&mut self, engine: &Engine, path: &Path) -> Result<Arc<Vault>> {
        let stamp = workbay_system::files::stamp(&path.metadata().context("read", path)?);
        if let Some((_, vault)) = self.by_path.get(path).filter(|(then, _)| *then == stamp) {
            return Ok(Arc::clone(vault));
        }
        let vault = Arc::new(Vault::read(path, &*self.key(engine)?)?);
        self.by_path.insert(path.to_owned(), (stamp, Arc::clone(&vault)));
        Ok(vault)
    }
}

impl Engine {
    fn opened(&self) -> MutexGuard<'_, Opened> {
        self.vaults.opened.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn vault_file(&self, scope: SecretScope) -> Option<PathBuf> {
        match scope {
            SecretScope::Organisation => self.model().stored.organisation.clone(),
            _ => Some(self.layout.secrets()),
        }
    }

    pub(super) fn secrets_key(&self) -> Result<Arc<Key>> {
        self.opened().key(self)
    }

    /// `None` if there is none, which needs no key.
    pub(super) fn read_vault(&self, scope: SecretScope) -> Result<Option<Arc<Vault>>> {
        let is_shared = scope == SecretScope::Organisation;
        let Some(path) = self.vault_file(scope).filter(|it| is_shared || it.exists()) else {
            return Ok(None);
        };
        self.opened().read(self, &path).map(Some).map_err(|mut error| {
            error.hint.extend(is_shared.then_some(" Or go without: `workbay secret org --leave`."));
            error
        })
    }

    pub(super) fn change_vault(
        &self,
        scope: SecretScope,
        change: impl FnOnce(&mut Vault) -> Result<()>,
    ) -> Result<()> {
        let path = self.vault_file(scope).ok_or_else(|| {
            let hint = "`workbay secret org FILE` makes one, or joins your team's.";
            Error::new(ErrorKind::NotFound, "You have no organisation's file of secrets.", hint)
        })?;
        let mut opened = self.opened();
        opened.key(self)?;
        let mut vault = Vault::clone(&*opened.read(self, &path)?);
        change(&mut vault)?;
        opened.by_path.remove(&path);
        vault.write(&path)
    }
}
