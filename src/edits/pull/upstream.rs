//! Fetches, and finds the commit to which HEAD is to move. Nothing in the room changes here.

use crate::edits::git::checkout::{Checkout, Head};
use crate::edits::git::repository::Repository;
use crate::edits::git::tree::{path_of, records};
use crate::failure::{Failure, Result};
use crate::text::listed;

/// What to pull, if not the current branch's upstream.
pub struct Source {
    pub remote: String,
    pub branch: String,
}

pub struct Upstream {
    name: String,
    commit: String,
}

impl Upstream {
    pub fn fetch(repository: &Repository, source: Option<&Source>) -> Result<Self> {
        let git = repository.git();
        let unreachable = |failure: Failure| {
            Failure::new(failure.cause(), "Nothing was changed. Check the remote and the branch.")
        };
        let (name, fetched) = match source {
            Some(Source { remote, branch }) => {
                git.run(&[&"fetch", &"--end-of-options", remote, branch]).map_err(unreachable)?;
                (format!("{branch} of {remote}"), "FETCH_HEAD".to_owned())
            }
            None => {
                let tracked = tracked_ref(repository)?;
                git.run(&[&"fetch"]).map_err(unreachable)?;
                (
                    tracked.trim_start_matches("refs/remotes/").trim_start_matches("refs/heads/").to_owned(),
                    tracked,
                )
            }
        };
        let gone =
            || Failure::new(format!("{name} names no commit"), "Give a remote and a branch that it has.");
        let commit = repository.resolve(&fetched).ok_or_else(gone)?;
        Ok(Self { name, commit })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// A commit that has both this and `head`, as `git pull` would make it.
    pub fn joined_with(&self, repository: &Repository, head: Option<&str>) -> Result<String> {
        match head {
            Some(head) if repository.is_ancestor(&self.commit, head) => Ok(head.into()),
            Some(head) if !repository.is_ancestor(head, &self.commit) => {
                self.merge_or_rebase(repository, head)
            }
            _ => Ok(self.commit.clone()),
        }
    }

    /// git does it in a checkout of its own, where there is no uncommitted work to stand in its way.
    fn merge_or_rebase(&self, repository: &Repository, head: &str) -> Result<String> {
        let branch = repository.current_ref().unwrap_or_default();
        let own_setting = format!("branch.{}.rebase", branch.trim_start_matches("refs/heads/"));
        let rebase = repository.setting(&own_setting).or_else(|| repository.setting("pull.rebase"));
        if repository.setting("pull.ff").as_deref() == Some("only") {
            return Err(Failure::new(
                format!("HEAD has commits that {} lacks, and pull.ff allows no merge", self.name),
                "Nothing was changed. Push those commits first, or change that setting.",
            ));
        }
        let checkout = Checkout::new(repository, &Head::Detached(head.into()))?;
        checkout.fill(head)?;
        let message = format!("Merge {}", self.name);
        let mut command =
            checkout.git().command(&[&"-c", &"core.hooksPath=/dev/null", &"-c", &"rebase.updateRefs=false"]);
        match rebase.as_deref() {
            None | Some("false") => command.args(["merge", "--no-ff", "-m", &message]),
            Some("merges" | "m") => command.args(["rebase", "--rebase-merges"]),
            Some(_) => command.arg("rebase"),
        };
        let output = command.arg(&self.commit).output()?;
        if output.status.success() {
            return Ok(checkout.git().line(&[&"rev-parse", &"HEAD"], &[])?.display().to_string());
        }
        let unmerged = checkout.git().run(&[&"diff", &"-z", &"--name-only", &"--diff-filter=U"])?;
        let conflicts = Vec::from_iter(records(&unmerged).map(|path| repository.shown(&path_of(path))));
        if conflicts.is_empty() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(Failure::internal(format!(
                "git cannot join HEAD with {}: {}",
                self.name,
                said.trim()
            )));
        }
        Err(Failure::new(
            format!("HEAD's own commits conflict with {} in {}", self.name, listed(&conflicts, 5)),
            "Nothing was changed. Merge the two on a new branch in another worktree, and then run `agentroom pull . BRANCH`.",
        ))
    }
}

fn tracked_ref(repository: &Repository) -> Result<String> {
    if let Some(branch) = repository.current_ref()
        && let tracked = repository.word(&[&"for-each-ref", &"--format=%(upstream)", &branch], &[])?
        && !tracked.is_empty()
    {
        return Ok(tracked);
    }
    Err(Failure::new("HEAD has no upstream branch", "Name one, as in `agentroom pull origin main`."))
}
