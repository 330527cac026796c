//! Reading the past: events, and files as they were.

use mountd::Content;

use super::{Event, Kind, Room, RoomPath};
use crate::failure::{Failure, Result};

const PAGE: usize = 2000;
/// How many of the latest renames a path is followed through.
const RENAMES_FOLLOWED: usize = 10_000;

impl Room {
    /// A page of the events after `seq`, and the last event that was looked at. With a path, only
    /// those at or below it, also under its earlier names.
    pub fn events_after(&self, seq: u64, path: Option<&RoomPath>) -> Result<(Vec<Event>, u64)> {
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
        Ok((events, through))
    }

    pub fn last_seq(&self) -> u64 {
        self.end.seq
    }

    /// The path and the names that it had before, each with the last event at which it had it.
    fn earlier_names(&self, path: &RoomPath) -> Result<Vec<(RoomPath, u64)>> {
        let mut names = vec![(path.clone(), u64::MAX)];
        for (seq, from, to) in self.renames()? {
            let earlier = names.last().and_then(|(name, _)| name.moved(&to, &from));
            names.extend(earlier.map(|name| (name, seq)));
        }
        Ok(names)
    }

    /// What the file that was at `path` at the given event is called now.
    pub(super) fn later_name(&self, path: &RoomPath, then: u64) -> Result<RoomPath> {
        let renames = self.renames()?.into_iter().rev().filter(|&(seq, ..)| seq > then);
        Ok(renames.fold(path.clone(), |name, (_, from, to)| name.moved(&from, &to).unwrap_or(name)))
    }

    /// Newest first.
    fn renames(&self) -> Result<Vec<(u64, RoomPath, RoomPath)>> {
        let parts = |event: Event| match event.kind {
            Kind::Rename { to } => Some((event.seq, event.path?, to)),
            _ => None,
        };
        Ok(self.log.latest("rename", RENAMES_FOLLOWED)?.into_iter().filter_map(parts).collect())
    }

    /// The file as it stood after an event, or before all events for 0.
    pub fn file_at(&self, path: &RoomPath, seq: u64) -> Result<Vec<u8>> {
        let see_log = || format!("`agentroom log {}` lists its events.", path.as_argument());
        if seq > self.end.seq {
            return Err(Failure::new(
                format!("there is no event {seq}: the last is {}", self.end.seq),
                see_log(),
            ));
        }
        match self.files.content_after(path.as_ref(), self.log.change_at(seq)?)? {
            Some(Content::Text(bytes) | Content::Blob(bytes)) => Ok(bytes),
            Some(Content::Absent) => {
                Err(Failure::new(format!("there was no file {path} at event {seq}"), see_log()))
            }
            Some(_) => Err(Failure::new(
                format!("{path} was too large to keep, or unreadable, at event {seq}"),
                see_log(),
            )),
            None => Err(Failure::new(
                format!("{path} is ignored, so it has no history"),
                "A `!` line in .gitignore gives it one.",
            )),
        }
    }
}
