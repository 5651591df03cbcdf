//! One agent's standing with the sidecar.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use rmcp::{RoleServer, model::ProgressNotificationParam, service::RequestContext};
use tokio::sync::OnceCell;
use workbay_client::{Client, Events, Home};
use workbay_protocol::{
    Caller, Error, ErrorKind, Place, Result, Run, ScriptKey, Workspace,
    methods::{self, Method},
};

const BETWEEN_REPORTS: Duration = Duration::from_secs(2);
/// For a client that takes no progress. Most give up on a tool after a minute.
const LONGEST_SILENT_WAIT: Duration = Duration::from_secs(50);

pub(super) struct Session {
    started_in: Place,
    /// The same by id, which still holds once it is archived or moved.
    own: OnceCell<Workspace>,
    /// How far each log has been read, by workspace id and source.
    cursors: Mutex<Cursors>,
}

type Cursors = HashMap<(Option<String>, ScriptKey), String>;

/// For one tool call. None is kept in between, so that the sidecar can be replaced or exit.
pub(super) struct Call {
    client: Client,
    _events: Events,
    pub place: Place,
}

impl Session {
    pub fn new(started_in: Place) -> Self {
        Self { started_in, own: OnceCell::new(), cursors: Mutex::default() }
    }

    /// `workspace` may be any other of the same repository.
    pub async fn open(&self, workspace: Option<String>) -> Result<Call> {
        let (home, program) = (Home::locate()?, crate::cli::program()?);
        let agent = Caller { agent: true, ..Caller::default() };
        let (client, _events) = workbay_client::connect_as(&home, &program, agent).await?;
        let get = |place| client.call(methods::Get { place, changes: false });
        let own = self.own.get_or_try_init(|| get(self.started_in.clone())).await?;
        let mut place = Place { dir: own.path.clone(), workspace: Some(own.id.clone()) };
        if let Some(name) = workspace.filter(|name| !name.is_empty()) {
            place.workspace = Some(format!("{}/{name}", own.repository));
            place.workspace = Some(
                get(place.clone())
                    .await
                    .map_err(|_| {
                        let message = format!("{} has no workspace called {name}.", own.repository);
                        Error::new(ErrorKind::NotFound, message, "workspace_list shows the names.")
                    })?
                    .id,
            );
        }
        Ok(Call { client, _events, place })
    }

    fn cursors(&self) -> MutexGuard<'_, Cursors> {
        self.cursors.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn cursors_of(&self, call: &Call) -> Vec<String> {
        let all = self.cursors();
        let own = all.iter().filter(|((workspace, _), _)| *workspace == call.place.workspace);
        own.map(|(_, cursor)| cursor.clone()).collect()
    }

    pub fn remember(&self, call: &Call, log: &methods::Log) {
        let key = (call.place.workspace.clone(), log.run.script.clone());
        self.cursors().insert(key, log.cursor.clone());
    }
}

impl Call {
    pub async fn ask<M: Method>(&self, params: impl FnOnce(Place) -> M) -> Result<M::Output> {
        self.client.call(params(self.place.clone())).await
    }

    pub async fn workspace(&self) -> Result<Workspace> {
        self.ask(|place| methods::Get { place, changes: false }).await
    }

    pub async fn start(&self, script: Option<ScriptKey>, restart: bool) -> Result<Run> {
        self.ask(|place| methods::Start {
            place,
            script,
            restart,
            only_toolchains: None,
            size: None,
        })
        .await
    }

    /// Returns the run as it is when it is ready or over, or when the client has waited enough.
    pub async fn wait(&self, run: Run, request: &RequestContext<RoleServer>) -> Result<Run> {
        let script = run.script.clone();
        let now =
            || async { Ok(self.workspace().await?.run(&script).cloned().unwrap_or(run.clone())) };
        let reports = async {
            let Some(token) = request.meta.get_progress_token() else {
                return tokio::time::sleep(LONGEST_SILENT_WAIT).await;
            };
            for count in 1u32.. {
                let Result::<Run>::Ok(run) = now().await else { return };
                let report = ProgressNotificationParam::new(token.clone(), count.into());
                _ = request
                    .peer
                    .notify_progress(report.with_message(format!("{}: {}", run.id, run.summary)))
                    .await;
                tokio::time::sleep(BETWEEN_REPORTS).await;
            }
        };
        tokio::select! {
            run = self.ask(|place| methods::Wait { place, script: script.clone() }) => return run,
            () = reports => {}
            () = request.ct.cancelled() => {}
        }
        now().await
    }
}
