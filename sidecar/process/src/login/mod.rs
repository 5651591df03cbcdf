//! The environment of the user's login shell: captured once, and again when its files change.

mod inherited;
mod probe;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

pub use inherited::{SETTINGS_VARIABLES, forget_the_client};
pub use probe::{ARGUMENT, write_environment};
use tokio::sync::Mutex;

use crate::Environment;

const RC_FILES: [&str; 16] = [
    "/etc/profile",
    "/etc/profile.d",
    "/etc/paths.d",
    ".profile",
    ".bash_profile",
    ".bash_login",
    ".bashrc",
    ".zshenv",
    ".zprofile",
    ".zshrc",
    ".zlogin",
    ".cshrc",
    ".tcshrc",
    ".login",
    ".config/fish/config.fish",
    ".config/fish/fish_variables",
];

#[derive(Clone)]
pub struct Login {
    pub env: Arc<Environment>,
    /// Why `env` is not what the login shell would give now.
    pub problem: Option<String>,
}

type Stamps = Vec<Option<(SystemTime, u64)>>;

#[derive(Default)]
pub struct LoginCache(Mutex<Option<(Stamps, Login)>>);

impl LoginCache {
    pub async fn get(&self) -> Login {
        let mut cached = self.0.lock().await;
        let last = cached.as_ref().map(|(_, login)| Arc::clone(&login.env));
        let before = stamps(last.as_deref());
        if let Some((_, login)) = cached.as_ref().filter(|(stamps, _)| *stamps == before) {
            return login.clone();
        }
        let inherited = inherited::environment();
        let login = match probe::capture(&inherited).await {
            Ok(env) => Login { env: Arc::new(inherited::merge(&inherited, env)), problem: None },
            Err(cause) => {
                tracing::warn!(cause, "no login environment");
                let instead = if last.is_some() { "its last one" } else { "Workbay's own" };
                let problem =
                    format!("Your login shell gave no environment ({cause}); using {instead}.");
                Login { env: last.unwrap_or_else(|| Arc::new(inherited)), problem: Some(problem) }
            }
        };
        // The stamps from before the probe, so that an edit made during it is noticed.
        let mut current = stamps(Some(&login.env));
        current[..RC_FILES.len()].clone_from_slice(&before[..RC_FILES.len()]);
        *cached = Some((current, login.clone()));
        login
    }
}

fn stamps(env: Option<&Environment>) -> Stamps {
    let home = std::env::home_dir().unwrap_or_default();
    let zsh_dir = env.and_then(|env| env.get("ZDOTDIR")).map(Path::new);
    let zsh_files = RC_FILES.iter().filter(|name| name.starts_with(".z"));
    let files = (RC_FILES.iter().map(|name| home.join(name)))
        .chain(zsh_files.filter_map(|name| Some(zsh_dir?.join(name))));
    let stamp =
        |file: PathBuf| fs::metadata(file).ok().and_then(|m| Some((m.modified().ok()?, m.len())));
    files.map(stamp).collect()
}
