//! Translates FUSE requests into calls of [`Fs`], and errors into errnos.

mod convert;
mod linger;
mod order;
mod reply;

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use fuser::{
    AccessFlags, BsdFileFlags, Errno, FileHandle, Generation, INodeNo, KernelConfig, LockOwner, OpenFlags,
    Owner, RenameFlags, ReplyAttr, ReplyCreate, ReplyData, ReplyDirectory, ReplyEmpty, ReplyEntry, ReplyLock,
    ReplyOpen, ReplyStatfs, ReplyWrite, ReplyXattr, Request, RequestId, TimeOrNow, WriteFlags,
};
use parking_lot::Mutex;
use rustix::fs::{Access, FallocateFlags, Mode, OFlags, XattrFlags};

use self::convert::{link, oflags, record_lock, thread};
pub use self::linger::Linger;
use self::reply::{
    send_attr, send_created, send_data, send_empty, send_entry, send_opened, send_statfs, send_synced,
    send_xattr,
};
use crate::error::Result;
use crate::fs::{
    Found, Fs, HandleId, LABEL_ATTRIBUTE, Link, Lock, LockMode, NewAttributes, NodeId, Subject, Via,
};
use crate::platform;

/// Past this many, the kernel would hold back the report of a close, and so reorder it.
const MOST_BACKGROUND_REQUESTS: u16 = 4096;

#[derive(Clone)]
pub struct Adapter {
    pub fs: Arc<Mutex<Fs>>,
    pub allow_other: bool,
    pub linger: Arc<Linger>,
}

impl Adapter {
    /// Lets `make` create something at a name, for `owner`.
    fn make(
        &self,
        at: Link,
        owner: Owner,
        reply: ReplyEntry,
        make: impl FnOnce(&mut Fs, Link) -> Result<Found>,
    ) {
        let made = self.with(|fs| {
            let found = make(fs, at.clone())?;
            fs.hand_over(found, &at, owner.uid, owner.gid)
        });
        send_entry(reply, made);
    }

    fn lock(&self, request: &Request, lock: Lock, node: INodeNo, waits: bool, reply: ReplyEmpty) {
        let file = self.with(|fs| {
            if lock.mode != LockMode::Unlocked {
                fs.share(lock.handle)?;
            }
            Ok(fs.nodes.node(NodeId(node.0))?.home)
        });
        match file {
            Ok(file) => self.fs.lock().locks.set(
                file,
                lock,
                waits.then(|| request.request_id().0),
                Box::new(|result| send_empty(reply, result.map_err(|errno| convert::errno(errno.into())))),
            ),
            Err(errno) => reply.error(errno),
        }
    }
}

impl fuser::Filesystem for Adapter {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> std::io::Result<()> {
        let refused = |what| std::io::Error::other(format!("the kernel refused {what}"));
        let mut fs = self.fs.lock();
        fs.passes_through = platform::negotiate(config, fs.workspace.folder().root(), self.allow_other);
        config
            .add_capabilities(platform::WANTED & config.capabilities())
            .map_err(|_| refused("a capability"))?;
        config.set_max_background(MOST_BACKGROUND_REQUESTS).map_err(|_| refused("the queue length"))?;
        Ok(())
    }

    fn interrupt(&self, _: &Request, request: RequestId) -> Result<(), Errno> {
        self.fs.lock().locks.interrupt(request.0);
        Ok(())
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let _linger = self.linger.after_request();
        let (thread, link) = (thread(request), link(parent, name));
        self.in_turn(Subject::Name(link.clone()), move |this| {
            match this.with(|fs| Ok((fs.lookup(thread, link)?, fs.life_in(NodeId(parent.0))))) {
                Ok((Some(found), _)) => send_entry(reply, Ok(found)),
                Ok((None, life)) => reply.entry(&life, &convert::ABSENT, Generation(0)),
                Err(errno) => reply.error(errno),
            }
        });
    }

    fn forget(&self, _: &Request, node: INodeNo, lookups: u64) {
        let _linger = self.linger.after_request();
        self.fs.lock().nodes.forget(NodeId(node.0), lookups);
    }

    fn getattr(&self, request: &Request, node: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        let _linger = self.linger.after_request();
        let (thread, node) = (thread(request), NodeId(node.0));
        self.in_turn(Subject::Node(node), move |this| {
            send_attr(reply, this.with(|fs| fs.stat(thread, node)))
        });
    }

    fn setattr(
        &self,
        request: &Request,
        node: INodeNo,
        mode: Option<u32>,
        owner: Option<u32>,
        group: Option<u32>,
        size: Option<u64>,
        accessed: Option<TimeOrNow>,
        modified: Option<TimeOrNow>,
        _: Option<SystemTime>,
        handle: Option<FileHandle>,
        _: Option<SystemTime>,
        _: Option<SystemTime>,
        _: Option<SystemTime>,
        _: Option<BsdFileFlags>,
        _: bool,
        reply: ReplyAttr,
    ) {
        let _linger = self.linger.after_request();
        // A truncation sets the time by itself.
        let times = convert::timestamps(accessed, modified).filter(|_| size.is_none());
        let (new, handle) =
            (NewAttributes { size, mode, owner, group, times }, handle.map(|handle| HandleId(handle.0)));
        let (thread, node) = (thread(request), NodeId(node.0));
        self.in_turn(Subject::Node(node), move |this| {
            send_attr(reply, this.with(|fs| fs.set_attributes(thread, node, handle, new)))
        });
    }

    fn readlink(&self, _: &Request, node: INodeNo, reply: ReplyData) {
        send_data(reply, self.with(|fs| fs.read_link(NodeId(node.0))));
    }

    fn mknod(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        _: u32,
        device: u32,
        owner: Owner,
        reply: ReplyEntry,
    ) {
        self.make(link(parent, name), owner, reply, |fs, at| fs.make_node(thread(request), at, mode, device));
    }

    fn mkdir(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        _: u32,
        owner: Owner,
        reply: ReplyEntry,
    ) {
        let _linger = self.linger.after_request();
        self.make(link(parent, name), owner, reply, |fs, at| {
            fs.make_folder(thread(request), at, Mode::from_raw_mode(mode as _))
        });
    }

    fn unlink(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let _linger = self.linger.after_request();
        send_empty(reply, self.with(|fs| fs.unlink(thread(request), &link(parent, name))));
    }

    fn rmdir(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let _linger = self.linger.after_request();
        send_empty(reply, self.with(|fs| fs.remove_folder(&link(parent, name))));
    }

    fn symlink(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        target: &Path,
        owner: Owner,
        reply: ReplyEntry,
    ) {
        self.make(link(parent, name), owner, reply, |fs, at| fs.make_symlink(thread(request), at, target));
    }

    fn rename(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        new_parent: INodeNo,
        new_name: &OsStr,
        flags: RenameFlags,
        _: Option<Owner>,
        reply: ReplyEmpty,
    ) {
        let _linger = self.linger.after_request();
        let (from, to) = (link(parent, name), link(new_parent, new_name));
        let flags = rustix::fs::RenameFlags::from_bits_retain(flags.bits());
        let (thread, rehearsal) = (thread(request), self.with(|fs| Ok(fs.rehearse_rename(&from, &to))));
        self.save(
            rehearsal,
            move |fs| fs.rename(thread, &from, &to, flags),
            |result| send_empty(reply, result),
        );
    }

    fn link(&self, request: &Request, node: INodeNo, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        send_entry(
            reply,
            self.with(|fs| fs.make_hard_link(thread(request), NodeId(node.0), link(parent, name))),
        );
    }

    fn open(&self, request: &Request, node: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        let _linger = self.linger.after_request();
        let (thread, node) = (thread(request), NodeId(node.0));
        self.in_turn(Subject::Node(node), move |this| {
            let opened = this.with(|fs| {
                let opened = fs.open(thread, node, oflags(flags.0))?;
                Ok((fs.backing(opened.handle, |file| reply.open_backing(file))?, opened))
            });
            send_opened(reply, opened);
        });
    }

    fn create(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        _: u32,
        flags: i32,
        _: bool,
        owner: Owner,
        reply: ReplyCreate,
    ) {
        let _linger = self.linger.after_request();
        let created = self.with(|fs| {
            let (mut found, opened) = fs.create(
                thread(request),
                link(parent, name),
                oflags(flags),
                Mode::from_raw_mode(mode as _),
            )?;
            if opened.is_new {
                found = fs.hand_over(found, &link(parent, name), owner.uid, owner.gid)?;
            }
            Ok((fs.backing(opened.handle, |file| reply.open_backing(file))?, found, opened))
        });
        send_created(reply, created);
    }

    fn read(
        &self,
        _: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        len: u32,
        _: OpenFlags,
        owner: Option<LockOwner>,
        reply: ReplyData,
    ) {
        let _linger = self.linger.after_request();
        // The kernel names a lock owner only for a read that bypasses its cache.
        let via = if owner.is_some() { Via::Call } else { Via::Cache };
        send_data(reply, self.with(|fs| fs.read(HandleId(handle.0), offset, len, via)));
    }

    fn write(
        &self,
        request: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        data: &[u8],
        write_flags: WriteFlags,
        flags: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        let _linger = self.linger.after_request();
        let via = if write_flags.contains(WriteFlags::FUSE_WRITE_CACHE) { Via::Cache } else { Via::Call };
        // An append's offset is the size that the kernel last knew.
        let offset = Some(offset).filter(|_| via == Via::Cache || !oflags(flags.0).contains(OFlags::APPEND));
        match self.with(|fs| {
            fs.handle_of(thread(request), HandleId(handle.0))
                .and_then(|handle| fs.write(handle, offset, data, via))
        }) {
            Ok(()) => reply.written(data.len() as u32),
            Err(errno) => reply.error(errno),
        }
    }

    fn fallocate(
        &self,
        _: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        len: u64,
        mode: i32,
        reply: ReplyEmpty,
    ) {
        let flags = FallocateFlags::from_bits_retain(mode as u32);
        send_empty(reply, self.with(|fs| fs.allocate(HandleId(handle.0), flags, offset, len)));
    }

    fn flush(&self, _: &Request, _: INodeNo, handle: FileHandle, owner: LockOwner, reply: ReplyEmpty) {
        let _linger = self.linger.after_request();
        send_empty(reply, self.with(|fs| fs.flush(HandleId(handle.0), owner.0)));
    }

    fn release(
        &self,
        _: &Request,
        _: INodeNo,
        handle: FileHandle,
        _: OpenFlags,
        _: Option<LockOwner>,
        _: bool,
        reply: ReplyEmpty,
    ) {
        let _linger = self.linger.after_request();
        let handle = HandleId(handle.0);
        let answer = |result: Result<(), Errno>| {
            // Nobody hears the answer.
            if let Err(errno) = result {
                tracing::error!("a save failed, and is kept to be tried again: {errno:?}");
            }
            reply.ok();
        };
        self.save(self.with(|fs| Ok(fs.rehearse_handle(handle))), move |fs| fs.release(handle), answer);
    }

    fn fsync(&self, _: &Request, _: INodeNo, handle: FileHandle, _: bool, reply: ReplyEmpty) {
        let handle = HandleId(handle.0);
        let rehearsal = self.with(|fs| Ok(fs.rehearse_handle(handle)));
        self.save(rehearsal, move |fs| fs.prepare_sync(handle), |files| send_synced(reply, files));
    }

    fn opendir(&self, _: &Request, _: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        match self.fs.lock().is_portable() {
            true => reply.opened(FileHandle(0), fuser::FopenFlags::empty()),
            // This answer makes the kernel stop asking, and cache listings.
            false => reply.error(Errno::ENOSYS),
        }
    }

    fn readdir(&self, _: &Request, node: INodeNo, _: FileHandle, offset: u64, mut reply: ReplyDirectory) {
        let _linger = self.linger.after_request();
        let listed = self.with(|fs| {
            fs.list(NodeId(node.0), offset, |entry| {
                reply.add(INodeNo(entry.number), entry.next, convert::file_type(entry.kind), entry.name)
            })
        });
        match listed {
            Ok(()) => reply.ok(),
            Err(errno) => reply.error(errno),
        }
    }

    fn fsyncdir(&self, _: &Request, node: INodeNo, _: FileHandle, _: bool, reply: ReplyEmpty) {
        send_synced(reply, self.with(|fs| fs.prepare_folder_sync(NodeId(node.0))));
    }

    fn statfs(&self, _: &Request, _: INodeNo, reply: ReplyStatfs) {
        send_statfs(reply, self.with(|fs| Ok(rustix::fs::fstatvfs(fs.workspace.folder().root())?)));
    }

    fn setxattr(
        &self,
        _: &Request,
        node: INodeNo,
        name: &OsStr,
        value: &[u8],
        flags: i32,
        _: u32,
        reply: ReplyEmpty,
    ) {
        let flags = XattrFlags::from_bits_retain(flags as u32);
        send_empty(reply, self.with(|fs| fs.set_extended_attribute(NodeId(node.0), name, value, flags)));
    }

    fn getxattr(&self, _: &Request, node: INodeNo, name: &OsStr, room: u32, reply: ReplyXattr) {
        let _linger = self.linger.after_request();
        let (node, name) = (NodeId(node.0), name.to_owned());
        // Whoever asks for the label is about to ask the room about the saves so far.
        let subject = if name == LABEL_ATTRIBUTE { Subject::Everything } else { Subject::Node(node) };
        self.in_turn(subject, move |this| {
            send_xattr(reply, room, this.with(|fs| fs.extended_attribute(node, &name)))
        });
    }

    fn listxattr(&self, _: &Request, node: INodeNo, room: u32, reply: ReplyXattr) {
        send_xattr(reply, room, self.with(|fs| fs.extended_attribute_names(NodeId(node.0))));
    }

    fn removexattr(&self, _: &Request, node: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        send_empty(reply, self.with(|fs| fs.remove_extended_attribute(NodeId(node.0), name)));
    }

    fn access(&self, _: &Request, node: INodeNo, mask: AccessFlags, reply: ReplyEmpty) {
        send_empty(
            reply,
            self.with(|fs| fs.check_access(NodeId(node.0), Access::from_bits_truncate(mask.bits() as _))),
        );
    }

    fn getlk(
        &self,
        _: &Request,
        node: INodeNo,
        handle: FileHandle,
        owner: LockOwner,
        start: u64,
        end: u64,
        kind: i32,
        pid: u32,
        reply: ReplyLock,
    ) {
        let wanted = record_lock(handle, owner, start, end, kind, pid);
        match self.with(|fs| Ok(fs.locks.blocker(fs.nodes.node(NodeId(node.0))?.home, &wanted).cloned())) {
            Ok(Some(held)) => {
                reply.locked(*held.range.start(), *held.range.end(), convert::lock_kind(held.mode), held.pid)
            }
            Ok(None) => reply.locked(start, end, convert::lock_kind(LockMode::Unlocked), 0),
            Err(errno) => reply.error(errno),
        }
    }

    fn setlk(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        owner: LockOwner,
        start: u64,
        end: u64,
        kind: i32,
        pid: u32,
        waits: bool,
        reply: ReplyEmpty,
    ) {
        self.lock(request, record_lock(handle, owner, start, end, kind, pid), node, waits, reply);
    }

    fn flock(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        owner: LockOwner,
        kind: i32,
        pid: u32,
        waits: bool,
        reply: ReplyEmpty,
    ) {
        let lock = Lock { is_flock: true, ..record_lock(handle, owner, 0, u64::MAX, kind, pid) };
        self.lock(request, lock, node, waits, reply);
    }
}
