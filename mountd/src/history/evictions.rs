//! The files that have lost uncommitted edits to the history's limit, until the user has been told.

use std::path::PathBuf;

use super::History;
use super::store::FileId;
use crate::error::Result;

impl History {
    pub fn note_eviction(&self, file: FileId) -> Result<()> {
        self.store.add_eviction(file)
    }

    pub fn take_evictions(&self) -> Result<Vec<PathBuf>> {
        let paths = self.store.evictions()?;
        self.store.remove_evictions()?;
        Ok(paths)
    }
}
