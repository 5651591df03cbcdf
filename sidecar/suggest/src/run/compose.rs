//! A Compose project for each workspace, with what it publishes moved to the workspace's ports.

use serde_json::Value;
use workbay_protocol::{Suggestion, SuggestionKind};

use super::{Candidate, port::PORT};
use crate::{project::Project, suggestion};

const FILES: [&str; 4] =
    ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
/// Leaves some of the workspace's ports to other scripts.
const MAX_PORTS: usize = 7;
const COMPOSE: &str = "docker compose -p \"$WORKBAY_SLUG\"";

pub(super) fn candidate(project: &Project<'_>, is_the_only_way: bool) -> Option<Candidate> {
    let main = FILES.into_iter().find(|name| project.has("", name))?;
    let mut files = vec![main.to_owned(), main.replace(".y", ".override.y")];
    files.retain(|name| project.has("", name));

    let mut published = indexmap::IndexMap::<String, Vec<String>>::new();
    let (mut has_fixed_names, mut ports_left) = (false, MAX_PORTS);
    for file in &files {
        let document: Value = serde_saphyr::from_str(&project.text("", file)).ok()?;
        for (name, service) in document["services"].as_object().into_iter().flatten() {
            let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
            let lines = published.entry(is_plain.then(|| name.clone())?).or_default();
            let ports = service["ports"].as_array().into_iter().flatten();
            lines.extend(ports.map(|mapping| moved(mapping, &mut ports_left)));
            has_fixed_names |= service["container_name"].is_string();
        }
    }
    let mut changes = String::new();
    for (name, ports) in published.iter().filter(|(_, ports)| has_fixed_names || !ports.is_empty())
    {
        changes += &format!("  {name}:\n");
        if has_fixed_names {
            changes += "    container_name: !reset null\n";
        }
        if !ports.is_empty() {
            changes += &format!("    ports: !override [{}]\n", ports.join(", "));
        }
    }
    let command = match changes.is_empty() {
        true => format!("{COMPOSE} up"),
        false => {
            format!("{COMPOSE} -f {} -f - up <<EOF\nservices:\n{changes}EOF", files.join(" -f "))
        }
    };
    Some(Candidate { id: "compose".into(), command, reason: main.into(), is_sure: is_the_only_way })
}

/// The same mapping from one of the workspace's ports. For a range, or when none is left, Docker
/// picks the host's.
fn moved(mapping: &Value, ports_left: &mut usize) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let (address, target) = match mapping {
        Value::Object(_) => {
            let protocol =
                mapping["protocol"].as_str().map(|p| format!("/{p}")).unwrap_or_default();
            (text(&mapping["host_ip"]), text(&mapping["target"]) + &protocol)
        }
        _ => (text(mapping), text(mapping).rsplit(':').next().unwrap_or_default().to_owned()),
    };
    if !target.chars().all(|c| c.is_ascii_alphanumeric() || "-/".contains(c))
        || !target.starts_with(|c: char| c.is_ascii_digit())
    {
        // A computed one stays as it is, out of the shell's reach.
        return mapping.to_string().replace('\\', r"\\").replace('$', r"\$").replace('`', r"\`");
    }
    let host =
        if address.starts_with("127.") || address.contains("::1") { "127.0.0.1:" } else { "" };
    if target.contains('-') || *ports_left == 0 {
        return format!("\"{}{target}\"", host.replace(':', "::"));
    }
    *ports_left -= 1;
    format!("\"{host}{PORT}:{target}\"")
}

/// Without `-v`, as a volume may hold data that somebody made.
pub(super) fn clean_up(recommended: bool) -> Suggestion {
    let reason = "removes the workspace's containers, and keeps its volumes".to_owned();
    let down = suggestion(SuggestionKind::Archive, "compose", format!("{COMPOSE} down"), reason);
    Suggestion { recommended, ..down }
}
