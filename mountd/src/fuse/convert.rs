//! Between the types of `fuser` and those of the filesystem.

use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use fuser::{Errno, FileAttr, FileHandle, FileType, FopenFlags, INodeNo, LockOwner, Request, TimeOrNow};
use rustix::fs::{OFlags, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT};

use crate::error::Error;
use crate::fs::{Attributes, Caching, Found, HandleId, Link, Lock, LockMode, NodeId, Opened, Thread};

/// An error that an errno cannot explain is logged here, once.
pub fn errno(error: Error) -> Errno {
    if !matches!(&error, Error::Io(cause) if cause.raw_os_error().is_some()) {
        tracing::error!("{error}");
    }
    Errno::from_i32(error.errno().raw_os_error())
}

pub fn thread(request: &Request) -> Thread {
    Thread(request.pid())
}

pub fn link(parent: INodeNo, name: &OsStr) -> Link {
    Link::new(NodeId(parent.0), name)
}

pub fn oflags(flags: i32) -> OFlags {
    OFlags::from_bits_truncate(flags as u32)
}

pub fn file_attr(Attributes { number, file, content, size, links, .. }: &Attributes) -> FileAttr {
    let changed = (file.ctime(), file.ctime_nsec()).max((content.ctime(), content.ctime_nsec()));
    FileAttr {
        ino: INodeNo(*number),
        size: *size,
        blocks: content.blocks(),
        atime: time(content.atime(), content.atime_nsec()),
        mtime: time(content.mtime(), content.mtime_nsec()),
        ctime: time(changed.0, changed.1),
        kind: file_type(rustix::fs::FileType::from_raw_mode(file.mode() as _)),
        perm: (file.mode() & 0o7777) as u16,
        nlink: *links as u32,
        uid: file.uid(),
        gid: file.gid(),
        rdev: file.rdev() as u32,
        blksize: file.blksize() as u32,
        ..ABSENT
    }
}

/// A lookup reply with node 0 lets the kernel remember that a name does not exist.
pub const ABSENT: FileAttr = FileAttr {
    ino: INodeNo(0),
    size: 0,
    blocks: 0,
    atime: UNIX_EPOCH,
    mtime: UNIX_EPOCH,
    ctime: UNIX_EPOCH,
    crtime: UNIX_EPOCH,
    kind: FileType::RegularFile,
    perm: 0,
    nlink: 0,
    uid: 0,
    gid: 0,
    rdev: 0,
    blksize: 0,
    flags: 0,
};

/// The attributes of a lookup reply, and their life. `fuser` sends one number as both node id and
/// inode number, so a stand-in's attributes must not be kept: GETATTR then corrects the number.
pub fn entry(found: &Found) -> (FileAttr, Duration) {
    let life = if found.node.0 == found.attributes.number { found.attributes.life } else { Duration::ZERO };
    (FileAttr { ino: INodeNo(found.node.0), ..file_attr(&found.attributes) }, life)
}

pub fn file_type(kind: rustix::fs::FileType) -> FileType {
    use rustix::fs::FileType as Disk;
    match kind {
        Disk::Directory => FileType::Directory,
        Disk::Symlink => FileType::Symlink,
        Disk::Fifo => FileType::NamedPipe,
        Disk::Socket => FileType::Socket,
        Disk::CharacterDevice => FileType::CharDevice,
        Disk::BlockDevice => FileType::BlockDevice,
        Disk::RegularFile | Disk::Unknown => FileType::RegularFile,
    }
}

fn time(seconds: i64, nanos: i64) -> SystemTime {
    let whole = Duration::from_secs(seconds.unsigned_abs());
    let time = if seconds < 0 { UNIX_EPOCH.checked_sub(whole) } else { UNIX_EPOCH.checked_add(whole) };
    time.and_then(|time| time.checked_add(Duration::from_nanos(nanos as u64))).unwrap_or(UNIX_EPOCH)
}

pub fn timestamps(accessed: Option<TimeOrNow>, modified: Option<TimeOrNow>) -> Option<Timestamps> {
    let spec = |time: Option<TimeOrNow>| match time {
        None => Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
        Some(TimeOrNow::Now) => Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
        Some(TimeOrNow::SpecificTime(time)) => {
            let nanos = time
                .duration_since(UNIX_EPOCH)
                .map_or_else(|early| -(early.duration().as_nanos() as i128), |late| late.as_nanos() as i128);
            Timespec {
                tv_sec: nanos.div_euclid(1_000_000_000) as i64,
                tv_nsec: nanos.rem_euclid(1_000_000_000) as _,
            }
        }
    };
    accessed
        .or(modified)
        .map(|_| Timestamps { last_access: spec(accessed), last_modification: spec(modified) })
}

pub fn open_flags(opened: &Opened) -> FopenFlags {
    let caching = match opened.caching {
        Caching::Keep => FopenFlags::FOPEN_KEEP_CACHE,
        Caching::Drop => FopenFlags::empty(),
        Caching::Bypass => FopenFlags::FOPEN_DIRECT_IO,
    };
    caching | flush_flag(opened)
}

pub fn flush_flag(opened: &Opened) -> FopenFlags {
    if opened.needs_flush { FopenFlags::empty() } else { FopenFlags::FOPEN_NOFLUSH }
}

pub fn record_lock(handle: FileHandle, owner: LockOwner, start: u64, end: u64, kind: i32, pid: u32) -> Lock {
    let mode = lock_mode(kind);
    Lock { is_flock: false, owner: owner.0, handle: HandleId(handle.0), pid, mode, range: start..=end }
}

fn lock_mode(kind: i32) -> LockMode {
    match kind as _ {
        libc::F_RDLCK => LockMode::Shared,
        libc::F_WRLCK => LockMode::Exclusive,
        _ => LockMode::Unlocked,
    }
}

pub fn lock_kind(mode: LockMode) -> i32 {
    match mode {
        LockMode::Shared => libc::F_RDLCK as _,
        LockMode::Exclusive => libc::F_WRLCK as _,
        LockMode::Unlocked => libc::F_UNLCK as _,
    }
}
