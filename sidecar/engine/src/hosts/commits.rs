//! Takes a workspace's start to a host, and brings its commits back.

use workbay_protocol::{
    Caller, Error, ErrorKind, Result, Workspace,
    methods::{self, StartPoint},
};

use crate::{Engine, blocking, create::resolve_start, trust::refuse_agent};

impl Engine {
    pub(crate) async fn create_on(
        &self,
        caller: Caller,
        host: &str,
        call: methods::Create,
    ) -> Result<Workspace> {
        refuse_agent(caller, "send a repository to a host")?;
        let (repository, dir) = self.locate_repository(&call.place)?;
        let refuse =
            |message: String, hint: &str| Err(Error::new(ErrorKind::Untrusted, message, hint));
        if !repository.is_trusted() {
            let message = format!(
                "Only a repository that is trusted goes to a host, and {} is not.",
                repository.name
            );
            return refuse(message, "Review it with `workbay trust`.");
        }
        let open = self.reach(host).await?;
        let git = self.git_at(&repository, &dir).await?.without_hooks();
        let (point, offline) =
            self.fetch_base(&repository, &git, &call.start, call.prepared == Some(true)).await?;
        let branches = blocking(|| git.branches())?;
        let start = blocking(|| resolve_start(&branches, &repository, &point))?;
        let tips = branches.default_tips(repository.branch().as_deref());
        if !blocking(|| git.forks_in(&start.commit, &tips))?.is_subset(&repository.approved) {
            let message = "That is from a fork, and you have not approved it.".to_owned();
            return refuse(message, "Make a workspace of it on this machine, and review it there.");
        }
        let title = call.title.as_deref().map(str::trim).filter(|it| !it.is_empty());
        let folder = self.layout.workspaces(&self.user_settings()?).join(&repository.name);
        let name = blocking(|| {
            self.choose_name(&repository, &branches, &folder, title, start.branch.as_deref())
        })?;

        // There, all but the default branch is someone's unmerged work, whose scripts are held.
        let default = branches.default_branch(repository.branch().as_deref());
        let (mut sent, mut from) = (Vec::new(), None);
        if let Some(name) = &default {
            let (tip, ..) = blocking(|| branches.newer_of_local_and_remote(name))?;
            from = (tip == start.commit).then(|| format!("origin/{name}"));
            sent.push((tip, format!("refs/remotes/origin/{name}")));
        }
        if from.is_none() {
            sent.push((start.commit.clone(), format!("refs/remotes/sent/{}", start.commit)));
        }
        self.save(|stored| {
            Ok(stored.repositories[&repository.id].sent_to.insert(host.to_owned()))
        })?;
        let far = self.inform(&open, &repository, default).await?;
        blocking(|| git.send(&open.ssh.git(&far), &sent))?;

        let create = methods::Create {
            place: workbay_protocol::Place { dir: far, workspace: None },
            title: Some(title.map_or(name, str::to_owned)),
            start: StartPoint { from: from.or(Some(start.commit)), branch: start.branch, pr: None },
            host: None,
            ..call
        };
        let made =
            self.localised(&open, open.client.call(create).await.map_err(|it| open.explain(it))?);
        let mut made =
            self.take_note_of(host, &repository.id, made).ok_or_else(crate::store::gone)?;
        made.notes.extend(start.note.into_iter().chain(offline));
        Ok(made)
    }

    /// Returns the name that its branch has here.
    pub async fn fetch_back(self, _: Caller, call: methods::FetchBack) -> Result<String> {
        let hosted = self.hosted_at(&call.workspace).ok_or_else(|| {
            let message = "Only a workspace on a host has commits to fetch.";
            Error::new(ErrorKind::Usage, message, "Name one with `-w`.")
        })?;
        let repository = self.model().stored.repositories.get(&hosted.repository).cloned();
        let (repository, open) =
            (repository.ok_or_else(crate::store::gone)?, self.reach(&hosted.host).await?);
        let place = super::forward::place_on_host(&hosted);
        let now = open
            .client
            .call(methods::Get { place, changes: false })
            .await
            .map_err(|it| open.explain(it))?;
        let branch = now.branch.filter(|it| workbay_git::is_ref_name(it)).ok_or_else(|| {
            Error::new(
                ErrorKind::Conflict,
                format!("{} is on no branch.", now.name),
                "Give it one with `git switch -c`.",
            )
        })?;
        let (far, git) = (
            self.inform(&open, &repository, None).await?,
            self.git_at(&repository, &repository.root).await?,
        );
        let name = format!("{}/{branch}", hosted.host);
        blocking(|| git.fetch_back(&open.ssh.git(&far), &branch, &format!("refs/remotes/{name}")))?;
        Ok(name)
    }
}
