//! The examples at the end of each command's help.

/// By command: what to type after `workbay`, and what that does. The first is the program's own.
const EXAMPLES: &[(&str, &[(&str, &str)])] = &[
    (
        "workbay",
        &[
            ("init", "suggest scripts for a repository that has none"),
            ("new fix-login", "make a workspace and set it up"),
            ("-w fix-login run", "start its dev server on its own port"),
            ("archive fix-login", "put it away, uncommitted work included"),
        ],
    ),
    (
        "new",
        &[
            ("new 'Fix login'", "on a new branch, fix-login"),
            ("new hotfix --from v1.2", "from a tag"),
            ("new --branch feature/search", "on a branch that exists"),
            ("new --pr 123", "on a pull request"),
        ],
    ),
    (
        "list",
        &[("list --archived", "with those that are put away"), ("list --json", "for a program")],
    ),
    ("status", &[("-w fix-login status", "its folder, ports, changes and runs")]),
    ("trust", &[("trust", "read it, then answer"), ("trust --revoke", "take it back")]),
    ("setup", &[("-w fix-login setup --wait", "fails if the script does")]),
    ("check", &[("-w fix-login check", "fails if the script does")]),
    ("run", &[("run", "the default script"), ("run api --wait", "return when api is ready")]),
    ("restart", &[("restart api --wait", "return when it is ready again")]),
    ("stop", &[("stop api", "one script"), ("-w fix-login stop --all", "every one")]),
    ("open", &[("open web", "in the browser"), ("open --print", "only the address")]),
    ("ps", &[("ps", "in every repository")]),
    (
        "logs",
        &[("logs setup -n 40", "the end of setup's output"), ("logs api --grep error", "search")],
    ),
    ("attach", &[("attach api", "watch it and type into it")]),
    (
        "archive",
        &[("archive fix-login", "one workspace"), ("archive --merged", "all that are done")],
    ),
    ("restore", &[("restore fix-login --wait", "return when setup has run again")]),
    ("delete", &[("delete fix-login", "say what would be lost, then ask")]),
    ("standby", &[("standby prebuilt", "run setup ahead of time")]),
    (
        "settings",
        &[
            ("settings set scripts.run.dev.command 'npm start'", "on this machine only"),
            ("settings unset scripts.run.dev", "back to the repository's"),
        ],
    ),
    ("init", &[("init", "tick what you want"), ("init --yes", "take what is recommended")]),
    ("import", &[("import conductor", "adopt its worktrees where they are")]),
    ("doctor", &[("doctor", "when a script does not find a program")]),
    ("lsp", &[("lsp", "as an editor's command for TOML and JSON files")]),
    ("agent", &[("agent claude -- 'Fix the tests'", "with a first prompt")]),
    ("mcp", &[("mcp --print-config", "the entry for an agent's configuration")]),
    ("hook", &[("hook config", "the entry for Claude Code's settings")]),
    ("secret", &[("secret set STRIPE_KEY", "asks for the value"), ("secret list", "the names")]),
    ("host", &[("host add big me@big.example", "then `workbay new --on big`")]),
    ("fetch", &[("-w fix-login fetch", "before you merge it here")]),
    ("up", &[("up --trust", "in a CI job")]),
    ("env", &[("-w fix-login env --json", "as one object")]),
    ("exec", &[("exec -- npm test", "with the workspace's ports, tools and secrets")]),
    ("path", &[("-w fix-login path", "as in cd \"$(workbay -w fix-login path)\"")]),
    ("sidecar", &[("sidecar stop", "stop every run in every workspace")]),
    (
        "completions",
        &[
            ("completions bash", "in .bashrc: source <(workbay completions bash)"),
            ("completions zsh", "in .zshrc: source <(workbay completions zsh)"),
            ("completions fish", "in config.fish: workbay completions fish | source"),
        ],
    ),
    ("uninstall", &[("uninstall", "say what would go, then ask")]),
];

pub fn added_to(command: clap::Command) -> clap::Command {
    with_own(command).mut_subcommands(with_own)
}

fn with_own(command: clap::Command) -> clap::Command {
    let Some((_, examples)) = EXAMPLES.iter().find(|(name, _)| *name == command.get_name()) else {
        return command;
    };
    let width = examples.iter().map(|(typed, _)| typed.len()).max().unwrap_or(0);
    let lines =
        examples.iter().map(|(typed, what)| format!("\n  workbay {typed:width$}  # {what}"));
    let heading = *command.get_styles().get_header();
    command.after_help(format!("{heading}Examples:{heading:#}{}", lines.collect::<String>()))
}
