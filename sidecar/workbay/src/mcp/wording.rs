//! Results as text for a model: short, bounded, and with the next step.

use rmcp::model::{CallToolResult, ContentBlock};
use workbay_protocol::{
    EntryGroup, ErrorKind, Result, Run, RunStatus, ScriptKey, Settings, Workspace, methods::Log,
};

use crate::cli::render;

const MAX_LINE_CHARS: usize = 2_000;
const MAX_BYTES: usize = 30_000;

/// The text, and whether all went well.
pub(super) type Answer = Result<(String, bool)>;

pub(super) fn result(answer: Answer) -> CallToolResult {
    let (text, went_well) = answer.unwrap_or_else(|error| {
        let text = match error.kind {
            ErrorKind::Untrusted => {
                format!("{} Only the user can allow it, so ask them: {}", error.message, error.hint)
            }
            _ => error.to_string(),
        };
        (text, false)
    });
    let content = vec![ContentBlock::text(bounded(&text))];
    if went_well { CallToolResult::success(content) } else { CallToolResult::error(content) }
}

/// Keeps the first line and the end.
fn bounded(text: &str) -> String {
    let cut = |line: &str| match line.char_indices().nth(MAX_LINE_CHARS) {
        Some((at, _)) => format!("{} [cut]\n", &line[..at]),
        None => format!("{line}\n"),
    };
    let mut lines = text.lines().map(cut);
    let (first, mut last, mut room) = (lines.next().unwrap_or_default(), Vec::new(), MAX_BYTES);
    for line in lines.rev() {
        let Some(left) = room.checked_sub(line.len()) else {
            last.push("[earlier lines left out]\n".to_owned());
            break;
        };
        room = left;
        last.push(line);
    }
    let all: String = [first].into_iter().chain(last.into_iter().rev()).collect();
    all.trim_end().to_owned()
}

pub(super) fn log(log: &Log, is_news: bool, is_search: bool) -> String {
    let more = if log.has_more { " (there are earlier lines)" } else { "" };
    let text = match (log.text.is_empty(), is_search, is_news) {
        (false, ..) => &log.text,
        (true, true, _) => "[no line matches]",
        (true, _, true) => "[nothing new]",
        (true, ..) => "[no output]",
    };
    format!("{}{more}\n{text}", render::run(&log.run))
}

/// `tail` is the end of its output.
pub(super) fn outcome(run: &Run, tail: &str, workspace: &Workspace) -> (String, bool) {
    let mut lines = vec![render::run(run).to_string()];
    lines.extend(run.direct_url.iter().map(|url| format!("For curl and other programs: {url}")));
    lines.extend(run.warning.clone());
    let went_well = run.status == RunStatus::Ready || run.succeeded();
    let setup =
        workspace.setup.as_ref().filter(|it| !it.succeeded() && run.script != ScriptKey::Setup);
    match setup {
        Some(setup) if setup.status == RunStatus::Held => {
            lines.push(format!("Setup is held. Ask the user to review it with `workbay -w {} trust`.", workspace.name));
        }
        Some(setup) if !setup.is_live() => lines.push(format!(
            "{}. GetTerminalOutput with source setup has its output, and the setup tool runs it again.",
            render::run(setup)
        )),
        _ => lines.extend(workspace.stale_setup.iter().map(|it| format!("{it} The setup tool runs it again."))),
    }
    if run.is_live() && !went_well {
        lines.push("It goes on. Call this tool again to wait more.".to_owned());
    }
    if !tail.trim().is_empty() {
        lines.push(format!("The end of its output:\n{tail}"));
    }
    (lines.join("\n"), went_well)
}

/// Variables go by their names alone.
pub(super) fn settings(settings: &Settings) -> String {
    let entries = settings.entries.iter().map(|entry| {
        let key = entry.key.iter().map(|key| format!(" ({key})")).collect::<String>();
        let value = match entry.group {
            EntryGroup::Variables => String::new(),
            _ => format!(": {}", entry.value),
        };
        let overridden = if entry.overridden { "has an override" } else { "no override" };
        let remarks: String = entry.remarks.iter().map(|it| format!("; {it}")).collect();
        format!("{}{key}, from {}; {overridden}{remarks}{value}", entry.title, entry.origin)
    });
    let proposed =
        settings.proposed.iter().map(|key| format!("Waiting for the user's review: {key}"));
    let lines: Vec<_> = entries
        .chain(proposed)
        .chain(settings.diagnostics.iter().map(|it| render::diagnostic(it).to_string()))
        .collect();
    match lines.is_empty() {
        true => "There are no settings. They go in .workbay/settings.toml; `workbay init --list` suggests some.".to_owned(),
        false => lines.join("\n"),
    }
}
