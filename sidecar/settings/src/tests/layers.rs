//! Which file a script comes from when several have one.

use super::{formats::*, *};

const HOPLITES: &str = r#"{"scripts": {"setup": {"command": null}, "run": {"command": "hop"}}}"#;
const PASEOS: &str = r#"{"worktree": {"setup": "pas"}, "scripts": {"web": {"command": "pas"}}}"#;

/// Each entry with its remarks and what it shadows.
fn entries(resolved: &Resolved) -> Vec<String> {
    let entry = |entry: &workbay_protocol::Entry| {
        let shadows =
            entry.shadows.iter().map(|lower| format!("over {} {}", lower.value, lower.origin));
        let notes: Vec<_> = entry.remarks.iter().cloned().chain(shadows).collect();
        format!("{}={} {} {notes:?}", entry.title, entry.value, entry.origin)
    };
    resolved.settings.entries.iter().map(entry).collect()
}

#[test]
fn each_kind_comes_from_the_first_file_that_has_a_command_for_it() {
    let resolved = read(&[
        (SHARED, "scripts.check = 'con'"),
        (HOPLITE, HOPLITES),
        (PASEO, PASEOS),
        (CURSOR, r#"{"setup-worktree": ["cur"]}"#),
        (USER_FILE, "scripts = { setup = 'me', archive = 'me' }\nenvironment_variables.A = 'me'"),
    ]);
    assert_eq!(runs(&resolved), ["*default=hop"]);
    assert_eq!(
        entries(&resolved),
        [
            r#"setup=pas paseo.json:1 ["over cur .cursor/worktrees.json:1", "over me ~/.conductor/settings.toml:1"]"#,
            "archive=me ~/.conductor/settings.toml:1 []",
            "check=con .conductor/settings.toml:1 []",
            "run default=hop .hoplite/settings.json:1 []",
            r#"run web=pas paseo.json:1 ["a higher file has run scripts"]"#,
            "$A=me ~/.conductor/settings.toml:2 []",
        ]
    );
    assert!(resolved.aliases.contains(&("ROOT_WORKTREE_PATH", "WORKBAY_ROOT_PATH")));
}

#[test]
fn overrides_and_lone_fields_merge_with_another_tools_scripts() {
    let mut overrides = Overrides::default();
    overrides.set("scripts.run.mine", "m").unwrap();
    overrides.set("scripts.setup.enabled", "false").unwrap();
    let resolved = resolve_all(
        &[(PASEO, PASEOS), (LOCAL, "scripts.run.web.hide = true")],
        &overrides,
        Target::Local,
    );
    assert_eq!(runs(&resolved), ["-web=pas", "*mine=m"]);
    assert_eq!(entries(&resolved)[0], r#"setup=pas paseo.json:1 ["switched off by override"]"#);
    assert!(resolved.settings.entries[0].overridden && resolved.settings.setup.is_none());
}

#[test]
fn hoplites_switch_holds_for_lower_files_and_not_for_higher_ones() {
    let off = r#"{"scripts": {"setup": {"enabled": false}, "run": {"enabled": false}}}"#;
    let lower = read(&[(HOPLITE, off), (PASEO, PASEOS)]);
    assert_eq!((setup(&lower), runs(&lower).len()), ("", 0));
    let mut overrides = Overrides::default();
    overrides.set("scripts.run", "mine").unwrap();
    assert_eq!(runs(&resolve_all(&[(HOPLITE, off)], &overrides, Target::Local)), ["*default=mine"]);
    let higher = read(&[(HOPLITE, off), (SHARED, "scripts = { setup = 's', run = 'r' }")]);
    assert_eq!((setup(&higher), runs(&higher)), ("s", vec!["*default=r".to_owned()]));
}

#[test]
fn a_broken_file_stops_only_what_it_could_have_supplied() {
    let resolved =
        read(&[(SHARED, "scripts.setup = 's'"), (CLAUDE, "{"), (USER_FILE, "scripts.run = 'me'")]);
    assert!(resolved.refuse_if_broken().is_ok() && resolved.script(&ScriptKey::Archive).is_ok());
    assert!(resolved.script(&ScriptKey::run("default")).unwrap_err().message.contains(CLAUDE));

    let unused = read(&[(SHARED, "scripts.setup = 's'"), (CURSOR, "{")]);
    assert_eq!(unused.settings.diagnostics[0].severity, Severity::Warning);
    assert!(
        read(&[(CURSOR, "{"), (USER_FILE, "scripts.setup = 'me'")]).refuse_if_broken().is_err()
    );
}

#[test]
fn nothing_is_copied_by_default_for_a_tool_that_copies_nothing() {
    assert_eq!(read(&[(PASEO, PASEOS)]).include_globs.as_deref(), Some(""));
    assert_eq!(read(&[(PASEO, PASEOS), (SHARED, "scripts.setup = 's'")]).include_globs, None);
}

#[test]
fn a_macos_command_warns_on_other_systems_until_it_has_a_local_version() {
    let warned =
        |command: &str| problems(&read(&[(SHARED, format!("scripts.setup = '''{command}'''"))]));
    for command in
        ["a && open b", "X=1 brew install c", "cat a | pbcopy", "if a; then sed -i \"\" b; fi"]
    {
        assert!(warned(command)[0].ends_with("in .workbay/settings.local.toml"), "{command}");
    }
    for command in [
        "vite --open",
        "echo \"a; open b\"",
        "# open\na",
        "command -v brew && brew a",
        "sed -i a b",
    ] {
        assert_eq!(warned(command), [""; 0], "{command}");
    }

    let file = (SHARED, "[scripts]\nrun = '''\nreopen é\nopen a'''");
    let [start, end] = read(&[file]).settings.diagnostics[0].span;
    assert_eq!((start.line, start.column, end.column), (4, 1, 5));
    assert_eq!(
        problems(&read(&[file, (".workbay/settings.local.toml", "scripts.run = 'a'")])),
        [""; 0]
    );
    let mac = Machine { target: Target::Local, os: "macos" };
    assert_eq!(problems(&resolve_on(&[file], &Overrides::default(), mac)), [""; 0]);
}
