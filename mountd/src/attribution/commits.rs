//! The record of what each commit by agent took.

use serde::{Deserialize, Serialize};

use crate::agent::AgentName;
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::history::CommitRow;
use crate::numbers::ChangeNumber;

/// A commit that took all that some agents had done up to some change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Taken {
    /// Its hash.
    pub commit: String,
    /// The branch of their own on which it was made. `None` for a commit on HEAD.
    pub branch: Option<String>,
    /// Whose work it took.
    pub agents: Vec<AgentName>,
    /// The number of that change.
    pub until: u64,
}

impl Filesystem {
    /// The number of the latest change.
    pub fn latest_change(&self) -> Result<u64> {
        Ok(self.with(|workspace| workspace.store().latest_change())?.get())
    }

    /// Notes what a commit took, so that a later share need not search for it.
    pub fn record_commit(&self, taken: &Taken) -> Result<()> {
        let row = |agent| CommitRow {
            hash: taken.commit.clone(),
            branch: taken.branch.clone(),
            agent,
            until: ChangeNumber::new(taken.until),
        };
        let rows = Vec::from_iter(self.ids_of(&taken.agents)?.into_iter().map(row));
        self.with(|workspace| workspace.history().note_commit(&rows))
    }

    /// The latest commits that were recorded, oldest first.
    pub fn recorded_commits(&self) -> Result<Vec<Taken>> {
        let rows = self.with(|workspace| workspace.store().commits())?;
        let taken = |rows: &[CommitRow]| Taken {
            commit: rows[0].hash.clone(),
            branch: rows[0].branch.clone(),
            agents: self.names_of(rows.iter().map(|row| row.agent).collect()),
            until: rows[0].until.get(),
        };
        Ok(rows.chunk_by(|a, b| a.hash == b.hash).map(taken).collect())
    }
}
