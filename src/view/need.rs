//! What needs a person, and what they can do about it.

use mountd::InForce;
use serde::{Deserialize, Serialize};

use super::choice::{Choice, Run};
use crate::board::Fault;
use crate::event::{Event, Id, Kind, Seq};
use crate::path::RoomPath;
use crate::room::{Loss, Machine, SeatState, State};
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
    pub task: Option<Id>,
    /// Those of its commands that a button may run.
    #[serde(skip)]
    pub choices: Vec<Choice>,
    /// The files that they change.
    #[serde(skip)]
    pub paths: Vec<RoomPath>,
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
    Unshared,
    Machine,
}

impl Need {
    /// The most pressing come first.
    pub fn all(state: &State) -> Vec<Self> {
        (state.unsaved.iter().map(Self::unsaved))
            .chain(state.seats.iter().filter(|seat| seat.has_strays).map(Self::stray))
            .chain(state.machines.iter().flat_map(Self::of_machine))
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

    /// The same for as long as it is listed.
    pub fn key(&self) -> String {
        let subject = match (self.seq, &self.task) {
            (Some(seq), _) => seq.to_string(),
            (_, Some(task)) => task.to_string(),
            _ => format!("{:?} {}", self.path, self.text),
        };
        format!("{} {subject}", self.kind as u8)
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
            choices: Vec::new(),
            paths: Vec::new(),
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

    fn of_machine(Machine { name, standing, .. }: &Machine) -> Vec<Self> {
        let trouble = standing
            .trouble
            .iter()
            .map(|trouble| Self::new(Trouble::Machine, format!("On {name}, {trouble}"), ""));
        let unshared = standing.unshared.iter().map(|file| {
            let (cause, fix) = file.told(name);
            Self {
                path: Some(file.path.clone()),
                ..Self::new(Trouble::Unshared, format!("{cause}. {fix}"), "")
            }
        });
        trouble.chain(unshared).collect()
    }

    fn evicted(paths: &[RoomPath]) -> Option<Self> {
        if paths.is_empty() {
            return None;
        }
        let text =
            format!("The history passed its limit, and dropped uncommitted edits of {}.", listed(paths, 8));
        let advice = "The files are whole. Commit them with git, or mount with a higher --history-limit. To dismiss this:";
        let choices = vec![Choice::new("Run gc", Run::of("gc"))];
        Some(Self {
            command: Some("agentroom gc".into()),
            choices,
            ..Self::new(Trouble::Evicted, text, advice)
        })
    }

    fn about(self, seq: Seq, path: Option<RoomPath>, choices: Vec<Choice>) -> Self {
        let mut commands = choices.iter().map(Choice::as_command);
        let command = commands.next();
        let alternatives = commands.collect();
        Self {
            seq: Some(seq),
            paths: Vec::from_iter(path.clone()),
            path,
            command,
            alternatives,
            choices,
            ..self
        }
    }

    fn lost(loss: &Loss) -> Self {
        let paths = Vec::from_iter(loss.paths().into_iter().cloned());
        let path = if let [only] = &paths[..] { Some(only.clone()) } else { None };
        let need =
            Self::new(Trouble::Overwrite, loss.to_string(), "Bring it back, or say that it may stay gone:");
        let back = Choice::new("Bring it back", Run::of(&format!("restore --lost {}", loss.seq)));
        Self { paths, ..need.about(loss.seq, path, vec![back, dismissal(loss.seq)]) }
    }

    fn kept(Event { seq, path, kind, .. }: &Event) -> Option<Self> {
        let Kind::Merge { kept_against, base, .. } = kind else { return None };
        let who = listed(kept_against, 5);
        let text = format!(
            "Your save lacked changes by {who}, which were kept. To remove them, reload the file and save it without them."
        );
        let file = path.as_ref()?;
        let Some(base) = base else {
            let need = Self::new(Trouble::Kept, text, "To see the lines:");
            let why = Choice::new("Show the lines", Run::of(&format!("why {seq}")));
            return Some(need.about(*seq, path.clone(), vec![why, dismissal(*seq)]));
        };
        let undo = |agent| Run::of(&format!("restore --undo --agent {agent} --since {base}")).on(file);
        let runs = kept_against.iter().map(undo).collect();
        let removal = Choice { label: "Remove them".into(), runs, reverse: None };
        let need =
            Self::new(Trouble::Kept, text, "Or take back all that they changed there since your version:");
        Some(need.about(*seq, path.clone(), vec![removal, dismissal(*seq)]))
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
        let (advice, choices) = match kind {
            Kind::BrokenMerge { places, .. } if places.is_empty() => (
                "Repair the line, or take back that save:",
                vec![
                    Choice::new(
                        "Take the save back",
                        Run::of(&format!("restore --undo {seq}")).on(path.as_ref()?),
                    ),
                    dismissal(*seq),
                ],
            ),
            _ if kind.places().iter().any(|place| place.in_force.is_none()) => {
                ("Edit those lines, or leave them:", vec![dismissal(*seq)])
            }
            _ => ("Edit the file, or choose a version:", resolutions(event)),
        };
        let mut need = Self::new(trouble, text, advice).about(*seq, path.clone(), choices);
        if !need.choices.contains(&dismissal(*seq)) {
            need.choices.push(dismissal(*seq));
        }
        if let Kind::Overlap { moved_to, .. } = kind {
            need.paths.extend(moved_to.clone());
        }
        Some(need)
    }

    fn stuck(fault: &Fault) -> Self {
        let (advice, command) = fault.remedy();
        let need = Self::new(Trouble::Stuck, format!("{fault}."), advice);
        let choice = match fault {
            Fault::NeverStarted { task, owner, .. } | Fault::OwnerGone { task, owner } => Some(Choice {
                reverse: Some(Run::of(&format!("task claim {task} --for {owner}"))),
                ..Choice::new("Free the task", Run::of(&format!("task update {task} open")))
            }),
            _ => None,
        };
        Self { task: fault.task().cloned(), command: Some(command), choices: Vec::from_iter(choice), ..need }
    }
}

fn dismissal(seq: Seq) -> Choice {
    Choice::new("Dismiss", Run::of(&format!("dismiss {seq}")))
}

/// The first keeps what is in force, or of a renamed file both the name and the edits.
fn resolutions(event: &Event) -> Vec<Choice> {
    let named = |party: &mountd::AgentName| (party.to_string(), format!("Keep {party}'s"));
    let mut parties = Vec::from_iter(event.parties().iter().map(named));
    // Both versions are one agent's, from two of its subagents.
    if parties.len() == 1 {
        parties = ["earlier", "later"].map(|which| (which.into(), format!("Keep the {which}"))).into();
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
    let options = parties.into_iter().map(|(party, label)| (format!("--keep {party}"), label));
    let choice = |(option, label)| Choice::new(label, Run::of(&format!("resolve {} {option}", event.seq)));
    options.chain([("--both".into(), "Keep both".into())]).map(choice).collect()
}
