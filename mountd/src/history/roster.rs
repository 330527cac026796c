//! The agents of a room: their names, their processes, and since when they are here.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use foldhash::HashMap;

use super::store::{AgentRow, Store};
use crate::agent::{AgentId, AgentName};
use crate::clock::Moment;
use crate::error::Result;
use crate::identity::ProcessId;

/// After this long away, an agent has forgotten what it saw, and joins anew.
const AWAY: Duration = Duration::from_secs(30 * 60);
/// How far the stored time of an agent's last presence may lag.
const HEARTBEAT: Duration = Duration::from_secs(60);

/// An agent that the room knows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Presence {
    /// Its name.
    pub name: AgentName,
    /// Whether a process stands for it.
    pub is_running: bool,
    /// When it last started, or opened or changed a file that merges.
    pub last_active: SystemTime,
    /// The ids of its subagents that have called a tool in the last two minutes.
    pub subagents: Vec<String>,
}

struct Member {
    row: AgentRow,
    active: Moment,
}

/// What keeps an agent in the room, other than a process. None outlasts a mount.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Hold {
    Seat(PathBuf),
    /// One of the conversations that a vendor's daemon serves.
    Session {
        daemon: ProcessId,
        id: String,
    },
    /// It runs on another machine, under this name.
    Guest {
        machine: AgentName,
        name: AgentName,
    },
}

pub struct Roster {
    members: BTreeMap<AgentId, Member>,
    launches: HashMap<ProcessId, AgentId>,
    holds: HashMap<Hold, AgentId>,
    /// On a guest: who runs on the other machines.
    taken_elsewhere: Vec<AgentName>,
}

impl Roster {
    pub(super) fn load(store: &Store) -> Result<Self> {
        let members =
            store.agents()?.into_iter().map(|row| (row.id, Member { active: row.last_present, row }));
        Ok(Self {
            members: members.collect(),
            launches: store.launches()?.into_iter().collect(),
            holds: HashMap::default(),
            taken_elsewhere: Vec::new(),
        })
    }

    pub fn name(&self, agent: AgentId) -> Option<AgentName> {
        self.members.get(&agent).map(|member| member.row.name.clone())
    }

    pub fn joined(&self, agent: AgentId) -> Moment {
        self.members.get(&agent).map_or(Moment::BEGINNING, |member| member.row.joined)
    }

    pub fn launched_by(&self, process: ProcessId) -> Option<AgentId> {
        self.launches.get(&process).copied()
    }

    pub fn held_by(&self, hold: &Hold) -> Option<AgentId> {
        self.holds.get(hold).copied()
    }

    /// Those with whose end an agent may leave.
    pub fn processes(&self) -> Vec<ProcessId> {
        self.launches.keys().copied().chain(self.sessions().map(|(daemon, _)| daemon)).collect()
    }

    fn sessions(&self) -> impl Iterator<Item = (ProcessId, AgentId)> {
        self.holds.iter().filter_map(|(hold, &agent)| match hold {
            Hold::Session { daemon, .. } => Some((*daemon, agent)),
            Hold::Seat(_) | Hold::Guest { .. } => None,
        })
    }

    pub fn sessions_of(&self, daemon: ProcessId) -> impl Iterator<Item = AgentId> {
        self.sessions().filter(move |&(of, _)| of == daemon).map(|(_, agent)| agent)
    }

    pub fn processes_of(&self, agent: AgentId) -> Vec<ProcessId> {
        self.launches
            .iter()
            .filter(|&(_, &launched)| launched == agent)
            .map(|(&process, _)| process)
            .collect()
    }

    pub fn is_running(&self, agent: AgentId) -> bool {
        self.launches.values().chain(self.holds.values()).any(|&present| present == agent)
    }

    /// The agents who would go on from what they have seen, and not join anew.
    pub fn present(&self, now: Moment) -> Vec<AgentId> {
        let is_present =
            |member: &&Member| self.is_running(member.row.id) || now.since(member.active) <= AWAY + HEARTBEAT;
        self.members.values().filter(is_present).map(|member| member.row.id).collect()
    }

    pub(super) fn presences(&self, subagents: impl Fn(AgentId) -> Vec<String>) -> Vec<Presence> {
        let presence = |Member { row, active }: &Member| Presence {
            name: row.name.clone(),
            is_running: self.is_running(row.id),
            last_active: (*active).into(),
            subagents: subagents(row.id),
        };
        self.members.values().map(presence).collect()
    }

    pub fn find(&self, name: &AgentName) -> Option<AgentId> {
        self.members.values().find(|member| member.row.name == *name).map(|member| member.row.id)
    }

    /// The first of `stem-1`, `stem-2` and so on that no running agent has.
    pub fn free_name(&self, stem: &AgentName) -> AgentName {
        let numbered = (1..).map_while(|number| format!("{stem}-{number}").parse().ok());
        let mut free = numbered.filter(|name| !self.is_in_use(name) && !self.taken_elsewhere.contains(name));
        free.next().unwrap_or_else(|| stem.clone())
    }

    fn is_in_use(&self, name: &AgentName) -> bool {
        self.find(name).is_some_and(|agent| self.is_running(agent))
    }

    pub(super) fn set_taken_elsewhere(&mut self, names: Vec<AgentName>) {
        self.taken_elsewhere = names;
    }

    /// Whether an agent on another machine has this name.
    pub fn is_taken_elsewhere(&self, name: &AgentName) -> bool {
        self.taken_elsewhere.contains(name)
            || self.on_guests().any(|(_, agent)| self.find(name) == Some(agent))
    }

    /// Each with its machine.
    pub fn on_guests(&self) -> impl Iterator<Item = (&AgentName, AgentId)> {
        self.holds.iter().filter_map(|(hold, &agent)| match hold {
            Hold::Guest { machine, .. } => Some((machine, agent)),
            _ => None,
        })
    }

    /// What the room calls a guest's agent. A name that is not its alone gets that of its machine.
    pub fn name_in_room(&self, machine: &AgentName, name: &AgentName) -> AgentName {
        let held = self.held_by(&Hold::Guest { machine: machine.clone(), name: name.clone() });
        let is_shared = || name.is_reserved() || self.is_in_use(name);
        held.and_then(|agent| self.name(agent))
            .unwrap_or_else(|| if is_shared() { name.on(machine) } else { name.clone() })
    }

    /// Notes that the agent is active, and first that it exists.
    pub(super) fn enrol(&mut self, store: &Store, name: &AgentName, at: Moment) -> Result<AgentId> {
        let agent = self.find(name).unwrap_or_else(|| self.add_member(name, at));
        self.note_activity(store, agent, at)?;
        Ok(agent)
    }

    pub(super) fn launch(
        &mut self,
        store: &Store,
        name: &AgentName,
        process: ProcessId,
        at: Moment,
    ) -> Result<AgentId> {
        let agent = self.enrol(store, name, at)?;
        store.add_launch(process, agent)?;
        self.launches.insert(process, agent);
        Ok(agent)
    }

    pub(super) fn hold(
        &mut self,
        store: &Store,
        name: &AgentName,
        hold: Hold,
        at: Moment,
    ) -> Result<AgentId> {
        let agent = self.enrol(store, name, at)?;
        self.holds.insert(hold, agent);
        Ok(agent)
    }

    /// Returns the agents whom nothing keeps here any more.
    pub(super) fn end_holds(
        &mut self,
        store: &Store,
        is_chosen: impl Fn(&Hold) -> bool,
        at: Moment,
    ) -> Result<Vec<AgentId>> {
        let chosen = self.holds.iter().filter(|(hold, _)| is_chosen(hold));
        let mut agents: Vec<AgentId> = chosen.map(|(_, &agent)| agent).collect();
        agents.iter().try_for_each(|&agent| self.note_activity(store, agent, at))?;
        self.holds.retain(|hold, _| !is_chosen(hold));
        agents.retain(|&agent| !self.is_running(agent));
        Ok(agents)
    }

    fn add_member(&mut self, name: &AgentName, joined: Moment) -> AgentId {
        let last = self.members.last_key_value().map_or(AgentId::USER, |(&last, _)| last);
        let id = AgentId(last.0 + 1);
        let row = AgentRow { id, name: name.clone(), joined, last_present: Moment::BEGINNING };
        self.members.insert(id, Member { row, active: Moment::BEGINNING });
        id
    }

    /// Returns the agent if this was its last process. `at` is unknown for a process that ended while
    /// nothing was mounted.
    pub(super) fn end(
        &mut self,
        store: &Store,
        process: ProcessId,
        at: Option<Moment>,
    ) -> Result<Option<AgentId>> {
        let Some(agent) = self.launched_by(process) else { return Ok(None) };
        if let Some(at) = at {
            self.note_activity(store, agent, at)?;
        }
        store.remove_launch(process)?;
        self.launches.remove(&process);
        Ok((!self.is_running(agent)).then_some(agent))
    }

    pub(super) fn note_activity(&mut self, store: &Store, agent: AgentId, at: Moment) -> Result<()> {
        let is_running = self.is_running(agent);
        let Some(member) = self.members.get_mut(&agent) else { return Ok(()) };
        if !is_running && at.since(member.active) > AWAY {
            member.row.joined = at;
        }
        member.active = member.active.max(at);
        member.note_presence(store, at)
    }

    /// Records that the running agents are still here, in case the daemon is killed.
    pub(super) fn heartbeat(&mut self, store: &Store, now: Moment) -> Result<()> {
        for agent in self.launches.values().chain(self.holds.values()) {
            if let Some(member) = self.members.get_mut(agent) {
                member.note_presence(store, now)?;
            }
        }
        Ok(())
    }
}

impl Member {
    fn note_presence(&mut self, store: &Store, at: Moment) -> Result<()> {
        if at.since(self.row.last_present) > HEARTBEAT {
            // Until it is stored, the next call tries again.
            store.put_agent(&AgentRow { last_present: at, ..self.row.clone() })?;
            self.row.last_present = at;
        }
        Ok(())
    }
}
