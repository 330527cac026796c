//! Shows an agent what teammates changed since it last looked. Being shown this is no look.

use std::collections::BTreeMap;

use mountd::{AgentName, Content};

use super::diff::hunks;
use crate::event::{Kind, Seq};
use crate::failure::Result;
use crate::path::RoomPath;
use crate::room::{Reader, Room};
use crate::text::listed;

/// News come unasked, so they get the least space.
const NEWS_BYTES: usize = 1000;
const REPLY_BYTES: usize = 8000;
/// So that one file leaves space for the next.
const FILE_BYTES: usize = 3000;
const CONTEXT_LINES: u32 = 2;
const MOST_NAMED: usize = 20;

/// What teammates did to one path.
#[derive(Default)]
struct Saves {
    last: Seq,
    /// The latest first.
    authors: Vec<AgentName>,
}

/// The lines that the agent has not seen, to follow a sentence.
pub fn unseen_lines(room: &Room, me: &Reader, path: &RoomPath) -> Result<String> {
    let Some(unseen) = room.files().unseen(me, path)? else { return Ok(String::new()) };
    Ok(format!(" You had not seen:{}", hunks(&unseen.before, &unseen.after, 0, NEWS_BYTES)))
}

/// What the save of an event did, to follow a sentence. gc may have dropped it.
pub fn changed_lines(room: &Room, path: &RoomPath, seq: Seq) -> Option<String> {
    let change = room.change_at(seq).ok()?;
    let before = match room.files().content_after(path, change.checked_sub(1)?).ok()?? {
        Content::Absent => Content::Text(Vec::new()),
        content => content,
    };
    Some(hunks(&before, &room.files().content_after(path, change).ok()??, 0, NEWS_BYTES))
}

/// The reply of `room_changes`. Without a scope, a file that was shown before is only named.
pub fn unseen_changes(room: &mut Room, me: &Reader, scope: Option<RoomPath>) -> Result<String> {
    let renames = room.files().renames()?;
    let mut diffs = String::new();
    let mut named = Vec::new();
    for (path, saves) in saves_by_teammates(room, &me.agent)? {
        let path = room.name_now(&renames, &path, saves.last)?;
        if scope.as_ref().is_some_and(|scope| !path.is_within(scope)) {
            continue;
        }
        let Some(unseen) = room.files().unseen(me, &path)? else { continue };
        let was_shown = scope.is_none() && saves.last <= room.changes_shown(me);
        if was_shown || diffs.len() > REPLY_BYTES - FILE_BYTES {
            named.push(path);
            continue;
        }
        let most_bytes = if scope.as_ref() == Some(&path) { REPLY_BYTES } else { FILE_BYTES };
        let authors = listed(&saves.authors, 5);
        let hunks = hunks(&unseen.before, &unseen.after, CONTEXT_LINES, most_bytes);
        diffs += &format!("--- {path}, as you saw it\n+++ {path}, last saved by {authors}{hunks}\n");
    }
    if scope.is_none() {
        room.note_changes_shown(me);
    }
    Ok(reply(diffs, &named))
}

fn saves_by_teammates(room: &Room, me: &AgentName) -> Result<BTreeMap<RoomPath, Saves>> {
    let mut by_path = BTreeMap::<RoomPath, Saves>::new();
    // An agent that starts again under its name may have looked before this launch.
    for event in room.events_after(room.first_join(me)?) {
        let event = event?;
        if let (Kind::Write | Kind::Delete, Some(path)) = (event.kind, event.path)
            && event.agent != *me
        {
            let saves = by_path.entry(path).or_default();
            saves.last = event.seq;
            saves.authors.retain(|author| *author != event.agent);
            saves.authors.insert(0, event.agent);
        }
    }
    Ok(by_path)
}

fn reply(diffs: String, named: &[RoomPath]) -> String {
    let verdict = if !diffs.is_empty() {
        "These lines are teammates'. Read a file before you remove anything from it."
    } else if named.is_empty() {
        "Nothing has changed since you last looked."
    } else {
        "Nothing has changed since your last call."
    };
    let mut reply = diffs + verdict;
    if !named.is_empty() {
        reply +=
            &format!("\nChanged and still unread (give a path to see how): {}.", listed(named, MOST_NAMED));
    }
    reply
}
