use std::fs;

use proptest::{prelude::*, test_runner::RngSeed};
use workbay_settings::{File, Files, Folder, Machine, OWN_FILE, Overrides, USER_FILE, resolve};

use super::*;

fn settings_of(text: &str) -> Resolved {
    let mut files = Files::default();
    files.insert(OWN_FILE, File::new(None, Ok(text.into())));
    resolve(&Overrides::default(), &files, Machine::LOCAL)
}

fn suggested(files: &[(&str, &str)], ignored: &[&str], settings: &str) -> Vec<Suggestion> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let (source, tracked) =
        (Folder(folder.path()), files.iter().map(|(name, _)| (*name).to_owned()));
    let project = Project::new(
        &source,
        tracked.collect(),
        ignored.iter().map(|it| (*it).to_owned()).collect(),
    );
    suggest(&project, &settings_of(settings))
}

/// Those of one kind, with `?` before one that is not ticked.
fn values(kind: SuggestionKind, files: &[(&str, &str)], ignored: &[&str]) -> Vec<String> {
    let all = suggested(files, ignored, "").into_iter().filter(|it| it.kind == kind);
    all.map(|it| {
        format!(
            "{}{}",
            if it.recommended { "" } else { "?" },
            it.value.replace("WORKBAY_PORT", "P")
        )
    })
    .collect()
}

fn runs(files: &[(&str, &str)]) -> Vec<String> {
    values(SuggestionKind::Run, files, &[])
}

#[test]
fn each_ecosystem_is_installed_once_for_each_lockfile() {
    let names = [
        "package.json",
        "pnpm-lock.yaml",
        "apps/web/package.json",
        "site/package.json",
        "site/package-lock.json",
        "examples/a/yarn.lock",
        "pyproject.toml",
        "poetry.lock",
        "my api/go.mod",
        "Cargo.toml",
        "crates/a/Cargo.toml",
        "App.csproj",
        "pom.xml",
        "mvnw",
    ];
    assert_eq!(
        values(SuggestionKind::Setup, &names.map(|name| (name, "")), &[]),
        [
            "pnpm install",
            "poetry install",
            "cargo fetch",
            "./mvnw dependency:resolve",
            "dotnet restore",
            "(cd 'my api' && go mod download)",
            "(cd site && npm ci)",
        ]
    );
    let named = [
        ("package.json", "\u{feff}{\"packageManager\": \"yarn@4.1.0\",}"),
        ("package-lock.json", ""),
    ];
    assert_eq!(values(SuggestionKind::Setup, &named, &[]), ["yarn install"]);
}

#[test]
fn a_package_script_is_followed_down_to_its_server() {
    let server = ("server.js", "listen(process.env.PORT)");
    for (lockfile, scripts, expected) in [
        ("package-lock.json", r#""dev": "vite""#, "npm run dev -- --port $P --strictPort"),
        ("pnpm-lock.yaml", r#""dev": "tsc && vite dev --strictPort""#, "pnpm run dev --port $P"),
        (
            "package-lock.json",
            r#""dev": "npm run web", "web": "vite""#,
            "npm run dev -- -- --port $P --strictPort",
        ),
        (
            "yarn.lock",
            r#""dev": "yarn web", "web": "cross-env A=1 next dev""#,
            "yarn run dev --port $P",
        ),
        (
            "bun.lock",
            r#""dev": "npm run web", "web": "vite""#,
            "npm run web -- --port $P --strictPort",
        ),
        (
            "package-lock.json",
            r#""predev": "x", "dev": "astro dev --port 4321 --host""#,
            "npm run predev && npx --no -- astro dev --host --port $P",
        ),
        ("pnpm-lock.yaml", r#""start": "node server.js""#, "PORT=$P pnpm run start"),
        (
            "pnpm-lock.yaml",
            r#""dev": "API=http://localhost:$PORT dotenv -e .env -- vite --open $PORTAL""#,
            "pnpm run dev --port $P --strictPort",
        ),
        ("pnpm-lock.yaml", r#""dev": "nodemon --watch vite server.js""#, "PORT=$P pnpm run dev"),
        ("pnpm-lock.yaml", r#""dev": "next -p 3000 --turbo""#, "pnpm exec next --turbo --port $P"),
        ("pnpm-lock.yaml", r#""dev": "http-server build""#, "pnpm run dev --port $P"),
        (
            "pnpm-lock.yaml",
            r#""dev": "npx concurrently pnpm:w:*", "w:a": "vite", "w:b": "tsc""#,
            "npx concurrently 'pnpm run w:a --port $P --strictPort' 'pnpm run w:b'",
        ),
        (
            "pnpm-lock.yaml",
            r#""dev": "node server.js && vite""#,
            "pnpm run dev --port $P --strictPort",
        ),
        ("pnpm-lock.yaml", r#""dev": "next dev -p ${PORT:-3000}""#, "PORT=$P pnpm run dev"),
        (
            "pnpm-lock.yaml",
            r#""dev": "concurrently -n vite,api \"node server.js\" \"pnpm:web\" \"tsc -w\"", "web": "vite""#,
            "pnpm exec concurrently -n 'vite,api' 'PORT=$((P + 1)) node server.js' 'pnpm run web --port $P --strictPort' 'tsc -w'",
        ),
    ] {
        let package = format!(r#"{{"scripts": {{{scripts}}}}}"#);
        assert_eq!(
            runs(&[("package.json", &package), (lockfile, ""), server]),
            [expected],
            "{scripts}"
        );
    }
}

#[test]
fn what_cannot_be_given_a_port_is_not_ticked() {
    let package =
        |scripts: &str| runs(&[("package.json", &format!(r#"{{"scripts": {{{scripts}}}}}"#))]);
    assert_eq!(package(r#""start": "node cli.js""#), ["?PORT=$P npm run start"]);
    for script in [
        "vite build --watch",
        "run-p vite api",
        "docker compose up vite",
        "concurrently concurrently npm:dev",
    ] {
        assert_eq!(package(&format!(r#""dev": "{script}""#)), [""; 0]);
    }
    assert_eq!(package(r#""dev": "npm run a", "a": "npm run dev && npm run dev""#), [""; 0]);
    assert_eq!(runs(&[("Cargo.toml", ""), ("src/main.rs", "fn main() {}")]), [""; 0]);
}

#[test]
fn a_monorepos_apps_get_a_port_each() {
    let repository = |dev: &str| {
        runs(&[
            ("package.json", &format!(r#"{{"scripts": {{"dev": "{dev}"}}}}"#)),
            ("pnpm-lock.yaml", ""),
            ("apps/docs/package.json", r#"{"scripts": {"dev": "next dev"}}"#),
            ("apps/web/package.json", r#"{"name": "@a/web", "scripts": {"dev": "vite"}}"#),
        ])
    };
    assert_eq!(
        repository("turbo dev"),
        [
            "cd apps/docs && pnpm run dev --port $P",
            "cd apps/web && pnpm run dev --port $((P + 1)) --strictPort"
        ]
    );
    assert_eq!(repository("pnpm --filter @a/web dev")[0], "pnpm run dev --port $P --strictPort");
}

#[test]
fn procfiles_and_frameworks_are_told_the_port_in_their_own_way() {
    let procfile =
        "css: bin/rails tailwindcss:watch\r\nweb: bin/rails server -p 3000\r\nrelease: x\r\n";
    assert_eq!(
        runs(&[("Procfile.dev", procfile), ("bin/rails", "")]),
        [
            "bin/rails server --port $P",
            "bin/rails tailwindcss:watch",
            "?bin/rails server --port $((P + 1))"
        ]
    );
    assert_eq!(
        runs(&[("Procfile", "web: ./app --on $PORT")]),
        ["export PORT=$P && ./app --on $PORT"]
    );
    assert_eq!(
        runs(&[("manage.py", ""), ("uv.lock", "")]),
        ["uv run python manage.py runserver $P"]
    );
    assert_eq!(runs(&[("go.mod", ""), ("main.go", r#"os.Getenv("PORT")"#)]), ["PORT=$P go run ."]);
}

#[test]
fn compose_publishes_on_the_workspaces_ports_under_its_own_name() {
    let file = "services:\n  web:\n    ports: ['3000:3000']\n  db:\n    container_name: db\n    \
                ports:\n      - 127.0.0.1:${DB:-5432}:5432\n      - { target: 53, protocol: udp }\n";
    assert_eq!(
        runs(&[("compose.yaml", file)]),
        ["docker compose -p \"$WORKBAY_SLUG\" -f compose.yaml -f - up <<EOF\nservices:\n  \
          web:\n    container_name: !reset null\n    ports: !override [\"$P:3000\"]\n  \
          db:\n    container_name: !reset null\n    \
          ports: !override [\"127.0.0.1:$((P + 1)):5432\", \"$((P + 2)):53/udp\"]\nEOF"]
    );
}

#[test]
fn ignored_configuration_is_offered_and_output_is_not() {
    let ignored = [
        ".env",
        "api/.env.local",
        "certs/my dev[1].pem",
        ".npmrc",
        "secret.log",
        "dist/",
        "node_modules/",
        ".workbay/settings.local.toml",
    ];
    let offered =
        |lockfile| values(SuggestionKind::Copy, &[("package.json", ""), (lockfile, "")], &ignored);
    assert_eq!(
        offered("yarn.lock"),
        [".env*", "/.npmrc", r"/certs/my\ dev\[1\].pem", "?/node_modules/"]
    );
    assert_eq!(offered("pnpm-lock.yaml").len(), 3);
    assert_eq!(offered(".worktreeinclude"), [""; 0]);
}

const VITE: [(&str, &str); 2] = [
    ("package.json", r#"{"scripts": {"dev": "vite", "test": "vitest"}}"#),
    ("package-lock.json", ""),
];

#[test]
fn copying_node_modules_keeps_env_files_and_makes_the_install_incremental() {
    let all = suggested(&VITE, &["node_modules/"], "");
    assert_eq!(
        with_suggestions("", &settings_of(""), &all).unwrap(),
        "file_include_globs = \"\"\"\n.env*\n/node_modules/\n\"\"\"\n\n\
         [scripts]\nsetup = \"npm install --no-save\"\ncheck = \"CI=1 npm run test\"\n\n\
         [scripts.run.dev]\ncommand = \"npm run dev -- --port $WORKBAY_PORT --strictPort\"\n"
    );
}

#[test]
fn a_port_range_is_left_to_docker() {
    let file = "services:\n  a:\n    ports: ['9000-9002:9000-9002', '80:${TO}']\n";
    assert!(runs(&[("compose.yaml", file)])[0].contains(r#"["9000-9002", "80:\${TO}"]"#));
}

#[test]
fn ports_that_are_in_use_are_not_given_out_again() {
    let old = "ports.db = 1\nscripts.run.a = 'a $CONDUCTOR_PORT $((WORKBAY_PORT + 2))'";
    let all = suggested(&VITE, &[], old);
    assert!(all.iter().any(|it| it.value.contains("$((WORKBAY_PORT + 3))")));
}

#[test]
fn nothing_personal_reaches_the_shared_file_and_nothing_in_it_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    VITE.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let source = Folder(folder.path());
    let project = Project::new(&source, Vec::new(), vec![".env".to_owned()]);
    let written = |layers: &[(&str, &str)]| {
        let mut files = Files::default();
        layers
            .iter()
            .for_each(|(name, text)| files.insert(name, File::new(None, Ok((*text).into()))));
        let resolved = resolve(&Overrides::default(), &files, Machine::LOCAL);
        let mut all = suggest(&project, &resolved);
        all.retain(|it| it.kind != SuggestionKind::Copy || layers.len() > 1);
        with_suggestions("", &resolved, &all).unwrap()
    };
    let local =
        "file_include_globs = 'secret'\nscripts = { setup = 'secret', check.enabled = false }";
    let shared =
        "scripts.setup = 'team'\nscripts.run.dev = { command = 'c', available_in = 'cloud' }";
    assert_eq!(written(&[(".workbay/settings.local.toml", local), (OWN_FILE, shared)]), "");
    assert!(!written(&[(USER_FILE, "scripts.setup = 'secret'")]).contains("secret"));
    let cursors = written(&[(".cursor/worktrees.json", r#"{"setup-worktree": ["ln -s x .env"]}"#)]);
    assert!(
        cursors.starts_with("file_include_globs = []")
            && cursors.contains("ln -s x .env &&\nnpm ci")
    );
}

proptest! {
    #![proptest_config(ProptestConfig {  rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_package_scripts_give_commands_that_name_the_port(
        scripts in prop::collection::vec("((concurrently|npm|pnpm|yarn|run|dev|a|npm:a|npm:\\*|vite|node|cross-env|-e|--|-p|1|PORT=1|\\$PORT|cd|&&|&|'vite'|'é|#) ){1,7}", 2),
    ) {
        let package = serde_json::json!({ "scripts": { "dev": scripts[0], "a": scripts[1] } });
        for command in runs(&[("package.json", &package.to_string())]) {
            prop_assert!(command.contains("$P") && !command.contains('\0'), "{}", command);
        }
    }

    #[test]
    fn writing_keeps_what_the_file_has_and_leaves_nothing_to_suggest(
        scripts in prop::sample::select(vec![
            "", "# only this\n", "[scripts] # one\n# two\nsetup = 'mine' # three\n",
            "# one\nscripts.run = 'mine' # two\n", "scripts = { run = 'mine' } # one\n",
            "[scripts]\n# one\nrun = 'mine'\nsetup = { local = 'mine', cloud = 'c' }\n",
            "[scripts.run] # one\ncommand = 'mine'\n", "[scripts.run.a] # one\ncommand = 'mine'\n[scripts.setup]\ncommand = 'mine # two'\n",
        ]),
        rest in prop::sample::select(vec!["", "[ports] # four\na = 1\n"]),
    ) {
        let old = format!("{scripts}{rest}");
        let all = suggested(&VITE, &[".npmrc"], &old);
        let new = with_suggestions(&old, &settings_of(&old), &all).unwrap();
        prop_assert_eq!(&settings_of(&new).settings.diagnostics, &[], "{}", new);
        for kept in ["# only this", "# one", "# two", "# three", "# four"] {
            prop_assert_eq!(new.contains(kept), old.contains(kept), "{}", new);
        }
        let entries = settings_of(&new).settings.entries;
        for before in settings_of(&old).settings.entries {
            prop_assert!(entries.iter().any(|it| it.title == before.title && it.value.contains(&before.value)), "{}", new);
        }
        prop_assert_eq!(suggested(&VITE, &[".npmrc"], &new), []);
    }
}
