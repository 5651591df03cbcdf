//! The JSON-RPC methods. Each type is one method's parameters.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use ts_rs::TS;

use crate::{
    Additions, Agent, ArchivedMerged, Choice, CommandLine, Diagnosis, Host, Hosting, Imported,
    Inventory, Loss, Organisation, Place, Preview, Review, Run, ScriptKey, SecretKey, Settings,
    Standby, StandbyMode, State, Suggestions, TerminalSize, Usage, Workspace,
};

pub trait Method: Serialize + DeserializeOwned + Send + 'static {
    const NAME: &'static str;
    type Output: Serialize + DeserializeOwned + Send + 'static;
}

macro_rules! methods {
    ($(
        $(#[doc = $doc:literal])*
        $name:literal: $params:ident { $($(#[doc = $field_doc:literal])* $field:ident: $type:ty),* $(,)? }
            -> $output:ty;
    )*) => {
        $(
            $(#[doc = $doc])*
            #[derive(Clone, Debug, Serialize, Deserialize, TS)]
            #[serde(rename_all = "camelCase")]
            #[ts(optional_fields)]
            pub struct $params { $($(#[doc = $field_doc])* pub $field: $type),* }

            impl Method for $params {
                const NAME: &'static str = $name;
                type Output = $output;
            }
        )*

        /// Each method's name, parameters and result, in TypeScript.
        #[cfg(test)]
        pub(crate) fn signatures(config: &ts_rs::Config) -> Vec<[String; 3]> {
            vec![$([$name.into(), $params::inline(config), <$output>::name(config)]),*]
        }
    };
}

methods! {
    /// Starts the `State` events for a window, in place of any earlier subscription.
    "state/subscribe": Subscribe { folders: Vec<PathBuf> } -> ();
    /// The workspaces in which the window has unsaved edits. An archive waits for it to save them.
    "state/unsaved": Unsaved { workspaces: Vec<String> } -> ();
    /// Has the archive that is waiting refused.
    "state/cannot-save": CannotSave { workspace: String, file: String } -> ();

    /// With `changes`, asks git about each workspace, which also keeps windows up to date.
    "workspace/list": List { place: Place, archived: bool, changes: bool } -> Vec<Workspace>;
    "workspace/get": Get { place: Place, changes: bool } -> Workspace;
    "workspace/environment": Environment { place: Place, to_run: bool } -> BTreeMap<String, String>;
    "workspace/additions": GetAdditions { place: Place, secrets: bool } -> Additions;
    /// What a workspace could be made on, going by what the user has typed. The likeliest is first.
    "workspace/choices": ListChoices { place: Place, text: String } -> Vec<Choice>;
    /// Returns once the checkout is usable; setup goes on in the background.
    "workspace/create": Create {
        place: Place,
        title: Option<String>,
        start: StartPoint,
        size: Option<TerminalSize>,
        /// A fetch that `standby/prepare` has made in the last two minutes will do.
        prepared: Option<bool>,
        host: Option<String>,
        /// Any unique text, to cancel it by.
        ticket: Option<String>,
    } -> Workspace;
    /// The create is undone, and fails. One that is on a host, or has returned, goes on.
    "workspace/cancel": Cancel { ticket: String } -> ();
    "workspace/archive": Archive { place: Place } -> Workspace;
    "workspace/archive-merged": ArchiveMerged { place: Place } -> ArchivedMerged;
    "workspace/restore": Restore { place: Place, size: Option<TerminalSize> } -> Workspace;
    "workspace/loss": PreviewDelete { place: Place } -> Loss;
    "workspace/delete": Delete { place: Place } -> Loss;
    "workspace/import-conductor": ImportConductor { place: Place } -> Imported;
    /// Asks the login shell afresh.
    "workspace/doctor": Doctor { place: Place } -> Diagnosis;

    /// Without `mode`, changes nothing. With `wait`, returns when what is kept ready is up to date.
    "standby/set": SetStandby { place: Place, mode: Option<StandbyMode>, wait: bool } -> Standby;
    /// For when a create is likely to follow: fetches its base, and brings forward what is kept ready.
    "standby/prepare": Prepare { place: Place, start: StartPoint } -> ();

    "settings/get": GetSettings { place: Place } -> Settings;
    /// Sets an override, or removes it when there is no value. An agent's waits for review.
    "settings/override": Override { place: Place, key: String, value: Option<String> } -> Settings;

    /// The names of the files that the language server helps with.
    "settings/file-names": FileNames {} -> Vec<String>;
    /// Also writes those of the suggestions whose ids are in `write`.
    "settings/suggest": Suggest { place: Place, write: Vec<String> } -> Suggestions;

    /// With `start`, reviews the workspace that would be created from it.
    "trust/review": GetReview { place: Place, start: Option<StartPoint> } -> Review;
    "trust/grant": Grant { place: Place, start: Option<StartPoint>, digest: String } -> Review;
    "trust/revoke": Revoke { place: Place } -> ();
    /// Drops the overrides that agents have proposed.
    "trust/reject": Reject { place: Place } -> ();

    /// Without `script`, starts the default run script. A live run is returned as it is.
    "run/start": Start {
        place: Place,
        script: Option<ScriptKey>,
        restart: bool,
        /// With `setup`, leaves its script out.
        only_toolchains: Option<bool>,
        size: Option<TerminalSize>,
    } -> Run;
    /// Returns when the run has ended or, for a run script, is ready or past its `ready_timeout`.
    "run/wait": Wait { place: Place, script: ScriptKey } -> Run;
    /// Returns the runs that it stopped, once their processes are gone.
    "run/stop": Stop { place: Place, script: Option<ScriptKey>, all: bool } -> Vec<Run>;
    "run/logs": Logs {
        place: Place,
        script: Option<ScriptKey>,
        lines: Option<u32>,
        /// A regular expression that lines must match, in any case.
        pattern: Option<String>,
        /// Cursors from earlier answers. The one of this run, if there is one, says where to begin.
        since: Option<Vec<String>>,
    } -> Log;

    "secret/list": ListSecrets { place: Place } -> Vec<SecretKey>;
    /// Removes it when there is no value.
    "secret/set": SetSecret { place: Place, key: SecretKey, value: Option<Vec<u8>> } -> ();
    "secret/organisation": SetOrganisation { file: Option<PathBuf>, add: Vec<String>, remove: Vec<String>, leave: bool } -> Organisation;

    "host/list": ListHosts {} -> Vec<Host>;
    "host/add": AddHost { name: String, destination: String } -> Host;
    /// With `force`, also one that cannot be reached, and so keeps its secrets and its runs.
    "host/remove": RemoveHost { name: String, force: bool } -> ();
    /// Returns the name that the workspace's branch then has here.
    "host/fetch": FetchBack { workspace: Place } -> String;
    /// From one sidecar to its host's. Returns where that keeps the repository.
    "host/repository": HostRepository { hosting: Hosting, default_branch: Option<String> } -> PathBuf;

    "agent/list": ListAgents {} -> Vec<Agent>;
    /// One that is running is returned as it is.
    "agent/start": StartAgent { place: Place, name: String, arguments: Vec<String>, size: Option<TerminalSize> } -> Run;

    /// Takes a quarter of a second, if anything runs.
    "run/measure": Measure {} -> Vec<Usage>;
    /// `name` is a run script's, or one of `preview_urls`. Starts nothing.
    "preview/find": FindPreview { place: Place, name: Option<String> } -> Preview;

    /// Starts the `Output` events for this connection, which `Detached` ends.
    "terminal/attach": Attach { place: Place, script: Option<ScriptKey>, view: View } -> ();
    /// What the process shows, if it is an `attach --stay` or is about to connect as one.
    "terminal/viewer": FindViewer { pid: u32 } -> Option<Viewed>;

    /// Keeps an earlier copy of `program` up to date. With `install`, makes one if PATH has none.
    "machine/command": InstallCommand { program: PathBuf, install: bool } -> CommandLine;
    "machine/inventory": TakeInventory { archive_first: bool } -> Inventory;
    /// `agreed` is the inventory's text. The sidecar then exits.
    "machine/uninstall": Uninstall { agreed: String } -> ();

    "sidecar/status": SidecarStatus {} -> Sidecar;
    /// Stops every run, then the sidecar. The result says whether it is stopping.
    "sidecar/stop": SidecarStop { only_if_idle: bool } -> bool;
}

/// Where a new workspace's branch starts.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct StartPoint {
    pub from: Option<String>,
    pub branch: Option<String>,
    /// The number of a pull request or a merge request.
    pub pr: Option<u32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum View {
    /// With `stay`, goes on to the script's later runs until the workspace is archived.
    Terminal {
        size: TerminalSize,
        stay: bool,
    },
    Plain {
        lines: Option<u32>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Viewed {
    pub workspace: String,
    pub script: ScriptKey,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Log {
    pub id: String,
    pub text: String,
    /// `lines` has left some out.
    pub has_more: bool,
    pub cursor: String,
    pub run: Run,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Sidecar {
    pub pid: u32,
    pub version: String,
    pub home: PathBuf,
    pub clients: u32,
    pub runs: u32,
    pub proxy_port: Option<u16>,
}

/// A notification from the sidecar.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Event {
    State {
        state: Box<State>,
    },
    Output {
        text: String,
    },
    /// The attached run has ended, and all of its output has been sent.
    Ended {
        run: Box<Run>,
    },
    Detached,
}

impl Event {
    pub const NAME: &str = "workbay/event";
}

/// A notification from an attached terminal.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Input {
    Keys { bytes: Vec<u8> },
    Resize { size: TerminalSize },
}

impl Input {
    pub const NAME: &str = "terminal/input";
}

/// The sidecar's answer to the handshake, as its `experimental` capability.
/// Every release must keep this, `sidecar/status` and `sidecar/stop` readable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub protocol: u32,
    pub version: String,
    /// When its program file was written, which orders two builds of one version.
    pub built: u64,
}
