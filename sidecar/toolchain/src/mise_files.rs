//! mise's own configuration in a checkout.

use workbay_settings::Source;

/// Those that always count, the one that wins first. The files in `conf.d` come after the TOML ones.
const USUAL: [&str; 12] = [
    "mise.local.toml",
    ".mise.local.toml",
    "mise/config.local.toml",
    ".mise/config.local.toml",
    ".config/mise.local.toml",
    ".config/mise/config.local.toml",
    "mise.toml",
    ".mise.toml",
    "mise/config.toml",
    ".mise/config.toml",
    ".config/mise.toml",
    ".config/mise/config.toml",
];
const OWN_FOLDERS: [&str; 3] = ["mise", ".mise", ".config/mise"];
const TOOL_VERSIONS: &str = ".tool-versions";

/// Every file that mise may load, the one that wins first, and whether it does so in any
/// environment. `top` has the names at the top of the checkout.
pub(crate) fn find(checkout: &dyn Source, top: &[String]) -> Vec<(String, bool)> {
    let inside = |folder: &str| -> Vec<String> {
        let may_exist = top.iter().any(|name| folder.split('/').next() == Some(name));
        let names = if may_exist { checkout.names_in(folder) } else { Vec::new() };
        names.iter().map(|name| format!("{folder}/{name}")).collect()
    };
    let is_named = |path: &String| {
        ["mise", ".mise", ".rtx", ".config/mise."].iter().any(|it| path.starts_with(it))
    };
    let mut found: Vec<_> = top.iter().cloned().chain(inside(".config")).filter(is_named).collect();
    for folder in OWN_FOLDERS {
        found.extend(inside(folder).into_iter().chain(inside(&format!("{folder}/conf.d"))));
    }
    found.retain(|path| path.ends_with(".toml"));
    found.extend(top.iter().filter(|name| *name == TOOL_VERSIONS).cloned());

    let rank = |path: &str| {
        let others = [path.contains("/conf.d/"), path == TOOL_VERSIONS];
        USUAL.iter().map(|name| *name == path).chain(others).position(|is_it| is_it)
    };
    found.sort_by(|a, b| rank(a).cmp(&rank(b)).then(b.cmp(a)));
    found.into_iter().map(|path| (path.clone(), rank(&path).is_some())).collect()
}

/// What one of them says.
#[derive(Default)]
pub(crate) struct Config {
    /// Each with its versions.
    pub tools: Vec<(String, Vec<String>)>,
    /// The dotenv files and scripts that its `[env]` reads.
    pub inputs: Vec<String>,
}

impl Config {
    /// What is wrong with a broken one is for mise to say.
    pub fn read(name: &str, text: &str) -> Self {
        if name == TOOL_VERSIONS {
            let entry = |line: &str| {
                let mut words = line.split('#').next()?.split_whitespace().map(str::to_owned);
                Some((words.next()?, words.collect()))
            };
            return Self { tools: text.lines().filter_map(entry).collect(), ..Self::default() };
        }
        let config: toml::Table = text.parse().unwrap_or_default();
        let tools = config.get("tools").and_then(toml::Value::as_table).into_iter().flatten();
        let directives =
            config.get("env").into_iter().flat_map(items).filter_map(|env| env.get("_"));
        let inputs = directives.flat_map(|it| [it.get("file"), it.get("source")]).flatten();
        Self {
            tools: tools.map(|(name, entry)| (name.clone(), strings(entry, "version"))).collect(),
            inputs: inputs.flat_map(|entry| strings(entry, "path")).collect(),
        }
    }
}

fn items(value: &toml::Value) -> &[toml::Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// From a string, a table with it under `key`, or a list of either.
fn strings(entry: &toml::Value, key: &str) -> Vec<String> {
    let string = |item: &toml::Value| Some(item.get(key).unwrap_or(item).as_str()?.to_owned());
    items(entry).iter().filter_map(string).collect()
}
