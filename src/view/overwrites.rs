//! Which overwrites still need a person. The room logs them, but never calls one closed.

use std::collections::HashMap;

use mountd::AgentName;

use crate::event::{Event, Kind};
use crate::path::RoomPath;

const MOST_LISTED: usize = 50;

#[derive(Default)]
pub struct Overwrites {
    /// Those after which neither the removed text's author nor the user has saved the file.
    open: HashMap<RoomPath, Vec<(AgentName, Event)>>,
    /// Between whom each file's last save left an overlap or a broken merge.
    parties: HashMap<RoomPath, Vec<AgentName>>,
    /// Whose text the latest save may remove, because it is a repair.
    excused: Vec<AgentName>,
}

impl Overwrites {
    pub fn take(&mut self, event @ Event { agent, .. }: &Event) {
        let Some(path) = &event.path else { return };
        match &event.kind {
            Kind::Write | Kind::Delete => {
                let parties = self.parties.remove(path);
                self.excused =
                    parties.filter(|all| agent.is_user() || all.contains(agent)).unwrap_or_default();
                if agent.is_user() {
                    let undone = self.open.remove(path).into_iter().flatten();
                    self.excused.extend(undone.map(|(_, overwrite)| overwrite.agent));
                } else if let Some(open) = self.open.get_mut(path) {
                    open.retain(|(author, _)| author != agent);
                }
            }
            Kind::Overlap { with, .. } | Kind::BrokenMerge { with, .. } => {
                self.parties.insert(path.clone(), with.iter().chain([agent]).cloned().collect());
            }
            Kind::Overwrite { author, .. } if !self.excused.contains(author) => {
                self.open.entry(path.clone()).or_default().push((author.clone(), event.clone()));
            }
            _ => {}
        }
    }

    /// Newest first.
    pub fn latest(&self) -> impl Iterator<Item = &Event> {
        let mut events: Vec<&Event> = self.open.values().flatten().map(|(_, event)| event).collect();
        events.sort_by_key(|event| event.seq);
        events.into_iter().rev().take(MOST_LISTED)
    }
}
