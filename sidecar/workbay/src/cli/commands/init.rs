use clap::Args;
use workbay_protocol::{IoContext, Result, Suggestion, Suggestions, methods};

use crate::cli::{Cli, render, text::table};

#[derive(Args)]
pub struct Init {
    /// Write these suggestions, such as `setup:node run:dev`
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Write the recommended ones without asking
    #[arg(short, long)]
    yes: bool,
    /// Only show them
    #[arg(long, conflicts_with_all = ["ids", "yes"])]
    list: bool,
}

impl Init {
    pub async fn run(self, cli: Cli) -> Result<()> {
        let call = |write| cli.call(methods::Suggest { place: cli.place(), write });
        let (mut found, mut write) = (call(Vec::new()).await?, self.ids);
        let all = &found.suggestions;
        let asks =
            cli.out.interactive && !self.list && !self.yes && write.is_empty() && !all.is_empty();
        if asks {
            write = tick(all)?;
        } else if self.yes {
            write.extend(all.iter().filter(|it| it.recommended).map(|it| it.id.clone()));
        }
        if !write.is_empty() {
            found = call(write).await?;
        }
        cli.out.print(&found, |found| match asks && found.written.is_empty() {
            true => "Nothing was written.".to_owned(),
            false => describe(found),
        });
        Ok(())
    }
}

fn row(suggestion: &Suggestion) -> Vec<String> {
    vec![
        suggestion.id.clone(),
        render::first_line(&suggestion.value),
        format!("({})", suggestion.reason),
    ]
}

fn tick(all: &[Suggestion]) -> Result<Vec<String>> {
    let table = table(all.iter().map(row)).as_lines(false);
    // A row that wraps would be left on the screen at each redraw.
    let width = crate::cli::output::terminal_size().map_or(0, |size| usize::from(size.cols));
    let fit = |line: &str| {
        line.chars().take(width.checked_sub(8).unwrap_or(usize::MAX)).collect::<String>()
    };
    let ticked = dialoguer::MultiSelect::new()
        .with_prompt("Space ticks, Enter writes, Esc leaves")
        .items_checked(table.lines().map(fit).zip(all.iter().map(|it| it.recommended)))
        .report(false)
        .interact_opt()
        .context("read", "the terminal".as_ref())?;
    Ok(ticked.into_iter().flatten().map(|index| all[index].id.clone()).collect())
}

fn describe(Suggestions { file, suggestions, written }: &Suggestions) -> String {
    let file = file.display();
    if suggestions.is_empty() {
        return format!("Nothing to suggest that the settings lack. Scripts go in {file}.");
    }
    if !written.is_empty() {
        let next =
            "`workbay settings` shows the result, and `workbay new` makes a workspace with it.";
        let others = suggestions.iter().filter(|it| !written.contains(&it.id));
        let others: String =
            others.map(|it| format!("Left out {} ({}).\n", it.id, it.reason)).collect();
        return format!("Wrote {} to {file}.\n{others}{next}", written.join(", "));
    }
    let mark = |it: &Suggestion| if it.recommended { "[x]" } else { "[ ]" }.to_owned();
    let rows = suggestions.iter().map(|it| [vec![mark(it)], row(it)].concat());
    let next = "`workbay init --yes` writes the ticked ones, and `workbay init ID…` any of them.";
    format!("{}{next}", table(rows))
}
