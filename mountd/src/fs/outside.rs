//! Watches the project folder, only to refresh the kernel's caches after a change from outside.

use std::ffi::OsString;
use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use fuser::{INodeNo, Notifier};

use super::Fs;
use super::attributes::fingerprint;
use super::ids::NodeId;
use super::nodes::{Key, Link};
use crate::folder::{SAVE_NAME, Stamp};
use crate::platform::{FolderWatcher, Happening};
use crate::workspace::Workspace;

#[derive(Default)]
pub struct Events {
    /// By watch and name: whether the last event removed the name.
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
                if changes_list {
                    events.lists.insert(watch);
                }
            }
        });
        events
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && !self.overflowed
    }
}

pub struct Watches {
    watcher: Arc<FolderWatcher>,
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
    notifier: Option<Notifier>,
    names: Vec<Link>,
    lists: Vec<NodeId>,
}

impl Stale {
    /// Each notification fails if the kernel has forgotten the thing already.
    pub fn send(self) {
        let Some(notifier) = self.notifier else { return };
        for Link { parent, name } in self.names {
            // Expiring leaves a sandbox's bind mounts on the name alone. It needs Linux 6.2.
            let expired = notifier.expire_entry(INodeNo(parent.0), &name);
            if expired.is_err_and(|error| error.raw_os_error() == Some(libc::ENOTSUP)) {
                let _ = notifier.inval_entry(INodeNo(parent.0), &name);
            }
        }
        for folder in self.lists {
            let _ = notifier.inval_inode(INodeNo(folder.0), 0, 0);
        }
    }
}

impl Fs {
    /// For [`Events::wait`], which must not hold the filesystem.
    pub fn watcher(&self) -> Arc<FolderWatcher> {
        self.watches.watcher.clone()
    }

    /// If the system has no watch left, what is in the folder is cached only briefly.
    pub(super) fn watch(&mut self, folder: NodeId, path: &Path) {
        self.drop_spent_watches();
        if self.caching.keeps_anything()
            && let Ok(inode) = self.nodes.inode_mut(folder)
            && inode.watch.is_none()
            && let Ok(pinned) = self.workspace.folder().pin(path)
            && let Some(watch) = self.watches.watcher.add(&pinned)
        {
            inode.watch = Some(watch);
            self.watches.folders.insert(watch, folder);
        }
    }

    fn drop_spent_watches(&mut self) {
        for watch in self.nodes.take_spent_watches() {
            self.watches.folders.remove(&watch);
            self.watches.watcher.remove(watch);
        }
    }

    /// Most events echo the mount's own doing, so each is checked against what the kernel knows.
    pub fn review(&mut self, events: Events) -> Stale {
        self.drop_spent_watches();
        let lists = if events.overflowed { self.review_everything() } else { self.review_events(events) };
        Stale { notifier: self.kernel.notifier(), names: self.nodes.take_stale_names(), lists }
    }

    /// What the main mount must forget once these names have changed through another.
    pub(super) fn stale(&mut self, mut names: Vec<Link>) -> Stale {
        let lists = names.iter().map(|link| link.parent).collect();
        names.extend(self.nodes.take_stale_names());
        Stale { notifier: self.kernel.notifier(), names, lists }
    }

    /// For work on behalf of another machine, which changes names without a request.
    pub fn with_names<T>(&mut self, work: impl FnOnce(&mut Workspace) -> T) -> (T, Stale) {
        let result = work(&mut self.workspace);
        let mut links = Vec::new();
        for (path, new_path) in self.workspace.take_changed_names() {
            let from = self.known_link(&path);
            let to = new_path.as_deref().and_then(|to| self.known_link(to));
            // Whoever stands in a folder, or has a file open, goes along.
            if let (Some((from, true)), Some((to, true))) = (&from, &to) {
                self.nodes.rename(from, to);
            }
            links.extend(from.into_iter().chain(to).map(|(link, _)| link));
            for path in [path].iter().chain(&new_path) {
                self.touch_everywhere(path.parent().unwrap_or(path));
            }
        }
        for link in &links {
            self.review_name(link.clone(), false);
        }
        self.show_saves();
        (result, self.stale(links))
    }

    /// The last name of `path` whose folder the kernel knows, and whether that is the whole of it.
    fn known_link(&self, path: &Path) -> Option<(Link, bool)> {
        let link = |part: &Path| {
            Some((Link::new(self.nodes.find(part.parent()?)?, part.file_name()?), part == path))
        };
        path.ancestors().find_map(link)
    }

    /// Returns the folders whose lists changed.
    fn review_events(&mut self, events: Events) -> Vec<NodeId> {
        for ((watch, name), is_gone) in events.names {
            if let Some(&parent) = self.watches.folders.get(&watch) {
                self.review_name(Link { parent, name }, is_gone);
            }
        }
        events.lists.iter().filter_map(|watch| self.watches.folders.get(watch).copied()).collect()
    }

    /// Returns all watched folders.
    fn review_everything(&mut self) -> Vec<NodeId> {
        let folders: Vec<NodeId> = self.watches.folders.values().copied().collect();
        for &parent in &folders {
            for name in self.all_names(parent) {
                self.review_name(Link { parent, name }, false);
            }
        }
        folders
    }

    /// The names in a folder, on disk or in the kernel's memory.
    fn all_names(&self, folder: NodeId) -> HashSet<OsString> {
        let mut names = HashSet::default();
        if let Ok(inode) = self.nodes.inode(folder) {
            names.extend(inode.children.keys().cloned());
        }
        if let Ok(path) = self.nodes.path(folder) {
            names.extend(self.workspace.folder().names_in(&path).unwrap_or_default());
        }
        names
    }

    fn review_name(&mut self, link: Link, is_gone: bool) {
        let Ok(path) = self.nodes.path_of(&link) else { return };
        let may_merge = self.workspace.suspect(&path);
        let known = self.nodes.child(&link);
        // If the name comes back, that is another event.
        if known.is_none() && is_gone {
            return;
        }
        match (known, self.workspace.folder().metadata(&path).ok()) {
            (None, None) => {}
            (Some(home), Some(meta)) if self.is_same_file(home, &meta) => {
                if may_merge && self.was_saved_outside(home, &meta) {
                    self.note_replaced(&path);
                } else if !self.is_told(home, &meta) {
                    self.refresh(home, None);
                }
            }
            _ => {
                self.nodes.detach(&link);
                self.nodes.add_stale_name(link);
            }
        }
    }

    /// Whether `meta` is of this file, or of a new version of it.
    fn is_same_file(&self, home: NodeId, meta: &Metadata) -> bool {
        let Ok(inode) = self.nodes.inode(home) else { return false };
        inode.key == Key::from(meta) || (inode.kind.is_file() && meta.is_file())
    }

    /// Whether the file has contents that nothing through the mount explains.
    fn was_saved_outside(&self, home: NodeId, meta: &Metadata) -> bool {
        let is_written_in_place =
            self.nodes.family(home).any(|(_, node)| node.draft.is_none() && self.handles.has_writer(node));
        let is_changed = self.nodes.inode(home).is_ok_and(|inode| inode.stamp != Stamp::from(meta));
        meta.is_file() && is_changed && !is_written_in_place
    }

    /// Whether the kernel has just these attributes for all nodes of the file.
    fn is_told(&self, home: NodeId, meta: &Metadata) -> bool {
        self.nodes.inode(home).is_ok_and(|inode| inode.key == Key::from(meta))
            && self.nodes.family(home).all(|(_, node)| node.told == Some(fingerprint(meta)))
    }
}
