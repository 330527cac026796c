//! Merges that broke a file, from when they are found until they are repaired.

use mountd::{Content, Merge};

use super::Room;
use crate::event::{Event, Kind};
use crate::failure::Result;
use crate::path::RoomPath;
use crate::syntax;

/// How many of the latest are checked again after a mount, which waits for their parsing.
const REMEMBERED: usize = 200;

impl Room {
    pub(super) fn check_merge(&mut self, merge: Merge) -> Result<()> {
        let Merge { change, sides, merged, has_passed_check, .. } = merge;
        if has_passed_check {
            return Ok(());
        }
        let Some(syntax::Fault { line, duplicate }) = syntax::fault_of_merge(&change.path, &sides, &merged)
        else {
            return Ok(());
        };
        let kind =
            Kind::BrokenMerge { with: change.findings.merged_with, line, duplicate, places: Vec::new() };
        let event = Event::now(&change.agent, Some(&RoomPath::new(&change.path)), kind);
        self.record(vec![event.clone()])?;
        self.broken_merges.insert(0, Event { seq: self.end.seq, ..event });
        Ok(())
    }

    pub(super) fn recall_broken_merges(&mut self) -> Result<()> {
        for event in self.latest_renamed("broken_merge", REMEMBERED)? {
            if event.kind.places().is_empty() && !self.log.is_repaired(event.seq)? {
                self.keep_if_broken(event)?;
            }
        }
        Ok(())
    }

    /// A repair is stored, so that a later fault in the file does not bring the merge back.
    fn keep_if_broken(&mut self, event: Event) -> Result<()> {
        let seq = event.seq;
        let Some(event) = self.if_still_broken(event) else { return self.log.note_repaired(seq) };
        self.broken_merges.push(event);
        Ok(())
    }

    /// To be called when `path` has changed, or was renamed.
    pub(super) fn review_broken_merges(
        &mut self,
        path: &RoomPath,
        renamed_to: Option<&RoomPath>,
    ) -> Result<()> {
        for mut event in std::mem::take(&mut self.broken_merges) {
            if let (Some(broken), Some(to)) = (&event.path, renamed_to)
                && let Some(moved) = broken.moved(path, to)
            {
                event.path = Some(moved);
            }
            if event.path.as_ref() == Some(path) {
                self.keep_if_broken(event)?;
            } else {
                self.broken_merges.push(event);
            }
        }
        Ok(())
    }

    fn if_still_broken(&self, mut event: Event) -> Option<Event> {
        let (Some(path), Kind::BrokenMerge { line, duplicate, .. }) = (&event.path, &mut event.kind) else {
            return None;
        };
        // A rename that the room has yet to take has left nothing at the path, so the history is asked.
        let Some(Content::Text(text)) = self.files.content_after(path, self.end.change).ok()? else {
            return None;
        };
        let now = syntax::line_of_fault(path.as_ref(), &text, duplicate.as_deref())?;
        // A parser that blames the top has only found that the file is not whole.
        if now > 1 {
            *line = now;
        }
        Some(event)
    }
}
