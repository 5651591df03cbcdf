//! Results as text for people.

use std::io::Write;

use workbay_protocol::{Diagnostic, ExitReason, Run, Severity, Usage, Workspace, WorkspaceState};

pub fn table(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut writer = tabwriter::TabWriter::new(Vec::new());
    for row in rows {
        let cells: Vec<_> = row.iter().map(|cell| cell.replace(['\t', '\n'], " ")).collect();
        _ = writeln!(writer, "{}", cells.join("\t"));
    }
    let text = String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default();
    text.lines().map(|line| line.trim_end().to_owned() + "\n").collect()
}

/// As much as fits in a column.
pub fn first_line(text: &str) -> String {
    let start: String = text.trim().chars().take_while(|c| *c != '\n').take(70).collect();
    if start == text.trim() { start } else { format!("{start} …") }
}

pub fn run(run: &Run) -> String {
    format!("{}: {}", id(run), run.summary)
}

/// As commands take it.
fn id(run: &Run) -> String {
    if run.script.is_agent() { run.script.clone().into() } else { run.id.clone() }
}

fn name(workspace: &Workspace) -> String {
    let host = workspace.host.as_ref().map(|host| format!("on {}", host.name));
    workspace
        .alias
        .iter()
        .chain(&host)
        .fold(workspace.name.clone(), |name, more| format!("{name} ({more})"))
}

pub fn stopped(runs: &[Run]) -> String {
    match runs.is_empty() {
        true => "Nothing to stop.".to_owned(),
        false => runs.iter().map(|it| run(it) + "\n").collect(),
    }
}

pub fn archived(workspace: &Workspace) -> String {
    let notes: String = workspace.notes.iter().map(|note| format!("note: {note}\n")).collect();
    format!(
        "{notes}Archived {0}. `workbay restore {0}` brings it back.\n",
        workspace.alias.as_ref().unwrap_or(&workspace.name)
    )
}

pub fn diagnostic(diagnostic: &Diagnostic) -> String {
    let severity = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
    format!("{severity}: {diagnostic}")
}

fn branch(workspace: &Workspace) -> String {
    workspace.branch.clone().unwrap_or_else(|| "(detached)".to_owned())
}

fn condition(workspace: &Workspace) -> Option<String> {
    if let Some(host) = workspace.host.as_ref().filter(|host| !host.connected) {
        return Some(if host.problem.is_some() { "disconnected" } else { "connecting" }.to_owned());
    }
    match (workspace.activity, workspace.state) {
        (Some(activity), _) => Some(format!("being {}", activity.verb())),
        (None, WorkspaceState::Archived) => Some(
            workspace
                .archive_size
                .as_ref()
                .map_or("archived".to_owned(), |size| format!("archived, {size}")),
        ),
        (None, WorkspaceState::Active) => workspace.missing.then(|| "folder missing".to_owned()),
    }
}

pub fn list(workspaces: &[Workspace]) -> String {
    let header = ["NAME", "BRANCH", "PORT", "CHANGES", "STATUS"].map(str::to_owned).to_vec();
    let rows = workspaces.iter().map(|workspace| {
        let setup = workspace.setup.iter().filter(|setup| !setup.succeeded());
        let failed = |run: &Run| {
            !run.succeeded()
                && run.exit.as_ref().is_some_and(|exit| exit.reason != ExitReason::Stopped)
        };
        let runs =
            workspace.runs.iter().filter(|run| run.is_live() || run.background || failed(run));
        let runs = runs.chain(workspace.agents.iter().filter(|run| run.is_live()));
        let stale =
            workspace.stale_setup.iter().map(|_| "a lockfile has changed since setup".to_owned());
        let runs = || {
            setup
                .chain(runs)
                .map(run)
                .chain(workspace.held.iter().map(|what| format!("to review: {what}")))
                .chain(stale)
                .collect::<Vec<_>>()
                .join("; ")
        };
        let port = workspace.port.map_or("-".to_owned(), |port| port.to_string());
        vec![
            name(workspace),
            branch(workspace),
            port,
            workspace.changes.as_ref().map(|it| it.summary.clone()).unwrap_or_default(),
            condition(workspace).unwrap_or_else(runs),
        ]
    });
    table(std::iter::once(header).chain(rows))
}

pub fn usage(runs: &[Usage]) -> String {
    let header = ["WORKSPACE", "SCRIPT", "PROCESSES", "MEMORY", "CPU"].map(str::to_owned).to_vec();
    let rows = runs.iter().map(|run| {
        let (memory, cpu) =
            (format!("{} MB", run.memory_bytes / 1_000_000), format!("{}%", run.cpu_percent));
        vec![run.name.clone(), run.script.to_string(), run.processes.to_string(), memory, cpu]
    });
    if runs.is_empty() {
        "Nothing is running.".to_owned()
    } else {
        table(std::iter::once(header).chain(rows))
    }
}

pub fn workspace(workspace: &Workspace) -> String {
    let row = |label: &str, value: String| vec![format!("  {label}"), value];
    let mut rows =
        vec![row("path", workspace.path.display().to_string()), row("branch", branch(workspace))];
    if let Some(host) = &workspace.host {
        rows.push(row(
            "host",
            host.problem.clone().filter(|_| !host.connected).unwrap_or(host.name.clone()),
        ));
    }
    rows.extend(workspace.port.map(|port| row("ports", format!("{port}-{}", port + 9))));
    rows.extend(condition(workspace).map(|condition| row("state", condition)));
    if workspace.state == WorkspaceState::Active {
        let changes = workspace.changes.iter().filter(|it| !it.summary.is_empty());
        rows.extend(
            changes.map(|it| row("changes", format!("{}, against {}", it.summary, it.target))),
        );
        rows.extend(workspace.held.iter().map(|what| {
            row("held", format!("{what}; review with `workbay -w {} trust`", workspace.name))
        }));
        if !workspace.trusted {
            rows.push(row("trust", "not trusted; review with `workbay trust`".to_owned()));
        }
        let runs = workspace.setup.iter().chain(&workspace.runs).chain(&workspace.check);
        let runs = runs.chain(workspace.agents.iter().filter(|run| run.is_live()));
        rows.extend(runs.map(|run| row(&id(run), run.summary.clone())));
        let idle = workspace
            .scripts
            .iter()
            .filter(|s| s.script.is_run() && workspace.run(&s.script).is_none());
        rows.extend(idle.map(|script| row(&script.id, "not started".to_owned())));
        let is_a_runs =
            |url: &String| workspace.runs.iter().any(|run| run.url.as_ref() == Some(url));
        let previews = workspace.previews.iter().filter(|preview| !is_a_runs(&preview.url));
        rows.extend(
            previews.map(|it| row(it.name.as_deref().unwrap_or("preview"), it.url.clone())),
        );
        let met = workspace.toolchains.iter().filter(|line| !workspace.notes.contains(line));
        rows.extend(met.map(|line| row("toolchain", line.clone())));
    }
    let title = if workspace.title == workspace.name {
        String::new()
    } else {
        format!(" ({})", workspace.title)
    };
    let name = &workspace.name;
    let stale = workspace
        .stale_setup
        .iter()
        .map(|it| format!("{it} `workbay -w {name} setup` runs it again."));
    let notes = workspace.notes.iter().cloned().chain(stale).map(|note| format!("note: {note}"));
    let remarks: String =
        notes.chain(workspace.diagnostics.iter().map(diagnostic)).map(|l| l + "\n").collect();
    format!("{}{title}\n{}{remarks}", workspace.name, table(rows))
}
