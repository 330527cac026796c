//! From a name to a node.

use std::fs::Metadata;
use std::path::Path;
use std::time::Duration;

use rustix::io::Errno;

use super::Fs;
use super::answers::Found;
use super::caching::Sighting;
use super::ids::NodeId;
use super::nodes::Link;
use crate::error::Result;
use crate::folder::if_present;
use crate::identity::Thread;

impl Fs {
    /// How long the kernel may keep what it learns in a folder.
    pub fn life_in(&self, folder: NodeId) -> Duration {
        self.nodes.inode(folder).map_or(Duration::ZERO, |folder| self.caching.life_in(folder))
    }

    pub fn lookup(&mut self, thread: Thread, link: &Link) -> Result<Option<Found>> {
        self.diversions.note_lookup(thread, &link.name);
        let link = self.spelt(link);
        let path = self.nodes.path_of(&link)?;
        self.workspace.fill_placeholder(&path)?;
        let Some(meta) = if_present(self.workspace.folder().metadata(&path))? else {
            self.nodes.detach(&link);
            return Ok(None);
        };
        let home = self.nodes.discover(&link, &meta);
        let file = Sighting { home, link: &link, path: &path, meta: &meta };
        let node = self.caching.node_for_lookup(self, thread, file)?;
        let mut found = self.found(node, &path, meta)?;
        self.caching.personalise(self, thread, node, &mut found.attributes)?;
        Ok(Some(found))
    }

    /// Looks up a name that was just made.
    pub(super) fn introduce(&mut self, thread: Thread, link: &Link) -> Result<Found> {
        self.diversions.cancel(thread);
        Ok(self.lookup(thread, link)?.ok_or(Errno::NOENT)?)
    }

    /// Hands a node to the kernel.
    pub(super) fn found(&mut self, node: NodeId, path: &Path, meta: Metadata) -> Result<Found> {
        if meta.is_dir() {
            self.watch(node, path);
        }
        let attributes = self.attributes_given(node, Some(meta))?;
        let home = self.nodes.home(node)?;
        // While nodes differ by who asks, the kernel must ask every time.
        let is_same_for_all = node == home && self.nodes.family(home).all(|(_, node)| node.is_public());
        if !self.doors.is_beside_cache() {
            self.nodes.inode_mut(home)?.is_name_cached = is_same_for_all;
        }
        self.doors.count_lookup(node);
        self.nodes.count_lookup(node)?;
        let name_life = if is_same_for_all { attributes.life } else { Duration::ZERO };
        Ok(Found { node, attributes, name_life })
    }

    /// The kernel drops this many of its references to a node.
    pub fn forget(&mut self, node: NodeId, lookups: u64) {
        self.doors.forget(node, lookups);
        self.nodes.forget(node, lookups);
    }
}
