//! Where things are kept.

use std::{fs, path::PathBuf};

use workbay_process::LogFile;
use workbay_protocol::{IoContext, Result};
use workbay_settings::UserSettings;

use crate::{files, store::RepositoryRecord};

/// All that is ever in the home, which the user may have chosen to share with other things.
const OWN: [&str; 17] = [
    "archives",
    "bin/workbay",
    "command.json",
    "config.toml",
    "hosted",
    "hosted-workspaces.json",
    "keepers.lock",
    "login-path",
    "logs",
    "running-workbay",
    "run",
    "secrets.age",
    "secrets.key",
    "set-aside",
    "sidecar.lock",
    "sidecar.pipe",
    "state.backup.json",
];

pub(crate) struct Layout {
    pub home: PathBuf,
    pub workspaces: PathBuf,
}

impl Layout {
    pub fn hold_program(&self) -> Result<()> {
        workbay_process::hold_own_program(self.home.join("running-workbay"))
            .context("open", "workbay".as_ref())
    }

    pub fn program(&self) -> Result<PathBuf> {
        workbay_process::lasting_program().context("keep a copy of Workbay in", &self.home)
    }

    /// Says where the `workbay` command has been put.
    pub fn command(&self) -> PathBuf {
        self.home.join("command.json")
    }

    pub fn state(&self) -> PathBuf {
        self.home.join("state.json")
    }

    pub fn state_backup(&self) -> PathBuf {
        self.home.join("state.backup.json")
    }

    pub fn keepers_lock(&self) -> PathBuf {
        self.home.join("keepers.lock")
    }

    pub fn logs(&self, workspace: &str) -> PathBuf {
        self.home.join("logs").join(workspace)
    }

    pub fn log(&self, workspace: &str, instance: &str) -> LogFile {
        LogFile(self.logs(workspace).join(format!("{instance}.log")))
    }

    pub fn run_records(&self, workspace: &str) -> PathBuf {
        self.logs(workspace).join("runs.json")
    }

    pub fn known_processes(&self, workspace: &str) -> PathBuf {
        self.logs(workspace).join("processes.json")
    }

    pub fn toolchains(&self, workspace: &str) -> PathBuf {
        self.logs(workspace).join("toolchains.json")
    }

    pub fn prebuilt(&self, workspace: &str) -> PathBuf {
        self.logs(workspace).join("prebuilt.json")
    }

    /// Near the workspaces, so that it can be renamed into one.
    pub fn spare(&self, user: &UserSettings, repository: &RepositoryRecord) -> PathBuf {
        self.workspaces(user).join(".spares").join(&repository.id[..8])
    }

    pub fn secrets(&self) -> PathBuf {
        self.home.join("secrets.age")
    }

    pub fn mirror(&self) -> PathBuf {
        self.home.join("hosted-workspaces.json")
    }

    pub fn hosted(&self, repository: &str) -> PathBuf {
        self.home.join("hosted").join(format!("{repository}.git"))
    }

    pub fn login_path(&self) -> PathBuf {
        self.home.join("login-path")
    }

    pub fn archives(&self) -> PathBuf {
        self.home.join("archives")
    }

    pub fn safety_copies(&self, workspace: &str) -> PathBuf {
        self.home.join("set-aside").join(workspace)
    }

    /// Forks have a folder apart, so that an editor can trust the other one as a whole.
    pub fn workspaces_of(
        &self,
        user: &UserSettings,
        repository: &RepositoryRecord,
        of_forks: bool,
    ) -> PathBuf {
        self.workspaces(user).join(format!(
            "{}{}",
            repository.name,
            if of_forks { ".forks" } else { "" }
        ))
    }

    pub fn remove_home(&self) -> Result<()> {
        let entries = fs::read_dir(&self.home).context("read", &self.home)?.flatten();
        let damaged = entries.filter(|it| it.file_name().to_string_lossy().contains(".damaged-"));
        let own = OWN.iter().map(|name| self.home.join(name)).chain([self.state()]);
        for path in damaged.map(|it| it.path()).collect::<Vec<_>>().into_iter().chain(own) {
            if fs::remove_file(&path).is_err() {
                files::remove_tree(&path)?;
            }
        }
        _ = fs::remove_dir(self.home.join("bin"));
        _ = fs::remove_dir(&self.home);
        Ok(())
    }

    pub fn workspaces(&self, user: &UserSettings) -> PathBuf {
        let Some(chosen) = &user.workspaces_dir else { return self.workspaces.clone() };
        let home = std::env::home_dir().unwrap_or_default();
        home.join(chosen.strip_prefix("~").unwrap_or(chosen))
    }
}
