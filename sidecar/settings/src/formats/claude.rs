//! `.claude/launch.json`

use super::Format;
use crate::{
    Server,
    document::Node,
    merged::{Field, Kind, Merged},
    reader::Reader,
    shell,
};

pub(crate) static FORMAT: Format = Format {
    read,
    is_fallback: true,
    supplies: &[Kind::Run],
    copies_its_own_files: false,
    variables: &[],
    keys: Some(&[
        ("version", ""),
        ("configurations", "Run scripts. Each is told its port in `$PORT`."),
        ("configurations.name", "The run script's id."),
        ("configurations.runtimeExecutable", "The program to start."),
        ("configurations.runtimeArgs", "Its arguments."),
        ("configurations.program", "A script for `node` to run."),
        ("configurations.args", "The script's arguments."),
        ("configurations.cwd", "The folder that it runs in, from the workspace's."),
        ("configurations.env", "Variables for this script alone."),
        ("configurations.port", "The port that it listens on by itself. Default: 3000."),
        ("configurations.autoPort", "`false` keeps `port`, in place of one of the workspace's."),
        ("configurations.url", "The page to open."),
    ]),
};

const DEFAULT_PORT: u16 = 3000;
const FOLDER: &str = "${workspaceFolder}";

fn read(reader: &mut Reader<'_>, merged: &mut Merged) {
    let Some(file) = reader.document() else { return };
    let mut servers = 0;
    for node in reader.tables(&file, "configurations") {
        let Some(command) = command(reader, node) else {
            // One with only an address opens a server that something else starts.
            if node.get("url").is_none() {
                reader.warn(
                    &(node.span.start..node.span.start + 1),
                    "this has no `runtimeExecutable` or `program` to run".to_owned(),
                );
            }
            continue;
        };
        let Some(run) = reader.named_run_script("server", node, merged) else { continue };
        run.script.command = Some(command);
        let cwd = reader.field(node, "cwd", Reader::text);
        run.cwd = cwd.map(|cwd| cwd.with(cwd.value.replace(FOLDER, "${WORKBAY_WORKSPACE_PATH}")));
        for (name, value) in reader.entries(node, "env") {
            reader.variable(name, value, &mut run.variables);
        }
        run.server = reader.next_offset(node, &mut servers).map(|offset| Server {
            offset,
            declared: Some(
                reader.field(node, "port", Reader::port).map_or(DEFAULT_PORT, |p| p.value),
            ),
            insists: reader.field(node, "autoPort", Reader::flag).is_some_and(|auto| !auto.value),
            port_variables: &["PORT"],
            is_service: false,
            url: reader.field(node, "url", Reader::url).map(|url| url.value),
        });
    }
}

fn command(reader: &mut Reader<'_>, node: &Node) -> Field<String> {
    let runtime = reader.field(node, "runtimeExecutable", Reader::text);
    let program = reader.field(node, "program", Reader::text);
    let [runtime_args, args] = ["runtimeArgs", "args"].map(|key| {
        reader.field(node, key, Reader::list).map(|list| list.value).unwrap_or_default()
    });
    let text = |set: &Field<String>| set.as_ref().map(|set| set.value.trim().to_owned());
    let words = [text(&runtime).unwrap_or_else(|| "node".to_owned())].into_iter();
    let words = words.chain(runtime_args).chain(text(&program)).chain(args);
    let command = words.map(|word| quote(&word)).collect::<Vec<_>>().join(" ");
    runtime.or(program).map(|set| set.with(command))
}

fn quote(word: &str) -> String {
    if !word.contains(FOLDER) {
        return shell::quote(word);
    }
    let parts =
        word.split(FOLDER).map(|p| if p.is_empty() { String::new() } else { shell::quote(p) });
    parts.collect::<Vec<_>>().join("\"$WORKBAY_WORKSPACE_PATH\"")
}
