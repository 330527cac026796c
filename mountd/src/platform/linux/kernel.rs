//! Linux: what FUSE offers there, and inotify.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use fuser::{InitFlags, KernelConfig};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::disk::{Pinned, proc_path};
use crate::platform::Happening;

/// The kernel takes notifications, and repeats an open that failed with `ESTALE`.
pub const HAS_RICH_KERNEL: bool = true;

/// Whether a request says which process has made it.
pub const NAMES_CALLERS: bool = true;

pub const MOUNT_OPTIONS: &[&str] = &[];

pub const WANTED: InitFlags = InitFlags::FUSE_ATOMIC_O_TRUNC
    .union(InitFlags::FUSE_POSIX_LOCKS)
    .union(InitFlags::FUSE_FLOCK_LOCKS)
    .union(InitFlags::FUSE_AUTO_INVAL_DATA)
    .union(InitFlags::FUSE_PARALLEL_DIROPS)
    .union(InitFlags::FUSE_CACHE_SYMLINKS)
    .union(InitFlags::FUSE_DIRECT_IO_ALLOW_MMAP);

const NAME_EVENTS: WatchFlags = WatchFlags::CREATE.union(WatchFlags::DELETE).union(WatchFlags::MOVE);

/// Asks for what depends on the user and the disk. Returns whether files can pass through.
pub fn negotiate(config: &mut KernelConfig, root: &File, allow_other: bool) -> bool {
    // The disk below clears set-id bits, which spares a request before every write. It would not
    // for another user's write that root carries out.
    if !allow_other {
        let _ = config.add_capabilities(InitFlags::FUSE_HANDLE_KILLPRIV_V2);
    }
    rustix::process::geteuid().is_root()
        && config.add_capabilities(InitFlags::FUSE_PASSTHROUGH).is_ok()
        && config.set_max_stack_depth(passthrough_depth(root)).is_ok()
}

/// How many filesystems a mount stacks if it passes through to this one. The kernel allows two.
fn passthrough_depth(root: &File) -> u32 {
    1 + u32::from(rustix::fs::fstatfs(root).is_ok_and(|disk| disk.f_type == libc::OVERLAYFS_SUPER_MAGIC))
}

/// Closes all descriptors for this thread alone, and returns its id.
///
/// A thread that waits for its own mount must not share the descriptor of `/dev/fuse`: after
/// `kill -9` it would keep the connection open, and wait for ever for an answer.
#[allow(unsafe_code)]
pub fn isolate_thread() -> io::Result<u32> {
    // SAFETY: UNSHARE first gives this thread a table of its own, so no other thread's descriptor
    // is closed, and this thread neither owns nor later uses any.
    match unsafe { libc::syscall(libc::SYS_close_range, 0, libc::c_uint::MAX, libc::CLOSE_RANGE_UNSHARE) } {
        0 => Ok(rustix::thread::gettid().as_raw_pid().cast_unsigned()),
        _ => Err(io::Error::last_os_error()),
    }
}

pub struct FolderWatcher(OwnedFd);

impl FolderWatcher {
    pub fn new() -> io::Result<Self> {
        Ok(Self(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?))
    }

    /// `None` if the system has no watch left.
    pub fn add(&self, folder: &Pinned) -> Option<i32> {
        let events = NAME_EVENTS | WatchFlags::MODIFY | WatchFlags::ATTRIB | WatchFlags::EXCL_UNLINK;
        inotify::add_watch(&self.0, proc_path(&folder.file), events).ok()
    }

    pub fn remove(&self, watch: i32) {
        // The watch of a deleted folder has ended by itself.
        let _ = inotify::remove_watch(&self.0, watch);
    }

    pub fn wait(&self, longest: Duration, mut take: impl FnMut(Happening)) {
        let _ = poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Timespec::try_from(longest).ok().as_ref());
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = inotify::Reader::new(&self.0, &mut buffer);
        while let Ok(event) = reader.next() {
            if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                take(Happening::Overflow);
            } else if let Some(name) = event.file_name() {
                let changes_list = event.events().bits() & NAME_EVENTS.bits() != 0;
                let is_gone = event.events().intersects(ReadFlags::DELETE | ReadFlags::MOVED_FROM);
                take(Happening::Changed {
                    is_gone,
                    watch: event.wd(),
                    name: OsStr::from_bytes(name.to_bytes()),
                    changes_list,
                });
            }
        }
    }
}
