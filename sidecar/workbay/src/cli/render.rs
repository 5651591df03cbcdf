//! Results as text for people.

use workbay_protocol::{
    Diagnostic, Review, Run, RunStatus, Severity, Usage, Workspace, WorkspaceState,
};

use super::text::{Text, Tone, headed_table, table};

/// As much as fits in a column.
pub fn first_line(text: &str) -> String {
    let start: String = text.trim().chars().take_while(|c| *c != '\n').take(70).collect();
    if start == text.trim() { start } else { format!("{start} …") }
}

pub fn run(run: &Run) -> Text {
    Text::from(format!("{}: ", id(run))) + summary(run)
}

fn summary(run: &Run) -> Text {
    let tone = match run.status {
        _ if run.failed => Tone::Bad,
        RunStatus::Held | RunStatus::Waiting => Tone::Warning,
        RunStatus::Running | RunStatus::Ready => Tone::Good,
        RunStatus::Exited | RunStatus::Stopped => Tone::Plain,
    };
    tone.of(&run.summary)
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

pub fn stopped(runs: &[Run]) -> Text {
    match runs.is_empty() {
        true => "Nothing to stop.".into(),
        false => runs.iter().map(|it| run(it) + "\n").collect(),
    }
}

fn note(text: &str) -> Text {
    Tone::Warning.of("note:") + format!(" {text}\n")
}

pub fn archived(workspace: &Workspace) -> Text {
    let name = workspace.alias.as_ref().unwrap_or(&workspace.name);
    workspace.notes.iter().map(|it| note(it)).collect::<Text>()
        + format!("Archived {name}. `workbay restore {name}` brings it back.\n")
}

pub fn diagnostic(diagnostic: &Diagnostic) -> Text {
    let severity = match diagnostic.severity {
        Severity::Error => Tone::Bad.of("error:"),
        _ => Tone::Warning.of("warning:"),
    };
    severity + format!(" {diagnostic}")
}

pub fn review(review: &Review) -> Text {
    // Ahead of those, a script's own line may begin with a `+` or a `-`.
    let first_change = review.rest.lines().count();
    let line = |(index, line): (usize, &str)| {
        let tone = match line {
            _ if line.starts_with('⚠') => Tone::Warning,
            _ if !line.starts_with('│') => Tone::Strong,
            _ if index >= first_change && line.starts_with("│ +") => Tone::Good,
            _ if index >= first_change && line.starts_with("│ -") => Tone::Bad,
            _ => Tone::Plain,
        };
        tone.of(line) + "\n"
    };
    let items: Text = review.text.lines().enumerate().map(line).collect();
    Text::from(format!("{}\n\n", review.introduction)) + items + format!("\n{}", review.conclusion)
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

pub fn list(workspaces: &[Workspace]) -> Text {
    let rows = workspaces.iter().map(|workspace| {
        vec![
            Tone::Strong.of(name(workspace)),
            branch(workspace).into(),
            workspace.port.map_or("-".to_owned(), |port| port.to_string()).into(),
            workspace.changes.as_ref().map_or("", |it| &it.summary).into(),
            condition(workspace).map_or_else(|| goings_on(workspace), |it| Tone::Faint.of(it)),
        ]
    });
    headed_table(&["NAME", "BRANCH", "PORT", "CHANGES", "STATUS"], rows)
}

fn goings_on(workspace: &Workspace) -> Text {
    let setup = workspace.setup.iter().filter(|setup| !setup.succeeded());
    let runs = workspace.runs.iter().filter(|run| run.is_live() || run.background || run.failed);
    let agents = workspace.agents.iter().filter(|run| run.is_live());
    let held = workspace.held.iter().map(|what| format!("to review: {what}"));
    let stale =
        workspace.stale_setup.iter().map(|_| "a lockfile has changed since setup".to_owned());
    let warnings = held.chain(stale).map(|it| Tone::Warning.of(it));
    Text::join(setup.chain(runs).chain(agents).map(run).chain(warnings), "; ")
}

pub fn usage(runs: &[Usage]) -> Text {
    let rows = runs.iter().map(|run| {
        let (memory, cpu) =
            (format!("{} MB", run.memory_bytes / 1_000_000), format!("{}%", run.cpu_percent));
        let cells =
            [run.name.clone(), run.script.to_string(), run.processes.to_string(), memory, cpu];
        cells.map(Text::from).to_vec()
    });
    match runs.is_empty() {
        true => "Nothing is running.".into(),
        false => headed_table(&["WORKSPACE", "SCRIPT", "PROCESSES", "MEMORY", "CPU"], rows),
    }
}

fn row(label: &str, value: impl Into<Text>) -> Vec<Text> {
    vec![Tone::Faint.of(format!("  {label}")), value.into()]
}

pub fn workspace(workspace: &Workspace) -> Text {
    let Workspace { name, title, .. } = workspace;
    let mut rows =
        vec![row("path", workspace.path.display().to_string()), row("branch", branch(workspace))];
    rows.extend(workspace.host.as_ref().map(|host| {
        row("host", host.problem.as_ref().filter(|_| !host.connected).unwrap_or(&host.name))
    }));
    rows.extend(workspace.port.map(|port| row("ports", format!("{port}-{}", port + 9))));
    rows.extend(condition(workspace).map(|condition| row("state", condition)));
    if workspace.state == WorkspaceState::Active {
        rows.extend(rows_while_active(workspace));
    }
    let title = if title == name { "\n".to_owned() } else { format!(" ({title})\n") };
    let stale = workspace.stale_setup.iter();
    let stale = stale.map(|it| note(&format!("{it} `workbay -w {name} setup` runs it again.")));
    let notes = workspace.notes.iter().map(|it| note(it)).chain(stale);
    let diagnostics = workspace.diagnostics.iter().map(|it| diagnostic(it) + "\n");
    Tone::Strong.of(name) + title + table(rows) + notes.chain(diagnostics).collect::<Text>()
}

fn rows_while_active(workspace: &Workspace) -> Vec<Vec<Text>> {
    let changes = workspace.changes.iter().filter(|it| !it.summary.is_empty());
    let mut rows: Vec<_> = changes
        .map(|it| row("changes", format!("{}, against {}", it.summary, it.target)))
        .collect();
    rows.extend(workspace.held.iter().map(|what| {
        let text = format!("{what}; review with `workbay -w {} trust`", workspace.name);
        row("held", Tone::Warning.of(text))
    }));
    if !workspace.trusted {
        rows.push(row("trust", Tone::Warning.of("not trusted; review with `workbay trust`")));
    }
    let runs = workspace.setup.iter().chain(&workspace.runs).chain(&workspace.check);
    let runs = runs.chain(workspace.agents.iter().filter(|run| run.is_live()));
    rows.extend(runs.map(|run| row(&id(run), summary(run))));
    let idle = workspace
        .scripts
        .iter()
        .filter(|s| s.script.is_run() && workspace.run(&s.script).is_none());
    rows.extend(idle.map(|script| row(&script.id, "not started")));
    let is_a_runs = |url: &String| workspace.runs.iter().any(|run| run.url.as_ref() == Some(url));
    let previews = workspace.previews.iter().filter(|preview| !is_a_runs(&preview.url));
    rows.extend(previews.map(|it| row(it.name.as_deref().unwrap_or("preview"), &it.url)));
    let met = workspace.toolchains.iter().filter(|line| !workspace.notes.contains(line));
    rows.extend(met.map(|line| row("toolchain", line)));
    rows
}
