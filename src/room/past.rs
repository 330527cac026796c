//! Reading the past: events, and files as they were.

use mountd::{Content, Renames};
use serde::{Deserialize, Serialize};

use super::Room;
use crate::event::{Event, Kind};
use crate::failure::{Failure, Result};
use crate::path::RoomPath;

pub(super) const PAGE: usize = 2000;

#[derive(Serialize, Deserialize)]
pub struct LogPage {
    pub events: Vec<Event>,
    /// The last event that was looked at, whether it matched or not.
    pub through: u64,
    pub is_last: bool,
}

impl Room {
    /// A page of the events after `seq`. With a path, only those at or below it, also under its
    /// earlier names.
    pub fn events_after(&self, seq: u64, path: Option<&RoomPath>) -> Result<LogPage> {
        let mut events = self.log.after(seq, PAGE)?;
        let through = events.last().map_or(seq, |event| event.seq);
        if let Some(path) = path.filter(|_| !events.is_empty()) {
            let names = self.earlier_names(path)?;
            events.retain(|event| {
                let target = if let Kind::Rename { to } = &event.kind { Some(to) } else { None };
                let is_named = |path: &RoomPath| {
                    let is_above = |name: &RoomPath| target.is_some() && name.is_within(path);
                    names
                        .iter()
                        .any(|(name, until)| event.seq <= *until && (path.is_within(name) || is_above(name)))
                };
                event.path.iter().chain(target).any(is_named)
            });
        }
        Ok(LogPage { events, through, is_last: through >= self.end.seq })
    }

    /// The path and the names that it had before, each with the last event at which it had it.
    fn earlier_names(&self, path: &RoomPath) -> Result<Vec<(RoomPath, u64)>> {
        let mut names = vec![(path.clone(), u64::MAX)];
        for (name, rename) in self.files.renames()?.before(path.as_ref(), u64::MAX) {
            names.push((RoomPath::new(&name), self.event_of(rename.number)?));
        }
        Ok(names)
    }

    /// What the file that was at `path` at event `then` is called now.
    pub(super) fn name_now(&self, renames: &Renames, path: &RoomPath, then: u64) -> Result<RoomPath> {
        Ok(RoomPath::new(&renames.name_now(path.as_ref(), self.log.change_at(then)?)))
    }

    /// The latest events of a kind, newest first, each with the name that its file has now.
    pub(super) fn latest_renamed(&self, kind: &str, most: usize) -> Result<Vec<Event>> {
        let mut events = self.log.latest(kind, most)?;
        if !events.is_empty() {
            let renames = self.files.renames()?;
            for Event { seq, path, .. } in &mut events {
                *path = path.as_ref().map(|path| self.name_now(&renames, path, *seq)).transpose()?;
            }
        }
        Ok(events)
    }

    pub fn last_seq(&self) -> u64 {
        self.end.seq
    }

    /// The last of the filesystem's changes that had happened by an event.
    pub fn change_at(&self, seq: u64) -> Result<u64> {
        if seq > self.end.seq {
            let cause = format!("there is no event {seq}: the last is {}", self.end.seq);
            return Err(Failure::new(cause, "`agentroom log` lists the events."));
        }
        self.log.change_at(seq)
    }

    /// The first event of a change, or 0 for no change.
    pub fn event_of(&self, change: u64) -> Result<u64> {
        // Changes only rise along the log, and have no index.
        let (mut first, mut last) = (0, self.end.seq);
        while first < last {
            let middle = first.midpoint(last);
            if self.log.change_at(middle)? < change { first = middle + 1 } else { last = middle }
        }
        Ok(first)
    }

    /// The change that an event is about.
    pub fn change_of(&self, seq: u64) -> Result<u64> {
        let change = self.change_at(seq)?;
        let is_about_a_save = |event: &Event| {
            use Kind::{BrokenMerge, Delete, Merge, Overlap, Overwrite, Rename, Violation, Write};
            matches!(
                event.kind,
                Write
                    | Delete
                    | Rename { .. }
                    | Merge { .. }
                    | Overlap { .. }
                    | Overwrite { .. }
                    | Violation { .. }
                    | BrokenMerge { .. }
            )
        };
        match self
            .log
            .after(seq.saturating_sub(1), 1)?
            .pop()
            .filter(|event| event.seq == seq && is_about_a_save(event))
        {
            Some(_) => Ok(change),
            None => Err(Failure::new(
                format!("event {seq} changed no file"),
                "Give the number of a write, a delete or a rename from `agentroom log`.",
            )),
        }
    }

    /// The file as it stood after an event, or before all events for 0.
    pub fn file_at(&self, path: &RoomPath, seq: u64) -> Result<Content> {
        let see_log = || format!("`agentroom log {}` lists its events.", path.as_argument());
        match self.files.content_after(path.as_ref(), self.change_at(seq)?)? {
            Some(Content::Absent) => {
                Err(Failure::new(format!("there was no file {path} at event {seq}"), see_log()))
            }
            Some(Content::Unkept) => Err(Failure::new(
                format!("{path} was too large to keep, or unreadable, at event {seq}"),
                see_log(),
            )),
            Some(content) => Ok(content),
            None => Err(Failure::new(
                format!("{path} is ignored, so it has no history"),
                "A `!` line in .gitignore gives it one.",
            )),
        }
    }
}
