//! Broadcasts.

use jiff::{SignedDuration, Timestamp};
use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::Room;
use crate::board::request::Placement;
use crate::event::{AgentStatus, Event, Id, Kind};
use crate::failure::check_length;
use crate::failure::{Failure, Result};

const LONGEST_MESSAGE: usize = 4000;
const MOST_MESSAGES_A_MINUTE: u32 = 2000;

#[derive(Serialize, Deserialize)]
pub struct Said {
    pub seq: u64,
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
        let now = Timestamp::now();
        let (since, sent) = self.sent.entry(agent.clone()).or_insert((now, 0));
        if now.duration_since(*since) > SignedDuration::from_mins(1) {
            (*since, *sent) = (now, 0);
        }
        if *sent == MOST_MESSAGES_A_MINUTE {
            return Err(Failure::new(
                format!("you have sent {MOST_MESSAGES_A_MINUTE} messages within a minute"),
                "Wait a minute.",
            ));
        }
        *sent += 1;
        let kind = Kind::Message { message, status, topic: placement.topic, reply_to: placement.reply_to };
        self.record(vec![Event { task, ..Event::now(agent, None, kind) }])?;
        Ok(Said { seq: self.end.seq })
    }

    /// The task in whose thread a post belongs: the one named, or that of the post it answers.
    fn thread_of(&self, Placement { task, reply_to, .. }: &Placement) -> Result<Option<Id>> {
        task.iter().try_for_each(|id| self.open_board()?.task(id).map(drop))?;
        let Some(seq) = *reply_to else { return Ok(task.clone()) };
        let is_post =
            |event: &Event| event.seq == seq && matches!(event.kind, Kind::Message { .. } | Kind::Board(_));
        let answered = self.log.after(seq.saturating_sub(1), 1)?.pop().filter(is_post).ok_or_else(|| {
            Failure::new(
                format!("there is no post {seq}"),
                "Give the number that stands in brackets before it.",
            )
        })?;
        let is_current = self.open_board().is_ok_and(|board| board.opened.seq < seq);
        Ok(task.clone().or(answered.task.filter(|_| is_current)))
    }
}
