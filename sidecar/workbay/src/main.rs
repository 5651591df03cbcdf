//! The one program: the command line, the sidecar, and the sidecar's helper processes.

mod cli;
mod mcp;
mod server;

use std::process::ExitCode;

use workbay_process::{KEEPER_ARGUMENT, login};
use workbay_toolchain::provision;

fn main() -> ExitCode {
    let helper = match std::env::args_os().nth(1) {
        Some(first) if first == KEEPER_ARGUMENT => workbay_process::keep(),
        Some(first) if first == login::ARGUMENT => login::write_environment(),
        Some(first) if first == provision::ARGUMENT => provision::main(),
        _ => return cli::main(),
    };
    if helper.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
