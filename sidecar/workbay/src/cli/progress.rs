//! One line on a terminal, for as long as a call is slow.

use std::time::{Duration, Instant};

use workbay_protocol::{
    Result,
    methods::{self, Method},
};

use super::Cli;

const QUIET_START: Duration = Duration::from_millis(400);
const FRAME: Duration = Duration::from_millis(100);
const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];

fn what_takes_time(method: &str) -> &'static str {
    match method {
        methods::Create::NAME => "Fetching",
        methods::Restore::NAME => "Restoring",
        methods::Archive::NAME => "Stopping its runs and running its archive script",
        methods::ArchiveMerged::NAME => "Fetching, and archiving what is merged",
        methods::Start::NAME => "Waiting for the last run to stop, or for your login shell",
        methods::Wait::NAME => "Waiting for the script",
        methods::Stop::NAME => "Stopping",
        methods::AddHost::NAME => "Connecting, and putting Workbay there",
        methods::Doctor::NAME => "Asking your login shell",
        _ => "Working",
    }
}

impl Cli {
    pub(super) async fn showing_progress<T>(
        &self,
        method: &str,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        if !self.out.shows_progress {
            return work.await;
        }
        let (began, mut is_shown) = (Instant::now(), false);
        let spin = async {
            tokio::time::sleep(QUIET_START).await;
            let mut step = None;
            for (frame, spinner) in SPINNER.iter().cycle().enumerate() {
                if frame % 5 == 0
                    && [methods::Create::NAME, methods::Restore::NAME].contains(&method)
                {
                    step = self.step_of_checkout().await;
                }
                let step = step.as_deref().unwrap_or(what_takes_time(method));
                self.out.progress(&format!("{spinner} {step}… {} s", began.elapsed().as_secs()));
                is_shown = true;
                tokio::time::sleep(FRAME).await;
            }
        };
        let result = tokio::select! {
            result = work => result,
            () = spin => unreachable!("the spinner has no end"),
        };
        if is_shown {
            self.out.progress("");
        }
        result
    }

    async fn step_of_checkout(&self) -> Option<String> {
        let list = methods::List { place: self.place(), archived: true, changes: false };
        let all = self.connection().await.ok()?.0.call(list).await.ok()?;
        all.into_iter().find_map(|workspace| workspace.progress)
    }
}
