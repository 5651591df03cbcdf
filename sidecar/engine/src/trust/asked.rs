//! What a checkout asks to run, piece by piece.

use workbay_protocol::{Origin, ScriptKey};
use workbay_settings::{Resolved, Source, parse_json, shell};
use workbay_toolchain::Needs;

/// What cannot go ahead while a piece is held.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    Script(ScriptKey),
    Variable(String),
    VariableFiles,
    Toolchains,
    AutoRun,
    /// The programs that git starts.
    Git,
    /// The repository's own agent files.
    Agents,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Asked {
    pub scope: Scope,
    pub title: String,
    pub text: String,
    pub origin: Origin,
    /// It has an override's command in it.
    pub is_private: bool,
    /// `text` is the whole of the file that `origin` names.
    pub is_file: bool,
}

impl Asked {
    pub(super) fn new(scope: Scope, title: &str, text: &str, origin: &Origin) -> Self {
        let (title, text, origin) = (title.to_owned(), text.to_owned(), origin.clone());
        Self { scope, title, text, origin, is_private: false, is_file: false }
    }

    /// The same for the same request, whichever file or line it is on. Approvals are stored by it.
    pub(super) fn key(&self) -> String {
        crate::files::digest_of(&format!("{}\0{}", self.title, self.text))
    }
}

pub(super) fn in_file(name: &str) -> Origin {
    Origin { source: name.to_owned(), line: None }
}

/// All but the user's own overrides and variables.
pub(super) fn by(resolved: &Resolved, checkout: &dyn Source, needs: &Needs) -> Vec<Asked> {
    let mut all = scripts(resolved, checkout);
    let settings = &resolved.settings;
    let shared = settings.variables.iter().map(|it| (Scope::Variable(it.name.clone()), it));
    let own = settings.run.iter().flat_map(|run| {
        run.variables.iter().map(|it| (Scope::Script(ScriptKey::Run(run.id.clone())), it))
    });
    for (scope, variable) in shared.chain(own).filter(|(_, it)| !Resolved::is_users_own(&it.origin))
    {
        let value = variable.value.as_deref().unwrap_or("(removed)");
        all.push(Asked::new(
            scope,
            &format!("Variable {}", variable.name),
            value,
            &variable.origin,
        ));
    }
    if let Some(files) = &resolved.variable_files {
        all.push(Asked::new(
            Scope::VariableFiles,
            "Variables from files",
            &files.names.join("\n"),
            &files.origin,
        ));
    }
    let auto_run = settings.entries.iter().find(|entry| entry.title == "auto_run_after_setup");
    if let Some((entry, script)) =
        auto_run.filter(|_| resolved.auto_run).zip(resolved.default_script())
    {
        all.push(Asked::new(Scope::AutoRun, "Started after setup", script.id(), &entry.origin));
    }
    all.retain(|asked| !asked.origin.is_override());

    for (file, text) in &needs.mise_files {
        all.push(Asked {
            is_file: true,
            ..Asked::new(Scope::Toolchains, "Configuration of mise", text, &in_file(file))
        });
    }
    for need in needs.tools.iter().filter(|need| !needs.mise_files.contains_key(&need.file)) {
        all.push(Asked::new(
            Scope::Toolchains,
            "Toolchain, installed if you lack it",
            &need.describe(),
            &in_file(&need.file),
        ));
    }
    all
}

fn scripts(resolved: &Resolved, checkout: &dyn Source) -> Vec<Asked> {
    let (settings, mut all) = (&resolved.settings, Vec::new());
    for (key, title, script) in [
        (ScriptKey::Setup, "Setup script, run in each new workspace", &settings.setup),
        (ScriptKey::Archive, "Archive script, run when a workspace is archived", &settings.archive),
        (ScriptKey::Check, "Check script", &settings.check),
    ] {
        let Some(script) = script else { continue };
        all.push(Asked::new(Scope::Script(key.clone()), title, &script.command, &script.origin));
        if key == ScriptKey::Setup && !script.origin.is_override() {
            all.extend(install_hooks(&script.command, checkout));
        }
    }
    for run in &settings.run {
        if let Some(origin) = run.origins.get("depends_on").filter(|_| !run.depends_on.is_empty()) {
            let (scope, title) = (
                Scope::Script(ScriptKey::Run(run.id.clone())),
                format!("Started before {}", run.id),
            );
            all.push(Asked::new(scope, &title, &run.depends_on.join(", "), origin));
        }
        // A file's `args` or `options.cwd` changes what even an override's command does.
        let shaping =
            ["command", "args", "options.cwd"].into_iter().filter_map(|key| run.origins.get(key));
        let Some(origin) = shaping.clone().find(|origin| !origin.is_override()) else { continue };
        let place = run.cwd.as_ref().map(|cwd| format!(", in {cwd}")).unwrap_or_default();
        let (scope, title) = (
            Scope::Script(ScriptKey::Run(run.id.clone())),
            format!("Run script {}{place}", run.id),
        );
        let is_private = shaping.clone().any(Origin::is_override);
        all.push(Asked { is_private, ..Asked::new(scope, &title, &run.script.command, origin) });
    }
    all
}

/// What an install runs by itself, and the package scripts that setup calls by name.
fn install_hooks(setup: &str, checkout: &dyn Source) -> Option<Asked> {
    let words: Vec<_> =
        shell::commands(setup).into_iter().flat_map(|command| command.words).collect();
    words.iter().find(|word| ["npm", "pnpm", "yarn", "bun"].contains(&word.as_str()))?;
    let package = parse_json(&checkout.file("package.json")?.text().ok()?);
    let is_run = |name: &str| {
        let stem = name.trim_start_matches("pre").trim_start_matches("post");
        ["install", "prepare", "pare", "publish"].contains(&stem) && name != "publish"
            || words.iter().any(|word| word == name || word == stem)
    };
    let hooks = package["scripts"].as_object()?.iter().filter(|(name, _)| is_run(name));
    let text: String = hooks
        .map(|(name, text)| format!("{name}: {}\n", text.as_str().unwrap_or_default()))
        .collect();
    let (scope, title) = (Scope::Script(ScriptKey::Setup), "Package scripts that setup runs");
    (!text.is_empty()).then(|| Asked::new(scope, title, &text, &in_file("package.json")))
}
