//! Lets the kernel write plain files without asking the daemon. Only root may.
//!
//! While one handle of a node passes through, the kernel demands that all do, with the same backing.

use std::fs::File;
use std::io;
use std::sync::Arc;

use fuser::BackingId;

use super::Fs;
use super::handles::{Handle, is_synchronous};
use super::ids::{HandleId, MAIN};
use crate::error::Result;

/// Readers are better off with the page cache, and databases keep to it among themselves. A
/// synchronous writer waits for the disk anyway.
fn gains_by_passthrough(handle: &Handle) -> bool {
    handle.writes_plain_file() && !handle.is_updating() && !is_synchronous(handle.flags)
}

impl Fs {
    /// The backing of a handle that was just opened, if it is to have one.
    pub fn backing(
        &mut self,
        id: HandleId,
        register: impl FnOnce(&File) -> io::Result<BackingId>,
    ) -> Result<Option<Arc<BackingId>>> {
        let handle = self.handles.get(id)?;
        let is_first = self.nodes.node(handle.node)?.handles.len() == 1;
        if is_first && self.passes_through && handle.door == MAIN && gains_by_passthrough(handle) {
            // If the kernel refuses, the writes come as requests.
            let backing = register(&*self.file_of_handle(id)?).ok();
            self.nodes.node_mut(handle.node)?.backing = backing.map(Arc::new);
        }
        let backing = self.nodes.node(handle.node)?.backing.clone();
        if backing.is_some()
            && let Some(draft) = handle.draft()
        {
            // No write will be heard of.
            self.workspace.modify(draft)?;
        }
        Ok(backing)
    }
}
