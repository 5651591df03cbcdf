//! Which versions of a tool will do, and which one to install.

use nodejs_semver::{Range, Version};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Wanted {
    /// What mise is asked for. Without it, the newest that `accepts` allows.
    pub install: Option<String>,
    /// A range in npm's syntax. Without it, nothing on PATH can be known to fit.
    pub accepts: Option<String>,
}

const ANY: &str = "*";
const MOVING_NAMES: [&str; 6] = ["latest", "lts", "stable", "system", "current", "default"];

impl Wanted {
    pub fn any(install: &str) -> Self {
        Self { install: Some(install.to_owned()), accepts: Some(ANY.to_owned()) }
    }

    pub fn at_least(version: &str, install: &str) -> Self {
        Self { install: Some(install.to_owned()), accepts: Some(format!(">={version}")) }
    }

    pub fn range(range: &str) -> Option<Self> {
        Range::parse(range).ok().map(|_| Self { install: None, accepts: Some(range.to_owned()) })
    }

    /// As a version file or mise's own has it: `20` is any 20.x.y.
    pub fn declared(text: &str) -> Self {
        let numbers = text.trim_start_matches("prefix:").trim_start_matches("ruby-");
        let numbers = numbers.trim_start_matches('v').trim_end_matches(".x");
        if numbers.split('.').all(|part| part.parse::<u32>().is_ok()) {
            return Self { install: Some(numbers.to_owned()), accepts: Some(numbers.to_owned()) };
        }
        let accepts = MOVING_NAMES.contains(&text).then(|| ANY.to_owned());
        Self { install: Some(text.to_owned()), accepts }
    }

    /// A bare version means Temurin. Any vendor's JDK on PATH will do for it.
    pub fn java(text: &str) -> Self {
        const SDKMAN_VENDORS: [(&str, &str); 7] = [
            ("tem", "temurin"),
            ("amzn", "corretto"),
            ("librca", "liberica"),
            ("ms", "microsoft"),
            ("open", "openjdk"),
            ("graalce", "graalvm-community"),
            ("sapmchn", "sapmachine"),
        ];
        let starts_with_a_number = text.starts_with(|c: char| c.is_ascii_digit());
        let (vendor, version) = match text.rsplit_once('-') {
            None if !starts_with_a_number => return Self::declared(text),
            None => ("temurin", text),
            Some((version, id)) if starts_with_a_number => {
                let vendor = SDKMAN_VENDORS.iter().find(|(short, _)| *short == id);
                (vendor.map_or(id, |(_, name)| name), version)
            }
            Some(vendor_first) => vendor_first,
        };
        let version = version.strip_prefix("1.").unwrap_or(version);
        let accepts = Self::declared(version.split('+').next().unwrap_or(version)).accepts;
        Self { install: Some(format!("{vendor}-{version}")), accepts }
    }

    pub fn takes_any(&self) -> bool {
        self.accepts.as_deref() == Some(ANY)
    }

    pub fn allows(&self, version: &Version) -> bool {
        self.accepts
            .as_ref()
            .and_then(|range| Range::parse(range).ok())
            .is_some_and(|r| r.satisfies(version))
    }

    pub fn describe(&self) -> &str {
        match (&self.install, &self.accepts) {
            _ if self.takes_any() => "",
            (_, Some(range)) if range.starts_with(">=") => range,
            (Some(text), _) | (None, Some(text)) => text,
            (None, None) => "",
        }
    }
}

/// The version in what a program prints about itself, or in a line of mise's list.
pub(crate) fn found_in(text: &str) -> Option<Version> {
    let found = Regex::new(r"(\d+)\.(\d+)(?:\.(\d+))?|javac (\d+)\s").ok()?;
    let found = found.captures(text)?;
    let mut parts = found.iter().skip(1).flatten().map(|part| part.as_str()).chain(["0", "0"]);
    // Java 8 calls itself 1.8.
    if text.contains("javac 1.") {
        parts.next();
    }
    Version::parse(parts.take(3).collect::<Vec<_>>().join(".")).ok()
}
