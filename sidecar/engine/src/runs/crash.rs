//! Works out why a script ended.

use workbay_process::{Ending, Job, Process};
use workbay_protocol::{Exit, ExitReason, ScriptKey};

use super::{drive::Driver, port_holder::complains_of_a_port, records};
use crate::blocking;

pub(super) const CTRL_C: i32 = 2;
const SIGKILL: i32 = 9;
const COMMAND_NOT_FOUND: i32 = 127;
/// Node, Go, Java and Rust end by themselves when they get no more.
const OUT_OF_HEAP: [&str; 4] = [
    "JavaScript heap out of memory",
    "runtime: out of memory",
    "java.lang.OutOfMemoryError",
    "memory allocation of ",
];
/// Node follows its message with a long stack.
const LINES_READ: usize = 60;

impl Driver {
    /// `interruption` says why Workbay stopped it, if it did.
    pub(super) fn reason_for(
        &self,
        process: &Process,
        ending: &Ending,
        interruption: Option<ExitReason>,
    ) -> ExitReason {
        let natural = match ending.signal {
            None => ExitReason::Exited,
            Some(CTRL_C) => ExitReason::Stopped,
            Some(_) => ExitReason::Signal,
        };
        let reason = interruption.unwrap_or(natural);
        if reason != natural || reason == ExitReason::Stopped || ending.code == Some(0) {
            return reason;
        }
        let log = blocking(|| self.console.last_lines(LINES_READ));
        // A shell exits with 128 and the signal, and a task runner only mentions it.
        let had_a_kill = ending.signal == Some(SIGKILL)
            || ending.code == Some(128 + SIGKILL)
            || ["Killed", "SIGKILL", "code 137"].iter().any(|it| log.contains(it));
        match OUT_OF_HEAP.iter().any(|it| log.contains(it))
            || had_a_kill && process.ran_out_of_memory(ending)
        {
            true => ExitReason::OutOfMemory,
            false => reason,
        }
    }

    /// For when its processes are gone, or are meant to stay.
    pub(super) fn report(&self, reason: ExitReason, ending: &Ending, job: &Job) -> Exit {
        let has_failed = reason == ExitReason::Exited && ending.code != Some(0);
        let mut port_holder = None;
        if has_failed {
            let log = blocking(|| self.console.last_lines(LINES_READ));
            // With no `set -e`, the script may have gone on to fail in another way.
            if ending.code == Some(COMMAND_NOT_FOUND) || log.contains("command not found") {
                self.explain_missing_command(job);
            } else if self.key().is_run() && complains_of_a_port(&log) {
                port_holder = self.port_holder(&log);
            }
        }
        let exit = self.exit_with(reason, &job.env);
        Exit { code: ending.code, signal: ending.signal, port_holder, ..exit }
    }

    pub(super) fn exit_with(&self, reason: ExitReason, env: &workbay_process::Environment) -> Exit {
        let redaction = self.remember_what_is_secret(env);
        blocking(|| {
            records::exit(reason, &self.console.last_lines(records::LINES_REDACTED), &redaction)
        })
    }

    fn explain_missing_command(&self, job: &Job) {
        let (shell, path) = (job.shell.display(), job.env.get("PATH").map_or("", String::as_str));
        let setup = self.engine.model().run(self.context.id(), &ScriptKey::Setup).cloned();
        let next = match setup.filter(|setup| !setup.succeeded() && *self.key() != ScriptKey::Setup)
        {
            Some(setup) => format!(
                "Setup may be what installs it ({}); `workbay setup` runs that.",
                setup.summary
            ),
            None => "`workbay doctor` tells more.".to_owned(),
        };
        self.console.say(&format!(
            "A command was not found. The shell was {shell}, with PATH={path}\n{next}"
        ));
    }
}
