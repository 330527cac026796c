//! The room at a glance.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use mountd::{AgentName, Content, Overlap, Presence};
use serde::{Deserialize, Serialize};

use super::Room;
use crate::board::Board;
use crate::board::view::{Faults, Summary};
use crate::event::{AgentStatus, Event, Kind};
use crate::failure::Result;
use crate::path::RoomPath;

const RECENT_FILES: usize = 5;
/// How far back they are looked for, since an agent may save one file over and over.
const RECENT_SAVES: usize = 100;
/// How many of the latest overlaps are checked for being still open. Each costs a read of its file.
const OVERLAPS_CHECKED: usize = 200;

#[derive(Serialize, Deserialize)]
pub struct State {
    pub agents: Vec<Member>,
    pub claims: Vec<Held>,
    /// The overlaps that nobody has repaired yet, newest first.
    pub overlaps: Vec<Event>,
    /// Likewise.
    pub broken_merges: Vec<Event>,
    /// Files whose last save waits in the state folder, because it could not be completed.
    pub unsaved: Vec<RoomPath>,
    /// Files whose uncommitted edits have left the history to keep it within its limit.
    #[serde(default)]
    pub evicted: Vec<RoomPath>,
    pub board: Option<Summary>,
    pub faults: Faults,
}

#[derive(Serialize, Deserialize)]
pub struct Member {
    pub name: AgentName,
    pub status: AgentStatus,
    pub idle_seconds: u64,
    pub recent_files: Vec<RoomPath>,
}

#[derive(Serialize, Deserialize)]
pub struct Held {
    pub path: RoomPath,
    pub holder: AgentName,
    pub note: Option<String>,
    pub since: Timestamp,
}

impl Room {
    pub fn state(&self) -> Result<State> {
        let is_here = |agent: &Presence| {
            // The user has no process of their own, and counts as here while active.
            agent.is_running
                || (agent.name.is_user() && agent.last_active.elapsed().is_ok_and(|idle| idle < self.lease))
        };
        let agents = self.files.agents()?.into_iter().filter(is_here).map(|agent| self.member(agent));
        let claims = self.claims.iter().map(|claim| Held {
            path: claim.path().clone(),
            holder: claim.holder().clone(),
            note: claim.note().map(String::from),
            since: claim.since(),
        });
        Ok(State {
            agents: agents.collect::<Result<_>>()?,
            claims: claims.collect(),
            board: self.open_board().ok().map(Board::summary),
            faults: self.faults()?.into(),
            overlaps: self.open_overlaps()?,
            broken_merges: self.broken_merges.clone(),
            unsaved: self.files.unsaved()?,
            evicted: self.files.evicted()?,
        })
    }

    fn member(&self, agent: Presence) -> Result<Member> {
        let joined = self.last_join(&agent.name)?;
        let status = match self.log.last_status(&agent.name, joined)? {
            Some(Event { kind: Kind::Message { status: Some(status), .. }, .. }) => status,
            _ => AgentStatus::Working,
        };
        let mut recent_files = Vec::new();
        let saves = self.log.latest_by(&agent.name, "write", RECENT_SAVES)?;
        for path in saves.into_iter().filter_map(|event| event.path) {
            if recent_files.len() < RECENT_FILES && !recent_files.contains(&path) {
                recent_files.push(path);
            }
        }
        Ok(Member {
            idle_seconds: self.idle_time(&agent.name, agent.last_active).as_secs(),
            name: agent.name,
            status,
            recent_files,
        })
    }

    /// Two versions of some lines are open until either changes. Whether lines or a file that one
    /// side had deleted should stay is decided by the next save that was no merge.
    fn open_overlaps(&self) -> Result<Vec<Event>> {
        let mut texts: HashMap<RoomPath, Option<String>> = HashMap::new();
        let mut open = Vec::new();
        for mut event in self.latest_renamed("overlap", OVERLAPS_CHECKED)? {
            let (Some(path), Kind::Overlap { places, removed_by, .. }) = (&event.path, &mut event.kind)
            else {
                continue;
            };
            let text = texts.entry(path.clone()).or_insert_with(|| match self.files.content(path) {
                Ok(Content::Text(bytes) | Content::Blob(bytes)) => {
                    Some(String::from_utf8_lossy(&bytes).into_owned())
                }
                _ => None,
            });
            let Some(text) = text else { continue };
            let last_merge = self.log.last_seq_at(path, "merge")?;
            let is_decided = self.log.last_seq_at(path, "write")? > event.seq.max(last_merge);
            places.retain_mut(|place| is_still_open(place, text, is_decided));
            if !places.is_empty() || (removed_by.is_some() && !is_decided) {
                open.push(event);
            }
        }
        Ok(open)
    }
}

/// Also moves a doubled place to the line at which it stands now.
fn is_still_open(place: &mut Overlap, text: &str, is_decided: bool) -> bool {
    let Some(at) = text.find(&place.text) else { return false };
    if place.doubled {
        place.line = text[..at].matches('\n').count() + 1;
    }
    place.doubled || !is_decided
}

impl State {
    pub fn claims_of(&self, holder: &AgentName) -> Vec<&Held> {
        self.claims.iter().filter(|claim| claim.holder == *holder).collect()
    }

    /// Who has claims without being here, as after `task claim --for`.
    pub fn absent_holders(&self) -> BTreeSet<&AgentName> {
        let holders = self.claims.iter().map(|claim| &claim.holder);
        holders.filter(|&holder| self.agents.iter().all(|agent| agent.name != *holder)).collect()
    }
}
