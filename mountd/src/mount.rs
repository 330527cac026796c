//! Attaching the filesystem to the kernel, and detaching it.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;

use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use fuser::{Config, MountOption, Session, SessionACL};
use parking_lot::Mutex;

use rustix::process::{Resource, Rlimit};

use crate::clock::Moment;
use crate::error::{Error, Result};
use crate::fs::{Events, Fs, Kernel, LABEL_ATTRIBUTE};
use crate::fuse::{Adapter, Linger};
use crate::platform;

const COMPLAINT_INTERVAL: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_millis(100);
/// Lets the echoes of a burst of writes gather, so that they are reviewed together.
const PAUSE_AFTER_EVENTS: Duration = Duration::from_millis(10);

/// How a project is served.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MountOptions {
    /// What [`label`] returns for any path in the mount.
    pub label: Vec<u8>,
    /// Lets other users in, and has the kernel check permissions.
    pub allow_other: bool,
    /// Does without notifications and the retry of an open, as macOS always must.
    pub portable: bool,
}

pub fn mount(
    fs: &Arc<Mutex<Fs>>,
    mountpoint: &Path,
    MountOptions { label, allow_other, portable }: MountOptions,
    on_end: impl FnOnce() + Send + 'static,
) -> Result<()> {
    // The kernel has applied the caller's umask to every mode that it passes on.
    rustix::process::umask(rustix::fs::Mode::empty());
    // Each open file in the mount is an open file here.
    let most = rustix::process::getrlimit(Resource::Nofile).maximum;
    rustix::process::setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most })?;

    let is_portable = portable || !platform::HAS_RICH_KERNEL;
    fs.lock().prepare(is_portable);
    fs.lock().workspace.add_mountpoint(mountpoint)?;
    let mut config = Config::default();
    config.mount_options =
        vec![MountOption::FSName("agentroom".into()), MountOption::Subtype("agentroom".into())];
    if allow_other {
        config.acl = SessionACL::All;
        config.mount_options.push(MountOption::DefaultPermissions);
    }
    let linger = Arc::new(Linger::default());
    let session =
        Session::new(Adapter { fs: fs.clone(), allow_other, linger: linger.clone() }, mountpoint, &config)
            .map_err(Error::Fuse)?;
    if !is_portable && thread::available_parallelism().is_ok_and(|cores| cores.get() > 1) {
        let _ = linger.device.set(session.as_fd().try_clone_to_owned()?);
    }
    let kernel = if is_portable {
        Kernel::default()
    } else {
        Kernel::connect(session.notifier(), mountpoint).map_err(Error::Fuse)?
    };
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
    let (mut last_tick, mut last_complaint) = (Moment::now(), None);
    while let Some(fs) = fs.upgrade() {
        let (watcher, notifier, launches) = {
            let fs = fs.lock();
            if fs.is_closed {
                return;
            }
            (fs.watches.watcher.clone(), fs.kernel.notifier(), fs.workspace.roster().processes())
        };
        let events = Events::wait(&watcher, TICK);
        let (now, was_busy) = (Moment::now(), !events.is_empty());
        let stale = fs.lock().review(events);
        if let Some(notifier) = &notifier {
            stale.send(notifier);
        }
        if now.since(last_tick) >= TICK {
            last_tick = now;
            // Looking a process up can wait for one that waits for the filesystem, so it is not held.
            let ended: Vec<_> = launches.into_iter().filter(|process| !process.is_running()).collect();
            let mut fs = fs.lock();
            let result = fs.tick(now).and(ended.into_iter().try_for_each(|process| fs.end_launch(process)));
            fs.show_saves();
            // What fails is tried again at every tick, and the log may be on the disk that is full.
            if let Err(error) = result
                && last_complaint.is_none_or(|then| now.since(then) > COMPLAINT_INTERVAL)
            {
                last_complaint = Some(now);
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
        Err(error) if platform::is_dead_mount_error(&error) => Err(io::ErrorKind::NotConnected.into()),
        other => other,
    }
}
