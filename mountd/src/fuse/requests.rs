//! One method for each request of the kernel.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use fuser::{
    AccessFlags, BsdFileFlags, Errno, FileHandle, FopenFlags, INodeNo, InitFlags, KernelConfig, OpenFlags,
    Owner, RenameFlags, ReplyAttr, ReplyCreate, ReplyData, ReplyDirectory, ReplyEmpty, ReplyEntry, ReplyLock,
    ReplyOpen, ReplyStatfs, ReplyWrite, ReplyXattr, Request, TimeOrNow, WriteFlags,
};
use rustix::fs::{Access, FallocateFlags, OFlags, XattrFlags};

use super::call::Call;
use super::convert::{self, account};
use super::reply::{AfterSync, Buffered, NoReply, Reply, Written};
use super::{Adapter, Backend, desk};
use crate::error::Result;
use crate::fs::{
    Awaited, Fs, HandleId, LABEL_ATTRIBUTE, Lock, LockKind, LockOwner, NewAttributes, NodeId, RequestId,
    Subject, Write,
};
use crate::platform;

/// Past this many, the kernel would hold back the report of a close, and so reorder it.
const MOST_BACKGROUND_REQUESTS: u16 = 4096;

impl fuser::Filesystem for Adapter {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        let refused = |what| io::Error::other(format!("the kernel refused {what}"));
        let negotiate = |disk: &_| platform::negotiate(config, disk, self.allow_other);
        self.fs.lock().at(self.door, |fs| fs.negotiate_passthrough(negotiate));
        let mut capabilities = platform::WANTED & config.capabilities();
        if self.imitated.is_some() {
            capabilities -= InitFlags::FUSE_ATOMIC_O_TRUNC;
        }
        config.add_capabilities(capabilities).map_err(|_| refused("a capability"))?;
        config.set_max_background(MOST_BACKGROUND_REQUESTS).map_err(|_| refused("the queue length"))?;
        Ok(())
    }

    fn interrupt(&self, request: &Request, interrupted: fuser::RequestId) -> Result<(), Errno> {
        self.serve(Call::new("interrupt", self.sender(request)), Subject::Mount, NoReply, |fs| {
            fs.interrupt(RequestId(interrupted.0));
            Ok(())
        });
        Ok(())
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let call = Call::frequent("lookup", self.sender(request));
        if desk::is_in_desk(parent, name) {
            return self.look_up_in_desk(call, parent, name, reply);
        }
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
        self.serve(Call::frequent("forget", self.sender(request)), Subject::Node(node), NoReply, |fs| {
            fs.forget(node, lookups);
            Ok(())
        });
    }

    fn getattr(&self, request: &Request, node: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        if desk::is_desks(node) {
            return self.desk.send_attributes(node, reply);
        }
        let call = Call::frequent("getattr", self.sender(request));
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
        if desk::is_desks(node) {
            return self.desk.send_attributes(node, reply);
        }
        let call = Call::changing("setattr", self.sender(request));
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
        self.serve(Call::frequent("readlink", self.sender(request)), Subject::Node(node), reply, |fs| {
            fs.read_link(node)
        });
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
        let call = Call::changing("mknod", self.sender(request));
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
        let call = Call::changing("mkdir", self.sender(request));
        let link = &convert::link(parent, name);
        self.serve(call, Subject::Name(link), reply, |fs| {
            fs.make_folder(call.thread(), link, convert::mode(mode), account(owner))
        });
    }

    fn unlink(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let call = Call::changing("unlink", self.sender(request));
        let link = convert::link(parent, name);
        self.once_judged(call, Awaited::Name(link.clone()), move |this| {
            this.serve(call, Subject::Name(&link), reply, |fs| fs.unlink(call.thread(), &link));
        });
    }

    fn rmdir(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let link = &convert::link(parent, name);
        let call = Call::changing("rmdir", self.sender(request));
        self.serve(call, Subject::Name(link), reply, |fs| fs.remove_folder(call.thread(), link));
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
        let call = Call::changing("symlink", self.sender(request));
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
        let call = Call::changing("rename", self.sender(request));
        let from = convert::link(parent, name);
        let to = convert::link(new_parent, new_name);
        let flags = rustix::fs::RenameFlags::from_bits_retain(flags.bits());
        let ends = [from, to];
        self.in_turn(Awaited::Renamed(ends.clone()), move |this| {
            this.serve_rename(call, &ends, reply, |fs| fs.rename(call.thread(), &ends[0], &ends[1], flags));
        });
    }

    fn link(&self, request: &Request, node: INodeNo, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let call = Call::changing("link", self.sender(request));
        let link = convert::link(parent, name);
        let node = NodeId(node.0);
        self.in_turn(Awaited::Node(node), move |this| {
            this.serve(call, Subject::Name(&link), reply, |fs| fs.make_hard_link(call.thread(), node, &link));
        });
    }

    fn open(&self, request: &Request, node: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        if desk::is_desks(node) {
            return reply.opened(desk::HANDLE, desk::OPEN_FLAGS);
        }
        let writes = flags.0 & libc::O_ACCMODE != libc::O_RDONLY;
        let call = if writes {
            Call::changing("open", self.sender(request))
        } else {
            Call::new("open", self.sender(request))
        };
        let node = NodeId(node.0);
        self.once_judged(call, Awaited::Node(node), move |this| {
            this.serve_with_reply(call, Subject::Node(node), reply, |fs, reply| {
                let opened = match this.flags(flags.0) {
                    // Such a backend asks again for less if it is refused.
                    wider if wider != convert::oflags(flags.0) => {
                        fs.open(call.thread(), node, wider).or_else(|_| {
                            fs.open(call.thread(), node, convert::oflags(flags.0) - OFlags::APPEND)
                        })?
                    }
                    asked => fs.open(call.thread(), node, asked)?,
                };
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
        let call = Call::changing("create", self.sender(request));
        let link = &convert::link(parent, name);
        self.serve_with_reply(call, Subject::Name(link), reply, |fs, reply| {
            let (found, opened) =
                fs.create(call.thread(), link, self.flags(flags), convert::mode(mode), account(owner))?;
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
        self.serve(Call::changing("tmpfile", self.sender(request)), Subject::Node(folder), reply, |fs| {
            let (found, opened) =
                fs.create_nameless(folder, self.flags(flags), convert::mode(mode), account(owner))?;
            // It does not pass through: it may get a name that merges, and its writes must be heard of then.
            Ok((found, opened, None))
        });
    }

    fn read(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        offset: u64,
        len: u32,
        _: OpenFlags,
        owner: Option<fuser::LockOwner>,
        reply: ReplyData,
    ) {
        if desk::is_desks(node) {
            return reply.send(self.desk.read(node, offset, len));
        }
        let handle = HandleId(handle.0);
        // The kernel names a lock owner only for a read that bypasses its cache.
        let via = self.via(owner.is_none());
        self.serve(Call::frequent("read", self.sender(request)), Subject::Handle(handle), reply, |fs| {
            fs.read(handle, offset, len, via)
        });
    }

    fn write(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        offset: u64,
        data: &[u8],
        write_flags: WriteFlags,
        flags: OpenFlags,
        _: Option<fuser::LockOwner>,
        reply: ReplyWrite,
    ) {
        if desk::is_desks(node) {
            return Written { reply, len: data.len() as u32 }.send(self.desk.write(node, offset, data));
        }
        let call = Call::frequent("write", self.sender(request));
        let handle = HandleId(handle.0);
        let via = self.via(write_flags.contains(WriteFlags::FUSE_WRITE_CACHE));
        let write = Write { offset, data, flags: convert::oflags(flags.0), via };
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
        self.serve(Call::new("fallocate", self.sender(request)), Subject::Handle(handle), reply, |fs| {
            fs.allocate(handle, flags, offset, len)
        });
    }

    fn flush(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        owner: fuser::LockOwner,
        reply: ReplyEmpty,
    ) {
        if desk::is_desks(node) {
            return reply.ok();
        }
        if self.imitated.is_some_and(Backend::syncs_at_close)
            && self.fs.lock().has_unsaved_writes(HandleId(handle.0))
        {
            let sync = |fs: &mut Fs| fs.prepare_sync(HandleId(handle.0)).map(drop);
            self.serve(Call::new("fsync", self.sender(request)), Subject::Mount, NoReply, sync);
        }
        let handle = HandleId(handle.0);
        self.serve(Call::new("flush", self.sender(request)), Subject::Handle(handle), reply, |fs| {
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
        if desk::is_desks(node) {
            self.desk.release(node);
            return reply.ok();
        }
        let call = Call::unheard("release", self.sender(request));
        let handle = HandleId(handle.0);
        let run = move |fs: &mut Fs| call.run(fs, Subject::Handle(handle), |fs| fs.release(handle));
        self.after_slow_saves(Awaited::Node(NodeId(node.0)), move |this| {
            this.save(|fs| fs.begin_slow_release(handle), reply, run);
        });
    }

    fn fsync(&self, request: &Request, node: INodeNo, handle: FileHandle, _: bool, reply: ReplyEmpty) {
        if desk::is_desks(node) {
            return reply.ok();
        }
        let call = Call::new("fsync", self.sender(request));
        let handle = HandleId(handle.0);
        let run = move |fs: &mut Fs| call.run(fs, Subject::Handle(handle), |fs| fs.prepare_sync(handle));
        self.after_slow_saves(Awaited::Node(NodeId(node.0)), move |this| {
            this.save(|fs| fs.begin_slow_sync(handle), AfterSync { reply, call }, run);
        });
    }

    fn opendir(&self, request: &Request, node: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        let call = Call::frequent("opendir", self.sender(request));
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
        self.serve_with_reply(
            Call::frequent("readdir", self.sender(request)),
            Subject::Node(node),
            reply,
            |fs, reply| {
                fs.list(node, offset, |entry| {
                    reply.add(INodeNo(entry.number), entry.next, convert::file_type(entry.kind), entry.name)
                })
            },
        );
    }

    fn fsyncdir(&self, request: &Request, node: INodeNo, _: FileHandle, _: bool, reply: ReplyEmpty) {
        let call = Call::new("fsyncdir", self.sender(request));
        let node = NodeId(node.0);
        self.serve(call, Subject::Node(node), AfterSync { reply, call }, |fs| fs.prepare_folder_sync(node));
    }

    fn statfs(&self, request: &Request, _: INodeNo, reply: ReplyStatfs) {
        self.serve(Call::frequent("statfs", self.sender(request)), Subject::Mount, reply, |fs| {
            fs.disk_space()
        });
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
        if self.lacks_extended_attributes() {
            return reply.error(Errno::ENOTSUP);
        }
        let node = NodeId(node.0);
        let flags = XattrFlags::from_bits_retain(flags as u32);
        self.serve(Call::changing("setxattr", self.sender(request)), Subject::Node(node), reply, |fs| {
            fs.set_extended_attribute(node, name, value, flags)
        });
    }

    fn getxattr(&self, request: &Request, node: INodeNo, name: &OsStr, capacity: u32, reply: ReplyXattr) {
        if self.lacks_extended_attributes() || desk::is_desks(node) {
            return reply.error(Errno::ENOTSUP);
        }
        let call = Call::frequent("getxattr", self.sender(request));
        let node = NodeId(node.0);
        let name = name.to_owned();
        let is_label = name == LABEL_ATTRIBUTE;
        // Whoever asks for the label is about to ask the room about the saves so far.
        let awaited = if is_label { Awaited::Everything } else { Awaited::Node(node) };
        self.in_turn(awaited, move |this| {
            this.serve(call, Subject::Node(node), Buffered { reply, capacity }, |fs| {
                if is_label { Ok(this.desk.label().to_vec()) } else { fs.extended_attribute(node, &name) }
            });
        });
    }

    fn listxattr(&self, request: &Request, node: INodeNo, capacity: u32, reply: ReplyXattr) {
        let node = NodeId(node.0);
        let reply = Buffered { reply, capacity };
        self.serve(Call::frequent("listxattr", self.sender(request)), Subject::Node(node), reply, |fs| {
            fs.extended_attribute_names(node)
        });
    }

    fn removexattr(&self, request: &Request, node: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let node = NodeId(node.0);
        self.serve(Call::changing("removexattr", self.sender(request)), Subject::Node(node), reply, |fs| {
            fs.remove_extended_attribute(node, name)
        });
    }

    fn access(&self, request: &Request, node: INodeNo, mask: AccessFlags, reply: ReplyEmpty) {
        if desk::is_desks(node) {
            return reply.ok();
        }
        let node = NodeId(node.0);
        let access = Access::from_bits_truncate(mask.bits() as _);
        self.serve(Call::frequent("access", self.sender(request)), Subject::Node(node), reply, |fs| {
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
        self.serve(
            Call::frequent("getlk", self.sender(request)),
            Subject::Handle(wanted.handle),
            reply,
            |fs| {
                let blocker = fs.blocking_lock(NodeId(node.0), &wanted)?;
                Ok(blocker.unwrap_or_else(|| wanted.unlocked()))
            },
        );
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
        self.set_lock(Call::new("setlk", self.sender(request)), request, node, lock, waits, reply);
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
        self.set_lock(Call::new("flock", self.sender(request)), request, node, lock, waits, reply);
    }
}
