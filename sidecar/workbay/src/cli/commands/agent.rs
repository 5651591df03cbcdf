use clap::Args;
use serde_json::json;
use workbay_protocol::{McpServer, Result, methods};

use crate::cli::{Cli, Outcome, completion, program, render, text::table};

#[derive(Args)]
pub struct Agent {
    /// claude, opencode, codex, gemini, or one from config.toml [default: list them]
    #[arg(add = completion::agents())]
    name: Option<String>,
    /// For the agent itself
    #[arg(last = true)]
    arguments: Vec<String>,
}

impl Agent {
    pub async fn run(self, cli: Cli) -> Outcome {
        let Some(name) = self.name else {
            cli.out.print(&cli.call(methods::ListAgents {}).await?, |agents| {
                table(agents.iter().map(|it| {
                    let state = if it.installed { "" } else { "not installed" };
                    vec![it.name.clone(), it.title.clone(), state.to_owned()]
                }))
            });
            return Ok(true);
        };
        let (place, size) = (cli.place(), cli.out.size());
        let run =
            cli.call(methods::StartAgent { place, name, arguments: self.arguments, size }).await?;
        if cli.out.interactive {
            return cli.watch(&run).await;
        }
        cli.out.print(&run, render::run);
        Ok(true)
    }
}

#[derive(Args)]
pub struct Mcp {
    /// Only print the entry for an MCP client's configuration
    #[arg(long)]
    print_config: bool,
}

impl Mcp {
    pub async fn run(self, cli: Cli) -> Result<()> {
        if !self.print_config {
            crate::mcp::serve(cli.place()).await?;
            // The runtime would wait for a read of standard input that may never end.
            std::process::exit(0);
        }
        let home = std::env::var("WORKBAY_HOME").ok();
        let server = McpServer::new(&program()?, cli.place.workspace.as_deref(), home);
        cli.out.print(&json!({ "mcpServers": { "workbay": server } }), |it| format!("{it:#}"));
        Ok(())
    }
}
