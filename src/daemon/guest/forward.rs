//! Answers requests on a guest. What concerns the room is asked of the home, which first gets all saves so far.

use std::time::Duration;

use mountd::{AgentName, Conversation};

use super::Guest;
use crate::daemon::answer::json;
use crate::daemon::asker::Asker;
use crate::failure::Result;
use crate::protocol::machines::{Call, Reply};
use crate::protocol::{Request, StateReply};
use crate::room::State;

/// Together they stay below the patience of a command.
const FLUSH_TIME: Duration = Duration::from_secs(10);
const ANSWER_TIME: Duration = Duration::from_secs(45);
const CATCH_UP_TIME: Duration = Duration::from_secs(2);
/// `status` must show a backlog, and not wait for it.
const FLUSH_TIME_OF_STATE: Duration = Duration::from_secs(1);

impl Guest {
    /// For a request that is not about this machine alone.
    pub fn answer(&self, asker: &Asker, request: Request) -> Result<Vec<u8>> {
        let agent = self.daemon.name_of(asker)?;
        match request {
            Request::State => {
                let reply = self.ask::<StateReply>(&agent, &request).ok();
                let (you, state) = reply.map(|reply| (reply.you, reply.state)).unzip();
                json(StateReply { you: you.unwrap_or(agent), state: self.state(state)? })
            }
            Request::Glance => json(self.state(self.ask(&agent, &request).ok())?),
            Request::Name => json(self.ask(&agent, &request).unwrap_or(agent)),
            Request::Hook { takes_news: false, .. } => json(()),
            Request::Hook { .. } => json(self.news(&agent, self.daemon.files.consulting(&agent)?)),
            Request::CommitAtHome(_) => {
                let answer = self.forward(&agent, Conversation::MAIN, &request)?;
                // The commit is made, so the caller must not hear of a failure.
                let _ = self.pulse().and_then(|_| self.follow_git());
                Ok(answer)
            }
            _ => self.forward(&agent, self.daemon.files.consulting(&agent)?, &request),
        }
    }

    /// They wait at the home while that is out of reach.
    pub fn news(&self, agent: &AgentName, conversation: Conversation) -> Option<serde_json::Value> {
        parse(&self.forward(agent, conversation, &Request::news()).ok()?).ok()
    }

    /// The home hears of an agent before its first save, and this machine of the names that are taken.
    pub fn exchange_names(&self) {
        if self.line().is_ok() {
            let _ = self.flush(FLUSH_TIME_OF_STATE);
            let _ = self.pulse();
        }
    }

    fn ask<T: serde::de::DeserializeOwned>(&self, agent: &AgentName, request: &Request) -> Result<T> {
        parse(&self.forward(agent, Conversation::MAIN, request)?)
    }

    fn forward(&self, agent: &AgentName, conversation: Conversation, request: &Request) -> Result<Vec<u8>> {
        match request {
            Request::State | Request::Name => drop(self.flush(FLUSH_TIME_OF_STATE)),
            _ if request.is_poll() => {}
            _ => self.flush(FLUSH_TIME)?,
        }
        self.line()?;
        let looks = if agent.is_reserved() { Vec::new() } else { self.files().new_looks(agent)? };
        let line = serde_json::to_vec(request)?.into();
        let call = Call::Request { agent: agent.clone(), conversation, looks, line };
        let Reply { answer, told } = self.call(call, ANSWER_TIME)?;
        if !request.is_poll() {
            let has_reached =
                |taken: mountd::Position| taken.epoch != told.epoch || taken.number >= told.number;
            self.wait_until(CATCH_UP_TIME, |progress| {
                progress.place.taken.is_none_or(|(taken, _)| has_reached(taken))
            });
        }
        Ok(answer.into_vec())
    }

    /// The home's, with what only this machine knows. Without that, only the latter.
    fn state(&self, of_home: Option<State>) -> Result<State> {
        let own = self.daemon.room.lock().state()?;
        let seats = self.daemon.seat_states();
        let Some(mut state) = of_home else {
            // The events of this machine's own log have other numbers than the room's.
            let (overlaps, broken_merges, kept) = Default::default();
            return Ok(State { overlaps, broken_merges, kept, seats, machines: self.machines(None)?, ..own });
        };
        state.unsaved.extend(own.unsaved);
        state.paused.extend(own.paused);
        Ok(State { seats, machines: self.machines(Some(std::mem::take(&mut state.machines)))?, ..state })
    }
}

fn parse<T: serde::de::DeserializeOwned>(answer: &[u8]) -> Result<T> {
    serde_json::from_slice::<Result<T>>(answer)?
}
