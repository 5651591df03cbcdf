//! What is known of the workspaces on hosts. Nothing here waits for one.

use indexmap::IndexMap;
use serde_json::Value;
use workbay_protocol::{Host, Place, Repository, Workspace};

use super::link::Open;
use crate::{
    Engine,
    files::{self, Durability},
    model::Model,
    names,
};

#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Mirrored {
    pub host: String,
    /// The id of its repository, which is the same here and there.
    pub repository: String,
    pub workspace: Workspace,
}

/// By workspace id.
pub(crate) type Mirror = IndexMap<String, Mirrored>;

/// Turns a host's addresses into those of this machine.
fn localise(value: &mut Value, ports: &[String; 2]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| localise(item, ports)),
        Value::Object(fields) => {
            for (name, field) in fields {
                match (name.as_str(), field) {
                    ("directUrl", field) => *field = Value::Null,
                    ("url" | "summary", Value::String(text)) => {
                        *text = text.replace(&ports[0], &ports[1])
                    }
                    (_, field) => localise(field, ports),
                }
            }
        }
        _ => {}
    }
}

impl Model {
    pub fn host(&self, name: &str) -> Option<Host> {
        let link = self.links.get(name);
        Some(Host {
            name: name.to_owned(),
            destination: self.stored.hosts.get(name)?.clone(),
            connected: link.is_some_and(|it| it.open.is_some()),
            problem: link.and_then(|it| Some(it.problem.as_ref()?.message.clone())),
        })
    }

    pub fn as_seen_from_here(&self, it: &Mirrored) -> Option<Workspace> {
        let (host, repository) =
            (self.host(&it.host)?, self.stored.repositories.get(&it.repository)?);
        let changes = it.workspace.changes.clone().filter(|_| host.connected);
        Some(Workspace {
            repository: repository.name.clone(),
            host: Some(host),
            changes,
            ..it.workspace.clone()
        })
    }

    pub fn hosted_of(&self, repository: &str) -> impl Iterator<Item = Workspace> {
        let all = self.mirror.values().filter(move |it| it.repository == repository);
        all.filter_map(|it| self.as_seen_from_here(it))
    }
}

impl Engine {
    pub(super) fn localised<T: serde::Serialize + serde::de::DeserializeOwned>(
        &self,
        open: &Open,
        value: T,
    ) -> T {
        let ports = [open.proxy.map(|(_, there)| there), self.model().proxy_port];
        let mut json = serde_json::to_value(&value).unwrap_or_default();
        localise(&mut json, &ports.map(|port| format!(".localhost:{}", port.unwrap_or_default())));
        serde_json::from_value(json).unwrap_or(value)
    }

    pub(super) fn mirror(&self, host: &str, open: &Open, mut repositories: Vec<Repository>) {
        repositories.retain(|it| self.model().stored.repositories.contains_key(&it.id));
        let repositories = self.localised(open, repositories);
        self.change_mirror(|mirror| {
            let mut ids = std::collections::HashSet::new();
            for Repository { id, workspaces, .. } in repositories {
                for workspace in workspaces {
                    ids.insert(workspace.id.clone());
                    mirror.insert(
                        workspace.id.clone(),
                        Mirrored { host: host.to_owned(), repository: id.clone(), workspace },
                    );
                }
            }
            mirror.retain(|id, it| it.host != host || ids.contains(id));
        });
    }

    /// It is kept on disk too, to be listed while its host is out of reach.
    pub(super) fn change_mirror(&self, change: impl FnOnce(&mut Mirror)) {
        let outline = |mirror: &Mirror| {
            let each = |it: &Mirrored| {
                (
                    it.workspace.id.clone(),
                    it.workspace.state,
                    it.workspace.activity,
                    it.workspace.branch.clone(),
                )
            };
            mirror.values().map(each).collect::<Vec<_>>()
        };
        self.update(|model| {
            let before = outline(&model.mirror);
            change(&mut model.mirror);
            if before != outline(&model.mirror) {
                _ = files::write_json(&self.layout.mirror(), &model.mirror, Durability::Relaxed);
            }
        });
    }

    /// The workspace on a host that `place` means, if it means one.
    pub(crate) fn hosted_at(&self, place: &Place) -> Option<Mirrored> {
        let wanted = place.workspace.as_deref().filter(|_| !self.model().mirror.is_empty())?;
        if let Some(found) = self.model().mirror.get(wanted) {
            return Some(found.clone());
        }
        let (repository, name) = match wanted.split_once('/') {
            Some((of, name))
                if self.model().stored.repositories.values().any(|it| it.name == of) =>
            {
                (Some(of.to_owned()), name)
            }
            _ => (None, wanted),
        };
        let name = names::from_title(name);
        self.model().mirror.values().find(|it| it.workspace.name == name)?;
        let repository = repository
            .or_else(|| Some(crate::blocking(|| self.find_repository(&place.dir)).ok()?.0.name));
        let model = self.model();
        let is_in = |id: &String| {
            repository.is_none()
                || model.stored.repositories.get(id).map(|it| &it.name) == repository.as_ref()
        };
        let is_here = model
            .stored
            .workspaces
            .values()
            .any(|it| it.answers_to(&name) && is_in(&it.repository));
        let mut found =
            model.mirror.values().filter(|it| it.workspace.name == name && is_in(&it.repository));
        found.next().filter(|_| !is_here && found.next().is_none()).cloned()
    }
}
