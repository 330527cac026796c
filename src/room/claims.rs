//! Who means to work on what: the sum of the log's claims, releases and renames.

use std::time::Duration;

use jiff::Timestamp;
use mountd::AgentName;
use serde::Deserialize;

use crate::event::{Event, Kind};
use crate::path::{Pattern, RoomPath, Target};

/// Its JSON is that of the table `first_claims`, and so a stored format.
#[derive(Clone, Debug, Deserialize)]
pub struct Claim {
    holder: AgentName,
    #[serde(flatten)]
    pattern: Pattern,
    note: Option<String>,
    since: Timestamp,
}

impl Claim {
    pub fn holder(&self) -> &AgentName {
        &self.holder
    }

    pub fn path(&self) -> &RoomPath {
        self.pattern.path()
    }

    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    pub fn since(&self) -> Timestamp {
        self.since
    }

    pub fn age(&self) -> Duration {
        Timestamp::now().duration_since(self.since).try_into().unwrap_or_default()
    }

    fn is(&self, holder: &AgentName, path: &RoomPath) -> bool {
        self.holder == *holder && self.path() == path
    }
}

/// Oldest first.
#[derive(Clone, Debug)]
pub struct Claims(Vec<Claim>);

impl Claims {
    pub fn starting_with(claims: Vec<Claim>) -> Self {
        Self(claims)
    }

    /// Takes the next event of the log. A mount replays them, so this may depend on nothing else.
    pub fn take(&mut self, event: &Event) {
        let Some(path) = &event.path else { return };
        match &event.kind {
            Kind::Claim { note, is_folder } => {
                self.add(event, Target { path: path.clone(), is_folder: *is_folder }, note.clone());
            }
            Kind::Release { .. } => self.0.retain(|claim| !claim.is(&event.agent, path)),
            Kind::Rename { to } => self.rename(path, to),
            _ => {}
        }
    }

    /// Claiming a path again only changes the note.
    fn add(&mut self, event: &Event, target: Target, note: Option<String>) {
        if let Some(held) = self.0.iter_mut().find(|claim| claim.is(&event.agent, &target.path)) {
            held.note = note;
        } else if let Ok(pattern) = Pattern::new(target) {
            self.0.push(Claim { holder: event.agent.clone(), pattern, note, since: event.time });
        }
    }

    /// Claims follow what is renamed. One that would land on a teammate's stays put.
    pub fn rename(&mut self, from: &RoomPath, to: &RoomPath) {
        // Each is judged against the claims as they were, so that their order does not matter.
        let moves: Vec<_> = self.iter().map(|claim| self.destination(claim, from, to)).collect();
        for (claim, destination) in self.0.iter_mut().zip(moves) {
            if let Some(pattern) = destination {
                claim.pattern = pattern;
            }
        }
    }

    fn destination(&self, claim: &Claim, from: &RoomPath, to: &RoomPath) -> Option<Pattern> {
        let path = claim.path().moved(from, to)?;
        let pattern = Pattern::new(Target { path, ..*claim.pattern.target() }).ok()?;
        if self.in_the_way(&claim.holder, &pattern).is_some() { None } else { Some(pattern) }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Claim> {
        self.0.iter()
    }

    pub fn of<'a>(&'a self, agent: &'a AgentName) -> impl Iterator<Item = &'a Claim> {
        self.iter().filter(move |claim| claim.holder == *agent)
    }

    /// The agent's claim of exactly this path.
    pub fn get(&self, agent: &AgentName, path: &RoomPath) -> Option<&Claim> {
        self.iter().find(|claim| claim.is(agent, path))
    }

    pub fn covers(&self, agent: &AgentName, path: &RoomPath) -> bool {
        self.of(agent).any(|claim| claim.pattern.covers(path))
    }

    /// A teammate's claim that keeps `agent` from claiming `wanted`.
    pub fn in_the_way(&self, agent: &AgentName, wanted: &Pattern) -> Option<&Claim> {
        self.iter().find(|claim| claim.holder != *agent && claim.pattern.overlaps(wanted))
    }

    /// What it means that `agent` changes `path`. Nothing if the agent has claimed it.
    pub fn violation(&self, agent: &AgentName, path: &RoomPath) -> Option<Violation> {
        if self.covers(agent, path) {
            return None;
        }
        // For a folder that is renamed, a claim on anything in it counts.
        let held = self.iter().find(|claim| claim.holder != *agent && claim.pattern.reaches_into(path));
        Some(Violation { path: path.clone(), holder: held.map(|claim| claim.holder.clone()) })
    }
}

/// A change of a path that the writer had not claimed.
pub struct Violation {
    pub path: RoomPath,
    /// The teammate who had.
    pub holder: Option<AgentName>,
}
