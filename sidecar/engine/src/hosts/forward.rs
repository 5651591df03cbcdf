//! Hands a call about a workspace on a host to that host's sidecar.

use std::{path::PathBuf, sync::atomic::Ordering, time::Duration};

use serde_json::{Value, json};
use workbay_client::{Client, Events};
use workbay_protocol::{
    Caller, Error, ErrorKind, Hosting, Place, Result, Workspace,
    methods::{self, Method},
};
use workbay_settings::{Folder, Source, Target};

use super::{link::Open, mirror::Mirrored};
use crate::{Engine, blocking, store::RepositoryRecord};

/// A list waits this long for its hosts' changes, and no more for a host until that has answered.
const PATIENCE_WITH_CHANGES: Duration = Duration::from_millis(500);

/// These go ahead on the host only once it has the current trust, overrides and secrets.
const STARTING: [&str; 7] = [
    methods::Start::NAME,
    methods::StartAgent::NAME,
    methods::Archive::NAME,
    methods::Restore::NAME,
    methods::Environment::NAME,
    methods::GetSettings::NAME,
    methods::GetReview::NAME,
];
const OTHERS: [&str; 9] = [
    methods::Get::NAME,
    methods::Wait::NAME,
    methods::Stop::NAME,
    methods::Logs::NAME,
    methods::FindPreview::NAME,
    methods::PreviewDelete::NAME,
    methods::Delete::NAME,
    methods::Doctor::NAME,
    methods::Grant::NAME,
];

pub enum Routed<M: Method> {
    Here(M),
    Answered(Result<M::Output>),
}

pub(super) fn place_on_host(it: &Mirrored) -> Place {
    Place { dir: "/".into(), workspace: Some(it.workspace.id.clone()) }
}

impl Engine {
    /// A call about the repository as a whole stays here, whichever of its workspaces it names.
    pub async fn route<M: Method>(&self, caller: Caller, params: M) -> Routed<M> {
        if self.model().mirror.is_empty() {
            return Routed::Here(params);
        }
        let mut json = serde_json::to_value(&params).unwrap_or_default();
        let hosted =
            serde_json::from_value(json["place"].clone()).ok().and_then(|it| self.hosted_at(&it));
        let repository = hosted
            .as_ref()
            .and_then(|it| self.model().stored.repositories.get(&it.repository).cloned());
        let Some((hosted, repository)) = hosted.zip(repository) else {
            return Routed::Here(params);
        };
        // Trust in the repository is given here, and only what is held in the workspace there.
        let is_of_repository =
            M::NAME.starts_with("trust/") && (!repository.is_trusted() || !json["start"].is_null());
        if is_of_repository || !STARTING.iter().chain(&OTHERS).any(|name| *name == M::NAME) {
            json["place"] = json!(Place { dir: repository.root, workspace: None });
            return Routed::Here(serde_json::from_value(json).unwrap_or(params));
        }
        json["place"] = json!(place_on_host(&hosted));
        let answer = self.forward(caller, &hosted, &repository, M::NAME, json).await;
        Routed::Answered(
            answer.and_then(|it| serde_json::from_value(it).map_err(|_| Client::lost())),
        )
    }

    async fn forward(
        &self,
        caller: Caller,
        hosted: &Mirrored,
        repository: &RepositoryRecord,
        method: &str,
        params: Value,
    ) -> Result<Value> {
        let Mirrored { host, workspace, .. } = hosted;
        if params["toRun"] == true {
            let message =
                format!("{} is on {host}, so no program here can run in it.", workspace.name);
            return Err(Error::new(
                ErrorKind::Usage,
                message,
                "Use `workbay exec` there, over ssh.",
            ));
        }
        let is_down =
            self.model().host(host).is_some_and(|it| !it.connected && it.problem.is_some());
        if method == methods::Get::NAME && is_down {
            return Ok(json!(self.model().as_seen_from_here(hosted)));
        }
        let open = self.reach(host).await?;
        if STARTING.contains(&method) {
            self.save(|stored| {
                Ok(stored.repositories[&repository.id].sent_to.insert(host.clone()))
            })?;
            self.inform(&open, repository, None).await?;
        }
        let answer = match caller.agent {
            true => open.connect(caller).await?.0.call_by_name(method, params).await,
            false => open.client.call_by_name(method, params).await,
        };
        let answer = self.localised(&open, answer.map_err(|error| open.explain(error))?);
        if method == methods::Delete::NAME {
            self.change_mirror(|mirror| _ = mirror.shift_remove(&workspace.id));
        }
        Ok(match serde_json::from_value::<Workspace>(answer.clone()) {
            Ok(workspace) => json!(self.take_note_of(host, &repository.id, workspace)),
            Err(_) => answer,
        })
    }

    /// The host's own word of it may still be on its way.
    pub(super) fn take_note_of(
        &self,
        host: &str,
        repository: &str,
        workspace: Workspace,
    ) -> Option<Workspace> {
        let it = Mirrored { host: host.to_owned(), repository: repository.to_owned(), workspace };
        self.change_mirror(|mirror| {
            let known = mirror.get(&it.workspace.id).map(|known| &known.workspace);
            if known.is_none_or(|known| {
                (known.state, known.activity) != (it.workspace.state, it.workspace.activity)
            }) {
                mirror.insert(it.workspace.id.clone(), it.clone());
            }
        });
        self.model().as_seen_from_here(&it)
    }

    /// Sends nothing if the host is up to date. Returns where its copy of the repository is.
    pub(super) async fn inform(
        &self,
        open: &Open,
        repository: &RepositoryRecord,
        default_branch: Option<String>,
    ) -> Result<PathBuf> {
        let mut told = open.told.lock().await;
        let now = self.model().stored.repositories.get(&repository.id).cloned();
        let hosting = blocking(|| self.hosting(now.as_ref().unwrap_or(repository)))?;
        if let Some((_, path)) = told
            .get(&repository.id)
            .filter(|(then, _)| *then == hosting && default_branch.is_none())
        {
            return Ok(path.clone());
        }
        let path = open
            .client
            .call(methods::HostRepository { hosting: hosting.clone(), default_branch })
            .await;
        let path = path.map_err(|error| open.explain(error))?;
        told.insert(repository.id.clone(), (hosting, path.clone()));
        Ok(path)
    }

    pub(super) fn hosting(&self, repository: &RepositoryRecord) -> Result<Hosting> {
        let (root, git) =
            (Folder(repository.checkout()), workbay_git::Repository::open(repository.checkout())?);
        let names: Vec<_> = workbay_settings::file_names().collect();
        let tracked = git.tracked(&names)?;
        let own = names.iter().filter(|name| !tracked.contains(name) && !name.starts_with('~'));
        Ok(Hosting {
            id: repository.id.clone(),
            name: repository.name.clone(),
            object_format: git.object_format(),
            trusted: repository.is_trusted(),
            approved: repository.approved.clone(),
            overrides: repository.overrides.pairs(),
            files: own
                .filter_map(|name| Some(((*name).to_owned(), root.file(name)?.text().ok()?)))
                .collect(),
            secrets: self.secrets_for(repository, Target::Cloud)?,
        })
    }

    /// In the background. One that is not connected is told when it is.
    pub(crate) fn inform_hosts(&self) {
        let repositories: Vec<_> = self.model().stored.repositories.values().cloned().collect();
        for repository in repositories {
            for host in &repository.sent_to {
                let open = self.model().links.get(host).and_then(|link| link.open.clone());
                let (engine, repository) = (self.clone(), repository.clone());
                match open {
                    Some(open) => {
                        _ = tokio::spawn(
                            async move { engine.inform(&open, &repository, None).await },
                        )
                    }
                    None => self.keep_connected(host),
                }
            }
        }
    }

    /// All hosts are asked at once. Of one that does not answer in time, no changes are given.
    pub(crate) fn list_on_hosts(
        &self,
        repository: &str,
        changes: bool,
    ) -> impl Future<Output = Vec<Workspace>> + use<> {
        let mut asked = Vec::new();
        let (engine, id, model) = (self.clone(), repository.to_owned(), self.model());
        let any_of_each: indexmap::IndexMap<_, _> = model
            .mirror
            .values()
            .filter(|it| changes && it.repository == id)
            .map(|it| (&it.host, it))
            .collect();
        for (host, any) in any_of_each {
            let Some(open) = model.links.get(host).and_then(|link| link.open.clone()) else {
                continue;
            };
            if !open.is_slow.load(Ordering::Relaxed) {
                let (list, own) = (
                    methods::List { place: place_on_host(any), archived: true, changes },
                    open.clone(),
                );
                let answer = tokio::spawn(async move {
                    let answer = own.client.call(list).await;
                    own.is_slow.store(false, Ordering::Relaxed);
                    answer
                });
                asked.push((open, answer));
            }
        }
        let deadline = tokio::time::Instant::now() + PATIENCE_WITH_CHANGES;
        async move {
            let mut fresh = Vec::new();
            for (open, answer) in asked {
                match tokio::time::timeout_at(deadline, answer).await {
                    Ok(Ok(Ok(workspaces))) => fresh.extend(engine.localised(&open, workspaces)),
                    Ok(_) => {}
                    Err(_) => open.is_slow.store(true, Ordering::Relaxed),
                }
            }
            let with_news = |known: Workspace| match fresh.iter().find(|it| it.id == known.id) {
                Some(it) => {
                    Workspace { repository: known.repository, host: known.host, ..it.clone() }
                }
                None => Workspace { changes: None, ..known },
            };
            engine.model().hosted_of(&id).map(with_news).collect()
        }
    }

    /// `None` for a workspace of this machine.
    pub fn host_of(&self, place: &Place) -> Option<String> {
        self.hosted_at(place).map(|it| it.host)
    }

    /// A connection on which the host sends that terminal's events.
    pub async fn attach_on_host(
        &self,
        caller: Caller,
        call: methods::Attach,
    ) -> Result<(Client, Events)> {
        let hosted = self.hosted_at(&call.place).ok_or_else(crate::store::gone)?;
        let open = self.reach(&hosted.host).await?;
        let (client, events) = open.connect(caller).await?;
        let attached = client.call(methods::Attach { place: place_on_host(&hosted), ..call }).await;
        attached.map(|()| (client, events)).map_err(|error| open.explain(error))
    }
}

impl Open {
    /// A call that was cut off may have gone ahead.
    pub(super) fn explain(&self, error: Error) -> Error {
        if error != Client::lost() {
            return error;
        }
        let hint =
            "What was under way there goes on. `workbay list` shows it once the host is back.";
        Error::new(
            ErrorKind::Disconnected,
            format!("The connection to {} was lost.", self.ssh.name),
            hint,
        )
    }
}
