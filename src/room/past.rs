//! Reading the past: events, and files as they were.

use mountd::{Content, Renames};
use serde::{Deserialize, Serialize};

use super::Room;
use crate::event::{Event, Kind, Seq};
use crate::failure::{Failure, Result};
use crate::path::RoomPath;

/// How many events are read at once. It bounds the memory of a reader, and how long a listing
/// keeps the room locked.
const PAGE: usize = 2000;

/// What a change did, its merge, two kinds of conflict and an overwrite.
const FIRST_EVENTS: usize = 5;

#[derive(Serialize, Deserialize)]
pub struct LogPage {
    pub events: Vec<Event>,
    /// The last event that was looked at, whether it matched or not.
    pub through: Seq,
    pub is_last: bool,
}

/// A name of a file or folder, and the last event at which it had that name.
struct Name {
    path: RoomPath,
    until: Seq,
}

impl Name {
    fn is_concerned_by(&self, event: &Event) -> bool {
        let Some(path) = &event.path else { return false };
        if event.seq > self.until {
            return false;
        }
        // Renaming a folder also concerns all that lies in it.
        let is_moved = |end: &RoomPath| end.is_within(&self.path) || self.path.is_within(end);
        match &event.kind {
            Kind::Rename { to } => is_moved(path) || is_moved(to),
            _ => path.is_within(&self.path),
        }
    }
}

impl Room {
    pub fn last_seq(&self) -> Seq {
        self.end.seq
    }

    /// All events after `seq`, read a page at a time. An error is the last item.
    pub fn events_after(&self, mut seq: Seq) -> impl Iterator<Item = Result<Event>> {
        let mut page = Vec::new().into_iter();
        std::iter::from_fn(move || {
            if page.len() == 0 && seq < self.end.seq {
                match self.log.after(seq, PAGE) {
                    Ok(events) => page = events.into_iter(),
                    Err(failure) => {
                        seq = Seq::END;
                        return Some(Err(failure));
                    }
                }
            }
            let event = page.next()?;
            seq = event.seq;
            Some(Ok(event))
        })
    }

    /// A page of the events after `seq`. With a path, only those at or below it, also under its
    /// earlier names.
    pub fn page_after(&self, seq: Seq, path: Option<&RoomPath>) -> Result<LogPage> {
        let seq = seq.min(self.end.seq);
        let mut events = self.log.after(seq, PAGE)?;
        let through = events.last().map_or(seq, |event| event.seq);
        if let Some(path) = path
            && !events.is_empty()
        {
            let names = self.names_of(path)?;
            events.retain(|event| names.iter().any(|name| name.is_concerned_by(event)));
        }
        Ok(LogPage { events, through, is_last: through >= self.end.seq })
    }

    /// The path, and the names that it had before.
    fn names_of(&self, path: &RoomPath) -> Result<Vec<Name>> {
        let mut names = vec![Name { path: path.clone(), until: Seq::END }];
        for (name, rename) in self.files.renames()?.before(path.as_ref(), u64::MAX) {
            names.push(Name { path: RoomPath::new(&name), until: self.event_of(rename.number)? });
        }
        Ok(names)
    }

    /// What the file that was at `path` at event `then` is called now.
    pub fn name_now(&self, renames: &Renames, path: &RoomPath, then: Seq) -> Result<RoomPath> {
        Ok(RoomPath::new(&renames.name_now(path.as_ref(), self.log.change_at(then)?)))
    }

    /// The latest events of a kind, newest first, each with the name that its file has now.
    pub(super) fn latest_renamed(&self, kind: &str, most: usize) -> Result<Vec<Event>> {
        let mut events = self.log.latest(kind, most)?;
        if events.is_empty() {
            return Ok(events);
        }
        let renames = self.files.renames()?;
        for event in &mut events {
            if let Some(path) = &mut event.path {
                *path = self.name_now(&renames, path, event.seq)?;
            }
        }
        Ok(events)
    }

    /// The last of the filesystem's changes that had happened by an event.
    pub fn change_at(&self, seq: Seq) -> Result<u64> {
        if seq > self.end.seq {
            let cause = format!("there is no event {seq}: the last is {}", self.end.seq);
            return Err(Failure::new(cause, "`agentroom log` lists the events."));
        }
        self.log.change_at(seq)
    }

    /// The first event of a change, or the start for no change.
    pub fn event_of(&self, change: u64) -> Result<Seq> {
        // Changes only rise along the log, and have no index.
        let mut first = Seq::START;
        let mut last = self.end.seq;
        while first < last {
            let middle = Seq::new(first.get().midpoint(last.get()));
            if self.log.change_at(middle)? < change {
                first = middle.next();
            } else {
                last = middle;
            }
        }
        Ok(first)
    }

    /// The first events of a change.
    pub(super) fn events_of(&self, change: u64) -> Result<Vec<Event>> {
        let mut events = self.log.of_change(self.event_of(change)?, change, FIRST_EVENTS)?;
        events.retain(|event| event.kind.is_about_a_change());
        Ok(events)
    }

    /// The change that an event is about.
    pub fn change_of(&self, seq: Seq) -> Result<u64> {
        let change = self.change_at(seq)?;
        if self.log.get(seq)?.is_some_and(|event| event.kind.is_about_a_change()) {
            return Ok(change);
        }
        Err(Failure::new(
            format!("event {seq} changed no file"),
            "Give the number of a write, a delete or a rename from `agentroom log`.",
        ))
    }

    /// The file as it stood after an event, or before all events for the start.
    pub fn file_at(&self, path: &RoomPath, seq: Seq) -> Result<Content> {
        let see_log = || format!("`agentroom log {}` lists its events.", path.as_argument());
        match self.files.content_after(path, self.change_at(seq)?)? {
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
