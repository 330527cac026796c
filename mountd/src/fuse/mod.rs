//! Translates FUSE requests into calls of [`Fs`], and their results into replies.

mod call;
mod convert;
mod linger;
mod order;
mod reply;

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use fuser::{
    AccessFlags, BsdFileFlags, Errno, FileHandle, FopenFlags, INodeNo, KernelConfig, OpenFlags, Owner,
    RenameFlags, ReplyAttr, ReplyCreate, ReplyData, ReplyDirectory, ReplyEmpty, ReplyEntry, ReplyLock,
    ReplyOpen, ReplyStatfs, ReplyWrite, ReplyXattr, Request, TimeOrNow, WriteFlags,
};
use parking_lot::Mutex;
use rustix::fs::{Access, FallocateFlags, XattrFlags};

use self::call::Call;
use self::convert::{account, oflags};
pub use self::linger::Linger;
pub use self::order::save_due_aside;
use self::reply::{AfterSync, Buffered, NoReply, Reply, Written};
use crate::error::Result;
use crate::fs::{
    Awaited, Fs, HandleId, LABEL_ATTRIBUTE, Lock, LockKind, LockOwner, NewAttributes, NodeId, RequestId,
    Subject, Via, Write,
};
use crate::platform;

/// Past this many, the kernel would hold back the report of a close, and so reorder it.
const MOST_BACKGROUND_REQUESTS: u16 = 4096;

#[derive(Clone)]
pub struct Adapter {
    fs: Arc<Mutex<Fs>>,
    allow_other: bool,
    linger: Arc<Linger>,
    /// It serves a request that was in a queue, and so not on the main thread.
    has_waited: bool,
}

impl Adapter {
    pub fn new(fs: Arc<Mutex<Fs>>, allow_other: bool, linger: Arc<Linger>) -> Self {
        Self { fs, allow_other, linger, has_waited: false }
    }

    /// The trace shows that the lock was asked for. The answer may come much later.
    fn set_lock(
        &self,
        call: Call,
        request: &Request,
        node: INodeNo,
        lock: Lock,
        waits: bool,
        reply: ReplyEmpty,
    ) {
        let request = RequestId(request.request_id().0);
        let answer =
            Box::new(move |result: Result<()>| reply.send(result.map_err(|error| call.errno(&error))));
        self.serve(call, Subject::Handle(lock.handle), NoReply, |fs| {
            fs.set_lock(request, NodeId(node.0), lock, waits, answer);
            Ok(())
        });
    }
}

impl fuser::Filesystem for Adapter {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        let refused = |what| io::Error::other(format!("the kernel refused {what}"));
        self.fs.lock().negotiate_passthrough(|disk| platform::negotiate(config, disk, self.allow_other));
        let capabilities = platform::WANTED & config.capabilities();
        config.add_capabilities(capabilities).map_err(|_| refused("a capability"))?;
        config.set_max_background(MOST_BACKGROUND_REQUESTS).map_err(|_| refused("the queue length"))?;
        Ok(())
    }

    fn interrupt(&self, request: &Request, interrupted: fuser::RequestId) -> Result<(), Errno> {
        self.serve(Call::new("interrupt", request), Subject::Mount, NoReply, |fs| {
            fs.interrupt(RequestId(interrupted.0));
            Ok(())
        });
        Ok(())
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let call = Call::frequent("lookup", request);
        let link = convert::link(parent, name);
        self.in_turn(Awaited::Name(link.clone()), move |this| {
            this.serve(call, Subject::Name(&link), reply, |fs| {
                let found = fs.lookup(call.thread(), &link)?;
                Ok(found.ok_or_else(|| fs.life_in(link.parent)))
            });
        });
    }

    fn forget(&self, request: &Request, node: INodeNo, lookups: u64) {
        let node = NodeId(node.0);
        self.serve(Call::frequent("forget", request), Subject::Node(node), NoReply, |fs| {
            fs.forget(node, lookups);
            Ok(())
        });
    }

    fn getattr(&self, request: &Request, node: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        let call = Call::frequent("getattr", request);
        let node = NodeId(node.0);
        self.in_turn(Awaited::Node(node), move |this| {
            this.serve(call, Subject::Node(node), reply, |fs| fs.stat(call.thread(), node));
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
        let call = Call::changing("setattr", request);
        let node = NodeId(node.0);
        let handle = handle.map(|handle| HandleId(handle.0));
        // A truncation sets the time by itself.
        let times = if size.is_some() { None } else { convert::timestamps(accessed, modified) };
        let new = NewAttributes { size, mode, owner, group, times };
        self.in_turn(Awaited::Node(node), move |this| {
            this.serve(call, Subject::Node(node), reply, |fs| {
                fs.set_attributes(call.thread(), node, handle, new)
            });
        });
    }

    fn readlink(&self, request: &Request, node: INodeNo, reply: ReplyData) {
        let node = NodeId(node.0);
        self.serve(Call::frequent("readlink", request), Subject::Node(node), reply, |fs| fs.read_link(node));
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
        let call = Call::changing("mknod", request);
        let link = &convert::link(parent, name);
        self.serve(call, Subject::Name(link), reply, |fs| {
            fs.make_node(call.thread(), link, mode, device, account(owner))
        });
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
        let call = Call::changing("mkdir", request);
        let link = &convert::link(parent, name);
        self.serve(call, Subject::Name(link), reply, |fs| {
            fs.make_folder(call.thread(), link, convert::mode(mode), account(owner))
        });
    }

    fn unlink(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let call = Call::changing("unlink", request);
        let link = convert::link(parent, name);
        self.once_judged(call, Awaited::Name(link.clone()), move |this| {
            this.serve(call, Subject::Name(&link), reply, |fs| fs.unlink(call.thread(), &link));
        });
    }

    fn rmdir(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let link = &convert::link(parent, name);
        self.serve(Call::changing("rmdir", request), Subject::Name(link), reply, |fs| fs.remove_folder(link));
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
        let call = Call::changing("symlink", request);
        let link = &convert::link(parent, name);
        self.serve(call, Subject::Name(link), reply, |fs| {
            fs.make_symlink(call.thread(), link, target, account(owner))
        });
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
        let call = Call::changing("rename", request);
        let from = convert::link(parent, name);
        let to = convert::link(new_parent, new_name);
        let flags = rustix::fs::RenameFlags::from_bits_retain(flags.bits());
        let ends = [from, to];
        self.in_turn(Awaited::Renamed(ends.clone()), move |this| {
            this.serve_rename(call, &ends, reply, |fs| fs.rename(call.thread(), &ends[0], &ends[1], flags));
        });
    }

    fn link(&self, request: &Request, node: INodeNo, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let call = Call::changing("link", request);
        let link = convert::link(parent, name);
        let node = NodeId(node.0);
        self.in_turn(Awaited::Node(node), move |this| {
            this.serve(call, Subject::Name(&link), reply, |fs| fs.make_hard_link(call.thread(), node, &link));
        });
    }

    fn open(&self, request: &Request, node: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        let writes = flags.0 & libc::O_ACCMODE != libc::O_RDONLY;
        let call = if writes { Call::changing("open", request) } else { Call::new("open", request) };
        let node = NodeId(node.0);
        self.once_judged(call, Awaited::Node(node), move |this| {
            this.serve_with_reply(call, Subject::Node(node), reply, |fs, reply| {
                let opened = fs.open(call.thread(), node, oflags(flags.0))?;
                let backing = fs.backing(opened.handle, |file| reply.open_backing(file))?;
                Ok((opened, backing))
            });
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
        let call = Call::changing("create", request);
        let link = &convert::link(parent, name);
        self.serve_with_reply(call, Subject::Name(link), reply, |fs, reply| {
            let (found, opened) =
                fs.create(call.thread(), link, oflags(flags), convert::mode(mode), account(owner))?;
            let backing = fs.backing(opened.handle, |file| reply.open_backing(file))?;
            Ok((found, opened, backing))
        });
    }

    fn tmpfile(
        &self,
        request: &Request,
        parent: INodeNo,
        mode: u32,
        _: u32,
        flags: i32,
        _: bool,
        owner: Owner,
        reply: ReplyCreate,
    ) {
        let folder = NodeId(parent.0);
        self.serve(Call::changing("tmpfile", request), Subject::Node(folder), reply, |fs| {
            let (found, opened) =
                fs.create_nameless(folder, oflags(flags), convert::mode(mode), account(owner))?;
            // It does not pass through: it may get a name that merges, and its writes must be heard of then.
            Ok((found, opened, None))
        });
    }

    fn read(
        &self,
        request: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        len: u32,
        _: OpenFlags,
        owner: Option<fuser::LockOwner>,
        reply: ReplyData,
    ) {
        let handle = HandleId(handle.0);
        // The kernel names a lock owner only for a read that bypasses its cache.
        let via = if owner.is_some() { Via::Call } else { Via::Cache };
        self.serve(Call::frequent("read", request), Subject::Handle(handle), reply, |fs| {
            fs.read(handle, offset, len, via)
        });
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
        _: Option<fuser::LockOwner>,
        reply: ReplyWrite,
    ) {
        let call = Call::frequent("write", request);
        let handle = HandleId(handle.0);
        let via = if write_flags.contains(WriteFlags::FUSE_WRITE_CACHE) { Via::Cache } else { Via::Call };
        let write = Write { offset, data, flags: oflags(flags.0), via };
        let reply = AfterSync { reply: Written { reply, len: data.len() as u32 }, call };
        self.serve(call, Subject::Handle(handle), reply, |fs| fs.write(call.thread(), handle, write));
    }

    fn fallocate(
        &self,
        request: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        len: u64,
        mode: i32,
        reply: ReplyEmpty,
    ) {
        let handle = HandleId(handle.0);
        let flags = FallocateFlags::from_bits_retain(mode as u32);
        self.serve(Call::new("fallocate", request), Subject::Handle(handle), reply, |fs| {
            fs.allocate(handle, flags, offset, len)
        });
    }

    fn flush(
        &self,
        request: &Request,
        _: INodeNo,
        handle: FileHandle,
        owner: fuser::LockOwner,
        reply: ReplyEmpty,
    ) {
        let handle = HandleId(handle.0);
        self.serve(Call::new("flush", request), Subject::Handle(handle), reply, |fs| {
            fs.flush(handle, LockOwner(owner.0))
        });
    }

    fn release(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        _: OpenFlags,
        _: Option<fuser::LockOwner>,
        _: bool,
        reply: ReplyEmpty,
    ) {
        let call = Call::unheard("release", request);
        let handle = HandleId(handle.0);
        let run = move |fs: &mut Fs| call.run(fs, Subject::Handle(handle), |fs| fs.release(handle));
        self.in_turn(Awaited::Node(NodeId(node.0)), move |this| {
            this.save(|fs| fs.begin_slow_release(handle), reply, run);
        });
    }

    fn fsync(&self, request: &Request, node: INodeNo, handle: FileHandle, _: bool, reply: ReplyEmpty) {
        let call = Call::new("fsync", request);
        let handle = HandleId(handle.0);
        let run = move |fs: &mut Fs| call.run(fs, Subject::Handle(handle), |fs| fs.prepare_sync(handle));
        self.in_turn(Awaited::Node(NodeId(node.0)), move |this| {
            this.save(|fs| fs.begin_slow_sync(handle), AfterSync { reply, call }, run);
        });
    }

    fn opendir(&self, request: &Request, node: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        let call = Call::frequent("opendir", request);
        let is_cached =
            call.run(&mut self.fs.lock(), Subject::Node(NodeId(node.0)), |fs| Ok(fs.caches_listings()));
        match is_cached {
            // This answer makes the kernel stop asking, and cache listings.
            Ok(true) => reply.error(Errno::ENOSYS),
            Ok(false) => reply.opened(FileHandle(0), FopenFlags::empty()),
            Err(errno) => reply.error(errno),
        }
    }

    fn readdir(&self, request: &Request, node: INodeNo, _: FileHandle, offset: u64, reply: ReplyDirectory) {
        let node = NodeId(node.0);
        self.serve_with_reply(Call::frequent("readdir", request), Subject::Node(node), reply, |fs, reply| {
            fs.list(node, offset, |entry| {
                reply.add(INodeNo(entry.number), entry.next, convert::file_type(entry.kind), entry.name)
            })
        });
    }

    fn fsyncdir(&self, request: &Request, node: INodeNo, _: FileHandle, _: bool, reply: ReplyEmpty) {
        let call = Call::new("fsyncdir", request);
        let node = NodeId(node.0);
        self.serve(call, Subject::Node(node), AfterSync { reply, call }, |fs| fs.prepare_folder_sync(node));
    }

    fn statfs(&self, request: &Request, _: INodeNo, reply: ReplyStatfs) {
        self.serve(Call::frequent("statfs", request), Subject::Mount, reply, |fs| fs.disk_space());
    }

    fn setxattr(
        &self,
        request: &Request,
        node: INodeNo,
        name: &OsStr,
        value: &[u8],
        flags: i32,
        _: u32,
        reply: ReplyEmpty,
    ) {
        let node = NodeId(node.0);
        let flags = XattrFlags::from_bits_retain(flags as u32);
        self.serve(Call::changing("setxattr", request), Subject::Node(node), reply, |fs| {
            fs.set_extended_attribute(node, name, value, flags)
        });
    }

    fn getxattr(&self, request: &Request, node: INodeNo, name: &OsStr, capacity: u32, reply: ReplyXattr) {
        let call = Call::frequent("getxattr", request);
        let node = NodeId(node.0);
        let name = name.to_owned();
        // Whoever asks for the label is about to ask the room about the saves so far.
        let awaited = if name == LABEL_ATTRIBUTE { Awaited::Everything } else { Awaited::Node(node) };
        self.in_turn(awaited, move |this| {
            let reply = Buffered { reply, capacity };
            this.serve(call, Subject::Node(node), reply, |fs| fs.extended_attribute(node, &name));
        });
    }

    fn listxattr(&self, request: &Request, node: INodeNo, capacity: u32, reply: ReplyXattr) {
        let node = NodeId(node.0);
        let reply = Buffered { reply, capacity };
        self.serve(Call::frequent("listxattr", request), Subject::Node(node), reply, |fs| {
            fs.extended_attribute_names(node)
        });
    }

    fn removexattr(&self, request: &Request, node: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let node = NodeId(node.0);
        self.serve(Call::changing("removexattr", request), Subject::Node(node), reply, |fs| {
            fs.remove_extended_attribute(node, name)
        });
    }

    fn access(&self, request: &Request, node: INodeNo, mask: AccessFlags, reply: ReplyEmpty) {
        let node = NodeId(node.0);
        let access = Access::from_bits_truncate(mask.bits() as _);
        self.serve(Call::frequent("access", request), Subject::Node(node), reply, |fs| {
            fs.check_access(node, access)
        });
    }

    fn getlk(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        owner: fuser::LockOwner,
        start: u64,
        end: u64,
        lock_type: i32,
        pid: u32,
        reply: ReplyLock,
    ) {
        let wanted = convert::record_lock(handle, owner, start..=end, lock_type, pid);
        self.serve(Call::frequent("getlk", request), Subject::Handle(wanted.handle), reply, |fs| {
            let blocker = fs.blocking_lock(NodeId(node.0), &wanted)?;
            Ok(blocker.unwrap_or_else(|| wanted.unlocked()))
        });
    }

    fn setlk(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        owner: fuser::LockOwner,
        start: u64,
        end: u64,
        lock_type: i32,
        pid: u32,
        waits: bool,
        reply: ReplyEmpty,
    ) {
        let lock = convert::record_lock(handle, owner, start..=end, lock_type, pid);
        self.set_lock(Call::new("setlk", request), request, node, lock, waits, reply);
    }

    fn flock(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        owner: fuser::LockOwner,
        lock_type: i32,
        pid: u32,
        waits: bool,
        reply: ReplyEmpty,
    ) {
        let whole = convert::record_lock(handle, owner, 0..=u64::MAX, lock_type, pid);
        let lock = Lock { kind: LockKind::Flock, ..whole };
        self.set_lock(Call::new("flock", request), request, node, lock, waits, reply);
    }
}
