//! Sizes, modes, times and extended attributes.

use std::ffi::OsStr;
use std::fs::{Metadata, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{self, Access, OFlags, Timestamps, XattrFlags};
use rustix::io::Errno;

use super::Fs;
use super::answers::Attributes;
use super::ids::{HandleId, NodeId};
use super::nodes::{Key, Reservation};
use crate::error::Result;
use crate::folder::if_present;
use crate::identity::Thread;
use crate::platform::{NO_ATTRIBUTE, Pinned};

/// Every node answers this with the mount's label, and none lists it.
pub const LABEL_ATTRIBUTE: &str = "user.agentroom.room";

/// No request is expected to wait longer than this for its turn.
const LONGEST_REQUEST: Duration = Duration::from_secs(1);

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
    /// The attributes for a `stat` by `thread`.
    pub fn stat(&mut self, thread: Thread, id: NodeId) -> Result<Attributes> {
        let mut attributes = self.attributes_for(thread, id, None)?;
        if let Some(size) = self.take_expected_size(thread, id) {
            attributes.size = size;
        }
        Ok(attributes)
    }

    fn attributes_for(
        &mut self,
        thread: Thread,
        id: NodeId,
        on_disk: Option<Metadata>,
    ) -> Result<Attributes> {
        let mut attributes = self.attributes_given(id, on_disk)?;
        self.caching.personalise(self, thread, id, &mut attributes)?;
        Ok(attributes)
    }

    /// The attributes that the kernel is about to be told. `on_disk` saves asking the disk again.
    pub(super) fn attributes_given(&mut self, id: NodeId, on_disk: Option<Metadata>) -> Result<Attributes> {
        let id = self.node_of_door(id);
        let open = self.open_content(id, on_disk.as_ref())?;
        let file = self.file_metadata(id, on_disk, open.as_ref())?;
        let content = open.unwrap_or_else(|| file.clone());
        if !self.doors.is_beside_cache() {
            self.note_told(id, &file, content.len())?;
        }

        let node = self.nodes.node(id)?;
        // A draft keeps a name of its own in the state folder.
        let is_deleted_draft = node.draft.is_some() && self.path_of_open(id).is_none();
        let links = if is_deleted_draft { 0 } else { file.nlink() };
        let life = if self.size_checks.contains_key(&node.home) {
            // The check must come as a request.
            Duration::ZERO
        } else {
            self.life_in(self.nodes.inode(id)?.links.first().map_or(id, |link| link.parent))
        };
        Ok(Attributes { number: node.home.0, size: content.len(), file, content, links, life })
    }

    /// What the node has open, if that may differ from what is at its path.
    fn open_content(&self, id: NodeId, on_disk: Option<&Metadata>) -> Result<Option<Metadata>> {
        let node = self.nodes.node(id)?;
        if let Some(Reservation::Reader(version, _)) = &node.reservation {
            return Ok(Some(version.metadata()?));
        }
        let holds_that = node.draft.is_none() && on_disk.is_some_and(|meta| node.holds == Key::from(meta));
        let is_better_known_by_name =
            !self.caching.handles_agree() && !self.nodes.inode(id)?.links.is_empty();
        if node.handles.is_empty() || holds_that || is_better_known_by_name {
            return Ok(None);
        }
        Ok(Some(self.file_of_node(id)?.metadata()?))
    }

    /// Whether the node shows something else than the file's current version, or is about to.
    fn has_own_content(&self, id: NodeId) -> Result<bool> {
        let node = self.nodes.node(id)?;
        Ok(!node.is_public() || self.nodes.is_outdated(node))
    }

    /// The mode, owner and links, which are those of the current version in all nodes of a file.
    fn file_metadata(
        &self,
        id: NodeId,
        on_disk: Option<Metadata>,
        open: Option<&Metadata>,
    ) -> Result<Metadata> {
        let folder = self.workspace.folder();
        let current = match (on_disk, open) {
            (Some(meta), _) => Some(meta),
            (None, Some(open)) if !self.has_own_content(id)? => Some(open.clone()),
            (None, Some(_)) => self.path_of_open(id).and_then(|path| folder.metadata(&path).ok()),
            // A stat that races with a rename over the file gets the new one, never an error.
            (None, None) => if_present(folder.metadata(&self.nodes.last_path(id)?))?,
        };
        let inode = self.nodes.inode(id)?;
        match (current, open) {
            (Some(meta), _) if meta.file_type() == inode.kind => Ok(meta),
            (_, Some(open)) => Ok(open.clone()),
            (None, None) if inode.links.is_empty() => Err(Errno::NOENT.into()),
            // The kernel's name is out of date, and this makes it look again.
            _ => Err(Errno::STALE.into()),
        }
    }

    fn note_told(&mut self, id: NodeId, file: &Metadata, size: u64) -> Result<()> {
        let has_own_content = self.has_own_content(id)?;
        let node = self.nodes.node_mut(id)?;
        // The kernel drops an answer that it asked for before an invalidation, and keeps the old size.
        let may_be_dropped = node.invalidated.is_some_and(|then| then.elapsed() <= LONGEST_REQUEST);
        let is_size_certain = !may_be_dropped || node.told_size == Some(size);
        node.told_size = is_size_certain.then_some(size);
        node.told = if has_own_content { None } else { Some(fingerprint(file)) };
        Ok(())
    }

    /// Where a node's file is, or will be once its draft is saved.
    fn path_of_open(&self, id: NodeId) -> Option<PathBuf> {
        match self.nodes.node(id).ok()?.draft {
            Some(draft) => self.workspace.draft(draft).ok()?.path().map(Path::to_owned),
            None => self.nodes.path(id).ok(),
        }
    }

    /// The file that carries a node's mode, owner and extended attributes.
    pub(super) fn pin(&self, id: NodeId) -> Result<Pinned> {
        let node = self.nodes.node(id)?;
        let has_current_open = self.caching.handles_agree()
            && !node.handles.is_empty()
            && node.draft.is_none()
            && !self.nodes.is_outdated(node);
        if !has_current_open
            && let Some(path) = self.path_of_open(id)
            && let Some(pinned) = if_present(self.workspace.folder().pin(&path))?
        {
            return Ok(pinned);
        }
        Ok(self.file_of_node(id)?.into())
    }

    pub fn set_attributes(
        &mut self,
        thread: Thread,
        id: NodeId,
        handle: Option<HandleId>,
        new: NewAttributes,
    ) -> Result<Attributes> {
        if self.is_toucher(thread) {
            // The kernel takes this answer even after an invalidation, and a seat's save may be on its way.
            return Ok(Attributes { life: Duration::ZERO, ..self.attributes_given(id, None)? });
        }
        match (new.size, handle) {
            (Some(len), Some(handle)) => {
                let handle = self.caching.handle_for_write(self, thread, handle)?;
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
            self.set_mode(thread, id, &pinned, mode)?;
        }
        if let Some(times) = &new.times {
            pinned.set_times(times)?;
            if let Some(draft) = self.caching.draft_shown(self, thread, id) {
                fs::futimens(self.workspace.draft(draft)?.file(), times)?;
            }
        }
        self.spread_attributes(thread, id, pinned.metadata()?)
    }

    fn set_mode(&mut self, thread: Thread, id: NodeId, pinned: &Pinned, mode: u32) -> Result<()> {
        // The owner's bit is all that git keeps of a mode.
        let is_executable = |mode: u32| mode & 0o100 != 0;
        let old = pinned.metadata()?;
        pinned.set_permissions(Permissions::from_mode(mode))?;
        let Some(path) = self.path_of_open(id) else { return Ok(()) };
        self.share_name(thread, &path);
        if old.is_file() && is_executable(old.mode()) != is_executable(mode) {
            let caller = self.caller_at(thread, &path);
            // The mode is set, so the caller must not hear of a failure.
            if let Err(error) = self.workspace.note_mode_change(&path, caller, is_executable(mode)) {
                tracing::warn!(?path, %error, "cannot note who changed the mode");
            }
        }
        Ok(())
    }

    /// Tells a file's other nodes that its attributes were set, and returns them for this one.
    fn spread_attributes(&mut self, thread: Thread, id: NodeId, changed: Metadata) -> Result<Attributes> {
        let home = self.nodes.home(id)?;
        let is_current = self.nodes.inode(id)?.key == Key::from(&changed);
        let on_disk = is_current.then_some(changed);
        let attributes = self.attributes_for(thread, id, on_disk.clone())?;
        // The answer alone brings a file's only node up to date.
        if self.nodes.family(home).count() == 1 && !self.nodes.is_outdated(self.nodes.node(id)?) {
            self.nodes.inode_mut(home)?.stamp = (&attributes.file).into();
        } else if is_current {
            self.refresh_to(home, on_disk.as_ref(), Some(id));
        } else {
            self.refresh(home, Some(id));
        }
        Ok(attributes)
    }

    /// `truncate(2)`, which is a whole save.
    fn truncate(&mut self, thread: Thread, id: NodeId, len: u64) -> Result<()> {
        if len == 0 && !self.caching.handles_agree() && self.truncate_for_open(thread, id)? {
            return Ok(());
        }
        if let Some(draft) = self.caching.draft_shown(self, thread, id) {
            return self.workspace.resize(draft, len);
        }
        self.check_not_running(id)?;
        let path = self.nodes.path(id)?;
        if self.is_plain(&path) {
            return Ok(self.open_on_disk(&path, OFlags::WRONLY)?.set_len(len)?);
        }
        let draft = self.open_to_write(thread, id, &path, OFlags::WRONLY)?;
        let resized = self.workspace.resize(draft, len);
        self.tolerant_writers.remove(&draft);
        resized.and(self.workspace.close(draft))
    }

    pub fn check_access(&self, id: NodeId, access: Access) -> Result<()> {
        Ok(self.pin(id)?.check_access(access)?)
    }

    pub fn extended_attribute(&self, id: NodeId, name: &OsStr) -> Result<Vec<u8>> {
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
