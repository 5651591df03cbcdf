//! Puts the extension's program on PATH. It is a copy, as an upgrade removes the extension's folder.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use workbay_protocol::{Caller, CommandLine, Error, ErrorKind, Result, methods};

use crate::{
    Engine, blocking,
    files::{self, Durability},
    trust::refuse_agent,
};

/// In the user's home: the first that is on PATH, else the first.
const FOLDERS: [&str; 3] = [".local/bin", "bin", "AppData/Local/Microsoft/WindowsApps"];

#[derive(Serialize, Deserialize)]
struct Installed {
    path: PathBuf,
    identity: Option<String>,
}

impl Engine {
    pub async fn command_line(
        self,
        caller: Caller,
        call: methods::InstallCommand,
    ) -> Result<CommandLine> {
        refuse_agent(caller, "install a program")?;
        let search_path = self.login.get().await.env.get("PATH").cloned().unwrap_or_default();
        let find = || which::which_in("workbay", Some(&search_path), "/").ok();
        let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        blocking(|| {
            match self.installed_command() {
                Some(own) if modified(&own) < modified(&call.program) => {
                    self.install_command(&call.program, own)?
                }
                None if call.install && find().is_none() => {
                    self.install_command(&call.program, free_place(&search_path)?)?
                }
                _ => {}
            }
            let path = find();
            let text = match (&path, self.installed_command()) {
                (Some(path), _) => {
                    format!("The workbay command is on PATH, as {}.", path.display())
                }
                (None, Some(own)) => format!(
                    "The workbay command is in {}. Add that folder to PATH in your shell's profile.",
                    own.parent().unwrap_or(&own).display()
                ),
                (None, None) => "The workbay command is not on PATH.".to_owned(),
            };
            Ok(CommandLine { path, text })
        })
    }

    /// Unless another file has taken its place.
    pub(super) fn installed_command(&self) -> Option<PathBuf> {
        let Installed { path, identity } = files::read_json(&self.layout.command()).ok()??;
        (identity.is_some() && files::identity(&path) == identity).then_some(path)
    }

    fn install_command(&self, program: &Path, path: PathBuf) -> Result<()> {
        // By way of a rename, as the old one may be running.
        let new = path.with_file_name(format!(".workbay-{}", crate::new_id()));
        files::copy_entry(program, &new)
            .and_then(|_| files::move_if_there(&new, &path))
            .inspect_err(|_| _ = std::fs::remove_file(&new))?;
        let installed = Installed { identity: files::identity(&path), path };
        files::write_json(&self.layout.command(), &installed, Durability::Relaxed)
    }
}

fn free_place(search_path: &str) -> Result<PathBuf> {
    let folders = FOLDERS.map(|it| env::home_dir().unwrap_or_default().join(it));
    let on_path = folders.iter().find(|it| env::split_paths(search_path).any(|dir| dir == **it));
    let path = on_path.unwrap_or(&folders[0]).join(format!("workbay{}", env::consts::EXE_SUFFIX));
    if files::exists(&path) {
        let message = format!("{} is there already, and is not the extension's.", path.display());
        return Err(Error::new(ErrorKind::Taken, message, "Put its folder on PATH, or remove it."));
    }
    Ok(path)
}
