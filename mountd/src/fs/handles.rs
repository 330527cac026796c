//! Open files.

use std::fs::File;
use std::sync::Arc;

use foldhash::HashMap;
use rustix::fs::OFlags;
use rustix::io::Errno;

use super::nodes::{Node, NodeId};
use crate::agent::AgentId;
use crate::folder::Stamp;
use crate::workspace::DraftId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HandleId(pub u64);

pub enum Target {
    /// A version that is being read, or a plain file, and its state when it was opened.
    File(Arc<File>, Stamp),
    Draft(DraftId),
}

pub struct Handle {
    pub node: NodeId,
    pub target: Target,
    pub flags: OFlags,
    /// Who opened a file that merges to read it.
    pub reader: Option<AgentId>,
    /// In a portable mount, the handles of other agents who write through this one.
    pub guests: Vec<HandleId>,
}

pub fn is_writing(flags: OFlags) -> bool {
    flags.intersects(OFlags::WRONLY | OFlags::RDWR | OFlags::TRUNC)
}

/// Whether this is how a database opens its files, which others may have open too.
pub fn is_updating(flags: OFlags) -> bool {
    flags.contains(OFlags::RDWR) && !flags.intersects(OFlags::TRUNC | OFlags::EXCL)
}

impl Handle {
    pub fn draft(&self) -> Option<DraftId> {
        if let Target::Draft(draft) = self.target { Some(draft) } else { None }
    }

    pub fn is_updating(&self) -> bool {
        is_updating(self.flags)
    }
}

#[derive(Default)]
pub struct Handles {
    open: HashMap<HandleId, Handle>,
    last: u64,
}

impl Handles {
    pub fn add(&mut self, handle: Handle) -> HandleId {
        self.last += 1;
        self.open.insert(HandleId(self.last), handle);
        HandleId(self.last)
    }

    pub fn get(&self, id: HandleId) -> Result<&Handle, Errno> {
        self.open.get(&id).ok_or(Errno::BADF)
    }

    pub fn get_mut(&mut self, id: HandleId) -> Result<&mut Handle, Errno> {
        self.open.get_mut(&id).ok_or(Errno::BADF)
    }

    pub fn remove(&mut self, id: HandleId) -> Result<Handle, Errno> {
        self.open.remove(&id).ok_or(Errno::BADF)
    }

    pub fn of<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Handle> {
        node.handles.iter().filter_map(|id| self.open.get(id))
    }

    pub fn plain_writers(&self) -> Vec<HandleId> {
        let writers =
            self.open.iter().filter(|(_, handle)| is_writing(handle.flags) && handle.draft().is_none());
        writers.map(|(&id, _)| id).collect()
    }

    pub fn has_writer(&self, node: &Node) -> bool {
        self.of(node).any(|handle| is_writing(handle.flags))
    }
}
