//! The file that a team shares. The user names it: anyone can encrypt to a public key, so one that
//! a branch brought along could put anything into a script's environment.

use workbay_protocol::{Caller, Error, ErrorKind, Organisation, Result, SecretScope, methods};
use workbay_secrets::Vault;

use crate::{Engine, blocking, trust::refuse_agent};

impl Engine {
    pub async fn organisation(
        self,
        caller: Caller,
        call: methods::SetOrganisation,
    ) -> Result<Organisation> {
        refuse_agent(caller, "see to an organisation's secrets")?;
        let organisation = blocking(|| {
            let key = self.secrets_key()?;
            match &call.file {
                Some(file) if file.exists() => _ = Vault::read(file, &key)?,
                Some(file) => {
                    crate::files::create_parent(file).and_then(|()| Vault::new(&key).write(file))?
                }
                None => {}
            }
            if call.leave || call.file.is_some() {
                self.save(|stored| {
                    Ok(std::mem::replace(&mut stored.organisation, call.file.clone()))
                })?;
            }
            if !call.add.is_empty() || !call.remove.is_empty() {
                self.change_vault(SecretScope::Organisation, |vault| {
                    if call
                        .remove
                        .iter()
                        .any(|it| *it == key.public() || !vault.members.contains(it))
                    {
                        let message = "Only another member's key can be removed.";
                        return Err(Error::new(
                            ErrorKind::Usage,
                            message,
                            "`workbay secret org` lists them.",
                        ));
                    }
                    vault.members.retain(|it| !call.remove.contains(it) && !call.add.contains(it));
                    vault.members.extend(call.add);
                    Ok(())
                })?;
            }
            let members = self.read_vault(SecretScope::Organisation)?.map(|it| it.members.clone());
            let file = self.model().stored.organisation.clone();
            Ok(Organisation { own_key: key.public(), file, members: members.unwrap_or_default() })
        })?;
        self.spread_secrets().await.map(|()| organisation)
    }
}
