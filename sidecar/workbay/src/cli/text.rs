//! Text with emphasis, which is made safe and given its colours only when it is printed.

use std::{fmt, ops::Add};

use console::Style;

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Warning,
    Bad,
}

#[derive(Clone, Default)]
pub struct Text(Vec<(Tone, String)>);

/// Names, paths and commands come from repositories, and must not drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

impl Tone {
    pub fn of(self, text: impl Into<String>) -> Text {
        Text(vec![(self, text.into())])
    }

    fn style(self) -> Style {
        let style = Style::new();
        match self {
            Self::Plain => style,
            Self::Strong => style.bold(),
            Self::Faint => style.dim(),
            Self::Good => style.green(),
            Self::Warning => style.yellow(),
            Self::Bad => style.red(),
        }
    }
}

impl Text {
    /// Ends with one line break, unless it is empty.
    pub fn as_lines(&self, has_colours: bool) -> String {
        let shown = self.0.iter().filter(|(_, text)| !text.is_empty()).map(|(tone, text)| {
            tone.style().force_styling(has_colours).apply_to(printable(text)).to_string()
        });
        let plain = self.to_string();
        let end = if plain.is_empty() || plain.ends_with('\n') { "" } else { "\n" };
        shown.collect::<String>() + end
    }

    pub fn join(parts: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        parts.into_iter().reduce(|all, part| all + separator + part).unwrap_or_default()
    }

    fn on_one_line(mut self) -> Self {
        self.0.iter_mut().for_each(|(_, text)| *text = printable(text).replace(['\t', '\n'], " "));
        self
    }

    fn width(&self) -> usize {
        console::measure_text_width(&self.to_string())
    }
}

/// In columns, by the width that the text has on a terminal.
pub fn table<Cell: Into<Text>>(rows: impl IntoIterator<Item = Vec<Cell>>) -> Text {
    let cells = |row: Vec<Cell>| row.into_iter().map(|cell| cell.into().on_one_line()).collect();
    let rows: Vec<Vec<Text>> = rows.into_iter().map(cells).collect();
    let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .map(|column| rows.iter().filter_map(|row| row.get(column)).map(Text::width).max())
        .collect();
    let line = |row: Vec<Text>| {
        let last = row.iter().rposition(|cell| cell.width() > 0).unwrap_or(0);
        let padded = row.into_iter().take(last + 1).enumerate().map(|(column, cell)| {
            let gap = widths[column].unwrap_or(0) + 2 - cell.width();
            cell + if column == last { "\n".to_owned() } else { " ".repeat(gap) }
        });
        padded.collect::<Text>()
    };
    rows.into_iter().map(line).collect()
}

pub fn headed_table(headings: &[&str], rows: impl IntoIterator<Item = Vec<Text>>) -> Text {
    let headings = headings.iter().map(|it| Tone::Faint.of(*it)).collect();
    table(std::iter::once(headings).chain(rows))
}

impl<T: Into<String>> From<T> for Text {
    fn from(text: T) -> Self {
        Tone::Plain.of(text)
    }
}

impl<T: Into<Text>> Add<T> for Text {
    type Output = Self;

    fn add(mut self, more: T) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

impl<T: Into<Text>> FromIterator<T> for Text {
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), Add::add)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(_, text)| f.write_str(text))
    }
}
