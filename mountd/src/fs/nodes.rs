//! The files that the kernel knows, and the nodes through which it sees them.
//!
//! The kernel keeps one page cache and one size for each node. So that a reader never sees half a
//! save, a node shows one version for as long as it is open, and a writer gets a node of its own.
//! Each file has a home node, whose id is its inode number, and stand-ins while it needs them.

use std::ffi::{OsStr, OsString};
use std::fs::{File, FileType, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use foldhash::HashMap;
use fuser::BackingId;
use rustix::io::Errno;

use super::ids::{HandleId, NodeId, ROOT};
use crate::agent::AgentId;
use crate::folder::Stamp;
use crate::numbers::Revision;
use crate::workspace::DraftId;

/// Above the inode numbers of real disks, and still exact as a JavaScript number.
const FIRST_MADE_UP_ID: u64 = 1 << 48;
/// Few paths have more names than this, so building one allocates once.
const USUAL_DEPTH: usize = 16;

/// A file in the project folder. Its birth time tells it from a later one with the same number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    device: u64,
    inode: u64,
    born: Option<SystemTime>,
}

impl From<&Metadata> for Key {
    fn from(meta: &Metadata) -> Self {
        Self { device: meta.dev(), inode: meta.ino(), born: meta.created().ok() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub parent: NodeId,
    pub name: OsString,
}

impl Link {
    pub fn new(parent: NodeId, name: &OsStr) -> Self {
        Self { parent, name: name.into() }
    }
}

/// A file as users know it: the same one through all its saves.
pub struct Inode {
    /// The file on disk that is its current version.
    pub key: Key,
    pub kind: FileType,
    /// Its state on disk as far as changes through the mount explain it.
    pub stamp: Stamp,
    pub links: Vec<Link>,
    /// Its last name, once it has none.
    pub former: Option<Link>,
    /// The merging name that it left for a plain one, as the backup of a save does, and when.
    pub backup_of: Option<(Link, Instant)>,
    /// Whether it was synced while it had no name, which counts for the name that it gets.
    pub was_synced_nameless: bool,
    pub children: HashMap<OsString, NodeId>,
    pub stand_ins: Vec<NodeId>,
    /// Whether the kernel may find the home node without asking.
    pub is_name_cached: bool,
    /// Of a folder that is watched for changes from outside.
    pub watch: Option<i32>,
    /// Of a folder, once it is known.
    pub ignores_case: Option<bool>,
}

impl Inode {
    /// Whether it was made with `O_TMPFILE` and has not been linked in.
    pub fn has_never_had_a_name(&self) -> bool {
        self.kind.is_file() && self.links.is_empty() && self.former.is_none()
    }
}

/// The open that a stand-in is waiting for.
pub enum Reservation {
    Writer,
    /// With the version whose size the kernel was told, and its revision if that was known.
    Reader(File, Option<Revision>),
}

pub struct Node {
    pub home: NodeId,
    /// How many references the kernel has.
    lookups: u64,
    pub handles: Vec<HandleId>,
    /// It has the handles of all seats, apart from those whose pages the main mount caches. No kernel knows it.
    pub is_of_seats: bool,
    /// The version that its handles have open.
    pub holds: Key,
    /// The agent whose drafts it shows, one after another. It stays that agent's between two of
    /// them, since an open that was sent to it may still be on its way.
    pub drafter: Option<AgentId>,
    /// The private draft that it shows in place of a version.
    pub draft: Option<DraftId>,
    pub reservation: Option<Reservation>,
    /// The size that the kernel has, if that is certain.
    pub told_size: Option<u64>,
    /// The fingerprint of the attributes that it was last given.
    pub told: Option<u64>,
    /// When its attributes were last invalidated. The kernel drops an answer that it asked for before.
    pub invalidated: Option<Instant>,
    /// The version whose pages the kernel may have.
    pub cached: Option<Stamp>,
    /// Set while its handles pass through to the file on disk.
    pub backing: Option<Arc<BackingId>>,
}

impl Node {
    pub fn is_known_to_kernel(&self) -> bool {
        self.lookups > 0
    }

    /// Whether it is the same for everybody, now and after the opens that are under way.
    pub fn is_public(&self) -> bool {
        self.draft.is_none() && self.reservation.is_none()
    }
}

pub struct Nodes {
    /// By the id of the home node. Both are boxed, since up to half of a map's room is empty.
    inodes: HashMap<NodeId, Box<Inode>>,
    nodes: HashMap<NodeId, Box<Node>>,
    by_key: HashMap<Key, NodeId>,
    last_made_up: u64,
    /// Names that the kernel still has although they are gone.
    stale_names: Vec<Link>,
    /// The watches of folders that the kernel has forgotten.
    spent_watches: Vec<i32>,
}

impl Nodes {
    pub fn new(root: &Metadata) -> Self {
        let mut nodes = Self {
            inodes: HashMap::default(),
            nodes: HashMap::default(),
            by_key: HashMap::default(),
            last_made_up: FIRST_MADE_UP_ID,
            stale_names: Vec::new(),
            spent_watches: Vec::new(),
        };
        nodes.add_inode(ROOT, root);
        nodes
    }

    pub fn node(&self, id: NodeId) -> Result<&Node, Errno> {
        self.nodes.get(&id).map(Box::as_ref).ok_or(Errno::STALE)
    }

    pub fn node_mut(&mut self, id: NodeId) -> Result<&mut Node, Errno> {
        self.nodes.get_mut(&id).map(Box::as_mut).ok_or(Errno::STALE)
    }

    /// The file that a node shows.
    pub fn inode(&self, id: NodeId) -> Result<&Inode, Errno> {
        self.inodes.get(&self.node(id)?.home).map(Box::as_ref).ok_or(Errno::STALE)
    }

    pub fn home(&self, id: NodeId) -> Result<NodeId, Errno> {
        Ok(self.node(id)?.home)
    }

    pub fn inode_mut(&mut self, id: NodeId) -> Result<&mut Inode, Errno> {
        let home = self.home(id)?;
        self.inodes.get_mut(&home).map(Box::as_mut).ok_or(Errno::STALE)
    }

    /// All nodes of a file, its home first.
    pub fn family(&self, home: NodeId) -> impl Iterator<Item = (NodeId, &Node)> {
        let stand_ins = self.inodes.get(&home).into_iter().flat_map(|inode| inode.stand_ins.iter().copied());
        [home].into_iter().chain(stand_ins).filter_map(|id| Some((id, self.node(id).ok()?)))
    }

    /// Whether the node is open on a version that has since been replaced.
    pub fn is_outdated(&self, node: &Node) -> bool {
        !node.handles.is_empty() && self.inodes.get(&node.home).is_some_and(|inode| inode.key != node.holds)
    }

    pub fn child(&self, link: &Link) -> Option<NodeId> {
        self.inodes.get(&link.parent)?.children.get(&link.name).copied()
    }

    pub fn find(&self, path: &Path) -> Option<NodeId> {
        path.iter().try_fold(ROOT, |parent, name| self.inodes.get(&parent)?.children.get(name).copied())
    }

    pub fn path(&self, id: NodeId) -> Result<PathBuf, Errno> {
        match self.inode(id)?.links.first() {
            Some(link) => self.path_of(link),
            None if id == ROOT => Ok(PathBuf::new()),
            None => Err(Errno::NOENT),
        }
    }

    pub fn path_of(&self, link: &Link) -> Result<PathBuf, Errno> {
        let mut names = Vec::with_capacity(USUAL_DEPTH);
        names.push(link.name.as_os_str());
        let mut parent = link.parent;
        while parent != ROOT {
            let link = self.inodes.get(&parent).ok_or(Errno::STALE)?.links.first().ok_or(Errno::NOENT)?;
            // Renames behind the mount's back can leave a loop until the kernel asks again.
            if names.len() > libc::PATH_MAX as usize {
                return Err(Errno::NAMETOOLONG);
            }
            names.push(&link.name);
            parent = link.parent;
        }
        names.reverse();
        Ok(names.join(OsStr::new("/")).into())
    }

    /// Its path, or where it was until another file replaced it.
    pub fn last_path(&self, id: NodeId) -> Result<PathBuf, Errno> {
        self.path(id).or_else(|errno| self.path_of(self.inode(id)?.former.as_ref().ok_or(errno)?))
    }

    /// The file that the disk has under a name.
    pub fn discover(&mut self, link: &Link, meta: &Metadata) -> NodeId {
        let id = self.recognise(link, meta).unwrap_or_else(|| self.add_file(meta));
        self.rekey(id, meta.into());
        if self.child(link) == Some(id) {
            return id;
        }
        // A file that can have only this name was renamed behind the mount's back.
        let has_one_name = meta.is_dir() || meta.nlink() == 1;
        let former_links = if has_one_name { self.inodes[&id].links.clone() } else { Vec::new() };
        self.attach(link.clone(), id);
        for former in former_links {
            self.detach(&former);
            self.stale_names.push(former);
        }
        id
    }

    /// The known file that this is, or of which it is a new version.
    fn recognise(&self, link: &Link, meta: &Metadata) -> Option<NodeId> {
        if let Some(id) = self.by_key.get(&Key::from(meta))
            && self.inodes[id].kind == meta.file_type()
        {
            return Some(*id);
        }
        let id = self.child(link)?;
        let inode = &self.inodes[&id];
        let is_new_version = meta.is_file() && inode.kind.is_file() && inode.links.len() == 1;
        is_new_version.then_some(id)
    }

    /// Adds a file that has no name yet. It gets its number on disk, if that is free.
    pub fn add_file(&mut self, meta: &Metadata) -> NodeId {
        let on_disk = NodeId(meta.ino());
        let is_free = on_disk.0 > 0 && !self.nodes.contains_key(&on_disk);
        let id = if is_free { on_disk } else { self.make_up_id() };
        self.add_inode(id, meta);
        self.rekey(id, meta.into());
        id
    }

    fn add_inode(&mut self, id: NodeId, meta: &Metadata) {
        let inode = Inode {
            key: meta.into(),
            kind: meta.file_type(),
            stamp: meta.into(),
            links: Vec::new(),
            former: None,
            backup_of: None,
            was_synced_nameless: false,
            children: HashMap::default(),
            stand_ins: Vec::new(),
            is_name_cached: false,
            watch: None,
            ignores_case: None,
        };
        self.add_node(id, id, inode.key);
        self.inodes.insert(id, Box::new(inode));
    }

    fn add_node(&mut self, id: NodeId, home: NodeId, holds: Key) {
        let node = Node {
            home,
            lookups: 0,
            handles: Vec::new(),
            is_of_seats: false,
            holds,
            drafter: None,
            draft: None,
            reservation: None,
            told_size: None,
            told: None,
            invalidated: None,
            cached: None,
            backing: None,
        };
        self.nodes.insert(id, Box::new(node));
    }

    fn make_up_id(&mut self) -> NodeId {
        loop {
            self.last_made_up += 1;
            if !self.nodes.contains_key(&NodeId(self.last_made_up)) {
                return NodeId(self.last_made_up);
            }
        }
    }

    pub fn add_stand_in(&mut self, home: NodeId) -> Result<NodeId, Errno> {
        let id = self.make_up_id();
        let inode = self.inode_mut(home)?;
        inode.stand_ins.push(id);
        let key = inode.key;
        self.add_node(id, home, key);
        Ok(id)
    }

    pub fn seats_node(&self, id: NodeId) -> Option<NodeId> {
        self.family(self.home(id).ok()?).find(|(_, node)| node.is_of_seats).map(|(id, _)| id)
    }

    pub fn make_seats_node(&mut self, id: NodeId) -> Result<NodeId, Errno> {
        if let Some(existing) = self.seats_node(id) {
            return Ok(existing);
        }
        let made = self.add_stand_in(self.home(id)?)?;
        self.node_mut(made)?.is_of_seats = true;
        Ok(made)
    }

    /// Takes note of what the disk has for a file after a save.
    pub fn note_version(&mut self, home: NodeId, meta: &Metadata) {
        if let Some(inode) = self.inodes.get_mut(&home)
            && inode.kind.is_file()
            && meta.is_file()
        {
            inode.stamp = meta.into();
            self.rekey(home, meta.into());
        }
    }

    /// Another file on disk is now the current version.
    fn rekey(&mut self, home: NodeId, key: Key) {
        let Some(inode) = self.inodes.get_mut(&home) else { return };
        let old = std::mem::replace(&mut inode.key, key);
        if old != key {
            self.unindex(home, old);
        }
        self.by_key.insert(key, home);
    }

    fn unindex(&mut self, home: NodeId, key: Key) {
        if self.by_key.get(&key) == Some(&home) {
            self.by_key.remove(&key);
        }
    }

    pub fn attach(&mut self, link: Link, id: NodeId) {
        if let Some(parent) = self.inodes.get_mut(&link.parent)
            && let Some(replaced) = parent.children.insert(link.name.clone(), id)
        {
            self.drop_link(replaced, &link);
        }
        if let Some(inode) = self.inodes.get_mut(&id) {
            inode.links.reserve_exact(1);
            inode.links.push(link);
            inode.former = None;
        }
    }

    pub fn detach(&mut self, link: &Link) {
        if let Some(parent) = self.inodes.get_mut(&link.parent)
            && let Some(child) = parent.children.remove(&link.name)
        {
            self.drop_link(child, link);
        }
    }

    fn drop_link(&mut self, home: NodeId, link: &Link) {
        let Some(inode) = self.inodes.get_mut(&home) else { return };
        inode.links.retain(|other| other != link);
        if inode.links.is_empty() {
            inode.former = Some(link.clone());
            // Without a birth time, a later file with its number would be taken for it.
            if let key @ Key { born: None, .. } = inode.key {
                self.unindex(home, key);
            }
            self.collect(home);
        }
    }

    pub fn rename(&mut self, from: &Link, to: &Link) {
        match self.take_child(from) {
            Some(moved) => self.attach(to.clone(), moved),
            None => self.detach(to),
        }
    }

    pub fn exchange(&mut self, one: &Link, other: &Link) {
        let swapped = self.take_child(other);
        self.rename(one, other);
        if let Some(swapped) = swapped {
            self.attach(one.clone(), swapped);
        }
    }

    /// Takes a name from a file that is about to get another.
    fn take_child(&mut self, link: &Link) -> Option<NodeId> {
        let id = self.inodes.get_mut(&link.parent)?.children.remove(&link.name)?;
        self.inodes.get_mut(&id)?.links.retain(|other| other != link);
        Some(id)
    }

    /// The kernel is to look this name up again.
    pub fn add_stale_name(&mut self, link: Link) {
        self.stale_names.push(link);
    }

    /// The kernel is to look all names of a file up again, if it has them cached.
    pub fn uncache_names(&mut self, home: NodeId) {
        if let Some(inode) = self.inodes.get_mut(&home)
            && inode.is_name_cached
        {
            inode.is_name_cached = false;
            self.stale_names.extend(inode.links.iter().cloned());
        }
    }

    pub fn take_stale_names(&mut self) -> Vec<Link> {
        std::mem::take(&mut self.stale_names)
    }

    pub fn take_spent_watches(&mut self) -> Vec<i32> {
        std::mem::take(&mut self.spent_watches)
    }

    pub fn count_lookup(&mut self, id: NodeId) -> Result<(), Errno> {
        self.node_mut(id)?.lookups += 1;
        Ok(())
    }

    pub fn forget(&mut self, id: NodeId, lookups: u64) {
        if let Some(node) = self.nodes.get_mut(&id) {
            node.lookups = node.lookups.saturating_sub(lookups);
            self.collect(id);
        }
    }

    /// Drops a node that nothing refers to, and then the same of its file and the folders above.
    pub fn collect(&mut self, id: NodeId) {
        let mut candidates = vec![id];
        while let Some(id) = candidates.pop() {
            let Some(node) = self.nodes.get(&id) else { continue };
            if id == ROOT || node.is_known_to_kernel() || !node.handles.is_empty() {
                continue;
            }
            let home = node.home;
            if id != home {
                self.remove_stand_in(home, id);
                candidates.push(home);
            } else if !self.must_remember(home) {
                candidates.extend(self.remove_file(home));
            }
        }
    }

    fn remove_stand_in(&mut self, home: NodeId, id: NodeId) {
        self.nodes.remove(&id);
        if let Some(inode) = self.inodes.get_mut(&home) {
            inode.stand_ins.retain(|&other| other != id);
        }
    }

    /// Whether a file is needed even when the kernel has forgotten its home node.
    fn must_remember(&self, home: NodeId) -> bool {
        let Some(inode) = self.inodes.get(&home) else { return false };
        // A file whose number is not that on disk would come back with another.
        let keeps_number = inode.key.inode != home.0 && !inode.links.is_empty();
        keeps_number || !inode.stand_ins.is_empty() || !inode.children.is_empty()
    }

    /// Returns the folders that it was in.
    fn remove_file(&mut self, home: NodeId) -> Vec<NodeId> {
        let Some(inode) = self.inodes.remove(&home) else { return Vec::new() };
        self.nodes.remove(&home);
        self.unindex(home, inode.key);
        self.spent_watches.extend(inode.watch);
        for link in &inode.links {
            self.detach(link);
        }
        inode.links.iter().map(|link| link.parent).collect()
    }
}
