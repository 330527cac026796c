//! All that the page shows of a room, in one piece.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::feed::{Feed, Item};
use super::need::Need;
use super::page::{Page, would_destroy};
use super::source::Source;
use crate::event::{Entry, Id, Kind, Seq};
use crate::failure::{Failure, Result};
use crate::room::Story;
use crate::text::listed;

/// The files that were saved last come first. Past this size the others go without their history.
const MOST_STORY_BYTES: usize = 64 << 20;

#[derive(Serialize, Deserialize)]
pub struct Recording {
    title: String,
    notice: Option<String>,
    items: Vec<Item>,
    needs: Vec<Need>,
    /// By the event of each file's last save.
    stories: BTreeMap<Seq, Story>,
}

impl Recording {
    /// The whole log, or with `room` only one run of the board.
    pub fn of(source: &impl Source, room: Option<&Id>) -> Result<Self> {
        let mut feed = Feed::default();
        feed.catch_up(source)?;
        let mut needs = feed.present(source)?.1;
        let mut title = source.title();
        let mut items = feed.into_items();
        if let Some(room) = room {
            let span = span_of(room, &items)?;
            if span.end < items.len() {
                needs.retain(|need| need.seq.is_some_and(|seq| seq <= items[span.end - 1].event.seq));
            }
            items = items.drain(span).collect();
            needs.retain(|need| need.seq.is_none_or(|seq| seq >= items[0].event.seq));
            title = format!("{title}, room {room}");
        }
        Ok(Self { stories: stories(source, &items)?, title, notice: None, items, needs })
    }

    pub fn titled(self, title: String) -> Self {
        Self { title, ..self }
    }

    /// Puts a sentence above every view.
    pub fn with_notice(self, notice: &str) -> Self {
        Self { notice: Some(notice.into()), ..self }
    }

    pub(super) fn page(&self) -> Page<'_, Self> {
        Page { title: &self.title, notice: self.notice.as_deref(), recording: Some(self) }
    }

    /// Writes one page that needs nothing else.
    pub fn export(&self, file: &Path) -> Result<()> {
        if would_destroy(file) {
            let cause = format!("{} is there already, and is no export", file.display());
            return Err(Failure::new(cause, "Give another name, such as room.html, or delete it first."));
        }
        std::fs::write(file, self.page().html()?).map_err(|error| Failure::cannot_write(file, error))
    }
}

/// From the end of the room before it, so that its agents are seen to join, up to its own end.
fn span_of(room: &Id, items: &[Item]) -> Result<Range<usize>> {
    fn opened(item: &Item) -> Option<&Id> {
        if let Kind::Board(Entry::BoardOpen { board, .. }) = &item.event.kind { Some(board) } else { None }
    }
    let closes = |item: &Item| matches!(item.event.kind, Kind::Board(Entry::BoardClose { .. }));
    let opening = items.iter().position(|item| opened(item) == Some(room)).ok_or_else(|| {
        let fix = match items.iter().rev().filter_map(opened).collect::<Vec<_>>().as_slice() {
            [] => "It has had no board, so leave out --id.".into(),
            rooms => format!("It has {}.", listed(rooms, 5)),
        };
        Failure::new(format!("this project has no room {room}"), fix)
    })?;
    let start = items[..opening].iter().rposition(closes).map_or(0, |at| at + 1);
    Ok(start..items[opening..].iter().position(closes).map_or(items.len(), |at| opening + at + 1))
}

fn stories(source: &impl Source, items: &[Item]) -> Result<BTreeMap<Seq, Story>> {
    // Going back in time: the paths whose file has its story already.
    let mut stories = BTreeMap::new();
    let mut told = BTreeSet::new();
    let mut bytes = 0;
    for event in items.iter().rev().map(|item| &item.event) {
        match (&event.kind, &event.path) {
            _ if bytes > MOST_STORY_BYTES => break,
            (Kind::Write | Kind::Delete, Some(path)) if told.insert(path.clone()) => {
                let story = source.story(event.seq)?;
                bytes += serde_json::to_vec(&story)?.len();
                stories.insert(event.seq, story);
            }
            (Kind::Rename { to }, Some(from)) => {
                let earlier = told.iter().filter(|path| !path.is_within(from));
                told = earlier.map(|path| path.moved(to, from).unwrap_or_else(|| path.clone())).collect();
            }
            _ => {}
        }
    }
    Ok(stories)
}
