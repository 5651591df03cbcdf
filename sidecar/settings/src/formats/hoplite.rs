//! `.hoplite/settings.json`

use std::ops::RangeInclusive;

use super::{Format, SINGLE_RUN_ID};
use crate::{
    Server,
    document::{Node, Value},
    merged::{Field, Kind, Merged, ScriptFields},
    reader::Reader,
    servers::variable_suffix,
};

pub(crate) static FORMAT: Format = Format {
    read,
    is_fallback: true,
    supplies: &Kind::ALL,
    copies_its_own_files: false,
    variables: &[("HOPLITE_PREVIEW_PORT", "WORKBAY_PORT")],
    keys: Some(&[
        ("version", ""),
        ("services", ""),
        ("mcpServers", ""),
        ("ports", "The ports that the scripts listen on."),
        (
            "ports.preview",
            "The port to open when the run script listens on several. Default: 3000.",
        ),
        (
            "ports.additional",
            "Each name gets one of the workspace's ports: `$WORKBAY_PORT_<NAME>`.",
        ),
        ("scripts", "The commands for a workspace."),
        ("scripts.setup", "Prepares each new workspace."),
        ("scripts.run", "Starts the app, which is told its port in `$PORT`."),
        ("scripts.archive", "Cleans up before a workspace is archived."),
        ("scripts.check", "Verifies the work, when asked to."),
        ("scripts.diagnostics", ""),
        ("scripts.*.command", "The shell command, or null for none."),
        ("scripts.*.enabled", "`false` switches the script off."),
    ]),
};

const DEFAULT_PREVIEW_PORT: u16 = 3000;
const ALLOWED_PORTS: RangeInclusive<u16> = 3000..=9999;

fn read(reader: &mut Reader<'_>, merged: &mut Merged) {
    let Some(file) = reader.document() else { return };
    let ports = reader.section(&file, "ports");
    let preview = ports.and_then(|ports| port(reader, "preview", ports.get("preview")?));
    // An empty list is written for none.
    let additional = ports.and_then(|ports| ports.get("additional"));
    let additional = additional.filter(|n| !matches!(&n.value, Value::List(l) if l.is_empty()));
    for (name, node) in additional.map_or(&[][..], |node| reader.table("additional", node)) {
        let declared = port(reader, name, node.get("port").unwrap_or(node));
        merged.ports.extend(declared.map(|set| (variable_suffix(name), set.with(None))));
    }

    let Some(scripts) = reader.section(&file, "scripts") else { return };
    merged.setup = script(reader, scripts, "setup");
    merged.archive = script(reader, scripts, "archive");
    merged.check = script(reader, scripts, "check");
    let script = script(reader, scripts, "run");
    if let Some(run) = scripts.get("run").and_then(|n| reader.run_script(SINGLE_RUN_ID, n, merged))
    {
        run.script = script;
        run.server = Some(Server {
            declared: Some(preview.map_or(DEFAULT_PREVIEW_PORT, |set| set.value)),
            port_variables: &["PORT", "HOPLITE_PREVIEW_PORT"],
            ..Server::default()
        });
    }
}

fn port(reader: &mut Reader<'_>, key: &str, node: &Node) -> Field<u16> {
    let port = reader.port(key, node)?;
    if !ALLOWED_PORTS.contains(&port.value) {
        reader.warn(&node.span, "Hoplite takes only ports from 3000 to 9999".to_owned());
    }
    Some(port)
}

fn script(reader: &mut Reader<'_>, scripts: &Node, key: &str) -> ScriptFields {
    match scripts.get(key) {
        Some(node) if node.is_table() => ScriptFields {
            command: reader.field(node, "command", Reader::text),
            enabled: reader.field(node, "enabled", Reader::flag),
        },
        _ => ScriptFields { command: reader.field(scripts, key, Reader::text), enabled: None },
    }
}
