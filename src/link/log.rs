//! The home's log, as a JetStream stream. It is a buffer and not the truth: a guest that misses a part
//! compares its files with the home's.

use std::collections::VecDeque;
use std::sync::Arc;

use async_nats::jetstream::consumer::{DeliverPolicy, push};
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::{object_store, stream};
use futures_util::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::broker::{Broker, TRANSFER_TIME, stored_name};
use super::seal::Purpose;
use crate::failure::{Failure, Result};

/// The broker sets these two aside for a room.
const STREAM_BYTES: i64 = 64 << 20;
const BUCKET_BYTES: i64 = 256 << 20;
/// The log's share of the bucket. The rest is for calls.
const STORED_BYTES: usize = 96 << 20;

/// The end of the log, for the home to append to.
pub struct Log {
    broker: Arc<Broker>,
    last: u64,
    /// The messages that lie in the object store, oldest first, with their sizes.
    stored: VecDeque<(Vec<u8>, usize)>,
}

impl Log {
    /// Makes the room's stream and bucket, unless the broker has them.
    pub fn open(broker: Arc<Broker>) -> Result<Self> {
        if !broker.client.server_info().jetstream {
            let cause = format!("the broker at {} runs without JetStream", broker.address);
            return Err(Failure::new(cause, "Start it with `nats-server -js`."));
        }
        let name = &broker.name;
        let log = stream::Config {
            name: name.clone(),
            subjects: vec![broker.log_subject()],
            max_bytes: STREAM_BYTES,
            ..Default::default()
        };
        let bucket = object_store::Config {
            bucket: name.clone(),
            max_age: TRANSFER_TIME,
            max_bytes: BUCKET_BYTES,
            ..Default::default()
        };
        let last = broker.run(async {
            let stream = broker.jetstream.get_or_create_stream(log).await?;
            if broker.jetstream.get_object_store(name).await.is_err() {
                broker.jetstream.create_object_store(bucket).await?;
            }
            Ok(stream.cached_info().state.last_sequence)
        })?;
        Ok(Self { broker, last, stored: VecDeque::new() })
    }

    /// The broker's number for the last entry.
    pub fn last(&self) -> u64 {
        self.last
    }

    /// Fails if anybody else has appended, as a second home would.
    pub fn append(&mut self, entry: &impl Serialize) -> Result<()> {
        let broker = &self.broker;
        let sealed = broker.key.seal(Purpose::Log, entry)?;
        let payload = broker.pack(&sealed)?;
        if stored_name(&payload).is_some() {
            self.stored.push_back((payload.clone(), sealed.len()));
        }
        let message = PublishMessage::build().payload(payload.into()).expected_last_sequence(self.last);
        self.last = broker.run(async {
            Ok(broker.jetstream.send_publish(broker.log_subject(), message).await?.await?.sequence)
        })?;
        while self.stored.iter().map(|(_, size)| size).sum::<usize>() > STORED_BYTES
            && let Some((oldest, _)) = self.stored.pop_front()
        {
            broker.discard(&oldest);
        }
        Ok(())
    }

    /// Gives the broker its space back.
    pub fn remove(&self) -> Result<()> {
        let Broker { jetstream, name, .. } = &*self.broker;
        self.broker.run(async {
            jetstream.delete_stream(name).await?;
            Ok(jetstream.delete_object_store(name).await?)
        })
    }
}

impl Broker {
    fn log_subject(&self) -> String {
        format!("{}.log", self.name)
    }

    /// Gives `take` each entry after the broker's number `last`, with its own, while `goes_on` holds.
    /// An entry is `None` if it is gone or not the home's.
    pub fn follow<T: DeserializeOwned>(
        &self,
        last: u64,
        goes_on: impl Fn() -> bool,
        mut take: impl FnMut(u64, Option<T>) -> Result<()>,
    ) -> Result<()> {
        // A subscription needs the runtime even to be dropped.
        let _runtime = self.runtime.enter();
        let config = push::OrderedConfig {
            deliver_subject: self.client.new_inbox(),
            deliver_policy: DeliverPolicy::ByStartSequence { start_sequence: last + 1 },
            ..Default::default()
        };
        let mut entries = self.run(async {
            Ok(self.jetstream.create_consumer_on_stream(config, &self.name).await?.messages().await?)
        })?;
        while let Some(entry) = self.wait(|_| goes_on(), entries.next())? {
            let entry = entry.ok_or_else(|| self.lost())?.map_err(|error| self.failed(error))?;
            let number = entry.info().map_err(|error| self.failed(error))?.stream_sequence;
            let sealed = self.unpack(&entry.payload).unwrap_or_default();
            take(number, self.key.open(Purpose::Log, &sealed))?;
        }
        Ok(())
    }
}
