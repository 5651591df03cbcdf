//! The process that meets a checkout's needs. It runs as scripts do, in the checkout and with the
//! login environment, so it shows in the setup's output and ends on Stop.

use std::{
    collections::BTreeMap,
    env, fs, io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use workbay_system::PATH_SEPARATOR;

use crate::{
    Need, Needs,
    mise::{self, Mise},
    table, version,
};

/// The first argument that makes the program [`main`].
pub const ARGUMENT: &str = "__toolchains";
const REQUEST: &str = "WORKBAY_TOOLCHAIN_REQUEST";
const TRUSTED: &str = "MISE_TRUSTED_CONFIG_PATHS";

const PROBE_LIMIT: Duration = Duration::from_secs(10);
/// Asked for their version, rustup and Go would first download the one that the project names.
const NO_DOWNLOADS: [(&str, &str); 2] = [("RUSTUP_AUTO_INSTALL", "0"), ("GOPROXY", "off")];

type Environment = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
pub struct Request {
    tools: Vec<Need>,
    has_mise_files: bool,
    fingerprint: String,
    may_install: bool,
    /// Where [`Provided`] is written.
    answer: PathBuf,
}

/// What every later script of the workspace gets, with no call to mise.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Provided {
    pub fingerprint: String,
    /// They go ahead of the login's PATH.
    folders: Vec<String>,
    variables: Environment,
    installs: Vec<PathBuf>,
    /// One line for each need that is met, and one for each that is not.
    pub met: Vec<String>,
    pub unmet: Vec<String>,
}

impl Provided {
    /// For when the process gave no answer.
    pub fn unanswered() -> Self {
        let unmet = vec!["Toolchains could not be checked. The next run tries again.".to_owned()];
        Self { unmet, ..Self::default() }
    }

    /// mise's variables may be secrets. What had any is looked up again by the next sidecar.
    pub fn for_storage(&self) -> Self {
        let fingerprint =
            if self.variables.is_empty() { self.fingerprint.clone() } else { String::new() };
        Self { fingerprint, variables: Environment::new(), ..self.clone() }
    }

    pub fn is_intact(&self) -> bool {
        self.installs.iter().all(|folder| folder.exists())
    }

    pub fn apply(&self, env: &mut Environment) {
        env.extend(self.variables.clone());
        let path: Vec<_> = self.folders.iter().chain(env.get("PATH")).map(String::as_str).collect();
        if !self.folders.is_empty() {
            env.insert("PATH".to_owned(), path.join(PATH_SEPARATOR));
        }
    }
}

impl Request {
    pub fn new(needs: &Needs, fingerprint: String, may_install: bool, answer: PathBuf) -> Self {
        let has_mise_files = !needs.mise_files.is_empty();
        Self { tools: needs.tools.clone(), has_mise_files, fingerprint, may_install, answer }
    }

    /// Turns a login environment into the one to start the process with.
    pub fn enter(&self, checkout: &Path, env: &mut Environment) {
        // What an activated mise remembers would make it undo the login's own PATH.
        env.retain(|name, _| !name.starts_with("__MISE_"));
        // mise trusts by path, and would ask about each new workspace.
        let trusted = env.get(TRUSTED).cloned().into_iter().chain([checkout.display().to_string()]);
        env.insert(TRUSTED.to_owned(), trusted.collect::<Vec<_>>().join(PATH_SEPARATOR));
        env.insert("MISE_AUTO_INSTALL".to_owned(), "0".to_owned());
        if !self.may_install {
            env.insert("MISE_OFFLINE".to_owned(), "1".to_owned());
        }
        env.insert(REQUEST.to_owned(), serde_json::to_string(self).unwrap_or_default());
    }
}

pub fn main() -> io::Result<()> {
    let request: Request = serde_json::from_str(&env::var(REQUEST).map_err(io::Error::other)?)?;
    let provided = provide(&request);
    fs::write(&request.answer, serde_json::to_vec(&provided)?)
}

fn provide(request: &Request) -> Provided {
    let mut provided = Provided { fingerprint: request.fingerprint.clone(), ..Provided::default() };
    let (mut satisfied, mut lacking) = (Vec::new(), Vec::new());
    let probes: Vec<_> = request
        .tools
        .iter()
        .cloned()
        .map(|need| {
            let (answer, answered) = mpsc::channel();
            thread::spawn(move || answer.send(on_path(&need)));
            answered
        })
        .collect();
    // One that hangs is ended with this process's other leftovers.
    let deadline = Instant::now() + PROBE_LIMIT;
    for (need, probe) in request.tools.iter().zip(probes) {
        match probe.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok().flatten()
        {
            Some(found) => {
                provided.met.push(format!("{}: using {found}.", subject(need)));
                satisfied.push(need.tool.clone());
            }
            None => lacking.push(need),
        }
    }
    if request.has_mise_files {
        provided.variables.extend(env::var(TRUSTED).map(|paths| (TRUSTED.to_owned(), paths)));
    } else if lacking.is_empty() {
        return provided;
    }
    let path = env::var("PATH").unwrap_or_default();
    let Some(program) = mise::find(&path) else {
        let advice = "Get mise from https://mise.jdx.dev, then run `workbay setup --toolchains`.";
        let note = |need: &&Need| format!("{} is missing. {advice}", subject(need));
        provided.unmet.extend(lacking.iter().map(note));
        return provided;
    };

    let (mise, mut choices) = (Mise { program, satisfied }, Vec::new());
    for need in lacking {
        match obtain(&mise, need, request.may_install) {
            Ok((choice, folder, how)) => {
                let version = folder.file_name().unwrap_or_default().display();
                provided.met.push(format!("{}: {how} {version} with mise.", subject(need)));
                provided.installs.push(folder);
                choices.extend((!need.is_left_to_mise).then_some(choice));
            }
            Err(cause) => provided.unmet.push(format!("{} is missing: {cause}.", subject(need))),
        }
    }
    match mise.environment(&choices) {
        Ok(env) => take_environment(&mut provided, env, &path),
        Err(cause) => provided.unmet.push(format!("mise gave no environment: {cause}.")),
    }
    provided
}

fn subject(need: &Need) -> String {
    format!("{} ({})", need.describe(), need.file)
}

/// The program that the login already has, if it will do.
fn on_path(need: &Need) -> Option<String> {
    need.wanted.accepts.as_ref()?;
    let (name, unknown) = (need.tool.as_str(), [need.tool.as_str(), "--version"]);
    let tool = table::named(name);
    let probe = tool.map_or(&unknown[..], |tool| tool.probe);
    let program = which::which(probe[0]).ok().filter(|_| !name.contains('/'))?;
    tool.and_then(|tool| tool.companion).map_or(Ok(PathBuf::new()), which::which).ok()?;
    // A version manager's shim is there even when it has nothing to run, and so are macOS's stubs.
    let output = Command::new(&program)
        .args(&probe[1..])
        .envs(NO_DOWNLOADS)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let version = version::found_in(&said);
    let fits = need.wanted.takes_any() || version.as_ref().is_some_and(|v| need.wanted.allows(v));
    let version = version.map(|version| format!("{version} at ")).unwrap_or_default();
    (output.status.success() && fits).then(|| format!("{version}{}", program.display()))
}

/// Returns what mise calls it, where it is, and how it came to be there.
fn obtain(
    mise: &Mise,
    need: &Need,
    may_install: bool,
) -> Result<(String, PathBuf, &'static str), String> {
    let later = || "`workbay setup --toolchains` installs it".to_owned();
    let choice = mise.choose(need, may_install)?.ok_or_else(later)?;
    let before = mise.installed_at(&choice);
    // Of several versions, mise says where the first is.
    let may_lack_some = need.wanted.describe().contains(' ') && need.is_left_to_mise;
    if may_install && (before.is_none() || may_lack_some) {
        println!("\x1b[2mworkbay: Installing {} with mise.\x1b[m", subject(need).escape_debug());
        if !mise.install(&choice).map_err(|error| error.to_string())? {
            return Err("mise could not install it; the output of setup says why".to_owned());
        }
    }
    let how = if before.is_some() { "using" } else { "installed" };
    let folder = before.or_else(|| mise.installed_at(&choice)).ok_or_else(later)?;
    Ok((choice, folder, how))
}

/// Keeps of mise's PATH only what it has added, so that the rest can change with the login's.
fn take_environment(provided: &mut Provided, mut env: Environment, login_path: &str) {
    let path = env.remove("PATH").unwrap_or_default();
    let is_added = |folder: &&str| {
        !login_path.split(PATH_SEPARATOR).any(|own| own == *folder)
            || provided.installs.iter().any(|install| Path::new(folder).starts_with(install))
    };
    provided.folders = path.split(PATH_SEPARATOR).filter(is_added).map(str::to_owned).collect();
    provided.variables.extend(env);
}
