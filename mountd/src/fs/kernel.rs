//! Tells the kernel, and through it file watchers, what has changed.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use fuser::{INodeNo, Notifier};
use rustix::fs::{AtFlags, Mode, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT};

use super::ids::NodeId;
use crate::folder::Entry;
use crate::identity::Thread;

/// Bounds the memory of a burst. Past this many, watchers hear only of the writes themselves.
const MOST_WAITING_TOUCHES: usize = 10_000;
/// Watchers hear of a burst of saves once it pauses this long, so that telling them does not slow it down.
/// One that heard of the write may have read the old text, and chokidar then drops all news of the file for 50 ms.
const BURST_GAP: Duration = Duration::from_millis(60);
/// Watchers hear of a burst that never pauses this often.
const LONGEST_BURST: Duration = Duration::from_secs(2);

/// Does nothing until the filesystem is mounted, nor where the kernel takes no notifications.
#[derive(Default)]
pub struct Kernel {
    connection: Option<Connection>,
}

struct Connection {
    notifier: Notifier,
    touches: Sender<PathBuf>,
    toucher: Thread,
    is_attached: Arc<AtomicBool>,
}

/// `None` once the mount has ended.
fn next_burst(paths: &Receiver<PathBuf>) -> Option<BTreeSet<PathBuf>> {
    let mut burst = BTreeSet::from([paths.recv().ok()?]);
    let start = Instant::now();
    // A file that is saved over and over is no burst: its watchers must keep hearing of it.
    let mut known = 0;
    while burst.len() > known && start.elapsed() < LONGEST_BURST {
        known = burst.len();
        std::thread::sleep(BURST_GAP);
        burst.extend(paths.try_iter());
    }
    Some(burst)
}

/// A folder on the way may have become a symbolic link that leads out of the mount. The mountpoint
/// is opened each time, since a descriptor that stayed open would keep the mount busy.
fn touch_below(mountpoint: &Path, path: &Path, times: &Timestamps) -> io::Result<()> {
    let top = rustix::fs::open(mountpoint, crate::platform::TO_SEARCH, Mode::empty())?;
    let at = Entry::below(&top.into(), path)?;
    Ok(rustix::fs::utimensat(at.dir, at.name, times, AtFlags::SYMLINK_NOFOLLOW)?)
}

fn touch_until_unmounted(mountpoint: &Path, paths: &Receiver<PathBuf>, is_attached: &AtomicBool) {
    let times = Timestamps {
        last_access: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
        last_modification: Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
    };
    while let Some(burst) = next_burst(paths) {
        for path in burst {
            if is_attached.load(Ordering::Relaxed) {
                // The file may be gone by now, and then there is nothing to tell.
                let _ = touch_below(mountpoint, &path, &times);
            }
        }
    }
}

impl Kernel {
    pub fn connect(notifier: Notifier, mountpoint: &Path) -> io::Result<Self> {
        let (touches, paths) = crossbeam_channel::bounded(MOST_WAITING_TOUCHES);
        let (started, toucher) = crossbeam_channel::bounded(1);
        let is_attached = Arc::new(AtomicBool::new(true));
        let may_touch = is_attached.clone();
        let mountpoint = mountpoint.to_owned();
        std::thread::Builder::new().name("toucher".into()).spawn(move || {
            let _ = started.send(crate::platform::isolate_thread().map(Thread));
            touch_until_unmounted(&mountpoint, &paths, &may_touch);
        })?;
        let toucher = toucher.recv().map_err(io::Error::other)??;
        Ok(Self { connection: Some(Connection { notifier, touches, toucher, is_attached }) })
    }

    pub fn notifier(&self) -> Option<Notifier> {
        self.connection.as_ref().map(|connection| connection.notifier.clone())
    }

    /// Takes no lock in the kernel, so it is safe while a request is being answered. The kernel
    /// drops the node's pages by itself when it then finds a new size or time.
    pub fn forget_attributes(&self, node: NodeId) {
        if let Some(connection) = &self.connection {
            // It fails only for a node that the kernel has forgotten.
            let _ = connection.notifier.inval_inode(INodeNo(node.0), -1, 0);
        }
    }

    /// Makes watchers look again. They hear of a write before it is saved, and only a call through
    /// the mount can tell them anything, so a thread makes one that the filesystem then ignores.
    pub fn touch(&self, path: &Path) {
        if let Some(connection) = &self.connection {
            let _ = connection.touches.try_send(path.into());
        }
    }

    /// Once the mount is detached, a touch would reach whatever lies below it.
    pub fn stop_touching(&self) {
        if let Some(connection) = &self.connection {
            connection.is_attached.store(false, Ordering::Relaxed);
        }
    }

    pub fn is_toucher(&self, thread: Thread) -> bool {
        self.connection.as_ref().is_some_and(|connection| connection.toucher == thread)
    }
}
