//! Workbay's own presence on the machine.

mod command_line;
mod home;
mod inventory;
mod uninstall;
