//! Watches the project folder, only to refresh the kernel's caches after a change from outside.

use std::ffi::OsString;
use std::io;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use fuser::{INodeNo, Notifier};

use super::Fs;
use super::attributes::fingerprint;
use super::nodes::{Key, Link, NodeId};
use crate::folder::{SAVE_NAME, Stamp};
use crate::platform::{FolderWatcher, Happening};

#[derive(Default)]
pub struct Events {
    /// With whether the last event removed the name.
    names: HashMap<(i32, OsString), bool>,
    /// The watches of folders whose lists of names changed.
    lists: HashSet<i32>,
    overflowed: bool,
}

impl Events {
    pub fn wait(watcher: &FolderWatcher, longest: Duration) -> Self {
        let mut events = Self::default();
        watcher.wait(longest, |happening| match happening {
            Happening::Overflow => events.overflowed = true,
            Happening::Changed { name, .. } if name == SAVE_NAME => {}
            Happening::Changed { watch, name, changes_list, is_gone } => {
                events.names.insert((watch, name.into()), is_gone);
                events.lists.extend(changes_list.then_some(watch));
            }
        });
        events
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && !self.overflowed
    }
}

pub struct Watches {
    pub watcher: Arc<FolderWatcher>,
    folders: HashMap<i32, NodeId>,
}

impl Watches {
    pub fn new() -> io::Result<Self> {
        Ok(Self { watcher: Arc::new(FolderWatcher::new()?), folders: HashMap::default() })
    }
}

/// What the kernel must forget. Telling it takes locks that a waiting request may hold, so this
/// is sent without holding the filesystem.
pub struct Stale {
    names: Vec<Link>,
    lists: Vec<NodeId>,
}

impl Stale {
    pub fn send(self, notifier: &Notifier) {
        // Each fails if the kernel has forgotten the thing already.
        for Link { parent, name } in self.names {
            // Expiring leaves a sandbox's bind mounts on the name alone. It needs Linux 6.2.
            if notifier
                .expire_entry(INodeNo(parent.0), &name)
                .is_err_and(|error| error.raw_os_error() == Some(libc::ENOTSUP))
            {
                let _ = notifier.inval_entry(INodeNo(parent.0), &name);
            }
        }
        self.lists.into_iter().for_each(|folder| drop(notifier.inval_inode(INodeNo(folder.0), 0, 0)));
    }
}

impl Fs {
    /// If the system has no watch left, what is in the folder is cached only briefly.
    pub(super) fn watch(&mut self, folder: NodeId, path: &Path) {
        self.drop_spent_watches();
        if let Ok(inode) = self.nodes.inode_mut(folder)
            && inode.watch.is_none()
            && !self.is_portable
            && let Ok(pinned) = self.workspace.folder().pin(path)
        {
            inode.watch = self.watches.watcher.add(&pinned);
            self.watches.folders.extend(inode.watch.map(|watch| (watch, folder)));
        }
    }

    fn drop_spent_watches(&mut self) {
        for watch in std::mem::take(&mut self.nodes.spent_watches) {
            self.watches.folders.remove(&watch);
            self.watches.watcher.remove(watch);
        }
    }

    /// Most events echo the mount's own doing, so each is checked against what the kernel knows.
    pub fn review(&mut self, events: Events) -> Stale {
        self.drop_spent_watches();
        let folder = |watch: &i32| self.watches.folders.get(watch).copied();
        let mut lists: Vec<NodeId> = events.lists.iter().filter_map(folder).collect();
        let link = |((watch, name), is_gone)| Some((Link { parent: folder(&watch)?, name }, is_gone));
        let mut links: Vec<(Link, bool)> = events.names.into_iter().filter_map(link).collect();
        if events.overflowed {
            lists = self.watches.folders.values().copied().collect();
            links =
                lists.iter().flat_map(|&folder| self.all_names(folder)).map(|link| (link, false)).collect();
        }
        links.into_iter().for_each(|(link, is_gone)| self.review_name(link, is_gone));
        Stale { names: std::mem::take(&mut self.nodes.stale_names), lists }
    }

    /// The names in a folder, on disk or in the kernel's memory.
    fn all_names(&self, folder: NodeId) -> Vec<Link> {
        let known = self.nodes.inode(folder).into_iter().flat_map(|inode| inode.children.keys().cloned());
        let mut names: HashSet<OsString> = known.collect();
        let _ = self.list(folder, 0, |entry| {
            names.extend((entry.name != "." && entry.name != "..").then(|| entry.name.into()));
            false
        });
        names.into_iter().map(|name| Link { parent: folder, name }).collect()
    }

    fn review_name(&mut self, link: Link, is_gone: bool) {
        let Ok(path) = self.nodes.path_of(&link) else { return };

        let known = self.nodes.child(&link).and_then(|home| Some((home, self.nodes.inode(home).ok()?)));
        // If the name comes back, that is another event.
        let meta =
            (known.is_some() || !is_gone).then(|| self.workspace.folder().metadata(&path).ok()).flatten();
        let may_merge = self.workspace.suspect(&path);
        match (known, meta) {
            (None, None) => {}
            (Some((home, inode)), Some(meta))
                if inode.key == Key::from(&meta) || (inode.kind.is_file() && meta.is_file()) =>
            {
                let is_written = self
                    .nodes
                    .family(home)
                    .any(|(_, node)| node.draft.is_none() && self.handles.has_writer(node));
                if meta.is_file() && inode.stamp != Stamp::from(&meta) && !is_written && may_merge {
                    self.note_replaced(&path);
                } else if self.nodes.family(home).any(|(_, node)| node.told != Some(fingerprint(&meta)))
                    || inode.key != Key::from(&meta)
                {
                    self.refresh(home, None);
                }
            }
            _ => {
                self.nodes.detach(&link);
                self.nodes.stale_names.push(link);
            }
        }
    }
}
