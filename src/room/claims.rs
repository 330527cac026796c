//! Who means to work on what. A claim never blocks a write.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::Room;
use crate::event::{Event, Kind, Reason};
use crate::failure::check_length;
use crate::failure::{Failure, Result};
use crate::path::{Pattern, RoomPath, Target};
use crate::text::{listed, quoted, rounded};

const MOST_AT_ONCE: usize = 200;
const MOST_PER_AGENT: usize = 1000;
const LONGEST_NOTE: usize = 500;
const MOST_SHOWN: usize = 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub holder: AgentName,
    #[serde(flatten)]
    pub pattern: Pattern,
    pub note: Option<String>,
    pub since: Timestamp,
}

impl Claim {
    pub fn path(&self) -> &RoomPath {
        &self.pattern.target.path
    }

    pub fn age(&self) -> Duration {
        Timestamp::now().duration_since(self.since).try_into().unwrap_or_default()
    }
}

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

impl fmt::Display for Claimed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.conflicts.is_empty() {
            return write!(f, "Claimed {}.", listed(&self.claimed, MOST_SHOWN));
        }
        writeln!(f, "Nothing was claimed.")?;
        for Conflict { path, holder, claim, note, held_seconds } in self.conflicts.iter().take(MOST_SHOWN) {
            let what = if claim == path { "it".into() } else { claim.to_string() };
            write!(
                f,
                "{path}: {holder} has held {what} for {}",
                rounded(Duration::from_secs(*held_seconds))
            )?;
            note.iter().try_for_each(|note| write!(f, ", with the note {}", quoted(note)))?;
            writeln!(f, ".")?;
        }
        if let more @ 1.. = self.conflicts.len().saturating_sub(MOST_SHOWN) {
            writeln!(f, "{more} more paths are held.")?;
        }
        write!(f, "Work on something else, or ask the holder to release it.")
    }
}

impl fmt::Display for Released {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.released.is_empty() {
            true => write!(f, "Nothing was released: you have no such claim.")?,
            false => write!(f, "Released {}.", listed(&self.released, MOST_SHOWN))?,
        }
        if self.still_held.is_empty() {
            Ok(())
        } else {
            write!(f, " You still hold {}.", listed(&self.still_held, MOST_SHOWN))
        }
    }
}

pub(super) fn patterns(targets: Vec<Target>) -> Result<Vec<Pattern>> {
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
        let (wanted, note) = (patterns(targets)?, note.filter(|note| !note.trim().is_empty()));
        check_length("note", note.as_deref().unwrap_or_default(), LONGEST_NOTE)?;
        if wanted.is_empty() {
            return Err(Failure::new("no path was given", "Name a file, a folder or a glob."));
        }
        let conflicts = self.conflicts(agent, &wanted);
        if !conflicts.is_empty() {
            return Ok(Claimed { claimed: Vec::new(), conflicts });
        }
        let claimed = wanted.iter().map(|pattern| pattern.target.path.clone()).collect();
        let (mut claims, mut events) = (self.claims.clone(), Vec::new());
        for pattern in wanted {
            let event = Event::now(agent, Some(&pattern.target.path), Kind::Claim { note: note.clone() });
            match claims.iter_mut().find(|held| held.holder == *agent && *held.path() == pattern.target.path)
            {
                Some(held) if note.is_none() || note == held.note => continue,
                Some(held) => held.note.clone_from(&note),
                None => claims.push(Claim {
                    holder: agent.clone(),
                    pattern,
                    note: note.clone(),
                    since: event.time,
                }),
            }
            events.push(event);
        }
        if claims.iter().filter(|held| held.holder == *agent).count() > MOST_PER_AGENT {
            return Err(Failure::new(
                format!("an agent can hold {MOST_PER_AGENT} claims"),
                "Release some, or claim their folder.",
            ));
        }
        self.commit(events, self.end.change, Some(claims))?;
        Ok(Claimed { claimed, conflicts })
    }

    pub(super) fn conflicts(&self, agent: &AgentName, wanted: &[Pattern]) -> Vec<Conflict> {
        let conflict = |wanted: &Pattern| {
            let held =
                self.claims.iter().find(|held| held.holder != *agent && held.pattern.overlaps(wanted))?;
            Some(Conflict {
                path: wanted.target.path.clone(),
                holder: held.holder.clone(),
                claim: held.path().clone(),
                note: held.note.clone(),
                held_seconds: held.age().as_secs(),
            })
        };
        wanted.iter().filter_map(conflict).collect()
    }

    /// Ends the agent's claims that lie within the targets, or all if there are none.
    pub fn release(&mut self, agent: &AgentName, targets: Vec<Target>) -> Result<Released> {
        let given = patterns(targets)?;
        let is_meant =
            |claim: &Claim| given.is_empty() || given.iter().any(|pattern| pattern.covers(claim.path()));
        let released =
            self.end_claims(Reason::Released, |claim| claim.holder == *agent && is_meant(claim))?;
        Ok(Released {
            released,
            still_held: self.claims_of(agent).map(|claim| claim.path().clone()).collect(),
        })
    }

    pub(super) fn claims_of<'a>(&'a self, agent: &'a AgentName) -> impl Iterator<Item = &'a Claim> {
        self.claims.iter().filter(move |claim| claim.holder == *agent)
    }

    pub(super) fn end_claims(
        &mut self,
        reason: Reason,
        chosen: impl Fn(&Claim) -> bool,
    ) -> Result<Vec<RoomPath>> {
        if !self.claims.iter().any(&chosen) {
            return Ok(Vec::new());
        }
        let (ended, kept): (Vec<Claim>, Vec<Claim>) = self.claims.iter().cloned().partition(chosen);
        let events =
            ended.iter().map(|claim| Event::now(&claim.holder, Some(claim.path()), Kind::Release { reason }));
        self.commit(events.collect(), self.end.change, Some(kept))?;
        Ok(ended.iter().map(|claim| claim.path().clone()).collect())
    }

    /// Ends the claims of agents who have neither touched a file nor called the room within the lease.
    pub fn expire_claims(&mut self) -> Result<()> {
        if self.claims.is_empty() {
            return Ok(());
        }
        let agents = self.files.agents();
        let mut idle: BTreeSet<AgentName> = self.claims.iter().map(|claim| claim.holder.clone()).collect();
        idle.retain(|holder| {
            // The user can claim a task for an agent who never comes.
            let presence = agents.iter().find(|agent| agent.name == *holder);
            self.idle_time(holder, presence.map_or(self.opened, |agent| agent.last_active)) > self.lease
        });
        self.end_claims(Reason::Expired, |claim| idle.contains(&claim.holder)).map(drop)
    }
}
