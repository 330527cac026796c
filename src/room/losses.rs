//! Uncommitted work that is missing, under the numbers of the events that removed it.

use std::collections::BTreeSet;

use mountd::{AgentName, Gone};
use serde::{Deserialize, Serialize};

use super::Room;
use crate::event::{Kind, Seq};
use crate::failure::Result;
use crate::path::RoomPath;

/// What one save or one command removed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Loss {
    /// One of its events. Each stands for all.
    pub seq: Seq,
    pub agent: AgentName,
    pub git: Option<String>,
    pub files: Vec<LostFile>,
}

/// [`mountd::LostFile`] describes the fields.
#[derive(Clone, Serialize, Deserialize)]
pub struct LostFile {
    pub path: RoomPath,
    pub gone: Gone,
    pub victims: Vec<AgentName>,
    pub lines: usize,
    pub deletions: usize,
    pub sample: Vec<String>,
}

impl Room {
    /// Newest first.
    pub fn losses(&self) -> Result<Vec<Loss>> {
        self.losses_between(Seq::START, self.end.seq)
    }

    /// Those of which a part came about after one event, and by another.
    pub fn losses_between(&self, after: Seq, through: Seq) -> Result<Vec<Loss>> {
        let changes = self.log.change_at(after)? + 1..=self.log.change_at(through)?;
        let mut losses = Vec::new();
        for loss in self.files.losses()? {
            if !loss.files.iter().any(|file| changes.contains(&file.change)) {
                continue;
            }
            let events = self.events_of(loss.change)?;
            let overwrite = events.iter().find(|event| matches!(event.kind, Kind::Overwrite { .. }));
            let Some(event) = overwrite.or(events.first()) else { continue };
            let files = loss.files.into_iter().map(LostFile::from).collect();
            losses.push(Loss { seq: event.seq, agent: loss.agent, git: loss.git, files });
        }
        Ok(losses)
    }
}

impl Loss {
    pub fn victims(&self) -> Vec<&AgentName> {
        Vec::from_iter(BTreeSet::from_iter(self.files.iter().flat_map(|file| &file.victims)))
    }

    pub fn paths(&self) -> Vec<&RoomPath> {
        Vec::from_iter(BTreeSet::from_iter(self.files.iter().map(|file| &file.path)))
    }

    /// The command that brings it back.
    pub fn command(&self) -> String {
        format!("agentroom restore --lost {}", self.seq)
    }
}

impl From<mountd::LostFile> for LostFile {
    fn from(file: mountd::LostFile) -> Self {
        let mountd::LostFile { path, gone, victims, lines, deletions, sample, .. } = file;
        Self { path: RoomPath::new(&path), gone, victims, lines, deletions, sample }
    }
}
