use clap::Subcommand;
use serde_json::json;
use workbay_client::Home;
use workbay_protocol::{Result, methods};

use crate::cli::{Cli, text::table};

#[derive(Subcommand)]
pub enum Sidecar {
    /// Say whether it is running, without starting it
    Status,
    /// Stop every run, then the sidecar
    Stop,
    /// Be the sidecar; clients start this themselves
    #[command(hide = true)]
    Serve,
}

impl Sidecar {
    pub async fn run(self, cli: Cli) -> Result<()> {
        let home = Home::locate()?;
        let stopped = json!({ "running": false, "pid": null, "home": home.dir });
        if matches!(self, Self::Stop) && workbay_client::stop(&home).await? {
            cli.out.print(&stopped, |_| "Stopped the sidecar.");
            return Ok(());
        }
        let Some((client, _events)) = workbay_client::connect_if_running(&home).await? else {
            cli.out.print(&stopped, |_| "The sidecar is not running.");
            return Ok(());
        };
        let status = client.call(methods::SidecarStatus {}).await?;
        let mut fields = json!(status);
        fields["running"] = true.into();
        cli.out.print(&fields, |_| {
            let rows = [
                ("pid", status.pid.to_string()),
                ("version", status.version),
                ("clients", status.clients.to_string()),
                ("runs", status.runs.to_string()),
                ("logs", home.logs().display().to_string()),
            ];
            table(rows.map(|(label, value)| vec![label.to_owned(), value]))
        });
        Ok(())
    }
}
