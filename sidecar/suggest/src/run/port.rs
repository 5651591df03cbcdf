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
/// Scripts can call each other in a circle, so one search reads only so many.
const MAX_SCRIPTS: u32 = 64;
const PORT_FLAGS: [&str; 5] = ["--port", "-p", "--bind", "-b", "--server.port"];

const PACKAGE_PROGRAMS: &str = "$PWD/node_modules/.bin:$WORKBAY_WORKSPACE_PATH/node_modules/.bin";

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
            Change::SetVariable(name) => {
                one_line(&[format!("export {name}={PORT}"), text.to_owned()])
            }
            Change::Replace(text) => text.clone(),
        }
    }
}

fn one_line(steps: &[String]) -> String {
    shell::in_sequence(steps).replace(" &&\n", " && ")
}

pub(super) fn of_script(project: &Project<'_>, folder: &str, script: &str) -> Option<Serving> {
    Search { project, scripts_read: Cell::new(0) }.script(folder, script)
}

struct Search<'a> {
    project: &'a Project<'a>,
    scripts_read: Cell<u32>,
}

impl Search<'_> {
    fn script(&self, folder: &str, script: &str) -> Option<Serving> {
        if script.contains(PORT)
            || self.scripts_read.replace(self.scripts_read.get() + 1) >= MAX_SCRIPTS
        {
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
        let start =
            words.iter().position(|word| word != "cross-env" && !shell::is_assignment(word))?;
        let own = servers::unwrapped(words);
        let serving = if own.first().is_some_and(|program| program == "concurrently") {
            return self
                .concurrently(folder, command.words.split_at(command.words.len() - own.len() + 1));
        } else if is_given_port(own) {
            let server = known.map_or("$PORT", |(server, _)| server);
            Serving { change: Change::SetVariable("PORT"), server, is_sure: true }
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
        let is_on_path = ["npm ", "pnpm ", "yarn ", "bun ", "npx ", "node "]
            .iter()
            .any(|it| script.starts_with(it));
        match (*manager, is_plain) {
            ("deno", _) => steps.push(script),
            (_, false) => {
                steps.extend([format!("export PATH=\"{PACKAGE_PROGRAMS}:$PATH\""), script])
            }
            _ if is_on_path => steps.push(script),
            ("npm", _) => steps.push(format!("npx --no -- {script}")),
            ("pnpm", _) => steps.push(format!("pnpm exec {script}")),
            _ => steps.push(format!("{manager} run {script}")),
        }
        one_line(&steps)
    }

    /// Each of its commands that serves gets a port of its own. Takes the words up to
    /// `concurrently`, and those after it.
    fn concurrently(
        &self,
        folder: &str,
        (start, arguments): (&[String], &[String]),
    ) -> Option<Serving> {
        let as_written =
            |word: &String| match word.split_once('=').filter(|_| shell::is_assignment(word)) {
                Some((name, value)) => format!("{name}={}", shell::quote(value)),
                None => shell::quote(word),
            };
        let (mut rewritten, mut any_serves) =
            (start.iter().map(as_written).collect::<Vec<_>>(), false);
        for word in arguments {
            let is_a_name = rewritten.last().is_some_and(|last| last == "-n" || last == "--names");
            for part in self.spelled_out(folder, word) {
                let serving =
                    self.script(folder, &part).filter(|serving| serving.is_sure && !is_a_name);
                any_serves |= serving.is_some();
                rewritten.push(serving.map_or(shell::quote(&part), |serving| {
                    format!("'{}'", serving.applied_to(&part).replace('\'', r"'\''"))
                }));
            }
        }
        let change = Change::Replace(rewritten.join(" "));
        any_serves.then_some(Serving { change, server: "concurrently", is_sure: true })
    }

    /// The commands that `concurrently` takes `npm:dev` or `npm:dev:*` for.
    fn spelled_out(&self, folder: &str, word: &str) -> Vec<String> {
        let short =
            word.split_once(':').filter(|(tool, _)| ["npm", "pnpm", "yarn", "bun"].contains(tool));
        let Some((manager, name)) = short else { return vec![word.to_owned()] };
        let Some((start, end)) = name.split_once('*') else {
            return vec![format!("{manager} run {name}")];
        };
        let package = self.project.package(folder);
        let names = package["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys());
        let names = names.filter(|name| name.starts_with(start) && name.ends_with(end));
        let calls: Vec<_> =
            names.map(|name| format!("{manager} run {}", shell::quote(name))).collect();
        if calls.is_empty() { vec![word.to_owned()] } else { calls }
    }
}

/// Whether `$PORT` is among the arguments as the port to listen on, and not as part of an address.
fn is_given_port(words: &[String]) -> bool {
    words.iter().map(|word| word.rsplit_once('=').map_or(word.as_str(), |(_, value)| value)).any(
        |value| {
            let forms = ["$PORT", "${PORT}"];
            !value.contains("//")
                && (forms.iter().any(|form| value.ends_with(form)) || value.contains("${PORT:"))
        },
    )
}

/// Drops `PORT=3000` and, with `flags`, `--port 3000` and the like.
fn without_port(text: &str, flags: bool) -> String {
    let is_port = |word: &str| {
        word.starts_with('$')
            || word.rsplit(':').next().is_some_and(|port| port.parse::<u16>().is_ok())
    };
    let is_flag = |word: &str| flags && PORT_FLAGS.contains(&word);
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
