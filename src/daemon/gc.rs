//! Keeps the history within its limit.

use std::time::Duration;

use super::Daemon;
use super::commits::Commits;
use crate::failure::Result;
use crate::path::RoomPath;
use crate::protocol::Collected;

/// Saves in this time add little to a limit of gigabytes.
const CHECK_INTERVAL: Duration = Duration::from_secs(5);
/// What cannot be dropped may itself be near or past the limit. The next try then waits until the
/// history has grown by one in this many parts of the limit.
const PARTS: u64 = 8;

impl Daemon {
    /// Does what `gc` asks for. That tells the user of all evictions so far, so they need nobody any more.
    pub(super) fn collect(&self, keep: Duration) -> Result<Collected> {
        let bytes_before = self.files.history_size()?;
        let versions = self.trim(keep)?;
        Ok(Collected {
            versions,
            bytes_before,
            bytes: self.files.history_size()?,
            limit: self.settings.history_limit,
            evicted: self.files.take_evicted()?.iter().map(|path| RoomPath::new(path)).collect(),
        })
    }

    fn trim(&self, keep: Duration) -> Result<usize> {
        // A loss that has been reckoned needs no old version.
        self.reckon_losses()?;
        let commits = Commits::of_project(&self.label.project);
        Ok(self.files.trim(keep, self.settings.history_limit, |path| commits.of_path(path))?)
    }

    pub(super) fn keep_within_limit(&self) {
        let limit = self.settings.history_limit;
        let mut left = 0;
        loop {
            std::thread::sleep(CHECK_INTERVAL);
            let Ok(size) = self.files.history_size() else { continue };
            left = size.min(left);
            if size > limit.max(left + limit / PARTS) {
                match self.trim(Duration::MAX) {
                    Ok(_) => left = self.files.history_size().unwrap_or(size),
                    Err(failure) => tracing::error!("the history is past its limit: {failure}"),
                }
            }
        }
    }
}
