//! `.superset/config.json`, the local file that replaces or wraps its lists, and the scripts
//! beside them that stand in for a list.

use super::{Format, SINGLE_RUN_ID};
use crate::{
    document::{Node, Value},
    layer::Layer,
    merged::{Field, Kind, Merged, overwrite},
    reader::Reader,
    shell,
};

pub(crate) const SHARED: &str = ".superset/config.json";
pub(crate) const LOCAL: &str = ".superset/config.local.json";

pub(crate) static FORMAT: Format = Format {
    read,
    is_fallback: true,
    supplies: &[Kind::Setup, Kind::Archive, Kind::Run],
    copies_its_own_files: true,
    variables: &[
        ("SUPERSET_ROOT_PATH", "WORKBAY_ROOT_PATH"),
        ("SUPERSET_WORKSPACE_ID", "WORKBAY_WORKSPACE_ID"),
        ("SUPERSET_WORKSPACE_NAME", "WORKBAY_WORKSPACE_NAME"),
        ("SUPERSET_WORKSPACE_PATH", "WORKBAY_WORKSPACE_PATH"),
    ],
    keys: Some(&[
        ("setup", "Commands that prepare each new workspace, joined with `&&`."),
        ("teardown", "Commands that clean up before a workspace is archived."),
        ("run", "Commands that start the app."),
        ("cwd", "The folder that they run in, from the workspace's."),
        ("*.before", "Commands to run before those of config.json."),
        ("*.after", "Commands to run after those of config.json."),
    ]),
};

fn read(reader: &mut Reader<'_>, merged: &mut Merged) {
    let (mut lists, mut cwd) = ([("setup", None), ("teardown", None), ("run", None)], None);
    for name in [SHARED, LOCAL] {
        reader.layer = Layer::named(name);
        let Some(file) = reader.document() else { continue };
        overwrite(&mut cwd, reader.field(&file, "cwd", Reader::text));
        for (key, list) in &mut lists {
            if let Some(node) = file.get(key).filter(|node| !matches!(node.value, Value::Null)) {
                *list = changed(reader, key, node, list.take());
            }
        }
    }
    let [setup, teardown, run] = lists.map(|(key, list)| match list {
        Some(steps) => {
            let enter = cwd.iter().filter(|_| key != "run");
            let enter: String =
                enter.map(|dir| format!("cd {} || exit\n", shell::quote(&dir.value))).collect();
            (Some(steps.with(enter + &joined(&steps.value))), cwd.clone())
        }
        None => (script_file(reader, key), None),
    });
    (merged.setup.command, merged.archive.command) = (setup.0, teardown.0);
    if let (Some(command), cwd) = run
        && let Some(run) = reader.run_script(SINGLE_RUN_ID, &Node::new(Value::Null), merged)
    {
        (run.script.command, run.cwd) = (Some(command), cwd);
    }
}

fn changed(
    reader: &mut Reader<'_>,
    key: &str,
    node: &Node,
    lower: Field<Vec<String>>,
) -> Field<Vec<String>> {
    if !node.is_table() {
        return reader.steps(key, node);
    }
    let [before, after] = ["before", "after"].map(|key| reader.field(node, key, Reader::steps));
    let steps: Vec<_> =
        [before, lower, after].into_iter().flatten().flat_map(|s| s.value).collect();
    reader.set(node, steps).filter(|steps| !steps.value.is_empty())
}

/// As Superset joins them, so that an `||` in one reaches as far as it does there.
fn joined(steps: &[String]) -> String {
    let closed = |step: &String| match steps.len() > 1 && shell::is_open_ended(step) {
        true => format!("{{ {step}\n}}"),
        false => step.clone(),
    };
    steps.iter().map(closed).collect::<Vec<_>>().join(" && ")
}

fn script_file(reader: &mut Reader<'_>, key: &str) -> Field<String> {
    let name = format!(".superset/{key}.sh");
    reader.layer = Layer::named(&name);
    let path = reader.path_beside_file(&name)?;
    reader.set(&Node::new(Value::Null), format!("bash {path}"))
}
