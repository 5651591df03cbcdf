//! `.codex/environments/environment.toml`

use std::collections::HashSet;

use super::Format;
use crate::{
    document::Node,
    merged::{Field, Kind, Merged},
    reader::Reader,
};

pub(crate) static FORMAT: Format = Format {
    read,
    is_fallback: true,
    supplies: &[Kind::Setup, Kind::Archive, Kind::Run],
    copies_its_own_files: true,
    variables: &[
        ("CODEX_SOURCE_TREE_PATH", "WORKBAY_ROOT_PATH"),
        ("CODEX_WORKTREE_PATH", "WORKBAY_WORKSPACE_PATH"),
    ],
    keys: Some(&[
        ("version", ""),
        ("name", ""),
        ("setup", "Prepares each new workspace."),
        ("cleanup", "Cleans up before a workspace is archived."),
        ("setup.script", "The shell command."),
        ("cleanup.script", "The shell command."),
        ("setup.*.script", "The shell command on `darwin`, `linux` or `win32`."),
        ("cleanup.*.script", "The shell command on `darwin`, `linux` or `win32`."),
        ("actions", "Run scripts."),
        ("actions.name", "The run script's id."),
        ("actions.command", "The shell command."),
        ("actions.icon", "`run`, `test`, `debug` or `tool`. The first `run` is the default."),
        ("actions.platform", "Limits it to `darwin`, `linux` or `win32`."),
    ]),
};

const PLATFORMS: [(&str, &str); 3] =
    [("darwin", "macos"), ("linux", "linux"), ("win32", "windows")];

fn read(reader: &mut Reader<'_>, merged: &mut Merged) {
    let Some(file) = reader.document() else { return };
    let here =
        PLATFORMS.iter().find(|(_, os)| *os == reader.machine.os).map_or("", |(name, _)| name);
    merged.setup.command = script(reader, &file, "setup", here);
    merged.archive.command = script(reader, &file, "cleanup", here);

    let actions = reader.tables(&file, "actions").into_iter().map(|node| {
        let name = reader.field(node, "name", Reader::text).map(|name| name.value);
        let platform = reader.field(node, "platform", |r, key, node| {
            r.choice(key, node, &PLATFORMS.map(|(name, _)| name))
        });
        (node, name, platform.map(|platform| platform.with(platform.value == here)))
    });
    let actions: Vec<_> = actions.collect();
    // Of the variants that share a name, the one for this platform wins, then the one for any.
    let fit = |available: &Field<bool>| available.as_ref().map(|set| set.value);
    let fits: HashSet<_> = actions.iter().map(|(_, name, a)| (name.clone(), fit(a))).collect();
    for (node, name, available) in actions {
        let better = match fit(&available) {
            Some(true) => &[][..],
            None => &[Some(true)],
            Some(false) => &[Some(true), None],
        };
        if better.iter().any(|fit| fits.contains(&(name.clone(), *fit))) {
            continue;
        }
        let Some(run) = reader.named_run_script("action", node, merged) else { continue };
        let icon = reader.field(node, "icon", Reader::text);
        run.script.command = reader.field(node, "command", Reader::text);
        run.default = icon.as_ref().filter(|icon| icon.value == "run").map(|icon| icon.with(true));
        run.icon = icon.map(|icon| icon.with(lucide_name(&icon.value).to_owned()));
        run.available = available;
    }
}

fn script(reader: &mut Reader<'_>, file: &Node, key: &str, platform: &str) -> Field<String> {
    let table = reader.section(file, key)?;
    let own = reader.section(table, platform).and_then(|t| reader.field(t, "script", Reader::text));
    own.or(reader.field(table, "script", Reader::text))
}

fn lucide_name(icon: &str) -> &str {
    match icon {
        "run" => "play",
        "test" => "test-tube",
        "debug" => "bug",
        "tool" => "wrench",
        other => other,
    }
}
