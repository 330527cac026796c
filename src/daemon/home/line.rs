//! Keeps the home's connection, and appends what has changed to the log.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use mountd::Position;

use super::Home;
use crate::edits::git::mirror::Mirror;
use crate::failure::{Failure, Result};
use crate::link::{Broker, Log, Server};
use crate::protocol::machines::GitHead;

/// What has waited for the steps of a save is looked at this often.
const TICK: Duration = Duration::from_millis(50);
const RETRY: Duration = Duration::from_millis(500);
const FIRST_CONNECTION: Duration = Duration::from_secs(5);
/// Every guest asks once a second, and each reading runs git.
const HEAD_LIFE: Duration = Duration::from_millis(900);

/// The last update that the broker has taken, and its number for that. `None` before the first epoch.
pub type Told = Option<(Position, u64)>;
pub type HeadCache = Option<(Instant, Option<GitHead>)>;

impl Home {
    fn goes_on(&self) -> bool {
        !self.has_ended.load(Ordering::SeqCst)
    }

    pub(super) fn is_connected(&self) -> bool {
        self.told.lock().is_some() && self.trouble.lock().is_none()
    }

    pub(super) fn wait_for_connection(&self) {
        let began = Instant::now();
        while !self.is_connected() && began.elapsed() < FIRST_CONNECTION {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub(super) fn keep_line(&self) {
        while self.goes_on() {
            let Err(failure) = self.connect().and_then(|(broker, log)| self.use_line(&broker, log)) else {
                continue;
            };
            let trouble = failure.to_string();
            if self.trouble.lock().replace(trouble.clone()).is_none_or(|old| old != trouble) {
                tracing::warn!("the guests are cut off: {trouble}");
            }
            std::thread::sleep(RETRY);
        }
    }

    pub(super) fn connect(&self) -> Result<(Arc<Broker>, Log)> {
        let record = self.record.lock().clone();
        let state = &self.daemon.label.state;
        let mut invitation = record.invitation;
        if let Some(address) = record.listens {
            let mut server = self.server.lock();
            if !server.as_mut().is_some_and(Server::is_running) {
                *server = Some(Server::start(state, address, invitation.broker.token())?);
            }
            // The name in the invitation need not lead here from here.
            invitation.broker = invitation.broker.at(&format!("nats://{address}"))?;
        }
        let broker = Arc::new(Broker::connect(&invitation, state)?);
        if broker.has_other_home()? {
            return Err(Failure::new(
                "another machine is this room's home, with a copy of its state",
                "Run `agentroom share --stop` on one of the two.",
            ));
        }
        Ok((broker.clone(), Log::open(broker)?))
    }

    /// Returns when the sharing ends, or fails with the connection.
    fn use_line(&self, broker: &Broker, log: Log) -> Result<()> {
        let files = self.daemon.files.as_home();
        // A log that lacks an update, or has another's, is of no more use to the guests.
        if *self.told.lock() != Some((files.position(), log.last())) {
            files.begin(uuid::Uuid::new_v4().as_u64_pair().1);
            self.guests.lock().forget_tickets();
            *self.told.lock() = Some((files.position(), log.last()));
        }
        *self.log.lock() = Some(log);
        let has_failed = AtomicBool::new(false);
        let goes_on = || self.goes_on() && !has_failed.load(Ordering::SeqCst);
        let run =
            |work: &dyn Fn() -> Result<()>| work().inspect_err(|_| has_failed.store(true, Ordering::SeqCst));
        let serve =
            || broker.serve(|| *self.trouble.lock() = None, goes_on, |envelope| self.answer(envelope));
        let result = std::thread::scope(|scope| {
            let calls =
                std::thread::Builder::new().name("calls".into()).spawn_scoped(scope, || run(&serve))?;
            let told = run(&|| self.tell_while(goes_on));
            told.and(calls.join().unwrap_or_else(|_| Err(Failure::internal("a call has failed"))))
        });
        *self.log.lock() = None;
        result
    }

    fn tell_while(&self, goes_on: impl Fn() -> bool) -> Result<()> {
        let bell = self.daemon.files.bell();
        while goes_on() {
            self.deliveries.wait_for_lull();
            if !self.tell()? {
                self.see_off_silent_guests()?;
                let _ = bell.recv_timeout(TICK);
            }
        }
        Ok(())
    }

    /// Appends one update. Returns false if there was nothing to tell.
    pub(super) fn tell(&self) -> Result<bool> {
        let mut line = self.log.lock();
        // After a failure, nothing may follow in this epoch.
        let mut log = line
            .take()
            .ok_or_else(|| Failure::new("the broker has not taken an update", "It is tried again."))?;
        let update = self.daemon.files.as_home().next_update()?;
        if let Some(update) = &update {
            log.append(update)?;
            *self.told.lock() = Some((update.position, log.last()));
        }
        *line = Some(log);
        Ok(update.is_some())
    }

    pub(super) fn git_head(&self) -> Option<GitHead> {
        let mut cache = self.head.lock();
        let fresh = cache.take().filter(|(read, _)| read.elapsed() < HEAD_LIFE);
        let read = || (Instant::now(), Mirror::at(&self.daemon.label.project).head());
        cache.insert(fresh.unwrap_or_else(read)).1.clone()
    }
}
