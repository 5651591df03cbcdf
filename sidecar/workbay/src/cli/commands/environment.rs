use std::ffi::OsString;

use clap::Args;
use workbay_protocol::{Error, ErrorKind, Result, methods};

use workbay_system::programs;

use crate::cli::Cli;

/// They describe this terminal and this caller, not the workspace.
const CALLERS_OWN: [&str; 5] = ["TERM", "COLORTERM", "NO_COLOR", "TERM_PROGRAM", "WORKBAY_AGENT"];

pub async fn print(cli: Cli) -> Result<()> {
    let env = cli.call(methods::Environment { place: cli.place(), to_run: false }).await?;
    cli.out.print(&env, |env| {
        env.iter().map(|(name, value)| format!("{name}={value}\n")).collect::<String>()
    });
    Ok(())
}

#[derive(Args)]
pub struct Exec {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    words: Vec<OsString>,
}

impl Exec {
    /// Becomes the program, so it returns only on failure.
    pub async fn run(self, cli: Cli) -> Result<()> {
        let env = cli.call(methods::Environment { place: cli.place(), to_run: true }).await?;
        let folder = cli.call(methods::Get { place: cli.place(), changes: false }).await?.path;
        let here = dunce::canonicalize(&cli.place.dir).ok().filter(|dir| dir.starts_with(&folder));
        let own = CALLERS_OWN.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));

        let mut command = programs::command(&self.words[0], env.get("PATH"));
        command.args(&self.words[1..]).current_dir(here.unwrap_or(folder));
        let error = programs::become_program(command.env_clear().envs(env).envs(own));
        let message = format!("Could not run {}: {error}.", self.words[0].display());
        Err(Error::new(
            ErrorKind::NotFound,
            message,
            "`workbay env` shows the PATH that was searched.",
        ))
    }
}
