//! The command line: arguments in, one engine call or a few, text or JSON out.

mod attach;
mod commands;
mod completion;
mod examples;
mod output;
mod progress;
pub mod render;
mod text;

use std::{path::PathBuf, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser};
use tokio::sync::{Mutex, OnceCell};
use workbay_client::{Client, Events, Home};
use workbay_protocol::{Caller, Error, ErrorKind, IoContext, Place, Result, methods::Method};

use self::{commands::Command, output::Output};

/// A running copy of your project for every branch.
#[derive(Parser)]
#[command(name = "workbay", version)]
struct Arguments {
    /// Act as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, value_hint = clap::ValueHint::DirPath)]
    dir: Option<PathBuf>,
    /// The workspace to act on [default: the one that holds the current folder]
    #[arg(short, long, value_name = "NAME", global = true, add = completion::active_workspaces())]
    workspace: Option<String>,
    /// Print one JSON value, and never ask
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

/// What every command is given.
pub struct Cli {
    place: Place,
    out: Output,
    caller: Caller,
    connection: OnceCell<(Client, Mutex<Events>)>,
}

/// Whether the command, or the script that it waited for, succeeded.
pub type Outcome = Result<bool>;

pub fn main() -> ExitCode {
    completion::answer_shell();
    let matches = examples::added_to(Arguments::command()).try_get_matches();
    let arguments = match matches.and_then(|it| Arguments::from_arg_matches(&it)) {
        Ok(arguments) => arguments,
        Err(error) => return refuse_usage(&error),
    };
    if arguments.command.is_the_sidecar() {
        return crate::server::main();
    }
    let out = Output::new(arguments.json);
    match Cli::with(arguments.dir, arguments.workspace, out, async |cli| {
        arguments.command.run(cli).await
    }) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            out.error(&error);
            ExitCode::from(if error.kind == ErrorKind::Usage { 2 } else { 1 })
        }
    }
}

fn refuse_usage(error: &clap::Error) -> ExitCode {
    let wants_json = std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json");
    if !(wants_json && error.use_stderr()) {
        error.exit();
    }
    let text = error.render().to_string();
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let message = cause.split_whitespace().collect::<Vec<_>>().join(" ");
    Output::new(true).error(&Error::new(ErrorKind::Usage, message, "See `workbay --help`."));
    ExitCode::from(2)
}

pub fn program() -> Result<PathBuf> {
    std::env::current_exe().context("find", "workbay".as_ref())
}

impl Cli {
    fn with<T>(
        dir: Option<PathBuf>,
        workspace: Option<String>,
        out: Output,
        work: impl AsyncFnOnce(Self) -> Result<T>,
    ) -> Result<T> {
        // The shell's folder may have been removed under it, and a workspace can still be named.
        let here = std::env::current_dir().ok().or_else(|| Some(std::env::var_os("PWD")?.into()));
        let here = here.unwrap_or_default();
        let dir = dir.map_or_else(|| here.clone(), |dir| here.join(dir));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.context("start in", &dir)?;
        let (place, caller) = (Place { dir, workspace }, workbay_client::caller());
        runtime.block_on(work(Self { place, out, caller, connection: OnceCell::new() }))
    }

    fn place(&self) -> Place {
        self.place.clone()
    }

    /// For the rest of the command, act on `workspace` if there is one.
    fn select(&mut self, name: Option<String>) -> Result<()> {
        if let (Some(name), Some(flag)) = (&name, &self.place.workspace)
            && name != flag
        {
            let message = format!("Both {flag} and {name} are named.");
            return Err(Error::new(ErrorKind::Usage, message, "Name one workspace."));
        }
        self.place.workspace = name.or(self.place.workspace.take());
        Ok(())
    }

    async fn connection(&self) -> Result<&(Client, Mutex<Events>)> {
        let connect = || async {
            let (client, events) =
                workbay_client::connect_as(&Home::locate()?, &program()?, self.caller).await?;
            Ok((client, Mutex::new(events)))
        };
        self.connection.get_or_try_init(connect).await
    }

    async fn call<M: Method>(&self, params: M) -> Result<M::Output> {
        self.showing_progress(M::NAME, async { self.connection().await?.0.call(params).await })
            .await
    }
}
