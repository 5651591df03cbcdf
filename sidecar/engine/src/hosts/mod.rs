//! Workspaces on other machines. Each host has a sidecar of its own, and this one is its client.

mod commits;
mod forward;
mod link;
mod mirror;
mod serve;
mod ssh;

pub use forward::Routed;
pub(crate) use link::Link;
pub(crate) use mirror::Mirror;
pub use ssh::HOST_ARGUMENT;
use workbay_protocol::{Caller, Error, ErrorKind, Host, Hosting, Result, Run, methods};

use crate::{Engine, blocking, files, names, trust::refuse_agent};

impl Engine {
    /// Only those that have a workspace. The others wait until they are used.
    pub(crate) fn connect_hosts(&self) {
        let mirror: Mirror =
            files::read_json(&self.layout.mirror()).ok().flatten().unwrap_or_default();
        let hosts: std::collections::BTreeSet<_> =
            mirror.values().map(|it| it.host.clone()).collect();
        self.update(|model| model.mirror = mirror);
        hosts.iter().for_each(|host| self.keep_connected(host));
    }

    /// Their previews need this sidecar.
    pub fn has_runs_on_hosts(&self) -> bool {
        let model = self.model();
        let mut reached =
            model.mirror.values().filter(|it| model.host(&it.host).is_some_and(|it| it.connected));
        reached.any(|it| it.workspace.runs.iter().any(Run::is_live))
    }

    fn host_called(&self, name: &str) -> Result<Host> {
        self.model().host(name).ok_or_else(|| {
            let hint = format!("Add it with `workbay host add {name} DESTINATION`.");
            Error::new(ErrorKind::NotFound, format!("There is no host called {name}."), hint)
        })
    }

    pub async fn list_hosts(self, _: Caller, _: methods::ListHosts) -> Result<Vec<Host>> {
        let model = self.model();
        Ok(model.stored.hosts.keys().filter_map(|name| model.host(name)).collect())
    }

    pub async fn add_host(
        self,
        caller: Caller,
        methods::AddHost { name, destination }: methods::AddHost,
    ) -> Result<Host> {
        refuse_agent(caller, "add a host")?;
        let refuse = |message: &str, hint: &str| Err(Error::new(ErrorKind::Usage, message, hint));
        if cfg!(windows) {
            return refuse(
                "Hosts need an ssh that forwards sockets, which Windows' does not.",
                "Use Workbay in WSL.",
            );
        }
        if name.is_empty() || names::from_title(&name) != name {
            return refuse(
                "A host's name has only small letters, digits and dashes.",
                "Pick one such as big-box.",
            );
        }
        let has_a_port = !destination.starts_with("ssh://") && destination.contains(':');
        if destination.is_empty()
            || destination.starts_with('-')
            || destination.contains(char::is_whitespace)
            || has_a_port
        {
            return refuse(
                "That is not one destination for ssh.",
                "Give user@host, ssh://user@host:port, or a Host of ~/.ssh/config.",
            );
        }
        self.ssh(&name, &destination).await.greet(&self.layout.program()?, true).await?;
        self.save(|stored| Ok(_ = stored.hosts.insert(name.clone(), destination)))?;
        self.update(|model| model.links.remove(&name));
        let reached = self.reach(&name).await;
        reached.and_then(|_| self.host_called(&name))
    }

    /// Its workspaces stay where they are, and are back when it is added again.
    pub async fn remove_host(
        self,
        caller: Caller,
        methods::RemoveHost { name, force }: methods::RemoveHost,
    ) -> Result<()> {
        refuse_agent(caller, "remove a host")?;
        self.host_called(&name)?;
        let has_anything =
            self.model().stored.repositories.values().any(|it| it.sent_to.contains(&name));
        if has_anything && !force {
            let hint = format!(
                "`workbay host remove {name} --force` forgets it anyway, and leaves it its secrets and its runs."
            );
            let open = self.reach(&name).await.map_err(|error| Error { hint, ..error })?;
            let has_a_run = |it: &mirror::Mirrored| {
                it.host == name
                    && it.workspace.runs.iter().chain(&it.workspace.agents).any(Run::is_live)
            };
            if let Some(busy) = self.model().mirror.values().find(|it| has_a_run(it)) {
                let message =
                    format!("Something is still running in {} on {name}.", busy.workspace.name);
                return Err(Error::new(
                    ErrorKind::Conflict,
                    message,
                    "Stop it, or archive that workspace.",
                ));
            }
            let repositories: Vec<_> = self.model().stored.repositories.values().cloned().collect();
            for repository in repositories.iter().filter(|it| it.sent_to.contains(&name)) {
                let hosting =
                    Hosting { secrets: Vec::new(), ..blocking(|| self.hosting(repository))? };
                let told =
                    open.client.call(methods::HostRepository { hosting, default_branch: None });
                told.await.map_err(|it| open.explain(it))?;
            }
        }
        self.save(|stored| {
            stored.repositories.values_mut().for_each(|it| _ = it.sent_to.remove(&name));
            Ok(stored.hosts.shift_remove(&name))
        })?;
        self.update(|model| model.links.remove(&name));
        self.change_mirror(|mirror| mirror.retain(|_, it| it.host != name));
        Ok(())
    }
}
