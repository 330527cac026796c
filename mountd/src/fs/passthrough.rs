//! Lets the kernel write plain files without asking the daemon. Only root may.
//!
//! While one handle of a node passes through, the kernel demands that all do, with the same backing.

use std::fs::File;
use std::io;
use std::sync::Arc;

use fuser::BackingId;

use super::Fs;
use super::handles::{HandleId, is_writing};
use crate::error::Result;

impl Fs {
    /// The backing of a handle that was just opened, if it is to have one.
    pub fn backing(
        &mut self,
        id: HandleId,
        register: impl FnOnce(&File) -> io::Result<BackingId>,
    ) -> Result<Option<Arc<BackingId>>> {
        let handle = self.handles.get(id)?;
        let (node, draft) = (handle.node, handle.draft());
        // Readers are better off with the page cache, and databases keep to it among themselves.
        let fills_plain_file = draft.is_none() && is_writing(handle.flags) && !handle.is_updating();
        if self.nodes.node(node)?.handles.len() == 1 {
            let file = self.file(id)?;
            let backing = (self.passes_through && !self.is_portable && fills_plain_file)
                .then(|| register(&file).ok())
                .flatten();
            self.nodes.node_mut(node)?.backing = backing.map(Arc::new);
        }
        let backing = self.nodes.node(node)?.backing.clone();
        if let Some(draft) = draft.filter(|_| backing.is_some()) {
            // No write will be heard of.
            self.workspace.modify(draft)?;
        }
        Ok(backing)
    }
}
