//! Conductor's keys, which microManager's and Workbay's files and the overrides share.

use workbay_protocol::{Preview, RunMode};

use super::{Format, SINGLE_RUN_ID};
use crate::{
    PORTS_PER_WORKSPACE, Target,
    document::{Node, Value},
    keys::{self, closest},
    merged::{Field, Kind, Merged, RunFields, ScriptFields, overwrite},
    reader::Reader,
    servers::variable_suffix,
};

const COMMON: Format = Format {
    read: |reader, merged| _ = reader.document().map(|file| reader.settings_toml(&file, merged)),
    is_fallback: false,
    supplies: &Kind::ALL,
    copies_its_own_files: false,
    variables: &[],
    keys: None,
};

pub(crate) static TOML: Format = COMMON;
pub(crate) static USER: Format = Format { is_fallback: true, ..COMMON };
pub(crate) static JSON: Format = Format {
    read: conductor_json,
    keys: Some(&[
        ("scripts", "The commands for a workspace."),
        ("scripts.setup", "Prepares each new workspace."),
        ("scripts.run", "Starts the app."),
        ("scripts.archive", "Cleans up before a workspace is archived."),
        ("scripts.check", "Verifies the work, when asked to."),
        ("runScriptMode", "With `nonconcurrent`, the app runs in one workspace at a time."),
    ]),
    ..COMMON
};

/// Valid in Conductor, and not read by Workbay.
const UNUSED_TOP_KEYS: [&str; 15] = [
    "$schema",
    "bedrock_region",
    "claude_code_executable_path",
    "claude_provider",
    "codex_executable_path",
    "codex_provider",
    "enterprise_data_privacy",
    "git",
    "models",
    "opencode_executable_path",
    "prompts",
    "spotlight_testing",
    "ssh_key_path",
    "tool_approvals_enabled",
    "vertex_project_id",
];

/// Under `scripts.run`, one of these makes the table a single script.
pub const SCRIPT_KEYS: [&str; 4] = ["command", "enabled", "local", "cloud"];
const MAX_TIMEOUT: u32 = 24 * 60 * 60;

/// Other products use this file name too. Conductor's has a `scripts` object, and real ones carry
/// all sorts of extra keys.
fn conductor_json(reader: &mut Reader<'_>, merged: &mut Merged) {
    let Some(file) = reader.parse() else { return };
    let is_meant =
        |(key, node): &(String, Node)| node.is_table() && closest(key, &["scripts"]).is_some();
    if !matches!(&file.value, Value::Table(entries) if entries.iter().any(is_meant)) {
        return;
    }
    reader.warn_of_near_misses(&file);
    for (key, node) in reader.entries(&file, "scripts") {
        if ["setup", "run", "archive", "check"].contains(&key.as_str()) {
            reader.scripts_entry(key, node, merged);
        }
    }
    merged.run_mode = reader.field(&file, "runScriptMode", Reader::run_mode);
}

impl Reader<'_> {
    pub fn settings_toml(&mut self, document: &Node, merged: &mut Merged) {
        for (key, node) in self.table("the file", document) {
            match key.as_str() {
                "scripts" => {
                    for (key, node) in self.table(key, node) {
                        self.scripts_entry(key, node, merged);
                    }
                }
                "tasks" => self.run_scripts(node, merged),
                "environment_variables" | "environmentVariables" => self.variables(node, merged),
                "environment_variable_files" => merged.variable_files = self.lines(key, node),
                "file_include_globs" => {
                    let lines = self.one_or_many(key, node);
                    merged.include_globs = lines.map(|lines| lines.with(lines.value.join("\n")));
                }
                "ports" => self.ports(node, merged),
                "preview_urls" => merged.previews = self.previews(key, node),
                key if UNUSED_TOP_KEYS.contains(&key) => {}
                key if keys::under(&["scripts"]).contains(&key) => {
                    self.misplaced(key, node, &format!("did you mean `scripts.{key}`?"));
                }
                key => self.unknown(key, node, &keys::under(&[])),
            }
        }
    }

    fn misplaced(&mut self, key: &str, node: &Node, advice: &str) {
        self.warn(&node.key, format!("`{key}` is ignored here; {advice}"));
    }

    fn scripts_entry(&mut self, key: &str, node: &Node, merged: &mut Merged) {
        match key {
            "setup" => self.script(key, node, &mut merged.setup),
            "archive" => self.script(key, node, &mut merged.archive),
            "check" => self.script(key, node, &mut merged.check),
            "run" => self.run_scripts(node, merged),
            "run_mode" => merged.run_mode = self.run_mode(key, node),
            "auto_run_after_setup" => merged.auto_run = self.flag(key, node),
            key if keys::under(&[]).contains(&key) => {
                self.misplaced(key, node, "move it above `[scripts]`");
            }
            key => self.unknown(key, node, &keys::under(&["scripts"])),
        }
    }

    fn run_mode(&mut self, key: &str, node: &Node) -> Field<RunMode> {
        let text = self.text(key, node)?;
        match text.value.as_str() {
            "concurrent" => Some(text.with(RunMode::Concurrent)),
            "nonconcurrent" => Some(text.with(RunMode::Nonconcurrent)),
            _ => self.wrong(key, node, "\"concurrent\" or \"nonconcurrent\""),
        }
    }

    /// A command, or a table of the keys that every script has.
    fn script(&mut self, key: &str, node: &Node, fields: &mut ScriptFields) {
        let Value::Table(entries) = &node.value else {
            return overwrite(&mut fields.command, self.text(key, node));
        };
        for (key, node) in targets_last(entries) {
            if !self.script_entry(key, node, fields) {
                self.unknown(key, node, &SCRIPT_KEYS);
            }
        }
    }

    /// Says whether `key` is one that every script has.
    fn script_entry(&mut self, key: &str, node: &Node, fields: &mut ScriptFields) -> bool {
        match key {
            "command" => self.script(key, node, fields),
            "enabled" => overwrite(&mut fields.enabled, self.flag(key, node)),
            key if Target::NAMES.contains(&key) => {
                let command = self.text(key, node).filter(|_| key == self.machine.target.name());
                overwrite(&mut fields.command, command);
            }
            _ => return false,
        }
        true
    }

    fn run_scripts(&mut self, node: &Node, merged: &mut Merged) {
        let is_a_field =
            |(key, node): &(String, Node)| SCRIPT_KEYS.contains(&key.as_str()) && !node.is_table();
        match &node.value {
            Value::Table(entries) if !entries.iter().any(is_a_field) => {
                entries.iter().for_each(|(id, node)| self.run_fields(id, node, merged));
            }
            _ => self.run_fields(SINGLE_RUN_ID, node, merged),
        }
    }

    fn run_fields(&mut self, id: &str, node: &Node, merged: &mut Merged) {
        let Some(fields) = self.run_script(id, node, merged) else { return };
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
            "args" => fields.args = self.list(key, node),
            "default" => fields.default = self.flag(key, node),
            "hide" => fields.hide = self.flag(key, node),
            "icon" => fields.icon = self.text(key, node),
            "available_in" => fields.available = self.available(key, node),
            "depends_on" => fields.depends_on = self.one_or_many(key, node),
            "ready" => self.ready(node, fields),
            "ready_timeout" => fields.ready_timeout = self.number(key, node, 0..=MAX_TIMEOUT),
            "stop_timeout" => fields.stop_timeout = self.number(key, node, 0..=MAX_TIMEOUT),
            "options" => {
                for (key, node) in self.table(key, node) {
                    match key.as_str() {
                        "cwd" => fields.cwd = self.text(key, node),
                        key => self.unknown(key, node, &["cwd"]),
                    }
                }
            }
            "cwd" => self.misplaced(key, node, "did you mean `options.cwd`?"),
            "run_mode" => self.misplaced(key, node, "did you mean `scripts.run_mode`?"),
            key if self.script_entry(key, node, &mut fields.script) => {}
            key => self.unknown(key, node, &keys::under(&["scripts", "run", "*"])),
        }
    }

    fn ready(&mut self, table: &Node, fields: &mut RunFields) {
        for (key, node) in self.table("ready", table) {
            let name = format!("ready.{key}");
            match key.as_str() {
                "http" => {
                    let is_path = |text: &str| {
                        text.starts_with('/') && text.bytes().all(|it| it.is_ascii_graphic())
                    };
                    fields.ready_http =
                        self.text(&name, node).and_then(|text| match is_path(&text.value) {
                            true => Some(text),
                            false => self.wrong(
                                &name,
                                node,
                                "a path on the script's own server, such as \"/health\"",
                            ),
                        });
                }
                "port" if matches!(node.value, Value::Number(_)) => {
                    _ = self.wrong::<()>(&name, node, "a name from `[ports]`")
                }
                "port" => fields.ready_port = self.text(&name, node),
                "log" => {
                    fields.ready_log = self.text(&name, node).and_then(|text| {
                        match regex_lite::Regex::new(&text.value) {
                            Ok(_) => Some(text),
                            Err(error) => {
                                self.wrong(&name, node, &format!("a regular expression ({error})"))
                            }
                        }
                    });
                }
                key => self.unknown(key, node, &["http", "port", "log"]),
            }
        }
    }

    fn available(&mut self, key: &str, node: &Node) -> Field<bool> {
        let targets = self.one_or_many(key, node).filter(|targets| !targets.value.is_empty())?;
        if targets.value.iter().any(|name| !Target::NAMES.contains(&name.as_str())) {
            return self.wrong(key, node, "\"local\", \"cloud\" or a list of them");
        }
        Some(targets.with(targets.value.iter().any(|name| name == self.machine.target.name())))
    }

    fn variables(&mut self, table: &Node, merged: &mut Merged) {
        for (name, node) in targets_last(self.table("environment_variables", table)) {
            if !(Target::NAMES.contains(&name.as_str()) && node.is_table()) {
                self.variable(name, node, &mut merged.variables);
            } else if name == self.machine.target.name() {
                for (name, node) in self.table(name, node) {
                    self.variable(name, node, &mut merged.variables);
                }
            }
        }
    }

    fn ports(&mut self, table: &Node, merged: &mut Merged) {
        for (name, node) in self.table("ports", table) {
            let key = format!("ports.{name}");
            if matches!(&node.value, Value::Number(port) if port.len() > 1) {
                self.fail(
                    &node.span,
                    format!("`{key}` must be an offset in the workspace's own ports, from 0 to 9"),
                );
            } else if let Some(offset) =
                self.number(&key, node, 0..=u32::from(PORTS_PER_WORKSPACE) - 1)
            {
                merged.ports.insert(variable_suffix(name), offset.with(Some(offset.value as u16)));
            }
        }
    }

    /// Tables with a `url`, or bare addresses.
    fn previews(&mut self, key: &str, node: &Node) -> Field<Vec<Preview>> {
        let items = match &node.value {
            Value::List(items) => &items[..],
            _ => std::slice::from_ref(node),
        };
        let previews = items.iter().filter_map(|item| {
            let Value::Table(entries) = &item.value else {
                return Some(Preview {
                    name: None,
                    url: self.url(key, item)?.value,
                    direct_url: None,
                });
            };
            for (key, node) in entries.iter().filter(|(key, _)| key != "name" && key != "url") {
                self.unknown(key, node, &["name", "url"]);
            }
            let name = self.field(item, "name", Self::text).map(|name| name.value);
            Some(Preview { name, url: self.field(item, "url", Self::url)?.value, direct_url: None })
        });
        let previews = previews.collect();
        self.set(node, previews)
    }
}

/// A value for one target beats the shared one, wherever it stands in the table.
fn targets_last(entries: &[(String, Node)]) -> impl Iterator<Item = &(String, Node)> {
    let is_target = |(key, _): &&(String, Node)| Target::NAMES.contains(&key.as_str());
    entries.iter().filter(move |entry| !is_target(entry)).chain(entries.iter().filter(is_target))
}
