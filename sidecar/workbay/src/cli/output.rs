use std::io::{self, IsTerminal, Write};

use serde::Serialize;
use workbay_protocol::{Error, TerminalSize};

/// Results go to standard output; notes, questions and errors for people go to standard error.
#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
    /// A person is there to watch and to answer.
    pub interactive: bool,
}

/// Names, paths and commands come from repositories, and must not drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// Exits quietly when nobody is reading.
pub fn write(text: &str) {
    let mut stdout = io::stdout().lock();
    if let Err(error) = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        _ = crossterm::terminal::disable_raw_mode();
        std::process::exit(i32::from(error.kind() != io::ErrorKind::BrokenPipe));
    }
}

pub fn terminal_size() -> Option<TerminalSize> {
    let (cols, rows) = io::stdout().is_terminal().then(crossterm::terminal::size)?.ok()?;
    Some(TerminalSize { rows, cols })
}

impl Output {
    pub fn new(json: bool) -> Self {
        let is_a_person = !json && !workbay_client::caller().agent;
        Self {
            json,
            interactive: is_a_person && io::stdin().is_terminal() && io::stdout().is_terminal(),
        }
    }

    /// The size to start a script at, when it is about to be shown here.
    pub fn size(self) -> Option<TerminalSize> {
        self.interactive.then(terminal_size).flatten()
    }

    pub fn print<T: Serialize>(self, value: &T, as_text: impl FnOnce(&T) -> String) {
        let text = match self.json {
            true => serde_json::to_string_pretty(value).unwrap_or_default(),
            false => printable(&as_text(value)),
        };
        if !text.is_empty() {
            write(&format!("{}\n", text.strip_suffix('\n').unwrap_or(&text)));
        }
    }

    pub fn note(self, text: &str) {
        if !self.json {
            _ = writeln!(io::stderr(), "{}", printable(text));
        }
    }

    /// Takes the place of the last one.
    pub fn progress(self, text: &str) {
        if self.interactive {
            _ = write!(io::stderr(), "\r\x1b[K{}", printable(text));
        }
    }

    pub fn error(self, error: &Error) {
        if self.json {
            self.print(&serde_json::json!({ "error": error }), |_| String::new());
        } else {
            self.note(&format!("error: {}\n{}", error.message, error.hint));
        }
    }

    /// Anything but yes is no.
    pub fn confirm(self, question: &str) -> bool {
        _ = write!(io::stderr(), "{} [y/N] ", printable(question));
        let mut answer = String::new();
        _ = io::stdin().read_line(&mut answer);
        matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
    }
}
