//! Where things are kept.

use std::path::PathBuf;

use workbay_process::LogFile;
use workbay_protocol::{IoContext, Result};
use workbay_settings::UserSettings;

use crate::store::RepositoryRecord;

pub(crate) struct Layout {
    pub home: PathBuf,
    pub workspaces: PathBuf,
}

impl Layout {
    /// The engine's own, at the top of the home.
    pub fn files(&self) -> [PathBuf; 8] {
        [
            self.command(),
            self.copy_of_program(),
            self.keepers_lock(),
            self.login_path(),
            self.mirror(),
            self.secrets(),
            self.state_backup(),
            self.state(),
        ]
    }

    /// Those that have an entry for each workspace, archive or repository.
    pub fn folders(&self) -> [PathBuf; 4] {
        [self.archives(), self.logs(""), self.safety_copies(""), self.home.join("hosted")]
    }

    pub fn hold_program(&self) -> Result<()> {
        workbay_process::hold_own_program(self.copy_of_program())
            .context("open", "workbay".as_ref())
    }

    fn copy_of_program(&self) -> PathBuf {
        self.home.join("running-workbay")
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

    pub fn workspaces(&self, user: &UserSettings) -> PathBuf {
        let Some(chosen) = &user.workspaces_dir else { return self.workspaces.clone() };
        let home = std::env::home_dir().unwrap_or_default();
        home.join(chosen.strip_prefix("~").unwrap_or(chosen))
    }
}
