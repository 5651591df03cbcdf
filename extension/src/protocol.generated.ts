// Generated from sidecar/protocol by `npm run generate`.

export type Activity = "creating" | "archiving" | "restoring" | "deleting";

export type Additions = {
/**
 * `null` for one that it does not have.
 */
variables: { [key in string]: string | null },
/**
 * Goes ahead of PATH, and ends with a separator.
 */
pathPrefix: string | null,
/**
 * The names of the secrets that were not asked for.
 */
leftOut: Array<string>, };

export type Agent = { name: string, title: string,
/**
 * Its program is on the login shell's PATH.
 */
installed: boolean, };

export type ArchivedMerged = { workspaces: Array<Workspace>,
/**
 * Which merged ones were left, and why.
 */
notes: Array<string>, };

export type Changes = { target: string,
/**
 * Those that differ from where it left the target, committed or not.
 */
files: number, uncommitted: number, ahead: number, behind: number,
/**
 * It had commits, and the target has them all, squashed or not.
 */
merged: boolean,
/**
 * Such as `3 files ↑2 ↓1`.
 */
summary: string, };

export type Choice = { label: string,
/**
 * What it would make, or why it is refused.
 */
detail: string, isRefused: boolean, title: string | null, start: StartPoint, };

export type CommandLine = {
/**
 * `null` if it is not on the login shell's PATH.
 */
path: string | null, text: string, };

export type Diagnosis = {
/**
 * The one that the environment was asked of.
 */
loginShell: string | null,
/**
 * The one that scripts run in.
 */
shell: string | null, path: string, findings: Array<Finding>,
/**
 * All of it, laid out for reading.
 */
text: string, };

export type Diagnostic = { file: string,
/**
 * Where the file was read from: the workspace or the root.
 */
path: string | null, line: number,
/**
 * From the first character at fault to just after the last.
 */
span: [Position, Position], severity: Severity, message: string, };

export type Difference = { name: string, before: string, after: string, };

export type Entry = { group: EntryGroup,
/**
 * The dotted key that overrides it, if one does.
 */
key: string | null, title: string, value: string, script: ScriptKey | null, state: EntryState, remarks: Array<string>,
/**
 * There is an override at or under `key`.
 */
overridden: boolean,
/**
 * What lower layers have for it, highest first.
 */
shadows: Array<Shadowed>,
/**
 * The file's path in the repository, or `override`.
 */
source: string, line: number | null, };

export type EntryGroup = "scripts" | "variables" | "options";

export type EntryState = "in-effect" | "off" | "unused";

export type Failure = { kind: ErrorKind, message: string, hint: string,
/**
 * The id of a workspace that would do instead.
 */
workspace?: string, };

export type ErrorKind = "usage" | "not-a-repository" | "no-commits" | "missing-folder" | "not-found" | "taken" | "conflict" | "settings" | "untrusted" | "forbidden" | "git-missing" | "git" | "io" | "sidecar" | "disconnected" | "cancelled" | "version";

export type Event = { "kind": "state", state: State, } | { "kind": "output", text: string, } | { "kind": "ended", run: Run, } | { "kind": "detached" };

export type Exit = { code: number | null, signal: number | null, reason: ExitReason,
/**
 * With what looks secret taken out.
 */
logTail: string,
/**
 * What became of the dependency that it was cancelled for.
 */
cause: string | null, portHolder: PortHolder | null, };

export type ExitReason = "exited" | "signal" | "out-of-memory" | "stopped" | "timed-out" | "setup-failed" | "dependency-failed" | "not-started" | "sidecar-lost";

export type Finding = { subject: string, ok: boolean, text: string, };

export type Host = { name: string,
/**
 * As `ssh` takes it.
 */
destination: string, connected: boolean,
/**
 * Why the last attempt to connect failed.
 */
problem: string | null, };

export type Hosting = { id: string, name: string, objectFormat: string, trusted: boolean, approved: Array<string>, overrides: Array<[string, string]>,
/**
 * The root's settings files that are in no commit.
 */
files: { [key in string]: string }, secrets: Array<Secret>, };

export type Imported = { workspaces: Array<Workspace>, notes: Array<string>, };

export type Inventory = {
/**
 * Workspaces that have to be archived first. Only then is it known what they would lose.
 */
active: Array<string>, text: string, question: string, };

export type Log = { id: string, text: string,
/**
 * `lines` has left some out.
 */
hasMore: boolean, cursor: string, run: Run, };

export type Loss = { files: number, commits: number,
/**
 * Commits that no remote has. They stay, on their branch.
 */
unpushed: number, text: string, };

export type Organisation = { ownKey: string, file: string | null, members: Array<string>, };

export type Origin = {
/**
 * The file's path in the repository, or `override`.
 */
source: string, line: number | null, };

export type Place = { dir: string,
/**
 * A name, `repository/name`, or an id.
 */
workspace: string | null, };

export type PortHolder = { port: number,
/**
 * As `repository/name`, with `script`, if it is one of Workbay's runs and so may be stopped.
 */
workspace: string | null, script: ScriptKey | null, text: string, };

export type Position = { line: number, column: number, };

export type Preview = { name: string | null, url: string,
/**
 * For a run that listens: the same without the proxy.
 */
directUrl: string | null, };

export type Ready = { http: string | null, port: string | null, log: string | null, };

export type Repository = { id: string, name: string, root: string, trusted: boolean, workspaces: Array<Workspace>, };

export type Review = { repository: string, root: string, trusted: boolean,
/**
 * A yes would change something.
 */
pending: boolean, question: string,
/**
 * The sentence that goes ahead of `text`.
 */
introduction: string, items: Array<ReviewItem>,
/**
 * What trust in the repository does not cover. Each text is a difference.
 */
held: Array<ReviewItem>,
/**
 * The items laid out for reading, with invisible characters spelled out.
 */
text: string,
/**
 * For a diff editor: each held item that is a change, whole.
 */
differences: Array<Difference>,
/**
 * `text` without those.
 */
rest: string,
/**
 * The sentence that follows `text`, if there is one.
 */
conclusion: string,
/**
 * Sent back with the approval, which is refused if the items have changed since.
 */
digest: string, };

export type ReviewItem = { title: string, text: string, source: string, warning: string | null, };

export type Run = { id: string, script: ScriptKey,
/**
 * Tells this execution from others of the same script.
 */
instance: string, status: RunStatus,
/**
 * The state in a few words, as every front end shows it.
 */
summary: string,
/**
 * It has ended, neither well nor because someone stopped it.
 */
failed: boolean, waitingFor: string | null, stopping: boolean, pid: number | null, ports: Array<number>,
/**
 * Its own address behind the proxy, once it listens.
 */
url: string | null,
/**
 * The same on the port that it listens on.
 */
directUrl: string | null,
/**
 * Says that it listens outside the workspace's ports.
 */
warning: string | null, exit: Exit | null,
/**
 * The script has ended, and processes that it started are still running.
 */
background: boolean,
/**
 * Processes that Stop left alone.
 */
spared: Array<SparedProcess>, };

export type RunMode = "concurrent" | "nonconcurrent";

export type RunScript = { id: string, default: boolean, hidden: boolean,
/**
 * A Lucide icon's name.
 */
icon: string | null, cwd: string | null,
/**
 * For this script alone.
 */
variables: Array<Variable>, dependsOn: Array<string>, ready: Ready, readyTimeout: number, stopTimeout: number,
/**
 * Where each field that is set came from, by its key in the file.
 */
origins: { [key in string]: Origin },
/**
 * The text as the shell gets it.
 */
command: string,
/**
 * The file's path in the repository, or `override`.
 */
source: string, line: number | null, };

export type RunStatus = "held" | "waiting" | "running" | "ready" | "exited" | "stopped";

export type Script = {
/**
 * The text as the shell gets it.
 */
command: string,
/**
 * The file's path in the repository, or `override`.
 */
source: string, line: number | null, };

export type ScriptKey = string;

export type ScriptSummary = { id: string, script: ScriptKey, default: boolean,
/**
 * A Lucide icon's name.
 */
icon: string | null, };

export type Secret = { key: SecretKey, value: Array<number>, };

export type SecretKey = {
/**
 * A variable's name, or a file's path in the workspace.
 */
name: string, file: boolean, scope: SecretScope, target: SecretTarget, };

export type SecretScope = "organisation" | "personal" | "repository";

export type SecretTarget = "both" | "local" | "cloud";

export type Settings = { setup: Script | null, archive: Script | null, check: Script | null, runMode: RunMode, run: Array<RunScript>, variables: Array<Variable>,
/**
 * The dotted keys that have an override.
 */
overrides: Array<string>,
/**
 * Those that an agent has asked to change, which waits for review.
 */
proposed: Array<string>, entries: Array<Entry>,
/**
 * Where each source was read from: the workspace, the root or the home folder.
 */
files: { [key in string]: string }, diagnostics: Array<Diagnostic>, };

export type Severity = "error" | "warning";

export type Shadowed = { value: string,
/**
 * The file's path in the repository, or `override`.
 */
source: string, line: number | null, };

export type Sidecar = { pid: number, version: string, home: string, clients: number, runs: number, proxyPort: number | null, };

export type SparedProcess = { pid: number, name: string, };

export type Standby = { mode: StandbyMode,
/**
 * What the spare checkout takes on disk, if one is ready.
 */
spareBytes: number | null, prebuilt: Workspace | null, text: string, };

export type StandbyMode = "off" | "checkout" | "prebuilt";

export type StartPoint = { from?: string, branch?: string,
/**
 * The number of a pull request or a merge request.
 */
pr?: number, };

export type State = {
/**
 * The window's own repositories come first.
 */
repositories: Array<Repository>,
/**
 * Ids of the workspaces that hold the window's folders.
 */
current: Array<string>,
/**
 * The same, by folder.
 */
folders: { [key in string]: string },
/**
 * Those of the first of them.
 */
settings: Settings | null, };

export type Suggestion = {
/**
 * Its kind, a colon and a name: `run:dev`.
 */
id: string, kind: SuggestionKind,
/**
 * A command, or a pattern of files to copy.
 */
value: string, reason: string,
/**
 * It is ticked at first.
 */
recommended: boolean, };

export type SuggestionKind = "setup" | "copy" | "run" | "archive" | "check";

export type Suggestions = {
/**
 * Where they would go, or have gone.
 */
file: string, suggestions: Array<Suggestion>,
/**
 * The ids of those that this call wrote.
 */
written: Array<string>, };

export type TerminalSize = { rows: number, cols: number, };

export type Usage = {
/**
 * Its id.
 */
workspace: string,
/**
 * As `repository/name`.
 */
name: string, script: ScriptKey, processes: number, memoryBytes: number,
/**
 * Of one core.
 */
cpuPercent: number,
/**
 * Rounded, so that it seldom changes.
 */
summary: string, };

export type Variable = { name: string,
/**
 * `null` removes the variable from the environment.
 */
value: string | null,
/**
 * The file's path in the repository, or `override`.
 */
source: string, line: number | null, };

export type View = { "kind": "terminal", size: TerminalSize, stay: boolean, } | { "kind": "plain", lines: number | null, };

export type Viewed = { workspace: string, script: ScriptKey, };

export type Workspace = { id: string, name: string, title: string,
/**
 * For one that was prebuilt, the name that its title gives. It answers to that too.
 */
alias: string | null, repository: string, kind: WorkspaceKind,
/**
 * It was made from a fork's pull request.
 */
fork: boolean,
/**
 * `null` on this machine. While it is not connected, the rest is as it was last heard.
 */
host: Host | null, path: string, branch: string | null,
/**
 * The first of its ten ports; `null` until first use in a checkout that Workbay did not make.
 */
port: number | null, state: WorkspaceState, activity: Activity | null,
/**
 * How far the activity has got, if it is slow.
 */
progress: string | null,
/**
 * What an archive takes on disk, once it has been thinned.
 */
archiveBytes: number | null,
/**
 * The same in words.
 */
archiveSize: string | null,
/**
 * Git still lists the checkout, but its folder is not there.
 */
missing: boolean, trusted: boolean,
/**
 * What waits for review, although the repository is trusted.
 */
held: string | null,
/**
 * Archiving now would skip the archive script, for want of trust or approval.
 */
archiveScriptHeld: boolean, scripts: Array<ScriptSummary>, setup: Run | null, check: Run | null, archive: Run | null, runs: Array<Run>, agents: Array<Run>,
/**
 * Its `preview_urls`, then where its runs listen.
 */
previews: Array<Preview>,
/**
 * Says which lockfiles have changed since setup ran.
 */
staleSetup: string | null,
/**
 * Its setup was slow, and could run ahead of time.
 */
prebuildingOffer: string | null,
/**
 * What came of each toolchain that it asks for.
 */
toolchains: Array<string>, changes: Changes | null, diagnostics: Array<Diagnostic>,
/**
 * What the user should know about the last create, setup, archive or restore.
 */
notes: Array<string>, };

export type WorkspaceKind = "root" | "managed" | "external";

export type WorkspaceState = "active" | "archived";

export type Methods = {
  "state/subscribe": { params: { folders: Array<string>, }, result: null },
  "state/unsaved": { params: { workspaces: Array<string>, }, result: null },
  "state/cannot-save": { params: { workspace: string, file: string, }, result: null },
  "workspace/list": { params: { place: Place, archived: boolean, changes: boolean, }, result: Array<Workspace> },
  "workspace/get": { params: { place: Place, changes: boolean, }, result: Workspace },
  "workspace/environment": { params: { place: Place, toRun: boolean, }, result: { [key in string]: string } },
  "workspace/additions": { params: { place: Place, secrets: boolean, }, result: Additions },
  "workspace/choices": { params: { place: Place, text: string, }, result: Array<Choice> },
  "workspace/create": { params: { place: Place, title?: string, start: StartPoint, size?: TerminalSize,
/**
 * A fetch that `standby/prepare` has made in the last two minutes will do.
 */
prepared?: boolean, host?: string,
/**
 * Any unique text, to cancel it by.
 */
ticket?: string, }, result: Workspace },
  "workspace/cancel": { params: { ticket: string, }, result: null },
  "workspace/archive": { params: { place: Place, }, result: Workspace },
  "workspace/archive-merged": { params: { place: Place, }, result: ArchivedMerged },
  "workspace/restore": { params: { place: Place, size?: TerminalSize, }, result: Workspace },
  "workspace/loss": { params: { place: Place, }, result: Loss },
  "workspace/delete": { params: { place: Place, }, result: Loss },
  "workspace/import-conductor": { params: { place: Place, }, result: Imported },
  "workspace/doctor": { params: { place: Place, }, result: Diagnosis },
  "standby/set": { params: { place: Place, mode?: StandbyMode, wait: boolean, }, result: Standby },
  "standby/prepare": { params: { place: Place, start: StartPoint, }, result: null },
  "settings/get": { params: { place: Place, }, result: Settings },
  "settings/override": { params: { place: Place, key: string, value?: string, }, result: Settings },
  "settings/file-names": { params: Record<symbol, never>, result: Array<string> },
  "settings/suggest": { params: { place: Place, write: Array<string>, }, result: Suggestions },
  "trust/review": { params: { place: Place, start?: StartPoint, }, result: Review },
  "trust/grant": { params: { place: Place, start?: StartPoint, digest: string, }, result: Review },
  "trust/revoke": { params: { place: Place, }, result: null },
  "trust/reject": { params: { place: Place, }, result: null },
  "run/start": { params: { place: Place, script?: ScriptKey, restart: boolean,
/**
 * With `setup`, leaves its script out.
 */
onlyToolchains?: boolean, size?: TerminalSize, }, result: Run },
  "run/wait": { params: { place: Place, script: ScriptKey, }, result: Run },
  "run/stop": { params: { place: Place, script?: ScriptKey, all: boolean, }, result: Array<Run> },
  "run/logs": { params: { place: Place, script?: ScriptKey, lines?: number,
/**
 * A regular expression that lines must match, in any case.
 */
pattern?: string,
/**
 * Cursors from earlier answers. The one of this run, if there is one, says where to begin.
 */
since?: Array<string>, }, result: Log },
  "secret/list": { params: { place: Place, }, result: Array<SecretKey> },
  "secret/set": { params: { place: Place, key: SecretKey, value?: Array<number>, }, result: null },
  "secret/organisation": { params: { file?: string, add: Array<string>, remove: Array<string>, leave: boolean, }, result: Organisation },
  "host/list": { params: Record<symbol, never>, result: Array<Host> },
  "host/add": { params: { name: string, destination: string, }, result: Host },
  "host/remove": { params: { name: string, force: boolean, }, result: null },
  "host/fetch": { params: { workspace: Place, }, result: string },
  "host/repository": { params: { hosting: Hosting, defaultBranch?: string, }, result: string },
  "agent/list": { params: Record<symbol, never>, result: Array<Agent> },
  "agent/start": { params: { place: Place, name: string, arguments: Array<string>, size?: TerminalSize, }, result: Run },
  "run/measure": { params: Record<symbol, never>, result: Array<Usage> },
  "preview/find": { params: { place: Place, name?: string, }, result: Preview },
  "terminal/attach": { params: { place: Place, script?: ScriptKey, view: View, }, result: null },
  "terminal/viewer": { params: { pid: number, }, result: Viewed | null },
  "machine/command": { params: { program: string, install: boolean, }, result: CommandLine },
  "machine/inventory": { params: { archiveFirst: boolean, }, result: Inventory },
  "machine/uninstall": { params: { agreed: string, }, result: null },
  "sidecar/status": { params: Record<symbol, never>, result: Sidecar },
  "sidecar/stop": { params: { onlyIfIdle: boolean, }, result: boolean },
};
