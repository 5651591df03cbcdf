//! Warns of commands that only a Mac has, on other systems.

use workbay_protocol::Severity;

use crate::{
    layer::OWN_LOCAL_FILE,
    merged::{Merged, Set},
    reader::Reader,
    shell,
};

const PROGRAMS: [&str; 19] = [
    "brew",
    "caffeinate",
    "codesign",
    "defaults",
    "ditto",
    "herd",
    "launchctl",
    "mdfind",
    "open",
    "osascript",
    "pbcopy",
    "pbpaste",
    "plutil",
    "say",
    "security",
    "sips",
    "xcode-select",
    "xcodebuild",
    "xcrun",
];

pub(crate) fn check(reader: &mut Reader<'_>, merged: &Merged) {
    if reader.machine.os == "macos" {
        return;
    }
    let named = [&merged.setup, &merged.archive, &merged.check].map(|script| script.in_effect());
    let runs = merged.run.values().map(|run| run.in_effect());
    // A personal file is where the version for this machine goes.
    for command in named.into_iter().chain(runs).flatten().filter(|set| !set.layer.is_personal()) {
        if let Some(found) = mac_only(&command.value) {
            warn(reader, command, &found);
        }
    }
}

fn mac_only(script: &str) -> Option<String> {
    let is_guarded = |name: &str| {
        let checks = ["command -v", "which", "type", "hash"].map(|check| format!("{check} {name}"));
        checks.iter().map(String::as_str).chain(["uname", "OSTYPE"]).any(|it| script.contains(it))
    };
    let mut found =
        shell::commands(script).into_iter().filter_map(|command| match command.call() {
            [sed, flag, suffix, ..] if sed == "sed" && flag == "-i" && suffix.is_empty() => {
                Some("sed -i ''".to_owned())
            }
            [program, ..] => PROGRAMS.contains(&program.as_str()).then(|| program.clone()),
            [] => None,
        });
    found.next().filter(|name| !is_guarded(name))
}

fn warn(reader: &mut Reader<'_>, command: &Set<String>, found: &str) {
    let written = reader.text_of(command.layer).content.get(command.span.clone()).unwrap_or("");
    let is_word = |(offset, _): &(usize, &str)| {
        !written[..*offset].ends_with(shell::is_in_name)
            && !written[offset + found.len()..].starts_with(shell::is_in_name)
    };
    let start = written.match_indices(found).find(is_word).map(|(at, _)| command.span.start + at);
    let span = start.map_or(command.span.clone(), |start| start..start + found.len());
    let message =
        format!("`{found}` is for macOS; put a version for this machine in {OWN_LOCAL_FILE}");
    reader.report_in(command.layer, Severity::Warning, &span, message);
}
