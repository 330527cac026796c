//! Follows a room's log, and adds what the page could not work out without repeating the room's rules.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::need::Need;
use super::source::Source;
use crate::board::{Board, Task};
use crate::event::{Event, Id, Kind, Seq, TaskStatus};
use crate::failure::Result;
use crate::path::RoomPath;
use crate::room::{LogPage, State};

/// A task can get stuck without any event.
const STATE_LIFE: Duration = Duration::from_millis(750);
/// The page's tree shows no more files than this.
const MOST_MOVED_FILES: usize = 200;
const MOST_RENAMES_LISTED: usize = 1000;

/// An event as the page gets it.
#[derive(Serialize, Deserialize)]
pub struct Item {
    #[serde(flatten)]
    pub event: Event,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    standing: Option<Standing>,
    /// The tasks that the event gives a fault, or with `None` rids of one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    faults: BTreeMap<Id, Option<String>>,
    /// Of a rename: its files by their new names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moved: Vec<RoomPath>,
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
    here: HashSet<AgentName>,
    /// The places of the renames whose files are still to be listed.
    unlisted: Vec<usize>,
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
        if is_last {
            self.list_moved_files(source.top());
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
        let faults = self.faults_after(&event);
        if matches!(event.kind, Kind::Rename { .. }) {
            self.unlisted.push(self.items.len());
        }
        self.items.push(Item { detail: event.kind.detail(), event, standing, faults, moved: Vec::new() });
    }

    fn faults_after(&mut self, event: &Event) -> BTreeMap<Id, Option<String>> {
        match event.kind {
            Kind::Join => self.here.insert(event.agent.clone()),
            Kind::Leave => self.here.remove(&event.agent),
            Kind::Board(_) => false,
            _ => return BTreeMap::new(),
        };
        let Some(board) = &self.board else { return BTreeMap::new() };
        let concerned: Vec<&Task> = match &event.task {
            Some(id) => Vec::from_iter(board.tasks.get(id)),
            None => board.tasks.iter().filter(|task| task.owner.as_ref() == Some(&event.agent)).collect(),
        };
        let is_here = |name: &AgentName| name.is_user() || self.here.contains(name);
        let fault = |task: &Task| task.evident_fault(is_here).map(|fault| format!("{fault}."));
        concerned.into_iter().map(|task| (task.id.clone(), fault(task))).collect()
    }

    /// The log names only a folder that was moved, so its files are looked up where it is now.
    fn list_moved_files(&mut self, top: &Path) {
        let renames = std::mem::take(&mut self.unlisted);
        let ends = |item: &Item| match (&item.event.path, &item.event.kind) {
            (Some(from), Kind::Rename { to }) => Some((from.clone(), to.clone())),
            _ => None,
        };
        let recent = &renames[renames.len().saturating_sub(MOST_RENAMES_LISTED)..];
        let moves = Vec::from_iter(recent.iter().filter_map(|&at| ends(&self.items[at])));
        for (index, (&at, (_, to))) in recent.iter().zip(&moves).enumerate() {
            let later = moves[index + 1..].iter();
            let now = later.fold(to.clone(), |name, (from, to)| name.moved(from, to).unwrap_or(name));
            let found = ignore::WalkBuilder::new(top.join(&now)).hidden(false).build().flatten();
            let files = found.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
            let names =
                files.filter_map(|entry| RoomPath::new(entry.path().strip_prefix(top).ok()?).moved(&now, to));
            self.items[at].moved = names.take(MOST_MOVED_FILES).collect();
        }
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

    pub fn forget_state(&mut self) {
        self.state = None;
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
