//! Which saves a person should still look at: overwrites, and their own that were merged against what
//! they may have meant. The room logs them, but never calls one closed.

use std::collections::HashMap;

use mountd::AgentName;

use super::Room;
use crate::event::{Event, Kind, Seq, undo_command};
use crate::failure::{Failure, Result};
use crate::path::RoomPath;

/// The page asks for the list at each poll.
const MOST_LISTED: usize = 50;

#[derive(Default)]
pub struct Unsettled {
    /// The overwrites after which neither the removed text's author nor the user has saved the file.
    open: HashMap<RoomPath, Vec<(AgentName, Event)>>,
    /// The merge of the user's last save of a file, if it kept what they may have meant to remove.
    kept: HashMap<RoomPath, Event>,
    /// Between whom each file's last save left an overlap or a broken merge.
    parties: HashMap<RoomPath, Vec<AgentName>>,
    /// Whose text the latest save may remove, because it is a repair.
    excused: Vec<AgentName>,
    /// The last event that was taken.
    through: Seq,
}

impl Room {
    /// Newest first.
    pub fn unsettled_saves(&mut self) -> Result<Vec<Event>> {
        // The first call reads the whole log, which a room without such saves is spared.
        let user = "user".parse().map_err(Failure::internal)?;
        if self.log.latest("overwrite", 1)?.is_empty() && self.log.last_seq_by(&user, "merge")? == Seq::START
        {
            return Ok(Vec::new());
        }
        // After an error this starts over, which gives the same result.
        let mut unsettled = std::mem::take(&mut self.unsettled);
        for event in self.events_after(unsettled.through) {
            unsettled.take(&event?);
        }
        self.unsettled = unsettled;
        Ok(self.unsettled.latest().cloned().collect())
    }
}

impl Unsettled {
    pub fn take(&mut self, event @ Event { agent, .. }: &Event) {
        self.through = event.seq;
        let Some(path) = &event.path else { return };
        match &event.kind {
            Kind::Write => self.take_save(agent, path),
            Kind::Delete => {
                self.take_save(agent, path);
                self.kept.remove(path);
            }
            Kind::Merge { kept_against, .. } if agent.is_user() && !kept_against.is_empty() => {
                self.kept.insert(path.clone(), event.clone());
            }
            Kind::Overlap { with, .. } | Kind::BrokenMerge { with, .. } => {
                self.parties.insert(path.clone(), with.iter().chain([agent]).cloned().collect());
            }
            Kind::Overwrite { author, .. } if !self.excused.contains(author) => {
                self.open.entry(path.clone()).or_default().push((author.clone(), event.clone()));
            }
            Kind::Rename { to } => self.rename(path, to),
            _ => {}
        }
    }

    fn take_save(&mut self, writer: &AgentName, path: &RoomPath) {
        // Whoever repairs an overlap or a broken merge has to remove some of the other side's text.
        let parties = self.parties.remove(path).unwrap_or_default();
        let is_repair = writer.is_user() || parties.contains(writer);
        self.excused = if is_repair { parties } else { Vec::new() };
        if writer.is_user() {
            // The user has had a say on the file, and may take back an overwrite in doing so.
            let settled = self.open.remove(path).into_iter().flatten();
            self.excused.extend(settled.map(|(_, overwrite)| overwrite.agent));
            self.kept.remove(path);
        } else if let Some(open) = self.open.get_mut(path) {
            open.retain(|(author, _)| author != writer);
        }
    }

    fn rename(&mut self, from: &RoomPath, to: &RoomPath) {
        let kept: Vec<_> = self.kept.extract_if(|path, _| path.is_within(from)).collect();
        for (path, event) in kept {
            if let Some(path) = path.moved(from, to) {
                self.kept.insert(path.clone(), Event { path: Some(path), ..event });
            }
        }
        let parties: Vec<_> = self.parties.extract_if(|path, _| path.is_within(from)).collect();
        self.parties.extend(parties.into_iter().filter_map(|(path, all)| Some((path.moved(from, to)?, all))));
        let open: Vec<_> = self.open.extract_if(|path, _| path.is_within(from)).collect();
        for (author, mut event) in open.into_iter().flat_map(|(_, overwrites)| overwrites) {
            let Some(path) = event.path.and_then(|path| path.moved(from, to)) else { continue };
            // An undo finds a file by the name that it has now.
            event.kind = Kind::Overwrite { author: author.clone(), restore: undo_command(event.seq, &path) };
            event.path = Some(path.clone());
            self.open.entry(path).or_default().push((author, event));
        }
    }

    /// Newest first.
    pub fn latest(&self) -> impl Iterator<Item = &Event> {
        let overwrites = self.open.values().flatten().map(|(_, event)| event);
        let mut events: Vec<&Event> = overwrites.chain(self.kept.values()).collect();
        events.sort_by_key(|event| event.seq);
        events.into_iter().rev().take(MOST_LISTED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overwrite_follows_its_file_until_the_author_saves_that() {
        let event = |agent: &str, path, kind| Event {
            seq: Seq::new(7),
            ..Event::now(&agent.parse().unwrap(), Some(&RoomPath::decode(path)), kind)
        };
        let overwrite = Kind::Overwrite { author: "alice".parse().unwrap(), restore: String::new() };
        let mut overwrites = Unsettled::default();
        overwrites.take(&event("bob", "src/a", overwrite));
        overwrites.take(&event("bob", "src", Kind::Rename { to: RoomPath::decode("lib") }));
        assert!(overwrites.latest().next().unwrap().kind.detail().contains("restore --undo 7 lib/a"));
        overwrites.take(&event("alice", "lib/a", Kind::Write));
        assert_eq!(overwrites.latest().count(), 0);
    }
}
