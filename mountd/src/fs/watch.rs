//! Watches the project folder, only to refresh the kernel's caches after a change from outside.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use fuser::{INodeNo, Notifier};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::Fs;
use super::nodes::{Key, Link, NodeId};
use crate::folder::{SAVE_NAME, Stamp, proc_path};

const NAME_EVENTS: WatchFlags = WatchFlags::CREATE.union(WatchFlags::DELETE).union(WatchFlags::MOVE);

#[derive(Clone)]
pub struct Inotify(Arc<OwnedFd>);

#[derive(Default)]
pub struct Events {
    names: HashSet<(i32, OsString)>,
    /// The watches of folders whose lists of names changed.
    lists: HashSet<i32>,
    overflowed: bool,
}

impl Events {
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && !self.overflowed
    }
}

impl Inotify {
    pub fn wait(&self, longest: Duration) -> Events {
        let mut events = Events::default();
        let _ = poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Timespec::try_from(longest).ok().as_ref());
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = inotify::Reader::new(&self.0, &mut buffer);
        while let Ok(event) = reader.next() {
            events.overflowed |= event.events().contains(ReadFlags::QUEUE_OVERFLOW);
            let name = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()));
            if let Some(name) = name.filter(|&name| name != SAVE_NAME) {
                events.names.insert((event.wd(), name.into()));
                events.lists.extend((event.events().bits() & NAME_EVENTS.bits() != 0).then_some(event.wd()));
            }
        }
        events
    }
}

pub struct Watches {
    pub inotify: Inotify,
    folders: HashMap<i32, NodeId>,
}

impl Watches {
    pub fn new() -> io::Result<Self> {
        let inotify = Inotify(Arc::new(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?));
        Ok(Self { inotify, folders: HashMap::new() })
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
            && let Ok(pinned) = self.workspace.folder.pin(path)
        {
            let events = NAME_EVENTS | WatchFlags::MODIFY | WatchFlags::ATTRIB | WatchFlags::EXCL_UNLINK;
            inode.watch = inotify::add_watch(&self.watches.inotify.0, proc_path(&pinned), events).ok();
            self.watches.folders.extend(inode.watch.map(|watch| (watch, folder)));
        }
    }

    fn drop_spent_watches(&mut self) {
        for watch in std::mem::take(&mut self.nodes.spent_watches) {
            self.watches.folders.remove(&watch);
            // The watch of a deleted folder has ended by itself.
            let _ = inotify::remove_watch(&self.watches.inotify.0, watch);
        }
    }

    /// Most events echo the mount's own doing, so each is checked against what the kernel knows.
    pub fn review(&mut self, events: Events) -> Stale {
        self.drop_spent_watches();
        let folder = |watch: &i32| self.watches.folders.get(watch).copied();
        let mut lists: Vec<NodeId> = events.lists.iter().filter_map(folder).collect();
        let link = |(watch, name): (i32, OsString)| Some(Link { parent: folder(&watch)?, name });
        let mut links: Vec<Link> = events.names.into_iter().filter_map(link).collect();
        if events.overflowed {
            lists = self.watches.folders.values().copied().collect();
            links = lists.iter().flat_map(|&folder| self.all_names(folder)).collect();
        }
        links.into_iter().for_each(|link| self.review_name(link));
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

    fn review_name(&mut self, link: Link) {
        let Ok(path) = self.nodes.path_of(&link) else { return };
        let meta = self.workspace.folder.metadata(&path).ok();
        let known = self.nodes.child(&link).and_then(|home| Some((home, self.nodes.inode(home).ok()?)));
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
                } else {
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
