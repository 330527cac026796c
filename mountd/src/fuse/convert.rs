//! Between the types of `fuser` and those of the filesystem.

use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use fuser::{FileAttr, FileHandle, FileType, FopenFlags, INodeNo, Owner, TimeOrNow};
use rustix::fs::{Mode, OFlags, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT};

use crate::fs::{
    Account, Attributes, Found, HandleId, Link, Lock, LockKind, LockMode, LockOwner, NodeId, Opened, Pages,
};

const NANOS_PER_SECOND: i128 = 1_000_000_000;

pub fn account(owner: Owner) -> Account {
    Account { user: owner.uid, group: owner.gid }
}

pub fn mode(mode: u32) -> Mode {
    Mode::from_raw_mode(mode as _)
}

pub fn link(parent: INodeNo, name: &OsStr) -> Link {
    Link::new(NodeId(parent.0), name)
}

pub fn oflags(flags: i32) -> OFlags {
    OFlags::from_bits_retain(flags as u32)
}

pub fn file_attr(Attributes { number, file, content, size, links, .. }: &Attributes) -> FileAttr {
    let changed = time(file.ctime(), file.ctime_nsec()).max(time(content.ctime(), content.ctime_nsec()));
    FileAttr {
        ino: INodeNo(*number),
        size: *size,
        blocks: content.blocks(),
        atime: time(content.atime(), content.atime_nsec()),
        mtime: time(content.mtime(), content.mtime_nsec()),
        ctime: changed,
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

/// `None` if neither time is to be set.
pub fn timestamps(accessed: Option<TimeOrNow>, modified: Option<TimeOrNow>) -> Option<Timestamps> {
    if accessed.is_none() && modified.is_none() {
        return None;
    }
    Some(Timestamps { last_access: timespec(accessed), last_modification: timespec(modified) })
}

fn timespec(time: Option<TimeOrNow>) -> Timespec {
    let time = match time {
        None => return Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
        Some(TimeOrNow::Now) => return Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
        Some(TimeOrNow::SpecificTime(time)) => time,
    };
    let nanos = match time.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    };
    Timespec {
        tv_sec: nanos.div_euclid(NANOS_PER_SECOND) as i64,
        tv_nsec: nanos.rem_euclid(NANOS_PER_SECOND) as _,
    }
}

pub fn open_flags(opened: &Opened) -> FopenFlags {
    let pages = match opened.pages {
        Pages::Keep => FopenFlags::FOPEN_KEEP_CACHE,
        Pages::Drop => FopenFlags::empty(),
        Pages::Bypass => FopenFlags::FOPEN_DIRECT_IO,
    };
    pages | flush_flag(opened)
}

pub fn flush_flag(opened: &Opened) -> FopenFlags {
    if opened.needs_flush { FopenFlags::empty() } else { FopenFlags::FOPEN_NOFLUSH }
}

pub fn record_lock(
    handle: FileHandle,
    owner: fuser::LockOwner,
    range: RangeInclusive<u64>,
    lock_type: i32,
    pid: u32,
) -> Lock {
    Lock {
        kind: LockKind::Record,
        owner: LockOwner(owner.0),
        handle: HandleId(handle.0),
        pid,
        mode: lock_mode(lock_type),
        range,
    }
}

fn lock_mode(lock_type: i32) -> LockMode {
    match lock_type as _ {
        libc::F_RDLCK => LockMode::Shared,
        libc::F_WRLCK => LockMode::Exclusive,
        _ => LockMode::Unlocked,
    }
}

pub fn lock_type(mode: LockMode) -> i32 {
    match mode {
        LockMode::Shared => libc::F_RDLCK as _,
        LockMode::Exclusive => libc::F_WRLCK as _,
        LockMode::Unlocked => libc::F_UNLCK as _,
    }
}
