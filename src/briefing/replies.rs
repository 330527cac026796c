//! The text of the room's replies to a claim, a release and a question for its state.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use crate::event::Event;
use crate::places::branch::Checkout;
use crate::room::{Claimed, Conflict, Held, Member, Released, State};
use crate::text::{listed, printable, quoted, rounded};

const MOST_PATHS: usize = 10;
const MOST_AGENTS: usize = 40;
/// Of each list in the room's state, which has several for each agent.
const MOST_ITEMS: usize = 8;
/// In characters. A refused claim quotes the whole note.
const NOTE_SHOWN: usize = 60;

impl Display for Claimed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.conflicts.is_empty() {
            return write!(f, "Claimed {}.", listed(&self.claimed, MOST_PATHS));
        }
        writeln!(f, "Nothing was claimed.")?;
        for conflict in self.conflicts.iter().take(MOST_PATHS) {
            writeln!(f, "{conflict}.")?;
        }
        if self.conflicts.len() > MOST_PATHS {
            writeln!(f, "{} more paths are held.", self.conflicts.len() - MOST_PATHS)?;
        }
        write!(
            f,
            "Tell the holder what you will change there, and go on: small edits of one file merge well."
        )
    }
}

impl Display for Conflict {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { path, holder, claim, note, held_seconds } = self;
        let what = if claim == path { "it".into() } else { claim.to_string() };
        write!(f, "{path}: {holder} has held {what} for {}", rounded(Duration::from_secs(*held_seconds)))?;
        if let Some(note) = note {
            write!(f, ", with the note {}", quoted(note))?;
        }
        Ok(())
    }
}

impl Display for Released {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.released.is_empty() {
            write!(f, "Nothing was released: you have no such claim.")?;
        } else {
            write!(f, "Released {}.", listed(&self.released, MOST_PATHS))?;
        }
        if !self.still_held.is_empty() {
            write!(f, " You still hold {}.", listed(&self.still_held, MOST_PATHS))?;
        }
        Ok(())
    }
}

impl Display for Held {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path)?;
        if let Some(note) = &self.note {
            write!(f, " {}", quoted(&note.chars().take(NOTE_SHOWN).collect::<String>()))?;
        }
        Ok(())
    }
}

/// With `{:#}`, what needs repair is only counted.
impl Display for State {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.branch.is_some() || self.is_detached {
            writeln!(f, "On {}.", Checkout::named(self.branch.as_deref()))?;
        }
        write_agents(f, self)?;
        if !self.machines.is_empty() {
            writeln!(f, "Machines:")?;
            self.machines
                .iter()
                .try_for_each(|machine| writeln!(f, "  {}", printable(&machine.to_string())))?;
        }
        if !self.unsaved.is_empty() {
            let paths = listed(&self.unsaved, MOST_ITEMS);
            writeln!(f, "Not in the project folder yet (is a disk full?), but kept and retried: {paths}")?;
        }
        if let Some(Event { seq, kind, .. }) = &self.check {
            writeln!(f, "Last check, event {seq}: {}.", kind.detail())?;
        }
        if let Some(board) = &self.board {
            writeln!(f, "{board}")?;
        }
        match self.faults.count {
            0 => {}
            count if f.alternate() => writeln!(f, "Faults: {count}")?,
            _ => writeln!(f, "{}", self.faults)?,
        }
        write_repairs(f, "Open overlaps", &self.overlaps)?;
        if !self.broken_merges.is_empty() {
            write_repairs(f, "\nBroken merges", &self.broken_merges)?;
        }
        if !f.alternate() && !self.losses.is_empty() {
            write!(f, "\nLost work: {}", self.losses.len())?;
            for loss in self.losses.iter().take(MOST_ITEMS) {
                write!(f, "\n  {}: {loss} `{}`", listed(&loss.paths(), 1), loss.command())?;
            }
        }
        Ok(())
    }
}

fn write_agents(f: &mut Formatter<'_>, state: &State) -> fmt::Result {
    if state.agents.is_empty() {
        writeln!(f, "Nobody is here.")?;
    }
    for Member { name, status, idle_seconds, recent_files, .. } in state.agents.iter().take(MOST_AGENTS) {
        let status = if state.paused.contains(name) { "paused".into() } else { status.to_string() };
        writeln!(f, "{name}: {status}, last active {} ago", rounded(Duration::from_secs(*idle_seconds)))?;
        let claims = state.claims_of(name);
        if !claims.is_empty() {
            writeln!(f, "  claims: {}", listed(&claims, MOST_ITEMS))?;
        }
        if !recent_files.is_empty() {
            writeln!(f, "  saved lately: {}", listed(recent_files, MOST_ITEMS))?;
        }
    }
    if state.agents.len() > MOST_AGENTS {
        writeln!(f, "{} more agents are here.", state.agents.len() - MOST_AGENTS)?;
    }
    for holder in state.absent_holders().into_iter().take(MOST_AGENTS) {
        writeln!(f, "{holder}: not here\n  claims: {}", listed(&state.claims_of(holder), MOST_ITEMS))?;
    }
    Ok(())
}

fn write_repairs(f: &mut Formatter<'_>, title: &str, events: &[Event]) -> fmt::Result {
    write!(f, "{title}: {}", events.len())?;
    if f.alternate() {
        return Ok(());
    }
    for Event { seq, agent, path, kind, .. } in events.iter().take(MOST_ITEMS) {
        if let Some(path) = path {
            write!(f, "\n  [{seq}] {path}, saved by {agent}, {}", kind.detail())?;
        }
    }
    Ok(())
}
