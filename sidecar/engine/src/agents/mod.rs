//! Coding agents. Each is a run of its workspace, with Workbay's tools.

mod kinds;

use std::{path::PathBuf, time::Duration};

pub(crate) use kinds::gemini_extension;
use serde_json::json;
use workbay_process::Environment;
use workbay_protocol::{
    Agent, Caller, Error, ErrorKind, McpServer, Result, Run, ScriptKey, methods,
};

use self::kinds::{Kind, Wiring};
use crate::{
    Engine,
    files::{self, Durability},
    model::Context,
    runs::Launch,
    trust::refuse_agent,
};

const PATIENCE_WITH_VERSION: Duration = Duration::from_secs(20);

fn find_program(name: &str, env: &Environment) -> Option<PathBuf> {
    which::which_in(workbay_settings::in_home(name), env.get("PATH"), "/").ok()
}

impl Engine {
    /// By name, each with the words of its command. The user's own come last, or replace a known one.
    fn agent_commands(&self) -> Result<indexmap::IndexMap<String, Vec<String>>> {
        let known =
            Kind::ALL.map(|kind| (kind.program().to_owned(), vec![kind.program().to_owned()]));
        let mut all = indexmap::IndexMap::from(known);
        for (name, command) in self.user_settings()?.agents {
            let words =
                shlex::split(&command).filter(|words| !words.is_empty()).ok_or_else(|| {
                    let message =
                        format!("The command of the agent {name} is empty, or has an open quote.");
                    Error::new(
                        ErrorKind::Settings,
                        message,
                        "Fix it under `[agents]` in config.toml.",
                    )
                })?;
            all.insert(name, words);
        }
        Ok(all)
    }

    pub async fn agents(self, _: Caller, _: methods::ListAgents) -> Result<Vec<Agent>> {
        let env = self.login.get().await.env;
        let describe = |(name, words): (String, Vec<String>)| Agent {
            title: Kind::of(&name).map_or(name.clone(), |kind| kind.title().to_owned()),
            installed: find_program(&words[0], &env).is_some(),
            name,
        };
        Ok(self.agent_commands()?.into_iter().map(describe).collect())
    }

    pub async fn start_agent(self, caller: Caller, call: methods::StartAgent) -> Result<Run> {
        let context = self.locate(&call.place)?;
        context.require_folder()?;
        let (name, key) = (&call.name, ScriptKey::Agent(call.name.clone()));
        let running = self.model().run(context.id(), &key).filter(|it| it.is_live()).cloned();
        match running {
            Some(run) if call.arguments.is_empty() => return Ok(run),
            Some(_) => {
                let message = format!("{name} is running in {} already.", context.workspace.name);
                let hint = format!(
                    "Leave out the arguments to join it, or `workbay -w {} stop agent:{name}`.",
                    context.workspace.name
                );
                return Err(Error::new(ErrorKind::Conflict, message, hint));
            }
            None => {}
        }
        let mut commands = self.agent_commands()?;
        let mut words = commands.shift_remove(name).ok_or_else(|| {
            let names: Vec<_> = commands.keys().map(String::as_str).collect();
            let hint = format!(
                "Name one of {}, or add it under `[agents]` in config.toml.",
                names.join(", ")
            );
            Error::new(ErrorKind::NotFound, format!("There is no agent called {name}."), hint)
        })?;
        self.take_into_use(&context)?;
        let context = self.put_to_use(context).await?;
        let permit = self.permit_agent(&context, &key).await?;
        let login = self.login.get().await.env;
        let program = find_program(&words[0], &login).ok_or_else(|| {
            let message = format!("{} is not on the PATH of your login shell.", words[0]);
            Error::new(
                ErrorKind::NotFound,
                message,
                "Install it; `workbay doctor` shows that PATH.",
            )
        })?;

        let itself = program.file_stem().and_then(|stem| Kind::of(stem.to_str()?));
        let kind = itself.or_else(|| words.iter().chain([name]).find_map(|word| Kind::of(word)));
        let mut wiring = self.wire_up(&context, kind, &login)?;
        let mut intro = None;
        if let Some(why) = permit.distrust {
            refuse_agent(
                caller,
                "start an agent where the repository's agent files are not trusted",
            )?;
            if let Some(kind) = kind.filter(|kind| !kind.asks_for_itself()) {
                // That of a wrapper such as npx says nothing.
                let version =
                    if itself.is_some() { version_of(&program, &login).await } else { None };
                kind.shut_out_repository(version, &context, why, &mut wiring)?;
                intro = Some(format!(
                    "{} starts without the repository's agent files, as {why}.",
                    kind.title()
                ));
            } else if kind.is_none() {
                intro = Some(format!(
                    "Workbay cannot keep {name} from the repository's agent files, and {why}."
                ));
            }
        }
        words[0] = program.display().to_string();
        words.extend(wiring.arguments.into_iter().chain(call.arguments));
        let plan = permit.into_plan(&words, wiring.variables, &login)?;
        self.launch(&context, Launch { size: call.size, intro, ..Launch::new(plan) })?;
        self.until_started(context.id(), &key).await
    }

    fn wire_up(
        &self,
        context: &Context,
        kind: Option<Kind>,
        login: &Environment,
    ) -> Result<Wiring> {
        let home = std::env::var("WORKBAY_HOME").ok();
        let server = McpServer::new(&self.layout.program()?, Some(context.id()), home);
        let (folder, file) = (self.layout.logs(context.id()), "mcp.json");
        files::create_private_dir(&folder)?;
        let config = json!({ "mcpServers": { "workbay": server } });
        files::write_json(&folder.join(file), &config, Durability::Relaxed)?;
        let mut wiring = Wiring::default();
        wiring.set("WORKBAY_AGENT", "1");
        wiring.set("WORKBAY_MCP_CONFIG", folder.join(file).display());
        if let Some(kind) = kind {
            kind.give_tools(&server, &folder.join(file), login, &mut wiring)?;
        }
        Ok(wiring)
    }
}

/// Asked outside any repository.
async fn version_of(program: &std::path::Path, env: &Environment) -> Option<Vec<u32>> {
    let mut command = tokio::process::Command::new(program);
    command.arg("--version").current_dir("/").env_clear().envs(env).kill_on_drop(true);
    let asked = command.stdin(std::process::Stdio::null()).output();
    let printed = tokio::time::timeout(PATIENCE_WITH_VERSION, asked).await.ok()?.ok()?.stdout;
    let printed = String::from_utf8_lossy(&printed);
    let mut numbers = printed.split(|c: char| !c.is_ascii_digit() && c != '.');
    let version = numbers.find(|word| word.matches('.').count() == 2)?;
    version.split('.').map(|part| part.parse().ok()).collect()
}
