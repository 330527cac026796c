//! The room at a glance.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use mountd::{AgentName, Content, Presence};
use serde::{Deserialize, Serialize};

use super::Room;
use crate::board::Board;
use crate::board::view::{Faults, Summary};
use crate::event::{AgentStatus, Event, Kind};
use crate::failure::Result;
use crate::path::RoomPath;
use crate::text::{listed, quoted, rounded};

const RECENT_FILES: usize = 5;
/// How many of the latest overlaps are checked for being still open.
const OVERLAPS_CHECKED: usize = 200;
const MOST_AGENTS_SHOWN: usize = 40;
const MOST_ITEMS_SHOWN: usize = 8;
const NOTE_SHOWN: usize = 60;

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
        let agents = self.files.agents().into_iter().filter(is_here).map(|agent| self.member(agent));
        let claims = self.claims.iter().map(|claim| Held {
            path: claim.path().clone(),
            holder: claim.holder.clone(),
            note: claim.note.clone(),
            since: claim.since,
        });
        Ok(State {
            agents: agents.collect::<Result<_>>()?,
            claims: claims.collect(),
            board: self.open_board().ok().map(Board::summary),
            faults: self.faults()?.into(),
            overlaps: self.open_overlaps()?,
            broken_merges: self.broken_merges.clone(),
            unsaved: self.files.unsaved().iter().map(|path| RoomPath::new(path)).collect(),
        })
    }

    fn member(&self, agent: Presence) -> Result<Member> {
        let joined = self.log.last_seq_by(&agent.name, "join")?;
        let status = match self.log.last_status(&agent.name, joined)? {
            Some(Event { kind: Kind::Message { status: Some(status), .. }, .. }) => status,
            _ => AgentStatus::Working,
        };
        let mut recent_files = Vec::new();
        for path in self.log.latest_by(&agent.name, "write", 100)?.into_iter().filter_map(|event| event.path)
        {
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
            let text = texts.entry(path.clone()).or_insert_with(|| match self.files.content(path.as_ref()) {
                Ok(Content::Text(bytes) | Content::Blob(bytes)) => {
                    Some(String::from_utf8_lossy(&bytes).into_owned())
                }
                _ => None,
            });
            let Some(text) = text else { continue };
            let last = |kind| {
                Ok::<_, crate::failure::Failure>(self.log.latest_at(path, kind)?.map_or(0, |event| event.seq))
            };
            let is_decided = last("write")? > event.seq.max(last("merge")?);
            places.retain_mut(|place| {
                let found = text.find(&place.text).filter(|_| place.doubled || !is_decided);
                if let Some(at) = found.filter(|_| place.doubled) {
                    place.line = text[..at].matches('\n').count() + 1;
                }
                found.is_some()
            });
            if !places.is_empty() || (removed_by.is_some() && !is_decided) {
                open.push(event);
            }
        }
        Ok(open)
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

/// With `{:#}`, what needs repair is only counted.
impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.agents.is_empty() {
            writeln!(f, "Nobody is here.")?;
        }
        for Member { name, status, idle_seconds, recent_files } in self.agents.iter().take(MOST_AGENTS_SHOWN)
        {
            writeln!(f, "{name}: {status}, last active {} ago", rounded(Duration::from_secs(*idle_seconds)))?;
            let claims = self.claims_of(name);
            if !claims.is_empty() {
                writeln!(f, "  claims: {}", listed(&claims, MOST_ITEMS_SHOWN))?;
            }
            if !recent_files.is_empty() {
                writeln!(f, "  saved lately: {}", listed(recent_files, RECENT_FILES))?;
            }
        }
        if let more @ 1.. = self.agents.len().saturating_sub(MOST_AGENTS_SHOWN) {
            writeln!(f, "{more} more agents are here.")?;
        }
        for holder in self.absent_holders().into_iter().take(MOST_AGENTS_SHOWN) {
            writeln!(
                f,
                "{holder}: not here\n  claims: {}",
                listed(&self.claims_of(holder), MOST_ITEMS_SHOWN)
            )?;
        }
        if !self.unsaved.is_empty() {
            let paths = listed(&self.unsaved, MOST_ITEMS_SHOWN);
            writeln!(f, "Not in the project folder yet (is a disk full?), but kept and retried: {paths}")?;
        }
        self.board.iter().try_for_each(|board| writeln!(f, "{board}"))?;
        match self.faults.count {
            0 => {}
            count if f.alternate() => writeln!(f, "Faults: {count}")?,
            _ => writeln!(f, "{}", self.faults)?,
        }
        let most = if f.alternate() { 0 } else { MOST_ITEMS_SHOWN };
        let list = |f: &mut fmt::Formatter<'_>, title: &str, events: &[Event]| {
            write!(f, "{title}: {}", events.len())?;
            events.iter().take(most).try_for_each(|Event { agent, path, kind, .. }| {
                path.iter().try_for_each(|path| write!(f, "\n  {path}, saved by {agent}, {}", kind.detail()))
            })
        };
        list(f, "Open overlaps", &self.overlaps)?;
        if self.broken_merges.is_empty() { Ok(()) } else { list(f, "\nBroken merges", &self.broken_merges) }
    }
}

impl fmt::Display for Held {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path)?;
        self.note
            .iter()
            .try_for_each(|note| write!(f, " {}", quoted(&note.chars().take(NOTE_SHOWN).collect::<String>())))
    }
}
