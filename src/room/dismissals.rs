//! Ends an item of "Needs you" without touching a file.

use std::collections::HashSet;

use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::Room;
use crate::event::{Event, Kind, Seq};
use crate::failure::{Failure, Result};

#[derive(Serialize, Deserialize)]
pub struct Dismissed {
    /// The events whose items have ended.
    pub events: Vec<Seq>,
    /// A version that was set aside stays in its file, as a comment.
    pub leaves_comment: bool,
}

impl Room {
    pub(super) fn dismissed(&self) -> Result<HashSet<Seq>> {
        let dismissals = self.log.latest("dismiss", i32::MAX as usize)?.into_iter();
        Ok(dismissals
            .filter_map(|it| if let Kind::Dismiss { event } = it.kind { Some(event) } else { None })
            .collect())
    }

    /// `seq` is an item's own event, or another of the same save. `end_loss` ends the loss that a
    /// change is a part of, and tells whether there was one.
    pub fn dismiss(
        &mut self,
        by: &AgentName,
        seq: Seq,
        end_loss: impl Fn(u64) -> Result<bool>,
    ) -> Result<Dismissed> {
        let change = self.change_at(seq)?;
        let state = self.state()?;
        let listed = Vec::from_iter([state.overlaps, state.broken_merges, state.kept].into_iter().flatten());
        let mut items: Vec<Event> = listed.iter().filter(|item| item.seq == seq).cloned().collect();
        if items.is_empty()
            && let Some(given) = self.log.get(seq)?.filter(|event| event.kind.is_about_a_change())
        {
            if end_loss(change)? {
                items.push(given);
            } else {
                let of_save = self.events_of(change)?;
                items.extend(
                    listed.into_iter().filter(|item| of_save.iter().any(|event| event.seq == item.seq)),
                );
            }
        }
        if items.is_empty() {
            let fix = "`agentroom status` lists the items, with their numbers in their commands.";
            return Err(Failure::new(format!("event {seq} has no open item"), fix));
        }
        let dismissal = |item: &Event| Event::now(by, item.path.as_ref(), Kind::Dismiss { event: item.seq });
        self.record(items.iter().map(dismissal).collect())?;
        Ok(Dismissed {
            events: items.iter().map(|item| item.seq).collect(),
            leaves_comment: items
                .iter()
                .flat_map(|item| item.kind.places())
                .any(|place| place.comment_line.is_some()),
        })
    }
}
