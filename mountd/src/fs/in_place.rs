//! Who writes the file itself, as on a disk, in place of a private draft.
//!
//! | The writer | Others who open the file to write |
//! |---|---|
//! | Maps it, grows it with zeros, updates it with binary data, or has a hard link to it | Write in place too |
//! | Holds an exclusive lock on it, or was started by a process that does | Get drafts, if it is text |
//! | Opened it before it had a name that merges | Get drafts, if it is text |
//!
//! The last two are *tolerant* writers: they need their own writes to land at once, but share no
//! memory with anybody, so a teammate's save can be merged into the file beside them.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::OFlags;

use super::Fs;
use super::handles::{Handle, Target, is_updating};
use super::ids::{HandleId, MAIN, NodeId};
use super::nodes::Key;
use crate::error::Result;
use crate::history::content::is_mergeable;
use crate::identity::Caller;
use crate::workspace::{DraftId, Plan};

impl Fs {
    /// The handle's draft, unless that is the file itself.
    pub(super) fn private_draft(&self, handle: &Handle) -> Option<DraftId> {
        handle.draft().filter(|&draft| !self.is_in_place(draft))
    }

    fn is_in_place(&self, draft: DraftId) -> bool {
        self.workspace.draft(draft).is_ok_and(|draft| draft.plan() == Plan::InPlace)
    }

    /// All who write a file in place, each with its node.
    fn writers_in_place(&self, home: NodeId) -> impl Iterator<Item = (NodeId, DraftId)> {
        let handles = self.nodes.family(home).flat_map(|(_, node)| self.handles.of(node));
        let drafts = handles.filter_map(|handle| Some((handle.node, handle.draft()?)));
        drafts.filter(|&(_, draft)| self.is_in_place(draft))
    }

    /// The node through which the file itself is being written. All must use it, so that their
    /// memory maps share pages.
    pub(super) fn node_written_in_place(&self, home: NodeId) -> Option<NodeId> {
        let mut nodes = self.writers_in_place(home).map(|(node, _)| node);
        nodes.find(|&id| self.nodes.node(id).is_ok_and(|node| !node.is_of_seats))
    }

    fn has_only_tolerant_writers(&self, home: NodeId) -> bool {
        let mut writers = self.writers_in_place(home).peekable();
        writers.peek().is_some() && writers.all(|(_, draft)| self.tolerant_writers.contains(&draft))
    }

    /// Whether an open by `writer` with these flags must work on the file itself.
    pub(super) fn needs_in_place(&self, id: NodeId, path: &Path, flags: OFlags, writer: Caller) -> bool {
        let Ok(home) = self.nodes.home(id) else { return false };
        self.is_under_own_lock(home, writer) || self.must_be_in_place_for_all(home, path, flags)
    }

    pub(super) fn must_be_in_place_for_all(&self, home: NodeId, path: &Path, flags: OFlags) -> bool {
        if self.has_only_tolerant_writers(home) {
            return !self.can_merge_beside_writer(path, flags).unwrap_or(false);
        }
        self.workspace.needs_in_place(path, flags).unwrap_or(false)
    }

    fn can_merge_beside_writer(&self, path: &Path, flags: OFlags) -> Result<bool> {
        let file = self.workspace.folder().open_to_read(path)?;
        let meta = file.metadata()?;
        // A database that is locked and still empty does not look like one yet.
        let may_be_database = meta.len() == 0 && is_updating(flags);
        Ok(meta.nlink() == 1 && !may_be_database && is_mergeable(&file)?)
    }

    /// Takes note of a draft that was just opened in place, and has no handle yet.
    pub(super) fn note_opened_in_place(&mut self, id: NodeId, draft: DraftId, flags: OFlags) -> Result<()> {
        let home = self.nodes.home(id)?;
        let opened = self.workspace.draft(draft)?;
        // An open for reading and writing can be mapped unnoticed, since it goes through the cache.
        if !flags.contains(OFlags::RDWR) && self.is_under_own_lock(home, opened.writer()) {
            self.tolerant_writers.insert(draft);
        }
        Ok(())
    }

    /// Makes a handle work on the file itself from now on, and with it all who are about to update it.
    pub(super) fn write_in_place(&mut self, id: HandleId) -> Result<()> {
        let handle = self.handles.get(id)?;
        let Some(draft) = handle.draft() else { return Ok(()) };
        let home = self.nodes.home(handle.node)?;
        let was_tolerant = self.tolerant_writers.remove(&draft);
        if self.give_up_draft(id)? || was_tolerant {
            for other in self.idle_updaters(home) {
                self.give_up_draft(other)?;
            }
        }
        Ok(())
    }

    /// Makes a handle work on the file itself from now on, and leaves others their drafts.
    pub(super) fn write_in_place_tolerantly(&mut self, id: HandleId) -> Result<()> {
        if self.give_up_draft(id)? {
            self.tolerant_writers.extend(self.handles.get(id)?.draft());
        }
        Ok(())
    }

    /// Returns whether the handle had a private draft.
    fn give_up_draft(&mut self, id: HandleId) -> Result<bool> {
        let handle = self.handles.get(id)?;
        let node_id = handle.node;
        let Some(draft) = handle.draft() else { return Ok(false) };
        if !self.workspace.continue_in_place(draft)? {
            return Ok(false);
        }
        let key = Key::from(&self.file_of_handle(id)?.metadata()?);
        let node = self.nodes.node_mut(node_id)?;
        node.drafter = None;
        node.draft = None;
        node.holds = key;
        self.kernel.forget_attributes(node_id);
        Ok(true)
    }

    /// A second opener of a database's new, empty file must get the first one's node, or their memory
    /// maps would differ. The first has not locked or written anything yet to give itself away.
    pub(super) fn join_updaters(&mut self, id: NodeId, flags: OFlags) -> Result<()> {
        // All who open a file through a seat share one draft anyway.
        if !is_updating(flags) || self.doors.seated().is_some() {
            return Ok(());
        }
        for other in self.idle_updaters(self.nodes.home(id)?) {
            if self.file_of_handle(other)?.metadata()?.len() == 0 {
                self.write_in_place(other)?;
            }
        }
        Ok(())
    }

    /// Handles that have a file open to update it, and have written nothing to their drafts.
    fn idle_updaters(&self, home: NodeId) -> Vec<HandleId> {
        let handles = self.nodes.family(home).flat_map(|(_, node)| node.handles.iter().copied());
        handles.filter(|&id| self.handles.get(id).is_ok_and(|handle| self.is_idle_updater(handle))).collect()
    }

    fn is_idle_updater(&self, handle: &Handle) -> bool {
        let draft = handle.draft().and_then(|draft| self.workspace.draft(draft).ok());
        handle.door == MAIN
            && handle.is_updating()
            && draft.is_some_and(|draft| !draft.has_writes() && !draft.was_saved())
    }

    /// Plain files that are open for writing and have just got a name that merges are `writer`'s work.
    pub(super) fn adopt_writers(&mut self, writer: Caller) -> Result<()> {
        for id in self.handles.plain_writers() {
            let node = self.handles.get(id)?.node;
            let Some(path) = self.merging_path(node) else { continue };
            let file = self.file_to_adopt(id, &path)?;
            self.nodes.node_mut(node)?.holds = Key::from(&file.metadata()?);
            let draft = self.workspace.add_in_place(&path, file, writer);
            self.tolerant_writers.insert(draft);
            self.handles.get_mut(id)?.target = Target::Draft(draft);
            if self.nodes.node(node)?.backing.is_some() {
                // No write will be heard of.
                self.workspace.modify(draft)?;
            }
        }
        Ok(())
    }

    /// A merge may have put another file at the path, and further writes must reach that one.
    fn file_to_adopt(&mut self, id: HandleId, path: &Path) -> Result<File> {
        let open = self.file_of_handle(id)?;
        if Key::from(&open.metadata()?) == Key::from(&self.workspace.folder().metadata(path)?) {
            return Ok(open.try_clone()?);
        }
        self.kernel.forget_attributes(self.handles.get(id)?.node);
        // The merged file has the same mode, which may forbid what the open handle can do.
        let merged = self.open_on_disk(path, self.handles.get(id)?.flags - OFlags::TRUNC);
        merged.or_else(|_| Ok(open.try_clone()?))
    }
}
