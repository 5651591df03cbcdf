//! What each kind of file says of a tool's version.

use nodejs_semver::Version;
use regex_lite::Regex;
use serde_json::Value;
use workbay_settings::{parse_json, shell};

use crate::version::Wanted;

/// Takes a file's text and the names at the top of the checkout. `None` does not call for the tool.
pub(crate) type Reader = fn(&str, &[String]) -> Option<Wanted>;

/// For a build that names no release. Older Gradle versions do not run on later ones.
const DEFAULT_JAVA: &str = "temurin-21";
const NODE_LTS_NAMES: [(&str, u32); 6] = [
    ("fermium", 14),
    ("gallium", 16),
    ("hydrogen", 18),
    ("iron", 20),
    ("jod", 22),
    ("krypton", 24),
];

fn capture<'t>(text: &'t str, pattern: &str) -> Option<&'t str> {
    Some(Regex::new(pattern).ok()?.captures(text)?.get(1)?.as_str())
}

pub(crate) fn first_line(text: &str) -> Option<&str> {
    text.lines().find_map(|line| line.split('#').next()?.split_whitespace().next())
}

pub(crate) fn version_file(text: &str, _: &[String]) -> Option<Wanted> {
    first_line(text).map(Wanted::declared)
}

pub(crate) fn unless_there(top: &[String], wrapper: &str) -> Option<Wanted> {
    (!top.iter().any(|name| name == wrapper)).then(|| Wanted::any("latest"))
}

pub(crate) fn if_it_has(text: &str, mention: &str) -> Option<Wanted> {
    text.contains(mention).then(|| Wanted::any("latest"))
}

pub(crate) fn nvmrc(text: &str, _: &[String]) -> Option<Wanted> {
    let version = first_line(text)?.to_lowercase();
    let named = NODE_LTS_NAMES.iter().find(|(name, _)| version.strip_prefix("lts/") == Some(name));
    Some(match (named, version.as_str()) {
        (Some((_, major)), _) => Wanted::declared(&major.to_string()),
        (None, "lts/*") => Wanted::any("lts"),
        (None, "node" | "stable") => Wanted::any("latest"),
        (None, other) => Wanted::declared(other),
    })
}

/// A range with no upper end says only what is too old.
pub(crate) fn engines_node(text: &str, _: &[String]) -> Option<Wanted> {
    let package = text.contains("\"engines\"").then(|| parse_json(text))?;
    let wanted = Wanted::range(package["engines"]["node"].as_str()?)?;
    (!wanted.allows(&Version::parse("99999.0.0").ok()?)).then_some(wanted)
}

pub(crate) fn calls_stripe(text: &str, _: &[String]) -> Option<Wanted> {
    let package = text.contains("stripe ").then(|| parse_json(text))?;
    let scripts = package["scripts"].as_object()?.values().filter_map(Value::as_str);
    // One that is given to `concurrently` is an argument of that.
    let is_call = |command: shell::Command| {
        command.call().first().is_some_and(|program| program == "stripe")
            || command.words.iter().any(|word| word.starts_with("stripe "))
    };
    scripts.flat_map(shell::commands).any(is_call).then(|| Wanted::any("latest"))
}

pub(crate) fn gemfile(text: &str, _: &[String]) -> Option<Wanted> {
    let wanted = capture(text, r#"(?m)^\s*ruby[ (]\s*["']([^"']+)["']"#).and_then(|version| {
        match version.strip_prefix("~>").map(str::trim) {
            Some(least) if least.matches('.').count() > 1 => Wanted::range(&format!("~{least}")),
            Some(least) => Wanted::range(&format!("^{least}")),
            None if version.starts_with(['>', '<']) => Wanted::range(version),
            None => Some(Wanted::declared(version)),
        }
    });
    wanted.or_else(|| Some(Wanted::any("latest")))
}

/// The `go` line is the oldest version that will do.
pub(crate) fn go_mod(text: &str, _: &[String]) -> Option<Wanted> {
    let least = capture(text, r"(?m)^go\s+(\d+\.\d+(?:\.\d+)?)");
    let install = capture(text, r"(?m)^toolchain\s+go(\d+\.\d+(?:\.\d+)?)").or(least);
    Some(
        least
            .zip(install)
            .map_or(Wanted::any("latest"), |(v, install)| Wanted::at_least(v, install)),
    )
}

pub(crate) fn sdkmanrc<'t>(text: &'t str, tool: &str) -> Option<&'t str> {
    let entries = text.lines().filter_map(|line| line.split_once('='));
    first_line(entries.into_iter().find(|(name, _)| name.trim() == tool)?.1)
}

/// A newer JDK compiles for an older release, but a Gradle toolchain asks for exactly its own.
pub(crate) fn java_release(text: &str, _: &[String]) -> Option<Wanted> {
    if let Some(major) = capture(text, r"(?:JavaLanguageVersion\.of|jvmToolchain)\(\s*(\d+)") {
        return Some(Wanted::java(major));
    }
    let maven = r"<(?:maven\.compiler\.(?:release|source|target)|java\.version|release|source)>\s*(?:1\.)?(\d+)\s*<";
    let gradle =
        r#"(?:source|target)Compatibility\s*=?\s*(?:JavaVersion\.VERSION_)?["']?(?:1[._])?(\d+)"#;
    Some(match capture(text, maven).or_else(|| capture(text, gradle)) {
        Some(major) => Wanted::at_least(major, &format!("temurin-{major}")),
        None => Wanted::any(DEFAULT_JAVA),
    })
}

pub(crate) fn rust_toolchain(text: &str, top: &[String]) -> Option<Wanted> {
    if !text.contains("[toolchain]") {
        return version_file(text, top);
    }
    let channel = capture(text, r#"(?m)^\s*channel\s*=\s*["']([^"']+)"#);
    Some(Wanted::declared(channel.unwrap_or("stable")))
}

pub(crate) fn cargo_toml(text: &str, _: &[String]) -> Option<Wanted> {
    let least = text.lines().filter_map(|line| line.split_once('=')).find_map(|(key, value)| {
        value.split(['"', '\'']).nth(1).filter(|_| key.trim() == "rust-version")
    });
    Some(least.map_or(Wanted::any("stable"), |least| Wanted::at_least(least, "stable")))
}

pub(crate) fn composer_json(text: &str, _: &[String]) -> Option<Wanted> {
    let composer = parse_json(text);
    let in_npm_syntax = |range: &str| {
        let alternative = |one: &str| match one.trim().strip_prefix('~') {
            Some(least) if least.matches('.').count() == 1 => format!("^{least}"),
            _ => one.trim().replace(',', " "),
        };
        let alternatives = range.split('|').filter(|one| !one.is_empty()).map(alternative);
        Wanted::range(&alternatives.collect::<Vec<_>>().join(" || "))
    };
    composer["require"]["php"]
        .as_str()
        .and_then(in_npm_syntax)
        .or_else(|| Some(Wanted::any("latest")))
}

/// `dotnet --version` applies the file's own rules for rolling forward, and fails if no SDK fits.
pub(crate) fn global_json(text: &str, _: &[String]) -> Option<Wanted> {
    parse_json(text)["sdk"]["version"].as_str().map(|version| Wanted::at_least(version, version))
}

pub(crate) fn dotnet_project(text: &str, _: &[String]) -> Option<Wanted> {
    let framework = capture(text, r"<TargetFrameworks?>[^<]*?net(\d+\.\d+)");
    Some(framework.map_or(Wanted::any("latest"), |version| Wanted::at_least(version, version)))
}

fn pubspec_range(text: &str, key: &str) -> Option<Wanted> {
    let range = capture(text, &format!(r#"(?m)^[ \t]+{key}:[ \t]*["']?([\^<>=\d][^"'#\n]*)"#));
    range.and_then(|range| Wanted::range(range.trim())).or_else(|| Some(Wanted::any("latest")))
}

fn is_flutter(pubspec: &str) -> bool {
    pubspec.contains("sdk: flutter")
}

pub(crate) fn flutter(text: &str, _: &[String]) -> Option<Wanted> {
    is_flutter(text).then(|| pubspec_range(text, "flutter"))?
}

/// Flutter brings its own.
pub(crate) fn dart(text: &str, _: &[String]) -> Option<Wanted> {
    (!is_flutter(text)).then(|| pubspec_range(text, "sdk"))?
}
