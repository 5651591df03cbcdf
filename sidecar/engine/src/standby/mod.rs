//! What is kept ready, so that creating a workspace is only claiming it.

mod prebuilt;
mod settle;
mod spare;
mod tend;
mod untouched;

use std::time::{Duration, UNIX_EPOCH};

pub(crate) use tend::Upkeep;
use workbay_protocol::{
    Caller, Error, ErrorKind, Result, Run, ScriptKey, Standby, StandbyMode, WorkspaceKind, methods,
};

use crate::{
    Engine, blocking, model::Context, store::RepositoryRecord, trust::refuse_agent, wording,
};

pub(crate) fn now_in_seconds() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

impl Engine {
    pub async fn standby(self, caller: Caller, call: methods::SetStandby) -> Result<Standby> {
        let (repository, _) = self.locate_repository(&call.place)?;
        let id = &repository.id;
        if let Some(mode) = call.mode {
            refuse_agent(caller, "choose what is kept ready")?;
            if mode == StandbyMode::Prebuilt && !repository.is_trusted() {
                let message = format!(
                    "A prebuilt workspace runs setup by itself, and {} is not trusted.",
                    repository.name
                );
                let hint = "Review it with `workbay trust`.";
                return Err(Error::new(ErrorKind::Untrusted, message, hint));
            }
            self.save(|stored| {
                let record = &mut stored.repositories[id];
                record.standby_branch = record.branch();
                (record.standby, record.last_used) = (Some(mode), Some(now_in_seconds()));
                Ok(())
            })?;
            self.update(|model| model.prebuilding_offers.clear());
            self.with_upkeep(id, |it| it.failed_on = None);
        }
        if call.wait || call.mode == Some(StandbyMode::Off) {
            self.tend(id).await;
            self.until(|model| {
                let setup =
                    model.prebuilt_of(id).and_then(|it| model.run(&it.id, &ScriptKey::Setup));
                (!setup.is_some_and(Run::is_live)).then_some(())
            })
            .await;
        } else if call.mode.is_some() {
            self.tend_soon(id);
        }
        let repository = self.model().stored.repositories[id].clone();
        blocking(|| self.describe_standby(&repository))
    }

    /// Returns once the base has been fetched.
    pub async fn prepare(self, _: Caller, call: methods::Prepare) -> Result<()> {
        let (repository, dir) = self.locate_repository(&call.place)?;
        if call.start.pr.is_none() {
            let git = self.git_at(&repository, &dir).await?.without_hooks();
            self.fetch_base(&repository, &git, &call.start, false).await?;
        }
        self.tend_soon(&repository.id);
        Ok(())
    }

    fn mode_of(&self, repository: &RepositoryRecord) -> Result<StandbyMode> {
        let usual = match self.user_settings()?.spare_checkouts {
            true => StandbyMode::Checkout,
            false => StandbyMode::Off,
        };
        Ok(repository.standby.unwrap_or(usual))
    }

    fn describe_standby(&self, repository: &RepositoryRecord) -> Result<Standby> {
        let (mode, spare_bytes) = (self.mode_of(repository)?, spare::size(repository));
        let hindrance = self.hindrance(repository)?;
        let model = self.model();
        let problem = model.upkeep.get(&repository.id).and_then(|it| it.problem.clone());
        let prebuilt = model.prebuilt_of(&repository.id).map(|it| model.view(it));
        let spare = match (spare_bytes, hindrance.or(problem)) {
            (Some(bytes), _) => {
                format!("A spare checkout is ready, and takes {}.", wording::size(bytes))
            }
            (None, Some(why)) => why,
            (None, None) => "A spare checkout is on its way.".to_owned(),
        };
        let built = prebuilt.as_ref().map(|workspace| match &workspace.setup {
            Some(setup) if setup.is_live() => format!("{} is being set up.", workspace.name),
            Some(setup) if !setup.succeeded() => format!(
                "{0} is not ready. Its setup: {1}. See `workbay -w {0} logs setup`.",
                workspace.name, setup.summary
            ),
            _ => format!("{} is set up and waiting.", workspace.name),
        });
        let built = built.map(|line| format!("The prebuilt workspace {line}"));
        let lines: Vec<_> = built.into_iter().chain([spare]).collect();
        Ok(Standby { mode, spare_bytes, prebuilt, text: lines.join("\n") })
    }

    /// For a setup that has succeeded. Returns a line for its output, if it was slow.
    pub(crate) fn offer_prebuilding(&self, context: &Context, took: Duration) -> Option<String> {
        let Context { repository, workspace, .. } = context;
        let is_worth_it = took.as_secs() >= self.user_settings().ok()?.slow_setup_seconds
            && repository.standby.is_none()
            && repository.is_trusted()
            && workspace.kind == WorkspaceKind::Managed
            && workspace.lockfiles.is_none();
        let offer = format!(
            "Setup took {} s. Workbay can run it ahead of time, so that the next workspace is ready at once.",
            took.as_secs()
        );
        is_worth_it.then(|| {
            self.update(|model| {
                model.prebuilding_offers.insert(workspace.id.clone(), offer.clone())
            });
            format!("{offer} `workbay standby prebuilt` switches that on.")
        })
    }
}
