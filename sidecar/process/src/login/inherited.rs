//! Tells what belongs to the login or the machine from what belongs to the client that happened
//! to start the sidecar. Machines set all sorts of things, so the client's are the ones listed.

use std::{env, path::Path};

use workbay_system::PATH_SEPARATOR;

use crate::Environment;

/// Names the variables that a workspace's settings and toolchains have put into an environment.
pub const SETTINGS_VARIABLES: &str = "WORKBAY_SETTINGS_VARIABLES";

/// Names the folders that they have put on its PATH.
pub const ADDED_FOLDERS: &str = "WORKBAY_ADDED_FOLDERS";

const CLIENT_PREFIXES: [&str; 16] = [
    "CONDUCTOR_",
    "DIRENV_",
    "ELECTRON_",
    "GIT_AUTHOR_DATE",
    "GIT_COMMITTER_DATE",
    "MICROMANAGER_",
    "PROLIFERATE_",
    "TERM_PROGRAM",
    "TMUX",
    "VIRTUAL_ENV",
    "VSCODE_",
    "WORKBAY_",
    "npm_",
    "__MISE_",
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
];

const CLIENT_NAMES: [&str; 33] = [
    "BROWSER",
    "COLOR",
    "COLUMNS",
    "CONDA_DEFAULT_ENV",
    "CONDA_PREFIX",
    "CONDA_PROMPT_MODIFIER",
    "CONDA_SHLVL",
    "FORCE_COLOR",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ASKPASS",
    "GIT_COMMON_DIR",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_EDITOR",
    "GIT_EXEC_PATH",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_WORK_TREE",
    "INIT_CWD",
    "LINES",
    "NODE",
    "NODE_CHANNEL_FD",
    "NODE_ENV",
    "NODE_OPTIONS",
    "NODE_TEST_CONTEXT",
    "NO_COLOR",
    "OLDPWD",
    "PORT",
    "PWD",
    "SHLVL",
];

/// They say which Workbay this is, so a script that calls `workbay` needs them too.
const WORKBAYS_OWN: [&str; 2] = ["WORKBAY_HOME", "WORKBAY_LOG"];

/// Set by the probe or by the shell that answered it.
const PROBE_NAMES: [&str; 7] = [
    "VSCODE_RESOLVING_ENVIRONMENT",
    "WORKBAY_PROBE_ANSWER",
    "WORKBAY_PROBE_PROGRAM",
    "OLDPWD",
    "PWD",
    "SHLVL",
    "_",
];

const SYSTEM_DIRS: [&str; 6] =
    ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

pub(super) fn environment() -> Environment {
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        // Windows calls it `Path`, and ignores the case.
        let name = if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        Some((
            name.into_string().ok().filter(|it| !it.starts_with('='))?,
            value.into_string().ok()?,
        ))
    };
    env::vars_os().filter_map(text).collect()
}

/// Takes the client's variables out of this process, for the sake of all that it reads and starts.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn forget_the_client() {
    let inherited = environment();
    let kept = without_client(&inherited);
    for name in inherited.keys() {
        // SAFETY: this is the only thread.
        match kept.get(name) {
            Some(value) => unsafe { env::set_var(name, value) },
            None => unsafe { env::remove_var(name) },
        }
    }
}

fn without_client(inherited: &Environment) -> Environment {
    let from_settings = inherited.get(SETTINGS_VARIABLES).map_or("", String::as_str);
    let is_clients = |name: &str| {
        CLIENT_NAMES.contains(&name)
            || CLIENT_PREFIXES.iter().any(|prefix| {
                name.starts_with(prefix)
                    || cfg!(windows) && name.starts_with(&prefix.to_uppercase())
            })
            || from_settings.split(',').any(|set| set == name && !["PATH", "HOME"].contains(&set))
    };
    let mut env = inherited.clone();
    env.retain(|name, _| WORKBAYS_OWN.contains(&name.as_str()) || !is_clients(name));

    let activated = ["VIRTUAL_ENV", "CONDA_PREFIX"].map(|name| inherited.get(name));
    let added = inherited.get(ADDED_FOLDERS).map_or("", String::as_str);
    let is_machines = |dir: &&str| {
        let dir = Path::new(dir);
        dir.is_absolute()
            && !added.split(PATH_SEPARATOR).any(|own| dir == Path::new(own))
            && !["node_modules/.bin", "node-gyp-bin", "remote-cli"].iter().any(|d| dir.ends_with(d))
            && !activated.iter().flatten().any(|prefix| dir == Path::new(prefix).join("bin"))
    };
    if let Some(path) = env.get_mut("PATH") {
        *path =
            path.split(PATH_SEPARATOR).filter(is_machines).collect::<Vec<_>>().join(PATH_SEPARATOR);
    }
    env
}

/// Debian's `/etc/profile` resets `PATH`, which would lose a container's tools. They go back in
/// after what the rc files put first, and before the system's folders.
pub(super) fn merge(inherited: &Environment, mut login: Environment) -> Environment {
    login.retain(|name, _| !PROBE_NAMES.contains(&name.as_str()));
    let dirs = |env: &Environment| -> Vec<String> {
        env.get("PATH")
            .iter()
            .flat_map(|path| path.split(PATH_SEPARATOR))
            .map(str::to_owned)
            .collect()
    };
    let (mut path, mut lost) = (dirs(&login), dirs(inherited));
    lost.retain(|dir| !dir.is_empty() && !path.contains(dir));
    let is_system = |dir: &String| SYSTEM_DIRS.contains(&dir.as_str());
    let (system, own): (Vec<_>, Vec<_>) = lost.into_iter().partition(is_system);
    let first_system = path.iter().position(is_system).unwrap_or(path.len());
    path.splice(first_system..first_system, own);
    path.extend(system);
    login.insert("PATH".to_owned(), path.join(PATH_SEPARATOR));
    login
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn env(pairs: &[(&str, &str)]) -> Environment {
        pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
    }

    #[test]
    fn the_machines_variables_stay_and_the_clients_go() {
        let machine = [("HTTPS_PROXY", "p"), ("SSH_AUTH_SOCK", "s"), ("WORKBAY_HOME", "/h")];
        let client = [
            ("GIT_DIR", "x"),
            ("VSCODE_PID", "1"),
            ("CONDUCTOR_PORT", "1"),
            ("API_URL", "x"),
            (SETTINGS_VARIABLES, "API_URL,PATH"),
            ("VIRTUAL_ENV", "/venv"),
            (ADDED_FOLDERS, "/app/bin"),
            ("PATH", "/app/bin:/venv/bin:/app/node_modules/.bin:.:/opt/bin"),
        ];
        let expected = env(&[&machine[..], &[("PATH", "/opt/bin")]].concat());
        assert_eq!(without_client(&env(&[&machine[..], &client].concat())), expected);
    }

    #[test]
    fn a_profile_that_resets_path_loses_no_folder() {
        let inherited = env(&[("PATH", "/opt/node/bin:/usr/sbin:/usr/bin")]);
        let login = env(&[("PATH", "/home/me/.nvm/bin:/usr/bin"), ("SHLVL", "1")]);
        let path = "/home/me/.nvm/bin:/opt/node/bin:/usr/bin:/usr/sbin";
        assert_eq!(merge(&inherited, login), env(&[("PATH", path)]));
    }
}
