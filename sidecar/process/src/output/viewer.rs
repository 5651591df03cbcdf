use std::sync::Arc;

use tokio::sync::watch;

use super::{Console, console::REPLAY_BYTES, plain::PlainText};

const SKIPPED: &str = "workbay: skipped ahead, as the output came faster than it could be shown";

/// The viewer may have missed that. This form leaves the cursor alone if it has not.
const LEAVE_FULL_SCREEN: &str = "\x1b[?47l";

/// Reads a console at its own pace.
pub struct Viewer {
    console: Arc<Console>,
    changed: watch::Receiver<()>,
    position: u64,
    pending: String,
    form: Form,
    ended: bool,
}

enum Form {
    Terminal { _counted: Arc<()> },
    Plain(Box<PlainText>),
}

impl Console {
    /// Starts with a drawing of the screen and its scrollback.
    pub fn view_as_terminal(self: &Arc<Self>) -> Viewer {
        let mut output = self.output();
        output.screen.mend(|| self.log.tail(REPLAY_BYTES).0);
        let form = Form::Terminal { _counted: Arc::clone(&self.terminals) };
        self.viewer(output.total, output.screen.redraw(), form)
    }

    /// Starts with the last `lines` lines of the log, or all of it.
    pub fn view_as_text(self: &Arc<Self>, lines: Option<usize>) -> Viewer {
        let output = self.output();
        let mut text = self.log.plain_tail(lines);
        self.viewer(output.total, text.take_finished(), Form::Plain(Box::new(text)))
    }

    fn viewer(self: &Arc<Self>, position: u64, pending: String, form: Form) -> Viewer {
        let changed = self.changed.subscribe();
        Viewer { console: Arc::clone(self), changed, position, pending, form, ended: false }
    }
}

impl Viewer {
    /// `None` once the run has ended and everything has been read.
    pub async fn next(&mut self) -> Option<String> {
        loop {
            // Nothing is read past the end: a process left in the background may print for ever.
            if !self.ended {
                self.changed.mark_unchanged();
                self.ended = self.catch_up();
            }
            if !self.pending.is_empty() {
                return Some(std::mem::take(&mut self.pending));
            }
            if self.ended {
                return None;
            }
            self.changed.changed().await.ok()?;
        }
    }

    fn catch_up(&mut self) -> bool {
        let mut output = self.console.output();
        let ended = output.ended;
        let behind = (output.total - std::mem::replace(&mut self.position, output.total)) as usize;
        let start = output.recent.len().checked_sub(behind);
        if let (None, Form::Terminal { .. }) = (start, &self.form) {
            self.pending += &format!(
                "{LEAVE_FULL_SCREEN}\x1b[m\r\n\x1b[2m{SKIPPED}\x1b[m\r\n{}",
                output.screen.redraw()
            );
            return ended;
        }
        let bytes: Vec<u8> = output.recent.range(start.unwrap_or(0)..).copied().collect();
        drop(output);
        match &mut self.form {
            Form::Terminal { .. } => self.pending += &String::from_utf8_lossy(&bytes),
            Form::Plain(text) => {
                if start.is_none() {
                    self.pending += &format!("{}{SKIPPED}\n", text.take_all());
                }
                text.feed(&bytes);
                self.pending += &if ended { text.take_all() } else { text.take_finished() };
            }
        }
        ended
    }
}
