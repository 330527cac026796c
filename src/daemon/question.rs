//! Answers questions about the history by agent.
//!
//! The room is only locked to look up an event, not while a history is searched.

use mountd::{AgentName, Content, Filesystem, Undo};
use serde::Serialize;

use super::asker::Asker;
use super::{Daemon, commit_question};
use crate::event::Seq;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::{Difference, Plan, Question};
use crate::room::Story;

fn pack(answer: impl Serialize) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(&answer)?)
}

impl Daemon {
    pub(super) fn answer_question(&self, asker: &Asker, question: Question) -> Result<Vec<u8>> {
        let files = &self.files;
        let room = || self.enter(asker).map(|(_, room)| room);
        match question {
            Question::Blame { path } => pack(blame(files, &path)?),
            Question::Story { save } => pack(Story::read(files, room, save)?),
            Question::Diff { since, agents, scope, only_kept } => {
                check_known(files, &scope)?;
                let since = room()?.change_at(since)?;
                pack(differences(files, since, &agents, &scope, only_kept)?)
            }
            Question::Forgotten { since, agents, scope } => {
                let since = room()?.change_at(since)?;
                let paths = files.forgotten(since, &agents)?.into_iter().map(|path| RoomPath::new(&path));
                pack(Vec::from_iter(paths.filter(|path| path.is_within(&scope))))
            }
            Question::HasEdits { path, committed, agent, since } => {
                let since = room()?.change_at(since)?;
                pack(files.has_edits(path.as_ref(), &committed, &agent, since)?)
            }
            Question::Restore { path, at } => {
                let version = room()?.file_at(&path, at)?;
                let seq = room()?.last_seq();
                pack(plan_restore(files, path, version, seq)?)
            }
            Question::UndoEvent { seq, scope } => {
                let change = room()?.change_of(seq)?;
                let seq = room()?.last_seq();
                pack(plan_undo(files, Undo::Change(change), 0, &scope, seq)?)
            }
            Question::Lost { seq, scope } => {
                let change = room()?.change_of(seq)?;
                let last = room()?.last_seq();
                pack(plan_return(files, change, &scope, seq, last)?)
            }
            Question::UndoAgent { agent, scope, since } => {
                let since = room()?.change_at(since)?;
                let seq = room()?.last_seq();
                pack(plan_undo(files, Undo::Agent(&agent), since, &scope, seq)?)
            }
            Question::Known { path } => pack(check_known(files, &path)?),
            Question::IsPlainFolder { path } => pack(files.is_plain_folder(path.as_ref())),
            Question::Strangers { agents } => pack(strangers(files, agents)),
            Question::Commit(question) => commit_question::answer(files, question),
        }
    }
}

fn check_known(files: &Filesystem, scope: &RoomPath) -> Result<()> {
    if files.has_ever_had(scope.as_ref())? {
        return Ok(());
    }
    Err(Failure::new(
        format!("there is no {scope}, and the history has none"),
        "`agentroom log` lists the paths.",
    ))
}

fn differences(
    files: &Filesystem,
    since: u64,
    agents: &[AgentName],
    scope: &RoomPath,
    only_kept: bool,
) -> Result<Vec<Difference>> {
    let find = if only_kept { Filesystem::kept_differences } else { Filesystem::differences };
    match find(files, since, agents, scope.as_ref()) {
        Ok(found) => Ok(found.into_iter().map(Difference::from).collect()),
        Err(error @ mountd::Error::Forgotten) => Err(Failure::new(
            error,
            "Add --kept to start at the oldest versions that are left, or give a later event with --since.",
        )),
        Err(error) => Err(error.into()),
    }
}

fn plan_restore(files: &Filesystem, path: RoomPath, after: Content, seq: Seq) -> Result<Plan> {
    let before = files.content(path.as_ref())?;
    let mode = files.mode(path.as_ref())?;
    let mut differences = Vec::new();
    if before != after {
        differences.push(Difference {
            path,
            before,
            after,
            mode,
            builds_on: Vec::new(),
            is_on_top: false,
            lines_left: 0,
            lines: Vec::new(),
        });
    }
    Ok(Plan {
        differences,
        renames: Vec::new(),
        doubled: Vec::new(),
        broken: Vec::new(),
        ignored: Vec::new(),
        seq,
    })
}

fn plan_undo(files: &Filesystem, undo: Undo, since: u64, scope: &RoomPath, seq: Seq) -> Result<Plan> {
    check_known(files, scope)?;
    let (differences, renames) = files.undo_since(undo, since, scope.as_ref())?;
    let ignored = files.ignored_by_undo(undo, since, scope.as_ref())?;
    Ok(Plan {
        differences: differences.into_iter().map(Into::into).collect(),
        renames: renames.iter().map(|(from, to)| (RoomPath::new(from), RoomPath::new(to))).collect(),
        doubled: Vec::new(),
        broken: Vec::new(),
        ignored: ignored.iter().map(|path| RoomPath::new(path)).collect(),
        seq,
    })
}

fn plan_return(files: &Filesystem, change: u64, scope: &RoomPath, given: Seq, seq: Seq) -> Result<Plan> {
    check_known(files, scope)?;
    let planned = files.bring_back(change, scope.as_ref())?;
    if planned.differences.is_empty() {
        let cause = format!("no work that event {given} removed is missing there");
        return Err(Failure::new(cause, "`agentroom status` lists what is."));
    }
    Ok(Plan {
        differences: planned.differences.into_iter().map(Into::into).collect(),
        renames: Vec::new(),
        doubled: planned.doubled.iter().map(|path| RoomPath::new(path)).collect(),
        broken: planned.broken.iter().map(|path| RoomPath::new(path)).collect(),
        ignored: Vec::new(),
        seq,
    })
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
