use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What trusting a repository, or approving what is held in a workspace, turns on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Review {
    pub repository: String,
    pub root: PathBuf,
    pub trusted: bool,
    /// A yes would change something.
    pub pending: bool,
    pub question: String,
    /// The sentence that goes ahead of `text`.
    pub introduction: String,
    pub items: Vec<ReviewItem>,
    /// What trust in the repository does not cover. Each text is a difference.
    pub held: Vec<ReviewItem>,
    /// The items laid out for reading, with invisible characters spelled out.
    pub text: String,
    /// For a diff editor: each held item that is a change, whole.
    pub differences: Vec<Difference>,
    /// `text` without those.
    pub rest: String,
    /// The sentence that follows `text`, if there is one.
    pub conclusion: String,
    /// Sent back with the approval, which is refused if the items have changed since.
    pub digest: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ReviewItem {
    pub title: String,
    pub text: String,
    pub source: String,
    pub warning: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Difference {
    pub name: String,
    pub before: String,
    pub after: String,
}

/// Who is asking: the `initializationOptions` of the LSP handshake.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Caller {
    pub agent: bool,
    /// As the system tells it, not the client.
    #[serde(skip)]
    pub pid: Option<u32>,
}
