//! Open files.

use std::fs::File;
use std::sync::Arc;

use foldhash::HashMap;
use rustix::fs::OFlags;
use rustix::io::Errno;

use super::ids::{DoorId, HandleId, NodeId};
use super::nodes::Node;
use crate::folder::Stamp;
use crate::identity::Caller;
use crate::workspace::DraftId;

pub enum Target {
    /// A version that is being read, or a plain file, and its state when it was opened.
    File(Arc<File>, Stamp),
    Draft(DraftId),
}

/// What the kernel does with a node's cached pages for one handle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pages {
    /// They are still right.
    Keep,
    Drop,
    /// Every read and write becomes a request.
    Bypass,
}

pub struct Handle {
    pub door: DoorId,
    pub node: NodeId,
    pub target: Target,
    pub flags: OFlags,
    pub pages: Pages,
    /// Nothing has been read, written or truncated through it.
    pub is_unused: bool,
    /// Who opened a file that merges to read it.
    pub reader: Option<Caller>,
    /// The handles of other agents who write through this one. See [`Uncached`](super::Uncached).
    pub guests: Vec<HandleId>,
}

pub fn is_writing(flags: OFlags) -> bool {
    flags.intersects(OFlags::WRONLY | OFlags::RDWR | OFlags::TRUNC)
}

/// Whether this is how a database opens its files, which others may have open too.
pub fn is_updating(flags: OFlags) -> bool {
    flags.contains(OFlags::RDWR) && !flags.intersects(OFlags::TRUNC | OFlags::EXCL)
}

/// Whether a write must be on the disk when it returns.
pub fn is_synchronous(flags: OFlags) -> bool {
    flags.bits().cast_signed() & (libc::O_SYNC | libc::O_DSYNC) != 0
}

impl Handle {
    pub fn draft(&self) -> Option<DraftId> {
        match self.target {
            Target::Draft(draft) => Some(draft),
            Target::File(..) => None,
        }
    }

    pub fn is_writing(&self) -> bool {
        is_writing(self.flags)
    }

    pub fn is_updating(&self) -> bool {
        is_updating(self.flags)
    }

    pub fn writes_plain_file(&self) -> bool {
        self.is_writing() && self.draft().is_none()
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
        let id = HandleId(self.last);
        self.open.insert(id, handle);
        id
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

    pub fn has_writer(&self, node: &Node) -> bool {
        self.of(node).any(Handle::is_writing)
    }

    pub fn through(&self, door: DoorId) -> Vec<HandleId> {
        self.open.iter().filter(|(_, handle)| handle.door == door).map(|(&id, _)| id).collect()
    }

    pub fn plain_writers(&self) -> Vec<HandleId> {
        self.open.iter().filter(|(_, handle)| handle.writes_plain_file()).map(|(&id, _)| id).collect()
    }

    /// The first of a node's handles that has this draft open.
    pub fn with_draft(&self, node: &Node, draft: DraftId) -> Option<HandleId> {
        node.handles
            .iter()
            .copied()
            .find(|&id| self.get(id).is_ok_and(|handle| handle.draft() == Some(draft)))
    }

    /// Makes the handles of a node that have one draft open go on with another.
    pub fn replace_draft(&mut self, node: &Node, old: DraftId, new: DraftId) {
        for id in &node.handles {
            if let Some(handle) = self.open.get_mut(id)
                && handle.draft() == Some(old)
            {
                handle.target = Target::Draft(new);
            }
        }
    }
}
