//! This machine as someone's host.

use std::{fs, path::PathBuf};

use workbay_git::Git;
use workbay_protocol::{Caller, Error, ErrorKind, Hosting, IoContext, Result, methods};
use workbay_settings::Overrides;

use crate::{
    Engine, blocking, files, names, registry::new_repository, store::RepositoryRecord,
    trust::refuse_agent,
};

impl Engine {
    /// Keeps a bare copy of the repository, under the id that it has where it comes from.
    pub async fn host_repository(
        self,
        caller: Caller,
        call: methods::HostRepository,
    ) -> Result<PathBuf> {
        refuse_agent(caller, "host a repository")?;
        let Hosting { id, name, object_format, trusted, approved, overrides, files: own, secrets } =
            call.hosting;
        let known = self.model().stored.repositories.get(&id).cloned();
        if known.as_ref().is_some_and(|it| it.hosted_as.is_none()) || names::from_title(&id) != id {
            let message = "That host is this very Workbay.";
            return Err(Error::new(
                ErrorKind::Usage,
                message,
                "Name another machine, or another user.",
            ));
        }
        let git = Git::find(self.login.get().await.env, true)?;
        let folder = known.map_or(self.layout.hosted(&id), |it| it.common_dir);
        blocking(|| {
            if !folder.join("HEAD").exists() {
                files::create_private_dir(&folder)?;
                git.at(&folder)?.init_hosted(&object_format)?;
            }
            if let Some(name) =
                call.default_branch.as_deref().filter(|it| workbay_git::is_ref_name(it))
            {
                git.at(&folder)?.name_default_branch(name)?;
            }
            // A bare repository's own folder stands in for the root's.
            for name in workbay_settings::file_names().filter(|name| !name.starts_with('~')) {
                let path = folder.join(name);
                match own.get(name) {
                    Some(text) => files::create_parent(&path).and_then(|()| {
                        files::replace(&path, text.as_bytes()).context("write", &path)
                    })?,
                    None => _ = fs::remove_file(path),
                }
            }
            self.keep_secrets_of(&id, secrets)
        })?;
        self.save(|stored| {
            let fresh = RepositoryRecord {
                id: id.clone(),
                ..new_repository(stored, &folder, &folder.with_file_name(&name))
            };
            let record = stored
                .repositories
                .entry(id.clone())
                .or_insert(RepositoryRecord { root: folder.clone(), ..fresh });
            record.approved.retain(|_| trusted);
            record.approved.extend(approved);
            (record.hosted_as, record.trusted) = (Some(name), trusted);
            (record.identity, record.overrides) =
                (files::identity(&folder), Overrides::from_pairs(overrides));
            Ok(())
        })?;
        self.refresh(&id)?;
        self.spread_secrets().await.map(|()| folder)
    }
}
