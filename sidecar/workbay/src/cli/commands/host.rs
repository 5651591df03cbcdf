use clap::Subcommand;
use workbay_client::Home;
use workbay_protocol::{HostGreeting, IoContext, PROTOCOL, Result, methods};

use crate::cli::{Cli, completion, output, text::table};

#[derive(Subcommand)]
pub enum Host {
    /// Connect to a machine with your own ssh, and put Workbay on it
    Add {
        /// What to call it
        name: String,
        /// As ssh takes it: user@host, ssh://user@host:port, or a Host of ~/.ssh/config
        destination: String,
    },
    /// List the hosts
    #[command(alias = "ls")]
    List,
    /// Forget a host. Its workspaces stay on it
    #[command(alias = "rm")]
    Remove {
        #[arg(add = completion::hosts())]
        name: String,
        /// Without reaching it, so that it keeps its secrets and its runs
        #[arg(long)]
        force: bool,
    },
}

fn row(host: &workbay_protocol::Host) -> Vec<String> {
    let state = if host.connected {
        "connected"
    } else {
        host.problem.as_deref().unwrap_or("not connected")
    };
    vec![host.name.clone(), host.destination.clone(), state.to_owned()]
}

impl Host {
    pub async fn run(self, cli: Cli) -> Result<()> {
        match self {
            Self::Add { name, destination } => {
                let host = cli.call(methods::AddHost { name, destination }).await?;
                cli.out.print(&host, |it| {
                    format!("Added {0}. `workbay new --on {0}` makes a workspace there.", it.name)
                });
            }
            Self::List => {
                cli.out.print(&cli.call(methods::ListHosts {}).await?, |hosts| {
                    match hosts.is_empty() {
                        true => "There are no hosts. `workbay host add NAME DESTINATION` adds one."
                            .into(),
                        false => table(hosts.iter().map(row)),
                    }
                })
            }
            Self::Remove { name, force } => {
                cli.call(methods::RemoveHost { name: name.clone(), force }).await?;
                cli.out.print(&serde_json::json!({ "name": name }), |_| {
                    format!("Removed {name}. Its workspaces stay on it.")
                });
            }
        }
        Ok(())
    }
}

/// On a host: starts its sidecar, and says how to reach that.
pub async fn greet(cli: Cli) -> Result<()> {
    let (home, proxy_port) =
        (Home::locate()?, cli.call(methods::SidecarStatus {}).await?.proxy_port);
    let socket =
        workbay_system::socket::path(&home.dir).context("find the socket of", &home.dir)?;
    let greeting = HostGreeting { protocol: PROTOCOL, socket, proxy_port };
    output::write(&format!("{}\n", serde_json::json!(greeting)));
    Ok(())
}
