//! The room at a glance.

use std::collections::BTreeSet;

use jiff::Timestamp;
use mountd::{AgentName, Presence};
use serde::{Deserialize, Serialize};

use super::{Loss, Machine, Room};
use crate::board::Board;
use crate::board::view::{Faults, Summary};
use crate::event::{AgentStatus, Event, Kind};
use crate::failure::Result;
use crate::path::RoomPath;
use crate::places::branch::Checkout;

const RECENT_FILES: usize = 5;
/// How far back they are looked for, since an agent may save one file over and over.
const RECENT_SAVES: usize = 100;

#[derive(Serialize, Deserialize)]
pub struct State {
    pub agents: Vec<Member>,
    pub claims: Vec<Held>,
    /// The overlaps that nobody has repaired yet, newest first.
    pub overlaps: Vec<Event>,
    /// Likewise.
    pub broken_merges: Vec<Event>,
    /// Uncommitted work that somebody else removed and that is missing, newest first.
    #[serde(default)]
    pub losses: Vec<Loss>,
    /// The user's merges that kept what they may have meant to remove, newest first.
    #[serde(default)]
    pub kept: Vec<Event>,
    /// `None` outside a repository, or if `is_detached`.
    #[serde(default)]
    pub branch: Option<String>,
    #[serde(default)]
    pub is_detached: bool,
    /// Files whose last save waits in the state folder, because it could not be completed.
    pub unsaved: Vec<RoomPath>,
    /// Files whose uncommitted edits have left the history to keep it within its limit.
    #[serde(default)]
    pub evicted: Vec<RoomPath>,
    /// The event of the latest `check`.
    #[serde(default)]
    pub check: Option<Event>,
    #[serde(default)]
    pub paused: Vec<AgentName>,
    /// Whether git is guarded for agents that have not been told otherwise.
    #[serde(default)]
    pub is_guarded: bool,
    #[serde(default)]
    pub seats: Vec<SeatState>,
    /// Empty unless the room is shared. The home comes first.
    #[serde(default)]
    pub machines: Vec<Machine>,
    pub board: Option<Summary>,
    pub faults: Faults,
}

#[derive(Serialize, Deserialize)]
pub struct Member {
    pub name: AgentName,
    pub status: AgentStatus,
    pub idle_seconds: u64,
    pub recent_files: Vec<RoomPath>,
    /// By their CLI's ids.
    #[serde(default)]
    pub subagents: Vec<String>,
    /// It runs, but has not been heard of since the last mount began. It may still stand in the one before.
    #[serde(default)]
    pub is_cut_off: bool,
}

#[derive(Serialize, Deserialize)]
pub struct SeatState {
    pub agent: AgentName,
    pub folder: String,
    /// Files were written to the folder beneath it.
    pub has_strays: bool,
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
        let dismissed = self.dismissed()?;
        let listed = |mut events: Vec<Event>| {
            events.retain(|event| !dismissed.contains(&event.seq));
            events.sort_by_key(|event| std::cmp::Reverse(event.seq));
            events
        };
        let conflicts =
            [self.open_conflicts()?, self.open_old_overlaps()?, self.broken_merges.clone()].concat();
        let (overlaps, broken_merges) =
            listed(conflicts).into_iter().partition(|event| matches!(event.kind, Kind::Overlap { .. }));
        Ok(State {
            agents: agents.collect::<Result<_>>()?,
            claims: claims.collect(),
            board: self.open_board().ok().map(Board::summary),
            faults: self.faults()?.into(),
            overlaps,
            broken_merges,
            losses: self.losses()?,
            kept: listed(self.kept_against_user()?),
            branch: self.checkout.as_ref().and_then(Checkout::branch),
            is_detached: self.checkout == Some(Checkout::Detached),
            unsaved: self.files.unsaved()?,
            evicted: self.files.evicted()?,
            check: self.log.latest("check", 1)?.pop(),
            paused: self.paused()?,
            seats: Vec::new(),
            machines: Vec::new(),
            is_guarded: self.guards()?.of_room,
        })
    }

    /// With all faults, which no model's context would have room for.
    pub fn whole_state(&self) -> Result<State> {
        let mut state = self.state()?;
        if state.faults.first.len() < state.faults.count {
            state.faults.first = self.faults()?;
        }
        Ok(state)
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
        let has_been_heard = agent.last_active >= self.opened || self.last_calls.contains_key(&agent.name);
        Ok(Member {
            is_cut_off: agent.is_running && !has_been_heard,
            idle_seconds: self.idle_time(&agent.name, agent.last_active).as_secs(),
            name: agent.name,
            status,
            recent_files,
            subagents: agent.subagents,
        })
    }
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
