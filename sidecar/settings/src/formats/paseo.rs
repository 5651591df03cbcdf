//! `paseo.json`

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
    supplies: &[Kind::Setup, Kind::Archive, Kind::Run],
    copies_its_own_files: true,
    variables: &[
        ("PASEO_SOURCE_CHECKOUT_PATH", "WORKBAY_ROOT_PATH"),
        ("PASEO_ROOT_PATH", "WORKBAY_ROOT_PATH"),
        ("PASEO_WORKTREE_PATH", "WORKBAY_WORKSPACE_PATH"),
        ("PASEO_BRANCH_NAME", "WORKBAY_BRANCH"),
        ("PASEO_WORKTREE_PORT", "WORKBAY_PORT"),
    ],
    keys: Some(&[
        ("worktree", "What happens to each workspace."),
        ("worktree.setup", "Prepares each new workspace. Each of a list has a shell of its own."),
        ("worktree.teardown", "Cleans up before a workspace is archived."),
        ("worktree.terminals", "Further run scripts."),
        ("worktree.terminals.name", "The run script's id."),
        ("worktree.terminals.command", "The shell command."),
        ("worktree.servicePorts", ""),
        ("scripts", "Run scripts, by id."),
        ("scripts.*.command", "The shell command."),
        ("scripts.*.type", "A `service` gets a port of its own, in `$PASEO_PORT`."),
        ("scripts.*.port", "A fixed port for a service, in place of one of the workspace's."),
    ]),
};

fn read(reader: &mut Reader<'_>, merged: &mut Merged) {
    let Some(file) = reader.document() else { return };
    let mut services = 0;
    for (id, node) in reader.entries(&file, "scripts") {
        let Some(run) = reader.run_script(id, node, merged) else { continue };
        if !node.is_table() {
            run.script.command = reader.text(id, node);
            continue;
        }
        run.script.command = reader.field(node, "command", Reader::text);
        let kind =
            reader.field(node, "type", |r, key, node| r.choice(key, node, &["service", "script"]));
        if kind.is_some_and(|kind| kind.value == "service") {
            run.default = reader.set(node, true).filter(|_| services == 0);
            run.server = reader.next_offset(node, &mut services).map(|offset| Server {
                offset,
                declared: reader.field(node, "port", Reader::port).map(|port| port.value),
                insists: true,
                port_variables: &["PASEO_PORT"],
                is_service: true,
                url: None,
            });
        }
    }

    let Some(worktree) = reader.section(&file, "worktree") else { return };
    merged.setup.command = reader.field(worktree, "setup", each_in_its_own_shell);
    merged.archive.command = reader.field(worktree, "teardown", each_in_its_own_shell);
    for node in reader.tables(worktree, "terminals") {
        let command = reader.field(node, "command", Reader::text);
        if let Some(run) = reader.named_run_script("terminal", node, merged) {
            run.script.command = command;
        }
    }
}

fn each_in_its_own_shell(reader: &mut Reader<'_>, key: &str, node: &Node) -> Field<String> {
    let steps = reader.steps(key, node)?;
    let apart =
        |step: &String| format!("( {step}{})", if shell::is_open_ended(step) { "\n" } else { " " });
    Some(steps.with(match &steps.value[..] {
        [only] => only.clone(),
        all => all.iter().map(apart).collect::<Vec<_>>().join(" &&\n"),
    }))
}
