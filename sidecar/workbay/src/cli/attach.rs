//! Shows a run in this terminal and types into it.

use std::io::{self, IsTerminal, Read};

use tokio::sync::mpsc;
use workbay_client::Client;
use workbay_protocol::{
    IoContext, Result, Run, ScriptKey,
    methods::{self, Event, Input, View},
};
use workbay_system::signals::{Resized, Terminated, pass_keys};

use super::{
    Cli,
    output::{terminal_size, write},
    render,
    text::printable,
};

/// Ctrl-], as in telnet.
const DETACH_KEY: u8 = 0x1d;
const ENTER_ALTERNATE_SCREEN: &str = "\x1b[?1049h";
const LEAVE_ALTERNATE_SCREEN: &str = "\x1b[?1049l";
/// Colours, cursor, cursor keys, keypad, bracketed paste and mouse.
const RESET_MODES: &str = "\x1b[m\x1b[?25h\x1b[?1l\x1b>\x1b[?2004l\x1b[?1000;1002;1003;1006l";
const CLEAR: &str = "\x1b[H\x1b[2J\x1b[3J";

/// Leaves the terminal as it was found, whatever the script did to it.
struct Screen {
    is_alternate: bool,
    is_mid_line: bool,
}

impl Screen {
    fn take_over() -> Self {
        if io::stdin().is_terminal() {
            _ = crossterm::terminal::enable_raw_mode();
            pass_keys(true);
        }
        Self { is_alternate: false, is_mid_line: false }
    }

    fn show(&mut self, text: &str) {
        let (entered, left) =
            (text.rfind(ENTER_ALTERNATE_SCREEN), text.rfind(LEAVE_ALTERNATE_SCREEN));
        if entered != left {
            self.is_alternate = entered > left;
        }
        let mut pieces = text.rsplit('\n').next().unwrap_or_default().split('\x1b');
        let before_escapes = pieces.next().into_iter();
        let after_escapes =
            pieces.filter_map(|piece| Some(piece.split_once(char::is_alphabetic)?.1));
        let has_text = before_escapes.chain(after_escapes).any(|text| !text.trim().is_empty());
        self.is_mid_line = has_text || self.is_mid_line && !text.contains('\n');
        write(text);
    }

    fn reset(&mut self) {
        let leave =
            if std::mem::take(&mut self.is_alternate) { LEAVE_ALTERNATE_SCREEN } else { "" };
        let line_end = if std::mem::take(&mut self.is_mid_line) { "\r\n" } else { "" };
        write(&format!("{leave}{RESET_MODES}{line_end}"));
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.reset();
        pass_keys(false);
        _ = crossterm::terminal::disable_raw_mode();
    }
}

fn read_keys() -> mpsc::Receiver<Vec<u8>> {
    let (sender, keys) = mpsc::channel(16);
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = io::stdin().read(&mut buffer)
            && sender.blocking_send(buffer[..count].to_vec()).is_ok()
        {}
    });
    keys
}

impl Cli {
    /// Returns the run if it ended while it was shown.
    pub(super) async fn attach(
        &self,
        script: Option<ScriptKey>,
        stay: bool,
    ) -> Result<Option<Run>> {
        let (client, events) = self.connection().await?;
        let mut resized = Resized::listen().context("handle signals in", &self.place.dir)?;
        let mut terminated = Terminated::listen().context("handle signals in", &self.place.dir)?;
        let view = View::Terminal { size: terminal_size().unwrap_or_default(), stay };
        client.call(methods::Attach { place: self.place(), script, view }).await?;

        let (mut screen, mut keys, mut events) =
            (Screen::take_over(), read_keys(), events.lock().await);
        let mut ended = None;
        loop {
            tokio::select! {
                // A tab closes quietly with the sidecar; an editor would report each one's failure.
                event = events.recv() => match event.or(stay.then_some(Event::Detached)).ok_or_else(Client::lost)? {
                    Event::Output { text } => {
                        if ended.take().is_some() {
                            screen.show(CLEAR);
                        }
                        screen.show(&text);
                    }
                    Event::Ended { run } => {
                        screen.reset();
                        write(&format!("\x1b[2m{}\x1b[m\r\n", printable(&render::run(&run).to_string())));
                        ended = Some(*run);
                    }
                    Event::Detached => return Ok(ended),
                    Event::State { .. } => {}
                },
                Some(bytes) = keys.recv() => match bytes.contains(&DETACH_KEY) {
                    true => return Ok(None),
                    false => client.input(Input::Keys { bytes }).await?,
                },
                () = resized.next() => {
                    client.input(Input::Resize { size: terminal_size().unwrap_or_default() }).await?;
                }
                () = terminated.next() => return Ok(None),
            }
        }
    }

    /// Shows a run that this command has just started, and says whether it did not fail.
    pub(super) async fn watch(&self, run: &Run) -> Result<bool> {
        let keys = if run.script.is_agent() { "" } else { "Ctrl-C interrupts it; " };
        self.out.note(format!("Showing {}. {keys}Ctrl-] leaves it running.", run.id));
        let ended = self.attach(Some(run.script.clone()), false).await?;
        if ended.is_none() {
            self.out.note(format!("{} is still running.", run.id));
        }
        ended.iter().for_each(|run| self.offer_to_free_port(run));
        // `workbay check && git push` must not push on a check that was left unfinished.
        Ok(ended.map_or(run.script != ScriptKey::Check, |run| run.succeeded()))
    }
}
