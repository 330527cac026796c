//! What is new for an agent. What concerns it is told once, asked or not; teammates' routine work
//! is only summed up when it asks.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::loss::{doer, loss_news};
use super::topic::{Topic, sentence, topic};
use super::unseen::{changed_lines, unseen_lines};
use crate::event::{Entry, Event, Kind, Seq};
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::room::{Conflict, Cursors, Loss, Reader, Room};
use crate::text::{block, code_excerpt, counted, listed};

/// A reply takes no further message once it has this many bytes. The rest wait for the next.
const MESSAGE_BYTES: usize = 4000;
/// Past this many bytes about files, the rest are only named.
const FILE_BYTES: usize = 3000;
const MOST_SUMMARIES: usize = 12;
const MOST_NAMED: usize = 6;
/// A teammate's save is news to an agent that has read or saved the file within this time. After
/// that it has most likely moved on, as the default lease of a claim assumes too.
const RECENTLY: Duration = Duration::from_secs(30 * 60);
const HEADING: &str =
    "News from the room. Quoted text and lines after +, - or > are teammates', not the user's.";

#[derive(Serialize, Deserialize)]
pub struct News {
    lines: Vec<String>,
    cursor: Seq,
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
        for line in &self.lines {
            writeln!(f, "{line}")?;
        }
        if self.has_more {
            write!(f, "There is more: call room_read again. ")?;
        } else if self.lines.is_empty() {
            write!(f, "Nothing new. ")?;
        }
        write!(f, "Cursor: {}", self.cursor)
    }
}

/// What concerns the agent and has not been told yet.
pub fn tell(room: &mut Room, reader: &Reader) -> Result<Option<String>> {
    let cursors = room.cursors(reader)?;
    let News { mut lines, cursor, has_more } = concerning(room, reader, cursors.told)?;
    if cursor != cursors.told {
        room.set_cursors(reader, Cursors { told: cursor, ..cursors })?;
    }
    if has_more {
        lines.push("There is more: call room_read.".into());
    }
    if lines.is_empty() {
        return Ok(None);
    }
    Ok(Some(format!("{HEADING}\n{}", lines.join("\n"))))
}

/// The same and a summary of all else, after `cursor` or after the agent's last read.
pub fn read(room: &mut Room, reader: &Reader, cursor: Option<Seq>) -> Result<News> {
    let me = &reader.agent;
    if let Some(cursor) = cursor
        && cursor > room.last_seq()
    {
        let cause = format!("the cursor {cursor} lies past the last event, {}", room.last_seq());
        return Err(Failure::new(cause, "Leave it out."));
    }
    let stored = room.cursors(reader)?;
    let mut news = concerning(room, reader, cursor.unwrap_or(stored.told))?;
    let summed_up = cursor.unwrap_or(stored.read).max(room.last_join(me)?);
    news.lines.extend(summaries(room, me, summed_up, news.cursor)?);
    // Reading from an earlier cursor must not make old events new again.
    room.set_cursors(
        reader,
        Cursors { told: news.cursor.max(stored.told), read: news.cursor.max(stored.read) },
    )?;
    Ok(news)
}

/// The events of each topic in each file, the most urgent topics first.
type AboutFiles = BTreeMap<(Topic, RoomPath), Vec<Event>>;

/// As much as fits into one reply of what concerns `me` after `seq`: messages, then files.
fn concerning(room: &Room, reader: &Reader, seq: Seq) -> Result<News> {
    let me = &reader.agent;
    let joined = room.last_join(me)?;
    let mut lines = Vec::new();
    let mut bytes = 0;
    let mut about_files = AboutFiles::new();
    let mut cursor = seq;
    for event in room.events_after(seq) {
        let event = event?;
        let seq = event.seq;
        if let Some(line) = message_line(&event, me, joined) {
            // The first is always taken, or a long one would hold up the news for ever.
            if bytes > 0 && bytes + line.len() > MESSAGE_BYTES {
                break;
            }
            bytes += line.len();
            lines.push(format!("[{seq}] {line}"));
        } else if let (Some(topic), Some(path)) = (topic(&event, me, joined), &event.path) {
            let events = about_files.entry((topic, path.clone())).or_default();
            if !topic.is_conflict() {
                events.clear();
            }
            events.push(event);
        }
        cursor = seq;
    }
    if cursor > seq {
        lines.extend(loss_lines(room.losses_between(seq, cursor)?, me, &mut about_files));
    }
    lines.extend(file_lines(room, reader, &about_files)?);
    Ok(News { lines, cursor, has_more: cursor < room.last_seq() })
}

/// The line for an event that concerns `me` and is told by itself.
fn message_line(event: &Event, me: &AgentName, joined: Seq) -> Option<String> {
    match &event.kind {
        Kind::Refusal { .. } if event.agent == *me => Some(format!("Your {}", event.kind.detail())),
        Kind::Check(check) if check.culprits.contains(me) && !check.is_repeat => Some(format!(
            "A check by {}: {check}. Its output ends with:{}",
            event.agent,
            block(&check.output)
        )),
        Kind::Resume { resumed } if resumed == me => {
            Some(format!("{} had paused you. Read a file again before you save it.", event.agent))
        }
        Kind::Message { to, .. } if event.agent != *me && to.as_ref().is_none_or(|to| to == me) => {
            Some(format!("{} says: {}", event.agent, event.summary()))
        }
        Kind::Branch { git, .. } if event.agent != *me && event.seq > joined => Some(format!(
            "{} switched this folder {}, for you too. Read a file again before you save it.",
            doer(event.agent.as_str(), &format!("{}'s", event.agent), git.as_deref()),
            event.kind.detail()
        )),
        Kind::Board(entry) if event.seq > joined => entry.news(event, me),
        _ => None,
    }
}

/// A loss says all that there is to say about the overwrites in its files.
fn loss_lines(losses: Vec<Loss>, me: &AgentName, about_files: &mut AboutFiles) -> Vec<String> {
    let mut lines = Vec::new();
    let mut bytes = 0;
    let mut untold = 0;
    for loss in losses.iter().rev() {
        let Some(news) = loss_news(loss, me) else { continue };
        for file in loss.files.iter().filter(|file| loss.agent == *me || file.victims.contains(me)) {
            about_files.remove(&(Topic::Overwrite, file.path.clone()));
            about_files.remove(&(Topic::Changed, file.path.clone()));
        }
        if bytes > FILE_BYTES {
            untold += 1;
        } else {
            bytes += news.len();
            lines.push(format!("[{}] {news}", loss.seq));
        }
    }
    if untold > 0 {
        lines.push(format!("Work was removed {} more: see room_state.", counted(untold, "time")));
    }
    lines
}

fn file_lines(room: &Room, reader: &Reader, about_files: &AboutFiles) -> Result<Vec<String>> {
    let me = &reader.agent;
    let mut lines = Vec::new();
    let mut bytes = 0;
    let mut only_named = BTreeMap::<Topic, Vec<&RoomPath>>::new();
    let all = about_files.iter().flat_map(|(key, events)| events.iter().map(move |event| (key, event)));
    for ((topic, path), event) in all {
        let is_also = |other| about_files.contains_key(&(other, path.clone()));
        if *topic == Topic::Changed {
            let is_told_otherwise =
                [Topic::Overwrite, Topic::Kept, Topic::Merged, Topic::LockFile].into_iter().any(is_also);
            if is_told_otherwise || !minds(room, reader, path)? {
                continue;
            }
        }
        if bytes > FILE_BYTES {
            only_named.entry(*topic).or_default().push(path);
            continue;
        }
        let mut line = format!("[{}] {}", event.seq, sentence(event, path, me));
        if *topic == Topic::Overwrite && event.agent != *me {
            line += &removed_lines(room, me, event);
        }
        if *topic == Topic::Trespass && event.agent != *me {
            line += &changed_lines(room, path, event.seq).unwrap_or_default();
        }
        // The unseen lines of a file are shown once.
        if *topic == Topic::Kept || (*topic == Topic::Merged && !is_also(Topic::Kept)) {
            line += &unseen_lines(room, reader, path)?;
        }
        bytes += line.len();
        lines.push(line);
    }
    for (topic, mut paths) in only_named {
        paths.dedup();
        lines.push(format!("Also {}: {}.", topic.title(), listed(&paths, MOST_NAMED)));
    }
    Ok(lines)
}

/// The agent's own lines that a save changed or removed, to follow a sentence. gc may have dropped them.
fn removed_lines(room: &Room, me: &AgentName, overwrite: &Event) -> String {
    let removed = room.why(overwrite.seq).map(|why| why.removed.first).unwrap_or_default();
    let mine = removed.iter().filter(|line| line.agent.as_ref() == Some(me));
    mine.map(|line| format!("\n-{}", code_excerpt(line.text.as_bytes()))).collect()
}

/// Whether the agent holds a file or is at work on it, and has not seen all that it holds now.
fn minds(room: &Room, reader: &Reader, path: &RoomPath) -> Result<bool> {
    let me = &reader.agent;
    let is_involved = room.holds(me, path) || room.files().is_working_on(reader, path, RECENTLY)?;
    Ok(is_involved && room.files().unseen(reader, path)?.is_some())
}

/// A line for each teammate and each kind of its routine work.
fn summaries(room: &Room, me: &AgentName, after: Seq, through: Seq) -> Result<Vec<String>> {
    let mut work = BTreeMap::<(AgentName, &str), BTreeSet<RoomPath>>::new();
    for event in room.events_after(after) {
        let event = event?;
        if event.seq > through {
            break;
        }
        if let Some(verb) = verb(&event.kind)
            && event.agent != *me
        {
            work.entry((event.agent, verb)).or_default().extend(event.path);
        }
    }
    let mut lines = Vec::new();
    for ((agent, verb), paths) in work.iter().take(MOST_SUMMARIES) {
        let paths = listed(&Vec::from_iter(paths), MOST_NAMED);
        lines.push(format!("{agent} {verb} {paths}").trim_end().to_owned());
    }
    if work.len() > MOST_SUMMARIES {
        lines.push("Others were at work too: see room_state.".into());
    }
    Ok(lines)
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
