//! Reading, writing and syncing open files.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use rustix::fs::{FallocateFlags, OFlags};
use rustix::io::Errno;

use super::Fs;
use super::handles::{Pages, Target, is_synchronous};
use super::ids::{HandleId, NodeId};
use crate::error::Result;
use crate::history::content::read_at;
use crate::identity::Thread;
use crate::workspace::{DraftId, Plan};

/// Whether a read or write comes from a system call or from the kernel's page cache.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Via {
    Call,
    Cache,
}

pub struct Write<'a> {
    pub offset: u64,
    pub data: &'a [u8],
    /// Those of the open file as they are now, and those that `pwritev2` adds.
    pub flags: OFlags,
    pub via: Via,
}

impl Write<'_> {
    /// `None` for the end of the file. An append's offset is only the size that the kernel last knew.
    fn place(&self) -> Option<u64> {
        let is_append = self.via == Via::Call && self.flags.contains(OFlags::APPEND);
        if is_append { None } else { Some(self.offset) }
    }
}

impl Fs {
    pub(super) fn file_of_handle(&self, id: HandleId) -> Result<Arc<File>> {
        Ok(match &self.handles.get(id)?.target {
            Target::File(file, _) => file.clone(),
            Target::Draft(draft) => self.workspace.draft(*draft)?.file().clone(),
        })
    }

    /// The file that a node has open.
    pub(super) fn file_of_node(&self, node: NodeId) -> Result<Arc<File>> {
        self.file_of_handle(*self.nodes.node(self.node_of_door(node))?.handles.first().ok_or(Errno::NOENT)?)
    }

    pub fn read(&mut self, id: HandleId, offset: u64, len: u32, via: Via) -> Result<Vec<u8>> {
        self.note_use(id, false)?;
        let handle = self.handles.get(id)?;
        if let Target::File(_, stamp) = handle.target {
            self.nodes.node_mut(handle.node)?.cached = Some(stamp);
        } else if via == Via::Cache && handle.pages == Pages::Bypass && handle.flags.contains(OFlags::RDWR) {
            // Its reads bypass the cache, so this is a memory map.
            self.write_in_place(id)?;
        }
        Ok(read_at(&*self.file_of_handle(id)?, offset, len as usize)?)
    }

    /// Returns the files to sync before the answer. That is slow, so the caller does it elsewhere.
    pub fn write(&mut self, thread: Thread, id: HandleId, write: Write) -> Result<Vec<File>> {
        let id = self.caching.handle_for_write(self, thread, id)?;
        self.note_use(id, write.place() == Some(0))?;
        // SQLite neither locks nor maps its write-ahead log, so only its bytes give it away.
        let is_database = self.handles.get(id)?.is_updating() && write.data.contains(&0);
        if write.via == Via::Cache || is_database {
            self.write_in_place(id)?;
        }
        match (&self.handles.get(id)?.target, write.place()) {
            (Target::Draft(draft), place) => self.workspace.write(*draft, place, write.data)?,
            (Target::File(file, _), Some(offset)) => file.write_all_at(write.data, offset)?,
            (Target::File(file, _), None) => file.write_all_at(write.data, file.metadata()?.len())?,
        }
        self.note_written(id)?;
        // The kernel follows a synchronous write with an fsync only if it went through the cache.
        if is_synchronous(write.flags)
            && write.via == Via::Call
            && self.handles.get(id)?.pages == Pages::Bypass
        {
            return self.prepare_sync_of_write(id);
        }
        Ok(Vec::new())
    }

    pub(super) fn resize(&mut self, id: HandleId, len: u64) -> Result<()> {
        // Zeros are no text: a file that is grown this way is about to be mapped.
        if self.handles.get(id)?.flags.contains(OFlags::RDWR)
            && len > self.file_of_handle(id)?.metadata()?.len()
        {
            self.write_in_place(id)?;
        }
        match &self.handles.get(id)?.target {
            Target::Draft(draft) => self.workspace.resize(*draft, len)?,
            Target::File(file, _) => file.set_len(len)?,
        }
        self.note_written(id)
    }

    pub fn allocate(&mut self, id: HandleId, flags: FallocateFlags, offset: u64, len: u64) -> Result<()> {
        if let Some(draft) = self.handles.get(id)?.draft() {
            self.workspace.modify(draft)?;
        }
        rustix::fs::fallocate(self.file_of_handle(id)?, flags, offset, len)?;
        self.note_written(id)
    }

    /// Tells the file's other nodes of a write to the file itself.
    fn note_written(&self, id: HandleId) -> Result<()> {
        let handle = self.handles.get(id)?;
        if self.private_draft(handle).is_some() {
            return Ok(());
        }
        for (other, _) in self.nodes.family(self.nodes.home(handle.node)?) {
            if other != handle.node {
                self.kernel.forget_attributes(other);
            }
        }
        Ok(())
    }

    /// Whether anything was written through the handle that is not saved yet.
    pub fn has_unsaved_writes(&self, id: HandleId) -> bool {
        let draft = self.handles.get(id).ok().and_then(|handle| self.private_draft(handle));
        draft.is_some_and(|draft| self.workspace.draft(draft).is_ok_and(|draft| draft.has_writes()))
    }

    /// Saves a draft, and returns the files to sync. That is slow, so the caller does it elsewhere.
    pub fn prepare_sync(&mut self, id: HandleId) -> Result<Vec<File>> {
        self.note_synced(id)?;
        match self.private_draft(self.handles.get(id)?) {
            Some(draft) => self.save_for_sync(draft),
            None => Ok(vec![self.file_of_handle(id)?.try_clone()?]),
        }
    }

    /// One write of a new version may be only half of it, and saving that would remove the rest. So
    /// the draft is synced instead, for the next mount to save if need be.
    fn prepare_sync_of_write(&mut self, id: HandleId) -> Result<Vec<File>> {
        match self.private_draft(self.handles.get(id)?) {
            Some(draft) if !matches!(self.workspace.draft(draft)?.plan(), Plan::Append(_)) => {
                self.note_synced(id)?;
                self.workspace.secure(draft)
            }
            _ => self.prepare_sync(id),
        }
    }

    fn note_synced(&mut self, id: HandleId) -> Result<()> {
        let node = self.handles.get(id)?.node;
        match self.nodes.path(node) {
            Ok(path) => self.workspace.note_synced(&path),
            Err(_) => self.nodes.inode_mut(node)?.was_synced_nameless = true,
        }
        Ok(())
    }

    pub(super) fn save_for_sync(&mut self, id: DraftId) -> Result<Vec<File>> {
        // A deleted file is gone after a power cut, too.
        let Some(path) = self.workspace.draft(id)?.path().map(Path::to_owned) else { return Ok(Vec::new()) };
        self.workspace.save(id)?;
        Ok(self.workspace.files_to_sync(&path))
    }
}
