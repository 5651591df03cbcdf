//! Conductor's keys, which microManager's and Workbay's files and the overrides share.

use workbay_protocol::{RunMode, Severity};

use crate::{
    PORTS_PER_WORKSPACE, Target,
    document::{Node, Value},
    merged::{Field, Merged, Rank, RunFields, ScriptFields, overwrite},
    reader::{Reader, closest},
};

const TOP_KEYS: [&str; 4] = ["scripts", "environment_variables", "file_include_globs", "ports"];
const SCRIPTS_KEYS: [&str; 5] = ["setup", "run", "archive", "check", "run_mode"];
const SCRIPT_KEYS: [&str; 4] = ["command", "enabled", "local", "cloud"];
const RUN_KEYS: [&str; 9] = [
    "command",
    "enabled",
    "args",
    "options",
    "default",
    "hide",
    "available_in",
    "ready_timeout",
    "stop_timeout",
];

/// Valid in Conductor, and not read by Workbay.
const UNUSED_TOP_KEYS: [&str; 16] = [
    "$schema",
    "bedrock_region",
    "claude_code_executable_path",
    "claude_provider",
    "codex_executable_path",
    "codex_provider",
    "enterprise_data_privacy",
    "environment_variable_files",
    "git",
    "models",
    "opencode_executable_path",
    "preview_urls",
    "prompts",
    "spotlight_testing",
    "ssh_key_path",
    "vertex_project_id",
];

const SINGLE_RUN_ID: &str = "default";
const MAX_TIMEOUT: u32 = 24 * 60 * 60;

impl Reader<'_> {
    pub fn settings_toml(&mut self, document: &Node, merged: &mut Merged) {
        for (key, node) in self.table("the file", document) {
            match key.as_str() {
                "scripts" => self.scripts(node, merged),
                "tasks" => self.run_scripts(node, merged),
                "environment_variables" | "environmentVariables" => self.variables(node, merged),
                "ports" => self.ports(node, merged),
                "file_include_globs" => {
                    let lines = self.one_or_many(key, node);
                    let text = lines.map(|lines| lines.clone().with(lines.value.join("\n")));
                    overwrite(&mut merged.include_globs, text);
                }
                key if UNUSED_TOP_KEYS.contains(&key) => {}
                key if SCRIPTS_KEYS.contains(&key) => {
                    let message = format!("`{key}` is ignored here; did you mean `scripts.{key}`?");
                    self.report(Severity::Warning, node.line, message);
                }
                key => self.unknown(key, node, &TOP_KEYS),
            }
        }
    }

    /// Other products use this file name too. Conductor's has a `scripts` object, and real ones
    /// carry all sorts of extra keys, so only near misses are reported.
    pub fn conductor_json(&mut self, document: &Node, merged: &mut Merged) {
        let Some(scripts) = document.get("scripts").filter(|node| node.is_table()) else { return };
        for (key, node) in self.table("scripts", scripts) {
            if closest(key, &SCRIPTS_KEYS).is_some() {
                self.scripts_entry(key, node, merged);
            }
        }
        if let Some(node) = document.get("runScriptMode") {
            overwrite(&mut merged.run_mode, self.run_mode("runScriptMode", node));
        }
    }

    fn scripts(&mut self, table: &Node, merged: &mut Merged) {
        for (key, node) in self.table("scripts", table) {
            self.scripts_entry(key, node, merged);
        }
    }

    fn scripts_entry(&mut self, key: &str, node: &Node, merged: &mut Merged) {
        match key {
            "setup" => self.script(key, node, &mut merged.setup),
            "archive" => self.script(key, node, &mut merged.archive),
            "check" => self.script(key, node, &mut merged.check),
            "run" => self.run_scripts(node, merged),
            "run_mode" => overwrite(&mut merged.run_mode, self.run_mode(key, node)),
            "auto_run_after_setup" => {}
            key if TOP_KEYS.contains(&key) => {
                let message = format!("`{key}` is ignored here; move it above `[scripts]`");
                self.report(Severity::Warning, node.line, message);
            }
            key => self.unknown(key, node, &SCRIPTS_KEYS),
        }
    }

    fn run_mode(&mut self, key: &str, node: &Node) -> Field<RunMode> {
        let text = self.setting(key, node)?;
        match text.value.as_str() {
            "concurrent" => Some(text.with(RunMode::Concurrent)),
            "nonconcurrent" => Some(text.with(RunMode::Nonconcurrent)),
            _ => self.wrong(key, node, "\"concurrent\" or \"nonconcurrent\""),
        }
    }

    /// Conductor's settings screen writes a marker for a value left at its default.
    fn setting(&mut self, key: &str, node: &Node) -> Field<String> {
        self.text(key, node).filter(|text| text.value != "<conductor_default>")
    }

    /// A command, or a table of the keys that every script has.
    fn script(&mut self, key: &str, node: &Node, fields: &mut ScriptFields) {
        let Value::Table(entries) = &node.value else {
            return overwrite(&mut fields.command, self.setting(key, node));
        };
        for (key, node) in targets_last(entries) {
            self.script_entry(key, node, fields, &SCRIPT_KEYS);
        }
    }

    fn script_entry(&mut self, key: &str, node: &Node, fields: &mut ScriptFields, known: &[&str]) {
        match key {
            "command" => self.script(key, node, fields),
            "enabled" => overwrite(&mut fields.enabled, self.flag(key, node)),
            key if Target::NAMES.contains(&key) => {
                let command = self.setting(key, node).filter(|_| key == self.target.name());
                overwrite(&mut fields.command, command);
            }
            key => self.unknown(key, node, known),
        }
    }

    fn run_scripts(&mut self, node: &Node, merged: &mut Merged) {
        let is_a_field =
            |(key, node): &(String, Node)| SCRIPT_KEYS.contains(&key.as_str()) && !node.is_table();
        match &node.value {
            Value::Table(entries) if !entries.iter().any(is_a_field) => {
                for (position, (id, node)) in entries.iter().enumerate() {
                    self.run_script(id, position, node, merged);
                }
            }
            _ => self.run_script(SINGLE_RUN_ID, 0, node, merged),
        }
    }

    fn run_script(&mut self, id: &str, position: usize, node: &Node, merged: &mut Merged) {
        if id.trim().is_empty() || id.contains(char::is_control) {
            let message = format!("{id:?} cannot be the id of a run script");
            return self.report(Severity::Error, node.line, message);
        }
        let fields = merged.run.entry(id.to_owned()).or_default();
        let rank = Rank { personal: self.layer.is_personal(), layer: self.layer, position };
        if fields.rank.is_none() || !rank.personal {
            fields.rank = Some(rank);
        }
        let Value::Table(entries) = &node.value else {
            let key = if id == SINGLE_RUN_ID { "run" } else { id };
            return self.script(key, node, &mut fields.script);
        };
        for (key, node) in targets_last(entries) {
            self.run_entry(key, node, fields);
        }
    }

    fn run_entry(&mut self, key: &str, node: &Node, fields: &mut RunFields) {
        match key {
            "args" => overwrite(&mut fields.args, self.list(key, node)),
            "default" => overwrite(&mut fields.default, self.flag(key, node)),
            "hide" => overwrite(&mut fields.hide, self.flag(key, node)),
            "available_in" => overwrite(&mut fields.available, self.available(key, node)),
            "ready_timeout" => {
                overwrite(&mut fields.ready_timeout, self.number(key, node, 0..=MAX_TIMEOUT));
            }
            "stop_timeout" => {
                overwrite(&mut fields.stop_timeout, self.number(key, node, 0..=MAX_TIMEOUT));
            }
            "options" => {
                for (key, node) in self.table(key, node) {
                    match key.as_str() {
                        "cwd" => overwrite(&mut fields.cwd, self.text(key, node)),
                        key => self.unknown(key, node, &["cwd"]),
                    }
                }
            }
            "icon" => {}
            "cwd" => {
                let message = "`cwd` is ignored here; did you mean `options.cwd`?";
                self.report(Severity::Warning, node.line, message.to_owned());
            }
            "run_mode" => {
                let message = "`run_mode` is ignored here; did you mean `scripts.run_mode`?";
                self.report(Severity::Warning, node.line, message.to_owned());
            }
            key => self.script_entry(key, node, &mut fields.script, &RUN_KEYS),
        }
    }

    fn available(&mut self, key: &str, node: &Node) -> Field<bool> {
        let targets = self.one_or_many(key, node).filter(|targets| !targets.value.is_empty())?;
        if targets.value.iter().any(|name| !Target::NAMES.contains(&name.as_str())) {
            return self.wrong(key, node, "\"local\", \"cloud\" or a list of them");
        }
        let here = targets.value.iter().any(|name| name == self.target.name());
        Some(targets.with(here))
    }

    fn variables(&mut self, table: &Node, merged: &mut Merged) {
        for (name, node) in targets_last(self.table("environment_variables", table)) {
            if !(Target::NAMES.contains(&name.as_str()) && node.is_table()) {
                self.variable(name, node, merged);
            } else if name == self.target.name() {
                for (name, node) in self.table(name, node) {
                    self.variable(name, node, merged);
                }
            }
        }
    }

    fn variable(&mut self, name: &str, node: &Node, merged: &mut Merged) {
        if name.is_empty() || name.contains(['=', '\0']) {
            let message = format!("{name:?} cannot be the name of a variable");
            return self.report(Severity::Error, node.line, message);
        }
        let value = match self.scalar(name, node) {
            None => return,
            Some(value) if value == "conductor-keychain" => {
                let message = format!("`{name}` is left out: its value is in Conductor's keychain");
                return self.report(Severity::Warning, node.line, message);
            }
            Some(value) => (value != "<none>").then_some(value),
        };
        merged.variables.extend(self.set(node, value).map(|set| (name.to_owned(), set)));
    }

    fn ports(&mut self, table: &Node, merged: &mut Merged) {
        let last = u32::from(PORTS_PER_WORKSPACE) - 1;
        for (name, node) in self.table("ports", table) {
            if let Some(offset) = self.number(name, node, 0..=last) {
                let name = name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                merged.ports.insert(name, offset.value as u16);
            }
        }
    }
}

/// A value for one target beats the shared one, wherever it stands in the table.
fn targets_last(entries: &[(String, Node)]) -> impl Iterator<Item = &(String, Node)> {
    let is_target = |(key, _): &&(String, Node)| Target::NAMES.contains(&key.as_str());
    entries.iter().filter(move |entry| !is_target(entry)).chain(entries.iter().filter(is_target))
}
