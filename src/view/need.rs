//! What needs a person, and what they can do about it.

use mountd::InForce;
use serde::{Deserialize, Serialize};

use crate::board::Fault;
use crate::event::{Event, Id, Kind, Seq, removal_command, undo_command};
use crate::path::RoomPath;
use crate::room::{Loss, SeatState, State};
use crate::text::{listed, printable, shell_word};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Need {
    pub kind: Trouble,
    pub text: String,
    advice: String,
    pub command: Option<String>,
    /// Other commands that end it.
    #[serde(default)]
    alternatives: Vec<String>,
    /// The event of the save that caused it.
    pub seq: Option<Seq>,
    pub path: Option<RoomPath>,
    task: Option<Id>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    Unsaved,
    BrokenMerge,
    Overlap,
    Overwrite,
    Kept,
    Stuck,
    Evicted,
    Stray,
}

impl Need {
    /// The most pressing come first.
    pub fn all(state: &State) -> Vec<Self> {
        (state.unsaved.iter().map(Self::unsaved))
            .chain(state.seats.iter().filter(|seat| seat.has_strays).map(Self::stray))
            .chain(Self::evicted(&state.evicted))
            // A conflict is best settled in a file that is whole again.
            .chain(state.losses.iter().map(Self::lost))
            .chain(state.broken_merges.iter().chain(&state.overlaps).filter_map(Self::conflict))
            .chain(state.kept.iter().filter_map(Self::kept))
            .chain(state.faults.first.iter().map(Self::stuck))
            .collect()
    }

    /// The first `most` for a terminal, each above its command.
    pub fn rows(needs: &[Self], most: usize) -> Vec<String> {
        let mut rows = Vec::new();
        for Self { path, text, command, alternatives, .. } in needs.iter().take(most) {
            let path = path.as_ref().map(|path| format!("{path}: ")).unwrap_or_default();
            rows.push(format!("! {path}{text}"));
            if let Some(command) = command {
                rows.push(format!("    {command}"));
            }
            if !alternatives.is_empty() {
                rows.push(format!("    or: {}", alternatives.join("   or: ")));
            }
        }
        if needs.len() > most {
            rows.push(format!("and {} more", needs.len() - most));
        }
        rows.iter().map(|row| printable(row)).collect()
    }

    fn new(kind: Trouble, text: String, advice: &str) -> Self {
        Self {
            kind,
            text,
            advice: advice.into(),
            command: None,
            alternatives: Vec::new(),
            seq: None,
            path: None,
            task: None,
        }
    }

    fn unsaved(path: &RoomPath) -> Self {
        let text = "The last save has not reached the project folder.".into();
        let advice = "It is kept and tried again. Check whether a disk is full.";
        Self { path: Some(path.clone()), ..Self::new(Trouble::Unsaved, text, advice) }
    }

    fn stray(SeatState { agent, folder, .. }: &SeatState) -> Self {
        let text =
            format!("Files were written beneath the seat of {agent}, by a container that does not see it.");
        let advice = "They are not in the project. Stop the container, and end the seat to get at them:";
        Self {
            command: Some(format!("agentroom unmount {}", shell_word(folder.as_bytes()))),
            ..Self::new(Trouble::Stray, text, advice)
        }
    }

    fn evicted(paths: &[RoomPath]) -> Option<Self> {
        if paths.is_empty() {
            return None;
        }
        let text =
            format!("The history passed its limit, and dropped uncommitted edits of {}.", listed(paths, 8));
        let advice = "The files are whole. Commit them with git, or mount with a higher --history-limit. To dismiss this:";
        Some(Self { command: Some("agentroom gc".into()), ..Self::new(Trouble::Evicted, text, advice) })
    }

    fn about(self, seq: Seq, path: Option<RoomPath>, commands: Vec<String>) -> Self {
        let mut commands = commands.into_iter();
        Self { seq: Some(seq), path, command: commands.next(), alternatives: commands.collect(), ..self }
    }

    fn lost(loss: &Loss) -> Self {
        let path = if let [only] = loss.paths()[..] { Some(only.clone()) } else { None };
        let need =
            Self::new(Trouble::Overwrite, loss.to_string(), "Bring it back, or say that it may stay gone:");
        need.about(loss.seq, path, vec![loss.command(), dismiss_command(loss.seq)])
    }

    fn kept(Event { seq, path, kind, .. }: &Event) -> Option<Self> {
        let Kind::Merge { kept_against, base, .. } = kind else { return None };
        let who = listed(kept_against, 5);
        let text = format!(
            "Your save lacked changes by {who}, which were kept. To remove them, reload the file and save it without them."
        );
        let (advice, command) = match base {
            Some(base) => (
                "Or take back all that they changed there since your version:",
                removal_command(kept_against, *base, path.as_ref()?),
            ),
            None => ("To see the lines:", format!("agentroom why {seq}")),
        };
        Some(Self::new(Trouble::Kept, text, advice).about(
            *seq,
            path.clone(),
            vec![command, dismiss_command(*seq)],
        ))
    }

    fn conflict(event: &Event) -> Option<Self> {
        let Event { seq, agent, path, kind, .. } = event;
        let detail = kind.detail();
        let (trouble, text) = match kind {
            Kind::BrokenMerge { .. } => (
                Trouble::BrokenMerge,
                format!("The save by {agent} was {}.", detail.replacen(", line", ", and line", 1)),
            ),
            Kind::Overlap { removed_by: Some(_), .. } => {
                (Trouble::Overlap, format!("{agent} saved the file, but {detail}."))
            }
            _ => (Trouble::Overlap, format!("The save by {agent} overlaps {detail}.")),
        };
        let (advice, commands) = match kind {
            Kind::BrokenMerge { places, .. } if places.is_empty() => (
                "Repair the line, or take back that save:",
                vec![undo_command(*seq, path.as_ref()?), dismiss_command(*seq)],
            ),
            _ if kind.places().iter().any(|place| place.in_force.is_none()) => {
                ("Edit those lines, or leave them:", vec![dismiss_command(*seq)])
            }
            _ => ("Edit the file, or choose a version:", resolve_commands(event)),
        };
        Some(Self::new(trouble, text, advice).about(*seq, path.clone(), commands))
    }

    fn stuck(fault: &Fault) -> Self {
        let (advice, command) = fault.remedy();
        let need = Self::new(Trouble::Stuck, format!("{fault}."), advice);
        Self { task: fault.task().cloned(), command: Some(command), ..need }
    }
}

fn dismiss_command(seq: Seq) -> String {
    format!("agentroom dismiss {seq}")
}

/// The first keeps what is in force, or of a renamed file both the name and the edits.
fn resolve_commands(event: &Event) -> Vec<String> {
    let mut parties = Vec::from_iter(event.parties().iter().map(ToString::to_string));
    // Both versions are one agent's, from two of its subagents.
    if parties.len() == 1 {
        parties = vec!["earlier".into(), "later".into()];
    }
    let is_later_in_force = match &event.kind {
        Kind::Overlap { removed_by: Some(_), moved_to, .. } => moved_to.is_none(),
        kind => kind.places().iter().all(|place| place.in_force == Some(InForce::Later)),
    };
    // Any of the earlier authors names that version.
    parties.drain(..parties.len().saturating_sub(2));
    if is_later_in_force {
        parties.reverse();
    }
    let choices = parties.iter().map(|party| format!("--keep {party}")).chain(["--both".into()]);
    choices.map(|choice| format!("agentroom resolve {} {choice}", event.seq)).collect()
}
