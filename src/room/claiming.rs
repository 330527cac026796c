//! Which claims are granted, and when they end. A claim never blocks a write.

use std::collections::BTreeSet;

use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::Room;
use super::claims::Claim;
use crate::event::{Event, Kind, Reason};
use crate::failure::{Failure, Result, check_length};
use crate::path::{Pattern, RoomPath, Target};

// Each wanted path is compared with every claim while the room is locked, and each save with
// every claim. These two limits keep that short.
const MOST_AT_ONCE: usize = 200;
const MOST_PER_AGENT: usize = 1000;
/// A refusal quotes the notes, and goes into a model's context.
const LONGEST_NOTE: usize = 500;

/// Either all paths are claimed, or none is and there are conflicts.
#[derive(Serialize, Deserialize)]
pub struct Claimed {
    pub claimed: Vec<RoomPath>,
    pub conflicts: Vec<Conflict>,
}

#[derive(Serialize, Deserialize)]
pub struct Conflict {
    pub path: RoomPath,
    pub holder: AgentName,
    /// The holder's claim, which may be wider or narrower.
    pub claim: RoomPath,
    pub note: Option<String>,
    pub held_seconds: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Released {
    pub released: Vec<RoomPath>,
    pub still_held: Vec<RoomPath>,
}

fn patterns(targets: Vec<Target>) -> Result<Vec<Pattern>> {
    if targets.len() > MOST_AT_ONCE {
        return Err(Failure::new(
            format!("over {MOST_AT_ONCE} paths were given at once"),
            "Give a folder or a glob instead.",
        ));
    }
    targets.into_iter().map(Pattern::new).collect()
}

impl Room {
    pub fn claim(
        &mut self,
        agent: &AgentName,
        targets: Vec<Target>,
        note: Option<String>,
    ) -> Result<Claimed> {
        let conflicts = self.conflicts(agent, targets.clone())?;
        let note = note.filter(|note| !note.trim().is_empty());
        check_length("note", note.as_deref().unwrap_or_default(), LONGEST_NOTE)?;
        if targets.is_empty() {
            return Err(Failure::new("no path was given", "Name a file, a folder or a glob."));
        }
        if !conflicts.is_empty() {
            return Ok(Claimed { claimed: Vec::new(), conflicts });
        }
        let events = self.claim_events(agent, &targets, note)?;
        self.record(events)?;
        Ok(Claimed { claimed: targets.into_iter().map(|target| target.path).collect(), conflicts })
    }

    /// One for each path that the agent does not hold yet, or holds under another note.
    fn claim_events(
        &self,
        agent: &AgentName,
        targets: &[Target],
        note: Option<String>,
    ) -> Result<Vec<Event>> {
        let mut count = self.claims.of(agent).count();
        let mut named = BTreeSet::new();
        let mut events = Vec::new();
        for Target { path, is_folder } in targets {
            if !named.insert(path) {
                continue;
            }
            match self.claims.get(agent, path) {
                Some(held) if note.is_none() || note.as_deref() == held.note() => continue,
                Some(_) => {}
                None => count += 1,
            }
            events.push(Event::now(
                agent,
                Some(path),
                Kind::Claim { note: note.clone(), is_folder: *is_folder },
            ));
        }
        if count > MOST_PER_AGENT {
            return Err(Failure::new(
                format!("an agent can hold {MOST_PER_AGENT} claims"),
                "Release some, or claim their folder.",
            ));
        }
        Ok(events)
    }

    /// What keeps the agent from claiming the targets.
    pub fn conflicts(&self, agent: &AgentName, targets: Vec<Target>) -> Result<Vec<Conflict>> {
        let conflict = |wanted: Pattern| {
            let held = self.claims.in_the_way(agent, &wanted)?;
            Some(Conflict {
                path: wanted.path().clone(),
                holder: held.holder().clone(),
                claim: held.path().clone(),
                note: held.note().map(String::from),
                held_seconds: held.age().as_secs(),
            })
        };
        Ok(patterns(targets)?.into_iter().filter_map(conflict).collect())
    }

    pub fn holds(&self, agent: &AgentName, path: &RoomPath) -> bool {
        self.claims.covers(agent, path)
    }

    /// Ends the agent's claims that lie within the targets, or all if there are none.
    pub fn release(&mut self, agent: &AgentName, targets: Vec<Target>) -> Result<Released> {
        let given = patterns(targets)?;
        let is_meant =
            |claim: &Claim| given.is_empty() || given.iter().any(|pattern| pattern.covers(claim.path()));
        let released =
            self.end_claims(Reason::Released, |claim| claim.holder() == agent && is_meant(claim))?;
        let still_held = self.claims.of(agent).map(|claim| claim.path().clone()).collect();
        Ok(Released { released, still_held })
    }

    pub(super) fn end_claims(
        &mut self,
        reason: Reason,
        is_chosen: impl Fn(&Claim) -> bool,
    ) -> Result<Vec<RoomPath>> {
        let chosen = self.claims.iter().filter(|claim| is_chosen(claim));
        let events: Vec<Event> = chosen
            .map(|claim| Event::now(claim.holder(), Some(claim.path()), Kind::Release { reason }))
            .collect();
        let paths = events.iter().filter_map(|event| event.path.clone()).collect();
        if !events.is_empty() {
            self.record(events)?;
        }
        Ok(paths)
    }

    /// Ends the claims of agents who have neither touched a file nor called the room within the lease.
    pub fn expire_claims(&mut self) -> Result<()> {
        let holders: BTreeSet<&AgentName> = self.claims.iter().map(Claim::holder).collect();
        // This runs before every request, and most rooms have no claims most of the time.
        if holders.is_empty() {
            return Ok(());
        }
        let agents = self.files.agents()?;
        let is_idle = |holder: &&AgentName| {
            // The user can claim a task for an agent who never comes.
            let presence = agents.iter().find(|agent| agent.name == **holder);
            self.idle_time(holder, presence.map_or(self.opened, |agent| agent.last_active)) > self.lease
        };
        let idle: Vec<AgentName> = holders.into_iter().filter(is_idle).cloned().collect();
        self.end_claims(Reason::Expired, |claim| idle.contains(claim.holder()))?;
        Ok(())
    }
}
