//! The tools. Each doc comment here is what the model reads.

use std::sync::Arc;

use rmcp::{
    RoleServer, ServerHandler, handler::server::wrapper::Parameters, model::CallToolResult,
    service::RequestContext, tool, tool_handler, tool_router,
};
use schemars::JsonSchema;
use serde::Deserialize;
use workbay_protocol::{
    Error, ErrorKind, Run, RunStatus, ScriptKey, WorkspaceKind,
    methods::{self, StartPoint},
};

use super::{
    session::{Call, Session},
    wording::{self, Answer, result},
};
use crate::cli::render;

const USUAL_LINES: u32 = 100;
const MAX_LINES: u32 = 2_000;
const TAIL_LINES: u32 = 40;

type Request = RequestContext<RoleServer>;

#[derive(Clone)]
pub(super) struct Tools(pub Arc<Session>);

/// Arguments that have `workspace` too. A mistyped one must not leave the agent's own to be acted on.
macro_rules! arguments {
    ($($name:ident { $($(#[$doc:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        struct $name {
            $($(#[$doc])* $field: $type,)*
            /// The name of another workspace of this repository. Default: yours.
            workspace: Option<String>,
        }
    )*};
}

arguments! {
    InWorkspace {}
    Output {
        /// A run script's id, or `setup`, `check` or `archive`. Default: the running or default run script.
        source: Option<String>,
        /// How many of the last lines to return. Default 100, at most 2000.
        max_lines: Option<u32>,
        /// Return only lines that match this regular expression, ignoring case.
        pattern: Option<String>,
        /// Return only what was printed since your last read of this source.
        only_new: Option<bool>,
    }
    Start {
        /// A run script's id. Default: the default one.
        script: Option<String>,
        /// Stop it first if it is running.
        restart: Option<bool>,
    }
    Stop {
        /// A run script's id, or `check` or `setup`. Default: the running or default run script.
        script: Option<String>,
        /// Stop every run script of the workspace.
        all: Option<bool>,
    }
    Setup {
        /// Run it again, as after a fix or a change of dependencies.
        rerun: Option<bool>,
    }
    Control {
        op: Operation,
        /// For settings_update: a dotted key, such as `scripts.run.dev.command`.
        key: Option<String>,
        /// For settings_update: the new value. Leave it out to remove the override.
        value: Option<String>,
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Operation {
    SettingsGet,
    SettingsUpdate,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Create {
    /// A short title, from which its name and branch are made. Default: a generated name.
    name: Option<String>,
    /// The branch, tag or commit to start from. Default: the default branch.
    from: Option<String>,
    /// An existing or a new branch to work on.
    branch: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    /// Include archived ones.
    archived: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Archive {
    /// Its name.
    workspace: String,
}

#[tool_router]
impl Tools {
    /// Read what a run script (such as the dev server), setup, the check or the archive script has printed, as plain text, with its state. It never waits, and starts nothing.
    #[tool(name = "GetTerminalOutput", annotations(read_only_hint = true))]
    async fn output(&self, Parameters(asked): Parameters<Output>) -> CallToolResult {
        result(self.read(asked).await)
    }

    /// Start a run script (such as the dev server) on the workspace's own ports, or restart it. Waits for setup and until it is ready, then returns its URL; or else why it ended, and the end of its output. One that is running is left as it is. Use this instead of starting a server in a shell.
    #[tool]
    async fn preview_start(
        &self,
        Parameters(asked): Parameters<Start>,
        request: Request,
    ) -> CallToolResult {
        let script = asked.script.as_deref().map(ScriptKey::run);
        result(self.run(asked.workspace, script, asked.restart == Some(true), &request).await)
    }

    /// Stop a run script and all that it started, in this workspace only. Returns when its ports are free. Use this instead of killing processes.
    #[tool]
    async fn preview_stop(&self, Parameters(asked): Parameters<Stop>) -> CallToolResult {
        let (script, all) = (asked.script.map(ScriptKey::from), asked.all == Some(true));
        let stopped = async {
            self.0
                .open(asked.workspace)
                .await?
                .ask(|place| methods::Stop { place, script, all })
                .await
        };
        result(stopped.await.map(|runs| (render::stopped(&runs).to_string(), true)))
    }

    /// Run the repository's check script (its tests or type check) once setup is done, and return the result with the end of its output.
    #[tool]
    async fn run_check(
        &self,
        Parameters(asked): Parameters<InWorkspace>,
        request: Request,
    ) -> CallToolResult {
        result(self.run(asked.workspace, Some(ScriptKey::Check), false, &request).await)
    }

    /// Wait for the workspace's setup script (which installs dependencies) and return how it ended. Call this before running the project's commands in a new workspace. A setup that failed is run again only with `rerun`.
    #[tool]
    async fn setup(
        &self,
        Parameters(asked): Parameters<Setup>,
        request: Request,
    ) -> CallToolResult {
        result(self.set_up(asked, &request).await)
    }

    /// Show a workspace's folder, branch, ports, changes, setup and its notes, and each run script with its state and URL.
    #[tool(annotations(read_only_hint = true))]
    async fn workspace_status(&self, Parameters(asked): Parameters<InWorkspace>) -> CallToolResult {
        let found = async {
            self.0
                .open(asked.workspace)
                .await?
                .ask(|place| methods::Get { place, changes: true })
                .await
        };
        result(found.await.map(|it| (render::workspace(&it).to_string(), true)))
    }

    /// List this repository's workspaces.
    #[tool(annotations(read_only_hint = true))]
    async fn workspace_list(&self, Parameters(asked): Parameters<List>) -> CallToolResult {
        let archived = asked.archived == Some(true);
        let found = async {
            self.0
                .open(None)
                .await?
                .ask(|place| methods::List { place, archived, changes: true })
                .await
        };
        result(found.await.map(|all| (render::list(&all).to_string(), true)))
    }

    /// Create another workspace: a git worktree with its own branch and ports. Returns its name and folder at once; setup goes on in the background. Pass that name as `workspace` to the other tools.
    #[tool]
    async fn workspace_create(&self, Parameters(asked): Parameters<Create>) -> CallToolResult {
        let start = StartPoint { from: asked.from, branch: asked.branch, pr: None };
        let create = |place| methods::Create {
            place,
            title: asked.name,
            start,
            size: None,
            prepared: None,
            ticket: None,
            host: None,
        };
        let made = async { self.0.open(None).await?.ask(create).await };
        result(made.await.map(|it| (render::workspace(&it).to_string(), true)))
    }

    /// Stop a workspace's scripts and agents, and put it away. Nothing is lost, uncommitted work included: the user can restore it.
    #[tool]
    async fn workspace_archive(&self, Parameters(asked): Parameters<Archive>) -> CallToolResult {
        let archived = async {
            self.0.open(Some(asked.workspace)).await?.ask(|place| methods::Archive { place }).await
        };
        result(archived.await.map(|it| (render::archived(&it).to_string(), true)))
    }

    /// `settings_get`: the scripts in effect, the file that each comes from, and whether the user has an override. `settings_update`: propose an override, which takes effect only once the user has reviewed it.
    #[tool]
    async fn project_control(&self, Parameters(asked): Parameters<Control>) -> CallToolResult {
        result(self.control(asked).await)
    }
}

#[tool_handler(
    name = "workbay",
    instructions = "This folder is a Workbay workspace: one of several running copies of the project, each with its own ports. Start, stop and read its dev server with these tools. Never guess a port, or kill a process by name: another workspace's server may have it."
)]
impl ServerHandler for Tools {}

impl Tools {
    async fn read(&self, asked: Output) -> Answer {
        let call = self.0.open(asked.workspace).await?;
        let script = asked.source.map(ScriptKey::from);
        let since = (asked.only_new == Some(true)).then(|| self.0.cursors_of(&call));
        let (lines, pattern) =
            (asked.max_lines.unwrap_or(USUAL_LINES).clamp(1, MAX_LINES), asked.pattern);
        let (is_news, is_search) = (since.is_some(), pattern.is_some());
        let log = call
            .ask(|place| methods::Logs { place, script, lines: Some(lines), pattern, since })
            .await?;
        // What a search has passed over is still unread.
        if !is_search {
            self.0.remember(&call, &log);
        }
        Ok((wording::log(&log, is_news, is_search), true))
    }

    async fn run(
        &self,
        workspace: Option<String>,
        script: Option<ScriptKey>,
        restart: bool,
        request: &Request,
    ) -> Answer {
        let call = self.0.open(workspace).await?;
        conclude(&call, call.start(script, restart).await?, request).await
    }

    async fn set_up(&self, asked: Setup, request: &Request) -> Answer {
        let call = self.0.open(asked.workspace).await?;
        let workspace = call.workspace().await?;
        let run = match workspace.setup {
            Some(run) if run.status != RunStatus::Held && asked.rerun != Some(true) => run,
            None if asked.rerun != Some(true) => {
                let has_script = workspace.scripts.iter().any(|it| it.script == ScriptKey::Setup);
                let advice = if has_script { " `rerun` runs it." } else { "" };
                return Ok((format!("Setup has not run here, and is not due to.{advice}"), true));
            }
            _ if workspace.kind == WorkspaceKind::Root => {
                let message = "Setup scripts are written for a new workspace, and may wreck the root checkout.";
                return Err(Error::new(
                    ErrorKind::Forbidden,
                    message,
                    "Ask the user to run `workbay setup`.",
                ));
            }
            _ => call.start(Some(ScriptKey::Setup), false).await?,
        };
        conclude(&call, run, request).await
    }

    async fn control(&self, Control { op, key, value, workspace }: Control) -> Answer {
        let call = self.0.open(workspace).await?;
        let key = match (op, key) {
            (Operation::SettingsGet, _) => {
                return Ok((
                    wording::settings(&call.ask(|place| methods::GetSettings { place }).await?),
                    true,
                ));
            }
            (Operation::SettingsUpdate, key) => key.ok_or_else(|| {
                Error::new(
                    ErrorKind::Usage,
                    "settings_update needs a `key`.",
                    "settings_get shows the keys.",
                )
            })?,
        };
        call.ask(|place| methods::Override { place, key: key.clone(), value }).await?;
        Ok((
            format!(
                "The change to {key} is stored, and not yet in effect. Ask the user to review it with `workbay trust`, or Review in the editor."
            ),
            true,
        ))
    }
}

async fn conclude(call: &Call, run: Run, request: &Request) -> Answer {
    let run = call.wait(run, request).await?;
    let mut tail = String::new();
    if run.status != RunStatus::Ready && !(run.script == ScriptKey::Setup && run.succeeded()) {
        let (script, lines) = (Some(run.script.clone()), Some(TAIL_LINES));
        tail = call
            .ask(|place| methods::Logs { place, script, lines, pattern: None, since: None })
            .await?
            .text;
    }
    Ok(wording::outcome(&run, &tail, &call.workspace().await?))
}
