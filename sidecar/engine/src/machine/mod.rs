//! Workbay's own presence on the machine.

mod command_line;
mod inventory;
mod uninstall;
