//! Opening and creating files.

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use super::Fs;
use super::answers::{Found, Opened};
use super::handles::{Handle, Pages, Target, is_writing};
use super::ids::NodeId;
use super::nodes::{Key, Link};
use super::ownership::Account;
use crate::error::Result;
use crate::history::content::is_mergeable;
use crate::identity::Thread;
use crate::knowledge::Basis;
use crate::platform;
use crate::workspace::{Class, DraftId};

/// The flags of an open that matter on the disk below. Appends and syncs arrive as requests.
const PASSED_ON: OFlags = OFlags::ACCMODE.union(OFlags::TRUNC);
/// Linux's `FMODE_EXEC`.
const TO_EXECUTE: OFlags = OFlags::from_bits_retain(0x20);

fn creating(flags: OFlags) -> OFlags {
    (flags & OFlags::ACCMODE) | OFlags::CREATE | OFlags::EXCL
}

impl Fs {
    pub fn open(&mut self, thread: Thread, id: NodeId, flags: OFlags) -> Result<Opened> {
        self.caching.open(self, thread, self.node_of_door(id), flags)
    }

    /// Whether the kernel may list folders without opening them, and keep the listings.
    pub fn caches_listings(&self) -> bool {
        self.caching.keeps_anything()
    }

    pub fn create(
        &mut self,
        thread: Thread,
        link: &Link,
        flags: OFlags,
        mode: Mode,
        account: Account,
    ) -> Result<(Found, Opened)> {
        self.diversions.cancel(thread);
        let link = self.spelt(link);
        let path = self.nodes.path_of(&link)?;
        if !flags.contains(OFlags::EXCL)
            && let Ok(meta) = self.workspace.folder().metadata(&path)
            && meta.is_file()
        {
            let home = self.nodes.discover(&link, &meta);
            self.caching.expect_open(self, thread, home, &path, flags)?;
            return self.open_existing(thread, &link, flags);
        }
        let (found, opened) = if self.is_plain(&path) {
            let file = self.workspace.folder().open(&path, creating(flags), mode)?;
            self.add_new_file(&link, &path, file, flags)?
        } else if is_writing(flags) {
            self.create_with_draft(thread, &link, &path, flags, mode)?
        } else {
            self.create_to_read(thread, &link, &path, flags, mode)?
        };
        Ok((self.hand_over(found, link.parent, account)?, opened))
    }

    /// A name that the kernel took for free may exist by now. Refusing the open would use up the
    /// kernel's one repetition, so its lookup and open are made here.
    fn open_existing(&mut self, thread: Thread, link: &Link, flags: OFlags) -> Result<(Found, Opened)> {
        let found = self.lookup(thread, link)?.ok_or(Errno::NOENT)?;
        let opened = self.open(thread, found.node, flags).inspect_err(|_| self.forget(found.node, 1))?;
        Ok((found, opened))
    }

    fn create_with_draft(
        &mut self,
        thread: Thread,
        link: &Link,
        path: &Path,
        flags: OFlags,
        mode: Mode,
    ) -> Result<(Found, Opened)> {
        let writer = self.caller_at(thread, path);
        let draft = self.workspace.create(path, flags, mode, writer)?;
        let meta = self.workspace.folder().metadata(path)?;
        let home = self.discover_new(link, &meta);
        let node = self.caching.node_for_new_draft(self, home, draft, writer)?;
        let opened = self.add_draft_handle(node, draft, flags)?;
        let mut found = self.found(node, path, meta)?;
        self.caching.personalise(self, thread, node, &mut found.attributes)?;
        Ok((found, opened))
    }

    /// As `flock FILE COMMAND` does. With a draft, its close would save an empty file over what the
    /// command wrote.
    fn create_to_read(
        &mut self,
        thread: Thread,
        link: &Link,
        path: &Path,
        flags: OFlags,
        mode: Mode,
    ) -> Result<(Found, Opened)> {
        let creator = self.caller_at(thread, path);
        let mut created = None;
        self.workspace.add_whole_file(path, creator, Basis::Current, |folder| {
            created = Some(folder.open(path, creating(flags), mode)?);
            Ok(())
        })?;
        let (found, opened) = self.add_new_file(link, path, created.ok_or(Errno::NOENT)?, flags)?;
        self.note_reader(opened.handle, path, creator);
        Ok((found, opened))
    }

    fn add_new_file(
        &mut self,
        link: &Link,
        path: &Path,
        file: File,
        flags: OFlags,
    ) -> Result<(Found, Opened)> {
        let meta = file.metadata()?;
        let node = self.discover_new(link, &meta);
        let opened = self.add_file_handle(node, file, &meta, flags)?;
        Ok((self.found(node, path, meta)?, opened))
    }

    /// The file is no new version of one that had this name before.
    fn discover_new(&mut self, link: &Link, meta: &Metadata) -> NodeId {
        self.nodes.detach(link);
        self.nodes.discover(link, meta)
    }

    /// The kernel refuses to write to a running program, but only through the node that runs.
    pub(super) fn check_not_running(&self, id: NodeId) -> Result<()> {
        let current =
            self.nodes.family(self.nodes.home(id)?).filter(|(_, node)| !self.nodes.is_outdated(node));
        for handle in current.flat_map(|(_, node)| self.handles.of(node)) {
            // A script is opened the same way, but may be written while it runs.
            if let Target::File(file, _) = &handle.target
                && handle.flags.contains(TO_EXECUTE)
                && is_mergeable(file).is_ok_and(|is_text| !is_text)
            {
                return Err(Errno::TXTBSY.into());
            }
        }
        Ok(())
    }

    pub(super) fn is_plain(&mut self, path: &Path) -> bool {
        self.workspace.class(path) == Class::Plain
    }

    /// A name of the file that is not plain, if it has one.
    pub(super) fn merging_path(&mut self, id: NodeId) -> Option<PathBuf> {
        let links = &self.nodes.inode(id).ok()?.links;
        let mut paths = links.iter().filter_map(|link| self.nodes.path_of(link).ok());
        paths.find(|path| self.workspace.class(path) != Class::Plain)
    }

    /// The path under which a file is opened, and whether that is plain.
    pub(super) fn path_to_open(&mut self, id: NodeId) -> Result<(PathBuf, bool)> {
        if let Some(path) = self.merging_path(id) {
            return Ok((path, false));
        }
        let path = self.nodes.last_path(id)?;
        let is_plain = self.is_plain(&path);
        Ok((path, is_plain))
    }

    pub(super) fn open_on_disk(&mut self, path: &Path, flags: OFlags) -> Result<File> {
        if is_writing(flags) {
            self.workspace.let_backups_go(path);
        }
        Ok(self.workspace.folder().open(path, flags & PASSED_ON, Mode::empty())?)
    }

    /// A draft or the file itself, for a write that needs no node of its own.
    pub(super) fn open_to_write(
        &mut self,
        thread: Thread,
        id: NodeId,
        path: &Path,
        flags: OFlags,
    ) -> Result<DraftId> {
        let writer = self.caller_at(thread, path);
        if self.needs_in_place(id, path, flags, writer) {
            let draft = self.workspace.open_in_place(path, flags, writer)?;
            self.note_opened_in_place(id, draft, flags)?;
            Ok(draft)
        } else {
            self.workspace.open_draft(path, flags, writer)
        }
    }

    /// Opens a file that has no name through one of its handles.
    pub(super) fn reopen_nameless(&mut self, id: NodeId, flags: OFlags) -> Result<Opened> {
        let file = platform::reopen(&*self.file_of_node(id)?, is_writing(flags))?;
        self.open_nameless(id, file, flags)
    }

    pub(super) fn open_nameless(&mut self, id: NodeId, file: File, flags: OFlags) -> Result<Opened> {
        if flags.contains(OFlags::TRUNC) {
            file.set_len(0)?;
        }
        let meta = file.metadata()?;
        self.add_file_handle(id, file, &meta, flags)
    }

    /// Opens a draft that is open already.
    pub(super) fn join_draft(&mut self, id: NodeId, draft: DraftId, flags: OFlags) -> Result<Opened> {
        if flags.contains(OFlags::TRUNC) {
            self.workspace.resize(draft, 0)?;
        }
        self.add_draft_handle(id, draft, flags)
    }

    pub(super) fn add_file_handle(
        &mut self,
        id: NodeId,
        file: File,
        meta: &Metadata,
        flags: OFlags,
    ) -> Result<Opened> {
        self.add_handle(id, Target::File(Arc::new(file), meta.into()), meta.into(), flags)
    }

    pub(super) fn add_draft_handle(&mut self, id: NodeId, draft: DraftId, flags: OFlags) -> Result<Opened> {
        let key = Key::from(&self.workspace.draft(draft)?.file().metadata()?);
        self.add_handle(id, Target::Draft(draft), key, flags)
    }

    fn add_handle(&mut self, id: NodeId, target: Target, key: Key, flags: OFlags) -> Result<Opened> {
        let id = if self.doors.is_beside_cache() { self.nodes.make_seats_node(id)? } else { id };
        let door = self.doors.current();
        let node = self.nodes.node_mut(id)?;
        let pages = self.caching.pages(node, &target);
        let handle = self.handles.add(Handle {
            door,
            node: id,
            target,
            flags,
            pages,
            is_unused: true,
            reader: None,
            guests: Vec::new(),
        });
        if node.handles.is_empty() {
            node.holds = key;
        }
        node.handles.push(handle);
        // A close secures a draft, and drops the process's POSIX locks. Those who take such locks
        // open for reading and writing; all others are spared the request.
        let needs_flush = pages == Pages::Bypass || flags.contains(OFlags::RDWR);
        Ok(Opened { handle, pages, needs_flush })
    }
}
