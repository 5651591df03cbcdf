use std::{
    io,
    os::{fd::AsFd, unix::process::CommandExt},
    process::{Command, Stdio},
};

use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGTTOU};
use rustix::{process, stdio::stdout, termios::tcsetpgrp};

use crate::{Job, Tree, unix::family::MARK};

/// The keeper's life is tied to its socket and its children, not to signals.
const IGNORED_BY_KEEPER: [libc::c_int; 5] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTTOU];

fn set_disposition(signals: &[libc::c_int], disposition: libc::sighandler_t) {
    for signal in signals {
        // SAFETY: neither disposition runs code, and the call is async-signal-safe.
        unsafe { libc::signal(*signal, disposition) };
    }
}

/// Starts the script as the foreground process group of a new session.
pub(super) fn script(job: &Job, tree: &Tree) -> io::Result<process::Pid> {
    process::setsid()?;
    set_disposition(&IGNORED_BY_KEEPER, SIG_IGN);
    // Scripts inherit this one: there is no job-control shell to resume them after Ctrl-Z.
    set_disposition(&[SIGTSTP], SIG_IGN);
    #[cfg(target_os = "linux")]
    {
        process::set_child_subreaper(Some(process::getpid()))?;
        // SAFETY: the name is a C string that outlives the call.
        unsafe { libc::prctl(libc::PR_SET_NAME, c"workbay-keeper".as_ptr()) };
    }
    let terminal = job.terminal;
    let output = || io::stdout().as_fd().try_clone_to_owned();
    let input = if terminal {
        process::ioctl_tiocsctty(stdout())?;
        output()?.into()
    } else {
        Stdio::null()
    };

    let mut command = Command::new(&job.shell);
    command.arg("-c").arg(&job.command).current_dir(&job.cwd).env_clear().envs(&job.env);
    command.env(MARK, tree.mark()).stdin(input).stderr(output()?).process_group(0);
    let enter_foreground = move || {
        if terminal {
            tcsetpgrp(stdout(), process::getpid())?;
        }
        set_disposition(&IGNORED_BY_KEEPER, SIG_DFL);
        Ok(())
    };
    // SAFETY: the closure makes only async-signal-safe calls.
    unsafe { command.pre_exec(enter_foreground) };
    Ok(process::Pid::from_child(&command.spawn()?))
}
