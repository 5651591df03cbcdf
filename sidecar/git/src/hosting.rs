//! A repository's copy on another machine.

use std::{fs, io::Write, path::Path};

use workbay_protocol::{IoContext, Result};

use crate::{Repository, Session};

/// How git reaches that copy.
pub struct Far {
    pub url: String,
    pub ssh: String,
}

impl Session {
    pub fn init_hosted(&self, object_format: &str) -> Result<()> {
        self.run(&["init", "--quiet", "--bare", &format!("--object-format={object_format}")])?;
        // Where there is no remote at all, every commit counts as the user's own.
        self.run(&["config", "remote.sent.url", "."])?;
        self.run(&["config", "receive.shallowUpdate", "true"]).map(drop)
    }

    /// The default branch is kept as a remote's, so that sending it again overwrites no one's commits.
    pub fn name_default_branch(&self, name: &str) -> Result<()> {
        let target = format!("refs/remotes/origin/{name}");
        self.run(&["symbolic-ref", "refs/remotes/origin/HEAD", &target]).map(drop)
    }

    fn reaching(&self, far: &Far) -> Self {
        let mut session = self.clone().without_hooks();
        session.paths.extend([
            ("GIT_SSH_COMMAND", far.ssh.clone().into()),
            ("GIT_SSH_VARIANT", "ssh".into()),
        ]);
        session
    }

    /// Each pair is a commit and the ref that it gets there.
    pub fn send(&self, far: &Far, commits: &[(String, String)]) -> Result<()> {
        let refspecs: Vec<_> =
            commits.iter().map(|(commit, name)| format!("+{commit}:{name}")).collect();
        let mut args = vec!["push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed"];
        args.extend(["--recurse-submodules=no", "--", &far.url]);
        args.extend(refspecs.iter().map(String::as_str));
        self.reaching(far).run(&args).map(drop)
    }

    pub fn fetch_back(&self, far: &Far, branch: &str, to: &str) -> Result<()> {
        let refspec = format!("+refs/heads/{branch}:{to}");
        let args =
            ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", &far.url, &refspec];
        self.reaching(far).run(&args).map(drop)
    }
}

impl Repository {
    /// Whether git would leave a file at `path` out of every commit.
    pub fn ignores(&self, path: &str) -> Result<bool> {
        let index = self.0.index_or_empty().map_err(|error| self.failed(error))?;
        let mut rules = self
            .0
            .excludes(&index, None, Default::default())
            .map_err(|error| self.failed(error))?;
        Ok(index.entry_by_path(path.into()).is_none()
            && rules.at_entry(path, None).is_ok_and(|it| it.is_excluded()))
    }

    pub fn object_format(&self) -> String {
        self.0.object_hash().to_string()
    }
}

/// Has git ignore `path` in each of the repository's checkouts.
pub fn exclude(common_dir: &Path, path: &str) -> Result<()> {
    let escaped = |c| ["*?[ ".contains(c).then_some('\\'), Some(c)];
    let line: String = ['/'].into_iter().chain(path.chars().flat_map(escaped).flatten()).collect();
    let file = common_dir.join("info/exclude");
    if fs::read_to_string(&file).is_ok_and(|text| text.lines().any(|it| it == line)) {
        return Ok(());
    }
    let append = || {
        fs::create_dir_all(common_dir.join("info"))?;
        let mut file = fs::File::options().create(true).append(true).open(&file)?;
        file.write_all(format!("\n{line}\n").as_bytes())
    };
    append().context("write", &file)
}
