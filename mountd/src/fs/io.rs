//! Reading, writing and locking open files.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use rustix::fs::{FallocateFlags, OFlags};
use rustix::io::Errno;

use super::Fs;
use super::handles::{HandleId, Target, is_updating};
use super::nodes::{Key, NodeId};
use crate::error::Result;
use crate::folder::Stamp;
use crate::history::content::read_at;
use crate::workspace::Plan;

/// Whether a read or write comes from a system call or from the kernel's page cache.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Via {
    Call,
    Cache,
}

impl Fs {
    pub(super) fn file(&self, id: HandleId) -> Result<Arc<File>> {
        Ok(match &self.handles.get(id)?.target {
            Target::File(file, _) => file.clone(),
            Target::Draft(draft) => self.workspace.draft(*draft)?.file().clone(),
        })
    }

    /// The file that a node has open.
    pub(super) fn open_file(&self, node: NodeId) -> Result<Arc<File>> {
        self.file(*self.nodes.node(node)?.handles.first().ok_or(Errno::NOENT)?)
    }

    pub fn read(&mut self, id: HandleId, offset: u64, len: u32, via: Via) -> Result<Vec<u8>> {
        let handle = self.handles.get(id)?;
        if let Target::File(_, stamp) = handle.target {
            self.nodes.node_mut(handle.node)?.cached = Some(stamp);
        } else if via == Via::Cache && handle.flags.contains(OFlags::RDWR) {
            // Reads of a draft bypass the cache, so this is a memory map.
            self.share(id)?;
        }
        Ok(read_at(&*self.file(id)?, offset, len as usize)?)
    }

    /// Writes at `offset`, or at the end if there is none.
    pub fn write(&mut self, id: HandleId, offset: Option<u64>, data: &[u8], via: Via) -> Result<()> {
        // SQLite neither locks nor maps its write-ahead log, so only its bytes give it away.
        let is_database = self.handles.get(id)?.is_updating() && data.contains(&0);
        if via == Via::Cache || is_database {
            self.share(id)?;
        }
        match &self.handles.get(id)?.target {
            Target::Draft(draft) => self.workspace.write(*draft, offset, data)?,
            Target::File(file, _) => {
                file.write_all_at(data, offset.map_or_else(|| file.metadata().map(|meta| meta.len()), Ok)?)?;
            }
        }
        self.note_written(id)
    }

    pub(super) fn resize(&mut self, id: HandleId, len: u64) -> Result<()> {
        // Zeros are no text: a file that is grown this way is about to be mapped.
        if self.handles.get(id)?.flags.contains(OFlags::RDWR) && len > self.file(id)?.metadata()?.len() {
            self.share(id)?;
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
        rustix::fs::fallocate(self.file(id)?, flags, offset, len)?;
        self.note_written(id)
    }

    /// Tells the file's other nodes of a write to the file itself.
    fn note_written(&self, id: HandleId) -> Result<()> {
        let handle = self.handles.get(id)?;
        if handle.draft().map_or(Ok(true), |draft| {
            self.workspace.draft(draft).map(|draft| draft.plan() == Plan::InPlace)
        })? {
            let others = self
                .nodes
                .family(self.nodes.node(handle.node)?.home)
                .filter(|&(other, _)| other != handle.node);
            others.for_each(|(other, _)| self.kernel.forget_attributes(other));
        }
        Ok(())
    }

    /// Makes a handle work on the file itself from now on, as on a disk.
    pub fn share(&mut self, id: HandleId) -> Result<()> {
        let handle = self.handles.get(id)?;
        let node = handle.node;
        if let Some(draft) = handle.draft() {
            if self.workspace.continue_in_place(draft)? {
                let key = Key::from(&self.file(id)?.metadata()?);
                let shared = self.nodes.node_mut(node)?;
                (shared.draft, shared.holds) = (None, key);
                self.kernel.forget_attributes(node);
                for other in self.idle_updaters(self.nodes.node(node)?.home) {
                    self.share(other)?;
                }
            }
        } else if self.nodes.is_outdated(self.nodes.node(node)?)
            && let Ok(path) = self.nodes.path(node)
        {
            let current = Arc::new(self.workspace.folder().open_to_read(&path)?);
            let meta = current.metadata()?;
            self.nodes.node_mut(node)?.holds = Key::from(&meta);
            for &reader in &self.nodes.node(node)?.handles {
                let reader = self.handles.get_mut(reader)?;
                if reader.draft().is_none() && !super::handles::is_writing(reader.flags) {
                    reader.target = Target::File(current.clone(), Stamp::from(&meta));
                }
            }
            self.kernel.forget_attributes(node);
        }
        Ok(())
    }

    /// A second opener of a database's new, empty file must get the first one's node, or their memory
    /// maps would differ. The first has not locked or written anything yet to give itself away.
    pub(super) fn join_updaters(&mut self, id: NodeId, flags: OFlags) -> Result<()> {
        let others =
            if is_updating(flags) { self.idle_updaters(self.nodes.node(id)?.home) } else { Vec::new() };
        for other in others {
            if self.file(other)?.metadata()?.len() == 0 {
                self.share(other)?;
            }
        }
        Ok(())
    }

    /// Handles that have a file open to update it, and have written nothing to their drafts.
    fn idle_updaters(&self, home: NodeId) -> Vec<HandleId> {
        let is_idle = |id: &HandleId| {
            let handle = self.handles.get(*id).ok().filter(|handle| handle.is_updating());
            let draft = handle.and_then(|handle| self.workspace.draft(handle.draft()?).ok());
            draft.is_some_and(|draft| !draft.has_writes() && !draft.was_saved())
        };
        self.nodes.family(home).flat_map(|(_, node)| node.handles.iter().copied()).filter(is_idle).collect()
    }

    /// Saves a draft, and returns the files to sync. That is slow, so the caller does it elsewhere.
    pub fn prepare_sync(&mut self, id: HandleId) -> Result<Vec<File>> {
        if let Ok(path) = self.nodes.path(self.handles.get(id)?.node) {
            self.workspace.note_synced(&path);
        }
        if let Some(id) = self.handles.get(id)?.draft()
            && let draft = self.workspace.draft(id)?
            && let Some(path) =
                draft.path().map(std::path::Path::to_owned).filter(|_| draft.plan() != Plan::InPlace)
        {
            self.workspace.save(id)?;
            return Ok(self.workspace.files_to_sync(&path));
        }
        Ok(vec![self.file(id)?.try_clone()?])
    }
}
