//! Notes the saves that may have removed a teammate's uncommitted work, and the git commands behind
//! them. Whether they did is for `loss` to work out, when nobody waits for it.

use std::sync::Arc;
use std::time::Duration;

use super::History;
use super::content::Content;
use super::save::Save;
use super::store::{Cause, FileId, RemovalRow, Tracked};
use crate::agent::AgentId;
use crate::change::{Change, Notice};
use crate::error::Result;
use crate::identity::{Caller, GitRun, ProcessId, Role};
use crate::merge::{Saved, Text};
use crate::numbers::{ChangeNumber, Revision};
use crate::stored::{Lost, Missing};

/// Past this many gits, those that have ended are forgotten.
const MOST_GITS: usize = 256;
/// But not before their last saves are recorded, which takes ten seconds at most.
const RECORDING_TIME: Duration = Duration::from_secs(30);

impl History {
    /// To be called while a git process is running, since its saves may be recorded after its end.
    pub fn note_git(&mut self, process: ProcessId) {
        self.note_git_as(process, || GitRun::behind(process));
    }

    pub fn note_git_as(&mut self, process: ProcessId, run: impl FnOnce() -> Option<GitRun>) {
        let now = self.host.now();
        if let Some((_, last_heard)) = self.gits.get_mut(&process) {
            *last_heard = now;
            return;
        }
        if self.gits.len() >= MOST_GITS {
            self.gits.retain(|_, (_, last_heard)| now.since(*last_heard) < RECORDING_TIME);
        }
        self.gits.extend(run().map(|run| (process, (run, now))));
    }

    pub(super) fn git_behind(&self, writer: Caller) -> Option<&GitRun> {
        self.gits.get(&writer.process).map(|(run, _)| run)
    }

    pub fn note_head_moved(&self, by: Caller) {
        if let Some(agent) = self.roster.name(by.agent) {
            self.notify(Notice::HeadMoved { agent, git: self.git_behind(by).map(|run| run.line.clone()) });
        }
    }

    /// To be called in the transaction that stores the save. `file` has it as its head.
    pub(super) fn note_removal(
        &self,
        file: &Tracked,
        save: &Save,
        saved: &Saved,
        change: &Change,
    ) -> Result<()> {
        // Losses are the home's to judge.
        if self.is_guest() {
            return Ok(());
        }
        let writer = save.writer;
        let git = self.git_behind(writer);
        let is_wipe = writer.role == Role::Git && !git.is_some_and(|run| run.is_edit);
        let is_delete = *save.content == Content::Absent;
        let is_meant =
            writer.agent == AgentId::USER || writer.role == Role::Restorer || save.resolves.is_some();
        let removes =
            || is_delete || !change.findings.overwritten.is_empty() || removes_teammates_text(saved);
        if !is_wipe && (is_meant || !removes()) {
            return Ok(());
        }
        let run = match git {
            Some(git) => git.process.number(),
            // One `rm -r` is one command too. A CLI lives for hours, and `outside` has no process.
            None if is_wipe || (is_delete && writer.role == Role::Tool && writer.process.pid != 0) => {
                writer.process.number()
            }
            None => -change.number.cast_signed(),
        };
        let cause = Cause { run, git: git.map(|run| run.line.as_str()), is_wipe };
        self.store.add_removal(ChangeNumber::new(change.number), file.id, file.head, cause)
    }

    /// `None` if nothing is missing.
    pub fn note_reckoning(&self, row: &RemovalRow, outcome: Option<&(Lost, Missing)>) -> Result<()> {
        match outcome {
            Some((lost, missing)) => self.store.put_loss(row, lost, missing),
            None => self.store.end_removal(row.change),
        }
    }

    /// Where a file was renamed to the path of one that is lost, the loss goes on with that file.
    pub fn adopt_displaced_losses(&self) -> Result<()> {
        for row in self.store.displaced_losses()? {
            match self.store.file_at(&row.path)? {
                Some(heir) if heir.head > Revision::NONE => {
                    self.store.move_loss(row.change, heir.id, heir.head.previous())?;
                }
                _ => self.store.end_removal(row.change)?,
            }
        }
        Ok(())
    }

    pub fn dismiss_loss(&self, change: ChangeNumber) -> Result<bool> {
        let rows = self.store.losses_of_run(change)?;
        self.store.atomically(|| rows.iter().try_for_each(|row| self.store.end_removal(row.change)))?;
        Ok(!rows.is_empty())
    }

    /// A version's text, if it takes no replay.
    pub fn cached_text(&self, file: FileId, revision: Revision) -> Option<Arc<Text>> {
        self.documents.cached(file, revision).map(|version| version.text.clone())
    }
}

fn removes_teammates_text(saved: &Saved) -> bool {
    let mut runs = saved.lost().into_iter().flat_map(|range| saved.before.runs(range));
    runs.any(|run| run.id.author.is_teammate_of(saved.writer))
}
