//! How the kernel caches, which decides how one file shows different contents to different callers.

mod cached;
mod uncached;

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::time::Duration;

use rustix::fs::{Dir, OFlags};

pub use self::cached::Cached;
pub use self::uncached::Uncached;
use super::Fs;
use super::answers::{Attributes, Opened};
use super::handles::{Pages, Target};
use super::ids::{HandleId, NodeId};
use super::nodes::{Inode, Link, Node};
use crate::error::Result;
use crate::identity::{Caller, Thread};
use crate::platform::Listed;
use crate::workspace::DraftId;

/// A file that a lookup has found.
pub struct Sighting<'a> {
    pub home: NodeId,
    pub link: &'a Link,
    pub path: &'a Path,
    pub meta: &'a Metadata,
}

pub trait Caching: Sync {
    /// Whether the kernel keeps anything between requests, and so has to be told of changes.
    fn keeps_anything(&self) -> bool;

    /// How long the kernel may keep the names and attributes that it learns in a folder.
    fn life_in(&self, folder: &Inode) -> Duration;

    /// What a new handle of `node` does with its pages.
    fn pages(&self, node: &Node, target: &Target) -> Pages;

    /// Whether all handles of a node have the same contents open, so that any of them stands for it.
    fn handles_agree(&self) -> bool;

    /// Calls `take` for the entries from `offset` on, until it returns true.
    fn list(&self, folder: Dir, offset: u64, take: &mut dyn FnMut(Listed) -> bool) -> io::Result<()>;

    /// The node that a name leads this thread to.
    fn node_for_lookup(&self, fs: &mut Fs, thread: Thread, file: Sighting) -> Result<NodeId>;

    /// The node through which a file that was just created is written.
    fn node_for_new_draft(&self, fs: &mut Fs, home: NodeId, draft: DraftId, writer: Caller)
    -> Result<NodeId>;

    fn open(&self, fs: &mut Fs, thread: Thread, id: NodeId, flags: OFlags) -> Result<Opened>;

    /// Says that the thread's next lookup is part of an open of `home`.
    fn expect_open(
        &self,
        fs: &mut Fs,
        thread: Thread,
        home: NodeId,
        path: &Path,
        flags: OFlags,
    ) -> Result<()>;

    /// The draft that a node shows to this thread in place of the current version.
    fn draft_shown(&self, fs: &mut Fs, thread: Thread, id: NodeId) -> Option<DraftId>;

    /// Makes the attributes of a node those that this thread is to see.
    fn personalise(&self, fs: &mut Fs, thread: Thread, id: NodeId, attributes: &mut Attributes)
    -> Result<()>;

    /// The handle that takes this thread's write to `id`.
    fn handle_for_write(&self, fs: &mut Fs, thread: Thread, id: HandleId) -> Result<HandleId>;
}
