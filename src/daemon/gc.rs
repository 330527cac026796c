//! Keeps the history within its limit.

use std::time::Duration;

use super::Daemon;
use crate::failure::Result;
use crate::protocol::Collected;

const CHECK: Duration = Duration::from_secs(5);

impl Daemon {
    /// Drops what is older than `keep`, and down to half the limit if the history is past it.
    pub(super) fn collect(&self, keep: Duration) -> Result<Collected> {
        let (bytes_before, limit) = (self.files.history_size()?, self.settings.history_limit);
        let versions = self.files.forget(keep, if bytes_before > limit { limit / 2 } else { limit })?;
        Ok(Collected { versions, bytes_before, bytes: self.files.history_size()?, limit })
    }

    pub(super) fn keep_within_limit(&self) {
        let mut threshold = self.settings.history_limit;
        loop {
            std::thread::sleep(CHECK);
            if self.files.history_size().is_ok_and(|size| size > threshold) {
                match self.collect(Duration::MAX) {
                    // What cannot be dropped may itself be past the limit.
                    Ok(Collected { bytes, limit, .. }) => threshold = limit.max(bytes + limit / 4),
                    Err(failure) => tracing::error!("the history is past its limit: {failure}"),
                }
            }
        }
    }
}
