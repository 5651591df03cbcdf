//! Output goes into JSON, pages and agents' transcripts, so what looks secret is taken out of it.

use std::{ops::Range, sync::LazyLock};

use regex_lite::Regex;
use workbay_process::Environment;

use crate::model::Context;

pub(crate) const MARK: &str = "[redacted]";
/// A shorter value would be found in ordinary words.
const SHORTEST_SECRET: usize = 6;
const SECRET_NAME: &str = r"(?i:secret|token|passw(?:or)?d|passphrase|credential|[_-](?:key|pass|pwd|dsn|auth)(?:\b|_)|apikey|private_?key)";

/// Whatever is in the first group stays.
static SHAPES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    [
        r"(://[^\s/:@]*:)[^\s/]+(@)".to_owned(),
        r"(\b(?:Bearer|Authorization: Basic) )[\w.~+/=-]{8,}".to_owned(),
        format!(r#"({SECRET_NAME}\w*["']?(?:=["']?|\s*[:=]\s*["']))[^\s"'&,;]{{{SHORTEST_SECRET},}}"#),
        r"()\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[abp]-|npm_|AKIA|AIza)[A-Za-z0-9_-]*[0-9A-Z][A-Za-z0-9_-]{14,}".to_owned(),
        r"()\beyJ[\w-]+\.[\w-]+\.[\w-]+".to_owned(),
    ]
    .iter()
    .flat_map(|shape| Regex::new(shape))
    .collect()
});

pub(crate) fn is_a_secrets_name(name: &str) -> bool {
    static NAME: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(SECRET_NAME).ok());
    NAME.as_ref().is_some_and(|it| it.is_match(name))
}

/// The values to take out, longest first.
#[derive(Clone, Default)]
pub(crate) struct Redaction(Vec<String>);

impl Redaction {
    /// Those of the variables that have a secret's name, in `env` or the workspace's `.env` files,
    /// and the commands of overrides, which a shell repeats when it cannot run them.
    pub fn new(context: &Context, env: &Environment) -> Self {
        let from_files = workbay_settings::dotenv_values(
            &context
                .workspace
                .phase
                .saved()
                .map_or(context.workspace.path.clone(), |it| it.files()),
        );
        let variables = env.iter().chain(from_files.iter().map(|(name, value)| (name, value)));
        let secrets = variables.filter(|(name, _)| is_a_secrets_name(name)).map(|(_, it)| &**it);
        Self::of(secrets.chain(context.repository.overrides.commands()))
    }

    fn of<'a>(values: impl Iterator<Item = &'a str>) -> Self {
        let lines = values.flat_map(str::lines).map(str::trim);
        let mut lines: Vec<_> =
            lines.filter(|it| it.len() >= SHORTEST_SECRET).map(str::to_owned).collect();
        lines.sort_by(|a, b| (b.len(), a).cmp(&(a.len(), b)));
        lines.dedup();
        Self(lines)
    }

    pub fn and(&self, other: &Self) -> Self {
        Self::of(self.0.iter().chain(&other.0).map(String::as_str))
    }

    /// For text that has been through [`without_private_keys`] before it was cut.
    pub fn apply(&self, text: &str) -> String {
        let text = self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MARK));
        let shapes = if text.is_empty() { &[][..] } else { &SHAPES };
        shapes.iter().fold(text, |text, shape| {
            shape.replace_all(&text, format!("${{1}}{MARK}${{2}}")).into_owned()
        })
    }
}

/// One is known only by its first line, so this needs more of a log than is to be shown.
pub(super) fn without_private_keys(mut text: &str) -> String {
    let next_key = |text: &str| -> Option<Range<usize>> {
        let is_key = |at: &usize| {
            text[*at..].lines().next().is_some_and(|it| it.contains("PRIVATE KEY-----"))
        };
        let start = text.match_indices("-----BEGIN ").map(|(at, _)| at).find(is_key)?;
        let last_line = text[start..].find("-----END ").map(|at| start + at + "-----END ".len());
        let end = last_line.and_then(|at| Some(at + text[at..].find("-----")? + "-----".len()));
        Some(start..end.unwrap_or(text.len()))
    };
    let mut clean = String::new();
    // A read may begin in the middle of one.
    let first = text.find("PRIVATE KEY-----").map(|at| at + "PRIVATE KEY-----".len());
    if let Some(end) = first.filter(|end| {
        text[..*end]
            .lines()
            .last()
            .is_some_and(|it| it.contains("-----END ") && !it.contains("-----BEGIN "))
    }) {
        (clean, text) = (MARK.to_owned(), &text[end..]);
    }
    while let Some(key) = next_key(text) {
        clean.extend([&text[..key.start], MARK]);
        text = &text[key.end..];
    }
    clean + text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_the_error_stays() {
        assert!(is_a_secrets_name("STRIPE_KEY") && !is_a_secrets_name("NODE_ENV"));
        let clean =
            |text| Redaction::of(["hunter2222"].into_iter()).apply(&without_private_keys(text));
        for (printed, expected) in [
            ("bad key hunter2222 in development", "bad key [redacted] in development"),
            ("postgres://me:p@ss@db:5432/app", "postgres://me:[redacted]@db:5432/app"),
            (
                "?access_token=abcdef123&a=1 {\"password\": \"letmein\"}",
                "?access_token=[redacted]&a=1 {\"password\": \"[redacted]\"}",
            ),
            ("Authorization: Bearer abc.def.ghi", "Authorization: Bearer [redacted]"),
            ("ghp_A1b2C3d4E5f6G7h8I9j0", "[redacted]"),
            (
                "a -----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY----- b",
                "a [redacted] b",
            ),
        ] {
            assert_eq!(clean(printed), expected);
        }
        let innocent = "Unexpected token: punctuation at http://localhost:3000/@vite npm_config_user_agent_string";
        assert_eq!(clean(innocent), innocent);
    }
}
