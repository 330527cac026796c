//! The user's saves that were merged against what they may have meant.

use super::Room;
use crate::event::{Event, Kind};
use crate::failure::{Failure, Result};
use crate::path::RoomPath;

/// How many of the user's latest merges are looked at. The page asks at each poll.
const MERGES_CHECKED: usize = 50;

impl Room {
    /// Those after which the user has not saved the file, newest first, under its present name.
    pub(super) fn kept_against_user(&self) -> Result<Vec<Event>> {
        let user = "user".parse().map_err(Failure::internal)?;
        let mut merges = self.log.latest_by(&user, "merge", MERGES_CHECKED)?;
        merges.retain(
            |event| matches!(&event.kind, Kind::Merge { kept_against, .. } if !kept_against.is_empty()),
        );
        let mut open = Vec::new();
        for event in merges {
            let Some(path) = &event.path else { continue };
            let now = self.name_now(&self.files.renames()?, path, event.seq)?;
            let is_over_at = |path: &RoomPath| self.log.is_saved_or_deleted(&user, path, event.seq);
            if !is_over_at(path)? && !is_over_at(&now)? {
                open.push(Event { path: Some(now), ..event });
            }
        }
        Ok(open)
    }
}
