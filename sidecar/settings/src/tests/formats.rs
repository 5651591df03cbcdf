//! One small file for each shape that the other tools' files take.

use super::*;

pub(super) const HOPLITE: &str = ".hoplite/settings.json";
pub(super) const PASEO: &str = "paseo.json";
pub(super) const SUPERSET: &str = ".superset/config.json";
pub(super) const CODEX: &str = ".codex/environments/environment.toml";
pub(super) const CURSOR: &str = ".cursor/worktrees.json";
pub(super) const CLAUDE: &str = ".claude/launch.json";

pub(super) fn setup(resolved: &Resolved) -> &str {
    resolved.settings.setup.as_ref().map_or("", |script| &script.command)
}

/// It must have no diagnostics.
fn clean(name: &str, text: &str) -> Resolved {
    let resolved = read(&[(name, text)]);
    assert_eq!(problems(&resolved), [""; 0]);
    resolved
}

fn told(resolved: &Resolved, id: &str) -> String {
    let variables = resolved.server_variables(&ScriptKey::run(id), 20_000);
    variables.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

#[test]
fn hoplite_has_null_commands_switches_and_keys_of_its_own() {
    let resolved = clean(
        HOPLITE,
        r#"{"version": 1, "inference": {"run": {}}, "services": [], "mcpServers": [{"url": "x"}],
            "scripts": {"setup": {"enabled": true, "command": null}, "run": {"command": "r"},
                "archive": {"enabled": false, "command": "a"}, "check": {"command": "c"},
                "diagnostics": {"command": "d"}}}"#,
    );
    let Settings { setup, archive, check, .. } = &resolved.settings;
    assert_eq!((setup, archive), (&None, &None));
    assert_eq!(check.as_ref().unwrap().command, "c");
    assert_eq!(runs(&resolved), ["*default=r"]);
    assert_eq!(told(&resolved, "default"), "PORT=20000 HOPLITE_PREVIEW_PORT=20000");
    assert_eq!(resolved.server_variables(&ScriptKey::Check, 20_000), []);
}

#[test]
fn hoplites_additional_ports_take_free_offsets_in_any_spelling() {
    let ports = |additional: &str| {
        let file = format!(r#"{{"ports": {{"additional": {additional}}}}}"#);
        let resolved = read(&[(HOPLITE, file.as_str()), (OWN, "ports.db = 1")]);
        assert_eq!(problems(&resolved), [""; 0]);
        resolved.ports.iter().map(|(name, at)| format!("{name}+{at}")).collect::<Vec<_>>()
    };
    assert_eq!(ports("[]"), ["DB+1"]);
    assert_eq!(
        ports(r#"{"api": "8787", "mail-ui": {"port": 8025.0, "label": "M"}}"#),
        ["API+2", "MAIL_UI+3", "DB+1"]
    );
}

#[test]
fn a_nonconcurrent_script_gets_the_port_that_it_declares() {
    let file = r#"{"ports": {"preview": 5173}, "scripts": {"run": {"command": "r"}}}"#;
    let resolved = read(&[(HOPLITE, file), (OWN, "scripts.run_mode = 'nonconcurrent'")]);
    assert_eq!(told(&resolved, "default"), "PORT=5173 HOPLITE_PREVIEW_PORT=5173");
}

#[test]
fn paseos_services_get_a_port_each_and_the_first_is_the_default() {
    let resolved = clean(
        PASEO,
        r#"{"worktree": {"setup": ["cd a && b", "c # note"], "teardown": "x\ny",
                "servicePorts": {"range": "1-2"}, "terminals": [{"name": "logs", "command": "l"}]},
            "scripts": {"test": {"command": "t"}, "api": {"type": "service", "command": "a"},
                "my-web": {"type": "service", "command": "w", "port": 3335}}}"#,
    );
    assert_eq!(setup(&resolved), "( cd a && b ) &&\n( c # note\n)");
    assert_eq!(resolved.settings.archive.as_ref().unwrap().command, "x\ny");
    assert_eq!(runs(&resolved), ["test=t", "*api=a", "my-web=w", "logs=l"]);
    assert_eq!(told(&resolved, "test"), "");
    assert_eq!(
        told(&resolved, "api"),
        "PASEO_PORT=20000 HOST=127.0.0.1 PASEO_URL=http://localhost:20000 \
         PASEO_SERVICE_API_PORT=20000 PASEO_SERVICE_API_URL=http://localhost:20000 \
         PASEO_SERVICE_MY_WEB_PORT=3335 PASEO_SERVICE_MY_WEB_URL=http://localhost:3335"
    );
}

#[test]
fn supersets_lists_are_joined_wrapped_or_replaced_and_a_script_stands_in() {
    let shared = r#"{"setup": ["a", "", "b\nc"], "teardown": [], "run": ["r"], "cwd": "my app"}"#;
    let resolved = clean(SUPERSET, shared);
    assert_eq!(setup(&resolved), "cd 'my app' || exit\na && b\nc");
    assert_eq!(resolved.settings.archive, None);
    assert_eq!(resolved.settings.run[0].cwd.as_deref(), Some("my app"));

    let resolved = read(&[
        (SUPERSET, r#"{"setup": ["a # why"], "run": ["r"]}"#),
        (
            ".superset/config.local.json",
            r#"{"setup": {"before": ["x"], "after": ["y"]}, "run": ["s"]}"#,
        ),
        (".superset/teardown.sh", "anything"),
    ]);
    assert_eq!(setup(&resolved), "x && { a # why\n} && y");
    assert_eq!(runs(&resolved), ["*default=s"]);
    assert_eq!(resolved.settings.archive.unwrap().command, "bash .superset/teardown.sh");
}

#[test]
fn codex_picks_by_platform_and_tells_equal_names_apart() {
    let file = "version = 1\nname = 'x'\n[setup]\nscript = ''\n[setup.darwin]\nscript = 'mac'\n\
        [cleanup]\nscript = 'any'\n[cleanup.linux]\nscript = 'own'\n\
        [[actions]]\nname = 'Test'\nicon = 'test'\ncommand = 't1'\n\
        [[actions]]\nname = 'Test'\ncommand = 't2'\n\
        [[actions]]\nname = 'Run'\nicon = 'run'\ncommand = 'any'\n\
        [[actions]]\nname = 'Run'\nicon = 'run'\ncommand = 'mac'\nplatform = 'darwin'\n\
        [[actions]]\nname = 'Xcode'\ncommand = 'x'\nplatform = 'darwin'\n";
    let linux = clean(CODEX, file);
    assert_eq!((setup(&linux), &*linux.settings.archive.as_ref().unwrap().command), ("", "own"));
    assert_eq!(runs(&linux), ["Test=t1", "Test 2=t2", "*Run=any"]);
    assert_eq!(linux.settings.run[0].icon.as_deref(), Some("test-tube"));

    let mac = Machine { target: Target::Local, os: "macos" };
    let mac = resolve_on(&[(CODEX, file)], &Overrides::default(), mac);
    assert_eq!(setup(&mac), "mac");
    assert_eq!(runs(&mac), ["Test=t1", "Test 2=t2", "*Run=mac", "Xcode=x"]);
}

#[test]
fn cursors_list_shares_a_shell_but_not_a_folder_and_its_string_is_a_path() {
    let list = r##"{"setup-worktree": ["other"], "setup-worktree-windows": ["copy"], "worktrees": [],
        "setup-worktree-unix": ["cd a && b", "c || true", "# d"]}"##;
    assert_eq!(
        setup(&clean(CURSOR, list)),
        "cd a && b &&\ncd \"$WORKBAY_WORKSPACE_PATH\" &&\n{ c || true\n}"
    );
    assert_eq!(
        setup(&clean(CURSOR, r#"{"setup-worktree": "go.sh"}"#)),
        "if [ -x .cursor/go.sh ]; then .cursor/go.sh; else bash .cursor/go.sh; fi"
    );
}

#[test]
fn launch_configurations_become_commands_with_ports_of_their_own() {
    let resolved = clean(
        CLAUDE,
        r#"{"version": "0.0.1", "configurations": [ // three
            {"name": "web", "runtimeExecutable": "npm", "runtimeArgs": ["run", "my dev"],
                "cwd": "${workspaceFolder}/web", "env": {"A": 1}, "url": "http://localhost:3000/app"},
            {"name": "api", "program": "${workspaceFolder}/api.js", "args": ["$X"], "port": 8080},
            {"name": "auth", "program": "auth.js", "port": 4000, "autoPort": false},
            {"name": "attach", "url": "http://localhost:1"},
        ]}"#,
    );
    assert_eq!(
        runs(&resolved),
        [
            "*web=npm run 'my dev'",
            "api=node \"$WORKBAY_WORKSPACE_PATH\"/api.js '$X'",
            "auth=node auth.js"
        ]
    );
    assert_eq!(
        ["web", "api", "auth"].map(|id| told(&resolved, id)),
        ["PORT=20000", "PORT=20001", "PORT=4000"]
    );
    assert_eq!(resolved.settings.run[0].variables[0].value.as_deref(), Some("1"));
    assert_eq!(resolved.servers["web"].url_on(20_000).unwrap(), "http://localhost:20000/app");
}

#[test]
fn conductors_remaining_keys_are_read() {
    let resolved = clean(
        SHARED,
        "\"$schema\" = 'x'\nenvironment_variable_files = '''\n# these\n.env.a\n  ~/b\n'''\n\
         preview_urls = ['http://a', { name = 'B', url = 'https://b' }]\n\
         [scripts]\nauto_run_after_setup = true\nrun.run = { command = 'r', icon = 'globe' }",
    );
    assert_eq!(resolved.variable_files.as_ref().unwrap().names, [".env.a", "~/b"]);
    let previews: Vec<_> = resolved.previews.iter().map(|p| (p.name.as_deref(), &*p.url)).collect();
    assert_eq!(previews, [(None, "http://a"), (Some("B"), "https://b")]);
    assert!(resolved.auto_run);
    assert_eq!(runs(&resolved), ["*run=r"]);
    assert_eq!(read(&[(SHARED, "preview_urls = ['file:///etc']")]).previews, []);
}

#[test]
fn a_near_miss_or_a_wrong_type_is_reported_in_every_format() {
    for (name, text, expected) in [
        (HOPLITE, r#"{"scripts": {"setup": {"comand": "x"}}}"#, "did you mean `command`?"),
        (HOPLITE, r#"{"scripts": {"run": {"enabled": "no"}}}"#, "`enabled` must be true or false"),
        (HOPLITE, r#"{"ports": {"preview": 80}}"#, "from 3000 to 9999"),
        (PASEO, r#"{"worktree": {"Setup": "x"}}"#, "did you mean `setup`?"),
        (PASEO, r#"{"scripts": {"a": {"type": "Service"}}}"#, "none of `service`, `script`"),
        (CODEX, "[[actions]]\nplatform = 'macos'", "none of `darwin`"),
        (CLAUDE, r#"{"configurations": [{"name": "x"}]}"#, "no `runtimeExecutable`"),
        (PASEO, r#"{"worktree": {"setup": ["a", 5]}}"#, "must be a list of strings"),
        (CURSOR, r#"{"setup-worktree": "npm ci"}"#, "put a command in a list"),
        (OWN, "ports.api = 3001", "an offset"),
        (OWN, "environment_variables.CONDUCTOR_PORT = 1", "always the workspace's own"),
        (OWN, "scripts.run = 'a'\n[scripts.run.b]", "already has a value"),
        (PASEO, "[]", "must hold an object"),
        (SUPERSET, r#"{"tear_down": []}"#, "did you mean `teardown`?"),
        (SUPERSET, r#"{"setup": 5}"#, "`setup` must be a list of strings"),
        (CODEX, "[setup]\ncommand = 'x'", "did you mean `script`?"),
        (CURSOR, r#"{"setupWorktree": []}"#, "did you mean `setup-worktree`?"),
        (CLAUDE, r#"{"configurations": {"name": "x"}}"#, "must be a list of tables"),
        (JSON, r#"{"Scripts": {"setup": "x"}}"#, "did you mean `scripts`?"),
        (SHARED, "[setup]\nscript = 'x'", "did you mean `scripts.setup`?"),
    ] {
        let problems = problems(&read(&[(name, text)]));
        assert!(problems.len() == 1 && problems[0].contains(expected), "{text}: {problems:?}");
    }
}

#[test]
fn the_last_of_two_equal_json_keys_wins() {
    assert_eq!(setup(&clean(SUPERSET, r#"{"setup": ["a"], "setup": ["b"]}"#)), "b");
}

fn any_json() -> impl Strategy<Value = String> {
    let key = prop::sample::select(vec![
        "scripts",
        "setup",
        "run",
        "command",
        "ports",
        "additional",
        "port",
        "worktree",
        "type",
        "configurations",
        "name",
        "program",
        "env",
        "before",
        "cwd",
        "setup-worktree",
        "terminals",
    ]);
    let leaf = prop::sample::select(vec![
        "null",
        "true",
        "-1",
        "8080",
        "\"\"",
        "\"service\"",
        "\"é '\\n#\"",
    ]);
    leaf.prop_map(str::to_owned).prop_recursive(5, 40, 4, move |inner| {
        let entry = (key.clone(), inner.clone()).prop_map(|(key, value)| format!("\"{key}\": {value}"));
        prop_oneof![
            1 => prop::collection::vec(inner, 0..3).prop_map(|items| format!("[{}]", items.join(",\n"))),
            3 => prop::collection::vec(entry, 0..4).prop_map(|items| format!("{{{}}}", items.join(",\n"))),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_json_is_read_alike_however_it_is_saved(json in any_json()) {
        for name in [JSON, HOPLITE, PASEO, SUPERSET, CURSOR, CLAUDE] {
            let saved = format!("\u{feff}{} // end\r\n", json.replace('\n', "\r\n"));
            prop_assert_eq!(read(&[(name, &saved)]), read(&[(name, &json)]));
        }
    }
}
