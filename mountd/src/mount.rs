//! Attaching the filesystem to the kernel, and detaching it.

use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use fuser::{Config, MountOption, Session};
use parking_lot::Mutex;
use rustix::mount::UnmountFlags;
use rustix::process::{Resource, Rlimit};

use crate::clock::Moment;
use crate::error::{Error, Result};
use crate::fs::{Fs, Kernel, LABEL_ATTRIBUTE};
use crate::fuse::Adapter;

const TICK: Duration = Duration::from_millis(100);
/// Lets the echoes of a burst of writes gather, so that they are reviewed together.
const PAUSE_AFTER_EVENTS: Duration = Duration::from_millis(10);

pub fn mount(
    fs: &Arc<Mutex<Fs>>,
    mountpoint: &Path,
    label: Vec<u8>,
    on_end: impl FnOnce() + Send + 'static,
) -> Result<()> {
    // The kernel has applied the caller's umask to every mode that it passes on.
    rustix::process::umask(rustix::fs::Mode::empty());
    // Each open file in the mount is an open file here.
    let most = rustix::process::getrlimit(Resource::Nofile).maximum;
    rustix::process::setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most })?;

    let mut config = Config::default();
    config.mount_options =
        vec![MountOption::FSName("agentroom".into()), MountOption::Subtype("agentroom".into())];
    let session = Session::new(Adapter(fs.clone()), mountpoint, &config).map_err(Error::Fuse)?;
    let kernel = Kernel::connect(session.notifier(), mountpoint).map_err(Error::Fuse)?;
    {
        let mut fs = fs.lock();
        (fs.kernel, fs.label) = (kernel, label);
    }
    let kept = Arc::downgrade(fs);
    thread::Builder::new().name("housekeeping".into()).spawn(move || keep_house(&kept))?;
    thread::Builder::new().name("fuse".into()).spawn(|| {
        if let Err(error) = session.run() {
            tracing::error!("the connection to the kernel failed: {error}");
        }
        on_end();
    })?;
    Ok(())
}

fn keep_house(fs: &Weak<Mutex<Fs>>) {
    let mut last_tick = Moment::now();
    while let Some(fs) = fs.upgrade() {
        let (inotify, notifier, launches) = {
            let fs = fs.lock();
            (fs.watches.inotify.clone(), fs.kernel.notifier(), fs.workspace.history.roster.processes())
        };
        let Some(notifier) = notifier else { return };
        let events = inotify.wait(TICK);
        let (now, was_busy) = (Moment::now(), !events.is_empty());
        let stale = fs.lock().review(events);
        stale.send(&notifier);
        if now.since(last_tick) >= TICK {
            last_tick = now;
            // Reading /proc can wait for a process that waits for the filesystem, so it is not held.
            let ended: Vec<_> = launches.into_iter().filter(|process| !process.is_running()).collect();
            let mut fs = fs.lock();
            let result = fs.tick(now).and(ended.into_iter().try_for_each(|process| fs.end_launch(process)));
            fs.show_saves();
            if let Err(error) = result {
                tracing::error!("{error}");
            }
        }
        if was_busy {
            thread::sleep(PAUSE_AFTER_EVENTS);
        }
    }
}

/// The label of the mount in which `path` lies, or `None` if it lies in none.
///
/// When this returns, the mount has taken every save whose `close()` returned before the call.
/// A mount whose daemon has died gives [`io::ErrorKind::NotConnected`].
pub fn label(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match xattr::get_deref(path, LABEL_ATTRIBUTE) {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(None),
        Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {
            Err(io::ErrorKind::NotConnected.into())
        }
        other => other,
    }
}

/// Removes a FUSE mount, alive or dead, even if processes still stand in it.
pub fn detach(mountpoint: &Path) -> io::Result<()> {
    match rustix::mount::unmount(mountpoint, UnmountFlags::DETACH) {
        Err(rustix::io::Errno::PERM) => {
            let output = Command::new("fusermount3").args(["-u", "-z", "--"]).arg(mountpoint).output()?;
            let refusal = || io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned());
            if output.status.success() { Ok(()) } else { Err(refusal()) }
        }
        other => Ok(other?),
    }
}
