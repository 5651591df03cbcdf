//! Follows a command through package scripts down to its server, and has that listen on our port.

use std::cell::Cell;

use workbay_settings::shell::{self, Command};

use super::{
    packages::ScriptCall,
    servers::{self, Takes},
};
use crate::project::{Project, folder_word, join};

/// Stands for a port until they are numbered. No shell command has it.
pub(super) const PORT: char = '\0';
/// Scripts can call each other in a circle.
const MAX_CALLS: u32 = 32;

enum Change {
    Append(String),
    SetVariable(&'static str),
    /// The script fixes a port, or its server does not come last, so its text has to be repeated.
    Replace(String),
}

pub(super) struct Serving {
    change: Change,
    pub server: &'static str,
    /// It is known to heed the change.
    pub is_sure: bool,
}

impl Serving {
    pub fn applied_to(&self, text: &str) -> String {
        match &self.change {
            Change::Append(arguments) => format!("{text} {arguments}"),
            Change::SetVariable(name)
                if shell::commands(text).len() == 1 && !text.contains('$') =>
            {
                format!("{name}={PORT} {text}")
            }
            Change::SetVariable(name) => format!("export {name}={PORT} && {text}"),
            Change::Replace(text) => text.clone(),
        }
    }
}

pub(super) fn of_script(project: &Project<'_>, folder: &str, script: &str) -> Option<Serving> {
    Search { project, calls: Cell::new(0) }.script(folder, script)
}

struct Search<'a> {
    project: &'a Project<'a>,
    calls: Cell<u32>,
}

impl Search<'_> {
    fn script(&self, folder: &str, script: &str) -> Option<Serving> {
        if script.contains(PORT) {
            return None;
        }
        let (mut folder, mut doubtful) = (folder.to_owned(), None);
        let commands = shell::commands(script);
        for (index, command) in commands.iter().enumerate() {
            if let [cd, to] = command.call()
                && cd == "cd"
            {
                folder = join(&folder, to);
            }
            let text = &script[command.span.clone()];
            let Some(mut serving) = self.command(&folder, text, command) else { continue };
            let is_whole = match serving.change {
                Change::Append(_) => script[command.span.end..].trim().is_empty(),
                Change::SetVariable(_) => true,
                Change::Replace(_) => false,
            };
            let is_own_code = matches!(serving.change, Change::SetVariable(_));
            if !is_whole {
                let mut changed = script.to_owned();
                changed.replace_range(command.span.clone(), &serving.applied_to(text));
                serving.change = Change::Replace(changed);
            }
            // `node prepare.js && vite` is served by Vite.
            if serving.is_sure && (!is_own_code || index + 1 == commands.len()) {
                return Some(serving);
            }
            doubtful = Some(serving);
        }
        doubtful
    }

    fn command(&self, folder: &str, text: &str, command: &Command) -> Option<Serving> {
        let words = command.call();
        let known = servers::known(words);
        if text.contains("$PORT") || text.contains("${PORT") {
            let server = known.map_or("$PORT", |(server, _)| server);
            return Some(Serving { change: Change::SetVariable("PORT"), server, is_sure: true });
        }
        let start =
            words.iter().position(|word| word != "cross-env" && !shell::is_assignment(word))?;
        let serving = if words[start] == "concurrently" {
            return self.concurrently(folder, &command.words);
        } else if let Some(call) = ScriptCall::of(self.project, folder, &words[start..]) {
            self.call(folder, &call, &command.words[..command.words.len() - words.len() + start])?
        } else if let Some((server, takes)) = known {
            let change = match takes {
                Takes::Variable(name) => Change::SetVariable(name),
                Takes::Arguments(arguments) => {
                    let is_given = |word: &&str| *word == "--strictPort" && text.contains(word);
                    let arguments: Vec<_> =
                        arguments.split(' ').filter(|word| !is_given(word)).collect();
                    Change::Append(arguments.join(" ").replace("{}", &PORT.to_string()))
                }
            };
            Serving { change, server, is_sure: true }
        } else {
            let (server, change) = (servers::runtime(words)?, Change::SetVariable("PORT"));
            Serving { change, server, is_sure: servers::reads_port(self.project, folder) }
        };
        let free = without_port(text, matches!(serving.change, Change::Append(_)));
        if free == text {
            return Some(serving);
        }
        Some(Serving { change: Change::Replace(serving.applied_to(&free)), ..serving })
    }

    /// `before` is the command's words ahead of the package manager.
    fn call(&self, folder: &str, call: &ScriptCall, before: &[String]) -> Option<Serving> {
        if self.calls.replace(self.calls.get() + 1) >= MAX_CALLS {
            return None;
        }
        let inner = self.script(&call.folder, &call.script)?;
        let change = match &inner.change {
            Change::SetVariable(name) => Change::SetVariable(name),
            Change::Append(more) if !call.passes_on => Change::Append(format!("-- {more}")),
            // Yarn and Bun may keep a `--` for themselves.
            Change::Append(more) if !more.starts_with("-- ") || call.manager.ends_with("npm") => {
                Change::Append(more.clone())
            }
            _ => {
                Change::Replace(self.inlined(folder, call, before, inner.applied_to(&call.script)))
            }
        };
        Some(Serving { change, ..inner })
    }

    /// A script's text, made to run as its package manager would run it.
    fn inlined(
        &self,
        folder: &str,
        call: &ScriptCall,
        before: &[String],
        script: String,
    ) -> String {
        let ScriptCall { manager, name, .. } = call;
        let mut steps = Vec::new();
        if call.folder != folder {
            steps.push(format!("cd \"$WORKBAY_WORKSPACE_PATH\"/{}", folder_word(&call.folder)));
        }
        let assignments = before.iter().filter_map(|word| word.split_once('='));
        let assignments = assignments.filter(|(name, _)| *name != "PORT");
        steps.extend(
            assignments.map(|(name, value)| format!("export {name}={}", shell::quote(value))),
        );
        if self.project.package(&call.folder)["scripts"][format!("pre{name}")].is_string() {
            steps.push(format!("{manager} run {}", shell::quote(&format!("pre{name}"))));
        }
        let arguments: String =
            call.arguments.iter().map(|word| format!(" {}", shell::quote(word))).collect();
        let script = script + &without_port(&arguments, true);
        let is_plain = matches!(&shell::commands(&script)[..], [only] if only.call() == only.words);
        match *manager {
            "deno" => steps.push(script),
            _ if ["npm ", "pnpm ", "yarn ", "bun ", "npx ", "node "].iter().any(|p| script.starts_with(p)) && is_plain => {
                steps.push(script);
            }
            "npm" if is_plain => steps.push(format!("npx {script}")),
            "pnpm" if is_plain => steps.push(format!("pnpm exec {script}")),
            _ if is_plain => steps.push(format!("{manager} run {script}")),
            _ => steps.extend([
                "export PATH=\"$PWD/node_modules/.bin:$WORKBAY_WORKSPACE_PATH/node_modules/.bin:$PATH\"".to_owned(),
                script,
            ]),
        }
        steps.join(" && ")
    }

    /// Each of its commands that serves gets a port of its own.
    fn concurrently(&self, folder: &str, words: &[String]) -> Option<Serving> {
        let (mut rewritten, mut any_serves) = (Vec::new(), false);
        for word in words {
            let call = word
                .split_once(':')
                .filter(|(tool, _)| ["npm", "pnpm", "yarn", "bun"].contains(tool));
            if call.is_some_and(|(_, name)| name.contains('*')) {
                return None;
            }
            let part = call.map_or(word.clone(), |(manager, name)| format!("{manager} run {name}"));
            let may_be_a_command = part.contains(' ') || !part.contains([',', '=']);
            let serving = self.script(folder, &part).filter(|s| s.is_sure && may_be_a_command);
            // A bare word after an option is that option's value.
            let is_value = !part.contains(' ')
                && rewritten
                    .last()
                    .is_some_and(|last| ["-n", "--names"].contains(&String::as_str(last)));
            match serving.filter(|_| !is_value) {
                Some(serving) => {
                    any_serves = true;
                    rewritten
                        .push(format!("'{}'", serving.applied_to(&part).replace('\'', r"'\''")));
                }
                None if shell::is_assignment(word) => rewritten.push(word.clone()),
                None => rewritten.push(shell::quote(word)),
            }
        }
        let change = Change::Replace(rewritten.join(" "));
        any_serves.then_some(Serving { change, server: "concurrently", is_sure: true })
    }
}

/// Drops `PORT=3000` and, with `flags`, `--port 3000` and the like.
fn without_port(text: &str, flags: bool) -> String {
    let is_port =
        |word: &str| word.rsplit(':').next().is_some_and(|port| port.parse::<u16>().is_ok());
    let is_flag =
        |word: &str| flags && ["--port", "-p", "--bind", "-b", "--server.port"].contains(&word);
    let mut kept: Vec<&str> = Vec::new();
    for word in text.split(' ') {
        let last = kept.last().copied().unwrap_or_default();
        match word.split_once('=') {
            Some((name, value)) if (name == "PORT" || is_flag(name)) && is_port(value) => {}
            None if is_port(word) && is_flag(last) => _ = kept.pop(),
            None if is_port(word) && last == "runserver" => {}
            _ => kept.push(word),
        }
    }
    kept.join(" ")
}
