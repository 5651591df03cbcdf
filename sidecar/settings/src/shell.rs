//! As much of the shell's language as it takes to look into a command, and to put some together.

use std::ops::Range;

/// One program with its arguments.
#[derive(Debug)]
pub struct Command {
    pub span: Range<usize>,
    /// Without their quotes.
    pub words: Vec<String>,
}

const BEFORE_A_PROGRAM: [&str; 12] =
    ["if", "then", "elif", "else", "do", "while", "until", "!", "{", "exec", "sudo", "env"];

impl Command {
    /// The words from the program on.
    pub fn call(&self) -> &[String] {
        let leads =
            |word: &&String| BEFORE_A_PROGRAM.contains(&word.as_str()) || is_assignment(word);
        &self.words[self.words.iter().take_while(leads).count()..]
    }
}

pub fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(is_in_name))
}

pub fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Splits a script at its operators. What is quoted, substituted or a comment is not entered.
pub fn commands(script: &str) -> Vec<Command> {
    let bytes = script.as_bytes();
    let (mut spans, mut start, mut at) = (Vec::new(), 0, 0);
    let (mut quote, mut substitutions) = (None, 0);
    while let Some(&byte) = bytes.get(at) {
        let before = at.checked_sub(1).map_or(b' ', |index| bytes[index]);
        match byte {
            b'\\' if quote != Some(b'\'') => at += 1,
            _ if quote.is_some() => quote = quote.filter(|open| *open != byte),
            b'\'' | b'"' | b'`' => quote = Some(byte),
            b'(' if before == b'$' || substitutions > 0 => substitutions += 1,
            _ if substitutions > 0 => substitutions -= usize::from(byte == b')'),
            b'#' if before.is_ascii_whitespace() || at == start => {
                spans.push(start..at);
                at = script[at..].find('\n').map_or(script.len(), |length| at + length);
                start = at;
            }
            b'&' if before == b'>' || bytes.get(at + 1) == Some(&b'>') => {}
            b'\n' | b';' | b'&' | b'|' | b'(' | b')' => {
                spans.push(start..at);
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    spans.push(start..script.len());
    let command = |span: Range<usize>| {
        let text = &script[span.clone()];
        let words = shlex::split(text).filter(|words| !words.is_empty())?;
        let start = span.end - text.trim_start().len();
        Some(Command { span: start..start + text.trim().len(), words })
    };
    spans.into_iter().filter_map(command).collect()
}

/// `word` as one literal argument.
pub fn quote(word: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into_owned()
}

/// Whether a step does nothing, being blank or a comment.
pub fn is_blank(step: &str) -> bool {
    step.lines().map(str::trim_start).all(|line| line.is_empty() || line.starts_with('#'))
}

/// Whether an operator that is written after the step would be misread.
pub(crate) fn is_open_ended(step: &str) -> bool {
    step.contains("<<")
        || step.ends_with([';', '&'])
        || step.split_whitespace().any(|w| w.starts_with('#'))
}

/// One shell runs `steps` in order, and stops at the first that fails.
pub fn in_sequence<S: AsRef<str>>(steps: &[S]) -> String {
    if let [only] = steps {
        return only.as_ref().to_owned();
    }
    let whole = |step: &S| {
        let step = step.as_ref().trim();
        let is_a_chain =
            !step.replace("&&\n", "").replace("&&", "").contains(['\n', ';', '&', '|']);
        if is_a_chain && !is_open_ended(step) { step.to_owned() } else { format!("{{ {step}\n}}") }
    };
    steps.iter().map(whole).collect::<Vec<_>>().join(" &&\n")
}
