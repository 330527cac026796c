//! Opening and closing files.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use super::handles::{Handle, HandleId, Target, is_writing};
use super::lookup::{Found, Purpose};
use super::nodes::{Key, Link, NodeId, Reservation};
use super::{Fs, Thread};
use crate::error::Result;
use crate::folder::Stamp;
use crate::history::content::is_mergeable;
use crate::identity::Caller;
use crate::platform;
use crate::workspace::{Class, DraftId, Plan};

/// The flags of an open that matter on the disk below. Appends and syncs arrive as requests.
const PASSED_ON: OFlags = OFlags::ACCMODE.union(OFlags::TRUNC);

/// Linux's `FMODE_EXEC`.
const TO_EXECUTE: OFlags = OFlags::from_bits_retain(0x20);

pub struct Opened {
    pub handle: HandleId,
    pub caching: Caching,
    /// Whether the kernel must report each `close()`.
    pub needs_flush: bool,
    /// Whether the open made the file.
    pub is_new: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caching {
    /// The pages that the kernel has are still right.
    Keep,
    Drop,
    Bypass,
}

/// How far an open has come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attempt {
    First,
    AfterLookup,
    /// Repeated with no lookup, so there is no way to another node.
    OnSameNode,
}

impl Fs {
    pub fn open(&mut self, thread: Thread, id: NodeId, flags: OFlags) -> Result<Opened> {
        if self.is_portable {
            return self.open_portably(thread, id, flags);
        }
        let attempt = match self.diversions.remove(&thread) {
            Some(diversion) if diversion.was_looked_up => Attempt::AfterLookup,
            Some(diversion) if diversion.refused == id => Attempt::OnSameNode,
            _ => Attempt::First,
        };
        if is_writing(flags) {
            self.check_not_running(id)?;
            self.join_updaters(id, flags)?;
        }
        let node = self.nodes.node_mut(id)?;
        let (reservation, draft) = (node.reservation.take(), node.draft);
        if let Some(draft) = draft {
            if flags.contains(OFlags::TRUNC) {
                self.workspace.resize(draft, 0)?;
            }
            return self.add_draft_handle(id, draft, flags);
        }
        let merging = self.merging_path(id);
        let is_gone = merging.is_none() && self.nodes.path(id).is_err();
        if is_gone && attempt == Attempt::OnSameNode {
            let file = platform::reopen(&*self.open_file(id)?, is_writing(flags))?;
            return self.add_file_handle(id, file, flags);
        }
        let path = merging.map_or_else(|| self.nodes.last_path(id), Ok)?;
        let is_plain = self.workspace.class(&path) == Class::Plain;
        let purpose = match is_writing(flags) {
            false => Purpose::Reading,
            true if is_plain || attempt == Attempt::OnSameNode || self.needs_in_place(id, &path, flags) => {
                Purpose::InPlace
            }
            true => Purpose::Drafting,
        };
        let is_misplaced = is_gone || self.nodes.is_outdated(self.nodes.node(id)?) || {
            let shared = self.written_in_place(self.nodes.node(id)?.home);
            shared.is_some_and(|shared| shared != id)
        };
        match (purpose, reservation) {
            (Purpose::Reading, Some(Reservation::Reader(version))) => {
                let opened = self.add_file_handle(id, version, flags)?;
                Ok(if is_plain { opened } else { self.note_reader(thread, &path, opened) })
            }
            (Purpose::Drafting, Some(Reservation::Writer)) => {
                let writer = self.caller(thread);
                let draft = self.workspace.open_draft(&path, flags, writer)?;
                self.nodes.node_mut(id)?.draft = Some(draft);
                self.add_draft_handle(id, draft, flags)
            }
            (Purpose::Drafting, _) => Err(self.divert(thread, id, &path, purpose)),
            _ if is_misplaced && attempt == Attempt::First => Err(self.divert(thread, id, &path, purpose)),
            (Purpose::InPlace, _) if !is_plain => {
                let writer = self.caller(thread);
                let draft = self.workspace.open_in_place(&path, flags, writer)?;
                self.add_draft_handle(id, draft, flags)
            }
            _ => self.open_current(thread, id, &path, flags, is_plain, attempt),
        }
    }

    /// The kernel refuses to write to a running program, but only through the node that runs.
    pub(super) fn check_not_running(&self, id: NodeId) -> Result<()> {
        let current =
            self.nodes.family(self.nodes.node(id)?.home).filter(|(_, node)| !self.nodes.is_outdated(node));
        let is_program = |handle: &Handle| matches!(&handle.target, Target::File(file, _) if is_mergeable(file).is_ok_and(|is_text| !is_text));
        let is_running = current
            .flat_map(|(_, node)| self.handles.of(node))
            .any(|handle| handle.flags.contains(TO_EXECUTE) && is_program(handle));
        if is_running { Err(Errno::TXTBSY.into()) } else { Ok(()) }
    }

    /// A name of the file that is not plain, if it has one.
    pub(super) fn merging_path(&mut self, id: NodeId) -> Option<PathBuf> {
        let mut paths =
            self.nodes.inode(id).ok()?.links.iter().filter_map(|link| self.nodes.path_of(link).ok());
        paths.find(|path| self.workspace.class(path) != Class::Plain)
    }

    /// Plain files that are open for writing and have just got a name that merges are `writer`'s work.
    pub(super) fn adopt_writers(&mut self, writer: Caller) -> Result<()> {
        for id in self.handles.plain_writers() {
            if let Some(path) = self.merging_path(self.handles.get(id)?.node) {
                let draft = self.workspace.add_in_place(&path, self.file(id)?.try_clone()?, writer);
                self.handles.get_mut(id)?.target = Target::Draft(draft);
                if self.nodes.node(self.handles.get(id)?.node)?.backing.is_some() {
                    self.workspace.modify(draft)?;
                }
            }
        }
        Ok(())
    }

    /// A draft or the file itself, for a write that needs no node of its own.
    pub(super) fn open_to_write(
        &mut self,
        thread: Thread,
        id: NodeId,
        path: &Path,
        flags: OFlags,
    ) -> Result<DraftId> {
        let writer = self.caller(thread);
        match self.needs_in_place(id, path, flags) {
            true => self.workspace.open_in_place(path, flags, writer),
            false => self.workspace.open_draft(path, flags, writer),
        }
    }

    fn needs_in_place(&self, id: NodeId, path: &Path, flags: OFlags) -> bool {
        self.nodes.node(id).is_ok_and(|node| self.locks.is_in_use(node.home))
            || self.workspace.needs_in_place(path, flags).unwrap_or(false)
    }

    /// Opens the current version to read it, or a plain file for anything.
    fn open_current(
        &mut self,
        thread: Thread,
        id: NodeId,
        path: &Path,
        flags: OFlags,
        is_plain: bool,
        attempt: Attempt,
    ) -> Result<Opened> {
        let file = self.workspace.folder().open(path, flags & PASSED_ON, Mode::empty());
        let meta = file.as_ref().ok().map(File::metadata).transpose()?;
        let (node, inode) = (self.nodes.node(id)?, self.nodes.inode(id)?);
        // The kernel goes by the size that it was told, and that may be another version's.
        let is_resized = meta.as_ref().is_some_and(|meta| Some(meta.len()) != node.told_size)
            && !flags.contains(OFlags::TRUNC);
        let is_replaced = meta.as_ref().is_none_or(|meta| Key::from(meta) != inode.key);
        let is_shared = is_plain || self.written_in_place(node.home).is_some();
        if is_resized {
            self.kernel.forget_attributes(id);
        }
        if attempt == Attempt::First && (is_replaced || (is_resized && !is_shared)) {
            return Err(self.divert(
                thread,
                id,
                path,
                if is_plain { Purpose::InPlace } else { Purpose::Reading },
            ));
        }
        let (file, meta) = (file?, meta.ok_or(Errno::NOENT)?);
        let opened =
            self.add_handle(id, Target::File(Arc::new(file), (&meta).into()), flags, (&meta).into())?;
        Ok(if is_plain { opened } else { self.note_reader(thread, path, opened) })
    }

    pub fn create(
        &mut self,
        thread: Thread,
        link: Link,
        flags: OFlags,
        mode: Mode,
    ) -> Result<(Found, Opened)> {
        self.diversions.remove(&thread);
        let link = self.spelt(&link);
        let path = self.nodes.path_of(&link)?;
        // A name that the kernel took for free may exist by now. It would repeat the open only once.
        if !flags.contains(OFlags::EXCL)
            && self.workspace.folder().metadata(&path).is_ok_and(|meta| meta.is_file())
        {
            self.nodes.child(&link).map_or(Ok(()), |home| self.join_updaters(home, flags))?;
            let is_in_place =
                self.workspace.class(&path) == Class::Plain || self.workspace.needs_in_place(&path, flags)?;
            self.divert(
                thread,
                link.parent,
                &path,
                if is_in_place { Purpose::InPlace } else { Purpose::Drafting },
            );
            let found = self.lookup(thread, link)?.ok_or(Errno::NOENT)?;
            let opened =
                self.open(thread, found.node, flags).inspect_err(|_| self.nodes.forget(found.node, 1))?;
            return Ok((found, opened));
        }
        if self.workspace.class(&path) == Class::Plain {
            let create = (flags & OFlags::ACCMODE) | OFlags::CREATE | OFlags::EXCL;
            let file = self.workspace.folder().open(&path, create, mode)?;
            let meta = file.metadata()?;
            let (target, key) = (Target::File(Arc::new(file), (&meta).into()), (&meta).into());
            self.nodes.detach(&link);
            let node = self.nodes.discover(link, &meta);
            return Ok((
                self.found(node, &path, meta)?,
                Opened { is_new: true, ..self.add_handle(node, target, flags, key)? },
            ));
        }
        let writer = self.caller(thread);
        let draft = self.workspace.create(&path, flags, mode, writer)?;
        let meta = self.workspace.folder().metadata(&path)?;
        self.nodes.detach(&link);
        let home = self.nodes.discover(link, &meta);
        let node = if self.is_portable { home } else { self.nodes.add_stand_in(home, None)? };
        self.nodes.node_mut(node)?.draft = Some(draft).filter(|_| node != home);
        Ok((
            self.found(node, &path, meta)?,
            Opened { is_new: true, ..self.add_draft_handle(node, draft, flags)? },
        ))
    }

    pub(super) fn add_file_handle(&mut self, id: NodeId, file: File, flags: OFlags) -> Result<Opened> {
        let meta = file.metadata()?;
        self.add_handle(id, Target::File(Arc::new(file), Stamp::from(&meta)), flags, Key::from(&meta))
    }

    pub(super) fn add_draft_handle(&mut self, id: NodeId, draft: DraftId, flags: OFlags) -> Result<Opened> {
        let key = Key::from(&self.workspace.draft(draft)?.file().metadata()?);
        self.add_handle(id, Target::Draft(draft), flags, key)
    }

    fn add_handle(&mut self, id: NodeId, target: Target, flags: OFlags, key: Key) -> Result<Opened> {
        let handle = self.handles.add(Handle { node: id, target, flags, reader: None, guests: Vec::new() });

        let (node, target) = (self.nodes.node_mut(id)?, &self.handles.get(handle)?.target);
        if node.handles.is_empty() {
            node.holds = key;
        }
        node.handles.push(handle);
        let caching = match target {
            _ if self.is_portable => Caching::Bypass,
            Target::Draft(draft) if node.draft == Some(*draft) => Caching::Bypass,
            Target::File(_, stamp) if node.cached == Some(*stamp) => Caching::Keep,
            Target::Draft(_) | Target::File(..) => Caching::Drop,
        };
        // A close drops the process's POSIX locks, and those who lock open for reading and writing.
        let needs_flush = flags.contains(OFlags::RDWR) || caching == Caching::Bypass;
        Ok(Opened { handle, caching, needs_flush, is_new: false })
    }

    pub fn flush(&mut self, id: HandleId, lock_owner: u64) -> Result<()> {
        self.handles
            .get(id)?
            .guests
            .clone()
            .into_iter()
            .try_for_each(|guest| self.flush(guest, lock_owner))?;
        let handle = self.handles.get(id)?;
        self.locks.release_owner(self.nodes.node(handle.node)?.home, lock_owner);
        handle
            .draft()
            .filter(|_| is_writing(handle.flags))
            .map_or(Ok(()), |draft| self.workspace.flush(draft))
    }

    pub fn release(&mut self, id: HandleId) -> Result<()> {
        let guests = std::mem::take(&mut self.handles.get_mut(id)?.guests);
        let result = guests.into_iter().map(|guest| self.release(guest)).fold(Ok(()), Result::and);
        self.release_one(id).and(result)
    }

    fn release_one(&mut self, id: HandleId) -> Result<()> {
        let handle = self.handles.remove(id)?;
        let was_outdated = self.nodes.is_outdated(self.nodes.node(handle.node)?);
        let node = self.nodes.node_mut(handle.node)?;
        node.handles.retain(|&other| other != id);
        let (home, is_idle) = (node.home, node.handles.is_empty());
        node.backing.take_if(|_| is_idle);
        let result = handle.draft().map_or(Ok(()), |draft| self.release_draft(&handle, draft));
        if is_writing(handle.flags) && handle.draft().is_none() {
            self.nodes.path(home).into_iter().for_each(|path| self.workspace.note_changed(&path));
        }
        if was_outdated && is_idle && handle.node == home {
            // Whoever watches this one file has missed the saves that went to stand-ins.
            self.refresh(home, None);
            self.nodes.path(home).into_iter().for_each(|path| self.kernel.touch(&path));
        }
        self.locks.release_handle(home, id);
        self.nodes.collect(handle.node);
        result
    }

    fn release_draft(&mut self, handle: &Handle, id: DraftId) -> Result<()> {
        let (node, draft) = (self.nodes.node(handle.node)?, self.workspace.draft(id)?);
        let others: Vec<OFlags> = self
            .handles
            .of(node)
            .filter(|other| other.draft() == Some(id))
            .map(|other| other.flags)
            .collect();
        let (home, writer, path) = (node.home, draft.writer(), draft.path().map(std::path::Path::to_owned));
        let wrote_in_place = draft.is_dirty() && draft.plan() == Plan::InPlace;
        if !others.is_empty() {
            let is_whole = matches!(draft.plan(), Plan::Append(_)) || !others.into_iter().any(is_writing);
            return if is_whole { self.workspace.save(id) } else { Ok(()) };
        }
        if self.nodes.node_mut(handle.node)?.draft.take_if(|draft| *draft == id).is_some() {
            self.kernel.forget_attributes(handle.node);
        }
        self.workspace.close(id)?;
        for link in self.nodes.inode(home)?.links.iter().filter(|_| wrote_in_place) {
            let other = self.nodes.path_of(link)?;
            if Some(&other) != path.as_ref() {
                self.workspace.note_written_elsewhere(&other, writer)?;
            }
        }
        Ok(())
    }
}
