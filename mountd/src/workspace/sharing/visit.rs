//! Where a guest stands: in the home's log, and with the paths of which it lacks the news.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::messages::Position;
use crate::agent::{AgentId, AgentName};
use crate::error::Result;
use crate::identity::Caller;
use crate::workspace::Workspace;

const MOST_ASKED_AT_ONCE: usize = 2000;
const MOST_NAMED: u32 = 20;

#[derive(Default)]
pub struct Visit {
    /// `None` until the home has said where its log stands.
    pub position: Option<Position>,
    to_ask: BTreeSet<PathBuf>,
    asked: BTreeSet<PathBuf>,
    /// What the home has, and cannot be put here, with the reason.
    pub missing: BTreeMap<PathBuf, String>,
    /// Folders that were removed while the deletes of their files still wait to be recorded.
    pub emptied: BTreeMap<PathBuf, Caller>,
    /// A file that came in a batch, or else the top of the project.
    pub last_filled: PathBuf,
    /// How far each agent's looks have been sent.
    pub marks: HashMap<AgentId, i64>,
}

/// What separates a guest's files from the home's.
#[derive(Clone, Debug, Default)]
pub struct Backlog {
    /// How many deeds the home has not confirmed, and the first of their paths.
    pub undelivered: (usize, Vec<PathBuf>),
    /// For how many paths the guest waits.
    pub awaited: usize,
    /// The files that the home has refused, each with what follows its path in a sentence.
    pub refused: Vec<(PathBuf, String)>,
    /// Likewise, the home's files that are not here.
    pub missing: Vec<(PathBuf, String)>,
}

impl Visit {
    pub fn want(&mut self, path: &Path) {
        if !self.asked.contains(path) {
            self.to_ask.insert(path.into());
        }
    }

    /// Returns whether it was wanted.
    pub fn note_heard(&mut self, path: &Path) -> bool {
        self.missing.remove(path);
        self.asked.remove(path) | self.to_ask.remove(path)
    }

    pub fn awaited(&self) -> usize {
        self.to_ask.len() + self.asked.len()
    }

    /// Updates were missed, so everything is compared.
    pub fn start_over(&mut self, position: Position) {
        self.position = Some(position);
        self.asked.clear();
        self.to_ask = BTreeSet::from([PathBuf::new()]);
        self.missing.clear();
    }
}

impl Workspace {
    /// The files that are here count as the home's, and so give way to those.
    pub fn begin_visit(&mut self) -> Result<()> {
        for path in self.shared_files(Path::new(""))? {
            self.track(&path)?;
        }
        self.history.note_visit(false)
    }

    /// Batches take the place of the first comparison. No update may be taken until `end_filling`.
    pub fn begin_filling(&mut self) {
        self.sharing.visit.to_ask.clear();
    }

    /// The answer to one more question comes after all that the log has gained meanwhile, and completes the visit.
    pub fn end_filling(&mut self, is_whole: bool) -> Result<()> {
        self.record_unfinished_filling()?;
        let last = std::mem::take(&mut self.sharing.visit.last_filled);
        self.sharing.visit.want(if is_whole { &last } else { Path::new("") });
        Ok(())
    }

    pub fn end_visit(&mut self) -> Result<()> {
        self.sharing.visit = Visit::default();
        self.history.set_names_taken_elsewhere(Vec::new());
        self.history.end_visit()
    }

    pub fn followed(&self) -> Option<Position> {
        self.sharing.visit.position
    }

    pub fn follow_from(&mut self, position: Position) {
        self.sharing.visit.start_over(position);
        self.history.ring();
    }

    pub fn set_names_taken_elsewhere(&mut self, names: Vec<AgentName>) {
        self.history.set_names_taken_elsewhere(names);
    }

    /// The paths to ask the home for. They count as asked from here on.
    pub fn take_asks(&mut self) -> Result<Vec<OsString>> {
        let mut asks = Vec::new();
        for path in &self.sharing.visit.to_ask {
            if asks.len() == MOST_ASKED_AT_ONCE {
                break;
            }
            if !self.is_held(path)? {
                asks.push(path.clone());
            }
        }
        for path in &asks {
            self.sharing.visit.to_ask.remove(path);
            self.sharing.visit.asked.insert(path.clone());
        }
        Ok(asks.into_iter().map(OsString::from).collect())
    }

    /// The home may not have got the question.
    pub fn ask_again(&mut self) {
        let visit = &mut self.sharing.visit;
        visit.to_ask.append(&mut visit.asked);
    }

    /// What stood in their way may be gone.
    pub fn retry_missing(&mut self) {
        for path in Vec::from_iter(self.sharing.visit.missing.keys().cloned()) {
            self.sharing.visit.want(&path);
        }
    }

    /// Whether what the home says of `path` may lack something that was done here.
    pub(super) fn is_held(&self, path: &Path) -> Result<bool> {
        let is_emptied = path.ancestors().any(|above| self.sharing.visit.emptied.contains_key(above));
        Ok(is_emptied || self.is_under_way(path) || self.store().has_deed_at(path)?)
    }

    pub fn backlog(&self) -> Result<Backlog> {
        let visit = &self.sharing.visit;
        Ok(Backlog {
            undelivered: (self.store().count_deeds()?, self.store().paths_with_deeds(MOST_NAMED)?),
            awaited: visit.awaited(),
            refused: self.store().refusals()?,
            missing: visit.missing.clone().into_iter().collect(),
        })
    }
}
