//! Wires the filesystem, the room and the control socket together.

mod answer;
mod asker;
mod board;
mod commit_question;
mod commits;
mod control;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod gates;
mod gc;
mod guard;
mod guest;
mod home;
mod pause;
mod question;
mod record;
mod resolve;
mod seats;
mod sharing;
mod trace;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crossbeam_channel::{Receiver, Select};
use mountd::{Filesystem, MountOptions, Notice};
use parking_lot::Mutex;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

pub use self::guest::Joining;
use self::record::Record;
pub use self::trace::start_logging;
use crate::failure::{Failure, Result};
use crate::places::branch::BranchReader;
use crate::places::{Label, heads};
use crate::room::{Guards, Room};
use crate::syntax::Languages;

/// A lease is given in whole seconds.
const LEASE_CHECK: Duration = Duration::from_secs(1);

pub struct Settings {
    pub lease: Duration,
    pub allow_other: bool,
    pub portable: bool,
    pub imitated: Option<mountd::Backend>,
    pub trusts_gates: bool,
    pub vendors: Vec<mountd::Vendor>,
    /// In bytes.
    pub history_limit: u64,
    /// `None` leaves it as the room remembers it.
    pub guard: Option<bool>,
}

struct Daemon {
    label: Label,
    settings: Settings,
    files: Filesystem,
    room: Mutex<Room>,
    branch: BranchReader,
    /// Held while losses are reckoned, so that no older result follows a newer one.
    reckoning: Mutex<()>,
    gates: gates::Gates,
    seats: seats::Seats,
    hosting: home::Hosting,
    guest: OnceLock<Arc<guest::Guest>>,
    /// A copy of the room's, for the filesystem, which must never wait for that.
    guards: Mutex<Guards>,
    is_mounted: AtomicBool,
    ended: Notify,
}

/// Serves the room until it is unmounted or the process is told to end.
pub async fn run(
    mut label: Label,
    settings: Settings,
    joining: Option<Joining>,
    on_mounted: impl FnOnce(&Label) -> Result<()>,
) -> Result<()> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    label.needs_seats |= settings.imitated.is_some();
    label.is_guest = joining.is_some() || matches!(Record::load(&label.state)?, Some(Record::Guest(_)));
    let (daemon, notices) = Daemon::open(label, settings)?;
    let listener = control::listen(&daemon.label.state)?;
    let fed = daemon.clone();
    std::thread::Builder::new().name("room".into()).spawn(move || fed.feed_room(&notices))?;
    let tidied = daemon.clone();
    std::thread::Builder::new().name("seats".into()).spawn(move || tidied.end_seats_of_killed_programs())?;
    let trimmed = daemon.clone();
    std::thread::Builder::new().name("gc".into()).spawn(move || trimmed.keep_within_limit())?;
    let arriving = daemon.clone();
    tokio::select! {
        arrived = tokio::task::spawn_blocking(move || arriving.arrive(joining)) => arrived.map_err(Failure::internal)??,
        Some(()) = async { tokio::select! { it = interrupt.recv() => it, it = terminate.recv() => it } } => {
            return Err(Failure::new("interrupted", "The same command goes on from here.").with_exit_code(130));
        }
    }
    daemon.mount()?;
    if let Err(failure) = daemon.resume_seats() {
        tracing::error!("the seats of the last mount are not back: {failure}");
    }
    daemon.resume_board();
    let served = daemon.resume_ties().and_then(|()| on_mounted(&daemon.label));
    if served.is_ok() {
        tokio::select! {
            () = control::serve(listener, daemon.clone()) => {}
            () = daemon.ended.notified() => {}
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    }
    // Each step is taken even if one before it has failed.
    let resumed = daemon.resume_all();
    let unmounted = daemon.unmount();
    let closed = daemon.files.close();
    let leaving = daemon.clone();
    // It waits on a runtime of its own, which no thread of this one may.
    let _ = tokio::task::spawn_blocking(move || leaving.suspend_ties()).await;
    let logged = daemon.room.lock().close();
    let result = served.and(resumed).and(unmounted).and(closed.map_err(Failure::from)).and(logged);
    let state = &daemon.label.state;
    if state.exists() {
        return result;
    }
    result.map_err(|failure| failure.within(format!("the state folder {} was deleted", state.display())))
}

impl Daemon {
    /// Opens the stores. The receiver is the room's own, for waiting until it has something to take.
    fn open(label: Label, settings: Settings) -> Result<(Arc<Self>, Receiver<Notice>)> {
        let (sender, notices) = crossbeam_channel::unbounded();
        let files =
            Filesystem::open_checked(&label.project, &label.state, sender, Languages).map_err(|error| {
                match error {
                    mountd::Error::Io(cause) => Failure::new(
                        format!("cannot open the room's state in {}: {cause}", label.state.display()),
                        "Pass --state with a folder that you may write to.",
                    ),
                    other => other.into(),
                }
            })?;
        let mut room = Room::open(&label.state, files.clone(), notices.clone(), settings.lease)?;
        let branch = BranchReader::new(&label.project);
        room.note_checkout(branch.read(&files))?;
        if settings.guard.is_some() {
            room.set_guard(None, settings.guard)?;
        }
        let guards = room.guards()?;
        let daemon = Self {
            label,
            settings,
            files,
            room: Mutex::new(room),
            branch,
            reckoning: Mutex::new(()),
            gates: gates::Gates::default(),
            seats: seats::Seats::default(),
            hosting: home::Hosting::default(),
            guest: OnceLock::new(),
            guards: Mutex::new(guards),
            is_mounted: AtomicBool::new(false),
            ended: Notify::new(),
        };
        Ok((Arc::new(daemon), notices))
    }

    fn mount_options(&self, label: &Label) -> Result<MountOptions> {
        let mut options = MountOptions::default();
        options.label = serde_json::to_vec(label)?;
        options.imitated = self.settings.imitated;
        options.allow_other = self.settings.allow_other;
        options.portable = self.settings.portable;
        options.vendors = Some(self.settings.vendors.clone());
        Ok(options)
    }

    fn mount(self: &Arc<Self>) -> Result<()> {
        let options = self.mount_options(&self.label)?;
        self.files.set_git_guard(Arc::new(guard::Guard(Arc::downgrade(self))));
        let daemon = self.clone();
        let on_end = move || {
            // Somebody else has unmounted it.
            if daemon.is_mounted.swap(false, Ordering::SeqCst) {
                daemon.ended.notify_one();
            }
        };
        // Beforehand, since the mount may end before the call returns.
        self.is_mounted.store(true, Ordering::SeqCst);
        Ok(self.files.mount(&self.label.mountpoint, options, on_end)?)
    }

    fn feed_room(&self, notices: &Receiver<Notice>) {
        // Notices are only taken with the room locked, so that a request finds none under way.
        let mut waiting = Select::new();
        waiting.recv(notices);
        loop {
            let is_quiet = waiting.ready_timeout(LEASE_CHECK).is_err();
            let mut room = self.room.lock();
            let result = if is_quiet { room.expire_claims() } else { room.catch_up() };
            if let Err(failure) = result {
                tracing::error!("the room's log is behind: {failure}");
            }
        }
    }

    fn reckon_losses(&self) -> Result<()> {
        let _alone = self.reckoning.lock();
        heads::reckon_losses(&self.files, &self.label.project)
    }

    /// At most once: afterwards the mountpoint may be another daemon's.
    fn unmount(&self) -> Result<()> {
        if let Err(failure) = self.end_all_seats() {
            tracing::error!("a seat is left behind: {failure}");
        }
        if self.is_mounted.swap(false, Ordering::SeqCst) {
            self.files
                .unmount(&self.label.mountpoint)
                .inspect_err(|_| self.is_mounted.store(true, Ordering::SeqCst))?;
        }
        Ok(())
    }
}
