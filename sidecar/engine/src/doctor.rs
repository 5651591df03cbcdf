//! Explains what scripts are run with.

use std::path::Path;

use workbay_process::{login::Login, script_shell};
use workbay_protocol::{Caller, Diagnosis, ErrorKind, Finding, Result, methods};

use workbay_system::PATH_SEPARATOR;

use crate::{Engine, blocking, model::Context, ports, trust::ApprovedEnvironment};

fn finding(subject: &str, ok: bool, text: impl ToString) -> Finding {
    Finding { subject: subject.to_owned(), ok, text: text.to_string() }
}

impl Engine {
    /// Outside a repository it tells of the machine alone.
    pub async fn doctor(self, _: Caller, call: methods::Doctor) -> Result<Diagnosis> {
        let login = self.login.get_afresh().await;
        let mut findings = machine(&login);
        let mut path = login.env.get("PATH").cloned();
        match self.locate(&call.place) {
            Err(error) if error.kind == ErrorKind::NotARepository => {}
            Err(error) if call.place.workspace.is_some() => return Err(error),
            located => match self.examine(located, &login, &mut findings).await {
                Ok(own) => path = own,
                Err(error) => findings.push(finding("Workspace", false, error)),
            },
        }
        let path = path.unwrap_or_default();
        let text = lay_out(&findings, &path);
        Ok(Diagnosis {
            shell: script_shell(&login.env).ok(),
            login_shell: login.shell,
            path,
            findings,
            text,
        })
    }

    /// Returns the PATH that the workspace's scripts get.
    async fn examine(
        &self,
        located: Result<Context>,
        login: &Login,
        findings: &mut Vec<Finding>,
    ) -> Result<Option<String>> {
        let context = located?;
        context.require_folder()?;
        let context = self.put_to_use(context).await?;
        let approved =
            ApprovedEnvironment::new(self, &context, &*self.clearance(&context).await?, None)?;
        let toolchains =
            self.look_for_toolchains_again(context.id(), &approved, &login.env).await?;
        let workspace = self.view(context.id())?;

        let place = format!("{} at {}", workspace.name, workspace.path.display());
        findings.push(finding("Workspace", true, place));
        if !workspace.trusted {
            let text = "Not trusted, so no setup, variables or toolchains. Run `workbay trust`.";
            findings.push(finding("Trust", false, text));
        }
        findings.extend(workspace.held.map(|what| {
            finding("Trust", false, format!("Held for review: {what}. Run `workbay trust`."))
        }));
        let files: Vec<_> =
            context.facts.settings.settings.files.keys().map(String::as_str).collect();
        let files = if files.is_empty() {
            "None. `workbay init` suggests some.".to_owned()
        } else {
            files.join(", ")
        };
        findings.push(finding("Settings", true, files));
        findings.extend(
            workspace.diagnostics.iter().map(|problem| finding("Settings", false, problem)),
        );
        findings.extend(workspace.stale_setup.map(|text| finding("Setup", false, text)));
        findings.extend(toolchains.met.iter().map(|text| finding("Toolchain", true, text)));
        findings.extend(toolchains.unmet.iter().map(|text| finding("Toolchain", false, text)));

        findings.push(self.proxy_finding());
        let block = ports::block(workspace.port.unwrap_or_default());
        findings.push(finding("Ports", true, format!("{}-{}", block.start, block.end - 1)));
        for port in
            blocking(|| block.filter(|port| !workbay_preview::is_free(*port)).collect::<Vec<_>>())
        {
            let run = workspace.runs.iter().find(|run| run.ports.contains(&port));
            let holder = run.map(|run| format!("the run script {}", run.id));
            let seen = || {
                blocking(workbay_preview::listening)
                    .into_iter()
                    .find(|it| it.address.port() == port)
            };
            let holder =
                holder.or_else(|| seen().map(|it| format!("{} (pid {})", it.name, it.pid)));
            let text = format!(
                "{port} is held by {}.",
                holder.as_deref().unwrap_or("another user's process")
            );
            findings.push(finding("Ports", run.is_some(), text));
        }
        Ok(approved.over(&login.env, &toolchains)?.0.remove("PATH"))
    }
}

impl Engine {
    fn proxy_finding(&self) -> Finding {
        let usual = self.usual_proxy_port();
        let port = self.model().proxy_port;
        let text = match (port, usual) {
            (None, _) => "No free port was found.".to_owned(),
            (Some(port), Some(usual)) if port != usual => {
                format!("On port {port}, not {usual}, until the sidecar starts with that free.")
            }
            (Some(port), _) => format!("On port {port}"),
        };
        finding("Previews", port.is_some() && usual.is_none_or(|it| Some(it) == port), text)
    }
}

fn machine(login: &Login) -> Vec<Finding> {
    let shell = login.shell.as_deref().unwrap_or(Path::new("none")).display();
    let path = login.env.get("PATH").map_or("", String::as_str);
    let shown = |found: Result<std::path::PathBuf>, subject| match found {
        Ok(path) => finding(subject, true, path.display()),
        Err(error) => finding(subject, false, error),
    };
    let git = workbay_git::Git::find(login.env.clone(), false).map(|git| git.program().to_owned());
    let mise = workbay_toolchain::find_mise(path).map(|mise| mise.display().to_string());
    let mut findings = vec![
        match &login.problem {
            None => finding(
                "Login shell",
                true,
                format!("{shell}, which took {} ms", login.took.as_millis()),
            ),
            Some(problem) => {
                let advice = "An rc file can skip what needs a terminal when VSCODE_RESOLVING_ENVIRONMENT is set.";
                finding("Login shell", false, format!("{shell}. {problem} {advice}"))
            }
        },
        shown(script_shell(&login.env), "Script shell"),
        shown(git, "Git"),
        finding(
            "mise",
            true,
            mise.as_deref().unwrap_or("Not installed. It is needed only to install toolchains."),
        ),
    ];
    if !login.complaints.is_empty() {
        findings.insert(1, finding("Login shell", false, format!("It said: {}", login.complaints)));
    }
    if let Some(wanted) = login.env.get("SHELL").filter(|shell| !Path::new(shell).is_file()) {
        findings.insert(
            1,
            finding("Login shell", false, format!("$SHELL is {wanted}, which does not exist.")),
        );
    }
    findings
}

fn lay_out(findings: &[Finding], path: &str) -> String {
    let line = |Finding { subject, ok, text }: &Finding| {
        format!("{} {subject:<13} {text}\n", if *ok { " " } else { "!" })
    };
    let folder = |(index, folder): (usize, &str)| {
        let remark = if Path::new(folder).is_dir() { "" } else { " (does not exist)" };
        line(&finding(if index == 0 { "PATH" } else { "" }, true, format!("{folder}{remark}")))
    };
    findings.iter().map(line).chain(path.split(PATH_SEPARATOR).enumerate().map(folder)).collect()
}
