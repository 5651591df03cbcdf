use clap::Args;
use workbay_client::Client;
use workbay_protocol::{
    Error, ErrorKind, Result, ScriptKey,
    methods::{self, Event, View},
};

use crate::cli::{Cli, completion, output};

#[derive(Args)]
pub struct Logs {
    /// A run script, `setup`, `archive` or `check`; `run:ID` for a run script of such a name
    #[arg(add = completion::all_scripts())]
    id: Option<String>,
    /// Only the last N lines
    #[arg(short = 'n', long, value_name = "N")]
    lines: Option<u32>,
    /// Keep printing until the script ends
    #[arg(short, long)]
    follow: bool,
    /// Only lines that match this regular expression, in any case
    #[arg(long, value_name = "PATTERN", conflicts_with = "follow")]
    grep: Option<String>,
}

impl Logs {
    pub async fn run(self, cli: Cli) -> Result<()> {
        let (place, script, lines) = (cli.place(), self.id.map(ScriptKey::from), self.lines);
        if !self.follow {
            cli.out.print(
                &cli.call(methods::Logs { place, script, lines, pattern: self.grep, since: None })
                    .await?,
                |log| log.text.clone(),
            );
            return Ok(());
        }
        refuse_json(&cli, "`logs --follow`")?;
        cli.call(methods::Attach { place, script, view: View::Plain { lines } }).await?;
        let mut events = cli.connection().await?.1.lock().await;
        loop {
            match events.recv().await.ok_or_else(Client::lost)? {
                Event::Output { text } => output::write(&text),
                Event::Detached => return Ok(()),
                Event::Ended { .. } | Event::State { .. } => {}
            }
        }
    }
}

#[derive(Args)]
pub struct Attach {
    /// A run script, `setup`, `archive` or `check`; `run:ID` for a run script of such a name
    #[arg(add = completion::all_scripts())]
    id: Option<String>,
    /// Stay after it ends, and show its next run too
    #[arg(long)]
    stay: bool,
}

impl Attach {
    pub async fn run(self, cli: Cli) -> Result<()> {
        refuse_json(&cli, "`attach`")?;
        cli.attach(self.id.map(ScriptKey::from), self.stay).await.map(drop)
    }
}

fn refuse_json(cli: &Cli, command: &str) -> Result<()> {
    if !cli.out.json {
        return Ok(());
    }
    let message = format!("{command} prints a stream, not one JSON value.");
    Err(Error::new(ErrorKind::Usage, message, "Leave out `--json`, or use `workbay logs --json`."))
}
