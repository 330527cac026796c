//! Attaching the filesystem to the kernel, and detaching it.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use fuser::{Config, MountOption, Session, SessionACL};
use parking_lot::Mutex;
use rustix::process::{Resource, Rlimit};

use crate::error::{Error, Result};
use crate::fs::{Cached, Caching, DoorId, Events, Fs, Kernel, MAIN, Setup, Uncached};
use crate::fuse::{Adapter, Backend, Desk, Linger, save_due_aside};
use crate::identity::{ByProcess, Vendor};
use crate::platform;

/// What fails is tried again at every tick, and the log may be on the disk that is full.
const COMPLAINT_INTERVAL: Duration = Duration::from_secs(10);
/// Well below the shortest wait that a tick ends, which is half a second.
const TICK: Duration = Duration::from_millis(100);
/// Lets the echoes of a burst of writes gather, so that they are reviewed together.
const PAUSE_AFTER_EVENTS: Duration = Duration::from_millis(10);

/// How a project is served.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MountOptions {
    /// What [`label`](crate::label) returns for any path in the mount.
    pub label: Vec<u8>,
    /// Lets other users in, and has the kernel check permissions.
    pub allow_other: bool,
    /// Does without notifications and the retry of an open, as macOS always must.
    pub portable: bool,
    /// The CLIs that become agents by themselves. `None` stands for Claude Code, Codex, Gemini CLI
    /// and opencode.
    pub vendors: Option<Vec<Vendor>>,
    /// For tests on Linux.
    #[doc(hidden)]
    pub imitated: Option<Backend>,
}

pub fn mount(
    fs: &Arc<Mutex<Fs>>,
    mountpoint: &Path,
    options: MountOptions,
    on_end: impl FnOnce() + Send + 'static,
) -> Result<()> {
    prepare_process()?;
    let is_rich = platform::HAS_RICH_KERNEL && !options.portable && options.imitated.is_none();
    let caching: &dyn Caching = if is_rich { &Cached } else { &Uncached };
    let vendors = options.vendors.clone().unwrap_or_else(Vendor::defaults);
    let identity = Box::new(ByProcess::new(vendors.clone()));
    fs.lock().set_up(Setup { caching, identity, vendors, mountpoint: mountpoint.into() });
    fs.lock().with_workspace(|workspace| workspace.add_mountpoint(mountpoint))?;

    let connect = |session: &Session<Adapter>, linger: &Linger| {
        if caching.keeps_anything() {
            fs.lock().connect(Kernel::connect(session.notifier(), mountpoint)?);
            // On one core, polling would only keep the program from making its next request.
            if thread::available_parallelism().is_ok_and(|cores| cores.get() > 1) {
                linger.connect(session.as_fd().try_clone_to_owned()?);
            }
        }
        let kept = Arc::downgrade(fs);
        thread::Builder::new().name("housekeeping".into()).spawn(move || keep_house(&kept)).map(drop)
    };
    attach(fs, MAIN, mountpoint, Desk::new(options.label.clone(), None), &options, connect, on_end)
}

/// Mounts one door of the filesystem. `connect` runs before its first request.
pub fn attach(
    fs: &Arc<Mutex<Fs>>,
    door: DoorId,
    mountpoint: &Path,
    desk: Desk,
    options: &MountOptions,
    connect: impl FnOnce(&Session<Adapter>, &Linger) -> io::Result<()>,
    on_end: impl FnOnce() + Send + 'static,
) -> Result<()> {
    let linger = Arc::new(Linger::default());
    let adapter = Adapter::new(fs.clone(), door, desk, options.allow_other, options.imitated, linger.clone());
    let session = Session::new(adapter, mountpoint, &config(options.allow_other)).map_err(Error::Fuse)?;
    connect(&session, &linger).map_err(Error::Fuse)?;
    // On macOS, only this waits until the mount is there.
    let session = session.spawn().map_err(Error::Fuse)?;
    thread::Builder::new().name("fuse".into()).spawn(|| {
        if let Err(error) = session.join() {
            tracing::error!("the connection to the kernel failed: {error}");
        }
        on_end();
    })?;
    Ok(())
}

fn prepare_process() -> Result<()> {
    // The kernel has applied the caller's umask to every mode that it passes on.
    rustix::process::umask(rustix::fs::Mode::empty());
    platform::release_large_blocks_at_once();
    // Each open file in the mount is an open file here.
    let most = rustix::process::getrlimit(Resource::Nofile).maximum;
    Ok(rustix::process::setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most })?)
}

fn config(allow_other: bool) -> Config {
    let mut config = Config::default();
    config.mount_options =
        vec![MountOption::FSName("agentroom".into()), MountOption::Subtype("agentroom".into())];
    config
        .mount_options
        .extend(platform::MOUNT_OPTIONS.iter().map(|&option| MountOption::CUSTOM(option.into())));
    if allow_other {
        config.acl = SessionACL::All;
        config.mount_options.push(MountOption::DefaultPermissions);
    }
    config
}

/// Does what no request sets off, until the filesystem is closed or dropped.
fn keep_house(fs: &Weak<Mutex<Fs>>) {
    let mut last_tick = Instant::now();
    let mut last_complaint: Option<Instant> = None;
    while let Some(fs) = fs.upgrade() {
        let watcher = fs.lock().watcher();
        let events = Events::wait(&watcher, TICK);
        let was_busy = !events.is_empty();
        if fs.lock().is_closed() {
            return;
        }
        let stale = fs.lock().review(events);
        stale.send();
        if last_tick.elapsed() >= TICK {
            last_tick = Instant::now();
            if let Err(error) = tick(&fs)
                && last_complaint.is_none_or(|then| then.elapsed() > COMPLAINT_INTERVAL)
            {
                last_complaint = Some(last_tick);
                tracing::error!("{error}");
            }
        }
        if was_busy {
            thread::sleep(PAUSE_AFTER_EVENTS);
        }
    }
}

fn tick(shared: &Arc<Mutex<Fs>>) -> Result<()> {
    let mut ended = shared.lock().launches();
    // Looking a process up can wait for one that waits for the filesystem, so that is not held.
    ended.retain(|process| !process.is_running());
    let mut fs = shared.lock();
    if fs.is_closed() {
        return Ok(());
    }
    let slow_saves = fs.begin_slow_due_saves();
    let ticked = fs.tick();
    let result = ticked.and(ended.into_iter().try_for_each(|process| fs.end_launch(process)));
    drop(fs);
    for (draft, slow) in slow_saves {
        save_due_aside(shared, draft, slow);
    }
    result
}
