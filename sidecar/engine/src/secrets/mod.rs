//! Which secrets a workspace gets, and the calls that change them.

mod files;
mod organisation;
mod vaults;

pub(crate) use vaults::Vaults;
use workbay_process::SHORTEST_SECRET;
use workbay_protocol::{
    Caller, Error, ErrorKind, Result, Secret, SecretKey, SecretScope, SecretTarget, methods,
};
use workbay_secrets::Stored;
use workbay_settings::Target;

use crate::{
    Engine, blocking, model::Context, runs::is_a_secrets_name, store::RepositoryRecord,
    trust::refuse_agent,
};

const MAX_VARIABLE_BYTES: usize = 64 << 10;
const MAX_FILE_BYTES: usize = 1 << 20;
/// Shorter lines of a file are its syntax.
const SHORTEST_LINE: usize = 8;
/// A value of this length is taken for a secret, whatever its name.
const LONG_VALUE: usize = 12;

/// The pieces of text to take out of output. A terminal changes line ends, so each line is one.
pub(crate) fn telltales(secrets: &[Secret]) -> Vec<String> {
    let mut all = Vec::new();
    for Secret { key, value } in secrets {
        let text = String::from_utf8_lossy(value);
        let shortest = if text.trim().contains('\n') { SHORTEST_LINE } else { SHORTEST_SECRET };
        all.extend(
            text.lines().map(str::trim).filter(|it| it.len() >= shortest).map(str::to_owned),
        );
        let fields =
            text.lines().filter(|_| key.file).flat_map(|line| line.split("\",").chain([line]));
        for (name, value) in fields.filter_map(|field| field.split_once(['=', ':'])) {
            let value = value.trim_matches([' ', '"', '\'', ',', '}']);
            let is_secret = value.len() >= LONG_VALUE && !value.contains("://localhost")
                || is_a_secrets_name(name.trim_matches([' ', '"']));
            all.extend((is_secret && value.len() >= SHORTEST_SECRET).then(|| value.to_owned()));
        }
    }
    all
}

fn check(Secret { key, value }: &Secret) -> Result<()> {
    let refuse = |message: String, hint: &str| Err(Error::new(ErrorKind::Usage, message, hint));
    let (name, limit) = (&key.name, if key.file { MAX_FILE_BYTES } else { MAX_VARIABLE_BYTES });
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(workbay_settings::shell::is_in_name);
    if key.file && !files::is_safe_path(name) {
        refuse("That is not a path inside a workspace.".into(), "Give one such as config/key.json.")
    } else if !key.file && !is_name {
        // It is not repeated, as it may be `NAME=value`.
        refuse(
            "A secret's name has only letters, digits and `_`.".into(),
            "The value goes on standard input, and a path takes `--file`.",
        )
    } else if value.is_empty() || value.len() > limit {
        refuse(
            format!("The value of {name} must have 1 to {limit} bytes."),
            "Give it on standard input.",
        )
    } else if !key.file && !str::from_utf8(value).is_ok_and(|text| !text.contains('\0')) {
        refuse(format!("The value of {name} is not text."), "Store it as a file, with `--file`.")
    } else {
        Ok(())
    }
}

impl Engine {
    /// Widest first.
    fn all_secrets(&self, repository: Option<&str>) -> Result<Vec<Secret>> {
        let [own, shared] =
            [SecretScope::Personal, SecretScope::Organisation].map(|it| self.read_vault(it));
        let (own, shared) = (own?, shared?);
        let stored = own.iter().chain(&shared).flat_map(|vault| &vault.secrets);
        let stored =
            stored.filter(|it| it.repository.is_none() || it.repository.as_deref() == repository);
        let mut all: Vec<_> =
            stored.map(|it| it.secret.clone()).filter(|it| check(it).is_ok()).collect();
        all.sort_by_key(|it| (it.key.scope, it.key.target));
        Ok(all)
    }

    pub(crate) fn secrets_for(
        &self,
        repository: &RepositoryRecord,
        target: Target,
    ) -> Result<Vec<Secret>> {
        if !repository.is_trusted() {
            return Ok(Vec::new());
        }
        let other = if target == Target::Local { SecretTarget::Cloud } else { SecretTarget::Local };
        // A host's own secrets are not for the repositories of those who use it.
        let is_meant = |it: &Secret| {
            it.key.target != other
                && (repository.hosted_as.is_none() || it.key.scope == SecretScope::Repository)
        };
        let all = self.all_secrets(Some(&repository.id))?.into_iter().filter(is_meant);
        let by_name: indexmap::IndexMap<_, _> =
            all.map(|it| ((it.key.file, it.key.name.clone()), it)).collect();
        Ok(by_name.into_values().collect())
    }

    pub(crate) fn secrets_of(&self, context: &Context) -> Result<Vec<Secret>> {
        match context.is_unapproved_fork() {
            true => Ok(Vec::new()),
            false => self.secrets_for(&context.repository, context.repository.machine().target),
        }
    }

    pub(crate) fn fingerprint_of_secrets(&self, context: &Context) -> Result<Option<String>> {
        let secrets = Some(self.secrets_of(context)?).filter(|all| !all.is_empty());
        secrets
            .map(|all| {
                Ok(self.secrets_key()?.fingerprint(&serde_json::to_vec(&all).unwrap_or_default()))
            })
            .transpose()
    }

    /// Outside a repository, only those of the wider scopes.
    pub async fn list_secrets(
        self,
        _: Caller,
        call: methods::ListSecrets,
    ) -> Result<Vec<SecretKey>> {
        let id = self.locate_repository(&call.place).ok().map(|(repository, _)| repository.id);
        Ok(blocking(|| self.all_secrets(id.as_deref()))?.into_iter().map(|it| it.key).collect())
    }

    pub async fn set_secret(self, caller: Caller, call: methods::SetSecret) -> Result<()> {
        refuse_agent(caller, "change a secret")?;
        let (key, is_removal) = (call.key, call.value.is_none());
        let secret = call.value.map(|value| Secret { key: key.clone(), value });
        secret.iter().try_for_each(check)?;
        let repository =
            (key.scope == SecretScope::Repository).then(|| self.locate_repository(&call.place));
        let repository = repository.transpose()?.map(|(repository, _)| repository.id);
        blocking(|| {
            self.change_vault(key.scope, |vault| {
                let before = vault.secrets.len();
                vault.secrets.retain(|it| (&it.repository, &it.secret.key) != (&repository, &key));
                if is_removal && vault.secrets.len() == before {
                    let message =
                        format!("No secret {} is of that kind, scope and target.", key.name);
                    let hint = "`workbay secret list` shows each with the flags that name it.";
                    return Err(Error::new(ErrorKind::NotFound, message, hint));
                }
                vault.secrets.extend(secret.map(|secret| Stored { repository, secret }));
                Ok(())
            })
        })?;
        self.spread_secrets().await.map_err(|error| Error {
            message: format!(
                "That is stored, and has not reached every workspace. {}",
                error.message
            ),
            ..error
        })
    }

    /// On a host, in place of those that it had for the repository.
    pub(crate) fn keep_secrets_of(&self, repository: &str, secrets: Vec<Secret>) -> Result<()> {
        if secrets.is_empty() && self.read_vault(SecretScope::Personal)?.is_none() {
            return Ok(());
        }
        self.change_vault(SecretScope::Repository, |vault| {
            vault.secrets.retain(|it| it.repository.as_deref() != Some(repository));
            vault.secrets.extend(secrets.into_iter().map(|mut secret| {
                secret.key.scope = SecretScope::Repository;
                Stored { repository: Some(repository.to_owned()), secret }
            }));
            Ok(())
        })
    }

    /// For when secrets or trust have changed.
    pub(crate) async fn spread_secrets(&self) -> Result<()> {
        let mut outcome = Ok(());
        let ids: Vec<_> = self.model().stored.workspaces.keys().cloned().collect();
        for context in ids.iter().filter_map(|id| self.model().context(id).ok()) {
            let consoles =
                self.model().runs.get(context.id()).map(|it| it.consoles()).unwrap_or_default();
            if consoles.is_empty() && context.workspace.secret_files.is_empty() {
                continue;
            }
            outcome = outcome.and(blocking(|| {
                let secrets = self.secrets_of(&context)?;
                // A script that is running may read the new file, and print it.
                consoles.iter().for_each(|console| console.hide(telltales(&secrets)));
                self.write_secret_files(context.id(), &secrets).map(drop)
            }));
        }
        self.inform_hosts();
        outcome
    }
}
