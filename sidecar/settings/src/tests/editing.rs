use std::collections::BTreeMap;

use super::{formats::*, *};
use crate::{
    editing::{Draft, Hover},
    text::Text,
};

/// `|` is the cursor.
fn at(
    name: &'static str,
    marked: &str,
) -> (Draft, workbay_protocol::Position, BTreeMap<String, String>) {
    let position = Text::new(marked).position(marked.find('|').unwrap());
    let variables = BTreeMap::from([("WORKBAY_PORT".to_owned(), "20000".to_owned())]);
    (Draft::new(name, &marked.replace('|', "")), position, variables)
}

fn completed(name: &'static str, marked: &str) -> Vec<String> {
    let (draft, position, variables) = at(name, marked);
    draft.complete(position, &variables).into_iter().map(|completion| completion.text).collect()
}

fn hovered(name: &'static str, marked: &str) -> Option<Hover> {
    let (draft, position, variables) = at(name, marked);
    draft.hover(position, &variables).map(|(hover, _)| hover)
}

#[test]
fn keys_are_completed_for_their_table_without_those_that_it_has() {
    assert_eq!(
        completed(OWN, "[scripts]\nsetup = 'é'\nar|\nrun = 'x'"),
        ["archive = ", "check = ", "run_mode = ", "auto_run_after_setup = "]
    );
    assert!(completed(OWN, "[scripts.run.web]\n|").contains(&"ready_timeout = ".to_owned()));
    assert_eq!(completed(OWN, "[scripts.run.web]\noptions.| = 'a'"), ["cwd"]);
    assert_eq!(completed(OWN, "[scripts.|"), ["setup", "run", "archive", "check"]);
    assert_eq!(completed(OWN, "[[preview_urls]]\nname = 'a'\n|"), ["url = "]);
    assert_eq!(
        completed(HOPLITE, "{\"scripts\": {\"run\": {\n\"|\"\n}}}"),
        ["\"command\": ", "\"enabled\": "]
    );
    assert_eq!(completed(CODEX, "[setup]\n|"), ["script = "]);
}

#[test]
fn values_and_variables_are_completed_and_a_commands_own_words_are_not() {
    assert_eq!(completed(OWN, "[scripts]\nrun_mode = |"), ["\"concurrent\"", "\"nonconcurrent\""]);
    assert_eq!(completed(OWN, "[scripts.run.a]\nhide = t|"), ["true", "false"]);
    for command in ["a $|", "a ${WORK|}", "a $((W| + 1))"] {
        assert_eq!(completed(OWN, &format!("scripts.run = '{command}'")), ["WORKBAY_PORT"]);
    }
    assert_eq!(completed(OWN, "[scripts]\nsetup = '''\nnpm\n|\n'''"), [""; 0]);
    assert_eq!(completed(OWN, "[scripts]\nsetup = \"npm |\"\n# |"), [""; 0]);
}

#[test]
fn hover_explains_a_key_and_gives_a_variables_value() {
    let explains = |name, marked, part: &str| matches!(hovered(name, marked), Some(Hover::Key(text)) if text.contains(part));
    assert!(explains(OWN, "[scripts.run.a]\nstop_|timeout = 1", "SIGKILL"));
    assert!(explains(OWN, "[scripts.run.a]\n[scripts.r|un.b]", "Run buttons"));
    assert!(explains(CLAUDE, r#"{"configurations": [{"auto|Port": false}]}"#, "keeps `port`"));
    assert_eq!(hovered(OWN, "scripts.run = 'set|up'"), None);
    let value = Hover::Variable { name: "WORKBAY_PORT".into(), value: "20000".into() };
    assert_eq!(hovered(OWN, "scripts.run = '😀 $WORKBAY|_PORT'"), Some(value));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn help_stays_on_the_cursors_line(text in "([\\[\\]{}.=:\"'$# \né😀]|scripts|run){0,20}", line in 1..6u32, column in 1..30u32) {
        for name in [OWN, HOPLITE] {
            let (draft, position) = (Draft::new(name, &text), workbay_protocol::Position { line, column });
            let variables = BTreeMap::from([("A".to_owned(), String::new())]);
            let spans = draft.complete(position, &variables).into_iter().map(|it| it.replaces);
            for [start, end] in spans.chain(draft.hover(position, &variables).map(|(_, span)| span)) {
                prop_assert!(start.line == end.line && start.line <= line && start.column <= end.column);
            }
        }
    }

    #[test]
    fn a_quoted_word_is_read_back_as_itself(word in "[a-z '\"$;&|#()\\\\`é\n]{0,12}") {
        let commands = shell::commands(&format!("a {} && b", shell::quote(&word)));
        prop_assert_eq!(commands.iter().map(|it| it.words.clone()).collect::<Vec<_>>(), [vec!["a".to_owned(), word], vec!["b".to_owned()]]);
    }
}
