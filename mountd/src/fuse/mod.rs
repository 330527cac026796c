//! Translates FUSE requests into calls of [`Fs`], and errors into errnos.
//!
//! One thread takes the requests, in the order in which the kernel queued them. The kernel reports
//! a last close only after `close()` has returned, and it is this order that puts that report, and
//! so the save, before whatever anybody does next.

mod convert;

use std::ffi::OsStr;
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use fuser::{
    AccessFlags, BsdFileFlags, Errno, FileHandle, Generation, INodeNo, InitFlags, KernelConfig, LockOwner,
    OpenFlags, Owner, RenameFlags, ReplyAttr, ReplyCreate, ReplyData, ReplyDirectory, ReplyEmpty, ReplyEntry,
    ReplyLock, ReplyOpen, ReplyStatfs, ReplyWrite, ReplyXattr, Request, RequestId, TimeOrNow, WriteFlags,
};
use parking_lot::Mutex;
use rustix::fs::{Access, FallocateFlags, Mode, OFlags, XattrFlags};

use crate::error::Result;
use crate::fs::{Attributes, Found, Fs, HandleId, Link, Lock, LockMode, NewAttributes, NodeId, Thread, Via};

const WANTED: InitFlags = InitFlags::FUSE_ATOMIC_O_TRUNC
    .union(InitFlags::FUSE_POSIX_LOCKS)
    .union(InitFlags::FUSE_FLOCK_LOCKS)
    .union(InitFlags::FUSE_AUTO_INVAL_DATA)
    .union(InitFlags::FUSE_PARALLEL_DIROPS)
    .union(InitFlags::FUSE_CACHE_SYMLINKS)
    .union(InitFlags::FUSE_DIRECT_IO_ALLOW_MMAP)
    // The disk below clears set-id bits, which spares a request before every write.
    .union(InitFlags::FUSE_HANDLE_KILLPRIV_V2);
/// Past this many, the kernel would hold back the report of a close, and so reorder it.
const MOST_BACKGROUND_REQUESTS: u16 = 4096;

pub struct Adapter(pub Arc<Mutex<Fs>>);

fn thread(request: &Request) -> Thread {
    Thread(request.pid())
}

fn link(parent: INodeNo, name: &OsStr) -> Link {
    Link::new(NodeId(parent.0), name)
}

fn oflags(flags: i32) -> OFlags {
    OFlags::from_bits_truncate(flags as u32)
}

fn send_empty(reply: ReplyEmpty, result: Result<(), Errno>) {
    match result {
        Ok(()) => reply.ok(),
        Err(errno) => reply.error(errno),
    }
}

fn send_entry(reply: ReplyEntry, result: Result<Found, Errno>) {
    match result {
        Ok(found) => {
            let (attr, attr_life) = convert::entry(&found);
            reply.entry_with_ttls(&attr_life, &found.name_life, &attr, Generation(0));
        }
        Err(errno) => reply.error(errno),
    }
}

fn send_attr(reply: ReplyAttr, result: Result<Attributes, Errno>) {
    match result {
        Ok(attributes) => reply.attr(&attributes.life, &convert::file_attr(&attributes)),
        Err(errno) => reply.error(errno),
    }
}

fn send_data(reply: ReplyData, result: Result<Vec<u8>, Errno>) {
    match result {
        Ok(data) => reply.data(&data),
        Err(errno) => reply.error(errno),
    }
}

fn send_xattr(reply: ReplyXattr, room: u32, result: Result<Vec<u8>, Errno>) {
    match result {
        Ok(value) if room == 0 => reply.size(value.len() as u32),
        Ok(value) if value.len() > room as usize => reply.error(Errno::ERANGE),
        Ok(value) => reply.data(&value),
        Err(errno) => reply.error(errno),
    }
}

/// Syncs on a thread of its own, so that other requests need not wait for the disk.
fn send_synced(reply: ReplyEmpty, files: Result<Vec<File>, Errno>) {
    let sync =
        move || send_empty(reply, files.and_then(|files| Ok(files.iter().try_for_each(File::sync_all)?)));
    // Without a thread the reply is dropped, which answers EIO.
    let _ = std::thread::Builder::new().name("sync".into()).spawn(sync);
}

impl Adapter {
    fn with<T>(&self, call: impl FnOnce(&mut Fs) -> Result<T>) -> Result<T, Errno> {
        let mut fs = self.0.lock();
        if fs.is_closed {
            return Err(Errno::ENOTCONN);
        }
        // A defect must fail one request, not the mount with everybody's open files.
        let result = catch_unwind(AssertUnwindSafe(|| call(&mut fs))).map_err(|_| Errno::EIO)?;
        fs.show_saves();
        result.map_err(convert::errno)
    }

    fn lock(&self, request: &Request, lock: Lock, node: INodeNo, waits: bool, reply: ReplyEmpty) {
        let file = self.with(|fs| {
            if lock.mode != LockMode::Unlocked {
                fs.share(lock.handle)?;
            }
            Ok(fs.nodes.node(NodeId(node.0))?.home)
        });
        match file {
            Ok(file) => self.0.lock().locks.set(
                file,
                lock,
                waits.then(|| request.request_id().0),
                Box::new(|result| send_empty(reply, result.map_err(|errno| convert::errno(errno.into())))),
            ),
            Err(errno) => reply.error(errno),
        }
    }
}

fn record_lock(handle: FileHandle, owner: LockOwner, start: u64, end: u64, kind: i32, pid: u32) -> Lock {
    let mode = convert::lock_mode(kind);
    Lock { is_flock: false, owner: owner.0, handle: HandleId(handle.0), pid, mode, range: start..=end }
}

impl fuser::Filesystem for Adapter {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> std::io::Result<()> {
        let refused = |what| std::io::Error::other(format!("the kernel refused {what}"));
        config.add_capabilities(WANTED & config.capabilities()).map_err(|_| refused("a capability"))?;
        config.set_max_background(MOST_BACKGROUND_REQUESTS).map_err(|_| refused("the queue length"))?;
        Ok(())
    }

    fn interrupt(&self, _: &Request, request: RequestId) -> Result<(), Errno> {
        self.0.lock().locks.interrupt(request.0);
        Ok(())
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        match self
            .with(|fs| Ok((fs.lookup(thread(request), link(parent, name))?, fs.life_in(NodeId(parent.0)))))
        {
            Ok((Some(found), _)) => send_entry(reply, Ok(found)),
            Ok((None, life)) => reply.entry(&life, &convert::ABSENT, Generation(0)),
            Err(errno) => reply.error(errno),
        }
    }

    fn forget(&self, _: &Request, node: INodeNo, lookups: u64) {
        self.0.lock().nodes.forget(NodeId(node.0), lookups);
    }

    fn getattr(&self, request: &Request, node: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        send_attr(reply, self.with(|fs| fs.stat(thread(request), NodeId(node.0))));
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
        // A truncation sets the time by itself.
        let times = convert::timestamps(accessed, modified).filter(|_| size.is_none());
        let (new, handle) =
            (NewAttributes { size, mode, owner, group, times }, handle.map(|handle| HandleId(handle.0)));
        send_attr(reply, self.with(|fs| fs.set_attributes(thread(request), NodeId(node.0), handle, new)));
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
        _: Owner,
        reply: ReplyEntry,
    ) {
        send_entry(reply, self.with(|fs| fs.make_node(thread(request), link(parent, name), mode, device)));
    }

    fn mkdir(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        _: u32,
        _: Owner,
        reply: ReplyEntry,
    ) {
        send_entry(
            reply,
            self.with(|fs| fs.make_folder(thread(request), link(parent, name), Mode::from_raw_mode(mode))),
        );
    }

    fn unlink(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        send_empty(reply, self.with(|fs| fs.unlink(thread(request), &link(parent, name))));
    }

    fn rmdir(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        send_empty(reply, self.with(|fs| fs.remove_folder(&link(parent, name))));
    }

    fn symlink(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        target: &Path,
        _: Owner,
        reply: ReplyEntry,
    ) {
        send_entry(reply, self.with(|fs| fs.make_symlink(thread(request), link(parent, name), target)));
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
        let (from, to) = (link(parent, name), link(new_parent, new_name));
        let flags = rustix::fs::RenameFlags::from_bits_retain(flags.bits());
        send_empty(reply, self.with(|fs| fs.rename(thread(request), &from, &to, flags)));
    }

    fn link(&self, request: &Request, node: INodeNo, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        send_entry(
            reply,
            self.with(|fs| fs.make_hard_link(thread(request), NodeId(node.0), link(parent, name))),
        );
    }

    fn open(&self, request: &Request, node: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        match self.with(|fs| fs.open(thread(request), NodeId(node.0), oflags(flags.0))) {
            Ok(opened) => reply.opened(FileHandle(opened.handle.0), convert::open_flags(&opened)),
            Err(errno) => reply.error(errno),
        }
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
        _: Owner,
        reply: ReplyCreate,
    ) {
        match self.with(|fs| {
            fs.create(thread(request), link(parent, name), oflags(flags), Mode::from_raw_mode(mode))
        }) {
            Ok((found, opened)) => {
                let (attr, attr_life) = convert::entry(&found);
                let (handle, flags) = (FileHandle(opened.handle.0), convert::open_flags(&opened));
                reply.created_with_ttls(&attr_life, &found.name_life, &attr, Generation(0), handle, flags);
            }
            Err(errno) => reply.error(errno),
        }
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
        // The kernel names a lock owner only for a read that bypasses its cache.
        let via = if owner.is_some() { Via::Call } else { Via::Cache };
        send_data(reply, self.with(|fs| fs.read(HandleId(handle.0), offset, len, via)));
    }

    fn write(
        &self,
        _: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        data: &[u8],
        write_flags: WriteFlags,
        flags: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        let via = if write_flags.contains(WriteFlags::FUSE_WRITE_CACHE) { Via::Cache } else { Via::Call };
        // An append's offset is the size that the kernel last knew.
        let offset = Some(offset).filter(|_| via == Via::Cache || !oflags(flags.0).contains(OFlags::APPEND));
        match self.with(|fs| fs.write(HandleId(handle.0), offset, data, via)) {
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
        // Nobody hears the answer.
        if let Err(errno) = self.with(|fs| fs.release(HandleId(handle.0))) {
            tracing::error!("a save failed, and is kept to be tried again: {errno:?}");
        }
        reply.ok();
    }

    fn fsync(&self, _: &Request, _: INodeNo, handle: FileHandle, _: bool, reply: ReplyEmpty) {
        send_synced(reply, self.with(|fs| fs.prepare_sync(HandleId(handle.0))));
    }

    fn opendir(&self, _: &Request, _: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        // This answer makes the kernel stop asking, and cache listings.
        reply.error(Errno::ENOSYS);
    }

    fn readdir(&self, _: &Request, node: INodeNo, _: FileHandle, offset: u64, mut reply: ReplyDirectory) {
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
        match self.with(|fs| Ok(rustix::fs::fstatvfs(fs.workspace.folder.root())?)) {
            Ok(disk) => {
                let (block, name, fragment) =
                    (disk.f_bsize as u32, disk.f_namemax as u32, disk.f_frsize as u32);
                reply.statfs(
                    disk.f_blocks,
                    disk.f_bfree,
                    disk.f_bavail,
                    disk.f_files,
                    disk.f_ffree,
                    block,
                    name,
                    fragment,
                );
            }
            Err(errno) => reply.error(errno),
        }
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
        send_xattr(reply, room, self.with(|fs| fs.extended_attribute(NodeId(node.0), name)));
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
            Ok(None) => reply.locked(start, end, libc::F_UNLCK, 0),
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
