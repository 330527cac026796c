//! Notes what commits need beside the versions: what each one took, and who changed a mode.

use std::path::Path;

use super::History;
use super::record::command_of;
use super::store::CommitRow;
use crate::error::Result;
use crate::identity::Caller;

impl History {
    /// There is a row for each agent of the commit.
    pub fn note_commit(&self, rows: &[CommitRow]) -> Result<()> {
        self.store.atomically(|| rows.iter().try_for_each(|row| self.store.add_commit(row)))
    }

    pub fn note_mode_change(&self, path: &Path, by: Caller, is_executable: bool) -> Result<()> {
        // git and `restore` only put back a mode that somebody else chose.
        if command_of(by).is_some() {
            return Ok(());
        }
        self.store.put_mode_change(path, by.agent, is_executable)
    }
}
