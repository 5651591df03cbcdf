//! Run scripts, each of which listens on one of the workspace's ports.

mod compose;
mod packages;
mod port;
mod servers;

use workbay_protocol::{ScriptKey, Suggestion, SuggestionKind};
use workbay_settings::{PORTS_PER_WORKSPACE, Resolved, USER_FILE, shell};

use self::port::PORT;
use crate::{
    project::{Project, folder_word, join},
    suggestion,
};

/// Id, file, what the file has to mention, command.
const FRAMEWORKS: [(&str, &str, &str, &str); 19] = [
    ("django", "manage.py", "", "{python}python manage.py runserver"),
    ("api", "main.py", "app = FastAPI(", "{python}uvicorn main:app --reload"),
    ("api", "app/main.py", "app = FastAPI(", "{python}uvicorn app.main:app --reload"),
    ("api", "app.py", "app = FastAPI(", "{python}uvicorn app:app --reload"),
    ("flask", "app.py", "Flask(", "{python}flask run"),
    ("rails", "bin/rails", "", "bin/rails server"),
    ("laravel", "artisan", "", "php artisan serve"),
    ("phoenix", "mix.exs", ":phoenix,", "mix phx.server"),
    ("spring", "pom.xml", "spring-boot", "{maven} spring-boot:run"),
    ("spring", "build.gradle.kts", "springframework.boot", "{gradle} bootRun"),
    ("spring", "build.gradle", "springframework.boot", "{gradle} bootRun"),
    ("dotnet", "Program.cs", "WebApplication", "dotnet run"),
    ("go", "main.go", "", "go run ."),
    ("cargo", "src/main.rs", "", "cargo run"),
    ("hugo", "hugo.toml", "", "hugo server"),
    ("jekyll", "Gemfile", "jekyll", "bundle exec jekyll serve"),
    ("docs", "mkdocs.yml", "", "{python}mkdocs serve"),
    ("dev", "deno.json", "\"dev\"", "deno task dev"),
    ("dev", "deno.jsonc", "\"dev\"", "deno task dev"),
];

struct Candidate {
    id: String,
    /// With [`PORT`] wherever it takes one.
    command: String,
    reason: String,
    is_sure: bool,
}

impl Candidate {
    fn serving(
        project: &Project<'_>,
        folder: &str,
        id: &str,
        command: &str,
        file: &str,
    ) -> Option<Self> {
        let serving = port::of_script(project, folder, command)?;
        let command = serving.applied_to(command);
        let doubt = if serving.is_sure { "" } else { "; works only if it reads $PORT" };
        let (id, command) = match folder.rsplit('/').next().filter(|name| !name.is_empty()) {
            None => (id.to_owned(), command),
            Some(name) => {
                let is_main = !id.contains(':') && id != "storybook";
                let id = if is_main { name.to_owned() } else { format!("{name}-{id}") };
                (id, format!("cd {} && {command}", folder_word(folder)))
            }
        };
        let reason = format!("{} in {}{doubt}", serving.server, join(folder, file));
        Some(Self { id: id.replace(':', "-"), command, reason, is_sure: serving.is_sure })
    }
}

pub(crate) fn suggest(project: &Project<'_>, resolved: &Resolved) -> Vec<Suggestion> {
    let mut candidates = procfile(project);
    let is_complete = project.has("", "Procfile.dev");
    let mut others = packages::candidates(project);
    others.extend(project.folders.iter().flat_map(|folder| frameworks(project, folder)));
    // A plain Procfile is how the app runs in production.
    if is_complete {
        others.iter_mut().for_each(|other| other.is_sure = false);
    } else if others.iter().any(|other| other.is_sure) {
        candidates.iter_mut().for_each(|process| process.is_sure = false);
    }
    candidates.extend(others);
    let compose = compose::candidate(project, !candidates.iter().any(|other| other.is_sure));
    candidates.extend(compose);
    candidates.sort_by_key(|candidate| !candidate.is_sure);

    let is_first = resolved.settings.run.iter().all(|run| run.script.origin.source == USER_FILE);
    let (mut suggestions, mut free) = (Vec::<Suggestion>::new(), free_offsets(resolved));
    for Candidate { id, command, mut reason, is_sure } in candidates {
        let ports = command.matches(PORT).count();
        if ports > free.len() {
            continue;
        }
        let is_taken = |id: &String| suggestions.iter().any(|s| s.id == format!("run:{id}"));
        let mut ids = std::iter::once(id.clone()).chain((2..).map(|n| format!("{id}-{n}")));
        let id = ids.find(|id| !is_taken(id)).unwrap_or(id);
        if resolved.entry(&ScriptKey::Run(id.clone())).is_some() {
            continue;
        }
        if resolved.has_fallback_run_scripts() {
            reason += "; replaces the run scripts in effect";
        }
        let run =
            suggestion(SuggestionKind::Run, &id, numbered(&command, free.drain(..ports)), reason);
        suggestions.push(Suggestion { recommended: is_sure && is_first, ..run });
    }
    let compose = suggestions.iter().find(|run| run.id == "run:compose");
    suggestions.extend(compose.map(|run| compose::clean_up(run.recommended)));
    suggestions
}

/// Those of the workspace's ports that no name and no run script has.
fn free_offsets(resolved: &Resolved) -> Vec<u16> {
    let mut used: Vec<_> = resolved.ports.iter().map(|(_, offset)| *offset).collect();
    for run in resolved.settings.run.iter().filter(|run| run.script.origin.source != USER_FILE) {
        let after_each_port =
            run.script.command.split("_PORT").skip(1).filter(|it| !it.starts_with('_'));
        used.extend(after_each_port.map(|rest| {
            let added = rest.trim_start_matches([' ', '}']).strip_prefix('+').map(str::trim_start);
            added.and_then(|digits| digits.get(..1)?.parse().ok()).unwrap_or(0)
        }));
    }
    (0..PORTS_PER_WORKSPACE).filter(|offset| !used.contains(offset)).collect()
}

/// The lowest port is the run's address, so a page server gets it ahead of the project's own code.
fn numbered(command: &str, offsets: impl Iterator<Item = u16>) -> String {
    let mut pieces: Vec<_> = command.split(PORT).map(str::to_owned).collect();
    let mut before_a_port: Vec<_> = pieces.iter_mut().rev().skip(1).rev().collect();
    before_a_port.sort_by_key(|piece| piece.ends_with("PORT="));
    for (piece, offset) in before_a_port.into_iter().zip(offsets) {
        match offset {
            0 => *piece += "$WORKBAY_PORT",
            _ => *piece += &format!("$((WORKBAY_PORT + {offset}))"),
        }
    }
    pieces.concat()
}

fn frameworks(project: &Project<'_>, folder: &str) -> Vec<Candidate> {
    let found = FRAMEWORKS.iter().filter(|(_, file, mention, _)| {
        project.has(folder, file) && project.text(folder, file).contains(mention)
    });
    let candidates = found.filter_map(|(id, file, _, command)| {
        Candidate::serving(project, folder, id, &project.with_runners(folder, command), file)
    });
    // Most programs are not servers at all.
    candidates.filter(|candidate| candidate.is_sure).collect()
}

fn procfile(project: &Project<'_>) -> Vec<Candidate> {
    let Some(file) = ["Procfile.dev", "Procfile"].into_iter().find(|name| project.has("", name))
    else {
        return Vec::new();
    };
    let text = project.text("", file);
    let processes = text.lines().filter_map(|line| line.split_once(':')).filter(|(name, _)| {
        *name != "release"
            && !name.is_empty()
            && name.chars().all(|c| shell::is_in_name(c) || c == '-')
    });
    let candidate = |(id, command): (&str, &str)| {
        let program = command.split_whitespace().next().unwrap_or_default();
        let is_python = ["python", "gunicorn", "uvicorn", "flask", "celery"].contains(&program);
        let runner = if is_python { project.with_runners("", "{python}") } else { String::new() };
        let command = runner + command.trim();
        match Candidate::serving(project, "", id, &command, file) {
            Some(candidate) if candidate.is_sure => candidate,
            // The format promises the `web` process its port in that variable.
            _ => Candidate {
                id: id.to_owned(),
                command: if id == "web" {
                    format!("export PORT={PORT}; {command}")
                } else {
                    command
                },
                reason: file.to_owned(),
                is_sure: true,
            },
        }
    };
    let mut candidates: Vec<_> =
        processes.take(PORTS_PER_WORKSPACE.into()).map(candidate).collect();
    candidates.sort_by_key(|candidate| candidate.id != "web");
    candidates
}
