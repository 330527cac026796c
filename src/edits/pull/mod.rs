//! Brings a room up to upstream while its uncommitted work stays in place.
//!
//! git would stash that work, which takes it from under the agents. Here each file goes in one save from what it
//! holds to that with upstream's changes. HEAD moves last. So a pull that is killed has only added upstream's
//! changes to some files, and the next one finds them there.

mod plan;
mod returned;
mod step;
mod upstream;

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use self::plan::{Incoming, Plan, Report};
pub use self::upstream::Source;
use self::upstream::Upstream;
use super::git::index::Index;
use super::git::lock::Turn;
use super::git::merge::{Conflict, Sides};
use super::git::repository::{Repository, under_way};
use super::git::tree::Changes;
use super::share::Project;
use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::system::interrupt;
use crate::text::listed;

/// Teammates go on saving and committing while a pull is worked out.
const ATTEMPTS: usize = 20;

pub struct Order {
    pub source: Option<Source>,
    /// Otherwise a conflict stops the pull before anything changes.
    pub accepts_conflicts: bool,
    /// How long to wait for a lock.
    pub patience: Duration,
}

#[derive(Default, Serialize)]
pub struct Pulled {
    /// Where HEAD was, and where it is.
    pub previous: Option<String>,
    pub commit: String,
    /// The agents' branches whose work is committed now.
    pub came_back: Vec<String>,
    /// The files that had no uncommitted changes, and those that had.
    pub updated: Vec<String>,
    pub merged: Vec<String>,
    pub conflicts: Vec<String>,
    pub warnings: Vec<String>,
}

pub fn pull(client: &Client, order: &Order) -> Result<Pulled> {
    let project = Project::open(client)?;
    let repository = project.repository();
    let upstream = Upstream::fetch(repository, order.source.as_ref())?;
    let turn = Turn::take(repository, order.patience)?;
    for _ in 0..ATTEMPTS {
        if let Some(pulled) = attempt(&project, &turn, &upstream, order)? {
            return Ok(pulled);
        }
    }
    Err(Failure::new(
        "the files or HEAD keep changing, so the pull is not finished",
        "Nothing is lost. Run it again at a quieter moment.",
    ))
}

/// `None` if HEAD or a file has changed meanwhile.
fn attempt(project: &Project, turn: &Turn, upstream: &Upstream, order: &Order) -> Result<Option<Pulled>> {
    let repository = project.repository();
    let previous = repository.head();
    let head = previous.as_deref();
    let next = upstream.joined_with(repository, head)?;
    let lock = turn.lock_index()?;
    if repository.head() != previous {
        return Ok(None);
    }
    if let Some(command) = repository.unfinished() {
        return Err(under_way(command, "nothing was pulled"));
    }
    if head == Some(&next) {
        return Ok(Some(Pulled { previous, commit: next, ..Pulled::default() }));
    }

    let (before, changes) = repository.difference(head, &next)?;
    let incoming = Incoming { head, next: &next, before, changes };
    let index = lock.next_index()?;
    let unstaged = restage(repository, &index, &incoming)?;
    let plan = Plan::of(project, &incoming, &index)?;
    check_conflicts(&plan.report, upstream, order)?;
    if !take_steps(repository, &plan)? {
        return Ok(None);
    }
    index.refresh()?;
    if let Some(head) = head {
        repository.git().run(&[&"update-ref", &"ORIG_HEAD", &head])?;
    }
    let reason = format!("pull: {}", upstream.name());
    if !lock
        .advance(&repository.tree_id(Some(&next))?, || repository.move_ref("HEAD", head, &next, &reason))?
    {
        return Ok(None);
    }
    let Report { updated, merged, conflicts, came_back, mut warnings, .. } = plan.report;
    warnings.extend(unstaged);
    Ok(Some(Pulled { previous, commit: next, came_back, updated, merged, conflicts, warnings }))
}

/// Gives `index` upstream's changes, and keeps what is staged. Returns the warnings.
fn restage(repository: &Repository, index: &Index, incoming: &Incoming) -> Result<Vec<String>> {
    let staged = index.entries()?;
    let mut kept = Changes::new();
    let mut warnings = Vec::new();
    for (path, new) in &incoming.changes {
        let sides = Sides { base: incoming.before.get(path), ours: staged.get(path), theirs: new.as_ref() };
        match repository.merge_entries(sides)? {
            Ok(entry) if entry == *new => {}
            Ok(entry) => {
                kept.insert(path.clone(), entry);
            }
            Err(Conflict) => {
                let way_back =
                    sides.ours.map_or(String::new(), |old| format!(" `git show {}` prints it.", old.id));
                let shown = repository.shown(path);
                warnings.push(format!(
                    "what was staged in {shown} conflicts with upstream, and is staged no longer.{way_back}"
                ));
            }
        }
    }
    index.reset(incoming.next, &Vec::from_iter(incoming.changes.keys().map(PathBuf::as_path)))?;
    index.change(&kept)?;
    Ok(warnings)
}

fn check_conflicts(report: &Report, upstream: &Upstream, order: &Order) -> Result<()> {
    let name = upstream.name();
    if !report.obstacles.is_empty() {
        return Err(Failure::new(
            format!("uncommitted files are in the way of {} from {name}", listed(&report.obstacles, 10)),
            "HEAD has not moved. Rename or delete them, and pull again.",
        ));
    }
    if !report.disputes.is_empty() && !order.accepts_conflicts {
        return Err(Failure::new(
            format!("{name} conflicts with uncommitted work in {}", listed(&report.disputes, 10)),
            "HEAD has not moved. With --markers, a text gets both versions to choose from, and any other file stays as it is.",
        ));
    }
    Ok(())
}

/// Returns false at the first file that has changed since the plan was made.
fn take_steps(repository: &Repository, plan: &Plan) -> Result<bool> {
    interrupt::check()?;
    // From here on Ctrl-C is not heeded: to finish is quick, and leaves less to explain.
    for step in &plan.steps {
        let failed = |error| {
            let cause = format!("cannot update {}: {error}", step.path.display());
            Failure::new(cause, "Nothing is lost. Remove the cause, and pull again.")
        };
        if !step.take(repository.top()).map_err(failed)? {
            return Ok(false);
        }
    }
    Ok(true)
}
