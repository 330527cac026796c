//! A guest calls, and the home answers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use async_nats::{Message, RequestErrorKind, Subscriber};
use futures_util::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::broker::{Broker, PROTOCOL, UNREADABLE, wrong_key};
use super::seal::Purpose;
use crate::failure::{Failure, Result};

/// Each takes a thread. Further ones get no answer.
const MOST_CALLS_AT_ONCE: usize = 256;
/// The broker may still count a connection of this very home that has broken.
const TIME_FOR_RIVAL: Duration = Duration::from_secs(1);

impl Broker {
    fn subject(&self) -> String {
        format!("{}.home", self.name)
    }

    /// It waits for the answer while `goes_on` holds for the time so far.
    pub fn call<T: DeserializeOwned>(
        &self,
        call: &impl Serialize,
        goes_on: impl Fn(Duration) -> bool,
    ) -> Result<T> {
        let sealed = self.key.seal(Purpose::Call, call)?;
        let payload = self.pack(&sealed)?;
        let answer = self.wait(goes_on, self.client.request(self.subject(), payload.clone().into()));
        self.discard(&payload);
        let away = |cause| Failure::new(cause, "Check that the room is mounted and shared there.");
        let answer = match answer? {
            Some(Ok(answer)) => answer.payload,
            Some(Err(error)) if error.kind() == RequestErrorKind::NoResponders => {
                return Err(away("the room's home is not connected to the broker"));
            }
            Some(Err(error)) => return Err(self.failed(error)),
            None => return Err(away("the room's home does not answer")),
        };
        let opened = self.unpack(&answer).map(|answer| self.key.open(Purpose::Answer(&sealed), &answer));
        self.discard(&answer);
        opened?.ok_or_else(wrong_key)
    }

    /// Whether another machine answers as this room's home.
    pub fn has_other_home(&self) -> Result<bool> {
        let question = self.client.request(self.subject(), Vec::new().into());
        Ok(matches!(self.wait(|waited| waited < TIME_FOR_RIVAL, question)?, Some(Ok(_))))
    }

    /// Answers each call on a thread of its own. `on_ready` runs once calls can arrive.
    pub fn serve<C: DeserializeOwned, A: Serialize>(
        &self,
        on_ready: impl FnOnce(),
        goes_on: impl Fn() -> bool,
        answer: impl Fn(C) -> A + Sync,
    ) -> Result<()> {
        // A subscription needs the runtime even to be dropped.
        let _runtime = self.runtime.enter();
        let mut calls: Subscriber = self.run(async {
            let calls = self.client.subscribe(self.subject()).await?;
            self.client.flush().await?;
            Ok(calls)
        })?;
        on_ready();
        let running = AtomicUsize::new(0);
        std::thread::scope(|scope| {
            while let Some(message) = self.wait(|_| goes_on(), calls.next())? {
                let message = message.ok_or_else(|| self.lost())?;
                if running.load(Ordering::Relaxed) < MOST_CALLS_AT_ONCE {
                    running.fetch_add(1, Ordering::Relaxed);
                    std::thread::Builder::new().name("call".into()).spawn_scoped(scope, || {
                        if let Err(failure) = self.reply(message, &answer) {
                            tracing::warn!("a guest gets no answer: {failure}");
                        }
                        running.fetch_sub(1, Ordering::Relaxed);
                    })?;
                }
            }
            Ok(())
        })
    }

    fn reply<C: DeserializeOwned, A: Serialize>(
        &self,
        message: Message,
        answer: impl Fn(C) -> A,
    ) -> Result<()> {
        let Some(subject) = message.reply else { return Ok(()) };
        let sealed = self.unpack(&message.payload).unwrap_or_default();
        let payload = match self.key.open(Purpose::Call, &sealed) {
            Some(call) => self.pack(&self.key.seal(Purpose::Answer(&sealed), &answer(call))?)?,
            None => vec![PROTOCOL, UNREADABLE],
        };
        self.run(async { Ok(self.client.publish(subject, payload.into()).await?) })
    }
}
