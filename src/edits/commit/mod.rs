//! A git commit of some agents' edits alone. The working files are never touched.
//!
//! | Step | Modules |
//! |---|---|
//! | Find what is theirs | `selection`, over `file` and `unowned` |
//! | Make a tree of it, on HEAD or on a branch | `draft`, `branch` |
//! | Run the hooks, and write the commit | `hooks`, `object` |
//! | Move the branch, or HEAD with the index | `staged` |

mod branch;
mod draft;
mod file;
mod hooks;
mod object;
pub(super) mod selection;
mod staged;
mod unowned;

use std::time::Duration;

use mountd::{AgentName, Taken};
use serde::{Deserialize, Serialize};

use self::branch::Branch;
pub use self::branch::Target;
use self::draft::{Destination, Draft};
use self::hooks::Hooks;
use super::git::lock::Turn;
use super::git::repository::Repository;
use super::git::sides::{self, Sides};
use super::git::tree::Changes;
use super::share::Project;
use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::Request;
use crate::protocol::commits::CommitQuestion;
use crate::protocol::machines::CommitOrder;
use crate::system::interrupt;

/// Another git may move the ref while a commit is worked out.
const ATTEMPTS: usize = 20;

/// What is to be committed, where and how.
pub struct Order {
    pub agents: Vec<AgentName>,
    /// `None` for HEAD.
    pub target: Option<Target>,
    pub runs_hooks: bool,
    /// How long to wait for a lock.
    pub patience: Duration,
    /// The state that was reviewed, if nothing else may be committed.
    pub reviewed: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Committed {
    pub commit: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    pub paths: Vec<RoomPath>,
    pub warnings: Vec<String>,
}

/// A commit that was not made.
#[derive(Serialize)]
pub struct Preview {
    pub paths: Vec<RoomPath>,
    pub warnings: Vec<String>,
    #[serde(serialize_with = "lossy")]
    pub patch: Vec<u8>,
}

pub struct Review {
    /// For [`Order::reviewed`].
    pub state: String,
    pub files: Vec<Sides>,
    pub warnings: Vec<String>,
}

pub struct Committer<'a> {
    project: Project<'a>,
    order: Order,
}

/// Makes the commit in the room's own repository, which for a guest is the home's.
pub fn commit(client: &Client, order: Order, message: &str) -> Result<Committed> {
    if !client.label().is_guest {
        return Committer::open(client, order)?.commit(message);
    }
    if order.runs_hooks {
        client.require_home("--hooks")?;
    }
    let (branch, onto) = order.target.map(|Target { name, onto }| (name, onto)).unzip();
    let Order { agents, reviewed, .. } = order;
    client.call(&Request::CommitAtHome(CommitOrder {
        agents,
        message: message.into(),
        branch,
        onto: onto.flatten(),
        reviewed,
    }))
}

impl<'a> Committer<'a> {
    pub fn open(client: &'a Client, order: Order) -> Result<Self> {
        if order.target.is_some() {
            client.require_home("the preview of a commit on a branch")?;
        }
        Ok(Self { project: Project::open(client)?, order })
    }

    pub fn preview(&self) -> Result<Preview> {
        let repository = self.repository();
        let draft = self.draft()?;
        let parent = repository.tree_id(draft.parent())?;
        let patch = repository.git().run(&[
            &"diff-tree",
            &"--patch",
            &"--binary",
            &"--find-renames",
            &parent,
            &draft.tree,
        ])?;
        Ok(Preview { paths: draft.paths(repository), warnings: draft.warnings, patch })
    }

    fn commit(&self, message: &str) -> Result<Committed> {
        let repository = self.repository();
        let message = object::cleaned(repository, message.as_bytes())?;
        let turn = Turn::take(repository, self.order.patience)?;
        for _ in 0..ATTEMPTS {
            if self.order.target.is_none() {
                // The git that holds the lock may be committing text on which these edits depend.
                drop(turn.lock_index()?);
            }
            let mut draft = self.draft()?;
            self.check_reviewed(&draft)?;
            let hooks = self.hooks(&draft)?;
            let message = match &hooks {
                Some(hooks) => {
                    draft.amend(repository, hooks.check_tree()?)?;
                    object::cleaned(repository, &hooks.check_message(&message)?)?
                }
                None => message.clone(),
            };
            interrupt::check()?;
            let Some(commit) = self.make(&turn, &mut draft, &message)? else { continue };

            // The last hook may itself run `agentroom commit`.
            drop(turn);
            if let Some(hooks) = hooks {
                hooks.announce(&draft.head_at(repository, Some(&commit)));
            }
            let branch = draft.branch().map(|branch| branch.name().into());
            return Ok(Committed {
                commit,
                branch,
                paths: draft.paths(repository),
                warnings: draft.warnings,
            });
        }
        Err(Failure::new("other commits keep coming between, so nothing was committed", "Try again."))
    }

    /// All that the commit would change, file by file.
    pub fn review(&self) -> Result<Review> {
        let draft = self.draft()?;
        let files = sides::between(self.repository(), draft.parent(), &draft.tree)?;
        Ok(Review { state: draft.state(), files, warnings: draft.warnings })
    }

    fn check_reviewed(&self, draft: &Draft) -> Result<()> {
        if self.order.reviewed.as_ref().is_some_and(|reviewed| *reviewed != draft.state()) {
            return Err(Failure::new(
                "the work has changed since the preview, so nothing was committed",
                "Look at it again.",
            ));
        }
        Ok(())
    }

    fn repository(&self) -> &Repository {
        self.project.repository()
    }

    fn draft(&self) -> Result<Draft> {
        Draft::of(&self.project, &self.order.agents, self.order.target.as_ref())
    }

    fn hooks(&self, draft: &Draft) -> Result<Option<Hooks>> {
        if !self.order.runs_hooks || matches!(draft.destination, Destination::Conclusion(_)) {
            return Ok(None);
        }
        let head = draft.head_at(self.repository(), draft.parent());
        let author = object::author(&self.order.agents);
        Hooks::prepare(self.repository(), &head, &draft.tree, author.as_deref()).map(Some)
    }

    /// Returns the commit, or `None` if its ref has moved since the draft was made.
    fn make(&self, turn: &Turn, draft: &mut Draft, message: &[u8]) -> Result<Option<String>> {
        match &draft.destination {
            Destination::Branch(branch) => self.add_to_branch(branch, draft, message),
            Destination::Conclusion(everything) => self.conclude(turn, draft, everything, message),
            Destination::Head => self.add_to_head(turn, draft, message),
        }
    }

    fn add_to_head(&self, turn: &Turn, draft: &mut Draft, message: &[u8]) -> Result<Option<String>> {
        let repository = self.repository();
        // Signing may ask for a passphrase, which no teammate's git should have to wait for.
        let commit = self.write(draft, draft.parent(), message)?;
        let lock = turn.lock_index()?;
        if repository.head() != draft.head || repository.unfinished().is_some() {
            return Ok(None);
        }
        let index = lock.next_index()?;
        let files = &draft.selection.files;
        draft.warnings.extend(staged::restage(
            &self.project,
            &draft.work,
            &index,
            &draft.head_tree,
            &draft.changes,
            files,
        )?);
        interrupt::check()?;
        let move_head = || repository.move_ref("HEAD", draft.parent(), &commit, &reason(draft, message));
        Ok(if lock.advance(&draft.tree, move_head)? { Some(commit) } else { None })
    }

    fn add_to_branch(&self, branch: &Branch, draft: &Draft, message: &[u8]) -> Result<Option<String>> {
        let repository = self.repository();
        let mut parent = branch.start().map(String::from);
        // A branch that came back squashed is joined with what took it, so that it can still be pushed.
        if let Some((tip, start)) = branch.tip().zip(branch.start())
            && !repository.is_ancestor(tip, start)
        {
            let tree = repository.tree_id(Some(start))?;
            let message = format!("Bring {} up to date\n", branch.name());
            parent = Some(object::write(
                repository,
                &self.order.agents,
                &tree,
                &[tip, start],
                message.as_bytes(),
            )?);
        }
        let commit = self.write(draft, parent.as_deref(), message)?;
        let has_moved =
            repository.move_ref(&branch.full_name(), branch.tip(), &commit, &reason(draft, message))?;
        Ok(if has_moved { Some(commit) } else { None })
    }

    /// The working files are what is committed, so git itself can do it, with the parents and the author that
    /// a merge, a cherry-pick or a rebase calls for.
    fn conclude(
        &self,
        turn: &Turn,
        draft: &Draft,
        everything: &Changes,
        message: &[u8],
    ) -> Result<Option<String>> {
        let lock = turn.lock_index()?;
        if self.repository().head() != draft.head {
            return Ok(None);
        }
        let index = lock.next_index()?;
        index.change(everything)?;
        let git = object::as_author(index.git(), &self.order.agents).with("GIT_LITERAL_PATHSPECS", "0");
        lock.advance(&index.write_tree()?, || {
            if self.order.runs_hooks {
                git.exchange(&[&"commit", &"--file=-"], message, &[0])?;
            } else {
                git.exchange(&[&"-c", &"core.hooksPath=/dev/null", &"commit", &"--file=-"], message, &[0])?;
            }
            Ok(true)
        })?;
        Ok(self.repository().head())
    }

    /// Writes the commit and records what it takes. That comes before any ref moves: a record of a commit that
    /// nothing leads to does no harm.
    fn write(&self, draft: &Draft, parent: Option<&str>, message: &[u8]) -> Result<String> {
        let commit =
            object::write(self.repository(), &self.order.agents, &draft.tree, parent.as_slice(), message)?;
        self.project.ask::<()>(CommitQuestion::Record(Taken {
            commit: commit.clone(),
            branch: draft.branch().map(|branch| branch.name().into()),
            agents: draft.work.agents.clone(),
            until: draft.work.until,
        }))?;
        Ok(commit)
    }
}

/// For the reflog, in git's words.
fn reason(draft: &Draft, message: &[u8]) -> String {
    let action = if draft.parent().is_some() { "commit" } else { "commit (initial)" };
    format!("{action}: {}", String::from_utf8_lossy(message).lines().next().unwrap_or_default())
}

fn lossy<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&String::from_utf8_lossy(bytes))
}
