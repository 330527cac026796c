//! Folders, links, deletes and renames.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{self, AtFlags, Dir, FileType, Mode, OFlags, RenameFlags};

use super::lookup::Found;
use super::nodes::{Link, NodeId, ROOT};
use super::size_check::{SizeCheck, is_checked_save};
use super::{Fs, Thread};
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::{Entry, Folder};
use crate::identity::Role;
use crate::platform::{self, Listed};
use crate::workspace::Class;

impl Fs {
    /// Calls `take` until it is full. Offsets stay valid while entries come and go, so a listing
    /// needs no handle.
    pub fn list(&self, id: NodeId, offset: u64, mut take: impl FnMut(Listed) -> bool) -> Result<()> {
        let (path, inode, folder) = (self.nodes.path(id)?, self.nodes.inode(id)?, self.workspace.folder());
        let dir = Dir::new(folder.open(&path, OFlags::DIRECTORY, Mode::empty())?)?;
        let take = |mut entry: Listed| {
            let known = match entry.name.as_bytes() {
                b"." => Some(id),
                b".." => Some(inode.links.first().map_or(ROOT, |link| link.parent)),
                _ => inode.children.get(entry.name).copied(),
            };
            if entry.kind == FileType::Unknown
                && let Ok(meta) = folder.metadata(&path.join(entry.name))
            {
                entry.kind = FileType::from_raw_mode(meta.mode() as _);
            }
            take(Listed { number: known.map_or(entry.number, |id| id.0), ..entry })
        };
        Ok(if self.is_portable {
            platform::list_by_hash(dir, offset, take)
        } else {
            platform::list(dir, offset, take)
        }?)
    }

    pub fn prepare_folder_sync(&self, id: NodeId) -> Result<Vec<File>> {
        Ok(self.workspace.files_to_sync(&self.nodes.path(id)?))
    }

    pub fn read_link(&self, id: NodeId) -> Result<Vec<u8>> {
        Ok(self.workspace.folder().read_link(&self.nodes.path(id)?)?)
    }

    pub fn make_folder(&mut self, thread: Thread, link: Link, mode: Mode) -> Result<Found> {
        let path = self.nodes.path_of(&link)?;
        let at = self.workspace.folder().entry(&path)?;
        fs::mkdirat(at.dir, at.name, mode)?;
        self.introduce(thread, link)
    }

    pub fn make_node(&mut self, thread: Thread, link: Link, mode: u32, device: u32) -> Result<Found> {
        let kind = FileType::from_raw_mode(mode as _);
        let make = |at: Entry| platform::make_node(at.dir, at.name, mode, device);
        self.make(thread, link, kind == FileType::RegularFile, make)
    }

    pub fn make_symlink(&mut self, thread: Thread, link: Link, target: &Path) -> Result<Found> {
        self.make(thread, link, true, |at| fs::symlinkat(target, at.dir, at.name))
    }

    pub fn make_hard_link(&mut self, thread: Thread, id: NodeId, link: Link) -> Result<Found> {
        let node = self.nodes.node(id)?;
        let home = node.home;
        let drafting = self.draft_shown(thread, id).and_then(|draft| self.handle_with(id, draft));
        drafting.map_or(Ok(()), |handle| self.share(handle))?;
        let path = self.nodes.path(id)?;
        let source = self.workspace.folder().entry(&path)?;
        let found = self.make(thread, link, true, |at| {
            fs::linkat(source.dir, source.name, at.dir, at.name, AtFlags::empty())
        })?;
        self.refresh(home, Some(found.node));
        Ok(found)
    }

    /// Sockets, pipes and devices have no content, and so no history.
    fn make(
        &mut self,
        thread: Thread,
        link: Link,
        has_content: bool,
        make: impl FnOnce(Entry) -> rustix::io::Result<()>,
    ) -> Result<Found> {
        let path = self.nodes.path_of(&link)?;
        let make = |folder: &Folder| -> io::Result<()> { Ok(make(folder.entry(&path)?)?) };
        if has_content && self.workspace.class(&path) != Class::Plain {
            let writer = self.caller(thread);
            self.workspace.add_link(&path, writer, make)?;
        } else {
            make(self.workspace.folder())?;
        }
        self.nodes.detach(&link);
        self.introduce(thread, link)
    }

    pub fn remove_folder(&mut self, link: &Link) -> Result<()> {
        let link = &self.spelt(link);
        self.workspace.folder().unlink(&self.nodes.path_of(link)?, AtFlags::REMOVEDIR)?;
        self.nodes.detach(link);
        Ok(())
    }

    pub fn unlink(&mut self, thread: Thread, link: &Link) -> Result<()> {
        let link = &self.spelt(link);
        let path = self.nodes.path_of(link)?;
        if self.workspace.class(&path) == Class::Plain {
            self.workspace.unlink_plain(&path)?;
        } else {
            let caller = self.caller(thread);
            self.workspace.unlink(&path, caller)?;
        }
        self.note_unlinked(link);
        self.nodes.detach(link);
        Ok(())
    }

    /// The kernel knows that the link count has changed, but only of the node that it went through.
    fn note_unlinked(&self, link: &Link) {
        if let Some(home) = self.nodes.child(link).filter(|&home| self.nodes.family(home).count() > 1) {
            self.nodes.family(home).for_each(|(node, _)| self.kernel.forget_attributes(node));
        }
    }

    pub fn rename(&mut self, thread: Thread, from: &Link, to: &Link, flags: RenameFlags) -> Result<()> {
        let (from, wanted, to) = (&self.spelt(from), to, &self.spelt(to));
        if from == to && to != wanted {
            return self.respell(thread, from, wanted);
        }
        let (source, target) = (self.nodes.path_of(from)?, self.nodes.path_of(to)?);
        let moved = self.nodes.child(from);
        if moved.is_some() && moved == self.nodes.child(to) {
            return Ok(());
        }
        let is_folder = moved.is_some_and(|id| self.nodes.inode(id).is_ok_and(|inode| inode.kind.is_dir()));
        let mut is_plain = |path| match is_folder {
            true => self.workspace.folder_class(path) == Class::Plain,
            false => self.workspace.class(path) == Class::Plain,
        };
        let caller = (!is_plain(&source) || !is_plain(&target)).then(|| self.caller(thread));
        let size = |fs: &Self, path| fs.workspace.folder().metadata(path).ok().map(|meta| meta.len());
        let checker =
            caller.filter(|caller| caller.role == Role::Cli && is_checked_save(&from.name, &to.name));
        let written = checker.and_then(|_| size(self, &source));
        match caller {
            Some(caller) => self.workspace.rename(&source, &target, flags, caller)?,
            None => self.workspace.rename_plain(&source, &target, flags)?,
        }
        self.note_unlinked(to);
        self.nodes.rename(from, to, flags.contains(RenameFlags::EXCHANGE));
        if let (Some(checker), Some(written), Some(home)) = (checker, written, self.nodes.child(to))
            && size(self, &target) != Some(written)
        {
            self.size_checks
                .insert(home, SizeCheck { process: checker.process, written, since: Moment::now() });
        }
        // The rename may have saved drafts under their old paths.
        for path in self.workspace.take_replaced() {
            self.note_replaced(&crate::folder::moved(&path, &source, &target).unwrap_or(path));
        }
        caller.map_or(Ok(()), |caller| self.adopt_writers(caller))
    }
}
