use std::env;

use clap::Args;
use workbay_protocol::{Result, methods};

use crate::cli::{Cli, completion};

#[derive(Args)]
pub struct Open {
    /// A run script, or a name from `preview_urls` [default: the first]
    #[arg(add = completion::run_scripts())]
    id: Option<String>,
    /// Only print the address
    #[arg(long)]
    print: bool,
}

impl Open {
    pub async fn run(self, cli: Cli) -> Result<()> {
        let preview = cli.call(methods::FindPreview { place: cli.place(), name: self.id }).await?;
        cli.out.print(&preview, |preview| preview.url.clone());
        let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
        let has_browser = !cfg!(target_os = "linux")
            || ["BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"].into_iter().any(is_set);
        if !self.print && (!has_browser || opener::open_browser(&preview.url).is_err()) {
            cli.out.note(
                "No browser could be opened from here. Set BROWSER, or open that address yourself.",
            );
        }
        Ok(())
    }
}
