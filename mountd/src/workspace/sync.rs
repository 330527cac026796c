//! What it takes for a save to survive a power cut.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use super::Workspace;
use super::draft::DraftId;
use crate::clock::Moment;
use crate::error::Result;

/// By then the system has written a file back by itself, and a synced one is like any other.
const WRITEBACK: Duration = Duration::from_secs(60);

impl Workspace {
    /// The open files whose sync makes the last save of `path` survive a power cut.
    pub fn files_to_sync(&self, path: &Path) -> Vec<File> {
        let file_and_folder = [Some(path), path.parent()].into_iter().flatten();
        let opened = file_and_folder.map(|path| self.folder.open_to_read(path));
        opened.chain([self.store().log_file()]).flatten().collect()
    }

    /// Leaves an unfinished draft for the next mount to save, and returns the files whose sync makes
    /// that survive a power cut.
    pub fn secure(&mut self, id: DraftId) -> Result<Vec<File>> {
        self.flush(id)?;
        let draft = self.draft(id)?;
        let mut files = vec![draft.file().try_clone()?, self.draft_files.open_folder()?];
        if let Some(path) = draft.path() {
            files.extend(self.files_to_sync(path));
        }
        Ok(files)
    }

    /// A program is syncing the file at `path`. A merged result that takes its place is then synced too.
    pub fn note_synced(&mut self, path: &Path) {
        self.synced.insert(path.into(), self.host.now());
    }

    /// A temporary file is synced before it gets its name.
    pub(super) fn move_sync(&mut self, from: &Path, to: &Path) {
        if let Some(time) = self.synced.remove(from) {
            self.synced.insert(to.into(), time);
        }
    }

    pub(super) fn forget_old_syncs(&mut self, now: Moment) {
        self.synced.retain(|_, time| now.since(*time) < WRITEBACK);
    }
}
