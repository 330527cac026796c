//! From opening a file for writing to its save.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::Arc;

use rustix::fs::{AtFlags, Mode, OFlags};

use super::Workspace;
use super::disk::Placing;
use super::draft::{Draft, DraftId, Plan};
use super::intent::Work;
use super::sequence::{Arrival, Step};
use crate::clock::Moment;
use crate::error::{Error, Result};
use crate::folder::{Source, Stamp, if_present};
use crate::history::content::{Content, KEEP_LIMIT, is_mergeable, read_at};
use crate::identity::Caller;
use crate::rules::Class;

impl Workspace {
    pub fn draft(&self, id: DraftId) -> Result<&Draft> {
        Ok(self.drafts.open.get(&id).ok_or(rustix::io::Errno::BADF)?)
    }

    pub(super) fn draft_mut(&mut self, id: DraftId) -> Result<&mut Draft> {
        Ok(self.drafts.open.get_mut(&id).ok_or(rustix::io::Errno::BADF)?)
    }

    pub(super) fn remove_unused_drafts(&mut self) -> Result<()> {
        Ok(self.draft_files.remove_all_but(self.drafts.open.keys().copied())?)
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
        let original = if_present(self.folder.open(path, flags & OFlags::ACCMODE, Mode::empty()))?;
        self.history.reads.note_saving(path, writer, Moment::now());
        let id = self.drafts.next_id();
        if flags.contains(OFlags::TRUNC) {
            self.require_space(0)?;
            self.add_draft(id, path, writer, Plan::Rewrite)?.is_dirty = true;
            return Ok(id);
        }
        let Some(original) = original else {
            // A teammate has removed it since it was looked up, perhaps as a step of a save.
            return match flags.contains(OFlags::APPEND) {
                true => self.add_draft(id, path, writer, Plan::Append(0)).map(|_| id),
                false => Err(rustix::io::Errno::NOENT.into()),
            };
        };
        self.catch_up(path, false)?;
        let meta = original.metadata()?;
        if !self.drafts.holds(path) {
            // A tool that opens a file to read and write it reads what it opened.
            let was_read = flags.contains(OFlags::RDWR) && writer.role == crate::identity::Role::Tool;
            self.history.note_open(path, writer, Stamp::from(&meta), was_read);
        }
        let original = (meta.len() > 0).then(|| self.folder.open_to_read(path)).transpose()?;
        let draft = self.add_draft(id, path, writer, Plan::Patch(0))?;
        let copied = original.map_or(Ok(0), |original| Source::File(&original).write_to(&draft.file, 0));
        match copied.and_then(|len| draft.file.set_modified(meta.modified()?).map(|()| len)) {
            Ok(len) if flags.contains(OFlags::APPEND) => draft.plan = Plan::Append(len),
            Ok(_) => {}
            Err(error) => return self.close(id).and(Err(error.into())),
        }
        Ok(id)
    }

    /// Creates an empty file, and a draft that will fill it.
    pub fn create(&mut self, path: &Path, flags: OFlags, mode: Mode, writer: Caller) -> Result<DraftId> {
        let create = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
        self.make(path, writer, |folder| folder.open(path, create, mode).map(drop))?;
        let replaces = matches!(self.step(path), Some((Step::Replacing { removed_by: None }, _)));
        let plan = if flags.contains(OFlags::APPEND) && !replaces { Plan::Append(0) } else { Plan::Rewrite };
        let id = self.drafts.next_id();
        if let Err(error) = self.add_draft(id, path, writer, plan) {
            self.folder.unlink(path, AtFlags::empty())?;
            return Err(error);
        }
        let draft = self.draft_mut(id)?;
        (draft.has_placeholder, draft.is_dirty) = (true, true);
        Ok(id)
    }

    fn add_draft(&mut self, id: DraftId, path: &Path, writer: Caller, plan: Plan) -> Result<&mut Draft> {
        let file = self.draft_files.create(id)?;
        Ok(self.drafts.open.entry(id).or_insert(Draft::new(path, writer, file, plan)))
    }

    /// Opens the file itself. What the writer makes of it is recorded when it closes it.
    pub fn open_in_place(&mut self, path: &Path, flags: OFlags, writer: Caller) -> Result<DraftId> {
        if !self.drafts.is_written_in_place(path) {
            self.expect_file(path, writer)?;
        }
        let file = self.folder.open(path, flags & (OFlags::ACCMODE | OFlags::TRUNC), Mode::empty())?;
        let id = self.add_in_place(path, file, writer);
        self.draft_mut(id)?.is_dirty = flags.contains(OFlags::TRUNC);
        Ok(id)
    }

    /// Takes note of a writer of the file itself.
    pub fn add_in_place(&mut self, path: &Path, file: File, writer: Caller) -> DraftId {
        let id = self.drafts.next_id();
        self.drafts.open.insert(id, Draft::new(path, writer, file, Plan::InPlace));
        id
    }

    /// Turns a private draft into the file itself, because its writer locks or maps it. Returns
    /// whether there was anything to do.
    pub fn share(&mut self, id: DraftId) -> Result<bool> {
        let draft = self.draft(id)?;
        let Some(path) = draft.path.clone().filter(|_| draft.plan != Plan::InPlace) else { return Ok(false) };
        if matches!(draft.plan, Plan::Append(_)) {
            self.save(id)?;
        }
        let draft = self.draft(id)?;
        let (writer, private, is_dirty) = (draft.writer, draft.file.clone(), draft.is_dirty);
        let is_untouched = draft.has_placeholder && draft.written.is_none();
        if !self.drafts.is_written_in_place(&path) && !is_untouched {
            self.expect_file(&path, writer)?;
        }
        let shared = self.folder.open(&path, OFlags::RDWR, Mode::empty())?;
        // Whoever opened a new file second may have filled it by now.
        if is_dirty && !is_untouched {
            shared.set_len(Source::File(&private).write_to(&shared, 0)?)?;
        }
        self.withdraw(id)?;
        let draft = self.draft_mut(id)?;
        (draft.file, draft.plan) = (Arc::new(shared), Plan::InPlace);
        self.replaced.push(path);
        self.draft_files.remove(id)?;
        Ok(true)
    }

    /// Writes at `offset`, or at the end if there is none.
    pub fn write(&mut self, id: DraftId, offset: Option<u64>, data: &[u8]) -> Result<()> {
        self.try_write(id, offset, data).inspect_err(|error| self.note_failure(id, error))
    }

    fn note_failure(&mut self, id: DraftId, error: &Error) {
        self.draft_mut(id).into_iter().for_each(|draft| draft.fail(error.errno()));
    }

    fn try_write(&mut self, id: DraftId, offset: Option<u64>, data: &[u8]) -> Result<()> {
        let draft = self.draft(id)?;
        let at = offset.map_or_else(|| draft.file.metadata().map(|meta| meta.len()), Ok)?;
        if draft.plan != Plan::InPlace {
            self.require_space(at + data.len() as u64)?;
        }
        let draft = self.modify(id)?;
        draft.file.write_all_at(data, at)?;
        let now = Moment::now();
        draft.written = Some((draft.written.map_or(now, |(first, _)| first), now));
        draft.ends_line = data.ends_with(b"\n");
        draft.plan = match draft.plan {
            Plan::Append(from) if at < from => Plan::Patch(0),
            Plan::Patch(covered) if at <= covered => Plan::Patch(covered.max(at + data.len() as u64)),
            plan => plan,
        };
        Ok(())
    }

    pub fn resize(&mut self, id: DraftId, len: u64) -> Result<()> {
        if self.draft(id)?.plan != Plan::InPlace {
            self.require_space(0)?;
        }
        // An emptied draft lacks nothing.
        self.draft_mut(id)?.failure.take_if(|_| len == 0);
        let draft = self.modify(id)?;
        draft.file.set_len(len)?;
        draft.plan = match draft.plan {
            Plan::Append(_) | Plan::Patch(_) if len == 0 => Plan::Rewrite,
            Plan::Append(from) if len < from => Plan::Patch(0),
            plan => plan,
        };
        Ok(())
    }

    /// The draft, which is about to change.
    pub fn modify(&mut self, id: DraftId) -> Result<&mut Draft> {
        self.draft(id)?.check()?;
        self.withdraw(id)?;
        let draft = self.draft_mut(id)?;
        draft.is_dirty = true;
        Ok(draft)
    }

    /// A descriptor of the draft is being closed. If it is the last, `close()` returns before the
    /// kernel says so, so from here on a crash must not lose the draft.
    pub fn flush(&mut self, id: DraftId) -> Result<()> {
        let draft = self.draft(id)?;
        draft.check()?;
        // A shell closes a descriptor before anything is written to its copy.
        if draft.written.is_none() || draft.intent.is_some() || draft.plan == Plan::InPlace {
            return Ok(());
        }
        self.require_space(draft.file.metadata()?.len())
            .and_then(|()| self.promise(id))
            .inspect_err(|error| self.note_failure(id, error))
    }

    fn promise(&mut self, id: DraftId) -> Result<()> {
        let draft = self.draft(id)?;
        if let Some(path) =
            draft.path.as_ref().filter(|_| draft.intent.is_none() && draft.plan != Plan::InPlace)
        {
            let work = Work::Closed { number: id.0, plan: draft.plan, len: draft.file.metadata()?.len() };
            let intent = self.note_intent(path, draft.writer, Moment::now(), work)?;
            self.draft_mut(id)?.intent = Some(intent);
        }
        Ok(())
    }

    pub(super) fn withdraw(&mut self, id: DraftId) -> Result<()> {
        self.history.store.remove_intents(self.draft(id)?.intent.as_slice())?;
        self.draft_mut(id)?.intent = None;
        Ok(())
    }

    /// Saves the draft as it is. It stays open.
    pub fn save(&mut self, id: DraftId) -> Result<()> {
        self.draft_mut(id)?.is_rehearsed = false;
        let draft = self.draft(id)?;
        draft.check()?;
        let Some(path) = draft.path.clone().filter(|_| draft.is_dirty) else { return Ok(()) };
        if draft.plan != Plan::InPlace {
            // What others wrote into the file itself is a version too.
            self.save_all(|other| other.plan == Plan::InPlace && other.is_at(&path))?;
        }
        self.promise(id)?;
        let result = self.deliver(id, &path);
        // Once the history has it, it reaches the project folder without the draft.
        let intent = self.draft(id)?.intent;
        if result.is_ok() || intent.is_some_and(|intent| !self.history.store.has_intent(intent)) {
            self.withdraw(id)?;
            let draft = self.draft_mut(id)?;
            (draft.is_dirty, draft.written, draft.has_placeholder, draft.was_saved) =
                (false, None, false, true);
            if let Plan::Append(from) = &mut draft.plan {
                *from = draft.file.metadata()?.len();
            }
        }
        result
    }

    pub(super) fn save_all(&mut self, chosen: impl Fn(&Draft) -> bool) -> Result<()> {
        self.drafts.matching(chosen).into_iter().map(|id| self.save(id)).fold(Ok(()), Result::and)
    }

    fn deliver(&mut self, id: DraftId, path: &Path) -> Result<()> {
        let draft = self.draft(id)?;
        let (writer, file, plan, intent) = (draft.writer, draft.file.clone(), draft.plan, draft.intent);
        let meta = file.metadata()?;
        let grows = draft.has_placeholder || draft.was_saved || matches!(plan, Plan::Append(_));
        let placing = Placing { modified: Some(meta.modified()?), grows };
        let stays_empty = draft.has_placeholder && draft.written.is_none() && meta.len() == 0;
        let is_plain = self.class(path) == Class::Plain;
        if is_plain {
            self.abandon(path)?;
        } else {
            self.expect_file(path, writer)?;
        }
        let content = match plan {
            Plan::InPlace if is_plain => return Ok(()),
            Plan::InPlace => return self.arrived(path, writer, plan.basis(0)),
            Plan::Append(from) => self.append(path, &file, from)?,
            Plan::Patch(_) | Plan::Rewrite => Some(Content::read(&file)?),
        };
        let source = match &content {
            _ if stays_empty && matches!(self.step(path), Some((Step::Created, _))) => None,
            Some(Content::Text(bytes) | Content::Blob(bytes)) => Some(Source::Bytes(bytes)),
            Some(_) => Some(Source::File(&file)),
            None => None,
        };
        if is_plain {
            return source.map_or(Ok(()), |source| self.place(path, source, placing));
        }
        let content = content.as_ref().unwrap_or(&Content::Unkept);
        self.receive(
            path,
            Arrival { writer, content, basis: plan.basis(meta.len()), source, placing, intent },
        )
    }

    /// The file with the end of `draft` added. `None` if that is too large to keep, and so was
    /// done on disk.
    fn append(&mut self, path: &Path, mut draft: &File, from: u64) -> Result<Option<Content>> {
        let added = draft.metadata()?.len().saturating_sub(from);
        let is_ahead =
            self.unpublished.contains(path) || matches!(self.step(path), Some((Step::Replacing { .. }, _)));
        let current = match self.history.store.file_at(path)?.filter(|_| is_ahead) {
            Some(file) => self.history.content(file.id, file.head)?,
            None => self.read_disk(path)?,
        };
        let mut bytes = match current {
            Content::Absent if added <= KEEP_LIMIT => Vec::new(),
            Content::Text(bytes) | Content::Blob(bytes) if bytes.len() as u64 + added <= KEEP_LIMIT => bytes,
            _ => {
                let flags = OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE;
                io::Seek::seek(&mut draft, io::SeekFrom::Start(from))?;
                io::copy(&mut draft, &mut self.folder.open(path, flags, Mode::from_raw_mode(0o644))?)?;
                self.replaced.push(path.into());
                return Ok(None);
            }
        };
        bytes.extend(read_at(draft, from, added as usize)?);
        Ok(Some(Content::from_bytes(bytes)))
    }

    /// An earlier save that landed after the writer's next one would undo it.
    pub(super) fn finish_stranded(&mut self, path: &Path, writer: Caller) -> Result<()> {
        let is_earlier = |draft: &Draft| draft.is_stranded && draft.is_at(path) && draft.moves_with(writer);
        self.drafts.matching(is_earlier).into_iter().try_for_each(|id| match self.close(id) {
            // That one will never land.
            Err(Error::History(_)) => Ok(()),
            other => other,
        })
    }

    /// Saves the draft and ends it. If it cannot be saved it is kept, and tried again.
    pub fn close(&mut self, id: DraftId) -> Result<()> {
        let result = if self.draft(id)?.failure.is_some() { Ok(()) } else { self.save(id) };
        let draft = self.draft_mut(id)?;
        if draft.is_dirty && draft.path.is_some() && draft.plan != Plan::InPlace {
            (draft.is_stranded, draft.written) = (true, None);
            return result;
        }
        // An intent is void without its draft.
        let withdrawn = self.withdraw(id);
        match self.drafts.open.remove(&id).filter(|draft| draft.plan != Plan::InPlace) {
            // A deleted file's attributes are set on its draft, and a failed one may fill the disk.
            Some(draft) if withdrawn.is_ok() && draft.path.is_some() && draft.failure.is_none() => {
                self.draft_files.recycle(id, draft.file)?
            }
            Some(_) => self.draft_files.remove(id)?,
            None => {}
        }
        result.and(withdrawn)
    }
}
