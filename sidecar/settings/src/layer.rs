use workbay_protocol::Origin;

use crate::formats::{Format, claude, codex, conductor, cursor, hoplite, paseo, superset};

pub const OWN_FILE: &str = ".workbay/settings.toml";
pub(crate) const OWN_LOCAL_FILE: &str = ".workbay/settings.local.toml";
pub const USER_FILE: &str = "~/.conductor/settings.toml";

/// Highest first.
static FILES: [(&str, &Format); 18] = [
    (OWN_LOCAL_FILE, &conductor::TOML),
    (OWN_FILE, &conductor::TOML),
    (".micromanager/settings.local.toml", &conductor::TOML),
    (".micromanager/settings.toml", &conductor::TOML),
    (".conductor/settings.local.toml", &conductor::TOML),
    (".conductor/settings.toml", &conductor::TOML),
    ("conductor.json", &conductor::JSON),
    (".hoplite/settings.json", &hoplite::FORMAT),
    ("paseo.json", &paseo::FORMAT),
    (superset::LOCAL, &superset::FORMAT),
    (superset::SHARED, &superset::FORMAT),
    (".superset/setup.sh", &superset::FORMAT),
    (".superset/teardown.sh", &superset::FORMAT),
    (".superset/run.sh", &superset::FORMAT),
    (".codex/environments/environment.toml", &codex::FORMAT),
    (".cursor/worktrees.json", &cursor::FORMAT),
    (".claude/launch.json", &claude::FORMAT),
    (USER_FILE, &conductor::USER),
];

/// Every settings file, highest first. All but [`USER_FILE`] are in the repository.
pub fn file_names<'a>() -> impl Iterator<Item = &'a str> {
    FILES.iter().map(|(name, _)| *name)
}

/// Where scripts run, which picks among commands and variables that are split by target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[default]
    Local,
    Cloud,
}

impl Target {
    pub(crate) const NAMES: [&str; 2] = ["local", "cloud"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub target: Target,
    /// As in [`std::env::consts::OS`].
    pub os: &'static str,
}

impl Machine {
    pub const LOCAL: Self = Self { target: Target::Local, os: std::env::consts::OS };
}

/// The overrides or a file. A layer that sorts first wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Layer {
    Overrides,
    File(usize),
}

impl Layer {
    pub fn named(source: &str) -> Self {
        file_names().position(|name| name == source).map_or(Self::Overrides, Self::File)
    }

    pub fn source(self) -> &'static str {
        match self {
            Self::Overrides => Origin::OVERRIDE,
            Self::File(index) => FILES[index].0,
        }
    }

    pub fn format(self) -> &'static Format {
        match self {
            Self::Overrides => &conductor::TOML,
            Self::File(index) => FILES[index].1,
        }
    }

    pub fn origin(self, line: u32) -> Origin {
        let line = (self != Self::Overrides).then_some(line);
        Origin { source: self.source().to_owned(), line }
    }

    /// Meant for one machine, so it has no say in the order of scripts.
    pub fn is_personal(self) -> bool {
        self == Self::Overrides || self.source().contains(".local.")
    }

    pub fn is_workbays_own(self) -> bool {
        self == Self::Overrides || self.source().starts_with(".workbay/")
    }
}
