//! Each run script's own address, and where the proxy finds it.

mod routes;

use workbay_preview::Proxy;
use workbay_protocol::{Caller, Error, ErrorKind, Preview, Result, Run, ScriptKey, methods};

use crate::{
    Engine,
    model::{Context, Facts, Model},
    names,
    store::WorkspaceRecord,
    variables,
};

/// Below the workspaces' ports, and above those that browsers block.
const PROXY_PORTS: std::ops::Range<u16> = 19_000..20_000;

impl Engine {
    pub(crate) fn usual_proxy_port(&self) -> Option<u16> {
        let chosen = self.user_settings().ok().and_then(|user| user.preview_port);
        chosen.map(u16::from).or(self.model().stored.proxy_port)
    }

    /// On the port that it had before, unless something else has taken that.
    pub(crate) fn start_proxy(&self) {
        let usual = self.usual_proxy_port();
        let skipped = names::number_from(&self.layout.home.to_string_lossy()) % PROXY_PORTS.len();
        let mut ports =
            usual.into_iter().chain(PROXY_PORTS.cycle().skip(skipped).take(PROXY_PORTS.len()));
        let port =
            ports.find(|port| Proxy::bind(*port).and_then(|it| it.serve(self.clone())).is_ok());
        self.update(|model| model.proxy_port = port);
        if usual.is_none() {
            _ = self.save(|stored| Ok(_ = std::mem::replace(&mut stored.proxy_port, port)));
        }
    }

    /// Unnamed, it is the workspace's first preview, or else where its default script will be.
    pub async fn find_preview(self, _: Caller, call: methods::FindPreview) -> Result<Preview> {
        let context = self.locate(&call.place)?;
        context.require_folder()?;
        let context = self.put_to_use(context).await?;
        let (model, name) = (self.model(), call.name.as_deref());
        let is_it = |preview: &Preview| {
            name.is_none_or(|name| preview.name.as_deref() == Some(ScriptKey::run(name).id()))
        };
        let mut previews = model.view(&context.workspace).previews.into_iter();
        if let Some(preview) = previews.find(is_it) {
            return Ok(preview);
        }
        let key = model.script_in_question(&context, name.map(ScriptKey::run))?;
        let url = model.address(&context, &key).ok_or_else(|| {
            Error::new(
                ErrorKind::Taken,
                "The proxy has found no free port.",
                "Set `preview_port` in config.toml.",
            )
        })?;
        Ok(Preview { name: Some(key.id().to_owned()), url, direct_url: None })
    }
}

impl Model {
    /// It never changes, as none of the three names does.
    pub fn address(&self, context: &Context, key: &ScriptKey) -> Option<String> {
        let labels = [key.id(), &context.workspace.name, context.repository.known_as()]
            .map(names::host_label);
        Some(format!("http://{}.localhost:{}", labels.join("."), self.proxy_port?))
    }

    /// Its `preview_urls`, then where its runs listen, the default script first.
    pub fn previews(&self, record: &WorkspaceRecord, facts: &Facts, runs: &[Run]) -> Vec<Preview> {
        let mut previews = facts.settings.previews.clone();
        if !previews.is_empty()
            && let Ok(context) = self.context(&record.id)
        {
            // Not the login's variables, which an address could carry off.
            let env = variables::of_workspace(&context, false, Some("".as_ref()));
            previews
                .iter_mut()
                .for_each(|preview| preview.url = variables::expand(&preview.url, &env));
            previews.retain(|preview| record.port.is_some() || !preview.url.contains('$'));
        }
        let default = facts.settings.default_script();
        let (first, others): (Vec<_>, Vec<_>) =
            runs.iter().partition(|run| Some(&run.script) == default.as_ref());
        previews.extend(first.into_iter().chain(others).filter_map(|run| {
            Some(Preview {
                name: Some(run.id.clone()),
                url: run.url.clone()?,
                direct_url: run.direct_url.clone(),
            })
        }));
        previews
    }
}
