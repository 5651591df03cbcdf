//! How development servers are told their port.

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

/// By the words that start them. The first that a command has counts.
const SERVERS: [(&str, Takes); 44] = [
    ("storybook dev", Arguments("--port {} --exact-port")),
    ("start-storybook", PORT_FLAG),
    ("vite", VITE_FLAGS),
    ("vitepress dev", VITE_FLAGS),
    ("react-router dev", VITE_FLAGS),
    ("remix vite:dev", VITE_FLAGS),
    ("next dev", PORT_FLAG),
    ("next start", PORT_FLAG),
    ("astro dev", PORT_FLAG),
    ("nuxt dev", PORT_FLAG),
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

const SOURCE_ENDINGS: [&str; 11] =
    [".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".rb", ".go", ".rs", ".ex", ".exs"];
const MAX_SOURCES_READ: usize = 300;

fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// Wrappers such as `cross-env`, `dotenv --` and `bundle exec` pass both arguments and variables on.
pub(super) fn known(words: &[String]) -> Option<(&'static str, Takes)> {
    let words: Vec<_> = words.iter().map(|word| program(word)).collect();
    if words.contains(&"build") || ["echo", "rm", "rimraf"].contains(words.first()?) {
        return None;
    }
    let words = if words[0] == "next" && words.len() == 1 { vec!["next", "dev"] } else { words };
    SERVERS.into_iter().find(|(start, _)| {
        let start: Vec<_> = start.split(' ').collect();
        words.windows(start.len()).any(|window| window == start)
    })
}

pub(super) fn runtime(words: &[String]) -> Option<&'static str> {
    words.iter().find_map(|word| RUNTIMES.into_iter().find(|name| *name == program(word)))
}

/// Looks at the source files nearest to the top of `folder`.
pub(super) fn reads_port(project: &Project<'_>, folder: &str) -> bool {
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
