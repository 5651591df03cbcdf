//! A log's tail goes into JSON, pages and bug reports, so what looks secret is taken out of it.

use std::{path::Path, sync::LazyLock};

use regex_lite::Regex;
use workbay_process::Environment;

const MARK: &str = "[redacted]";
/// A shorter value would be found in ordinary words.
const SHORTEST_SECRET: usize = 6;
const SECRET_NAME: &str = r"(?i:secret|token|passw(?:or)?d|passphrase|credential|[_-](?:key|pass|pwd|dsn|auth)\b|apikey|private_?key)";

/// Whatever is in the first group stays.
static SHAPES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    [
        r"(://[^\s/:@]*:)[^\s/]+(@)".to_owned(),
        r"(\b(?:Bearer|Authorization: Basic) )[\w.~+/=-]{8,}".to_owned(),
        format!(r#"({SECRET_NAME}\w*["']?(?:=["']?|\s*[:=]\s*["']))[^\s"'&,;]{{{SHORTEST_SECRET},}}"#),
        r"()\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[abp]-|npm_|AKIA|AIza)[A-Za-z0-9_-]*[0-9A-Z][A-Za-z0-9_-]{14,}".to_owned(),
        r"()\beyJ[\w-]+\.[\w-]+\.[\w-]+".to_owned(),
        r"(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$)".to_owned(),
    ]
    .iter()
    .flat_map(|shape| Regex::new(shape))
    .collect()
});

/// Without the values of the variables that have a secret's name, in `env` or in the folder's `.env` files.
pub(super) fn redacted(text: &str, env: &Environment, folder: &Path) -> String {
    static NAME: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(SECRET_NAME).ok());
    if text.is_empty() {
        return String::new();
    }
    let from_files = workbay_settings::dotenv_values(folder);
    let variables = env.iter().chain(from_files.iter().map(|(name, value)| (name, value)));
    let secrets = variables.filter(|(name, _)| NAME.as_ref().is_some_and(|it| it.is_match(name)));
    let mut secrets: Vec<_> = secrets.flat_map(|(_, value)| value.lines()).map(str::trim).collect();
    secrets.retain(|it| it.len() >= SHORTEST_SECRET);
    secrets.sort_by_key(|it| std::cmp::Reverse(it.len()));
    let text = secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MARK));
    SHAPES.iter().fold(text, |text, shape| {
        shape.replace_all(&text, format!("${{1}}{MARK}${{2}}")).into_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_the_error_stays() {
        let env = Environment::from(
            [("STRIPE_KEY", "hunter2222"), ("NODE_ENV", "development")]
                .map(|(a, b)| (a.into(), b.into())),
        );
        let clean = |text| redacted(text, &env, Path::new("/nowhere"));
        for (printed, expected) in [
            ("bad key hunter2222 in development", "bad key [redacted] in development"),
            ("postgres://me:p@ss@db:5432/app", "postgres://me:[redacted]@db:5432/app"),
            (
                "?access_token=abcdef123&a=1 {\"password\": \"letmein\"}",
                "?access_token=[redacted]&a=1 {\"password\": \"[redacted]\"}",
            ),
            ("Authorization: Bearer abc.def.ghi", "Authorization: Bearer [redacted]"),
            ("ghp_A1b2C3d4E5f6G7h8I9j0", "[redacted]"),
        ] {
            assert_eq!(clean(printed), expected);
        }
        let innocent = "Unexpected token: punctuation at http://localhost:3000/@vite npm_config_user_agent_string";
        assert_eq!(clean(innocent), innocent);
    }
}
