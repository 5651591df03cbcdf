//! How development servers are told their port.

use workbay_settings::shell;

use crate::project::{Project, is_part_of_the_project};

#[derive(Clone, Copy)]
pub(super) enum Takes {
    /// `{}` stands for the port.
    Arguments(&'static str),
    Variable(&'static str),
}

use Takes::{Arguments, Variable};

const PORT_FLAG: Takes = Arguments("--port {}");
/// Vite ignores `PORT`, and moves to another port when its own is taken.
const VITE_FLAGS: Takes = Arguments("--port {} --strictPort");

/// By the words that start them.
const SERVERS: [(&str, Takes); 43] = [
    ("storybook dev", Arguments("--port {} --exact-port")),
    ("start-storybook", PORT_FLAG),
    ("vite", VITE_FLAGS),
    ("vitepress dev", VITE_FLAGS),
    ("react-router dev", VITE_FLAGS),
    ("remix vite:dev", VITE_FLAGS),
    ("next", PORT_FLAG),
    ("astro dev", PORT_FLAG),
    ("nuxt", PORT_FLAG),
    ("nuxi dev", PORT_FLAG),
    ("ng serve", PORT_FLAG),
    ("vue-cli-service serve", PORT_FLAG),
    ("webpack serve", PORT_FLAG),
    ("webpack-dev-server", PORT_FLAG),
    ("rsbuild dev", PORT_FLAG),
    ("rspack serve", PORT_FLAG),
    ("parcel", PORT_FLAG),
    ("gatsby develop", PORT_FLAG),
    ("docusaurus start", PORT_FLAG),
    ("eleventy --serve", Arguments("--port={}")),
    ("ember serve", PORT_FLAG),
    ("wrangler dev", PORT_FLAG),
    ("expo start", PORT_FLAG),
    ("http-server", PORT_FLAG),
    ("react-scripts start", Variable("PORT")),
    ("craco start", Variable("PORT")),
    ("remix dev", Variable("PORT")),
    ("manage.py runserver", Arguments("{}")),
    ("uvicorn", PORT_FLAG),
    ("fastapi dev", PORT_FLAG),
    ("flask run", PORT_FLAG),
    ("gunicorn", Arguments("--bind 127.0.0.1:{}")),
    ("streamlit run", Arguments("--server.port {}")),
    ("mkdocs serve", Arguments("--dev-addr 127.0.0.1:{}")),
    ("rails server", PORT_FLAG),
    ("rails s", PORT_FLAG),
    ("puma", PORT_FLAG),
    ("jekyll serve", PORT_FLAG),
    ("artisan serve", Arguments("--port={}")),
    ("hugo server", PORT_FLAG),
    ("spring-boot:run", Variable("SERVER_PORT")),
    ("bootRun", Variable("SERVER_PORT")),
    ("dotnet run", Arguments("--urls http://localhost:{}")),
];

/// They run the project's own code, which may read `PORT`.
const RUNTIMES: [&str; 15] = [
    "air",
    "bun",
    "cargo",
    "deno",
    "go",
    "mix",
    "nest",
    "node",
    "nodemon",
    "python",
    "python3",
    "ruby",
    "ts-node",
    "ts-node-dev",
    "tsx",
];

const WRAPPERS: [&str; 24] = [
    "bun",
    "bundle",
    "bunx",
    "cross-env",
    "doppler",
    "dotenv",
    "dotenvx",
    "env-cmd",
    "gradle",
    "gradlew",
    "infisical",
    "mvn",
    "mvnw",
    "npx",
    "op",
    "pdm",
    "php",
    "pipenv",
    "pnpm",
    "poetry",
    "python",
    "python3",
    "uv",
    "yarn",
];
/// What else the servers that need no subcommand can be told to do.
const OTHER_JOBS: [&str; 9] = [
    "build",
    "export",
    "generate",
    "lint",
    "optimize",
    "prepare",
    "telemetry",
    "typecheck",
    "watch",
];

const SOURCE_ENDINGS: [&str; 11] =
    [".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".rb", ".go", ".rs", ".ex", ".exs"];
const MAX_SOURCES_READ: usize = 300;

fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// The words from the real program on. Wrappers pass both arguments and variables on.
pub(super) fn unwrapped(mut words: &[String]) -> &[String] {
    let mut is_wrapped = false;
    while let [first, rest @ ..] = words {
        words = match program(first) {
            "-e" | "-f" | "--env-file" if is_wrapped => rest.get(1..).unwrap_or_default(),
            "run" | "exec" | "dlx" | "x" if is_wrapped => rest,
            option if is_wrapped && option.starts_with('-') => rest,
            name if WRAPPERS.contains(&name) || shell::is_assignment(first) => rest,
            _ => break,
        };
        is_wrapped = true;
    }
    words
}

pub(super) fn known(words: &[String]) -> Option<(&'static str, Takes)> {
    let words: Vec<_> = unwrapped(words).iter().map(|word| program(word)).collect();
    let has_another_job = words.iter().any(|word| OTHER_JOBS.contains(word));
    SERVERS.into_iter().find(|(start, _)| {
        words.starts_with(&start.split(' ').collect::<Vec<_>>())
            && !(has_another_job && ["vite", "next", "nuxt", "parcel"].contains(start))
    })
}

pub(super) fn runtime(words: &[String]) -> Option<&'static str> {
    let up_to_the_program = words.iter().take(words.len() - unwrapped(words).len() + 1);
    let mut programs = up_to_the_program.map(|word| program(word));
    programs.find_map(|word| RUNTIMES.into_iter().find(|name| *name == word))
}

/// Looks at the source files nearest to the top of `folder`.
pub(super) fn reads_port(project: &Project<'_>, folder: &str) -> bool {
    *project
        .reads_port
        .borrow_mut()
        .entry(folder.to_owned())
        .or_insert_with(|| mentions_port(project, folder))
}

fn mentions_port(project: &Project<'_>, folder: &str) -> bool {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let inside = project.files.range(prefix.clone()..).take_while(|path| path.starts_with(&prefix));
    let is_source = |path: &&String| {
        SOURCE_ENDINGS.iter().any(|ending| path.ends_with(ending)) && is_part_of_the_project(path)
    };
    let mut sources: Vec<_> = inside.filter(is_source).collect();
    sources.sort_by_cached_key(|path| path.matches('/').count());
    sources.iter().take(MAX_SOURCES_READ).any(|path| {
        let text = project.text("", path);
        ["env.PORT", "\"PORT\"", "'PORT'", "{ PORT"].iter().any(|form| text.contains(form))
    })
}
