//! The command line: arguments in, one engine call or a few, text or JSON out.

mod attach;
mod commands;
mod output;
pub mod render;

use std::{path::PathBuf, process::ExitCode, time::Duration};

use clap::{CommandFactory, Parser};
use tokio::sync::{Mutex, OnceCell};
use workbay_client::{Client, Events, Home};
use workbay_protocol::{Caller, Error, ErrorKind, IoContext, Place, Result, methods::Method};

use self::{commands::Command, output::Output};

/// A running copy of your project for every branch.
#[derive(Parser)]
#[command(name = "workbay", version, after_help = EXAMPLES)]
struct Arguments {
    /// Act as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    dir: Option<PathBuf>,
    /// The workspace to act on [default: the one that holds the current folder]
    #[arg(short, long, value_name = "NAME", global = true)]
    workspace: Option<String>,
    /// Print one JSON value, and never ask
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  workbay init                   suggest scripts for a repository that has none
  workbay new fix-login          make a workspace and set it up
  workbay -w fix-login run       start its dev server on its own port
  cd \"$(workbay -w fix-login path)\"
  workbay archive fix-login      put it away, uncommitted work included";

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
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return refuse_usage(&error),
    };
    if arguments.command.is_the_sidecar() {
        return crate::server::main();
    }
    let out = Output::new(arguments.json);
    match run(arguments, out) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            out.error(&error);
            ExitCode::from(if error.kind == ErrorKind::Usage { 2 } else { 1 })
        }
    }
}

fn run(arguments: Arguments, out: Output) -> Outcome {
    // The shell's folder may have been removed under it, and a workspace can still be named.
    let here = std::env::current_dir().ok().or_else(|| Some(std::env::var_os("PWD")?.into()));
    let here = here.unwrap_or_default();
    let dir = arguments.dir.map_or_else(|| here.clone(), |dir| here.join(dir));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.context("start in", &dir)?;
    let place = Place { dir, workspace: arguments.workspace };
    let caller = workbay_client::caller();
    runtime.block_on(arguments.command.run(Cli { place, out, caller, connection: OnceCell::new() }))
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

fn definition() -> clap::Command {
    Arguments::command()
}

impl Cli {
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

    async fn telling_if_slow<T>(&self, note: &str, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        if let Ok(result) = tokio::time::timeout(Duration::from_secs(1), &mut work).await {
            return result;
        }
        if self.out.interactive {
            self.out.note(note);
        }
        work.await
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
        self.connection().await?.0.call(params).await
    }
}
