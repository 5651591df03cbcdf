use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Workspace;

/// What a repository keeps ready for its next workspace. Each has all of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum StandbyMode {
    Off,
    Checkout,
    Prebuilt,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Standby {
    pub mode: StandbyMode,
    /// What the spare checkout takes on disk, if one is ready.
    #[ts(type = "number | null")]
    pub spare_bytes: Option<u64>,
    pub prebuilt: Option<Workspace>,
    pub text: String,
}
