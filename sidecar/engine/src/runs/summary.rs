use workbay_protocol::{ExitReason, Run, RunStatus};

pub(super) fn with_summary(mut run: Run) -> Run {
    renew(&mut run);
    run
}

pub(super) fn renew(run: &mut Run) {
    let was_not_stopped = run.exit.as_ref().is_some_and(|exit| exit.reason != ExitReason::Stopped);
    run.failed = was_not_stopped && !run.succeeded();
    run.summary = of(run);
}

fn of(run: &Run) -> String {
    let Some(exit) = run.exit.as_ref().filter(|_| !run.stopping) else {
        return match (run.status, &run.waiting_for, &run.url) {
            _ if run.stopping => "stopping".to_owned(),
            (RunStatus::Held, ..) => "held for review".to_owned(),
            (RunStatus::Waiting, Some(what), _) => format!("waiting for {what}"),
            (RunStatus::Waiting, None, _) => "starting".to_owned(),
            (RunStatus::Ready, _, None) => "ready".to_owned(),
            (RunStatus::Ready, _, Some(url)) => format!("ready at {url}"),
            (_, Some(what), _) => format!("running, waiting for {what}"),
            _ => "running".to_owned(),
        };
    };
    let ending = match (exit.reason, exit.code, exit.signal) {
        (ExitReason::Exited, Some(0), _) => "finished".to_owned(),
        (ExitReason::Exited, code, _) => {
            let why =
                exit.port_holder.as_ref().map(|it| format!(": {}", it.text)).unwrap_or_default();
            format!("failed with exit code {}{why}", code.unwrap_or(1))
        }
        (ExitReason::OutOfMemory, ..) => "ran out of memory".to_owned(),
        (ExitReason::DependencyFailed, ..) => {
            format!("cancelled ({})", exit.cause.as_deref().unwrap_or_default())
        }
        (ExitReason::Signal, _, signal) => {
            format!("killed by {}", signal_name(signal.unwrap_or(0)))
        }
        (ExitReason::Stopped, ..) => "stopped".to_owned(),
        (ExitReason::TimedOut, ..) => "timed out".to_owned(),
        (ExitReason::SetupFailed, ..) => "cancelled, as setup did not finish".to_owned(),
        (ExitReason::NotStarted, ..) => "could not start".to_owned(),
        (ExitReason::SidecarLost, ..) => "stopped when the sidecar was lost".to_owned(),
    };
    let spared: Vec<_> = run.spared.iter().map(|p| format!("{} (pid {})", p.name, p.pid)).collect();
    if run.background {
        let at = run.url.iter().map(|url| format!(" at {url}")).collect::<String>();
        format!("{ending}, with processes in the background{at}")
    } else if spared.is_empty() {
        ending
    } else {
        format!("{ending}; left running: {}", spared.join(", "))
    }
}

/// These have the same numbers on every system.
fn signal_name(number: i32) -> String {
    let names = [
        (1, "HUP"),
        (3, "QUIT"),
        (4, "ILL"),
        (6, "ABRT"),
        (8, "FPE"),
        (9, "KILL"),
        (11, "SEGV"),
        (13, "PIPE"),
        (15, "TERM"),
    ];
    let name = names.iter().find(|(own, _)| *own == number);
    name.map_or(format!("signal {number}"), |(_, name)| format!("SIG{name}"))
}
