//! Broadcasts, and what is new for an agent.

use std::collections::BTreeMap;
use std::fmt;

use jiff::{SignedDuration, Timestamp};
use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::event::Reason;
use super::{Event, Kind, Room, RoomPath, Status, check_length};
use crate::board::Entry;
use crate::board::request::Placement;
use crate::failure::{Failure, Result};
use crate::text::listed;

const LONGEST_MESSAGE: usize = 4000;
const MOST_MESSAGES_A_MINUTE: u32 = 2000;
/// How many messages from before its first read an agent gets.
const BACKLOG: usize = 20;
/// A reply takes no further item once it has this many bytes.
const REPLY_BYTES: usize = 4000;
const EVENTS_AT_ONCE: usize = 5000;
const MOST_SUMMARIES: usize = 12;

#[derive(Serialize, Deserialize)]
pub struct Said {
    pub seq: u64,
}

#[derive(Serialize, Deserialize)]
pub struct News {
    lines: Vec<String>,
    cursor: u64,
    has_more: bool,
}

impl News {
    pub fn into_text(self) -> Option<String> {
        (!self.lines.is_empty()).then(|| self.lines.join("\n"))
    }
}

impl fmt::Display for News {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        match (self.has_more, self.lines.is_empty()) {
            (true, _) => write!(f, "There is more: call room_read again. ")?,
            (false, true) => write!(f, "Nothing new. ")?,
            (false, false) => {}
        }
        write!(f, "Cursor: {}", self.cursor)
    }
}

impl Room {
    pub fn broadcast(
        &mut self,
        agent: &AgentName,
        message: Option<String>,
        status: Option<Status>,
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
        self.commit(vec![Event { task, ..Event::now(agent, None, kind) }], self.end.change, None)?;
        Ok(Said { seq: self.end.seq })
    }

    /// What happened after `cursor`, or after the agent's last read.
    pub fn read(&mut self, me: &AgentName, cursor: Option<u64>) -> Result<News> {
        if let Some(cursor) = cursor.filter(|&cursor| cursor > self.end.seq) {
            return Err(Failure::new(
                format!("the cursor {cursor} lies past the last event, {}", self.end.seq),
                "Leave it out.",
            ));
        }
        let (joined, stored) = (self.log.last_seq_by(me, "join")?, self.log.cursor(me)?);
        let oldest_message =
            self.log.latest("message", BACKLOG)?.last().map_or(joined, |event| event.seq - 1);
        let mut cursor = cursor.or(stored).unwrap_or(oldest_message.min(joined));
        let (mut lines, mut bytes) = (Vec::new(), 0);
        let mut summaries: BTreeMap<(AgentName, &str), Vec<RoomPath>> = BTreeMap::new();
        'reply: while cursor < self.end.seq {
            for event in self.log.after(cursor, EVENTS_AT_ONCE)? {
                if let Some(line) = item(&event, me) {
                    if bytes > 0 && bytes + line.len() > REPLY_BYTES {
                        break 'reply;
                    }
                    bytes += line.len();
                    lines.push(line);
                } else if let Some(verb) =
                    verb(&event.kind).filter(|_| event.agent != *me && event.seq > joined)
                {
                    let paths = summaries.entry((event.agent, verb)).or_default();
                    paths.extend(event.path);
                }
                cursor = event.seq;
            }
        }
        let left_out = summaries.len().saturating_sub(MOST_SUMMARIES);
        for ((agent, verb), mut paths) in summaries.into_iter().take(MOST_SUMMARIES) {
            paths.sort();
            paths.dedup();
            lines.push(format!("{agent} {verb} {}", listed(&paths, 6)).trim_end().to_owned());
        }
        lines.extend((left_out > 0).then(|| "Others were at work too: see room_state.".into()));
        self.log.set_cursor(me, cursor.max(stored.unwrap_or(0)))?;
        Ok(News { lines, cursor, has_more: cursor < self.end.seq })
    }
}

/// The line for an event that concerns `me`.
fn item(event @ Event { seq, agent, path, kind, .. }: &Event, me: &AgentName) -> Option<String> {
    let (path, detail) = (path.as_ref().map(RoomPath::to_string).unwrap_or_default(), kind.detail());
    let is_mine = agent == me;
    let text = match kind {
        Kind::Message { .. } if !is_mine => format!("{agent} says: {}", event.summary()),
        Kind::Board(entry) => entry.news(event, me)?,
        Kind::Merge { .. } if is_mine => {
            format!("Your save of {path} was merged {detail}. Read it before you remove anything.")
        }
        Kind::Overlap { with, .. } if is_mine || with.contains(me) => {
            format!("Overlap in {agent}'s save of {path}, {detail}. Read the file and repair it.")
        }
        Kind::Overwrite { author, .. } if is_mine || author == me => {
            format!("{agent}'s change of {path} {detail}.")
        }
        Kind::Violation { holder: Some(holder) } if is_mine || holder == me => {
            format!("{agent} changed {path}, which is {detail}.")
        }
        Kind::Rename { .. } if !is_mine => format!("{agent} renamed {path} {detail}."),
        Kind::Release { reason: Reason::Expired } if is_mine => format!("Your claim of {path} has expired."),
        _ => return None,
    };
    Some(format!("[{seq}] {text}"))
}

/// How teammates' routine events are summed up.
fn verb(kind: &Kind) -> Option<&'static str> {
    match kind {
        Kind::Join => Some("joined"),
        Kind::Leave => Some("left"),
        Kind::Claim { .. } => Some("claimed"),
        Kind::Release { .. } => Some("released"),
        Kind::Board(Entry::TaskPost { .. }) => Some("posted tasks"),
        Kind::Write => Some("saved"),
        Kind::Delete => Some("deleted"),
        _ => None,
    }
}
