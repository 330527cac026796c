//! What the kernel is told of a file.

use std::fs::Metadata;
use std::time::Duration;

use super::handles::Pages;
use super::ids::{HandleId, NodeId};

pub struct Attributes {
    /// The inode number, which is the same for all nodes and versions of a file.
    pub number: u64,
    /// For mode, owner and links.
    pub file: Metadata,
    /// For times and blocks.
    pub content: Metadata,
    pub size: u64,
    pub links: u64,
    /// How long the kernel may keep them.
    pub life: Duration,
}

/// A node that the kernel is given a reference to.
pub struct Found {
    pub node: NodeId,
    pub attributes: Attributes,
    /// How long the name leads to it without another lookup.
    pub name_life: Duration,
}

pub struct Opened {
    pub handle: HandleId,
    pub pages: Pages,
    /// Whether the kernel must report each `close()`.
    pub needs_flush: bool,
}
