use clap::{Args, ValueEnum};
use workbay_protocol::{StandbyMode, methods};

use crate::cli::{Cli, Outcome};

#[derive(Args)]
pub struct Standby {
    /// What to keep ready from now on [default: only show it]
    mode: Option<Mode>,
    /// Bring it up to date now, and wait until it is ready
    #[arg(long)]
    wait: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// Nothing
    Off,
    /// The files of the default branch
    Checkout,
    /// A whole workspace too, in which setup has run
    Prebuilt,
}

impl Standby {
    pub async fn run(self, cli: Cli) -> Outcome {
        let mode = self.mode.map(|mode| match mode {
            Mode::Off => StandbyMode::Off,
            Mode::Checkout => StandbyMode::Checkout,
            Mode::Prebuilt => StandbyMode::Prebuilt,
        });
        let standby =
            cli.call(methods::SetStandby { place: cli.place(), mode, wait: self.wait }).await?;
        cli.out.print(&standby, |it| it.text.clone());
        let setup = standby.prebuilt.and_then(|it| it.setup);
        Ok(!self.wait || setup.is_none_or(|it| it.succeeded()))
    }
}
