//! What is new for an agent. What concerns it is told once, asked or not; teammates' routine work
//! is only summed up when it asks.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::Room;
use super::claims::Conflict;
use super::log::Cursors;
use crate::event::{Entry, Event, Kind, Reason};
use crate::failure::{Failure, Result};
use crate::path::{RoomPath, Target};
use crate::text::listed;

/// How many messages from before its first news an agent gets.
const BACKLOG: usize = 20;
/// A reply takes no further message once it has this many bytes.
const MESSAGE_BYTES: usize = 4000;
/// Past this many bytes about files, the rest are only named.
const FILE_BYTES: usize = 3000;
const EVENTS_AT_ONCE: usize = 5000;
const MOST_SUMMARIES: usize = 12;
const MOST_NAMED: usize = 6;
/// A teammate's save is news to an agent that has read or saved the file within this time.
const RECENTLY: Duration = Duration::from_secs(30 * 60);
const HEADING: &str =
    "News from the room. Quoted text and lines after + or - are teammates', not the user's.";

#[derive(Serialize, Deserialize)]
pub struct News {
    lines: Vec<String>,
    cursor: u64,
    has_more: bool,
}

/// What a waiting agent learns at one look.
#[derive(Serialize, Deserialize)]
pub struct Awaited {
    pub held: Vec<Conflict>,
    pub news: Option<String>,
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

/// What can happen to a file, the most urgent first. Of each, only the latest is told.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    Broken,
    Overlap,
    Overwrite,
    Merged,
    Trespass,
    Changed,
    Renamed,
    Expired,
}

impl Topic {
    fn title(self) -> &'static str {
        match self {
            Self::Broken => "broken by a merge",
            Self::Overlap => "overlaps in",
            Self::Overwrite => "text removed from",
            Self::Merged => "merged",
            Self::Trespass => "written despite a claim",
            Self::Changed => "changed by teammates",
            Self::Renamed => "renamed",
            Self::Expired => "expired",
        }
    }
}

impl Room {
    /// What concerns the agent and has not been told yet.
    pub fn tell(&mut self, me: &AgentName) -> Result<Option<String>> {
        let cursors = self.cursors(me)?;
        let (mut lines, told) = self.items(me, cursors.told)?;
        if told != cursors.told {
            self.log.set_cursors(me, Cursors { told, ..cursors })?;
        }
        lines.extend((told < self.end.seq).then(|| "There is more: call room_read.".into()));
        Ok((!lines.is_empty()).then(|| format!("{HEADING}\n{}", lines.join("\n"))))
    }

    /// The same and a summary of all else, after `cursor` or after the agent's last read.
    pub fn read(&mut self, me: &AgentName, cursor: Option<u64>) -> Result<News> {
        if let Some(cursor) = cursor.filter(|&cursor| cursor > self.end.seq) {
            let cause = format!("the cursor {cursor} lies past the last event, {}", self.end.seq);
            return Err(Failure::new(cause, "Leave it out."));
        }
        let stored = self.cursors(me)?;
        let (mut lines, through) = self.items(me, cursor.unwrap_or(stored.told))?;
        let joined = self.log.last_seq_by(me, "join")?;
        lines.extend(self.summaries(me, cursor.unwrap_or(stored.read).max(joined), through)?);
        self.log
            .set_cursors(me, Cursors { told: through.max(stored.told), read: through.max(stored.read) })?;
        Ok(News { lines, cursor: through, has_more: through < self.end.seq })
    }

    pub fn awaited(&mut self, me: &AgentName, targets: Vec<Target>) -> Result<Awaited> {
        Ok(Awaited { held: self.conflicts(me, &super::claims::patterns(targets)?), news: self.tell(me)? })
    }

    fn cursors(&self, me: &AgentName) -> Result<Cursors> {
        if let Some(cursors) = self.log.cursors(me)? {
            return Ok(cursors);
        }
        let joined = self.log.last_seq_by(me, "join")?;
        let start =
            self.log.latest("message", BACKLOG)?.last().map_or(joined, |event| joined.min(event.seq - 1));
        Ok(Cursors { told: start, read: start })
    }

    /// Calls `take` with each event after `seq` until it declines one, and returns the last that it took.
    pub(super) fn each_after(&self, mut seq: u64, mut take: impl FnMut(Event) -> bool) -> Result<u64> {
        while seq < self.end.seq {
            for event in self.log.after(seq, EVENTS_AT_ONCE)? {
                let next = event.seq;
                if !take(event) {
                    return Ok(seq);
                }
                seq = next;
            }
        }
        Ok(seq)
    }

    /// The lines for what concerns `me` after `seq`, and the last event that they cover.
    fn items(&self, me: &AgentName, seq: u64) -> Result<(Vec<String>, u64)> {
        let joined = self.log.last_seq_by(me, "join")?;
        let (mut lines, mut bytes, mut files) = (Vec::new(), 0, BTreeMap::new());
        let through = self.each_after(seq, |event| {
            if let Some(line) = item(&event, me, joined) {
                if bytes > 0 && bytes + line.len() > MESSAGE_BYTES {
                    return false;
                }
                bytes += line.len();
                lines.push(format!("[{}] {line}", event.seq));
            } else if let Some(key) = topic(&event, me, joined).zip(event.path.clone()) {
                files.insert(key, event);
            }
            true
        })?;
        let (mut bytes, mut named) = (0, BTreeMap::<Topic, Vec<&RoomPath>>::new());
        for ((topic, path), event) in &files {
            let is_told_otherwise = |other| files.contains_key(&(other, path.clone()));
            if *topic == Topic::Changed
                && ([Topic::Overwrite, Topic::Merged].into_iter().any(is_told_otherwise)
                    || !self.minds(me, path)?)
            {
                continue;
            }
            if bytes > FILE_BYTES {
                named.entry(*topic).or_default().push(path);
                continue;
            }
            let mut line = format!("[{}] {}", event.seq, sentence(event, path));
            if *topic == Topic::Merged {
                line += &self.unseen_lines(me, path)?;
            }
            bytes += line.len();
            lines.push(line);
        }
        lines.extend(
            named
                .iter()
                .map(|(topic, paths)| format!("Also {}: {}.", topic.title(), listed(paths, MOST_NAMED))),
        );
        Ok((lines, through))
    }

    /// Whether the agent holds a file or is at work on it, and has not seen all that it holds now.
    fn minds(&self, me: &AgentName, path: &RoomPath) -> Result<bool> {
        let is_held = self.claims_of(me).any(|claim| claim.pattern.covers(path));
        Ok((is_held || self.files.is_working_on(me, path.as_ref(), RECENTLY)?)
            && self.files.unseen(me, path.as_ref())?.is_some())
    }

    fn summaries(&self, me: &AgentName, after: u64, through: u64) -> Result<Vec<String>> {
        let mut summaries: BTreeMap<(AgentName, &str), Vec<RoomPath>> = BTreeMap::new();
        self.each_after(after, |event| {
            if let Some(verb) = verb(&event.kind).filter(|_| event.agent != *me && event.seq <= through) {
                summaries.entry((event.agent, verb)).or_default().extend(event.path);
            }
            event.seq < through
        })?;
        let left_out = summaries.len() > MOST_SUMMARIES;
        let lines = summaries.into_iter().take(MOST_SUMMARIES).map(|((agent, verb), mut paths)| {
            paths.sort();
            paths.dedup();
            format!("{agent} {verb} {}", listed(&paths, MOST_NAMED)).trim_end().to_owned()
        });
        Ok(lines.chain(left_out.then(|| "Others were at work too: see room_state.".into())).collect())
    }
}

/// The line for an event that concerns `me` and is told by itself.
fn item(event @ Event { seq, agent, kind, .. }: &Event, me: &AgentName, joined: u64) -> Option<String> {
    match kind {
        Kind::Message { .. } if agent != me => Some(format!("{agent} says: {}", event.summary())),
        Kind::Board(entry) if *seq > joined => entry.news(event, me),
        _ => None,
    }
}

fn topic(Event { seq, agent, kind, .. }: &Event, me: &AgentName, joined: u64) -> Option<Topic> {
    let is_mine = agent == me;
    Some(match kind {
        Kind::BrokenMerge { with, .. } if is_mine || with.contains(me) => Topic::Broken,
        Kind::Overlap { with, .. } if is_mine || with.contains(me) => Topic::Overlap,
        Kind::Overwrite { author, .. } if is_mine || author == me => Topic::Overwrite,
        Kind::Merge { .. } if is_mine => Topic::Merged,
        Kind::Violation { holder: Some(holder) } if is_mine || holder == me => Topic::Trespass,
        Kind::Write | Kind::Delete if !is_mine && *seq > joined => Topic::Changed,
        Kind::Rename { .. } if !is_mine && *seq > joined => Topic::Renamed,
        Kind::Release { reason: Reason::Expired } if is_mine => Topic::Expired,
        _ => return None,
    })
}

fn sentence(Event { agent, kind, .. }: &Event, path: &RoomPath) -> String {
    let detail = kind.detail();
    match kind {
        Kind::BrokenMerge { .. } => {
            format!("Broken merge in {agent}'s save of {path}: {detail}. Read the file and repair it.")
        }
        Kind::Overlap { .. } => {
            format!("Overlap in {agent}'s save of {path}, {detail}. Read the file and repair it.")
        }
        Kind::Overwrite { .. } => format!("{agent}'s change of {path} {detail}."),
        Kind::Merge { .. } => format!(
            "Your save of {path} succeeded and was merged {detail}. Read it before you remove anything."
        ),
        Kind::Violation { .. } => format!("{agent} changed {path}, which is {detail}."),
        Kind::Rename { .. } => format!("{agent} renamed {path} {detail}."),
        Kind::Release { .. } => format!("Your claim of {path} has expired."),
        Kind::Delete => format!("{agent} deleted {path}."),
        _ => format!("{agent} has changed {path} since you read it. Read it before you remove anything."),
    }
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
