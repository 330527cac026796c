//! Follows a room's log, and adds what the page could not work out without repeating the room's rules.

use std::time::{Duration, Instant};

use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::need::Need;
use super::source::Source;
use crate::board::Board;
use crate::event::{Event, Seq, TaskStatus};
use crate::failure::Result;
use crate::room::{LogPage, State};

/// A task can get stuck without any event.
const STATE_LIFE: Duration = Duration::from_millis(750);

/// An event as the page gets it.
#[derive(Serialize, Deserialize)]
pub struct Item {
    #[serde(flatten)]
    pub event: Event,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    standing: Option<Standing>,
}

/// Where an event leaves its task.
#[derive(Serialize, Deserialize)]
struct Standing {
    status: TaskStatus,
    owner: Option<AgentName>,
}

#[derive(Default)]
pub struct Feed {
    items: Vec<Item>,
    board: Option<Board>,
    /// With the time at which it was read. A new event makes it stale.
    state: Option<(Instant, State)>,
}

impl Feed {
    /// Takes the next page of events. Returns whether that was the last.
    pub fn advance(&mut self, source: &impl Source) -> Result<bool> {
        let LogPage { events, is_last, .. } = source.events(self.last_seq())?;
        for event in events {
            self.take(event);
        }
        Ok(is_last)
    }

    pub fn catch_up(&mut self, source: &impl Source) -> Result<()> {
        while !self.advance(source)? {}
        Ok(())
    }

    fn take(&mut self, event: Event) {
        Board::advance(&mut self.board, &event);
        self.state = None;
        let task = self.board.as_ref().zip(event.task.as_ref()).and_then(|(board, id)| board.tasks.get(id));
        let standing = task.map(|task| Standing { status: task.status, owner: task.owner.clone() });
        self.items.push(Item { detail: event.kind.detail(), event, standing });
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn into_items(self) -> Vec<Item> {
        self.items
    }

    pub fn last_seq(&self) -> Seq {
        self.items.last().map_or(Seq::START, |item| item.event.seq)
    }

    pub fn after(&self, seq: Seq) -> &[Item] {
        &self.items[self.items.partition_point(|item| item.event.seq <= seq)..]
    }

    /// The room as it is, and what needs a person in it.
    pub fn present(&mut self, source: &impl Source) -> Result<(&State, Vec<Need>)> {
        let state = match self.state.take() {
            Some(fresh) if fresh.0.elapsed() < STATE_LIFE => fresh,
            _ => (Instant::now(), source.state()?),
        };
        let (_, state) = self.state.insert(state);
        Ok((state, Need::all(state)))
    }
}
