//! The variables that tell a script which workspace it is in.

use std::path::Path;

use workbay_process::Environment;
use workbay_protocol::WorkspaceKind;

use workbay_settings::{TWINS, Target, shell::is_in_name};

use crate::model::Context;

/// With `compatible_home`, also the other tools' variables; it stands in for Proliferate's folder.
pub(crate) fn of_workspace(
    context: &Context,
    is_setup: bool,
    compatible_home: Option<&Path>,
) -> Environment {
    let Context { repository, workspace, facts, remote } = context;
    let text = |path: &Path| Some(path.display().to_string());
    let base_ref = workspace.base_ref.clone().filter(|_| is_setup);
    let own = [
        ("WORKSPACE_ID", Some(workspace.id.clone())),
        ("WORKSPACE_NAME", Some(workspace.name.clone())),
        ("WORKSPACE_PATH", text(&workspace.path)),
        ("ROOT_PATH", text(repository.checkout())),
        ("REPO_NAME", Some(repository.known_as().to_owned())),
        ("BRANCH", facts.branch.clone()),
        ("DEFAULT_BRANCH", workspace.target_branch.clone()),
        ("PORT", workspace.port.map(|port| port.to_string())),
        ("TARGET", Some(repository.machine().target.name().to_owned())),
        ("SLUG", Some(workspace.slug.clone())),
        ("BASE_REF", base_ref.clone()),
    ];

    let mut env = Environment::new();
    for (alias, twin) in &facts.settings.aliases {
        let value = own.iter().find(|(name, _)| twin.strip_prefix("WORKBAY_") == Some(name));
        env.extend(value.and_then(|(_, value)| Some(((*alias).to_owned(), value.clone()?))));
    }
    let mut set = |prefix: &str, name: &str, value: Option<String>| {
        env.extend(value.map(|value| (format!("{prefix}_{name}"), value)));
    };
    for (name, offset) in &facts.settings.ports {
        set("WORKBAY_PORT", name, workspace.port.map(|port| (port + offset).to_string()));
    }
    for (name, value) in own {
        if compatible_home.is_some() && TWINS.contains(&name) {
            set("CONDUCTOR", name, value.clone());
            set("MICROMANAGER", name, value.clone());
        }
        set("WORKBAY", name, value);
    }
    let Some(home) = compatible_home else { return env };

    let is_local = repository.machine().target == Target::Local;
    set("CONDUCTOR", "IS_LOCAL", Some(u8::from(is_local).to_string()));
    set("CONDUCTOR", "WORKSPACE_NAME", workspace.conductor_name.clone());
    let is_worktree = workspace.kind != WorkspaceKind::Root;
    let remote = remote.as_ref().and_then(|r| Some((&r.host, r.path.split_once('/')?)));
    let provider = |host: &String| {
        let known = ["github", "gitlab", "bitbucket"].into_iter().find(|name| host.contains(name));
        known.unwrap_or(host).to_owned()
    };
    let remote_name = remote.map(|(_, (_, name))| name.to_owned());
    let folder_name = repository.root.file_name().map(|name| name.display().to_string());
    let folder_name = repository.hosted_as.clone().or(folder_name);
    for (name, value) in [
        ("WORKSPACE_ID", Some(workspace.id.clone())),
        ("WORKSPACE_DIR", text(&workspace.path)),
        ("WORKSPACE_KIND", Some(if is_worktree { "worktree" } else { "local" }.to_owned())),
        ("WORKTREE_DIR", text(&workspace.path).filter(|_| is_worktree)),
        ("REPO_ROOT_ID", Some(repository.id.clone())),
        ("REPO_DIR", text(repository.checkout())),
        ("REPO_NAME", remote_name.clone().or(folder_name)),
        ("RUNTIME_HOME", text(home)),
        ("BRANCH", facts.branch.clone()),
        ("BASE_REF", base_ref),
        ("GIT_PROVIDER", remote.map(|(host, _)| provider(host))),
        ("GIT_OWNER", remote.map(|(_, (owner, _))| owner.to_owned())),
        ("GIT_REPO", remote_name),
    ] {
        set("PROLIFERATE", name, value);
    }
    env
}

/// Whether its name alone tells that it is a workspace's.
pub(crate) fn is_prefixed(name: &str) -> bool {
    ["WORKBAY_", "CONDUCTOR_", "MICROMANAGER_", "PROLIFERATE_"]
        .iter()
        .any(|it| name.starts_with(it))
}

/// Replaces `$NAME`, `${NAME}` and `$((NAME + 1))` for the names in `env`, and leaves every other
/// `$` alone.
pub(crate) fn expand(text: &str, env: &Environment) -> String {
    let text = text.replace("$(($", "$((");
    let mut pieces = text.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if let Some((sum, rest)) = sum_in(piece, env) {
            expanded.extend([&sum.to_string(), rest]);
            continue;
        }
        let end = piece.find(|c| !is_in_name(c));
        let braced = piece.strip_prefix('{').and_then(|inside| inside.split_once('}'));
        let (name, rest) = braced.unwrap_or_else(|| piece.split_at(end.unwrap_or(piece.len())));
        match env.get(name) {
            Some(value) => expanded.extend([value, rest]),
            None => expanded.extend(["$", piece]),
        }
    }
    expanded
}

fn sum_in<'t>(piece: &'t str, env: &Environment) -> Option<(u64, &'t str)> {
    let (inside, rest) = piece.strip_prefix("((")?.split_once("))")?;
    let term = |term: &str| {
        let term = term.trim().trim_matches(['{', '}']);
        env.get(term).map_or(term, String::as_str).parse::<u32>().ok().map(u64::from)
    };
    Some((inside.split('+').map(term).sum::<Option<u64>>()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_names_are_expanded_and_only_once() {
        let env = Environment::from([("A".into(), "$B".into()), ("B".into(), "b".into())]);
        assert_eq!(
            expand("$A/${B}c $BC pa$$word ${X:-y} ${B $", &env),
            "$B/bc $BC pa$$word ${X:-y} ${B $"
        );
    }

    #[test]
    fn an_offset_is_added_to_a_port() {
        let env = Environment::from([("P".into(), "20000".into())]);
        assert_eq!(expand(":$((P + 1))/ :$(($P+2)) $((Q + 1))", &env), ":20001/ :20002 $((Q + 1))");
    }
}
