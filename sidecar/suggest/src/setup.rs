//! Install commands, from lockfiles and manifests.

use workbay_protocol::{Suggestion, SuggestionKind};

use crate::{
    project::{Project, join, step_in},
    suggestion,
};

/// A file that tells how an ecosystem's dependencies are installed.
struct Marker {
    ecosystem: &'static str,
    /// A name, or an ending after `*`.
    file: &'static str,
    /// It fixes the versions, so a change to it calls for another install.
    locks: bool,
    command: &'static str,
}

const fn lockfile(ecosystem: &'static str, file: &'static str, command: &'static str) -> Marker {
    Marker { ecosystem, file, locks: true, command }
}

const fn manifest(ecosystem: &'static str, file: &'static str, command: &'static str) -> Marker {
    Marker { ecosystem, file, locks: false, command }
}

const CLEAN_NPM_INSTALL: &str = "npm ci";

/// In a folder, the first of each ecosystem counts.
const MARKERS: [Marker; 40] = [
    lockfile("node", "pnpm-lock.yaml", "{node} install"),
    lockfile("node", "bun.lock", "{node} install"),
    lockfile("node", "bun.lockb", "{node} install"),
    lockfile("node", "yarn.lock", "{node} install"),
    lockfile("node", "package-lock.json", "{node} install"),
    lockfile("node", "npm-shrinkwrap.json", "{node} install"),
    lockfile("node", "deno.lock", "deno install"),
    manifest("node", "package.json", "{node} install"),
    manifest("node", "deno.json", "deno install"),
    lockfile("python", "poetry.lock", "poetry install"),
    lockfile("python", "pdm.lock", "pdm install"),
    lockfile("python", "uv.lock", "uv sync"),
    lockfile("python", "Pipfile.lock", "pipenv sync --dev"),
    manifest("python", "Pipfile", "pipenv install --dev"),
    lockfile(
        "python",
        "requirements.txt",
        "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
    ),
    manifest("python", "pyproject.toml", "uv sync"),
    lockfile("rust", "Cargo.lock", "cargo fetch"),
    manifest("rust", "Cargo.toml", "cargo fetch"),
    lockfile("go", "go.sum", "go mod download"),
    manifest("go", "go.mod", "go mod download"),
    lockfile("ruby", "Gemfile.lock", "bundle install"),
    manifest("ruby", "Gemfile", "bundle install"),
    lockfile("php", "composer.lock", "composer install"),
    manifest("php", "composer.json", "composer install"),
    lockfile("elixir", "mix.lock", "mix deps.get"),
    manifest("elixir", "mix.exs", "mix deps.get"),
    lockfile("dart", "pubspec.lock", "{dart} pub get"),
    manifest("dart", "pubspec.yaml", "{dart} pub get"),
    lockfile("swift", "Package.resolved", "swift package resolve"),
    manifest("swift", "Package.swift", "swift package resolve"),
    lockfile("pods", "Podfile.lock", "pod install"),
    manifest("java", "pom.xml", "{maven} dependency:resolve"),
    lockfile("java", "gradle.lockfile", "{gradle} classes"),
    manifest("java", "build.gradle.kts", "{gradle} classes"),
    manifest("java", "build.gradle", "{gradle} classes"),
    lockfile("dotnet", "packages.lock.json", "dotnet restore"),
    manifest("dotnet", "*.sln", "dotnet restore"),
    manifest("dotnet", "*.slnx", "dotnet restore"),
    manifest("dotnet", "*.csproj", "dotnet restore"),
    manifest("dotnet", "*.fsproj", "dotnet restore"),
];

impl Marker {
    fn is(&self, name: &str) -> bool {
        self.file.strip_prefix('*').map_or(self.file == name, |ending| name.ends_with(ending))
    }

    fn find(&self, project: &Project<'_>, folder: &str) -> Option<String> {
        if !self.file.starts_with('*') {
            return project.has(folder, self.file).then(|| join(folder, self.file));
        }
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let inside = project.files.range(prefix.clone()..).map_while(|p| p.strip_prefix(&prefix));
        inside
            .filter(|name| self.is(name))
            .find(|name| !name.contains('/'))
            .map(|name| join(folder, name))
    }
}

pub fn is_lockfile(name: &str) -> bool {
    MARKERS.iter().any(|marker| marker.locks && marker.file == name)
}

pub(crate) fn is_marker(name: &str) -> bool {
    MARKERS.iter().any(|marker| marker.is(name))
}

/// `npm ci` would delete a `node_modules` that was copied in.
pub(crate) fn incremental(step: &str) -> String {
    step.replace(CLEAN_NPM_INSTALL, "npm install --no-save")
}

pub(crate) fn is_incremental(script: &str) -> bool {
    !script.contains(CLEAN_NPM_INSTALL)
}

pub(crate) fn suggest(project: &Project<'_>) -> Vec<Suggestion> {
    let mut suggestions = Vec::new();
    if project.has("", ".gitmodules") {
        let command = "git submodule update --init --recursive".to_owned();
        suggestions.push(suggestion(
            SuggestionKind::Setup,
            "submodules",
            command,
            ".gitmodules".into(),
        ));
    }
    let mut covered: Vec<(&str, &str)> = Vec::new();
    for folder in &project.folders {
        for marker in &MARKERS {
            // Without a lockfile of its own, a folder is a member of the project above it.
            let covers = |(ecosystem, above): &(&str, &str)| {
                let is_inside = above.is_empty() || folder.starts_with(&format!("{above}/"));
                *ecosystem == marker.ecosystem && (above == folder || is_inside && !marker.locks)
            };
            let is_new = !covered.iter().any(covers);
            let Some(file) = is_new.then(|| marker.find(project, folder)).flatten() else {
                continue;
            };
            covered.push((marker.ecosystem, folder));
            let step = step_in(folder, &command(project, folder, marker));
            let name = join(folder, marker.ecosystem);
            suggestions.push(suggestion(SuggestionKind::Setup, &name, step, file));
        }
    }
    suggestions
}

fn command(project: &Project<'_>, folder: &str, marker: &Marker) -> String {
    let is_flutter =
        marker.ecosystem == "dart" && project.text(folder, "pubspec.yaml").contains("flutter:");
    let command = (project.with_runners(folder, marker.command))
        .replace("{dart}", if is_flutter { "flutter" } else { "dart" })
        .replace("{node}", project.node_manager(folder));
    let is_locked_by_npm =
        command == "npm install" && marker.locks && marker.file.ends_with(".json");
    if is_locked_by_npm { CLEAN_NPM_INSTALL.to_owned() } else { command }
}
