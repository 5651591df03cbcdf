use clap::{Args, Subcommand};
use workbay_protocol::{Origin, RunMode, Severity, methods};

use crate::cli::{Cli, Outcome, render};

#[derive(Args)]
pub struct Settings {
    #[command(subcommand)]
    change: Option<Change>,
}

#[derive(Subcommand)]
enum Change {
    /// Override a key in this repository, such as `scripts.run.dev.command`
    Set {
        key: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Remove an override, or all those under a key
    Unset { key: String },
}

impl Settings {
    /// Fails when it shows an error, though not when it has made a change.
    pub async fn run(self, cli: Cli) -> Outcome {
        let (place, only_shows) = (cli.place(), self.change.is_none());
        let settings = match self.change {
            None => cli.call(methods::GetSettings { place }).await?,
            Some(Change::Set { key, value }) => {
                cli.call(methods::Override { place, key, value: Some(value) }).await?
            }
            Some(Change::Unset { key }) => {
                cli.call(methods::Override { place, key, value: None }).await?
            }
        };
        cli.out.print(&settings, describe);
        let is_broken = settings.diagnostics.iter().any(|d| d.severity == Severity::Error);
        Ok(!(only_shows && is_broken && !cli.out.json))
    }
}

fn describe(settings: &workbay_protocol::Settings) -> String {
    let mut text = String::new();
    let mut entry = |title: String, origin: &Origin, value: &str| {
        text += &format!("{title}  ({origin})\n");
        text.extend(value.trim_matches('\n').lines().map(|line| format!("    {line}\n")));
    };
    for (title, script) in
        [("setup", &settings.setup), ("archive", &settings.archive), ("check", &settings.check)]
    {
        script.iter().for_each(|script| entry(title.to_owned(), &script.origin, &script.command));
    }
    for run in &settings.run {
        let marks = [
            (run.default && settings.run.len() > 1).then(|| "the default".into()),
            run.hidden.then(|| "hidden".into()),
        ];
        let marks = marks.into_iter().chain([run.cwd.as_ref().map(|cwd| format!("in {cwd}"))]);
        let marks: String = marks.flatten().map(|mark| format!(", {mark}")).collect();
        entry(format!("run {}{marks}", run.id), &run.script.origin, &run.script.command);
    }
    if let Some(origin) = &settings.run_mode_origin {
        let is_concurrent = settings.run_mode == RunMode::Concurrent;
        entry(
            "run_mode".into(),
            origin,
            if is_concurrent { "concurrent" } else { "nonconcurrent" },
        );
    }
    for variable in &settings.variables {
        entry(
            format!("${}", variable.name),
            &variable.origin,
            variable.value.as_deref().unwrap_or("(removed)"),
        );
    }
    if !settings.overrides.is_empty() {
        text += &format!("overridden: {}\n", settings.overrides.join(", "));
    }
    text.extend(
        settings.diagnostics.iter().map(|diagnostic| render::diagnostic(diagnostic) + "\n"),
    );
    if text.is_empty() {
        "No settings. Scripts go in .workbay/settings.toml.".to_owned()
    } else {
        text
    }
}
