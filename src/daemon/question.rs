//! Answers questions about the history by agent.

use std::ops::Deref;

use mountd::{AgentName, Content, Filesystem, Undo};
use serde::Serialize;

use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::{Difference, Plan, Question};
use crate::room::{Room, Story};

fn pack(answer: impl Serialize) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(&answer)?)
}

impl Question {
    /// The room is only locked to look up an event, not while a history is searched.
    pub(super) fn answer<R: Deref<Target = Room>>(
        self,
        files: &Filesystem,
        room: impl Fn() -> Result<R>,
    ) -> Result<Vec<u8>> {
        let known = |scope: &RoomPath| match files.has_ever_had(scope.as_ref())? {
            true => Ok(()),
            false => Err(Failure::new(
                format!("there is no {scope}, and the history has none"),
                "`agentroom log` lists the paths.",
            )),
        };
        let undo = |undo, since, scope: RoomPath| {
            let seq = known(&scope).and(room())?.last_seq();
            let (differences, renames) = files.undo_since(undo, since, scope.as_ref())?;
            pack(Plan {
                seq,
                differences: differences.into_iter().map(Into::into).collect(),
                renames: renames.iter().map(|(from, to)| (RoomPath::new(from), RoomPath::new(to))).collect(),
            })
        };
        match self {
            Self::Blame { path } => pack(blame(files, &path)?),
            Self::Story { save } => pack(Story::read(files, &room, save)?),
            Self::Diff { since, agents, scope, only_kept } => {
                let since = known(&scope).and(room()?.change_at(since))?;
                let find = if only_kept { Filesystem::kept_differences } else { Filesystem::differences };
                let found = find(files, since, &agents, scope.as_ref()).map_err(|error| match error {
                    mountd::Error::Forgotten => Failure::new(
                        error,
                        "Add --kept to start at the oldest versions that are left, or give a later event with --since.",
                    ),
                    other => other.into(),
                })?;
                pack(Vec::from_iter(found.into_iter().map(Difference::from)))
            }
            Self::Forgotten { since, agents, scope } => {
                let since = room()?.change_at(since)?;
                let paths = files.forgotten(since, &agents)?.into_iter().map(|path| RoomPath::new(&path));
                pack(Vec::from_iter(paths.filter(|path| path.is_within(&scope))))
            }
            Self::HasEdits { path, committed, agent, since } => {
                let since = room()?.change_at(since)?;
                pack(files.has_edits(path.as_ref(), &committed, &agent, since)?)
            }
            Self::Restore { path, at } => {
                let after = room()?.file_at(&path, at)?;
                let (before, mode) = (files.content(path.as_ref())?, files.mode(path.as_ref())?);
                let difference = Difference {
                    path,
                    before,
                    after,
                    mode,
                    builds_on: Vec::new(),
                    is_on_top: false,
                    lines_left: 0,
                };
                pack(Plan {
                    differences: Vec::from_iter(Some(difference).filter(|it| it.before != it.after)),
                    renames: Vec::new(),
                    seq: room()?.last_seq(),
                })
            }
            Self::UndoEvent { seq, scope } => {
                let change = room()?.change_of(seq)?;
                undo(Undo::Change(change), 0, scope)
            }
            Self::UndoAgent { ref agent, ref scope, since } => {
                let since = room()?.change_at(since)?;
                undo(Undo::Agent(agent), since, scope.clone())
            }
            Self::Known { path } => pack(known(&path)?),
            Self::Strangers { agents } => pack(strangers(files, agents)),
            Self::EarlierNames { paths, agents } => {
                if let Some(unknown) = strangers(files, agents).into_iter().next() {
                    return Err(mountd::Error::UnknownAgent(unknown).into());
                }
                let renames = files.renames()?;
                let names = |path: &RoomPath| {
                    let earlier = renames.before(path.as_ref(), u64::MAX);
                    Vec::from_iter(earlier.map(|(name, rename)| (RoomPath::new(&name), &rename.agent)))
                };
                pack(Vec::from_iter(paths.iter().map(names)))
            }
            Self::Share { path, committed, agents } => {
                pack(files.share(path.as_ref(), committed, &agents)?.map(Difference::from))
            }
        }
    }
}

fn strangers(files: &Filesystem, mut names: Vec<AgentName>) -> Vec<AgentName> {
    let known = files.agents();
    names.retain(|name| known.iter().all(|agent| agent.name != *name));
    names
}

fn blame(files: &Filesystem, path: &RoomPath) -> Result<Vec<(Option<AgentName>, Vec<u8>)>> {
    let (cause, fix) = match files.content(path.as_ref())? {
        Content::Absent if files.has_ever_had(path.as_ref())? => {
            ("is no file now", "`agentroom log` shows what became of it.")
        }
        Content::Absent => ("is no file, and the history has none", "Check its spelling."),
        Content::Text(_) => match files.blame(path.as_ref())? {
            Some(lines) => return Ok(lines),
            None => ("is ignored, so it has no history", "A `!` line in .gitignore gives it one."),
        },
        _ => (
            "is binary, a link or too long to merge, so its lines have no authors",
            "`agentroom log` shows who saved it.",
        ),
    };
    Err(Failure::new(format!("{path} {cause}"), fix))
}
