//! `.cursor/worktrees.json`

use super::Format;
use crate::{
    document::{Node, Value},
    merged::{Field, Kind, Merged},
    reader::Reader,
    shell,
};

pub(crate) static FORMAT: Format = Format {
    read,
    is_fallback: true,
    supplies: &[Kind::Setup],
    copies_its_own_files: true,
    variables: &[("ROOT_WORKTREE_PATH", "WORKBAY_ROOT_PATH")],
    keys: Some(&[
        ("setup-worktree", "A list of commands, or the path of a script from `.cursor`."),
        ("setup-worktree-unix", "Takes the place of `setup-worktree` on macOS and Linux."),
        ("setup-worktree-windows", "Takes the place of `setup-worktree` on Windows."),
    ]),
};

fn read(reader: &mut Reader<'_>, merged: &mut Merged) {
    let Some(file) = reader.document() else { return };
    let system = if reader.machine.os == "windows" { "windows" } else { "unix" };
    let own = reader.field(&file, &format!("setup-worktree-{system}"), setup);
    merged.setup.command = own.or_else(|| reader.field(&file, "setup-worktree", setup));
}

fn setup(reader: &mut Reader<'_>, key: &str, node: &Node) -> Field<String> {
    if let Value::Text(_) = node.value {
        let name = reader.text(key, node)?;
        if name.value.contains(' ') && !name.value.contains(['.', '/']) {
            reader.warn(
                &node.span,
                format!("a string in `{key}` is a script's path; put a command in a list"),
            );
        }
        let path = reader.path_beside_file(&format!(".cursor/{}", name.value.trim()))?;
        return Some(name.with(format!("if [ -x {path} ]; then {path}; else bash {path}; fi")));
    }
    // Real files count on `source` carrying over to the next command, and on `cd` not doing so.
    let list = reader.steps(key, node)?;
    let mut steps: Vec<&str> = Vec::new();
    for step in &list.value {
        if steps.last().is_some_and(|last| may_change_folder(last)) {
            steps.push("cd \"$WORKBAY_WORKSPACE_PATH\"");
        }
        steps.push(step);
    }
    Some(list.with(shell::in_sequence(&steps)))
}

fn may_change_folder(step: &str) -> bool {
    let moves =
        |program: &String| ["cd", "pushd", "source", ".", "eval"].contains(&program.as_str());
    shell::commands(step).iter().any(|command| command.call().first().is_some_and(moves))
}
