use std::{io, sync::Arc, time::Duration};

use tokio::sync::watch;
use workbay_protocol::SparedProcess;
use workbay_system::JobObject;

use super::{keeper, line::Line, shell};
use crate::{Console, Ending, Job};

/// STATUS_CONTROL_C_EXIT, and what Git Bash makes of it.
const ENDED_BY_CTRL_C: [u32; 2] = [0xC000_013A, 130];
const SIGINT: i32 = 2;

/// The processes of a script that is running.
#[derive(Clone)]
pub struct Tree(Arc<JobObject>);

impl Tree {
    pub fn pids(&self) -> Vec<u32> {
        self.0.pids()
    }
}

/// A running script. Dropping it stops the script.
pub struct Process {
    pid: u32,
    tree: Tree,
    code: watch::Receiver<Option<u32>>,
    is_stopping: bool,
    line: Line,
}

impl Process {
    pub async fn spawn(job: &Job, console: Arc<Console>) -> io::Result<Self> {
        let name = format!(r"Local\workbay-{}", uuid::Uuid::new_v4());
        let tree = Tree(Arc::new(JobObject::new(Some(&name))?));
        let mut env = job.env.clone();
        env.insert(keeper::JOB.to_owned(), name);
        env.insert(keeper::SHELL.to_owned(), job.shell.display().to_string());
        // Windows has no empty variables.
        env.insert(shell::SCRIPT.to_owned(), format!("{}\n", job.command));
        let (line, mut keeper) = Line::open(job, &env, console)?;
        // For a Stop that comes before the keeper has entered by itself.
        // SAFETY: `keeper` keeps the handle open.
        _ = keeper.as_raw_handle().map(|handle| unsafe { tree.0.add(handle) });
        let (pid, (tell, code)) = (keeper.process_id().unwrap_or_default(), watch::channel(None));
        std::thread::spawn(move || tell.send(Some(keeper.wait().map_or(1, |it| it.exit_code()))));
        Ok(Self { pid, tree, code, is_stopping: false, line })
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub fn tree(&self) -> Tree {
        self.tree.clone()
    }

    /// Ends the script and everything that it started.
    pub fn stop(&mut self) {
        self.is_stopping = true;
        self.tree.0.terminate();
    }

    /// Waits for the script itself to exit, and takes in what it printed. Safe to cancel.
    pub async fn exited(&mut self) -> Ending {
        let code =
            self.code.wait_for(Option::is_some).await.ok().and_then(|code| *code).unwrap_or(1);
        let leftovers = self.tree.pids().iter().any(|pid| *pid != self.pid);
        match leftovers {
            true => tokio::time::sleep(Duration::from_millis(50)).await,
            false => self.line.close().await,
        }
        let signal = ENDED_BY_CTRL_C.contains(&code).then_some(SIGINT);
        Ending { code: signal.is_none().then_some(code as i32), signal, leftovers, peak_bytes: 0 }
    }

    /// Waits for the last descendant too. None is ever spared. Safe to cancel.
    pub async fn gone(&mut self) -> Vec<SparedProcess> {
        while !self.tree.pids().is_empty() {
            tokio::time::sleep(Duration::from_millis(if self.is_stopping { 5 } else { 1000 }))
                .await;
        }
        self.line.close().await;
        Vec::new()
    }

    /// Windows refuses memory, and kills nothing for it.
    pub fn ran_out_of_memory(&self, _: &Ending) -> bool {
        false
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}
