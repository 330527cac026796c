//! The room at one instant, and what some agents' edits change of HEAD then.

use std::collections::BTreeSet;
use std::path::PathBuf;

use mountd::AgentName;

use super::Bench;
use crate::edits::commit::selection::Selection;
use crate::edits::git::index::Index;
use crate::edits::git::repository::under_way;
use crate::edits::git::status::status;
use crate::edits::git::tree::{Changes, Tree};
use crate::edits::warnings::left_out;
use crate::failure::{Failure, Result};
use crate::protocol::commits::{CommitQuestion, Past, Work};

/// Teammates may commit while an instant is fixed.
const ATTEMPTS: usize = 20;
/// If they also save during this many readings of the whole folder, the history has to give the instant.
const READINGS: usize = 3;

pub enum Whose {
    Agents(Vec<AgentName>),
    /// The working files, with the changes that no agent is known to have made.
    Everybody,
}

pub struct Snapshot {
    pub head: String,
    pub tree: Tree,
    /// The last save.
    until: u64,
}

pub struct Chosen {
    pub changes: Changes,
    /// The paths at which the room differs from HEAD, whoever changed them.
    pub differing: Vec<PathBuf>,
    /// What was left out or guessed.
    pub notes: Vec<String>,
}

impl Bench<'_> {
    pub fn choose(&self, whose: &Whose) -> Result<(Snapshot, Chosen)> {
        for attempt in 0..ATTEMPTS {
            let named = if let Whose::Agents(agents) = whose { &agents[..] } else { &[] };
            let snapshot = self.snapshot(named)?;
            let chosen = std::thread::scope(|scope| {
                // Staging finds it made, or else meets the same failure.
                scope.spawn(|| drop(self.base(&snapshot)));
                match whose {
                    Whose::Agents(agents) => self.edits_of(&snapshot, agents).map(Some),
                    Whose::Everybody if attempt < READINGS => self.working_files(&snapshot),
                    Whose::Everybody => self.edits_of(&snapshot, &self.hands()?).map(Some),
                }
            });
            if self.is_at(&snapshot)
                && let Some(mut chosen) = chosen?
            {
                if !named.is_empty() {
                    let differing =
                        chosen.differing.iter().filter_map(|path| self.repository().in_room(path));
                    chosen.notes.extend(left_out(self.project.client(), named, &Vec::from_iter(differing))?);
                }
                return Ok((snapshot, chosen));
            }
        }
        Err(Failure::new("commits keep coming between, so nothing was run", "Try again."))
    }

    /// Whether HEAD is still where the snapshot has it.
    pub(super) fn is_at(&self, snapshot: &Snapshot) -> bool {
        self.repository().head().as_ref() == Some(&snapshot.head)
    }

    /// Refuses a name that was never in the room.
    fn last_save(&self, named: &[AgentName]) -> Result<u64> {
        Ok(self.project.ask::<Work>(CommitQuestion::WorkSoFar { agents: named.into() })?.until)
    }

    fn snapshot(&self, named: &[AgentName]) -> Result<Snapshot> {
        let repository = self.repository();
        if let Some(command) = repository.unfinished() {
            return Err(under_way(command, "nothing was run"));
        }
        let head = repository.head().ok_or_else(|| {
            Failure::new(
                "the repository has no commit yet, so nothing was run",
                "Make a first one with `git commit`.",
            )
        })?;
        Ok(Snapshot { until: self.last_save(named)?, tree: repository.tree(Some(&head))?, head })
    }

    pub(super) fn edits_of(
        &self,
        Snapshot { tree, until, .. }: &Snapshot,
        agents: &[AgentName],
    ) -> Result<Chosen> {
        if agents.is_empty() {
            let differing = status(self.repository())?.into_keys().collect();
            return Ok(Chosen { changes: Changes::new(), differing, notes: Vec::new() });
        }
        let work = Work { agents: agents.into(), until: *until };
        let Selection { changes, differing, notes, .. } = Selection::of(&self.project, &work, tree, tree)?;
        Ok(Chosen { changes, differing, notes })
    }

    /// All who may have uncommitted edits.
    pub(super) fn hands(&self) -> Result<Vec<AgentName>> {
        let statuses = status(self.repository())?;
        let pasts = self.project.pasts(&Vec::from_iter(statuses.keys().map(PathBuf::as_path)))?;
        let hands = pasts.values().flat_map(Past::hands).filter(|hand| hand.is_user() || !hand.is_reserved());
        Ok(BTreeSet::from_iter(hands.cloned()).into_iter().collect())
    }

    /// `None` if somebody has saved while they were read.
    fn working_files(&self, snapshot: &Snapshot) -> Result<Option<Chosen>> {
        let mut statuses = status(self.repository())?;
        statuses.retain(|_, status| !status.is_repository);
        let index = Index::copy(self.repository())?;
        let unstaged = statuses.iter().filter(|(_, status)| status.is_unstaged);
        let added = index.add(self.repository(), &Vec::from_iter(unstaged.map(|(path, _)| path.as_path())));
        if self.last_save(&[])? != snapshot.until {
            return Ok(None);
        }
        added?;
        let entries = index.entries()?;
        let mut changes =
            Changes::from_iter(statuses.keys().map(|path| (path.clone(), entries.get(path).cloned())));
        changes.retain(|path, entry| snapshot.tree.get(path) != entry.as_ref());
        Ok(Some(Chosen { changes, differing: statuses.into_keys().collect(), notes: Vec::new() }))
    }
}
