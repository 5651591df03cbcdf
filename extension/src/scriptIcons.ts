import type { ScriptKey, Workspace } from "./protocol.generated";

/** Settings name Lucide's icons, and VS Code has its own set. */
const CODICONS = new Map(
  Object.entries({
    "book-open": "book",
    box: "package",
    braces: "json",
    bug: "bug",
    check: "check",
    cloud: "cloud",
    code: "code",
    database: "database",
    eye: "eye",
    "flask-conical": "beaker",
    globe: "globe",
    hammer: "tools",
    layers: "layers",
    monitor: "vm",
    package: "package",
    palette: "symbol-color",
    rocket: "rocket",
    "scan-search": "search",
    search: "search",
    server: "server",
    settings: "gear",
    shield: "shield",
    "shield-check": "workspace-trusted",
    smartphone: "device-mobile",
    sparkles: "sparkle",
    terminal: "terminal",
    "test-tube": "beaker",
    wrench: "wrench",
    zap: "zap",
  }),
);

/** Nothing for `play`, which is the default, or for a name that has no twin. */
export function ownIcon(workspace: Workspace, key: ScriptKey): string | undefined {
  return CODICONS.get(workspace.scripts.find(({ script }) => script === key)?.icon ?? "");
}
