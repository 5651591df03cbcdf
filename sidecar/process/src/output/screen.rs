//! The terminal model that a new viewer is drawn from. Replaying the output itself would repeat
//! old queries, whose answers would be typed into the script.

use std::num::NonZeroU16;

use vt100::capture::{BasicFormattedCaptureRange, basic_formatted_to_plain};
use workbay_protocol::TerminalSize;

const SCROLLBACK_ROWS: usize = 1000;

pub(super) struct Screen {
    parser: vt100::Parser,
    /// The model does not reflow, so a new width cuts or breaks its rows.
    is_stale: bool,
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
        Self { parser: vt100::Parser::new(rows, cols, SCROLLBACK_ROWS), is_stale: false }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.parser.process(bytes);
    }

    pub fn resize(&mut self, size: TerminalSize) {
        let [rows, cols] = dimensions(size);
        self.is_stale |= cols != self.parser.screen().size().1;
        self.parser.set_size(rows, cols);
    }

    /// Lays `recent` output out anew if the width has changed. A full-screen program redraws by itself.
    pub fn mend(&mut self, recent: impl FnOnce() -> Vec<u8>) {
        let old = self.parser.screen();
        if self.is_stale && !old.alternate_screen() {
            let ((rows, cols), modes) = (old.size(), old.input_mode_formatted());
            *self = Self::new(TerminalSize { rows: rows.get(), cols: cols.get() });
            self.feed(&recent());
            self.feed(modes.as_bytes());
        }
    }

    /// Draws from wherever the viewer's cursor is, so that what is above it stays.
    pub fn redraw(&self) -> String {
        let screen = self.parser.screen();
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
            assert_eq!(
                copy.parser.screen().state_formatted(),
                original.parser.screen().state_formatted()
            );
            assert_eq!(
                copy.parser.screen().scrollback_len(),
                original.parser.screen().scrollback_len()
            );
        }
    }
}
