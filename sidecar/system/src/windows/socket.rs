//! A named pipe that only its owner can open. Pipes' names are public, so each sidecar makes one up,
//! and writes it into its home with its process id for clients to check.

use std::{
    fs, io,
    os::windows::io::AsRawHandle,
    path::{Path, PathBuf},
    ptr::null_mut,
    time::Duration,
};

use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};
use windows_sys::Win32::{
    Foundation::{ERROR_PIPE_BUSY, LocalFree},
    Security::{
        Authorization::{ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1},
        SECURITY_ATTRIBUTES,
    },
    System::Pipes::{GetNamedPipeClientProcessId, GetNamedPipeServerProcessId},
};

use super::{checked, wide};
use crate::Stream;

const OWNER_ONLY: &str = "D:P(A;;GA;;;OW)";

fn address_file(home: &Path) -> PathBuf {
    home.join("sidecar.pipe")
}

/// `None` if no sidecar listens.
pub async fn connect(home: &Path) -> io::Result<Option<Stream>> {
    let address = fs::read_to_string(address_file(home)).unwrap_or_default();
    let Some((name, expected)) = address.split_once('\n') else { return Ok(None) };
    let pipe = loop {
        match ClientOptions::new().open(name) {
            Ok(pipe) => break pipe,
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY as i32) => {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return Err(io::Error::other("it runs as an administrator or another user"));
            }
            Err(_) => return Ok(None),
        }
    };
    let mut pid = 0;
    // SAFETY: the pipe is open.
    checked(unsafe { GetNamedPipeServerProcessId(pipe.as_raw_handle(), &mut pid) })?;
    Ok((pid.to_string() == expected).then(|| Box::new(pipe) as Stream))
}

pub struct Listener {
    name: String,
    next: NamedPipeServer,
    file: PathBuf,
}

fn instance(name: &str, is_first: bool) -> io::Result<NamedPipeServer> {
    let (rights, nothing) = (wide(OWNER_ONLY), null_mut());
    let mut security = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        ..Default::default()
    };
    // SAFETY: the descriptor is made here, and freed after its one use.
    unsafe {
        let descriptor = &mut security.lpSecurityDescriptor;
        checked(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rights.as_ptr(),
            SDDL_REVISION_1,
            descriptor,
            nothing,
        ))?;
        let pipe = ServerOptions::new()
            .first_pipe_instance(is_first)
            .reject_remote_clients(true)
            .create_with_security_attributes_raw(name, (&raw mut security).cast());
        LocalFree(security.lpSecurityDescriptor);
        pipe
    }
}

impl Listener {
    /// Only the holder of the home's lock may call it.
    pub fn bind(home: &Path) -> io::Result<Self> {
        let (name, file) =
            (format!(r"\\.\pipe\workbay-{}", uuid::Uuid::new_v4()), address_file(home));
        let next = instance(&name, true)?;
        fs::write(&file, format!("{name}\n{}", std::process::id()))?;
        Ok(Self { name, next, file })
    }

    /// Also returns the client's process id.
    pub async fn accept(&mut self) -> io::Result<(Stream, u32)> {
        let connected = self.next.connect().await;
        let (pipe, mut pid) = (std::mem::replace(&mut self.next, instance(&self.name, false)?), 0);
        connected?;
        // SAFETY: the pipe is open.
        checked(unsafe { GetNamedPipeClientProcessId(pipe.as_raw_handle(), &mut pid) })?;
        Ok((Box::new(pipe), pid))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.file);
    }
}

/// ssh can forward no named pipe, so Windows is no host and has none.
pub fn path(_home: &Path) -> io::Result<std::path::PathBuf> {
    Err(io::ErrorKind::Unsupported.into())
}

pub async fn connect_at(_socket: &Path) -> io::Result<Stream> {
    Err(io::ErrorKind::Unsupported.into())
}
