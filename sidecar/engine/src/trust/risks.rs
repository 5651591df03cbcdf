//! Flags scripts that were written for a throwaway sandbox.

use workbay_settings::shell;

const AS_ROOT: [&str; 3] = ["sudo", "doas", "pkexec"];
const PACKAGE_MANAGERS: [&str; 13] = [
    "apt", "apt-get", "aptitude", "dpkg", "dnf", "yum", "zypper", "apk", "pacman", "snap", "brew",
    "choco", "winget",
];

/// Quoted commands count, as `bash -c '…'` runs them. Comments and tests for a program do not.
pub(super) fn in_scripts(scripts: impl IntoIterator<Item = String>) -> Option<String> {
    let mut found = indexmap::IndexSet::new();
    for script in scripts {
        for line in script.lines().filter(|line| !shell::is_blank(line)) {
            let words: Vec<_> = line
                .split(|c: char| c.is_whitespace() || "\"'`;&|(){}".contains(c))
                .filter(|it| !it.is_empty())
                .collect();
            let used = words.iter().enumerate().filter(|(at, _)| {
                *at == 0 || !["-v", "which", "type", "hash"].contains(&words[at - 1])
            });
            let programs = used.filter_map(|(_, word)| word.rsplit("bin/").next());
            found.extend(
                programs
                    .filter_map(|word| {
                        AS_ROOT.iter().chain(&PACKAGE_MANAGERS).find(|name| **name == word)
                    })
                    .copied(),
            );
        }
    }
    let names = found.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    (!found.is_empty())
        .then(|| format!("Uses {names}: that changes your whole computer, not only the workspace."))
}

#[cfg(test)]
mod tests {
    #[test]
    fn use_is_flagged_and_mention_is_not() {
        let flagged = |script: &str| super::in_scripts([script.to_owned()]).unwrap_or_default();
        assert!(
            flagged("a || (/usr/bin/sudo apt-get install b)")
                .starts_with("Uses `sudo`, `apt-get`:")
        );
        assert!(flagged("bash -c 'brew install a'").starts_with("Uses `brew`:"));
        assert_eq!(flagged("# sudo\ncommand -v apt-get; adb install build/apk sudoku"), "");
    }
}
