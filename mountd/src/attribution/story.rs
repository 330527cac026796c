//! The versions of one file, with the author of each character.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::agent::{AgentId, AgentName};
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::history::content::Form;
use crate::merge::{Hunk, Replay, Teller};

const MOST_VERSIONS: usize = 500;
/// Each version is read whole, so a long file gets fewer.
const MOST_BYTES_READ: usize = 32 << 20;

/// A file after one of its saves.
#[derive(Debug)]
#[non_exhaustive]
pub struct Chapter {
    /// The number of the change, or 0 for the file as its history found it.
    pub change: u64,
    /// Only text has lines.
    pub shape: Shape,
    /// From the chapter before, or from nothing. Text that no agent wrote has no author.
    pub hunks: Vec<Hunk<Option<AgentName>>>,
}

/// What there was at a path.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// Text that merges.
    Text,
    /// No file.
    Absent,
    /// Binary data, a long text or a link.
    Other,
}

impl Filesystem {
    /// The last versions of the file that a change saved or deleted, up to that change, and how
    /// many earlier ones are left out. There are none if the history has dropped that change.
    pub fn story(&self, change: u64) -> Result<(Vec<Chapter>, usize)> {
        let mut log = self.with(|workspace| {
            let store = workspace.store();
            store
                .file_of_change(crate::numbers::ChangeNumber::new(change))?
                .map_or(Ok(Vec::new()), |file| store.log(file))
        })?;
        log.truncate(
            log.iter().position(|(revision, _)| revision.change.get() == change).map_or(0, |at| at + 1),
        );
        // A save that changed nothing is no version.
        let is_told = |index: &usize| *index == 0 || log[*index].0.change.get() > 0;
        let versions: Vec<usize> = (0..log.len()).filter(is_told).collect();

        let mut replay = Replay::new();
        log.iter().try_for_each(|(_, entry)| replay.skip(entry))?;
        let most = (MOST_BYTES_READ / replay.text().len().max(1)).clamp(2, MOST_VERSIONS);
        let (left_out, told) = versions.split_at(versions.len().saturating_sub(most));

        let mut names = HashMap::new();
        let mut name = |agent: AgentId| {
            let look_up = || self.with(|workspace| workspace.roster().name(agent));
            names.entry(agent).or_insert_with(look_up).clone().filter(|_| agent.is_teammate_of(AgentId::ROOM))
        };
        let (mut replay, mut teller, mut chapters) = (Replay::new(), Teller::default(), Vec::new());
        for (index, (revision, entry)) in log.iter().enumerate() {
            replay.skip(entry)?;
            if told.binary_search(&index).is_ok() {
                let (shape, text) = match revision.form {
                    Form::Text => (Shape::Text, replay.text()),
                    Form::Absent => (Shape::Absent, Default::default()),
                    _ => (Shape::Other, Default::default()),
                };
                let hunks = teller.hunks_to(&text, &mut name);
                chapters.push(Chapter { change: revision.change.get(), shape, hunks });
            }
        }
        Ok((chapters, left_out.len()))
    }
}
