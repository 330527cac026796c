//! Finishes what the last mount left undone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Workspace;
use super::disk::is_torn;
use super::draft::{Draft, DraftId, Plan};
use super::intent::{Intent, Work};
use super::sequence::{Sequence, Step};
use crate::agent::AgentId;
use crate::error::Result;
use crate::folder::if_present;
use crate::history::content::{Content, Form};
use crate::history::{IntentId, Save};
use crate::identity::Caller;
use crate::knowledge::Access;

impl Workspace {
    pub(super) fn recover(&mut self) -> Result<()> {
        self.record_unfinished_filling()?;
        for id in self.store().intents()? {
            if let Some(intent) = self.intent(id)? {
                self.resume(id, intent)?;
            }
        }
        self.unpublished.extend(self.history.store().unpublished()?);
        for path in &self.unpublished {
            self.folder.remove_leftover(path);
        }
        for path in self.created_paths() {
            self.recover_creation(&path)?;
        }
        for id in self.drafts.matching(Draft::is_stranded) {
            self.find_placeholder(id)?;
        }
        // What fails here is kept, and tried again while the mount runs.
        if let Err(error) = self.record_replacements().and(self.retry()).and(self.settle_all(|_, _| true)) {
            tracing::error!("a save of the last mount is not finished yet: {error}");
        }
        // Drafts that were never closed are half written.
        self.remove_unused_drafts()
    }

    /// Records the files that took another's place, before a recovered draft takes theirs.
    fn record_replacements(&mut self) -> Result<()> {
        let paths = self.sequences.keys().filter(|path| self.folder.pin(path).is_ok());
        let present: BTreeSet<PathBuf> = paths.cloned().collect();
        self.settle_all(|path, _| present.contains(path))
    }

    /// Brings back into memory what an intent stands for.
    fn resume(&mut self, id: IntentId, Intent { path, writer, time, work }: Intent) -> Result<()> {
        self.folder.remove_leftover(&path);
        // The writer's glances ended with the last mount, but for one that the intent names.
        match self.store().read_of_intent(id)? {
            Some(revision) => self.history.note_open(&path, writer, revision, Access::Read),
            None => self.doubt_glances(&path, writer.agent),
        }
        let step = match work {
            Work::Closed { draft, plan, len } => {
                return self.resume_draft(id, draft, &path, writer, plan, len);
            }
            Work::Created(_) => Step::Created,
            Work::Vacated => Step::REPLACING,
            Work::Moved(to) => Step::Moved(to),
        };
        let sequence = self.sequences.entry(path).or_insert(Sequence::new(writer, time, step.clone()));
        sequence.step = step;
        sequence.intents.push(id);
        Ok(())
    }

    fn resume_draft(
        &mut self,
        intent: IntentId,
        id: DraftId,
        path: &Path,
        writer: Caller,
        plan: Plan,
        len: Option<u64>,
    ) -> Result<()> {
        let Some(file) = if_present(self.draft_files.open(id))? else {
            return self.history.remove_intents(&[intent]);
        };
        if let Some(len) = len {
            // A power cut can spare the intent and not the bytes. Half a save must not replace the file.
            if file.metadata()?.len() < len {
                tracing::warn!("the last save of {path:?} never reached the disk whole, and is dropped");
                return self.history.remove_intents(&[intent]);
            }
            // Or it can spare later bytes, and not the end of the intent.
            if file.metadata()?.len() > len {
                file.set_len(len)?;
            }
        }
        let draft = self.drafts.add(id, Draft::new(path, writer, file, plan));
        draft.set_intent(Some(intent));
        draft.strand();
        Ok(())
    }

    /// In the order in which they were made.
    fn created_paths(&self) -> Vec<PathBuf> {
        let mut created: Vec<_> =
            self.sequences.iter().filter(|(_, sequence)| sequence.step == Step::Created).collect();
        created.sort_by_key(|(_, sequence)| sequence.since);
        created.into_iter().map(|(path, _)| path.clone()).collect()
    }

    /// Records the saves of a new file. If the disk has none of them, it was edited while nothing was
    /// mounted, and that edit starts from the last.
    fn recover_creation(&mut self, path: &Path) -> Result<()> {
        let disk = self.read_disk(path)?;
        if disk == Content::Absent {
            // It was a temporary file.
            return self.abandon(path);
        }
        let intents = self.sequences.get(path).map_or(&[][..], |sequence| &sequence.intents);
        let mut latest = Vec::new();
        for &id in intents.iter().rev().take(2) {
            if let Some(Intent { work: Work::Created(content), .. }) = self.intent(id)? {
                latest.push(content);
            }
        }
        let is_behind = match &latest[..] {
            [last, ..] if *last == disk => false,
            [last, earlier @ ..] => is_torn(&disk, last.text()) || earlier.contains(&disk),
            [] => false,
        };
        if is_behind { self.conclude_unplaced(path) } else { self.conclude(path) }
    }

    /// Works out what the file at a recovered draft's path is.
    fn find_placeholder(&mut self, id: DraftId) -> Result<()> {
        let draft = self.draft(id)?;
        let writer = draft.writer();
        let Some(path) = draft.path().map(Path::to_owned) else { return Ok(()) };
        let disk = self.read_disk(&path)?;
        let is_new = self.step(&path).is_none() && !self.has_version(&path)?;
        if disk == Content::Text(Vec::new()) {
            self.drafts.get_mut(id)?.take_placeholder();
            return if is_new { self.begin(&path, writer, Step::REPLACING) } else { Ok(()) };
        }
        if is_new && disk != Content::Absent {
            // The placeholder was filled while nothing was mounted, which the draft knows nothing of.
            let mut file = self.history.file_or_new(&path)?;
            self.history
                .record(&mut file, Save::exact(Caller::nameless(AgentId::OUTSIDE), self.host.now(), &disk))?;
        }
        Ok(())
    }

    /// Whether the history has a file at `path` that is not deleted.
    fn has_version(&self, path: &Path) -> Result<bool> {
        let Some(file) = self.store().file_at(path)? else { return Ok(false) };
        Ok(self.history.form(file.id, file.head)? != Form::Absent)
    }
}
