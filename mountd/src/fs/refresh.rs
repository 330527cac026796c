//! Brings the kernel's view of a file up to date after a save.

use std::fs::Metadata;
use std::path::Path;
use std::time::Instant;

use super::Fs;
use super::ids::NodeId;
use super::nodes::Link;

impl Fs {
    /// Shows the kernel the saves that have reached the project folder. To be called before a
    /// request is answered.
    pub fn show_saves(&mut self) {
        let mut paths = self.workspace.take_replaced();
        paths.dedup();
        for path in paths {
            self.note_replaced(&path);
            self.note_followers(&path);
        }
    }

    pub(super) fn note_replaced(&mut self, path: &Path) {
        if let Some(home) = self.nodes.find(path) {
            self.refresh(home, None);
        } else if let Some(parent) = path.parent().and_then(|parent| self.nodes.find(parent))
            && let Some(name) = path.file_name()
        {
            // The save brought back a file that the kernel may remember as deleted.
            self.nodes.add_stale_name(Link::new(parent, name));
        }
        self.touch_everywhere(path);
    }

    /// Brings a file up to date with the disk, in all nodes but one that is about to be told.
    pub(super) fn refresh(&mut self, home: NodeId, except: Option<NodeId>) {
        let on_disk =
            self.nodes.path(home).ok().and_then(|path| self.workspace.folder().metadata(&path).ok());
        self.refresh_to(home, on_disk.as_ref(), except);
    }

    pub(super) fn refresh_to(&mut self, home: NodeId, on_disk: Option<&Metadata>, except: Option<NodeId>) {
        if let Some(meta) = on_disk {
            self.nodes.note_version(home, meta);
        }
        let told =
            self.nodes.family(home).filter(|&(id, node)| Some(id) != except && node.is_known_to_kernel());
        let told: Vec<NodeId> = told.map(|(id, _)| id).collect();
        for id in told {
            self.kernel.forget_attributes(id);
            if let Ok(node) = self.nodes.node_mut(id) {
                node.invalidated = Some(Instant::now());
            }
        }
        // A reader holds the home node at an old version, so the name must lead to a stand-in.
        if self.nodes.node(home).is_ok_and(|node| self.nodes.is_outdated(node)) {
            self.nodes.uncache_names(home);
        }
    }
}
