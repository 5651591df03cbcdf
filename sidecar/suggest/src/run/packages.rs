//! The scripts of `package.json` files, and the commands that call them.

use workbay_settings::shell;

use super::Candidate;
use crate::project::{Project, join};

const MAIN_SCRIPTS: [&str; 5] = ["dev", "develop", "start:dev", "serve", "start"];
const MANAGERS: [&str; 5] = ["npm", "pnpm", "yarn", "bun", "deno"];

pub(super) fn candidates(project: &Project<'_>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    let mut top_starts_the_rest = false;
    for folder in project.folders.iter().filter(|folder| project.has(folder, "package.json")) {
        let package = project.package(folder);
        let Some(scripts) = package["scripts"].as_object() else { continue };
        let candidate = |id: &str, name: &str| {
            let call = format!("{} run {}", project.node_manager(folder), shell::quote(name));
            Candidate::serving(project, folder, id, &call, "package.json")
        };
        let main = MAIN_SCRIPTS.iter().find(|name| scripts.contains_key(**name));
        let main = main.and_then(|name| candidate(name.trim_start_matches("start:"), name));
        // What starts several servers at once, as turbo does, cannot give each its own port.
        let is_split = !main.as_ref().is_some_and(|main| main.is_sure);
        let parts = scripts.keys().filter(|name| is_split && name.starts_with("dev:"));
        let mut found: Vec<_> =
            main.into_iter().chain(parts.filter_map(|n| candidate(n, n))).collect();
        // The first becomes the default, and a page is what people want to open.
        found.sort_by_key(|candidate| candidate.command.contains("PORT="));
        found.iter_mut().for_each(|candidate| candidate.is_sure &= !top_starts_the_rest);
        top_starts_the_rest |= folder.is_empty() && found.iter().any(|candidate| candidate.is_sure);
        candidates.extend(found);
        candidates
            .extend(scripts.get("storybook").and_then(|_| candidate("storybook", "storybook")));
    }
    candidates
}

/// A command that runs a package's script.
pub(super) struct ScriptCall {
    pub manager: &'static str,
    pub folder: String,
    pub name: String,
    pub script: String,
    /// What it passes on to the script.
    pub arguments: Vec<String>,
    /// What follows goes to the script without a further `--`.
    pub passes_on: bool,
}

impl ScriptCall {
    pub fn of(project: &Project<'_>, folder: &str, words: &[String]) -> Option<Self> {
        let manager = MANAGERS.into_iter().find(|name| words.first().is_some_and(|w| w == name))?;
        let split_option =
            |word: &String| match word.split_once('=').filter(|_| word.starts_with("--")) {
                Some((option, value)) => vec![option.to_owned(), value.to_owned()],
                None => vec![word.clone()],
            };
        let mut words = words[1..].iter().flat_map(split_option);
        let (mut folder, mut name, mut passes_on) = (folder.to_owned(), None, false);
        while !passes_on && let Some(word) = words.next() {
            match word.as_str() {
                "--" => passes_on = true,
                "run" | "run-script" | "task" | "--silent" | "-s" => {}
                "--prefix" | "-C" | "--dir" | "--cwd" => folder = join(&folder, &words.next()?),
                "--workspace" | "-w" | "--filter" | "-F" | "workspace" => {
                    folder = member(project, &words.next()?)?;
                }
                _ if word.starts_with('-') || name.is_some() => return None,
                _ => (name, passes_on) = (Some(word), manager != "npm"),
            }
        }
        let name = name?;
        let script = match manager {
            "deno" => ["deno.json", "deno.jsonc"].iter().find_map(|file| {
                project.json(&folder, file)["tasks"][&name].as_str().map(str::to_owned)
            })?,
            _ => project.package(&folder)["scripts"][&name].as_str()?.to_owned(),
        };
        Some(Self { manager, folder, name, script, arguments: words.collect(), passes_on })
    }
}

fn member(project: &Project<'_>, wanted: &str) -> Option<String> {
    let is_it = |folder: &&String| {
        let package = project.package(folder);
        let name = package["name"].as_str().unwrap_or_default();
        **folder == join("", wanted) || name == wanted || name.ends_with(&format!("/{wanted}"))
    };
    project.folders.iter().find(is_it).cloned()
}
