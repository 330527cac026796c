//! Chooses the node that a name leads to.
//!
//! A lookup does not say what it is for. So an open that needs another node is refused with
//! `ESTALE`; the kernel then repeats the lookup, unseen by the program, and gets that node.

use std::ffi::OsString;
use std::fs::Metadata;
use std::path::Path;
use std::time::Duration;

use rustix::io::Errno;

use super::attributes::Attributes;
use super::nodes::{Link, NodeId, Reservation};
use super::{Fs, Thread};
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::{Error, Result};
use crate::folder::if_present;
use crate::workspace::Plan;

/// Every change is announced to the kernel, so it may keep what it knows.
pub const LONG: Duration = Duration::from_secs(60 * 60);
/// For a folder that cannot be watched for changes from outside.
const SHORT: Duration = Duration::from_secs(1);

pub struct Found {
    pub node: NodeId,
    pub attributes: Attributes,
    pub name_life: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Reading,
    Drafting,
    InPlace,
}

/// An open that was refused, and that the kernel is about to repeat.
pub struct Diversion {
    pub refused: NodeId,
    name: OsString,
    purpose: Purpose,
    /// False for an open that has no name to look up, such as one of `/proc/self/fd/3`.
    pub was_looked_up: bool,
    pub since: Moment,
}

impl Fs {
    /// How long the kernel may keep what it learns in a folder.
    pub fn life_in(&self, folder: NodeId) -> Duration {
        match self.nodes.inode(folder) {
            _ if self.is_portable => Duration::ZERO,
            // The kernel would keep one spelling of a name that was deleted under another.
            Ok(inode) if inode.ignores_case == Some(true) => Duration::ZERO,
            Ok(inode) if inode.watch.is_some() => LONG,
            _ => SHORT,
        }
    }

    pub fn lookup(&mut self, thread: Thread, link: Link) -> Result<Option<Found>> {
        let purpose = self.diversions.get_mut(&thread).filter(|diversion| diversion.name == link.name).map(
            |diversion| {
                diversion.was_looked_up = true;
                diversion.purpose
            },
        );
        let link = self.spelt(&link);
        let path = self.nodes.path_of(&link)?;
        self.workspace.fill_placeholder(&path)?;
        let Some(meta) = if_present(self.workspace.folder().metadata(&path))? else {
            self.nodes.detach(&link);
            return Ok(None);
        };
        let home = self.nodes.discover(link, &meta);
        let node = match purpose {
            _ if !meta.is_file() || self.is_portable => home,
            Some(Purpose::Drafting) => match self.own_draft(home, thread, false) {
                Some(node) => node,
                None => self.nodes.add_stand_in(home, Some(Reservation::Writer))?,
            },
            Some(Purpose::Reading) if self.written_in_place(home).is_none() => {
                let version = self.workspace.folder().open_to_read(&path)?;
                self.nodes.add_stand_in(home, Some(Reservation::Reader(version)))?
            }
            _ => self.face(home, thread)?,
        };
        let mut found = self.found(node, &path, meta)?;
        if self.is_portable {
            found.attributes = self.attributes_for(thread, node, None)?;
        }
        Ok(Some(found))
    }

    /// Looks up a name that was just made.
    pub(super) fn introduce(&mut self, thread: Thread, link: Link) -> Result<Found> {
        self.diversions.remove(&thread);
        Ok(self.lookup(thread, link)?.ok_or(Errno::NOENT)?)
    }

    /// Hands a node to the kernel.
    pub(super) fn found(&mut self, node: NodeId, path: &Path, meta: Metadata) -> Result<Found> {
        if meta.is_dir() {
            self.watch(node, path);
        }
        let attributes = self.attributes_given(node, Some(meta))?;
        let home = self.nodes.node(node)?.home;
        // While nodes differ by who asks, the kernel must ask every time.
        let is_settled = node == home
            && self.nodes.family(home).all(|(_, node)| node.draft.is_none() && node.reservation.is_none());
        self.nodes.inode_mut(home)?.is_name_cached = is_settled;
        self.nodes.count_lookup(node)?;
        Ok(Found { node, name_life: if is_settled { attributes.life } else { Duration::ZERO }, attributes })
    }

    /// The node that shows a file's current state to this thread.
    fn face(&mut self, home: NodeId, thread: Thread) -> Result<NodeId> {
        let current =
            self.own_draft(home, thread, true).or_else(|| self.written_in_place(home)).or_else(|| {
                let mut free = self
                    .nodes
                    .family(home)
                    .filter(|(_, node)| node.draft.is_none() && node.reservation.is_none());
                free.find(|(_, node)| !self.nodes.is_outdated(node)).map(|(id, _)| id)
            });
        Ok(current.map_or_else(|| self.nodes.add_stand_in(home, None), Ok)?)
    }

    /// An agent sees its own unsaved writes, and all its writers share one draft, as on a disk.
    fn own_draft(&mut self, home: NodeId, thread: Thread, only_dirty: bool) -> Option<NodeId> {
        let drafts = self.nodes.family(home).filter_map(|(id, node)| {
            let draft = self.workspace.draft(node.draft?).ok().filter(|draft| draft.check().is_ok())?;
            (self.handles.has_writer(node) && (draft.is_dirty() || !only_dirty))
                .then_some((id, draft.writer().agent))
        });
        self.own_among(drafts.collect(), thread)
    }

    /// The first that belongs to the thread's agent, who is looked up only if there is any.
    pub(super) fn own_among<T>(&mut self, owned: Vec<(T, AgentId)>, thread: Thread) -> Option<T> {
        let agent = (!owned.is_empty()).then(|| self.caller(thread).agent)?;
        owned.into_iter().find(|(_, owner)| *owner == agent).map(|(it, _)| it)
    }

    /// The node through which the file itself is being written. All must use it, so that their
    /// memory maps share pages.
    pub(super) fn written_in_place(&self, home: NodeId) -> Option<NodeId> {
        let is_in_place = |id| self.workspace.draft(id).is_ok_and(|draft| draft.plan() == Plan::InPlace);
        let mut family = self.nodes.family(home);
        family
            .find(|(_, node)| self.handles.of(node).any(|handle| handle.draft().is_some_and(is_in_place)))
            .map(|(id, _)| id)
    }

    /// The error that makes the kernel look the name up again and repeat the open.
    pub(super) fn divert(&mut self, thread: Thread, refused: NodeId, path: &Path, purpose: Purpose) -> Error {
        let name = path.file_name().unwrap_or_default().into();
        self.diversions
            .insert(thread, Diversion { refused, name, purpose, was_looked_up: false, since: Moment::now() });
        Errno::STALE.into()
    }
}
