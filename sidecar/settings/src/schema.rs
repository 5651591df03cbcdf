//! The shape of Workbay's own file. The JSON Schema, completion, hover and the names in "did you
//! mean" all come from these types; a test holds the reader to them.
#![expect(dead_code, reason = "only their schema is used")]

use std::collections::BTreeMap;

use schemars::{JsonSchema, generate::SchemaSettings};

pub fn json_schema() -> serde_json::Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<WorkbaySettings>().to_value()
}

/// `.workbay/settings.toml` and `.workbay/settings.local.toml`. Conductor's other keys are accepted.
#[derive(JsonSchema)]
struct WorkbaySettings {
    /// The commands for a workspace.
    scripts: Option<Scripts>,
    /// Variables for every script. The value `<none>` removes one.
    environment_variables: Option<Variables>,
    /// Dotenv files whose variables every script gets. They are looked for beside this file, then
    /// at the top of the checkout.
    environment_variable_files: Option<OneOrMany<String>>,
    /// Ignored files to copy from the root checkout into each new workspace, in gitignore syntax.
    /// Default: `.env*`. A `.worktreeinclude` file takes its place.
    file_include_globs: Option<OneOrMany<String>>,
    /// Names for the workspace's ten ports: `api = 1` sets `$WORKBAY_PORT_API` to the second.
    ports: Option<BTreeMap<String, Offset>>,
    /// The pages that Open in Browser offers.
    preview_urls: Option<OneOrMany<TextOr<Preview>>>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Scripts {
    /// Prepares each new or restored workspace, in the background.
    setup: Option<TextOr<Script>>,
    /// The Run buttons, by id. A single command is the script `default`.
    run: Option<Run>,
    /// Cleans up before a workspace is archived. It has two minutes and no terminal.
    archive: Option<TextOr<Script>>,
    /// Verifies the work, when asked to.
    check: Option<TextOr<Script>>,
    /// With `nonconcurrent`, starting a run script stops it in the other workspaces.
    run_mode: Option<RunMode>,
    /// Starts the default run script once setup has succeeded.
    auto_run_after_setup: Option<bool>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Script {
    /// The shell command.
    command: Option<TextOr<ByTarget>>,
    /// `false` switches the script off, whichever file it is from.
    enabled: Option<bool>,
    #[schemars(flatten)]
    by_target: ByTarget,
}

#[derive(JsonSchema)]
struct ByTarget {
    /// The command on your own machine.
    local: Option<String>,
    /// The command in a cloud workspace.
    cloud: Option<String>,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum Run {
    ById(BTreeMap<String, TextOr<RunScript>>),
    Single(Box<TextOr<RunScript>>),
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct RunScript {
    #[schemars(flatten)]
    script: Script,
    /// Appended to the command in single quotes, so `$VAR` stays literal.
    args: Option<Vec<String>>,
    /// How it is started.
    options: Option<Options>,
    /// Makes it the script that Run starts. Default: the first visible one.
    default: Option<bool>,
    /// Leaves it out of menus. It can still be started by name.
    hide: Option<bool>,
    /// A Lucide icon's name, such as `play`, `test-tube` or `database`.
    icon: Option<String>,
    /// Where it is offered. Default: everywhere.
    available_in: Option<OneOrMany<Target>>,
    /// Run scripts that are started first, and are ready or have exited with 0 before this one starts.
    depends_on: Option<OneOrMany<String>>,
    /// When it counts as ready. Each key that is set must hold. Default: once it listens.
    ready: Option<Ready>,
    /// Seconds that anything waits for it to be ready. Default: 60.
    ready_timeout: Option<Seconds>,
    /// Seconds between SIGINT and SIGKILL. Default: 5.
    stop_timeout: Option<Seconds>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Options {
    /// The folder that it runs in, from the workspace's. `$VAR` is expanded.
    cwd: Option<String>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Ready {
    /// A path, such as `/health`, that its server answers with a success or a redirect.
    http: Option<String>,
    /// A name from `[ports]` that it listens on. Its preview is on that port.
    port: Option<String>,
    /// A regular expression that a line of its output matches.
    log: Option<String>,
}

#[derive(JsonSchema)]
struct Variables {
    /// Variables on your own machine, which beat the shared ones.
    local: Option<BTreeMap<String, Scalar>>,
    /// Variables in a cloud workspace, which beat the shared ones.
    cloud: Option<BTreeMap<String, Scalar>>,
    #[schemars(flatten)]
    shared: BTreeMap<String, Scalar>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Preview {
    /// Its name in menus.
    name: Option<String>,
    /// It may use workspace variables, as in `http://localhost:$((WORKBAY_PORT + 1))/docs`.
    url: String,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "lowercase")]
enum RunMode {
    Concurrent,
    Nonconcurrent,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "lowercase")]
enum Target {
    Local,
    Cloud,
}

#[derive(JsonSchema)]
struct Offset(#[schemars(range(max = 9))] u8);

#[derive(JsonSchema)]
struct Seconds(#[schemars(range(max = 86_400))] u32);

#[derive(JsonSchema)]
#[schemars(untagged)]
enum Scalar {
    Text(String),
    Number(f64),
    Flag(bool),
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum TextOr<T> {
    Text(String),
    Table(T),
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}
