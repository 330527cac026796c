//! macOS: neither macFUSE's FSKit backend nor NFS takes notifications at once. Nothing is cached
//! that would need one, so no folder is watched either.

use std::fs::File;
use std::io;
use std::time::Duration;

use fuser::{InitFlags, KernelConfig};

use super::disk::Pinned;
use crate::platform::Happening;

pub const HAS_RICH_KERNEL: bool = false;

/// Whether a request says which process has made it.
pub const NAMES_CALLERS: bool = false;

/// An NFS client would keep a file's size for a second after a teammate's save.
pub const MOUNT_OPTIONS: &[&str] = if cfg!(feature = "macos-nfs") { &["actimeo=0"] } else { &[] };

pub const WANTED: InitFlags = InitFlags::FUSE_ATOMIC_O_TRUNC
    .union(InitFlags::FUSE_POSIX_LOCKS)
    .union(InitFlags::FUSE_FLOCK_LOCKS)
    .union(InitFlags::FUSE_RENAME_SWAP)
    .union(InitFlags::FUSE_RENAME_EXCL);

/// Tells the kernel if the disk ignores case. No file can pass through.
pub fn negotiate(config: &mut KernelConfig, root: &File, _allow_other: bool) -> bool {
    // SAFETY: the descriptor is open.
    if unsafe { libc::fpathconf(std::os::fd::AsRawFd::as_raw_fd(root), libc::_PC_CASE_SENSITIVE) } == 0 {
        let _ = config.add_capabilities(InitFlags::FUSE_CASE_INSENSITIVE);
    }
    false
}

/// Only a kernel that takes notifications is connected to.
pub fn isolate_thread() -> io::Result<u32> {
    Err(io::ErrorKind::Unsupported.into())
}

pub struct FolderWatcher;

impl FolderWatcher {
    pub fn new() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn add(&self, _: &Pinned) -> Option<i32> {
        None
    }

    pub fn remove(&self, _: i32) {}

    pub fn wait(&self, longest: Duration, _: impl FnMut(Happening)) {
        std::thread::sleep(longest);
    }
}
