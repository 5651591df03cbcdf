//! Names that scripts can use for databases, hosts and Compose projects without escaping.

use sha2::{Digest, Sha256};

pub(crate) const ROOT: &str = "root";
const MAX_NAME: usize = 40;
const MAX_SLUG: usize = 40;

const BAYS: [&str; 32] = [
    "algoa",
    "baffin",
    "bantry",
    "biscay",
    "botany",
    "cadiz",
    "cardigan",
    "casco",
    "chaleur",
    "disko",
    "donegal",
    "fundy",
    "galway",
    "halong",
    "hanalei",
    "hervey",
    "hudson",
    "kotor",
    "lyme",
    "manila",
    "maputo",
    "mobile",
    "montego",
    "moreton",
    "naples",
    "osaka",
    "penobscot",
    "sagami",
    "saldanha",
    "tampa",
    "ungava",
    "walvis",
];

/// `[a-z0-9-]`, with no dash at either end or beside another. Empty if `text` has nothing usable.
pub(crate) fn from_title(text: &str) -> String {
    let ascii = deunicode::deunicode_with_tofu(text, " ").to_lowercase();
    let words = ascii.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    shorten(&words.collect::<Vec<_>>().join("-"), MAX_NAME).to_owned()
}

fn shorten(name: &str, length: usize) -> &str {
    name[..name.len().min(length)].trim_end_matches(['-', '_'])
}

/// `wanted`, or `wanted-2`, `wanted-3` and so on.
pub(crate) fn unique(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|n| format!("{}-{n}", shorten(wanted, MAX_NAME - 6)));
    std::iter::once(wanted.to_owned()).chain(numbered).find(|n| !is_taken(n)).unwrap_or_default()
}

/// For a folder or a title that may have nothing usable in it.
pub(crate) fn unique_from(text: &str, fallback: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let name = from_title(text);
    unique(if name.is_empty() { fallback } else { &name }, is_taken)
}

/// For a workspace that the user did not name.
pub(crate) fn generated(seed: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let first = number_from(seed) % BAYS.len();
    let mut bays = BAYS.iter().cycle().skip(first).take(BAYS.len());
    bays.find(|bay| !is_taken(bay))
        .map_or_else(|| unique(BAYS[first], &is_taken), |b| b.to_string())
}

pub(crate) fn number_from(seed: &str) -> usize {
    let hash = Sha256::digest(seed);
    u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]) as usize
}

/// `[a-z][a-z0-9_]*`. The end comes from the workspace's id, which makes it unique on the machine.
pub(crate) fn slug(repository: &str, name: &str, id: &str) -> String {
    let letter = if repository.starts_with(|c: char| c.is_ascii_lowercase()) { "" } else { "w" };
    let words = format!("{letter}{}_{name}", shorten(repository, 12)).replace('-', "_");
    format!("{}_{:08x}", shorten(&words, MAX_SLUG - 9), number_from(id))
}

/// For a host name. A text that has to be changed for that gets an end of its own.
pub(crate) fn host_label(text: &str) -> String {
    match from_title(text) {
        same if same == text && !same.is_empty() => same,
        other => format!("{other}-{:08x}", number_from(text)).trim_start_matches('-').to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn titles_become_readable_names() {
        assert_eq!(from_title("Fix: the Café's login (v2)"), "fix-the-cafe-s-login-v2");
        assert_eq!(from_title("feature/JIRA_12"), "feature-jira-12");
        assert_eq!(from_title("../$(x)"), "x");
        assert_eq!(from_title("?!"), "");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_name_is_safe_short_and_stable(title in "\\PC{0,80}") {
            let name = from_title(&title);
            prop_assert!(name.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-')));
            prop_assert!(name.len() <= MAX_NAME && !name.starts_with('-') && !name.ends_with('-'));
            prop_assert_eq!(from_title(&name), name);
        }

        #[test]
        fn a_host_label_is_valid_and_its_own(text in "\\PC{0,100}") {
            let label = host_label(&text);
            prop_assert!(label.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-')));
            prop_assert!((1..=63).contains(&label.len()) && !label.starts_with('-') && !label.ends_with('-'));
            prop_assert_ne!(label, host_label(&format!("{text}_")));
        }

        #[test]
        fn names_never_repeat(title in "\\PC{0,80}") {
            let mut names: Vec<String> = Vec::new();
            for round in 0..80 {
                let is_taken = |name: &str| names.iter().any(|taken| taken == name);
                let name = if round % 2 == 0 { generated(&title, is_taken) } else { unique_from(&title, "w", is_taken) };
                prop_assert!(!names.contains(&name));
                prop_assert_eq!(&from_title(&name), &name);
                names.push(name);
            }
        }

        #[test]
        fn a_slug_fits_a_database_name(repository in "[a-z0-9][a-z0-9-]{0,39}", name in "[a-z0-9-]{1,40}") {
            let made = slug(&repository, &name, "one");
            prop_assert!(made.len() <= MAX_SLUG && made.starts_with(|c: char| c.is_ascii_lowercase()));
            prop_assert!(made.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'_')));
            prop_assert_ne!(made, slug(&repository, &name, "two"));
        }
    }
}
