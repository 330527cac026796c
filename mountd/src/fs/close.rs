//! Closing files. The kernel sends a flush for each `close()`, and a release after the last one.

use std::fs::File;
use std::path::Path;

use super::Fs;
use super::handles::{Handle, is_synchronous};
use super::ids::{HandleId, LockOwner, NodeId};
use crate::error::Result;
use crate::workspace::{DraftId, Plan};

impl Fs {
    pub fn flush(&mut self, id: HandleId, owner: LockOwner) -> Result<()> {
        for guest in self.handles.get(id)?.guests.clone() {
            self.flush(guest, owner)?;
        }
        self.drop_posix_locks(id, owner)?;
        self.note_closing(id);
        let handle = self.handles.get(id)?;
        match handle.draft() {
            Some(draft) if handle.is_writing() => self.workspace.flush(draft),
            _ => Ok(()),
        }
    }

    /// The handle and its guests end even if a save fails.
    pub fn release(&mut self, id: HandleId) -> Result<()> {
        let mut result = self.note_use(id, false);
        for guest in std::mem::take(&mut self.handles.get_mut(id)?.guests) {
            result = result.and(self.release(guest));
        }
        self.release_one(id).and(result)
    }

    fn release_one(&mut self, id: HandleId) -> Result<()> {
        let handle = self.handles.remove(id)?;
        self.doors.note_released(id);
        let was_outdated = self.nodes.is_outdated(self.nodes.node(handle.node)?);
        let node = self.nodes.node_mut(handle.node)?;
        node.handles.retain(|&other| other != id);
        let home = node.home;
        let is_idle = node.handles.is_empty();
        if is_idle {
            node.backing = None;
        }
        let result = handle.draft().map_or(Ok(()), |draft| self.release_draft(&handle, draft));
        if handle.writes_plain_file()
            && let Ok(path) = self.nodes.path(home)
        {
            self.workspace.note_changed(&path);
        }
        if was_outdated && is_idle && handle.node == home {
            self.catch_up_home(home);
        }
        // Only now, so that whoever gets a lock next finds the save.
        self.drop_locks_of_handle(home, id);
        self.nodes.collect(handle.node);
        result
    }

    /// Whoever watches this one file has missed the saves that went to stand-ins.
    fn catch_up_home(&mut self, home: NodeId) {
        self.refresh(home, None);
        if let Ok(path) = self.nodes.path(home) {
            self.kernel.touch(&path);
        }
    }

    fn release_draft(&mut self, handle: &Handle, id: DraftId) -> Result<()> {
        let node = self.nodes.node(handle.node)?;
        let others: Vec<&Handle> = self.handles.of(node).filter(|other| other.draft() == Some(id)).collect();
        let is_last = others.is_empty();
        let is_append = matches!(self.workspace.draft(id)?.plan(), Plan::Append(_));
        let is_whole = is_append || !others.iter().any(|other| other.is_writing());
        let synced = if is_whole && is_synchronous(handle.flags) { self.save_durably(id) } else { Ok(()) };
        if is_last {
            self.close_draft(handle.node, id).and(synced)
        } else if is_whole {
            self.workspace.save(id).and(synced)
        } else {
            Ok(())
        }
    }

    /// The draft has the only synced copy of its writes, so it must not go before its save is synced.
    fn save_durably(&mut self, id: DraftId) -> Result<()> {
        let draft = self.workspace.draft(id)?;
        if draft.is_dirty() && draft.plan() != Plan::InPlace {
            self.save_for_sync(id)?.iter().try_for_each(File::sync_all)?;
        }
        Ok(())
    }

    fn close_draft(&mut self, node: NodeId, id: DraftId) -> Result<()> {
        let shown = &mut self.nodes.node_mut(node)?.draft;
        if *shown == Some(id) {
            *shown = None;
            self.kernel.forget_attributes(node);
        }
        self.tolerant_writers.remove(&id);
        let draft = self.workspace.draft(id)?;
        if !draft.is_dirty() || draft.plan() != Plan::InPlace {
            return self.workspace.close(id);
        }
        // What was written in place is also a save of the file's other hard links.
        let writer = draft.writer();
        let path = draft.path().map(Path::to_owned);
        self.workspace.close(id)?;
        for link in &self.nodes.inode(node)?.links {
            let other = self.nodes.path_of(link)?;
            if Some(&other) != path.as_ref() {
                self.workspace.note_written_elsewhere(&other, writer)?;
            }
        }
        Ok(())
    }
}
