pub mod daemon;
pub mod files;
mod job_object;
pub mod programs;
pub mod signals;
pub mod socket;

use std::io;

pub use job_object::JobObject;

fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

fn checked(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
