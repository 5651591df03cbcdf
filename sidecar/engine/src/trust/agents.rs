//! Whether an agent may start, and whether it may read the repository's own agent files.

use workbay_process::{Environment, program_command, script_shell};
use workbay_protocol::{Result, ScriptKey};
use workbay_settings::Source;

use super::{ApprovedEnvironment, Plan, asked::Scope, named};
use crate::{Engine, model::Context, runs};

/// Those that name a program for an agent to start.
const FILES: [&str; 7] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".mcp.json",
    ".opencode/opencode.json",
    ".opencode/opencode.jsonc",
    "opencode.json",
    "opencode.jsonc",
];
const MAX_FILES: usize = 2000;
const FOLDERS: [&str; 5] =
    [".claude/hooks", ".opencode/plugin", ".opencode/plugins", ".opencode/tool", ".opencode/tools"];

pub(super) fn files_that_run(checkout: &dyn Source) -> Vec<String> {
    let texts = FILES.iter().filter_map(|name| checkout.file(name)?.text().ok());
    let words = texts.map(|text| {
        text.replace(['"', '\\', ',', '[', ']'], " ")
            .replace("CLAUDE_PROJECT_DIR", "WORKBAY_WORKSPACE_PATH")
    });
    let mut found: Vec<_> = words.flat_map(|text| named::in_command(&text, "", checkout)).collect();
    found.extend(FILES.map(str::to_owned));
    let mut folders = Vec::from(FOLDERS.map(str::to_owned));
    while let Some(folder) = folders.pop().filter(|_| found.len() < MAX_FILES) {
        let names = checkout.names_in(&folder).into_iter().filter(|name| name != "node_modules");
        let inside: Vec<_> = names.map(|name| format!("{folder}/{name}")).collect();
        found.extend(inside.clone());
        folders.extend(inside);
    }
    found
}

pub(crate) struct AgentPermit {
    key: ScriptKey,
    environment: ApprovedEnvironment,
    /// Why the repository's agent files must stay off, if they must.
    pub distrust: Option<&'static str>,
}

impl Engine {
    pub(crate) async fn permit_agent(
        &self,
        context: &Context,
        key: &ScriptKey,
    ) -> Result<AgentPermit> {
        if context.is_unapproved_fork() {
            return Err(runs::held(context, None));
        }
        let clearance = self.clearance(context).await?;
        let distrust = match context.repository.is_trusted() {
            true => {
                clearance.holds(&Scope::Agents).then_some("a change to those is held for review")
            }
            false => Some("the repository is not trusted"),
        };
        let environment = ApprovedEnvironment::new(self, context, &clearance, None)?;
        Ok(AgentPermit { key: key.clone(), environment, distrust })
    }
}

impl AgentPermit {
    /// `words` are the user's own, never the repository's.
    pub fn into_plan(
        mut self,
        words: &[String],
        variables: Environment,
        login: &Environment,
    ) -> Result<Box<Plan>> {
        self.environment.add(variables);
        let command = program_command(&script_shell(login)?, words);
        Ok(Plan::of_agent(self.key, command, self.environment))
    }
}
