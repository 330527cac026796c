//! The daemon as a guest of a room on another machine. No request of the filesystem waits for any of this.
//!
//! | Thread | Job |
//! |---|---|
//! | `pulse` | Connects, and exchanges standings with the home once a second |
//! | `send` | Delivers the outbox, and asks for what is missing |
//! | `follow` | Takes the home's log |
//! | `git` | Follows the home's `HEAD` |

mod arrival;
mod filling;
mod follow;
mod forward;
mod git;
mod pulse;
mod send;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use mountd::AgentName;
use parking_lot::{Condvar, Mutex};
use serde::de::DeserializeOwned;
use uuid::Uuid;

pub use self::arrival::Joining;
use self::follow::Place;
use self::git::Following;
use super::Daemon;
use super::record::GuestRecord;
use crate::failure::{Failure, Result};
use crate::link::Broker;
use crate::protocol::machines::{Answer, Beat, Call, Envelope, Ticket};

/// How often a thread that waits looks whether the mount has ended.
const TICK: Duration = Duration::from_millis(50);

pub struct Guest {
    daemon: Arc<Daemon>,
    record: Mutex<GuestRecord>,
    mount: Uuid,
    calls: AtomicU64,
    contact: Mutex<Contact>,
    /// Held during a pulse, so that no older beat follows a newer one.
    pulsing: Mutex<()>,
    progress: Mutex<Progress>,
    has_progressed: Condvar,
    git: Mutex<Following>,
    has_ended: AtomicBool,
}

#[derive(Default)]
struct Contact {
    broker: Option<Arc<Broker>>,
    /// The last one, and when it came.
    beat: Option<(Arc<Beat>, Instant)>,
    round_trip: Duration,
    /// Why the last pulse failed.
    trouble: Option<Failure>,
    git_trouble: Option<String>,
    /// The agents that the home has last been told of.
    announced: Vec<AgentName>,
}

#[derive(Default)]
struct Progress {
    /// The last deed that the home has taken, and the last that it has taken or refused.
    delivered: u64,
    answered: u64,
    /// Why the last delivery failed.
    trouble: Option<String>,
    place: Place,
}

impl Guest {
    fn new(daemon: &Arc<Daemon>, record: GuestRecord) -> Arc<Self> {
        Arc::new(Self {
            daemon: daemon.clone(),
            record: Mutex::new(record),
            mount: Uuid::new_v4(),
            calls: AtomicU64::new(0),
            contact: Mutex::default(),
            pulsing: Mutex::default(),
            progress: Mutex::default(),
            has_progressed: Condvar::new(),
            git: Mutex::default(),
            has_ended: AtomicBool::new(false),
        })
    }

    fn spawn(self: &Arc<Self>, name: &str, work: fn(&Self)) -> Result<()> {
        let guest = self.clone();
        Ok(std::thread::Builder::new().name(name.into()).spawn(move || work(&guest)).map(drop)?)
    }

    fn goes_on(&self) -> bool {
        !self.has_ended.load(Ordering::SeqCst)
    }

    fn files(&self) -> mountd::Guest<'_> {
        self.daemon.files.as_guest()
    }

    /// The connection and the home's last word. It fails at once unless the last pulse was answered.
    fn line(&self) -> Result<(Arc<Broker>, Arc<Beat>)> {
        match &*self.contact.lock() {
            Contact { trouble: Some(trouble), .. } => Err(offline(trouble.cause())),
            Contact { broker: Some(broker), beat: Some((beat, _)), .. } => Ok((broker.clone(), beat.clone())),
            _ => Err(offline("it has not answered yet")),
        }
    }

    /// It stops waiting when a pulse fails or the home begins anew, since the call is lost then.
    fn call<T: DeserializeOwned>(&self, call: Call, patience: Duration) -> Result<T> {
        let (broker, beat) = self.line()?;
        let epoch = beat.told.0.epoch;
        let is_same_home = || self.line().is_ok_and(|(_, beat)| beat.told.0.epoch == epoch);
        self.call_on(&broker, epoch, call, |waited| waited < patience && is_same_home())
    }

    fn call_on<T: DeserializeOwned>(
        &self,
        broker: &Broker,
        epoch: u64,
        call: Call,
        goes_on: impl Fn(Duration) -> bool,
    ) -> Result<T> {
        let guest = self.record.lock().id;
        let envelope = {
            // A later ticket must not come with an earlier list.
            let mut contact = self.contact.lock();
            contact.announced = self.present(&contact.announced)?;
            let ticket =
                Ticket { epoch, mount: self.mount, number: self.calls.fetch_add(1, Ordering::SeqCst) };
            Envelope { guest, ticket, present: contact.announced.clone(), call }
        };
        Ok(postcard::from_bytes(&broker.call::<Answer>(&envelope, goes_on)??)?)
    }

    /// An agent that has ended stays until its saves are delivered, or they would come after its claims' end.
    fn present(&self, announced: &[AgentName]) -> Result<Vec<AgentName>> {
        let agents = self.daemon.files.agents();
        let has_deeds = self.files().last_deed()? > Some(self.progress.lock().answered);
        let is_present = |agent: &mountd::Presence| {
            (agent.is_running && self.goes_on()) || (has_deeds && announced.contains(&agent.name))
        };
        Ok(agents.into_iter().filter(is_present).map(|agent| agent.name).collect())
    }

    /// Returns whether that has happened in time.
    fn wait_until(&self, patience: Duration, has_happened: impl Fn(&Progress) -> bool) -> bool {
        let began = Instant::now();
        while began.elapsed() < patience && self.line().is_ok() {
            let mut progress = self.progress.lock();
            if has_happened(&progress) {
                return true;
            }
            self.has_progressed.wait_for(&mut progress, TICK);
        }
        false
    }

    fn advance(&self, change: impl FnOnce(&mut Progress)) {
        change(&mut self.progress.lock());
        self.has_progressed.notify_all();
    }
}

fn offline(cause: &str) -> Failure {
    Failure::new(
        format!("this needs the room's home, which is out of reach: {cause}"),
        "Files go on working, and their saves are delivered when it is back.",
    )
}
