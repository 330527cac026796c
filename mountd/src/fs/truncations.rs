//! Finds the open that asked for a truncation, where the kernel sends that without a handle.
//!
//! Two commands of one agent may open a file at once, and some kernels open it to write even for a reader. So the
//! truncation waits until one of those opens writes at the start, or all the others have done something else.

use super::Fs;
use super::ids::{HandleId, NodeId};
use crate::error::Result;
use crate::identity::Thread;

/// For each truncation that waits, the handles that it may be meant for.
#[derive(Default)]
pub struct Truncations(Vec<Vec<HandleId>>);

impl Truncations {
    /// Returns the handles that are due to be truncated, now that `handle` has shown what it does.
    fn note_use(&mut self, handle: HandleId, writes_at_start: bool) -> Vec<HandleId> {
        let own = self.0.iter_mut().find(|candidates| candidates.contains(&handle));
        if writes_at_start && let Some(own) = own {
            *own = vec![handle];
        } else {
            self.rule_out(handle);
        }
        self.take_certain()
    }

    fn rule_out(&mut self, handle: HandleId) {
        for candidates in &mut self.0 {
            candidates.retain(|&other| other != handle);
        }
        self.0.retain(|candidates| !candidates.is_empty());
    }

    fn take_certain(&mut self) -> Vec<HandleId> {
        let mut certain = Vec::new();
        while let Some(&[only]) = self.0.iter().map(Vec::as_slice).find(|candidates| candidates.len() == 1) {
            self.rule_out(only);
            certain.push(only);
        }
        certain
    }
}

impl Fs {
    /// Returns false if the thread's agent has no unused handle of the file.
    pub(super) fn truncate_for_open(&mut self, thread: Thread, id: NodeId) -> Result<bool> {
        let caller = self.caller(thread);
        let mut candidates = self.nodes.node(self.node_of_door(id))?.handles.clone();
        candidates.retain(|&id| {
            let handle = self.handles.get(id).ok().filter(|handle| handle.is_unused && handle.is_writing());
            let draft = handle.and_then(|handle| self.workspace.draft(self.private_draft(handle)?).ok());
            draft.is_some_and(|draft| self.shares_drafts(draft.writer(), caller))
        });
        if candidates.is_empty() {
            return Ok(false);
        }
        self.truncations.0.push(candidates);
        let due = self.truncations.take_certain();
        self.truncate_all(due)?;
        Ok(true)
    }

    /// To be called before a handle reads, writes or is closed.
    pub(super) fn note_use(&mut self, id: HandleId, writes_at_start: bool) -> Result<()> {
        self.handles.get_mut(id)?.is_unused = false;
        let due = self.truncations.note_use(id, writes_at_start);
        self.truncate_all(due)
    }

    fn truncate_all(&mut self, handles: Vec<HandleId>) -> Result<()> {
        for id in handles {
            self.handles.get_mut(id)?.is_unused = false;
            self.resize(id, 0)?;
        }
        Ok(())
    }
}
