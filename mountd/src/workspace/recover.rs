//! Finishes what the last mount left undone.

use std::path::{Path, PathBuf};

use super::Workspace;
use super::draft::{Draft, DraftId, Plan};
use super::intent::{Intent, Work};
use super::sequence::{Sequence, Step};
use crate::error::Result;
use crate::folder::if_present;
use crate::history::IntentId;
use crate::identity::Caller;

impl Workspace {
    pub(super) fn recover(&mut self) -> Result<()> {
        for id in self.history.store.intents()? {
            if let Some(intent) = self.history.store.intent(id)? {
                self.resume(id, intent)?;
            }
        }
        self.unpublished.extend(self.history.store.unpublished()?);
        self.unpublished.iter().for_each(|path| self.folder.remove_leftover(path));

        let created = self.sequences.iter().filter(|(_, sequence)| sequence.step == Step::Created);
        for path in created.map(|(path, _)| path.clone()).collect::<Vec<PathBuf>>() {
            match if_present(self.folder.pin(&path))? {
                Some(_) => self.conclude_unplaced(&path)?,
                None => self.abandon(&path)?,
            }
        }
        // What fails here is kept, and tried again while the mount runs.
        if let Err(error) = self.retry().and(self.settle_all(|_, _| true)) {
            tracing::error!("a save of the last mount is not finished yet: {error}");
        }

        // Drafts that were never closed are half written.
        self.remove_unused_drafts()
    }

    fn resume(&mut self, id: IntentId, Intent { path, writer, time, work }: Intent) -> Result<()> {
        let path = Path::new(&path);
        self.folder.remove_leftover(path);
        // The writer's glances died with the last daemon.
        self.history.reads.doubt_glances(path, writer.agent);
        let step = match work {
            Work::Draft(number, plan) => return self.resume_draft(id, path, writer, (number, plan, None)),
            Work::Closed { number, plan, len } => {
                return self.resume_draft(id, path, writer, (number, plan, Some(len)));
            }
            Work::Created(_) => Step::Created,
            Work::Vacated => Step::Replacing { removed_by: None },
            Work::Moved(to) => Step::Moved(to.into()),
        };
        let sequence = Sequence { writer, since: time, step: step.clone(), intents: Vec::new() };
        let sequence = self.sequences.entry(path.into()).or_insert(sequence);
        sequence.step = step;
        sequence.intents.push(id);
        Ok(())
    }

    fn resume_draft(
        &mut self,
        id: IntentId,
        path: &Path,
        writer: Caller,
        (number, plan, len): (u64, Plan, Option<u64>),
    ) -> Result<()> {
        let Some(file) = if_present(self.draft_files.open(DraftId(number)))? else {
            return self.history.store.remove_intents(&[id]);
        };
        // A power cut can spare the intent and not the bytes. Half a save must not replace the file.
        let found = file.metadata()?.len();
        if len.is_some_and(|len| len != found) {
            tracing::warn!("the last save of {path:?} never reached the disk whole, and is dropped");
            return self.history.store.remove_intents(&[id]);
        }
        let has_placeholder = self.folder.metadata(path).is_ok_and(|meta| meta.len() == 0);
        let draft = Draft::new(path, writer, file, plan);
        let draft = Draft { is_dirty: true, is_stranded: true, has_placeholder, intent: Some(id), ..draft };
        self.drafts.open.insert(DraftId(number), draft);
        let is_new =
            has_placeholder && self.step(path).is_none() && self.history.store.file_at(path)?.is_none();
        if is_new { self.begin(path, writer, Step::Replacing { removed_by: None }) } else { Ok(()) }
    }
}
