//! From the close of a draft to its save.

use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use super::Workspace;
use super::arrival::{Arrival, Bytes};
use super::draft::{Draft, DraftId, Plan};
use super::intent::Work;
use super::publish::Placing;
use super::sequence::Step;
use crate::error::{Error, Result};
use crate::folder::Source;
use crate::history::content::{Content, Form, KEEP_LIMIT, read_at};
use crate::identity::Caller;
use crate::rules::Class;

impl Workspace {
    /// A descriptor of the draft is being closed. If it is the last, `close()` returns before the
    /// kernel says so, so from here on a crash must not lose the draft.
    pub fn flush(&mut self, id: DraftId) -> Result<()> {
        let draft = self.draft(id)?;
        draft.check()?;
        if !draft.is_dirty() || draft.intent().is_some() || draft.plan() == Plan::InPlace {
            return Ok(());
        }
        // A new file that is still empty is in the project folder as it is.
        let is_new = draft.path().is_some_and(|path| self.step(path) == Some(&Step::Created));
        if is_new && draft.has_placeholder() && !draft.has_writes() {
            return Ok(());
        }
        self.require_space(draft.file().metadata()?.len())
            .and_then(|()| self.promise(id))
            .inspect_err(|error| self.note_failure(id, error))
    }

    /// Makes sure that the next mount saves the draft as it is now.
    pub(super) fn promise(&mut self, id: DraftId) -> Result<()> {
        let draft = self.draft(id)?;
        let Some(path) = draft.path() else { return Ok(()) };
        if draft.intent().is_some() || draft.plan() == Plan::InPlace {
            return Ok(());
        }
        let work = Work::Closed { draft: id, plan: draft.plan(), len: Some(draft.file().metadata()?.len()) };
        let intent = self.note_intent(path, draft.writer(), self.host.now(), work, &[])?;
        self.drafts.get_mut(id)?.set_intent(Some(intent));
        Ok(())
    }

    /// Takes that promise back.
    pub(super) fn withdraw(&mut self, id: DraftId) -> Result<()> {
        self.history.remove_intents(self.draft(id)?.intent().as_slice())?;
        self.drafts.get_mut(id)?.set_intent(None);
        Ok(())
    }

    /// Saves the draft as it is. It stays open.
    pub fn save(&mut self, id: DraftId) -> Result<()> {
        let draft = self.drafts.get_mut(id)?;
        draft.set_rehearsed(false);
        draft.check()?;
        let Some(path) = draft.path().map(Path::to_owned) else { return Ok(()) };
        if !draft.is_dirty() {
            return Ok(());
        }
        if draft.plan() != Plan::InPlace {
            // What others wrote into the file itself is a version too.
            self.save_all(|other| other.plan() == Plan::InPlace && other.is_at(&path))?;
        }
        self.promise(id)?;
        let result = self.deliver(id, &path);
        // Once the history has it, it reaches the project folder without the draft.
        let is_recorded = self.draft(id)?.intent().is_some_and(|intent| !self.store().has_intent(intent));
        if is_recorded {
            self.drafts.get_mut(id)?.set_intent(None);
        }
        if is_recorded || result.is_ok() {
            let draft = self.drafts.get_mut(id)?;
            draft.note_saved(draft.file().metadata()?.len());
            self.withdraw(id)?;
        }
        result
    }

    /// One failure holds up none of the others.
    pub(super) fn save_all(&mut self, chosen: impl Fn(&Draft) -> bool) -> Result<()> {
        let mut result = Ok(());
        for id in self.drafts.matching(chosen) {
            result = result.and(self.save(id));
        }
        result
    }

    fn deliver(&mut self, id: DraftId, path: &Path) -> Result<()> {
        let draft = self.draft(id)?;
        let file = draft.file().clone();
        let meta = file.metadata()?;
        let writer = draft.writer();
        let plan = draft.plan();
        let intent = draft.intent();
        let grows = draft.has_placeholder() || draft.was_saved() || matches!(plan, Plan::Append(_));
        let placing = Placing { modified: Some(meta.modified()?), grows, is_durable: false };
        let stays_empty = draft.has_placeholder() && !draft.has_writes() && meta.len() == 0;
        // The rules may have changed while it was open.
        let is_plain = self.class(path) == Class::Plain;
        if is_plain {
            self.abandon(path)?;
        } else {
            self.expect_file(path, writer)?;
        }
        let content = match plan {
            Plan::InPlace if is_plain => return Ok(()),
            Plan::InPlace => return self.arrived(path, writer, plan.basis(meta.len())),
            Plan::Append(from) => self.append(path, &file, from)?,
            Plan::Patch(_) | Plan::Rewrite => Some(Content::read(&file)?),
        };
        let bytes = match &content {
            None => Bytes::OnDisk(self.stamp(path)?),
            Some(_) if stays_empty && self.step(path) == Some(&Step::Created) => Bytes::OnDisk(None),
            Some(Content::Text(bytes) | Content::Blob(bytes)) => Bytes::Elsewhere(Source::Bytes(bytes)),
            Some(_) => Bytes::Elsewhere(Source::File(&file)),
        };
        if !is_plain {
            let content = content.as_ref().unwrap_or(&Content::Unkept);
            return self.receive(
                path,
                Arrival {
                    writer,
                    began: id.opened(),
                    content,
                    basis: plan.basis(meta.len()),
                    bytes,
                    placing,
                    intent,
                },
            );
        }
        if let Bytes::Elsewhere(source) = bytes {
            self.place(path, source, placing)?;
        }
        Ok(())
    }

    /// The file with the end of `draft` added. `None` if that is too large to keep, and so was
    /// done on disk.
    fn append(&mut self, path: &Path, draft: &File, from: u64) -> Result<Option<Content>> {
        let added = draft.metadata()?.len().saturating_sub(from);
        let mut bytes = match self.content_to_extend(path)? {
            Content::Absent if added <= KEEP_LIMIT => Vec::new(),
            Content::Text(bytes) | Content::Blob(bytes) if bytes.len() as u64 + added <= KEEP_LIMIT => bytes,
            _ => {
                self.folder.append(path, Source::File(draft), from, SystemTime::now())?;
                self.replaced.push(path.into());
                return Ok(None);
            }
        };
        bytes.extend(read_at(draft, from, added as usize)?);
        Ok(Some(Content::from_bytes(bytes)))
    }

    /// The history's text where it has one: the disk may lag behind it, or hold another writer's news.
    fn content_to_extend(&mut self, path: &Path) -> Result<Content> {
        let is_recorded = self.step(path) != Some(&Step::Created) && self.class(path) != Class::Plain;
        if is_recorded && let Some(file) = self.store().file_at(path)? {
            let is_vacated = matches!(self.step(path), Some(Step::Replacing { .. }));
            if is_vacated || self.history.form(file.id, file.head)? == Form::Text {
                return self.history.content(file.id, file.head);
            }
        }
        self.read_disk(path)
    }

    /// An earlier save that landed after the writer's next one would undo it.
    pub(super) fn finish_stranded(&mut self, path: &Path, writer: Caller) -> Result<()> {
        for id in
            self.drafts.matching(|draft| draft.is_stranded() && draft.is_at(path) && draft.moves_with(writer))
        {
            match self.close(id) {
                // That one will never land.
                Err(Error::History(_)) => {}
                other => other?,
            }
        }
        Ok(())
    }

    /// Saves the draft and ends it. If it cannot be saved it is kept, and tried again.
    pub fn close(&mut self, id: DraftId) -> Result<()> {
        let has_failed = self.draft(id)?.check().is_err();
        let result = if has_failed { Ok(()) } else { self.save(id) };
        let draft = self.drafts.get_mut(id)?;
        if draft.is_dirty() && draft.path().is_some() && draft.plan() != Plan::InPlace {
            draft.strand();
            return result;
        }
        // An intent is void without its draft.
        let withdrawn = self.withdraw(id);
        let draft = self.drafts.remove(id)?;
        if draft.plan() == Plan::InPlace {
            return result.and(withdrawn);
        }
        // A deleted file's attributes are set on its draft, and a failed one may fill the disk.
        let is_reusable = withdrawn.is_ok() && draft.path().is_some() && !has_failed;
        let removed = if is_reusable {
            self.draft_files.recycle(id, draft.into_file())
        } else {
            self.draft_files.remove(id)
        };
        result.and(withdrawn).and(removed.map_err(Error::from))
    }

    pub(super) fn remove_unused_drafts(&mut self) -> Result<()> {
        Ok(self.draft_files.remove_all_but(&self.drafts.matching(|_| true))?)
    }
}
