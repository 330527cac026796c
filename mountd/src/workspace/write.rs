//! Opening a file for writing, and writing to its draft.

use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use rustix::fs::{AtFlags, Mode, OFlags};
use rustix::io::Errno;

use super::Workspace;
use super::draft::{Draft, DraftId, Plan};
use super::sequence::Step;
use crate::error::{Error, Result};
use crate::folder::{Source, Stamp, if_present};
use crate::history::content::{KEEP_LIMIT, is_mergeable};
use crate::identity::{Caller, Role};
use crate::knowledge::Access;

impl Workspace {
    pub fn draft(&self, id: DraftId) -> Result<&Draft> {
        Ok(self.drafts.get(id)?)
    }

    /// Whether an open with these flags must work on the file itself, as it would on a disk.
    pub fn needs_in_place(&self, path: &Path, flags: OFlags) -> Result<bool> {
        let meta = self.folder.metadata(path)?;
        if meta.nlink() > 1 || self.drafts.is_written_in_place(path) {
            return Ok(true);
        }
        // Databases and the like, and files that are too large to copy.
        let is_text = || self.folder.open_to_read(path).and_then(|file| is_mergeable(&file)).unwrap_or(false);
        let is_updated = flags.intersects(OFlags::RDWR | OFlags::APPEND) || meta.len() > KEEP_LIMIT;
        Ok(!flags.contains(OFlags::TRUNC) && meta.len() > 0 && is_updated && !is_text())
    }

    /// Gives `writer` a private draft of an existing file.
    pub fn open_draft(&mut self, path: &Path, flags: OFlags, writer: Caller) -> Result<DraftId> {
        self.finish_stranded(path, writer)?;
        // The disk decides who may write.
        let exists = if_present(self.folder.open(path, flags & OFlags::ACCMODE, Mode::empty()))?.is_some();
        self.history.note_saving(path, writer.agent);
        if flags.contains(OFlags::TRUNC) {
            return self.open_empty_draft(path, writer, exists);
        }
        if exists {
            return self.open_copy(path, flags, writer);
        }
        // A teammate has removed it since it was looked up, perhaps as a step of a save.
        if flags.contains(OFlags::APPEND) {
            self.add_draft(path, writer, Plan::Append(0))
        } else {
            Err(Errno::NOENT.into())
        }
    }

    fn open_empty_draft(&mut self, path: &Path, writer: Caller, exists: bool) -> Result<DraftId> {
        self.require_space(0)?;
        // What the file holds now is the base, whatever is done to it behind the mount before the save.
        if exists && !self.is_unsettled(path) && self.store().file_at(path)?.is_none() {
            self.track(path)?;
        }
        let id = self.add_draft(path, writer, Plan::Rewrite)?;
        self.drafts.get_mut(id)?.note_changed();
        Ok(id)
    }

    fn open_copy(&mut self, path: &Path, flags: OFlags, writer: Caller) -> Result<DraftId> {
        self.fill_placeholder(path)?;
        self.settle_if_changed_since_move(path)?;
        let file = match self.catch_up_by_stamp(path)? {
            None if !self.is_unsettled(path) => Some(self.track(path)?),
            file => file,
        };
        let meta = self.folder.metadata(path)?;
        // A tool that opens a file to read and write it reads what it opened.
        let is_read = flags.contains(OFlags::RDWR) && matches!(writer.role, Role::Tool | Role::Unknown);
        let access = if is_read { Access::Read } else { Access::Opened };
        self.note_open(path, writer, Stamp::from(&meta), file.as_ref(), access)?;

        let id = DraftId::opened_at(self.host.now());
        let copy = self.draft_files.create(id)?;
        let fill = || -> Result<u64> {
            // An empty file need not be readable.
            let len = if meta.len() > 0 {
                Source::File(&self.folder.open_to_read(path)?).write_to(&copy)?
            } else {
                0
            };
            copy.set_modified(meta.modified()?)?;
            Ok(len)
        };
        let len = fill().inspect_err(|_| drop(self.draft_files.remove(id)))?;
        let plan = if flags.contains(OFlags::APPEND) { Plan::Append(len) } else { Plan::Patch(0) };
        self.drafts.add(id, Draft::new(path, writer, copy, plan));
        Ok(id)
    }

    /// Creates an empty file, and a draft that will fill it.
    pub fn create(&mut self, path: &Path, flags: OFlags, mode: Mode, writer: Caller) -> Result<DraftId> {
        let create = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
        self.make(path, writer, |folder| folder.open(path, create, mode).map(drop))?;
        // `rm f; echo x >> f` leaves only the new line. After a teammate's removal, the old ones stay.
        let has_removed = matches!(self.step(path), Some(Step::Replacing { removed_by: None, .. }));
        let plan =
            if flags.contains(OFlags::APPEND) && !has_removed { Plan::Append(0) } else { Plan::Rewrite };
        match self.add_draft(path, writer, plan) {
            Ok(id) => {
                let is_creation = self.step(path) == Some(&Step::Created);
                let draft = self.drafts.get_mut(id)?;
                draft.take_placeholder();
                draft.set_creation(is_creation);
                Ok(id)
            }
            Err(error) => {
                self.folder.unlink(path, AtFlags::empty())?;
                Err(error)
            }
        }
    }

    fn add_draft(&mut self, path: &Path, writer: Caller, plan: Plan) -> Result<DraftId> {
        let id = DraftId::opened_at(self.host.now());
        let file = self.draft_files.create(id)?;
        self.drafts.add(id, Draft::new(path, writer, file, plan));
        Ok(id)
    }

    /// Opens the file itself. What the writer makes of it is recorded when it closes it.
    pub fn open_in_place(&mut self, path: &Path, flags: OFlags, writer: Caller) -> Result<DraftId> {
        if !self.drafts.is_written_in_place(path) {
            self.expect_file(path, writer)?;
        }
        let file = self.folder.open(path, flags & (OFlags::ACCMODE | OFlags::TRUNC), Mode::empty())?;
        let id = self.add_in_place(path, file, writer);
        if flags.contains(OFlags::TRUNC) {
            self.drafts.get_mut(id)?.note_changed();
        }
        Ok(id)
    }

    /// Takes note of a writer of the file itself.
    pub fn add_in_place(&mut self, path: &Path, file: File, writer: Caller) -> DraftId {
        let id = DraftId::opened_at(self.host.now());
        self.drafts.add(id, Draft::new(path, writer, file, Plan::InPlace));
        id
    }

    /// Turns a private draft into the file itself, because its writer locks or maps it. Returns
    /// whether there was anything to do.
    pub fn continue_in_place(&mut self, id: DraftId) -> Result<bool> {
        let draft = self.draft(id)?;
        let Some(path) = draft.path().map(Path::to_owned) else { return Ok(false) };
        match draft.plan() {
            Plan::InPlace => return Ok(false),
            Plan::Append(_) => self.save(id)?,
            Plan::Patch(_) | Plan::Rewrite => {}
        }
        let draft = self.draft(id)?;
        let writer = draft.writer();
        // Whoever opened a new file second may have filled it by now.
        let is_untouched = draft.has_placeholder() && !draft.has_writes();
        let shows_previous = matches!(self.step(&path), Some(Step::Replacing { shows_previous: true, .. }))
            && !self.drafts.is_written_in_place(&path);
        let unsaved = (draft.is_dirty() && (!is_untouched || shows_previous)).then(|| draft.file().clone());
        if !self.drafts.is_written_in_place(&path) && !is_untouched {
            self.expect_file(&path, writer)?;
        }
        let file = self.folder.open(&path, OFlags::RDWR, Mode::empty())?;
        if let Some(unsaved) = unsaved {
            file.set_len(Source::File(&unsaved).write_to(&file)?)?;
        }
        self.withdraw(id)?;
        self.drafts.get_mut(id)?.continue_in_place(file);
        self.replaced.push(path);
        self.draft_files.remove(id)?;
        Ok(true)
    }

    /// Writes at `offset`, or at the end if there is none.
    pub fn write(&mut self, id: DraftId, offset: Option<u64>, data: &[u8]) -> Result<()> {
        self.try_write(id, offset, data).inspect_err(|error| self.note_failure(id, error))
    }

    pub(super) fn note_failure(&mut self, id: DraftId, error: &Error) {
        if let Ok(draft) = self.drafts.get_mut(id) {
            draft.fail(error.errno());
        }
    }

    fn try_write(&mut self, id: DraftId, offset: Option<u64>, data: &[u8]) -> Result<()> {
        let draft = self.draft(id)?;
        let offset = match offset {
            Some(offset) => offset,
            None => draft.file().metadata()?.len(),
        };
        if self.is_unannounced_append(draft, offset)? {
            self.drafts.get_mut(id)?.append_from(offset);
        }
        if self.draft(id)?.plan() != Plan::InPlace {
            self.require_space(offset.saturating_add(data.len() as u64))?;
        }
        self.modify(id)?;
        let draft = self.drafts.get_mut(id)?;
        self.host.admit_write()?;
        draft.file().write_all_at(data, offset)?;
        draft.note_write(offset, data, self.host.now());
        Ok(())
    }

    /// A kernel that names no process does not pass `O_APPEND` on either, so a first write at the end stands for it.
    fn is_unannounced_append(&self, draft: &Draft, offset: u64) -> Result<bool> {
        if !draft.writer().is_nameless() || draft.has_writes() || draft.was_saved() {
            return Ok(false);
        }
        let is_new = draft.is_creation();
        let is_copy = draft.plan() == Plan::Patch(0) && !draft.is_dirty();
        Ok((is_new || is_copy) && draft.plan() != Plan::InPlace && offset == draft.file().metadata()?.len())
    }

    pub fn resize(&mut self, id: DraftId, len: u64) -> Result<()> {
        if self.draft(id)?.plan() != Plan::InPlace {
            self.require_space(0)?;
        }
        if len == 0 {
            self.drafts.get_mut(id)?.forgive_failure();
        }
        // A new text that was not cut to its length has the end of the old one.
        self.try_resize(id, len).inspect_err(|error| self.note_failure(id, error))
    }

    fn try_resize(&mut self, id: DraftId, len: u64) -> Result<()> {
        self.modify(id)?;
        let draft = self.drafts.get_mut(id)?;
        self.host.admit_write()?;
        draft.file().set_len(len)?;
        draft.note_resize(len);
        Ok(())
    }

    /// To be called before the draft's file changes.
    pub fn modify(&mut self, id: DraftId) -> Result<()> {
        self.draft(id)?.check()?;
        self.withdraw(id)?;
        self.drafts.get_mut(id)?.note_changed();
        Ok(())
    }
}
