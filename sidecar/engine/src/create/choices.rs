//! What a few typed characters may mean, for a prompt that makes a workspace.

use workbay_git::Branches;
use workbay_protocol::{
    Caller, Choice, Result, WorkspaceState,
    methods::{self, StartPoint},
};

use super::resolve_start;
use crate::{Engine, blocking, store::RepositoryRecord};

const MAX_BRANCHES: usize = 20;

impl Engine {
    pub async fn choices(self, _: Caller, call: methods::ListChoices) -> Result<Vec<Choice>> {
        let (repository, dir) = self.locate_repository(&call.place)?;
        let git = self.git_at(&repository, &dir).await?;
        let text = call.text.trim();
        let branch = text.strip_prefix("origin/").unwrap_or(text);
        blocking(|| {
            let branches = git.branches()?;
            let (workspaces, part) = (self.model().views(&repository), branch.to_lowercase());
            let is_free = |name: &String| {
                let mut active = workspaces.iter().filter(|it| it.state == WorkspaceState::Active);
                !active.any(|it| it.branch.as_ref() == Some(name))
            };
            let mut names = git.latest_branches()?;
            names.retain(|name| name.to_lowercase().contains(&part) && is_free(name));
            let first = match (pull_request_in(text), names.iter().position(|name| name == branch))
            {
                (Some(number), _) => pull_request(text, number, &repository.name),
                (_, Some(index)) => existing(&branches, names.remove(index)),
                _ => self.new_branch(&repository, &branches, text)?,
            };
            let others = names.into_iter().take(MAX_BRANCHES).map(|name| existing(&branches, name));
            Ok(std::iter::once(first).chain(others).collect())
        })
    }

    fn new_branch(
        &self,
        repository: &RepositoryRecord,
        branches: &Branches<'_>,
        text: &str,
    ) -> Result<Choice> {
        let base = resolve_start(branches, repository, &StartPoint::default())?.base;
        let choice = Choice { label: text.to_owned(), ..Choice::default() };
        if text.is_empty() {
            let (label, detail) =
                ("A generated name".to_owned(), format!("new branch from {base}"));
            return Ok(Choice { label, detail, ..choice });
        }
        // Nobody who types `feature/login` wants a branch called `feature-login`.
        let branch = Some(text).filter(|it| {
            it.contains('/') && !it.starts_with("origin/") && workbay_git::is_ref_name(it)
        });
        let folder = self.layout.workspaces_of(&self.user_settings()?, repository, false);
        Ok(match self.choose_name(repository, branches, &folder, Some(text), branch) {
            Ok(name) => Choice {
                detail: format!("new branch {} from {base}", branch.unwrap_or(&name)),
                title: Some(text.to_owned()),
                start: StartPoint { branch: branch.map(str::to_owned), ..Default::default() },
                ..choice
            },
            Err(error) => Choice { detail: error.message, is_refused: true, ..choice },
        })
    }
}

fn existing(branches: &Branches<'_>, name: String) -> Choice {
    let detail = if branches.local(&name).is_some() { "branch" } else { "branch on origin" };
    let start = StartPoint { branch: Some(name.clone()), ..Default::default() };
    Choice { label: name, detail: detail.to_owned(), start, ..Choice::default() }
}

fn pull_request(text: &str, number: u32, repository: &str) -> Choice {
    let (label, detail) = (text.to_owned(), format!("pull request {number} of {repository}"));
    let start = StartPoint { pr: Some(number), ..Default::default() };
    Choice { label, detail, start, ..Choice::default() }
}

/// GitHub writes `#12`, and GitLab `!12`; or it is the address of its page.
fn pull_request_in(text: &str) -> Option<u32> {
    let in_address = ["/pull/", "/merge_requests/"].into_iter().find_map(|it| text.split_once(it));
    let in_address = in_address.filter(|_| text.starts_with("http")).map(|(_, rest)| rest);
    text.strip_prefix(['#', '!']).or(in_address)?.split(['/', '#', '?']).next()?.parse().ok()
}
