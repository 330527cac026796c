//! One connection to the broker, for threads that block. Whoever finds it lost makes a new one.

use std::fmt::Display;
use std::path::Path;
use std::pin::pin;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use async_nats::connection::State;
use async_nats::jetstream::{self, Context};
use async_nats::{Client, ConnectError, ConnectErrorKind};
use tokio::io::AsyncReadExt;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use uuid::Uuid;

use super::address::Address;
use super::invitation::Invitation;
use super::seal::Key;
use crate::failure::{Failure, Result};

/// The first byte of every message. Any change to what the machines say to each other takes a new one.
pub const PROTOCOL: u8 = 2;
/// The second byte: the sealed message follows, or its name in the object store, or nothing could be read.
const INLINE: u8 = 0;
const STORED: u8 = 1;
pub const UNREADABLE: u8 = 2;

/// A save of the largest file, with its base.
const LONGEST_MESSAGE: usize = 128 << 20;
/// What the broker's own headers may take of a message.
const HEADROOM: usize = 1 << 10;
/// For the largest message on a slow line.
pub const TRANSFER_TIME: Duration = Duration::from_secs(15 * 60);
const CONNECT_TIME: Duration = Duration::from_secs(4);
/// The client gives a connection up after the third that is not answered.
const PING_INTERVAL: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(50);

pub struct Broker {
    pub(super) client: Client,
    pub(super) jetstream: Context,
    pub(super) runtime: Handle,
    pub(super) key: Key,
    pub(super) address: Address,
    /// Of the room's stream and its bucket, and the start of its subjects.
    pub(super) name: String,
    /// Dropping it ends the thread that drives the connection.
    _end: oneshot::Sender<()>,
}

impl Broker {
    pub fn connect(invitation: &Invitation, state: &Path) -> Result<Self> {
        let address = invitation.broker.clone();
        let options = address.options(state)?.connection_timeout(CONNECT_TIME).ping_interval(PING_INTERVAL);
        // A home must not answer its own question whether there is another.
        let options = options.request_timeout(None).no_echo().ignore_discovered_servers();
        let driver = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let runtime = driver.handle().clone();
        let (_end, ended) = oneshot::channel();
        std::thread::Builder::new().name("broker".into()).spawn(move || {
            let _ = driver.block_on(ended);
            driver.shutdown_background();
        })?;
        let connect = async {
            let client = options.connect(address.url()).await?;
            Ok((jetstream::new(client.clone()), client))
        };
        let (jetstream, client) = runtime.block_on(connect).map_err(|error| refusal(&address, &error))?;
        let name = format!("agentroom-{}", invitation.room.simple());
        Ok(Self { client, jetstream, runtime, key: invitation.key.clone(), address, name, _end })
    }

    /// Also if the client has connected again by itself, since messages may be missing then.
    pub fn is_lost(&self) -> bool {
        self.client.connection_state() != State::Connected
            || self.client.statistics().connects.load(Ordering::Relaxed) > 1
    }

    pub(super) fn lost(&self) -> Failure {
        Failure::new(
            format!("the connection to the broker at {} is lost", self.address),
            "It is tried again.",
        )
    }

    pub(super) fn failed(&self, error: impl Display) -> Failure {
        Failure::new(
            format!("the broker at {} has failed: {error}", self.address),
            "Check that it runs with JetStream, and that its store has room. Nothing is lost meanwhile.",
        )
    }

    /// Waits for `work` while the connection lasts and `goes_on` holds for the time so far. `None` if it no longer does.
    pub(super) fn wait<T>(
        &self,
        goes_on: impl Fn(Duration) -> bool,
        work: impl Future<Output = T>,
    ) -> Result<Option<T>> {
        let began = Instant::now();
        self.runtime.block_on(async {
            let mut work = pin!(work);
            while goes_on(began.elapsed()) {
                if self.is_lost() {
                    return Err(self.lost());
                }
                if let Ok(done) = tokio::time::timeout(POLL, &mut work).await {
                    return Ok(Some(done));
                }
            }
            Ok(None)
        })
    }

    pub(super) fn run<T>(&self, work: impl Future<Output = Result<T, async_nats::Error>>) -> Result<T> {
        let done = self.wait(|waited| waited < TRANSFER_TIME, work)?;
        done.unwrap_or_else(|| Err("it takes too long".into())).map_err(|error| self.failed(error))
    }

    /// What is sent for a sealed message.
    pub(super) fn pack(&self, sealed: &[u8]) -> Result<Vec<u8>> {
        if sealed.len() + HEADROOM <= self.client.max_payload() {
            return Ok([&[PROTOCOL, INLINE], sealed].concat());
        }
        if sealed.len() > LONGEST_MESSAGE {
            return Err(Failure::new(
                format!("a message is over {} MiB", LONGEST_MESSAGE >> 20),
                "Ask for less at once.",
            ));
        }
        let name = Uuid::new_v4();
        self.run(async {
            let store = self.jetstream.get_object_store(&self.name).await?;
            Ok(store.put(name.to_string().as_str(), &mut &sealed[..]).await?)
        })?;
        Ok([&[PROTOCOL, STORED], &name.as_bytes()[..]].concat())
    }

    pub(super) fn unpack(&self, payload: &[u8]) -> Result<Vec<u8>> {
        match (payload, stored_name(payload)) {
            (_, Some(name)) => self.run(async {
                let object = self.jetstream.get_object_store(&self.name).await?.get(name).await?;
                let mut sealed = Vec::new();
                object.take(LONGEST_MESSAGE as u64).read_to_end(&mut sealed).await?;
                Ok(sealed)
            }),
            ([PROTOCOL, INLINE, sealed @ ..], _) => Ok(sealed.into()),
            ([PROTOCOL, ..], _) => Err(wrong_key()),
            _ => Err(Failure::new(
                "the home speaks the protocol of another release",
                "Run one release on all machines.",
            )),
        }
    }

    /// Frees the store of a message that nobody needs any more. One that stays expires by itself.
    pub(super) fn discard(&self, payload: &[u8]) {
        let Some(name) = stored_name(payload) else { return };
        let _ =
            self.run(async { Ok(self.jetstream.get_object_store(&self.name).await?.delete(name).await?) });
    }
}

pub fn stored_name(payload: &[u8]) -> Option<String> {
    Some(Uuid::from_slice(payload.strip_prefix(&[PROTOCOL, STORED])?).ok()?.to_string())
}

pub fn wrong_key() -> Failure {
    Failure::new(
        "the home does not know the invitation's key: it is revoked or damaged",
        "Have `agentroom share --invitation FILE` write the current one, and join with that.",
    )
}

fn refusal(address: &Address, error: &ConnectError) -> Failure {
    let fix = match error.kind() {
        ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation => {
            "The credentials are wrong or revoked. Put them in its address, or get a new invitation."
        }
        ConnectErrorKind::Tls => "Check its certificate, or name its authority with `share --ca`.",
        _ => "Check that it runs, and that this machine can reach it.",
    };
    Failure::new(format!("cannot connect to the broker at {address}: {error}"), fix)
}
