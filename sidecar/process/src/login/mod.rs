//! The environment of the user's login shell: captured once, and again when its files change.

mod inherited;
#[cfg_attr(unix, path = "probe_unix.rs")]
#[cfg_attr(windows, path = "probe_windows.rs")]
mod probe;
mod rc_files;

use std::{fs, io, path::PathBuf, sync::Arc, time::Duration};

pub use inherited::{ADDED_FOLDERS, SETTINGS_VARIABLES, forget_the_client};

use tokio::{sync::watch, task::JoinSet, time::Instant};

use self::rc_files::Stamps;
use crate::Environment;

/// How long a caller waits for the shell, with and without an earlier answer to go on with.
const PATIENCE: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(10)];

/// After a failure, which may have passed.
const RETRY_AFTER: Duration = Duration::from_secs(60);

/// The first argument that makes the program [`write_environment`].
pub const ARGUMENT: &str = "__environment";
const ANSWER: &str = "WORKBAY_PROBE_ANSWER";

#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Interactive,
    /// Not at first, as some rc files leave PATH alone there.
    InsideMultiplexer,
    NotInteractive,
}

/// The answer goes to a file, since rc files print banners and leave daemons holding pipes.
pub fn write_environment() -> io::Result<()> {
    let file = std::env::var_os(ANSWER).ok_or(io::ErrorKind::NotFound)?;
    fs::write(file, serde_json::to_vec(&inherited::environment())?)
}

#[derive(Clone)]
pub struct Login {
    pub env: Arc<Environment>,
    /// Why `env` is not what the login shell would give now.
    pub problem: Option<String>,
    /// The shell that was asked, and how long it took.
    pub shell: Option<PathBuf>,
    pub took: Duration,
    /// The last of what it wrote to its standard error, where an rc file's mistakes go.
    pub complaints: String,
}

#[derive(Clone)]
pub struct LoginCache {
    state: watch::Sender<State>,
    /// Outlasts the sidecar. Only PATH is kept there, as rc files also export secrets.
    last_path: Arc<PathBuf>,
}

#[derive(Default)]
struct State {
    last_good: Option<Arc<Environment>>,
    attempt: Option<Attempt>,
}

struct Attempt {
    stamps: Stamps,
    began: Instant,
    outcome: Option<Login>,
    /// Dropping it kills the shell.
    _task: JoinSet<()>,
}

impl LoginCache {
    pub fn new(last_path: PathBuf) -> Self {
        Self { state: watch::Sender::default(), last_path: Arc::new(last_path) }
    }

    /// A slow shell goes on in the background, and later callers get its answer.
    pub async fn get(&self) -> Login {
        let failed = self.state.borrow().attempt.as_ref().and_then(|attempt| {
            let is_due = attempt.began.elapsed() > RETRY_AFTER && attempt.stamps.are_current();
            attempt.outcome.clone().filter(|login| login.problem.is_some() && is_due)
        });
        if let Some(login) = failed {
            // Nobody waits for a shell that has failed before.
            self.ask_unless(|_| false);
            self.state.send_modify(|state| {
                state.attempt.iter_mut().for_each(|it| _ = it.outcome.get_or_insert(login.clone()))
            });
            return login;
        }
        self.ask_unless(|attempt| attempt.stamps.are_current());
        let patience = PATIENCE[usize::from(self.state.borrow().last_good.is_none())];
        self.answer_within(patience).await
    }

    /// For a change that no rc file shows.
    pub async fn get_afresh(&self) -> Login {
        self.ask_unless(|attempt| attempt.outcome.is_none() && attempt.stamps.are_current());
        self.answer_within(PATIENCE[1]).await
    }

    fn ask_unless(&self, will_do: impl Fn(&Attempt) -> bool) {
        self.state.send_if_modified(|state| {
            if !state.attempt.as_ref().is_some_and(will_do) {
                let (mut task, began) = (JoinSet::new(), Instant::now());
                // From before the probe, so that an edit made during it is noticed.
                let stamps = Stamps::before_login();
                task.spawn(self.clone().ask(began));
                state.attempt = Some(Attempt { stamps, began, outcome: None, _task: task });
            }
            false
        });
    }

    async fn answer_within(&self, patience: Duration) -> Login {
        let mut state = self.state.subscribe();
        let began = state.borrow().attempt.as_ref().map_or_else(Instant::now, |it| it.began);
        let outcome = |state: &State| state.attempt.as_ref()?.outcome.clone();
        _ = tokio::time::timeout_at(began + patience, state.wait_for(|s| outcome(s).is_some()))
            .await;
        let outcome = outcome(&state.borrow());
        outcome.unwrap_or_else(|| {
            self.stand_in(&format!("is still starting after {} seconds", patience.as_secs()), began)
        })
    }

    async fn ask(self, began: Instant) {
        let inherited = inherited::environment();
        let login = |env, problem| Login {
            env: Arc::new(inherited::merge(&inherited, env)),
            problem,
            shell: probe::shell(&inherited).ok(),
            took: began.elapsed(),
            complaints: String::new(),
        };
        let (mut answer, complaints) = probe::capture(&inherited, Manner::Interactive).await;
        if let Err(cause) = &answer {
            tracing::warn!(cause, "no login environment");
            answer = probe::capture(&inherited, Manner::InsideMultiplexer).await.0.or(answer);
        }
        let login = match answer {
            Ok(env) => login(env, None),
            Err(cause) => {
                let cause = format!("gave no environment ({cause})");
                let has_better = self.state.borrow().last_good.is_some();
                let plain = match has_better {
                    true => None,
                    false => probe::capture(&inherited, Manner::NotInteractive).await.0.ok(),
                };
                let problem = format!("Your login shell {cause}; using that of its profile alone.");
                plain.map_or_else(|| self.stand_in(&cause, began), |env| login(env, Some(problem)))
            }
        };
        if let Some(path) = login.env.get("PATH").filter(|_| login.problem.is_none()) {
            _ = fs::write(&*self.last_path, path);
        }
        self.state.send_modify(|state| {
            if let Some(attempt) = state.attempt.as_mut().filter(|attempt| attempt.began == began) {
                state.last_good = login
                    .problem
                    .is_none()
                    .then(|| Arc::clone(&login.env))
                    .or(state.last_good.take());
                attempt.stamps.add_those_of(&login.env);
                attempt.outcome = Some(Login { complaints, ..login });
            }
        });
    }

    fn stand_in(&self, cause: &str, began: Instant) -> Login {
        let inherited = inherited::environment();
        let last_path = || {
            let mut env = inherited.clone();
            env.insert("PATH".to_owned(), fs::read_to_string(&*self.last_path).ok()?);
            Some((Arc::new(inherited::merge(&inherited, env)), "its last PATH"))
        };
        let last_good =
            self.state.borrow().last_good.clone().map(|env| (env, "its last environment"));
        let (env, instead) = (last_good.or_else(last_path)).unwrap_or_else(|| {
            (Arc::new(inherited.clone()), "the environment that Workbay started with")
        });
        let problem = Some(format!("Your login shell {cause}; using {instead}."));
        Login {
            env,
            problem,
            shell: probe::shell(&inherited).ok(),
            took: began.elapsed(),
            complaints: String::new(),
        }
    }
}
