//! Terminal output as lines of text. Unlike a screen, it loses nothing when a program clears it.

use std::collections::VecDeque;

/// A longer line goes on in the next one.
const MAX_COLUMNS: usize = 1 << 20;
/// Bounds what one short escape sequence can make us allocate or revisit.
const MAX_MOVE: usize = 500;

#[derive(Default)]
pub(super) struct PlainText {
    parser: vte::Parser,
    page: Page,
}

#[derive(Default)]
struct Page {
    above: VecDeque<String>,
    /// The line that the cursor is on.
    line: Vec<char>,
    /// Nearest last.
    below: Vec<String>,
    column: usize,
}

impl PlainText {
    pub fn feed(&mut self, bytes: &[u8]) {
        self.parser.advance(&mut self.page, bytes);
    }

    pub fn line_count(&self) -> usize {
        self.page.above.len() + usize::from(!self.page.line.is_empty()) + self.page.below.len()
    }

    pub fn keep_last(&mut self, lines: usize) {
        let surplus = self.line_count().saturating_sub(lines);
        if surplus > self.page.above.len() {
            self.page.line.clear();
        }
        self.page.above.drain(..surplus.min(self.page.above.len()));
    }

    /// The lines that the cursor has left behind.
    pub fn take_finished(&mut self) -> String {
        self.page.above.drain(..).map(|line| line + "\n").collect()
    }

    pub fn unfinished(&self) -> String {
        self.page.line.iter().collect()
    }

    pub fn take_all(&mut self) -> String {
        self.page.go_to_fresh_line();
        self.take_finished()
    }
}

impl Page {
    fn leave_line(&mut self, next: String) -> String {
        std::mem::replace(&mut self.line, next.chars().collect()).into_iter().collect()
    }

    fn down(&mut self) {
        let next = self.below.pop().unwrap_or_default();
        let left = self.leave_line(next);
        self.above.push_back(left);
    }

    fn up(&mut self) {
        if let Some(next) = self.above.pop_back() {
            let left = self.leave_line(next);
            self.below.push(left);
        }
    }

    fn go_to_fresh_line(&mut self) {
        while !self.line.is_empty() || self.below.iter().any(|line| !line.is_empty()) {
            self.down();
        }
        self.column = 0;
    }
}

impl vte::Perform for Page {
    fn print(&mut self, c: char) {
        if self.column >= MAX_COLUMNS {
            self.execute(b'\n');
        }
        if self.line.len() <= self.column {
            self.line.resize(self.column + 1, ' ');
        }
        self.line[self.column] = c;
        self.column += 1;
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\n' => {
                self.down();
                self.column = 0;
            }
            b'\r' => self.column = 0,
            b'\t' => self.print('\t'),
            0x08 => self.column = self.column.saturating_sub(1),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &vte::Params, prefix: &[u8], _: bool, action: char) {
        let mode = params.iter().flatten().next().map_or(0, |value| usize::from(*value));
        let count = mode.clamp(1, MAX_MOVE);
        match (action, mode) {
            _ if !prefix.is_empty() => {}
            ('A' | 'F', _) => (0..count).for_each(|_| self.up()),
            ('B' | 'E', _) => (0..count.min(self.below.len())).for_each(|_| self.down()),
            ('C', _) => self.column = (self.column + count).min(self.line.len() + MAX_MOVE),
            ('D', _) => self.column = self.column.saturating_sub(count),
            ('G', _) => self.column = count - 1,
            ('K', 0) => self.line.truncate(self.column),
            ('K', _) => self.line.clear(),
            ('J', 0) => {
                self.line.truncate(self.column);
                self.below.clear();
            }
            ('J' | 'H' | 'f', _) => self.go_to_fresh_line(),
            _ => {}
        }
        if matches!(action, 'E' | 'F') {
            self.column = 0;
        }
    }

    fn esc_dispatch(&mut self, _: &[u8], _: bool, byte: u8) {
        if byte == b'c' {
            self.go_to_fresh_line();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use crate::{Console, LogFile};

    /// The plain log of output that arrives in `chunks`.
    fn plain<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> String {
        let folder = tempfile::tempdir().unwrap();
        let log = LogFile(folder.path().join("run.log"));
        let console = Console::create(log.clone(), Default::default()).unwrap();
        chunks.into_iter().for_each(|chunk| console.write(chunk));
        log.text(None)
    }

    #[test]
    fn colours_go_progress_collapses_and_cleared_text_stays() {
        for (printed, expected) in [
            ("\x1b[31mred\x1b[0m\r\n\x1b]0;title\x07café", "red\ncafé\n"),
            ("10%\r50%\r\x1b[Kdone\r\n", "done\n"),
            ("a 1\r\nb 1\r\n\x1b[2A\x1b[2Ka 2\r\n\x1b[2Kb 2\r\n", "a 2\nb 2\n"),
            ("error\x1b[2J\x1b[Hagain\r\n\x1bcmore", "error\nagain\nmore\n"),
        ] {
            assert_eq!(plain([printed.as_bytes()]), expected);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn chunking_changes_nothing_and_no_escape_survives(
            printed in "(\x1b\\[[0-3]?[A-Km]|[a-c é\r\n\x08\x1b]){0,60}",
            size in 1..9usize,
        ) {
            let whole = plain([printed.as_bytes()]);
            prop_assert!(!whole.contains(['\x1b', '\r', '\x08']));
            prop_assert_eq!(plain(printed.as_bytes().chunks(size)), whole);
        }
    }
}
