//! Sizes, modes, times and extended attributes.

use std::ffi::OsStr;
use std::fs::{Metadata, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::time::Duration;

use rustix::fs::{self, Access, Mode, OFlags, Timestamps, XattrFlags};
use rustix::io::Errno;

use super::handles::HandleId;
use super::nodes::{NodeId, Reservation};
use super::{Fs, Thread};
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::if_present;
use crate::platform::{NO_ATTRIBUTE, Pinned};
use crate::workspace::Class;

/// Every node answers this with the mount's label, and none lists it.
pub const LABEL_ATTRIBUTE: &str = "user.agentroom.room";

/// No request is expected to wait longer than this for its turn.
const LONGEST_REQUEST: Duration = Duration::from_secs(1);

pub struct Attributes {
    /// The inode number, which is the same for all nodes and versions of a file.
    pub number: u64,
    /// For mode, owner and links.
    pub file: Metadata,
    /// For times and blocks.
    pub content: Metadata,
    pub size: u64,
    pub links: u64,
    pub life: Duration,
}

#[derive(Default)]
pub struct NewAttributes {
    pub size: Option<u64>,
    pub mode: Option<u32>,
    pub owner: Option<u32>,
    pub group: Option<u32>,
    pub times: Option<Timestamps>,
}

/// Differs for attributes that differ in more than the time of access.
pub fn fingerprint(meta: &Metadata) -> u64 {
    let mut hasher = DefaultHasher::new();
    (meta.ino(), meta.len(), meta.mode(), meta.uid(), meta.gid(), meta.nlink()).hash(&mut hasher);
    (meta.mtime(), meta.mtime_nsec(), meta.ctime(), meta.ctime_nsec()).hash(&mut hasher);
    hasher.finish()
}

impl Fs {
    pub fn attributes(&mut self, id: NodeId) -> Result<Attributes> {
        self.attributes_given(id, None)
    }

    /// `on_disk` saves asking the disk again.
    pub(super) fn attributes_given(&mut self, id: NodeId, on_disk: Option<Metadata>) -> Result<Attributes> {
        let (node, inode) = (self.nodes.node(id)?, self.nodes.inode(id)?);
        let open = match &node.reservation {
            Some(Reservation::Reader(version)) => Some(version.metadata()?),
            _ if on_disk.as_ref().is_some_and(|meta| node.draft.is_none() && node.holds == meta.into()) => {
                None
            }
            // Without stand-ins, the handles of a node that has a name may show any version.
            _ if node.handles.is_empty() || (self.is_portable && !inode.links.is_empty()) => None,
            _ => Some(self.open_file(id)?.metadata()?),
        };
        let is_own_version =
            node.draft.is_some() || self.nodes.is_outdated(node) || node.reservation.is_some();
        let file = match (on_disk, &open) {
            (Some(meta), _) => Some(meta),
            (None, Some(open)) if !is_own_version => Some(open.clone()),
            (None, Some(_)) => {
                self.path_of_open(id).and_then(|path| self.workspace.folder().metadata(&path).ok())
            }
            // A stat that races with a rename over the file gets the new one, never an error.
            (None, None) => if_present(self.workspace.folder().metadata(&self.nodes.last_path(id)?))?,
        };
        let file = file.filter(|meta| meta.file_type() == inode.kind).or(open.clone()).ok_or(Errno::STALE)?;
        let content = open.unwrap_or_else(|| file.clone());
        let life = match self.size_checks.contains_key(&node.home) {
            true => Duration::ZERO,
            false => self.life_in(inode.links.first().map_or(id, |link| link.parent)),
        };
        let number = node.home.0;
        // A draft keeps a name of its own in the state folder.
        let links = if node.draft.is_some() && self.path_of_open(id).is_none() { 0 } else { file.nlink() };
        let node = self.nodes.node_mut(id)?;
        let is_certain =
            Moment::now().since(node.invalidated) > LONGEST_REQUEST || node.told_size == Some(content.len());
        node.told_size = is_certain.then_some(content.len());
        node.told = Some(fingerprint(&file)).filter(|_| !is_own_version);
        Ok(Attributes { number, file, size: content.len(), links, content, life })
    }

    /// Where a node's file is, or will be once its draft is saved.
    fn path_of_open(&self, id: NodeId) -> Option<PathBuf> {
        match self.nodes.node(id).ok()?.draft {
            Some(draft) => self.workspace.draft(draft).ok()?.path().map(std::path::Path::to_owned),
            None => self.nodes.path(id).ok(),
        }
    }

    /// The file that carries a node's mode, owner and extended attributes.
    fn pin(&self, id: NodeId) -> Result<Pinned> {
        let node = self.nodes.node(id)?;
        if !node.handles.is_empty()
            && node.draft.is_none()
            && !self.is_portable
            && !self.nodes.is_outdated(node)
        {
            return Ok(self.open_file(id)?.into());
        }
        match self
            .path_of_open(id)
            .map(|path| if_present(self.workspace.folder().pin(&path)))
            .transpose()?
            .flatten()
        {
            Some(file) => Ok(file),
            None => Ok(self.open_file(id)?.into()),
        }
    }

    pub fn set_attributes(
        &mut self,
        thread: Thread,
        id: NodeId,
        handle: Option<HandleId>,
        new: NewAttributes,
    ) -> Result<Attributes> {
        if self.kernel.is_toucher(thread) {
            return self.attributes(id);
        }
        match (new.size, handle) {
            (Some(len), Some(handle)) => {
                let handle = self.handle_of(thread, handle)?;
                self.resize(handle, len)?;
            }
            (Some(len), None) => self.truncate(thread, id, len)?,
            (None, _) => {}
        }
        let pinned = self.pin(id)?;
        if new.owner.is_some() || new.group.is_some() {
            pinned.set_owner(new.owner, new.group)?;
        }
        if let Some(mode) = new.mode {
            pinned.set_permissions(Permissions::from_mode(mode))?;
        }
        if let Some(times) = &new.times {
            pinned.set_times(times)?;
            if let Some(draft) = self.draft_shown(thread, id) {
                fs::futimens(self.workspace.draft(draft)?.file(), times)?;
            }
        }
        let home = self.nodes.node(id)?.home;
        let on_disk = Some(pinned.metadata()?)
            .filter(|meta| self.nodes.inode(id).is_ok_and(|inode| inode.key == meta.into()));
        let attributes = self.attributes_for(thread, id, on_disk.clone())?;
        // The answer alone brings a file's only node up to date.
        if self.nodes.family(home).count() == 1 && !self.nodes.is_outdated(self.nodes.node(id)?) {
            self.nodes.inode_mut(home)?.stamp = (&attributes.file).into();
        } else if on_disk.is_some() {
            self.refresh_to(home, on_disk.as_ref(), Some(id));
        } else {
            self.refresh(home, Some(id));
        }
        Ok(attributes)
    }

    /// `truncate(2)`, which is a whole save.
    fn truncate(&mut self, thread: Thread, id: NodeId, len: u64) -> Result<()> {
        if let Some(draft) = self.draft_shown(thread, id) {
            return self.workspace.resize(draft, len);
        }
        self.check_not_running(id)?;
        let path = self.nodes.path(id)?;
        if self.workspace.class(&path) == Class::Plain {
            return Ok(self.workspace.folder().open(&path, OFlags::WRONLY, Mode::empty())?.set_len(len)?);
        }
        let draft = self.open_to_write(thread, id, &path, OFlags::WRONLY)?;
        let resized = self.workspace.resize(draft, len);
        resized.and(self.workspace.close(draft))
    }

    pub fn check_access(&self, id: NodeId, access: Access) -> Result<()> {
        Ok(self.pin(id)?.check_access(access)?)
    }

    pub fn extended_attribute(&self, id: NodeId, name: &OsStr) -> Result<Vec<u8>> {
        if name == LABEL_ATTRIBUTE {
            return Ok(self.label.clone());
        }
        Ok(self.pin(id)?.attribute(name)?.ok_or(NO_ATTRIBUTE)?)
    }

    /// Each name is followed by a NUL.
    pub fn extended_attribute_names(&self, id: NodeId) -> Result<Vec<u8>> {
        let names = self.pin(id)?.attribute_names()?.into_iter();
        Ok(names.flat_map(|name| name.into_vec().into_iter().chain([0])).collect())
    }

    pub fn set_extended_attribute(
        &self,
        id: NodeId,
        name: &OsStr,
        value: &[u8],
        flags: XattrFlags,
    ) -> Result<()> {
        Ok(self.pin(id)?.set_attribute(name, value, flags)?)
    }

    pub fn remove_extended_attribute(&self, id: NodeId, name: &OsStr) -> Result<()> {
        Ok(self.pin(id)?.remove_attribute(name)?)
    }
}
