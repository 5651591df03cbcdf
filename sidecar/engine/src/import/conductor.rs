//! What Conductor has left on this machine. Its database is not documented, so every column may be
//! missing.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde::{Deserialize, de::DeserializeOwned};
use workbay_process::Environment;

const DATABASE: &str = "Library/Application Support/com.conductor.app/conductor.db";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Repo {
    id: Option<String>,
    root_path: Option<PathBuf>,
    pub setup_script: Option<String>,
    pub run_script: Option<String>,
    pub archive_script: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Row {
    repository_id: Option<String>,
    state: Option<String>,
    workspace_path: Option<PathBuf>,
    directory_name: Option<String>,
    pub workspace_name: Option<String>,
    pub intended_target_branch: Option<String>,
}

pub(super) struct Conductor {
    pub usual_place: PathBuf,
    /// Why the database is not used, though there is one.
    pub problem: Option<String>,
    repos: Vec<Repo>,
    /// Its workspaces that are not archived.
    rows: Vec<Row>,
}

impl Conductor {
    pub fn read(env: &Environment) -> Self {
        let home = std::env::home_dir().unwrap_or_default();
        let file = home.join(DATABASE);
        let read = || Ok((table(&file, "repos", env)?, table::<Row>(&file, "workspaces", env)?));
        let tables: Result<_, String> =
            if file.is_file() { read() } else { Ok(Default::default()) };
        let problem = tables.as_ref().err().map(|cause| {
            format!("Conductor's database could not be read ({cause}), so only its usual folders were searched.")
        });
        let (repos, mut rows) = tables.unwrap_or_default();
        rows.retain(|row| row.state.as_deref() != Some("archived"));
        Self { usual_place: real(&home.join("conductor/workspaces")), problem, repos, rows }
    }

    /// At least one of each repository that it has a workspace of.
    pub fn checkouts(&self) -> Vec<PathBuf> {
        let is_in_use = |repo: &&Repo| self.rows.iter().any(|row| row.repository_id == repo.id);
        let roots = self.repos.iter().filter(is_in_use).filter_map(|repo| repo.root_path.clone());
        let worktrees = subfolders(&self.usual_place).flat_map(|repo| subfolders(&repo));
        roots.chain(worktrees.filter(|folder| folder.join(".git").is_file())).collect()
    }

    pub fn repo_at(&self, root: &Path) -> Option<&Repo> {
        self.repos.iter().find(|repo| repo.root_path.as_deref().is_some_and(|it| real(it) == root))
    }

    /// If the worktree is Conductor's. The row is empty for one that only its place gives away.
    pub fn row_of(&self, root: &Path, worktree: &Path) -> Option<Row> {
        let repo = self.repo_at(root);
        let is_it = |row: &&Row| match (&row.workspace_path, &row.directory_name) {
            (Some(path), _) => real(path) == worktree,
            (None, Some(name)) => {
                repo.is_some_and(|it| it.id == row.repository_id) && worktree.ends_with(name)
            }
            (None, None) => false,
        };
        let is_in_place = worktree.starts_with(&self.usual_place)
            || worktree.parent() == Some(&root.join(".conductor"));
        self.rows.iter().find(is_it).cloned().or(is_in_place.then(Row::default))
    }
}

/// Through `sqlite3`, which every Mac has.
fn table<T: DeserializeOwned>(
    file: &Path,
    name: &str,
    env: &Environment,
) -> Result<Vec<T>, String> {
    let mut sqlite = Command::new("sqlite3");
    sqlite.args(["-init", "/dev/null", "-batch", "-readonly", "-json", "-cmd", ".timeout 2000"]);
    sqlite
        .arg(file)
        .arg(format!("select * from {name}"))
        .env_clear()
        .envs(env)
        .stdin(Stdio::null());
    let output = sqlite.output().map_err(|error| format!("sqlite3: {error}"))?;
    match (output.status.success(), output.stdout.trim_ascii()) {
        (false, _) => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
        (true, []) => Ok(Vec::new()),
        (true, json) => serde_json::from_slice(json).map_err(|error| error.to_string()),
    }
}

fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// Not links, which Conductor leaves for a workspace's later names.
fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
}
