use clap::{Args, Subcommand};
use workbay_protocol::{Severity, methods};

use crate::cli::{
    Cli, Outcome, render,
    text::{Text, Tone},
};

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
    /// Print the JSON Schema of Workbay's own file
    Schema,
}

impl Settings {
    /// Fails when it shows an error, though not when it has made a change.
    pub async fn run(self, cli: Cli) -> Outcome {
        let (place, only_shows) = (cli.place(), self.change.is_none());
        let settings = match self.change {
            Some(Change::Schema) => {
                crate::cli::output::Output::new(true)
                    .print(&workbay_engine::json_schema(), |_| String::new());
                return Ok(true);
            }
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

fn describe(settings: &workbay_protocol::Settings) -> Text {
    let mut lines: Vec<Text> = Vec::new();
    for entry in &settings.entries {
        let remarks: String = entry.remarks.iter().map(|remark| format!(", {remark}")).collect();
        let origin = Tone::Faint.of(format!("({})", entry.origin));
        lines.push(Tone::Strong.of(&entry.title) + remarks + "  " + origin);
        lines.extend(entry.value.trim_matches('\n').lines().map(|it| format!("    {it}").into()));
        lines.extend(entry.shadows.iter().map(|lower| {
            Tone::Faint.of(format!(
                "  shadows {}: {}",
                lower.origin,
                render::first_line(&lower.value)
            ))
        }));
    }
    if !settings.overrides.is_empty() {
        lines.push(format!("overridden: {}", settings.overrides.join(", ")).into());
    }
    if !settings.proposed.is_empty() {
        let keys = settings.proposed.join(", ");
        lines.push(
            Tone::Warning.of(format!("held for the user's review with `workbay trust`: {keys}")),
        );
    }
    lines.extend(settings.diagnostics.iter().map(render::diagnostic));
    match lines.is_empty() {
        true => "No settings. `workbay init` suggests some for .workbay/settings.toml.".into(),
        false => Text::join(lines, "\n"),
    }
}
