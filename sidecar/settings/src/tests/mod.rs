mod editing;
mod formats;
mod layers;
mod schema;

use std::fs;

use proptest::{prelude::*, test_runner::RngSeed};
use workbay_protocol::{ErrorKind, RunMode, ScriptKey, Settings, Severity};

use crate::*;

const OWN: &str = ".workbay/settings.toml";
const MICRO: &str = ".micromanager/settings.toml";
const LOCAL: &str = ".conductor/settings.local.toml";
const SHARED: &str = ".conductor/settings.toml";
const JSON: &str = "conductor.json";

fn resolve_all<B: AsRef<[u8]>>(
    given: &[(&str, B)],
    overrides: &Overrides,
    target: Target,
) -> Resolved {
    resolve_on(given, overrides, Machine { target, os: "linux" })
}

fn resolve_on<B: AsRef<[u8]>>(
    given: &[(&str, B)],
    overrides: &Overrides,
    machine: Machine,
) -> Resolved {
    let mut files = Files::default();
    for (name, bytes) in given {
        files.insert(name, File::new(None, Ok(bytes.as_ref().to_vec())));
    }
    resolve(overrides, &files, machine)
}

fn read<B: AsRef<[u8]>>(given: &[(&str, B)]) -> Resolved {
    resolve_all(given, &Overrides::default(), Target::Local)
}

/// Each run script as `id=command`, with `*` for the default and `-` for a hidden one.
fn runs(resolved: &Resolved) -> Vec<String> {
    let mark = |on: bool, mark: &'static str| if on { mark } else { "" };
    let runs = resolved.settings.run.iter();
    runs.map(|r| {
        format!("{}{}{}={}", mark(r.default, "*"), mark(r.hidden, "-"), r.id, r.script.command)
    })
    .collect()
}

fn problems(resolved: &Resolved) -> Vec<String> {
    resolved.settings.diagnostics.iter().map(ToString::to_string).collect()
}

const THREE: &str = "[scripts.run.web]\ncommand = 'w'\n[scripts.run.api]\ncommand = 'a'\n\
                     default = true\n[scripts.run.docs]\ncommand = 'd'\n";

#[test]
fn a_local_file_changes_one_field_and_keeps_the_order() {
    let local = "[scripts.run.mine]\ncommand = 'm'\n[scripts.run.docs]\ndefault = true\n\
                 [scripts.run.web]\nhide = true\n";
    let resolved = read(&[(SHARED, THREE), (LOCAL, local)]);
    assert_eq!(runs(&resolved), ["-web=w", "api=a", "*docs=d", "mine=m"]);
    let origins = &resolved.settings.run[2].origins;
    assert_eq!(origins["command"].to_string(), ".conductor/settings.toml:7");
    assert_eq!(origins["default"].to_string(), ".conductor/settings.local.toml:4");
}

#[test]
fn hiding_the_shared_default_passes_it_to_the_first_visible_script() {
    let local = "scripts.run.api.hide = true\nscripts.run.web.hide = true";
    assert_eq!(runs(&read(&[(SHARED, THREE), (LOCAL, local)])), ["-web=w", "-api=a", "*docs=d"]);
}

#[test]
fn a_single_string_is_the_script_called_default() {
    assert_eq!(runs(&read(&[(SHARED, "scripts.run = 'x'")])), ["*default=x"]);
    assert_eq!(runs(&read(&[(OWN, "scripts.run = { local = 'l', cloud = 'c' }")])), ["*default=l"]);
    assert_eq!(runs(&read(&[(OWN, "scripts.run.local.command = 'l'")])), ["*local=l"]);
}

#[test]
fn arguments_are_quoted() {
    let file = "[scripts.run.a]\ncommand = \"echo\\n\"\nargs = ['$X', \"it's\", '', 3]";
    assert_eq!(runs(&read(&[(SHARED, file)])), [r"*a=echo '$X' 'it'\''s' '' '3'"]);
}

#[test]
fn the_target_picks_commands_scripts_and_variables() {
    let file = "[scripts]\nsetup = { cloud = 'c', local = 'l' }\n\
                [scripts.run.a]\ncommand = 'a'\navailable_in = 'cloud'\n\
                [scripts.run.b]\ncommand = 'b'\navailable_in = ['local', 'cloud']\n\
                [environment_variables.local]\nX = 'local'\n\
                [environment_variables]\nX = 'shared'\n";
    let summary = |target| {
        let resolved = resolve_all(&[(OWN, file)], &Overrides::default(), target);
        let settings = &resolved.settings;
        let value = settings.variables[0].value.as_ref().unwrap();
        format!("{} {:?} {value}", settings.setup.as_ref().unwrap().command, runs(&resolved))
    };
    assert_eq!(summary(Target::Local), r#"l ["*b=b"] local"#);
    assert_eq!(summary(Target::Cloud), r#"c ["*a=a", "b=b"] shared"#);
}

#[test]
fn a_higher_files_shared_variable_beats_a_lower_files_local_one() {
    let resolved = read(&[
        (MICRO, "environment_variables = { X = 1.10, Y = '<none>' }"),
        (SHARED, "environment_variables.local = { X = 'low', Y = 'low' }"),
    ]);
    let values: Vec<_> = resolved.settings.variables.iter().map(|v| v.value.as_deref()).collect();
    assert_eq!(values, [Some("1.10"), None]);
}

#[test]
fn empty_means_unset_and_disabled_means_off() {
    let resolved = read(&[
        (OWN, "[scripts]\nsetup = ''\narchive.enabled = false"),
        (JSON, r#"{"scripts": {"setup": "s", "archive": "a", "run": null}}"#),
    ]);
    assert_eq!(resolved.settings.setup.unwrap().origin.source, JSON);
    assert_eq!(resolved.settings.archive, None);
}

#[test]
fn conductor_json_may_have_comments_and_extra_keys() {
    let file = "\u{feff}{ // ours\r\n\"name\": 1, \"scripts\": {\"run\": \"r\", \"lint\": \"l\",},\r\n\
                \"runScriptMode\": \"nonconcurrent\",}";
    let resolved = read(&[(JSON, file)]);
    assert_eq!(runs(&resolved), ["*default=r"]);
    assert_eq!(resolved.settings.run_mode, RunMode::Nonconcurrent);
    assert_eq!(problems(&resolved), [""; 0]);
}

#[test]
fn another_products_conductor_json_is_ignored() {
    for file in ["[1, 2]", r#"{"lifecycle": {"setup": "x"}}"#, r#"{"scripts": []}"#, ""] {
        assert_eq!(read(&[(JSON, file)]), Resolved::default());
    }
}

#[test]
fn a_mistyped_key_names_the_right_one() {
    let file = "prompts.general = 'x'\nrun = 'x'\n[scripts]\nsetpu = 'x'\nrunMode = 'x'\n\
                [scripts.run.a]\ncomand = 'x'\nicon = 'play'";
    let resolved = read(&[(OWN, file)]);
    assert_eq!(
        problems(&resolved),
        [
            ".workbay/settings.toml:2: `run` is ignored here; did you mean `scripts.run`?",
            ".workbay/settings.toml:4: unknown key `setpu`; did you mean `setup`?",
            ".workbay/settings.toml:5: unknown key `runMode`; did you mean `run_mode`?",
            ".workbay/settings.toml:7: unknown key `comand`; did you mean `command`?",
        ]
    );
    assert!(resolved.refuse_if_broken().is_ok());
}

#[test]
fn a_broken_file_blocks_lower_commands_but_not_higher_ones() {
    for broken in ["[scripts]\nsetup = 'unclosed", "[scripts]\nsetup = 5"] {
        let resolved = read(&[
            (OWN, "scripts.archive = 'high'"),
            (LOCAL, broken),
            (SHARED, "scripts.setup = 'low'"),
        ]);
        let error = resolved.script(&ScriptKey::Setup).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Settings);
        assert!(error.message.starts_with(".conductor/settings.local.toml:2: "), "{error}");
        assert_eq!(resolved.script(&ScriptKey::Archive).unwrap().unwrap().command, "high");
    }
}

#[test]
fn oversized_overnested_and_misencoded_files_are_refused() {
    let nested = "[".repeat(100_000);
    for (name, bytes, cause) in [
        (OWN, vec![b'#'; MAX_FILE_BYTES as usize + 1], "1 MiB"),
        (OWN, format!("a = {nested}").into_bytes(), "limit of 64 levels"),
        (JSON, nested.into_bytes(), "limit of 64 levels"),
        (OWN, format!("{}b = 1", "a.".repeat(100_000)).into_bytes(), "limit of 64 levels"),
        (JSON, format!("{}{}", "[".repeat(70), "]".repeat(70)).into_bytes(), "limit of 64 levels"),
        (
            OWN,
            (0..501).map(|n| format!("tasks.t{n} = 'x'\n")).collect::<String>().into_bytes(),
            "limit of 500",
        ),
        (OWN, b"\nscripts.setup = 'caf\xe9'".to_vec(), ":2: the text is not UTF-8"),
    ] {
        let resolved = read(&[(name, bytes)]);
        assert_eq!(resolved.settings.diagnostics[0].severity, Severity::Error);
        assert!(problems(&resolved)[0].contains(cause), "{:?}", problems(&resolved));
    }
}

#[test]
fn overrides_win_and_are_checked_when_set() {
    let mut overrides = Overrides::default();
    overrides.set("scripts.run.web.command", "true").unwrap();
    overrides.set("scripts.run.web.default", "true").unwrap();
    overrides.set("scripts.run.docs.default", "true").unwrap();
    overrides.set("scripts.run.api.enabled", "false").unwrap();
    overrides.set("scripts.run.\"a.b\"", "dotted").unwrap();
    let resolved = resolve_all(&[(SHARED, THREE)], &overrides, Target::Local);
    assert_eq!(runs(&resolved), ["web=true", "*docs=d", "a.b=dotted"]);
    assert!(resolved.settings.run[0].script.origin.is_override());

    assert!(overrides.set("scripts.setpu", "x").unwrap_err().message.contains("`setup`"));
    assert!(overrides.set("scripts.run.web.hide", "maybe").is_err());
    assert!(overrides.set("scripts..x", "x").is_err());
    overrides.unset("scripts.run").unwrap();
    assert_eq!(overrides, Overrides::default());
    assert_eq!(overrides.unset("scripts.run").unwrap_err().kind, ErrorKind::NotFound);
}

#[test]
fn a_missing_file_comes_from_the_root_if_untracked_or_if_there_are_none() {
    let (workspace, root) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    fs::create_dir(root.path().join(".conductor")).unwrap();
    fs::write(root.path().join(SHARED), "").unwrap();
    fs::write(root.path().join(LOCAL), "").unwrap();
    let found = || -> Vec<_> {
        let mut files = Files::of(&Folder(workspace.path()));
        files.borrow_from(&Files::of(&Folder(root.path())), &|name| name == SHARED);
        files.0.keys().map(|layer| layer.source()).collect()
    };
    assert_eq!(found(), [LOCAL, SHARED]);
    fs::write(workspace.path().join(JSON), "{}").unwrap();
    assert_eq!(found(), [LOCAL, JSON]);
}

/// For each of the six TOML files: run scripts as (id, command, default, hide).
type Layers = Vec<std::collections::BTreeMap<String, (Option<String>, Option<bool>, Option<bool>)>>;

fn layers() -> impl Strategy<Value = Layers> {
    let fields = (
        prop::option::of("[a-z]{1,4}(\n[a-z]{1,4})?"),
        any::<Option<bool>>(),
        any::<Option<bool>>(),
    );
    prop::collection::vec(prop::collection::btree_map("[a-d]", fields, 0..4), 6)
}

fn written(layers: &Layers) -> Vec<(&'static str, String)> {
    let files = layers.iter().map(|scripts| {
        let mut text = String::new();
        for (id, (command, default, hide)) in scripts {
            text += &format!("[scripts.run.{id}] # {id}\n");
            text.extend(command.iter().map(|command| format!("command = '''{command}'''\n")));
            text.extend(default.iter().map(|default| format!("default = {default}\n")));
            text.extend(hide.iter().map(|hide| format!("hide = {hide}\n")));
        }
        text
    });
    file_names().zip(files).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn each_field_comes_from_the_highest_layer_that_sets_it(layers in layers()) {
        let resolved = read(&written(&layers));
        for id in ["a", "b", "c", "d"] {
            let command = layers.iter().find_map(|scripts| scripts.get(id)?.0.clone());
            let hidden = layers.iter().find_map(|scripts| scripts.get(id)?.2).unwrap_or(false);
            let got = resolved.run_script(&ScriptKey::run(id));
            prop_assert_eq!(got.map(|r| (r.script.command.clone(), r.hidden)), command.map(|c| (c, hidden)));
        }
        let defaults = resolved.settings.run.iter().filter(|run| run.default).count();
        let any_visible = resolved.settings.run.iter().any(|run| !run.hidden);
        prop_assert!(defaults == 1 || (defaults == 0 && !any_visible));
    }

    #[test]
    fn local_files_never_reorder_shared_scripts(layers in layers()) {
        let files = written(&layers);
        let shared: Vec<_> = files.iter().filter(|(n, _)| !n.contains("local")).cloned().collect();
        let ids = |r: Resolved| r.settings.run.into_iter().map(|run| run.id).collect::<Vec<_>>();
        let (alone, mut together) = (ids(read(&shared)), ids(read(&files)));
        together.retain(|id| alone.contains(id));
        prop_assert_eq!(alone, together);
    }

    #[test]
    fn a_bom_and_crlf_change_nothing(layers in layers()) {
        let clean = written(&layers);
        let saved = clean.iter().map(|(n, text)| (*n, format!("\u{feff}{}", text.replace('\n', "\r\n"))));
        prop_assert_eq!(read(&saved.collect::<Vec<_>>()), read(&clean));
    }

    #[test]
    fn a_cut_file_is_read_or_reported_on_one_of_its_lines(layers in layers(), cut in 0..200usize) {
        let (name, mut text) = written(&layers).swap_remove(0);
        text.truncate(cut);
        for diagnostic in read(&[(name, &text)]).settings.diagnostics {
            prop_assert!((1..=text.split('\n').count() as u32).contains(&diagnostic.line));
        }
    }
}
