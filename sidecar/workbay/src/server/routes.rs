//! Which call answers each method.

use tower_lsp_server::{LspServiceBuilder, jsonrpc};
use workbay_engine::{Engine, Routed};
use workbay_protocol::{
    Caller, Error, ErrorKind, Result,
    methods::{Input, Method},
};

use super::connection::Connection;

const RPC_FAILED: i64 = -32803;

pub(super) fn added_to(builder: LspServiceBuilder<Connection>) -> LspServiceBuilder<Connection> {
    Routes(builder)
        .engine(Engine::list)
        .engine(Engine::get)
        .engine(Engine::environment)
        .engine(Engine::additions)
        .engine(Engine::choices)
        .engine(Engine::create)
        .engine(Engine::cancel)
        .engine(Engine::set_unsaved)
        .engine(Engine::cannot_save)
        .engine(Engine::command_line)
        .engine(Engine::inventory)
        .engine(Engine::standby)
        .engine(Engine::prepare)
        .engine(Engine::archive)
        .engine(Engine::archive_merged)
        .engine(Engine::reject)
        .engine(Engine::restore)
        .engine(Engine::loss)
        .engine(Engine::delete)
        .engine(Engine::settings)
        .engine(Engine::set_override)
        .engine(Engine::suggest)
        .engine(Engine::file_names)
        .engine(Engine::import_conductor)
        .engine(Engine::doctor)
        .engine(Engine::review)
        .engine(Engine::grant)
        .engine(Engine::revoke)
        .engine(Engine::start)
        .engine(Engine::wait)
        .engine(Engine::stop)
        .engine(Engine::logs)
        .engine(Engine::agents)
        .engine(Engine::start_agent)
        .engine(Engine::list_secrets)
        .engine(Engine::set_secret)
        .engine(Engine::organisation)
        .engine(Engine::list_hosts)
        .engine(Engine::add_host)
        .engine(Engine::remove_host)
        .engine(Engine::fetch_back)
        .engine(Engine::host_repository)
        .engine(Engine::usage)
        .engine(Engine::find_preview)
        .session(Connection::subscribe)
        .session(Connection::attach)
        .session(Connection::find_viewer)
        .session(Connection::status)
        .session(Connection::stop)
        .session(Connection::uninstall)
        .0
        .custom_method(Input::NAME, Connection::input)
}

struct Routes(LspServiceBuilder<Connection>);

impl Routes {
    fn engine<M: Method, F>(self, call: fn(Engine, Caller, M) -> F) -> Self
    where
        F: Future<Output = Result<M::Output>> + Send + 'static,
    {
        self.session(move |connection, params| async move {
            let (engine, caller) = (connection.0.sidecar.engine.clone(), connection.caller());
            match engine.route(caller, params).await {
                Routed::Here(params) => call(engine, caller, params).await,
                Routed::Answered(answer) => answer,
            }
        })
    }

    /// Each call gets a task: it may block, and it must not be dropped halfway when the client
    /// cancels or goes.
    fn session<M: Method, F>(
        self,
        call: impl Fn(Connection, M) -> F + Clone + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<M::Output>> + Send + 'static,
    {
        Self(self.0.custom_method(M::NAME, move |connection: &Connection, params: M| {
            let task = tokio::spawn(call(connection.clone(), params));
            async move { task.await.unwrap_or_else(|_| Err(panicked())).map_err(rpc_error) }
        }))
    }
}

fn panicked() -> Error {
    let hint =
        "Please report it, with the sidecar's log; `workbay sidecar status` says where that is.";
    Error::new(ErrorKind::Sidecar, "Workbay ran into a bug of its own.", hint)
}

fn rpc_error(error: Error) -> jsonrpc::Error {
    tracing::info!(%error, "a call failed");
    let data = serde_json::to_value(&error).ok();
    jsonrpc::Error { code: RPC_FAILED.into(), message: error.message.into(), data }
}
