//! What needs a person, and what they can do about it.

use serde::{Deserialize, Serialize};

use crate::board::Fault;
use crate::event::{Event, Id, Kind, Seq, removal_command, undo_command};
use crate::path::RoomPath;
use crate::room::State;
use crate::text::{listed, printable};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Need {
    pub kind: Trouble,
    pub text: String,
    advice: String,
    pub command: Option<String>,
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
}

impl Need {
    /// The most pressing come first.
    pub fn all<'a>(state: &'a State, unsettled: impl IntoIterator<Item = &'a Event>) -> Vec<Self> {
        let saves = state.broken_merges.iter().chain(&state.overlaps).chain(unsettled);
        (state.unsaved.iter().map(Self::unsaved))
            .chain(Self::evicted(&state.evicted))
            .chain(saves.filter_map(Self::of_save))
            .chain(state.faults.first.iter().map(Self::stuck))
            .collect()
    }

    /// The first `most` for a terminal, each above its command.
    pub fn rows(needs: &[Self], most: usize) -> Vec<String> {
        let mut rows = Vec::new();
        for Self { path, text, command, .. } in needs.iter().take(most) {
            let path = path.as_ref().map(|path| format!("{path}: ")).unwrap_or_default();
            rows.push(format!("! {path}{text}"));
            if let Some(command) = command {
                rows.push(format!("    {command}"));
            }
        }
        if needs.len() > most {
            rows.push(format!("and {} more", needs.len() - most));
        }
        rows.iter().map(|row| printable(row)).collect()
    }

    fn new(kind: Trouble, text: String, advice: &str) -> Self {
        Self { kind, text, advice: advice.into(), command: None, seq: None, path: None, task: None }
    }

    fn unsaved(path: &RoomPath) -> Self {
        let text = "The last save has not reached the project folder.".into();
        let advice = "It is kept and tried again. Check whether a disk is full.";
        Self { path: Some(path.clone()), ..Self::new(Trouble::Unsaved, text, advice) }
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

    fn of_save(Event { seq, agent, path, kind, .. }: &Event) -> Option<Self> {
        let undo = undo_command(*seq, path.as_ref()?);
        let (trouble, text, advice, command) = match kind {
            Kind::Overwrite { author, restore } => {
                let text = format!("{agent} removed text by {author}.");
                (Trouble::Overwrite, text, "If that was a mistake, bring it back:", restore.clone())
            }
            Kind::Merge { kept_against, base, .. } => {
                let who = listed(kept_against, 5);
                let text = format!(
                    "Your save lacked changes by {who}, which were kept. To remove them, reload the file and save it without them."
                );
                match base {
                    Some(base) => (
                        Trouble::Kept,
                        text,
                        "Or take back all that they changed there since your version:",
                        removal_command(kept_against, *base, path.as_ref()?),
                    ),
                    None => (Trouble::Kept, text, "To see the lines:", format!("agentroom why {seq}")),
                }
            }
            Kind::BrokenMerge { .. } => {
                let text =
                    format!("The save by {agent} was {}.", kind.detail().replacen(", line", ", and line", 1));
                (Trouble::BrokenMerge, text, "Repair the line, or take back that save:", undo)
            }
            Kind::Overlap { removed_by: Some(_), .. } => {
                let text = format!("{agent} saved the file, but {}.", kind.detail());
                (Trouble::Overlap, text, "Save it to keep it, or take back that save:", undo)
            }
            _ => {
                let text = format!("The save by {agent} overlaps {}.", kind.detail());
                (Trouble::Overlap, text, "Edit those lines, or take back that save:", undo)
            }
        };
        Some(Self {
            command: Some(command),
            seq: Some(*seq),
            path: path.clone(),
            ..Self::new(trouble, text, advice)
        })
    }

    fn stuck(fault: &Fault) -> Self {
        let (advice, command) = fault.remedy();
        let need = Self::new(Trouble::Stuck, format!("{fault}."), advice);
        Self { task: fault.task().cloned(), command: Some(command), ..need }
    }
}
