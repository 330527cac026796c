//! Broadcasts.

use jiff::{SignedDuration, Timestamp};
use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::Room;
use crate::board::request::Placement;
use crate::event::{AgentStatus, Event, Id, Kind, Seq};
use crate::failure::{Failure, Result, check_length};

/// About what one reply of news holds.
const LONGEST_MESSAGE: usize = 4000;
/// Only stops a loop that has run away: no model comes near it.
const MOST_MESSAGES_A_MINUTE: u32 = 2000;

#[derive(Serialize, Deserialize)]
pub struct Said {
    pub seq: Seq,
}

/// What an agent has sent in its current minute.
pub(super) struct Allowance {
    since: Timestamp,
    sent: u32,
}

impl Allowance {
    fn fresh() -> Self {
        Self { since: Timestamp::now(), sent: 0 }
    }

    fn spend(&mut self) -> Result<()> {
        if Timestamp::now().duration_since(self.since) > SignedDuration::from_mins(1) {
            *self = Self::fresh();
        }
        if self.sent == MOST_MESSAGES_A_MINUTE {
            let cause = format!("you have sent {MOST_MESSAGES_A_MINUTE} messages within a minute");
            return Err(Failure::new(cause, "Wait a minute."));
        }
        self.sent += 1;
        Ok(())
    }
}

impl Room {
    pub fn broadcast(
        &mut self,
        agent: &AgentName,
        message: Option<String>,
        status: Option<AgentStatus>,
        placement: Placement,
    ) -> Result<Said> {
        let message = message.unwrap_or_default();
        check_length("message", &message, LONGEST_MESSAGE)?;
        if message.trim().is_empty() && status.is_none() {
            return Err(Failure::new("the message is empty", "Say something, or set a status."));
        }
        let task = self.thread_of(&placement)?;
        let Placement { topic, reply_to, to, .. } = placement;
        if let Some(to) = &to
            && self.files.agents()?.iter().all(|known| known.name != *to)
        {
            return Err(mountd::Error::UnknownAgent(to.clone()).into());
        }
        self.allowances.entry(agent.clone()).or_insert_with(Allowance::fresh).spend()?;
        let kind = Kind::Message { message, status, topic, reply_to, to };
        self.record(vec![Event { task, ..Event::now(agent, None, kind) }])?;
        Ok(Said { seq: self.end.seq })
    }

    /// The task in whose thread a post belongs: the one named, or that of the post it answers.
    fn thread_of(&self, Placement { task, reply_to, .. }: &Placement) -> Result<Option<Id>> {
        if let Some(id) = task {
            self.open_board()?.task(id)?;
        }
        let Some(seq) = *reply_to else { return Ok(task.clone()) };
        let is_post = |event: &Event| matches!(event.kind, Kind::Message { .. } | Kind::Board(_));
        let answered = self.log.get(seq)?.filter(is_post).ok_or_else(|| {
            Failure::new(
                format!("there is no post {seq}"),
                "Give the number that stands in brackets before it.",
            )
        })?;
        // The tasks of an earlier board have no threads any more, and their ids may be in use again.
        let is_of_this_board = self.open_board().is_ok_and(|board| board.opened.seq < seq);
        if task.is_none() && is_of_this_board { Ok(answered.task) } else { Ok(task.clone()) }
    }
}
