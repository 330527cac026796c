//! Folders, links, deletes and renames.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Instant;

use rustix::fs::{self, AtFlags, Dir, FileType, Mode, OFlags, RenameFlags};

use super::Fs;
use super::answers::Found;
use super::ids::{NodeId, ROOT};
use super::nodes::Link;
use super::ownership::Account;
use crate::error::Result;
use crate::folder::{Entry, Folder, moved};
use crate::identity::Thread;
use crate::knowledge::Basis;
use crate::platform::{self, Listed};
use crate::workspace::Class;

impl Fs {
    /// Calls `take` until it returns true for being full. Offsets stay valid while entries come and
    /// go, so a listing needs no handle.
    pub fn list(&self, id: NodeId, offset: u64, mut take: impl FnMut(Listed) -> bool) -> Result<()> {
        let path = self.nodes.path(id)?;
        let inode = self.nodes.inode(id)?;
        let folder = self.workspace.folder();
        let dir = Dir::new(folder.open(&path, OFlags::DIRECTORY, Mode::empty())?)?;
        let mut complete = |mut entry: Listed| {
            // A file keeps its number through its saves, which the disk's does not.
            let known = match entry.name.as_bytes() {
                b"." => Some(id),
                b".." => Some(inode.links.first().map_or(ROOT, |link| link.parent)),
                _ => inode.children.get(entry.name).copied(),
            };
            if let Some(known) = known {
                entry.number = known.0;
            }
            if entry.kind == FileType::Unknown
                && let Ok(meta) = folder.metadata(&path.join(entry.name))
            {
                entry.kind = FileType::from_raw_mode(meta.mode() as _);
            }
            take(entry)
        };
        Ok(self.caching.list(dir, offset, &mut complete)?)
    }

    pub fn prepare_folder_sync(&self, id: NodeId) -> Result<Vec<File>> {
        Ok(self.workspace.files_to_sync(&self.nodes.path(id)?))
    }

    pub fn read_link(&self, id: NodeId) -> Result<Vec<u8>> {
        Ok(self.workspace.folder().read_link(&self.nodes.path(id)?)?)
    }

    pub fn make_folder(
        &mut self,
        thread: Thread,
        link: &Link,
        mode: Mode,
        account: Account,
    ) -> Result<Found> {
        let path = self.nodes.path_of(link)?;
        let at = self.workspace.folder().entry(&path)?;
        fs::mkdirat(at.dir, at.name, mode)?;
        self.share_name(thread, &path);
        let found = self.introduce(thread, link)?;
        self.hand_over(found, link.parent, account)
    }

    pub fn make_node(
        &mut self,
        thread: Thread,
        link: &Link,
        mode: u32,
        device: u32,
        account: Account,
    ) -> Result<Found> {
        let kind = FileType::from_raw_mode(mode as _);
        let found = self.make(thread, link, kind, |at| platform::make_node(at.dir, at.name, mode, device))?;
        self.hand_over(found, link.parent, account)
    }

    pub fn make_symlink(
        &mut self,
        thread: Thread,
        link: &Link,
        target: &Path,
        account: Account,
    ) -> Result<Found> {
        let found =
            self.make(thread, link, FileType::Symlink, |at| fs::symlinkat(target, at.dir, at.name))?;
        self.hand_over(found, link.parent, account)
    }

    pub fn make_hard_link(&mut self, thread: Thread, id: NodeId, link: &Link) -> Result<Found> {
        if self.nodes.inode(id)?.has_never_had_a_name() {
            return self.link_nameless(thread, id, link);
        }
        if let Some(draft) = self.caching.draft_shown(self, thread, id)
            && let Some(handle) = self.handles.with_draft(self.nodes.node(self.node_of_door(id))?, draft)
        {
            self.write_in_place(handle)?;
        }
        let home = self.nodes.home(id)?;
        let path = self.nodes.path(id)?;
        self.workspace.let_backups_go(&path);
        let source = self.workspace.folder().entry(&path)?;
        let found = self.make(thread, link, FileType::RegularFile, |at| {
            fs::linkat(source.dir, source.name, at.dir, at.name, AtFlags::empty())
        })?;
        self.refresh(home, Some(found.node));
        Ok(found)
    }

    fn make(
        &mut self,
        thread: Thread,
        link: &Link,
        kind: FileType,
        make: impl FnOnce(Entry) -> rustix::io::Result<()>,
    ) -> Result<Found> {
        let path = self.nodes.path_of(link)?;
        let make = |folder: &Folder| -> io::Result<()> { Ok(make(folder.entry(&path)?)?) };
        // Sockets, pipes and devices have no content, and so no history.
        let has_content = matches!(kind, FileType::RegularFile | FileType::Symlink);
        if has_content && !self.is_plain(&path) {
            let writer = self.caller_at(thread, &path);
            self.workspace.add_whole_file(&path, writer, Basis::Current, make)?;
        } else {
            make(self.workspace.folder())?;
        }
        self.nodes.detach(link);
        self.introduce(thread, link)
    }

    pub(super) fn share_name(&mut self, thread: Thread, path: &Path) {
        if self.workspace.travels(path) {
            let caller = self.caller_at(thread, path);
            self.workspace.share_name(path, caller);
        }
    }

    pub fn remove_folder(&mut self, thread: Thread, link: &Link) -> Result<()> {
        let link = &self.spelt(link);
        let path = self.nodes.path_of(link)?;
        self.workspace.folder().unlink(&path, AtFlags::REMOVEDIR)?;
        self.share_name(thread, &path);
        self.nodes.detach(link);
        Ok(())
    }

    pub fn unlink(&mut self, thread: Thread, link: &Link) -> Result<()> {
        let link = &self.spelt(link);
        let path = self.nodes.path_of(link)?;
        if self.is_plain(&path) {
            self.workspace.unlink_plain(&path)?;
        } else {
            let caller = self.caller_at(thread, &path);
            self.workspace.unlink(&path, caller)?;
        }
        self.note_unlinked(link);
        self.nodes.detach(link);
        Ok(())
    }

    /// The kernel knows that the link count has changed, but only of the node that it went through.
    fn note_unlinked(&self, link: &Link) {
        if let Some(home) = self.nodes.child(link)
            && self.nodes.family(home).count() > 1
        {
            for (node, _) in self.nodes.family(home) {
                self.kernel.forget_attributes(node);
            }
        }
    }

    pub fn rename(&mut self, thread: Thread, from: &Link, typed_to: &Link, flags: RenameFlags) -> Result<()> {
        let from = &self.spelt(from);
        let to = &self.spelt(typed_to);
        if from == to && to != typed_to {
            return self.respell(thread, from, typed_to);
        }
        let source = self.nodes.path_of(from)?;
        let target = self.nodes.path_of(to)?;
        let file = self.nodes.child(from);
        // rename(2) does nothing to two names of one file.
        if file.is_some() && file == self.nodes.child(to) {
            return Ok(());
        }
        let is_folder = file.is_some_and(|id| self.nodes.inode(id).is_ok_and(|inode| inode.kind.is_dir()));
        if self.is_plain_as(&source, is_folder) && self.is_plain_as(&target, is_folder) {
            self.workspace.rename_plain(&source, &target, flags)?;
            self.note_renamed(from, to, flags, &source, &target);
            if target == Path::new(".git/HEAD") {
                let mover = self.caller(thread);
                self.workspace.history().note_head_moved(mover);
            }
            return Ok(());
        }
        let caller = self.caller_at(thread, &target);
        let check = self.size_check_after(caller, &source, &target);
        self.workspace.rename(&source, &target, flags, caller)?;
        self.note_renamed(from, to, flags, &source, &target);
        let is_backup = !is_folder && self.is_plain(&target);
        if let Some(inode) = file.and_then(|id| self.nodes.inode_mut(id).ok()) {
            inode.backup_of = is_backup.then(|| (from.clone(), Instant::now()));
        }
        if let Some(check) = check {
            self.expect_size_check(to, &target, check);
        }
        self.adopt_writers(caller)
    }

    fn is_plain_as(&mut self, path: &Path, is_folder: bool) -> bool {
        if is_folder { self.workspace.folder_class(path) == Class::Plain } else { self.is_plain(path) }
    }

    fn note_renamed(&mut self, from: &Link, to: &Link, flags: RenameFlags, source: &Path, target: &Path) {
        self.note_unlinked(to);
        if flags.contains(RenameFlags::EXCHANGE) {
            self.nodes.exchange(from, to);
        } else {
            self.nodes.rename(from, to);
        }
        // The rename may have saved drafts under their old paths.
        for path in self.workspace.take_replaced() {
            self.note_replaced(&moved(&path, source, target).unwrap_or(path));
        }
    }
}
