//! Generates the extension's types, and fails when the committed copy has drifted.

use std::{fs, path::Path};

use ts_rs::{Config, TS};

use crate::{methods::*, *};

fn generate() -> String {
    let config = Config::new();
    macro_rules! declarations {
        ($($type:ty),*) => { [$(<$type>::decl(&config)),*] };
    }
    let types = declarations![
        Activity,
        Additions,
        Agent,
        ArchivedMerged,
        Changes,
        Choice,
        CommandLine,
        Diagnosis,
        Diagnostic,
        Difference,
        Entry,
        EntryGroup,
        EntryState,
        Error,
        ErrorKind,
        Event,
        Exit,
        ExitReason,
        Finding,
        Host,
        Hosting,
        Imported,
        Inventory,
        Log,
        Loss,
        Organisation,
        Origin,
        Place,
        PortHolder,
        Position,
        Preview,
        Ready,
        Repository,
        Review,
        ReviewItem,
        Run,
        RunMode,
        RunScript,
        RunStatus,
        Script,
        ScriptKey,
        ScriptSummary,
        Secret,
        SecretKey,
        SecretScope,
        SecretTarget,
        Settings,
        Severity,
        Shadowed,
        Sidecar,
        SparedProcess,
        Standby,
        StandbyMode,
        StartPoint,
        State,
        Suggestion,
        SuggestionKind,
        Suggestions,
        TerminalSize,
        Usage,
        Variable,
        View,
        Viewed,
        Workspace,
        WorkspaceKind,
        WorkspaceState
    ];
    let mut text = "// Generated from sidecar/protocol by `npm run generate`.\n\n".to_owned();
    for declaration in types {
        text += &format!("export {declaration}\n\n");
    }
    text += "export type Methods = {\n";
    for [name, params, result] in signatures(&config) {
        text += &format!("  \"{name}\": {{ params: {params}, result: {result} }},\n");
    }
    (text + "};").lines().map(|line| line.trim_end().to_owned() + "\n").collect()
}

#[test]
fn the_extension_has_the_current_types() {
    let file =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../extension/src/protocol.generated.ts");
    if std::env::var_os("WORKBAY_GENERATE").is_some() {
        fs::write(&file, generate()).unwrap();
    }
    assert!(fs::read_to_string(file).unwrap() == generate(), "run `npm run generate`");
}
