use workbay_protocol::Origin;

/// The repository's settings files, highest first.
pub const FILES: [&str; 7] = [
    ".workbay/settings.local.toml",
    ".workbay/settings.toml",
    ".micromanager/settings.local.toml",
    ".micromanager/settings.toml",
    ".conductor/settings.local.toml",
    ".conductor/settings.toml",
    "conductor.json",
];

/// Where scripts run, which picks among commands and variables that are split by target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Local,
    Cloud,
}

impl Target {
    pub(crate) const NAMES: [&str; 2] = ["local", "cloud"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// The overrides or one of [`FILES`]. A layer that sorts first wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Layer {
    Overrides,
    File(usize),
}

impl Layer {
    pub fn of(origin: &Origin) -> Self {
        FILES.iter().position(|file| *file == origin.source).map_or(Self::Overrides, Self::File)
    }

    pub fn source(self) -> &'static str {
        match self {
            Self::Overrides => Origin::OVERRIDE,
            Self::File(index) => FILES[index],
        }
    }

    pub fn origin(self, line: u32) -> Origin {
        let line = (self != Self::Overrides).then_some(line);
        Origin { source: self.source().to_owned(), line }
    }

    /// Meant for one machine, so it has no say in the order of scripts.
    pub fn is_personal(self) -> bool {
        self == Self::Overrides || self.source().ends_with(".local.toml")
    }

    pub fn is_workbays_own(self) -> bool {
        self == Self::Overrides || self.source().starts_with(".workbay/")
    }
}
