//! The events whose conflicts are open. The filesystem keeps those; the room adds their numbers.

use mountd::{AgentName, ConflictsOf, Content, InForce, OpenConflict, Overlap, Resolution};
use serde::{Deserialize, Serialize};

use super::Room;
use crate::event::{Event, Kind, Seq};
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::text::{listed, quoted};

/// How many of the latest overlaps are searched for those of an earlier release.
const OLD_OVERLAPS_CHECKED: usize = 200;

/// The open conflicts that an event stands for.
pub struct Disputed {
    pub which: ConflictsOf,
    /// An `overlap`, a `broken_merge` or both. There is at least one.
    pub events: Vec<Event>,
}

/// What `resolve` did.
#[derive(Serialize, Deserialize)]
pub struct Resolved {
    /// The event of the conflict.
    pub event: Seq,
    pub path: RoomPath,
    /// `None` for both.
    pub kept: Option<AgentName>,
    pub deleted: Vec<RoomPath>,
    /// The lines from which later edits had to give way.
    pub overruled: Vec<usize>,
    /// The names that the file now defines twice.
    pub duplicates: Vec<String>,
    /// The last event before it.
    pub before: Seq,
}

impl Room {
    /// Newest first, each with the name that its file has now and only its open places.
    pub(super) fn open_conflicts(&self) -> Result<Vec<Event>> {
        let mut open = self.files.conflicts()?;
        // The events of a save that has just been made may not be logged yet.
        open.retain(|conflict| conflict.change <= self.end.change);
        let mut events = Vec::new();
        for of_save in open.chunk_by(|a, b| a.change == b.change) {
            let of_events = self.events_of(of_save[0].change)?.into_iter();
            events.extend(of_events.filter_map(|event| as_it_stands(event, of_save)));
        }
        Ok(events)
    }

    /// An earlier release kept no conflicts. Its overlaps are open until their doubled lines change.
    pub(super) fn recall_old_overlaps(&mut self) -> Result<()> {
        self.old_overlaps = self.log.latest("overlap", OLD_OVERLAPS_CHECKED)?;
        self.old_overlaps.retain(|event| event.kind.places().iter().any(|place| place.in_force.is_none()));
        Ok(())
    }

    pub(super) fn open_old_overlaps(&self) -> Result<Vec<Event>> {
        let mut open = Vec::new();
        for event in &self.old_overlaps {
            let Some(path) = &event.path else { continue };
            if self.log.is_repaired(event.seq)? {
                continue;
            }
            let path = self.name_now(&self.files.renames()?, path, event.seq)?;
            let is_in = |text: &[u8], place: &Overlap| String::from_utf8_lossy(text).contains(&place.text);
            match self.files.content(&path)? {
                Content::Text(text)
                    if event.kind.places().iter().any(|place| place.doubled && is_in(&text, place)) =>
                {
                    open.push(Event { path: Some(path), ..event.clone() });
                }
                _ => self.log.note_repaired(event.seq)?,
            }
        }
        Ok(open)
    }

    /// `seq` is the event of a conflict, or another event of the same save.
    pub fn disputed(&self, seq: Seq) -> Result<Disputed> {
        let change = self.change_at(seq)?;
        let given = self.log.get(seq)?.filter(|event| event.kind.is_about_a_change());
        let is_broken = match given.as_ref().map(|event| &event.kind) {
            Some(Kind::Overlap { .. }) => Some(false),
            Some(Kind::BrokenMerge { .. }) => Some(true),
            _ => None,
        };
        let mut of_save = Vec::new();
        if given.is_some() {
            of_save.extend(self.events_of(change)?.into_iter().map(|event| event.seq));
        }
        let mut events = self.open_conflicts()?;
        events.retain(
            |event| if is_broken.is_some() { event.seq == seq } else { of_save.contains(&event.seq) },
        );
        if events.is_empty() {
            return Err(self.why_undisputed(seq, is_broken.is_some())?);
        }
        Ok(Disputed { which: ConflictsOf { change, is_broken }, events })
    }

    fn why_undisputed(&self, seq: Seq, is_conflict: bool) -> Result<Failure> {
        let is_listed = |events: &[Event]| events.iter().any(|event| event.seq == seq);
        if is_listed(&self.broken_merges) || is_listed(&self.open_old_overlaps()?) {
            return Ok(Failure::new(
                format!("the merge of event {seq} set nothing aside, so there is no version to choose"),
                format!("Edit the file, or run `agentroom dismiss {seq}`."),
            ));
        }
        let cause = if is_conflict {
            format!("the conflict of event {seq} is settled already")
        } else {
            format!("event {seq} has no open conflict")
        };
        Ok(Failure::new(cause, "`agentroom status` lists the open ones."))
    }

    pub fn note_resolved(
        &mut self,
        by: &AgentName,
        disputed: &Disputed,
        kept: Option<AgentName>,
        resolution: Resolution,
        before: Seq,
    ) -> Result<Resolved> {
        self.catch_up()?;
        let path = RoomPath::new(&resolution.path);
        let resolved = |conflict: &Event| {
            let kind = Kind::Resolve { event: conflict.seq, between: conflict.parties(), kept: kept.clone() };
            Event::now(by, Some(&path), kind)
        };
        self.record(disputed.events.iter().map(resolved).collect())?;
        Ok(Resolved {
            event: disputed.events[0].seq,
            path,
            kept,
            deleted: resolution.deleted.iter().map(|path| RoomPath::new(path)).collect(),
            overruled: resolution.overruled,
            duplicates: resolution.duplicates,
            before,
        })
    }
}

impl Disputed {
    /// Whose version `name` asks for, and that agent's name as the room spells it.
    pub fn side_of(&self, name: &str) -> Result<(InForce, AgentName)> {
        let Event { seq, agent: later, .. } = &self.events[0];
        let mut parties: Vec<AgentName> = self.events.iter().flat_map(Event::parties).collect();
        parties.sort();
        parties.dedup();
        let exact = parties.iter().find(|party| party.as_str() == name);
        match exact.or_else(|| parties.iter().find(|party| party.as_str().eq_ignore_ascii_case(name))) {
            Some(party) if party == later => Ok((InForce::Later, party.clone())),
            Some(party) => Ok((InForce::Earlier, party.clone())),
            // Both versions may be one agent's, from two of its subagents.
            None if name == "earlier" => {
                Ok((InForce::Earlier, parties.iter().find(|party| *party != later).unwrap_or(later).clone()))
            }
            None if name == "later" => Ok((InForce::Later, later.clone())),
            None => Err(Failure::new(
                format!("{} has no version in the conflict of event {seq}", quoted(name)),
                format!("Keep that of one of {}, or both.", listed(&parties, 8)),
            )),
        }
    }
}

/// The event of a save's conflicts as they are now, if any of its own is open.
fn as_it_stands(mut event: Event, of_save: &[OpenConflict]) -> Option<Event> {
    let is_broken = matches!(event.kind, Kind::BrokenMerge { .. });
    let own: Vec<&OpenConflict> = of_save.iter().filter(|conflict| conflict.is_broken == is_broken).collect();
    let first = own.first()?;
    let open = |places: &[Overlap]| {
        let with_its_line = |conflict: &&OpenConflict| {
            let mut place = places.get(conflict.place?)?.clone();
            // The comment follows the lines wherever they go.
            place.comment_line =
                place.comment_line.map(|line| (line + conflict.line).saturating_sub(place.line));
            place.line = conflict.line;
            Some(place)
        };
        own.iter().filter_map(with_its_line).collect()
    };
    match &mut event.kind {
        Kind::Overlap { places, .. } => *places = open(places),
        Kind::BrokenMerge { places, line, .. } if !places.is_empty() => {
            *places = open(places);
            *line = first.line;
        }
        _ => return None,
    }
    Some(Event { path: Some(RoomPath::new(&first.path)), ..event })
}
