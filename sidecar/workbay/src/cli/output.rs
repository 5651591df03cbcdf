use std::io::{self, IsTerminal, Write};

use serde::Serialize;
use workbay_protocol::{Error, TerminalSize};

use super::text::{Text, Tone, printable};

/// Results go to standard output; notes, questions and errors for people go to standard error.
#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
    /// A person is there to watch and to answer.
    pub interactive: bool,
    pub shows_progress: bool,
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
            shows_progress: is_a_person
                && io::stderr().is_terminal()
                && std::env::var_os("TERM").is_none_or(|it| it != "dumb"),
        }
    }

    /// The size to start a script at, when it is about to be shown here.
    pub fn size(self) -> Option<TerminalSize> {
        self.interactive.then(terminal_size).flatten()
    }

    pub fn print<T: Serialize, R: Into<Text>>(self, value: &T, as_text: impl FnOnce(&T) -> R) {
        write(&match self.json {
            true => serde_json::to_string_pretty(value).unwrap_or_default() + "\n",
            false => as_text(value).into().as_lines(console::colors_enabled()),
        });
    }

    pub fn note(self, text: impl Into<Text>) {
        if !self.json {
            _ = write!(io::stderr(), "{}", text.into().as_lines(console::colors_enabled_stderr()));
        }
    }

    /// Takes the place of the last one, so it must not wrap.
    pub fn progress(self, text: &str) {
        let width = usize::from(console::Term::stderr().size().1);
        _ = write!(
            io::stderr(),
            "\r\x1b[K{}",
            console::truncate_str(&printable(text), width - 1, "")
        );
    }

    pub fn error(self, error: &Error) {
        if self.json {
            self.print(&serde_json::json!({ "error": error }), |_| String::new());
        } else {
            self.note(Tone::Bad.of("error:") + format!(" {}\n{}", error.message, error.hint));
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
