//! The daemon as the home of a shared room.
//!
//! One thread keeps the connection and tells the guests what has changed. A second takes their calls.

mod calls;
mod deliveries;
mod guests;
mod line;
mod tickets;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use mountd::AgentName;
use parking_lot::Mutex;
use uuid::Uuid;

use self::deliveries::Deliveries;
use self::guests::Guests;
use self::line::{HeadCache, Told};
use super::Daemon;
use super::record::{HomeRecord, Record, host_name, machine_name};
use crate::failure::{Failure, Result};
use crate::link::{Address, Invitation, Log, Server};
use crate::protocol::machines::BrokerChoice;
use crate::text::listed;

pub struct Home {
    daemon: Arc<Daemon>,
    record: Mutex<HomeRecord>,
    server: Mutex<Option<Server>>,
    /// `None` without a connection. It is held while an update is made and appended.
    log: Mutex<Option<Log>>,
    told: Mutex<Told>,
    guests: Mutex<Guests>,
    deliveries: Deliveries,
    head: Mutex<HeadCache>,
    trouble: Mutex<Option<String>>,
    has_ended: AtomicBool,
}

/// The home, while the room is shared.
#[derive(Default)]
pub struct Hosting {
    /// Held while the sharing begins or ends.
    thread: Mutex<Option<JoinHandle<()>>>,
    home: Mutex<Option<Arc<Home>>>,
}

impl Hosting {
    pub fn home(&self) -> Option<Arc<Home>> {
        self.home.lock().clone()
    }
}

impl Daemon {
    /// A broker that is away is waited for.
    pub(super) fn resume_sharing(self: &Arc<Self>, record: HomeRecord) -> Result<()> {
        let mut thread = self.hosting.thread.lock();
        *thread = Some(self.keep_sharing(Home::new(self, record))?);
        Ok(())
    }

    /// If it fails, the room goes on as it was.
    pub(super) fn share(
        self: &Arc<Self>,
        broker: Option<BrokerChoice>,
        remove: Option<AgentName>,
    ) -> Result<Invitation> {
        let mut thread = self.hosting.thread.lock();
        let old = self.hosting.home().map(|home| home.record.lock().clone());
        if let (Some(old), None, None) = (&old, &broker, &remove) {
            return Ok(old.invitation.clone());
        }
        let mut record = with_broker(old.clone(), broker)?;
        if let Some(name) = &remove {
            record = without_guest(record, name)?;
        }
        self.halt_sharing(&mut thread);
        let home = Home::new(self, record.clone());
        // A guest must not stay in because the broker happens to be away.
        let reached = if remove.is_some() { Ok(()) } else { home.connect().map(drop) };
        if let Err(failure) = reached.and_then(|()| Record::Home(record.clone()).store(&self.label.state)) {
            drop(home);
            *thread = old.map(|old| self.keep_sharing(Home::new(self, old))).transpose()?;
            return Err(failure);
        }
        remove.iter().try_for_each(|name| self.files.as_home().hold(name, &[]))?;
        *thread = Some(self.keep_sharing(home.clone())?);
        home.wait_for_connection();
        Ok(record.invitation)
    }

    fn keep_sharing(&self, home: Arc<Home>) -> Result<JoinHandle<()>> {
        *self.hosting.home.lock() = Some(home.clone());
        Ok(std::thread::Builder::new().name("home".into()).spawn(move || home.keep_line())?)
    }

    pub(super) fn stop_sharing(&self) -> Result<()> {
        let mut thread = self.hosting.thread.lock();
        let home = self
            .hosting
            .home()
            .ok_or_else(|| Failure::new("the room is not shared", "There is nothing to stop."))?;
        Record::remove(&self.label.state)?;
        if let Some(Err(failure)) = home.log.lock().as_ref().map(Log::remove) {
            tracing::warn!("the room's stream stays on the broker: {failure}");
        }
        self.halt_sharing(&mut thread);
        Server::remove_store(&self.label.state);
        let names = Vec::from_iter(home.record.lock().guests.values().cloned());
        Ok(names.iter().try_for_each(|name| self.files.as_home().hold(name, &[]))?)
    }

    /// For the end of a mount. The next one shares again.
    pub(super) fn suspend_sharing(&self) {
        if let Some(home) = self.hosting.home() {
            while home.tell().unwrap_or(false) {}
        }
        self.halt_sharing(&mut self.hosting.thread.lock());
    }

    fn halt_sharing(&self, thread: &mut Option<JoinHandle<()>>) {
        let Some(home) = self.hosting.home.lock().take() else { return };
        home.has_ended.store(true, Ordering::SeqCst);
        let _ = thread.take().map(JoinHandle::join);
        home.server.lock().take();
        self.files.as_home().end();
    }
}

impl Home {
    fn new(daemon: &Arc<Daemon>, record: HomeRecord) -> Arc<Self> {
        Arc::new(Self {
            daemon: daemon.clone(),
            record: Mutex::new(record),
            server: Mutex::default(),
            log: Mutex::default(),
            told: Mutex::default(),
            guests: Mutex::default(),
            deliveries: Deliveries::default(),
            head: Mutex::default(),
            trouble: Mutex::default(),
            has_ended: AtomicBool::new(false),
        })
    }
}

/// The room and its key stay, so a guest only needs the new address.
fn with_broker(old: Option<HomeRecord>, choice: Option<BrokerChoice>) -> Result<HomeRecord> {
    let listened = old.as_ref().and_then(|old| old.listens);
    let (broker, listens) = match (choice, old.as_ref()) {
        (None, Some(old)) => (old.invitation.broker.clone(), listened),
        (Some(BrokerChoice::Own(address)), Some(old)) if listened == Some(address) => {
            (old.invitation.broker.clone(), listened)
        }
        (Some(BrokerChoice::Running(address)), _) => (address, None),
        (Some(BrokerChoice::Own(address)), _) => own_broker(address)?,
        (None, None) => own_broker((Ipv4Addr::LOCALHOST, 0).into())?,
    };
    Ok(match old {
        Some(mut record) => {
            record.invitation.broker = broker;
            HomeRecord { listens, ..record }
        }
        None => HomeRecord {
            invitation: Invitation::new(broker),
            listens,
            name: machine_name(&host_name())?,
            guests: Default::default(),
            removed: Vec::new(),
        },
    })
}

fn own_broker(wish: SocketAddr) -> Result<(Address, Option<SocketAddr>)> {
    let address = Server::place(wish)?;
    let place = if address.ip().is_unspecified() {
        format!("{}:{}", host_name(), address.port())
    } else {
        address.to_string()
    };
    Ok((with_new_token(Address::default().at(&format!("nats://{place}"))?), Some(address)))
}

fn with_new_token(address: Address) -> Address {
    address.with_token(Uuid::new_v4().simple().to_string())
}

fn without_guest(mut record: HomeRecord, name: &AgentName) -> Result<HomeRecord> {
    let names = Vec::from_iter(record.guests.values().cloned());
    if !names.contains(name) {
        let fix =
            if names.is_empty() { "It has none.".into() } else { format!("It has {}.", listed(&names, 20)) };
        return Err(Failure::new(format!("the room has no guest named {name}"), fix));
    }
    record.guests.retain(|_, guest| guest != name);
    record.removed.push(name.clone());
    record.invitation = record.invitation.with_new_key();
    if record.listens.is_some() {
        record.invitation.broker = with_new_token(record.invitation.broker);
    }
    Ok(record)
}
