mod agent;
mod archive;
mod environment;
mod hook;
mod host;
mod import;
mod init;
mod logs;
mod new;
mod open;
mod run;
mod secret;
mod settings;
mod sidecar;
mod standby;
mod trust;
mod uninstall;
mod up;

use clap::{Args, Subcommand};
use workbay_client::Home;
use workbay_protocol::{Error, ScriptKey, Workspace, WorkspaceState, methods};

use super::{Cli, Outcome, completion, render};

#[derive(Subcommand)]
pub enum Command {
    /// Create a workspace and set it up
    New(new::New),
    /// List the repository's workspaces
    #[command(alias = "ls")]
    List {
        /// Include archived ones
        #[arg(long)]
        archived: bool,
    },
    /// Show one workspace
    Status(Named),
    /// Review what the repository asks to run, and trust it
    Trust(trust::Trust),
    /// Run the setup script again
    Setup {
        /// Wait for it to end
        #[arg(long)]
        wait: bool,
        /// Only install the toolchains, which is safe in the root checkout too
        #[arg(long)]
        toolchains: bool,
    },
    /// Run the check script and wait for it
    Check,
    /// Start a run script
    Run(run::Run),
    /// Stop a run script and start it again
    Restart(run::Run),
    /// Stop a run script and everything that it started
    Stop(run::Stop),
    /// Open a run script's page in the browser, always at the same address
    Open(open::Open),
    /// Show the memory and CPU of everything that is running
    Ps,
    /// Print a script's output as plain text
    Logs(logs::Logs),
    /// Show a script's terminal here; Ctrl-] leaves it running
    Attach(logs::Attach),
    /// Put a workspace away, with all of its uncommitted work
    Archive(archive::Archive),
    /// Bring an archived workspace back
    Restore(archive::Restore),
    /// Destroy an archived workspace
    Delete(archive::Delete),
    /// Show or choose what is kept ready, so that the next workspace is there at once
    Standby(standby::Standby),
    /// Show the settings in effect and where they come from, or override one
    Settings(settings::Settings),
    /// Suggest settings from the project's own files
    Init(init::Init),
    /// Take over another tool's workspaces
    #[command(subcommand)]
    Import(import::Import),
    /// Explain the shell, PATH, toolchains and ports that scripts get
    Doctor,
    /// Serve help for settings files to an editor, on standard input and output
    Lsp {
        /// Some editors pass it to every language server
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Open a coding agent in the workspace, with Workbay's tools
    Agent(agent::Agent),
    /// Serve Workbay's tools to a coding agent, on standard input and output
    Mcp(agent::Mcp),
    /// Make Claude Code's worktrees Workbay's workspaces
    #[command(subcommand)]
    Hook(hook::Hook),
    /// Store variables and files that scripts get, and that no log shows
    #[command(subcommand)]
    Secret(secret::Secret),
    /// Other machines that workspaces can be made on
    #[command(subcommand)]
    Host(host::Host),
    #[command(name = workbay_engine::HOST_ARGUMENT, hide = true)]
    GreetAsHost,
    /// Bring the commits of a workspace on a host to this machine
    Fetch,
    /// Set up this checkout and start its default script, as in a sandbox or a CI job
    Up(up::Up),
    /// Print the environment that scripts get
    Env,
    /// Run a program in the workspace's environment
    Exec(environment::Exec),
    /// Print the workspace's folder
    Path(Named),
    /// Look at or stop the background process
    #[command(subcommand)]
    Sidecar(sidecar::Sidecar),
    /// Print a script that completes commands, workspaces and scripts in a shell
    Completions {
        #[arg(value_parser = completion::shells())]
        shell: String,
    },
    /// Remove everything that Workbay keeps, after saying what that is
    Uninstall(uninstall::Uninstall),
}

#[derive(Args)]
pub struct Named {
    /// The workspace [default: the one that holds the current folder]
    #[arg(add = completion::active_workspaces())]
    name: Option<String>,
}

impl Command {
    pub fn is_the_sidecar(&self) -> bool {
        matches!(self, Self::Sidecar(sidecar::Sidecar::Serve))
    }

    pub async fn run(self, mut cli: Cli) -> Outcome {
        if let Self::Status(Named { name }) | Self::Path(Named { name }) = &self {
            cli.select(name.clone())?;
        }
        let place = cli.place();
        match self {
            Self::New(command) => return command.run(cli).await,
            Self::Trust(command) => return command.run(cli).await,
            Self::Setup { wait, toolchains } => {
                let call = cli.call_to_start(Some(ScriptKey::Setup));
                return cli
                    .start(methods::Start { only_toolchains: Some(toolchains), ..call }, wait)
                    .await;
            }
            Self::Check => {
                return cli
                    .start(cli.call_to_start(Some(ScriptKey::Check)), !cli.out.interactive)
                    .await;
            }
            Self::Run(command) => return command.run(cli, false).await,
            Self::Restart(command) => return command.run(cli, true).await,
            Self::Stop(command) => command.run(cli).await?,
            Self::Open(command) => command.run(cli).await?,
            Self::Ps => {
                cli.out.print(&cli.call(methods::Measure {}).await?, |it| render::usage(it))
            }
            Self::Logs(command) => command.run(cli).await?,
            Self::Attach(command) => command.run(cli).await?,
            Self::Archive(command) => command.run(cli).await?,
            Self::Restore(command) => return command.run(cli).await,
            Self::Delete(command) => return command.run(cli).await,
            Self::Settings(command) => return command.run(cli).await,
            Self::Standby(command) => return command.run(cli).await,
            Self::Init(command) => command.run(cli).await?,
            Self::Import(command) => command.run(cli).await?,
            Self::Doctor => {
                cli.out.print(&cli.call(methods::Doctor { place }).await?, |it| it.text.clone())
            }
            Self::Lsp { .. } => {
                let (input, output) = (tokio::io::stdin(), tokio::io::stdout());
                workbay_client::relay(&Home::locate()?, &super::program()?, input, output).await?;
                // The runtime would wait for a read of standard input that may never end.
                std::process::exit(0);
            }
            Self::Agent(command) => return command.run(cli).await,
            Self::Mcp(command) => command.run(cli).await?,
            Self::Hook(command) => command.run(cli).await?,
            Self::Secret(command) => command.run(cli).await?,
            Self::Host(command) => command.run(cli).await?,
            Self::GreetAsHost => host::greet(cli).await?,
            Self::Fetch => {
                let name = cli.call(methods::FetchBack { workspace: place }).await?;
                cli.out.print(&name, |name| format!("Its commits are here, as {name}."));
            }
            Self::Up(command) => return command.run(cli).await,
            Self::Env => environment::print(cli).await?,
            Self::Exec(command) => command.run(cli).await?,
            Self::Sidecar(command) => command.run(cli).await?,
            Self::List { archived } => {
                let workspaces = cli.call(methods::List { place, archived, changes: true }).await?;
                cli.out.print(&workspaces, |workspaces| render::list(workspaces));
            }
            Self::Status(_) => cli
                .out
                .print(&cli.call(methods::Get { place, changes: true }).await?, render::workspace),
            Self::Path(_) => {
                let Workspace { name, path, state, .. } =
                    cli.call(methods::Get { place, changes: false }).await?;
                if state == WorkspaceState::Archived {
                    return Err(Error::archived(&name));
                }
                cli.out.print(&path, |path| path.display().to_string());
            }
            Self::Completions { shell } => completion::print_script(&shell)?,
            Self::Uninstall(command) => return command.run(cli).await,
        }
        Ok(true)
    }
}
