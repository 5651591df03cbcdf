//! The terminal model that a new viewer is drawn from. Replaying the output itself would repeat
//! old queries, whose answers would be typed into the script.

use std::num::NonZeroU16;

use vt100::capture::{BasicFormattedCaptureRange, basic_formatted_to_plain};
use workbay_protocol::TerminalSize;

const SCROLLBACK_ROWS: usize = 1000;
/// Fills them, unless lines are very long.
const SCROLLBACK_BYTES: usize = 256 << 10;
/// Where the cursor is, and what terminal this is. The first is the longest.
const QUERIES: [&[u8]; 3] = [b"\x1b[6n", b"\x1b[0c", b"\x1b[c"];

pub(super) struct Screen {
    parser: vt100::Parser<Answers>,
    /// The model does not reflow, so a new width cuts or breaks its rows.
    is_stale: bool,
    /// Output that the model has not been given. Drawing is slow, and most output is never looked at.
    backlog: Vec<u8>,
}

/// What a terminal would say to the queries that programs wait on.
#[derive(Default)]
struct Answers(String);

impl vt100::Callbacks for Answers {
    fn unhandled_csi(
        &mut self,
        screen: &mut vt100::Screen,
        prefix: Option<u8>,
        _: Option<u8>,
        params: &[&[u16]],
        action: char,
    ) {
        match (prefix, params, action) {
            (None, [[6]], 'n') => self.0 += &cursor_report(screen),
            (None, [] | [[0]], 'c') => self.0 += "\x1b[?1;2c",
            _ => {}
        }
    }
}

/// From each escape to the end.
fn escapes(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memchr_iter(0x1b, bytes).map(|at| &bytes[at..])
}

fn cursor_report(screen: &vt100::Screen) -> String {
    let (row, column) = screen.cursor_position();
    format!("\x1b[{};{}R", row + 1, column + 1)
}

/// A terminal that has not been laid out yet reports a size of zero.
pub(super) fn usable(size: TerminalSize) -> TerminalSize {
    if size.rows < 2 || size.cols < 2 {
        return TerminalSize::default();
    }
    TerminalSize { rows: size.rows.min(500), cols: size.cols.min(1000) }
}

fn dimensions(size: TerminalSize) -> [NonZeroU16; 2] {
    [size.rows, size.cols].map(|cells| NonZeroU16::new(cells).unwrap_or(NonZeroU16::MIN))
}

impl Screen {
    pub fn new(size: TerminalSize) -> Self {
        let [rows, cols] = dimensions(size);
        Self {
            parser: vt100::Parser::new_with_callbacks(
                rows,
                cols,
                SCROLLBACK_ROWS,
                Answers::default(),
            ),
            is_stale: false,
            backlog: Vec::new(),
        }
    }

    /// Returns the answers to the queries among them.
    pub fn feed(&mut self, bytes: &[u8]) -> String {
        let new = self.backlog.len().saturating_sub(QUERIES[0].len() - 1);
        self.backlog.extend(bytes);
        if escapes(&self.backlog[new..]).any(|rest| QUERIES.iter().any(|it| rest.starts_with(it))) {
            self.model();
        } else if self.backlog.len() > 2 * SCROLLBACK_BYTES {
            self.skip_old_output();
        }
        std::mem::take(&mut self.parser.callbacks_mut().0)
    }

    fn model(&mut self) -> &vt100::Screen {
        self.parser.process(&std::mem::take(&mut self.backlog));
        self.parser.screen()
    }

    /// Of what has scrolled out of reach, only the modes matter. A full-screen program draws on
    /// what is there, so none of its output is skipped.
    fn skip_old_output(&mut self) {
        let end = self.backlog.len() - SCROLLBACK_BYTES;
        let end = memchr::memchr(b'\n', &self.backlog[end..][..4096]).map_or(end, |at| end + at);
        let (old, mut colours) = (&self.backlog[..end], Vec::new());
        let mut drawn = self.parser.screen().alternate_screen().then_some(0);
        for rest in escapes(if drawn.is_none() { old } else { &[] }) {
            let length = rest
                .iter()
                .take(40)
                .skip(2)
                .position(u8::is_ascii_alphabetic)
                .map_or(0, |at| at + 3);
            match &rest[..length] {
                [_, b'[', b'?', ..] => self.parser.process(&rest[..length]),
                [_, b'[', .., b'm'] => colours.push(&rest[..length]),
                _ => {}
            }
            if self.parser.screen().alternate_screen() {
                drawn = Some(old.len() - rest.len());
                break;
            }
        }
        self.parser.process(&colours[colours.len().saturating_sub(8)..].concat());
        self.parser.process(&old[drawn.unwrap_or(end)..]);
        self.backlog.drain(..end);
    }

    #[cfg(windows)]
    pub fn cursor_report(&mut self) -> String {
        cursor_report(self.model())
    }

    pub fn text(&mut self) -> String {
        self.model().contents()
    }

    pub fn resize(&mut self, size: TerminalSize) {
        let [rows, cols] = dimensions(size);
        self.is_stale |= cols != self.model().size().1;
        self.parser.set_size(rows, cols);
    }

    /// Lays `recent` output out anew if the width has changed. A full-screen program redraws by itself.
    pub fn mend(&mut self, recent: impl FnOnce() -> Vec<u8>) {
        self.model();
        let old = self.parser.screen();
        if self.is_stale && !old.alternate_screen() {
            let ((rows, cols), modes) = (old.size(), old.input_mode_formatted());
            *self = Self::new(TerminalSize { rows: rows.get(), cols: cols.get() });
            self.feed(&recent());
            self.feed(modes.as_bytes());
        }
    }

    /// Draws from wherever the viewer's cursor is, so that what is above it stays.
    pub fn redraw(&mut self) -> String {
        let screen = self.model();
        if screen.alternate_screen() {
            return format!("\x1b[?1049h{}", screen.state_formatted());
        }
        let mut rows = String::new();
        let everything = BasicFormattedCaptureRange::Full(&mut Default::default());
        _ = screen.write_contents_formatted_basic(&mut rows, everything);

        let (row, column) = screen.cursor_position();
        let mut rows_below = screen.size().0.get() - 1 - row;
        let mut rows = rows.as_str();
        while let Some((rest, last)) = rows.rsplit_once('\n').filter(|_| rows_below > 0)
            && basic_formatted_to_plain(last).all(|text| text.trim().is_empty())
        {
            (rows, rows_below) = (rest, rows_below - 1);
        }
        let mut drawing = rows.replace('\n', "\r\n") + "\r";
        for (count, direction) in [(rows_below, 'A'), (column, 'C')] {
            if count > 0 {
                drawing += &format!("\x1b[{count}{direction}");
            }
        }
        let cursor = if screen.hide_cursor() { "\x1b[?25l" } else { "" };
        drawing + &screen.attributes_formatted() + &screen.input_mode_formatted() + cursor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipping_old_output_changes_no_drawing() {
        let flood = "\x1b[1mline\x1b[22m of text\r\n".repeat(50_000);
        for printed in [
            format!("\x1b[?2004h\x1b[?25l{flood}"),
            format!("\x1b[?1049h\x1b[Htop{}", "\x1b[3;1Hticking".repeat(90_000)),
            format!("\x1b[?1049h{flood}\x1b[?1049l{flood}"),
        ] {
            let [mut lazy, mut eager] = [(); 2].map(|()| Screen::new(TerminalSize::default()));
            eager.parser.process(printed.as_bytes());
            printed.as_bytes().chunks(4093).for_each(|chunk| _ = lazy.feed(chunk));
            assert!(lazy.redraw() == eager.redraw());
        }
    }

    #[test]
    fn a_redraw_gives_the_same_screen_and_repeats_no_query() {
        let size = TerminalSize { rows: 5, cols: 10 };
        let scrolled = "line\r\n".repeat(9);
        for printed in [
            "\x1b[6n\x1b[31mred\x1b[m\r\nname? ",
            "a line that wraps\r\nb\r\nc\x1b[2A\x1b[?2004h",
            &scrolled,
            "before\x1b[?1049h\x1b[3;4Hfull\x1b[?25l",
        ] {
            let (mut original, mut copy) = (Screen::new(size), Screen::new(size));
            original.feed(printed.as_bytes());
            assert!(!original.redraw().contains("[6n"));
            copy.feed(original.redraw().as_bytes());
            assert_eq!(copy.model().state_formatted(), original.model().state_formatted());
            assert_eq!(
                copy.parser.screen().scrollback_len(),
                original.parser.screen().scrollback_len()
            );
        }
    }
}
