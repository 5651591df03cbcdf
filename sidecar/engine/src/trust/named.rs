//! The files in a checkout that its commands name.

use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use workbay_protocol::ScriptKey;
use workbay_settings::{Resolved, Source, shell};
use workbay_toolchain::Needs;

use super::asked::Scope;

/// A script may name further scripts, and those others.
const MAX_SCRIPTS_READ: usize = 50;
const MAX_FOLDERS: usize = 20;
/// Programs that read their commands from a file that is not named.
const RECIPES: [(&str, &[&str]); 3] = [
    ("make", &["GNUmakefile", "makefile", "Makefile"]),
    ("just", &["justfile", "Justfile", ".justfile"]),
    ("task", &["Taskfile.yml", "Taskfile.yaml"]),
];

/// By path in the checkout, each with what depends on it.
pub(super) type Named = IndexMap<String, Vec<Scope>>;

pub(super) fn files(resolved: &Resolved, needs: &Needs, checkout: &dyn Source) -> Named {
    let mut named = Named::new();
    let mut add = |path: String, scope: Scope| named.entry(path).or_default().push(scope);
    let settings = &resolved.settings;
    let own = [
        (ScriptKey::Setup, &settings.setup),
        (ScriptKey::Archive, &settings.archive),
        (ScriptKey::Check, &settings.check),
    ];
    let own = own.into_iter().filter_map(|(key, script)| Some((key, script.as_ref()?, None)));
    let runs = settings
        .run
        .iter()
        .map(|run| (ScriptKey::Run(run.id.clone()), &run.script, run.cwd.as_deref()));
    for (key, script, cwd) in own.chain(runs) {
        for path in in_command(&script.command, cwd.unwrap_or_default(), checkout) {
            add(path, Scope::Script(key.clone()));
        }
    }
    for variable in &settings.variables {
        for path in in_command(variable.value.as_deref().unwrap_or_default(), "", checkout) {
            add(path, Scope::Variable(variable.name.clone()));
        }
    }
    if let Some(files) = &resolved.variable_files {
        let beside = files.origin.source.rsplit_once('/').map_or("", |(folder, _)| folder);
        let paths =
            files.names.iter().flat_map(|name| [within(beside, name), within("", name)]).flatten();
        paths.filter(|path| checkout.has(path)).for_each(|path| add(path, Scope::VariableFiles));
    }
    for (file, text) in &needs.mise_files {
        let paths = in_command(text, "", checkout).into_iter().chain([file.clone()]);
        paths.for_each(|path| add(path, Scope::Toolchains));
    }
    named
}

/// Errs on the side of naming too much: any word that is a file's path counts.
pub(crate) fn in_command(command: &str, cwd: &str, checkout: &dyn Source) -> Vec<String> {
    let mut found = indexmap::IndexSet::new();
    let (mut texts, mut read) = (vec![(command.to_owned(), String::new())], 0);
    while let Some((text, beside)) = texts.pop() {
        let commands = shell::commands(&text);
        let mut folders = vec![String::new(), beside];
        folders.extend(within("", cwd));
        for command in &commands {
            if let [cd, to] = command.call()
                && cd == "cd"
                && folders.len() < MAX_FOLDERS
            {
                let last = folders.last().cloned().unwrap_or_default();
                folders.extend([within("", to), within(&last, to)].into_iter().flatten());
            }
        }
        folders.sort();
        folders.dedup();
        let quoted = commands.iter().flat_map(|command| &command.words).map(String::as_str);
        let pieces = text.split(|c: char| c.is_whitespace() || "\"'`;&|()<>=,:[]".contains(c));
        let recipes = RECIPES.iter().filter(|(program, _)| {
            commands.iter().any(|it| it.call().first().is_some_and(|p| p == program))
        });
        let words =
            quoted.chain(pieces).chain(recipes.flat_map(|(_, names)| names.iter().copied()));
        for word in words.collect::<indexmap::IndexSet<_>>() {
            for path in folders.iter().filter_map(|folder| within(folder, word)) {
                if checkout.has(&path) && found.insert(path.clone()) && read < MAX_SCRIPTS_READ {
                    read += 1;
                    let beside = path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
                    texts.extend(script_text(&path, checkout).map(|text| (text, beside)));
                }
            }
        }
    }
    found.into_iter().collect()
}

/// If it is a shell script.
pub(super) fn script_text(path: &str, checkout: &dyn Source) -> Option<String> {
    let extension = Path::new(path).extension();
    let is_named_so = extension.is_some_and(|it| it == "sh" || it == "bash" || it == "zsh");
    let text = checkout.file(path).filter(|_| is_named_so || extension.is_none())?.text().ok()?;
    let has_shebang =
        text.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains("sh"));
    (is_named_so || has_shebang).then_some(text)
}

/// `word` as a path from the top, with a leading `$VARIABLE/` or `/` taken for `folder`.
fn within(folder: &str, word: &str) -> Option<String> {
    let word = if word.starts_with('$') {
        word.split_once('/').map_or("", |(_, rest)| rest)
    } else {
        word
    };
    let mut path = PathBuf::new();
    for part in Path::new(folder).components().chain(Path::new(word).components()) {
        match part {
            Component::Normal(name) => path.push(name),
            Component::ParentDir if !path.pop() => return None,
            _ => {}
        }
    }
    path.into_os_string().into_string().ok()
}
