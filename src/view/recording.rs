//! All that the page shows of a room, in one piece.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::feed::{Feed, Item};
use super::need::Need;
use super::page::{Page, SETUP, write_page};
use super::source::Source;
use crate::event::{Entry, Id, Kind, Seq};
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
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
    /// Of the files that were only moved, by their last names.
    #[serde(default)]
    unsaved_stories: BTreeMap<RoomPath, Story>,
    #[serde(default)]
    branch: Option<String>,
    #[serde(default)]
    captions: Captions,
}

/// What a narrator says from each of these events on.
pub type Captions = BTreeMap<Seq, String>;

impl Recording {
    /// The whole log, or with `room` only one run of the board.
    pub fn of(source: &impl Source, room: Option<&Id>) -> Result<Self> {
        let mut feed = Feed::default();
        source.settle()?;
        feed.catch_up(source)?;
        let (state, mut needs) = feed.present(source)?;
        let mut branch = state.branch.clone();
        let mut title = source.title();
        let mut items = feed.into_items();
        if let Some(room) = room {
            let span = span_of(room, &items)?;
            if span.end < items.len() {
                branch = None;
                needs.retain(|need| need.seq.is_some_and(|seq| seq <= items[span.end - 1].event.seq));
            }
            items = items.drain(span).collect();
            needs.retain(|need| need.seq.is_none_or(|seq| seq >= items[0].event.seq));
            title = format!("{title}, room {room}");
        }
        let (stories, unsaved_stories) = stories(source, &items)?;
        Ok(Self {
            title,
            notice: None,
            items,
            needs,
            stories,
            unsaved_stories,
            branch,
            captions: Captions::new(),
        })
    }

    pub fn narrated(self, captions: Captions) -> Self {
        Self { captions, ..self }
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
        write_page(file, &self.page().html()?, SETUP)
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

fn stories(
    source: &impl Source,
    items: &[Item],
) -> Result<(BTreeMap<Seq, Story>, BTreeMap<RoomPath, Story>)> {
    // By the names that the files have last: the event of each one's last save, and else of its last move.
    let mut saved = BTreeMap::<RoomPath, Seq>::new();
    let mut only_moved = BTreeMap::<RoomPath, Seq>::new();
    // Of a file that another has replaced, nothing else may be left.
    let mut saves = BTreeSet::new();
    for Item { event, moved, .. } in items {
        match (&event.kind, &event.path) {
            (Kind::Write | Kind::Delete, Some(path)) => {
                only_moved.remove(path);
                saves.remove(&saved.insert(path.clone(), event.seq).unwrap_or(Seq::START));
                saves.insert(event.seq);
            }
            (Kind::Rename { to }, Some(from)) => {
                let is_moved = |path: &RoomPath, _: &mut Seq| path.is_within(from);
                only_moved.retain(|path, seq| !is_moved(path, seq));
                let renamed = Vec::from_iter(saved.extract_if(.., is_moved));
                saved
                    .extend(renamed.into_iter().filter_map(|(path, seq)| Some((path.moved(from, to)?, seq))));
                only_moved.extend(
                    moved
                        .iter()
                        .filter(|path| !saved.contains_key(path))
                        .map(|path| (path.clone(), event.seq)),
                );
            }
            _ => {}
        }
    }

    let mut bytes = 0;
    let mut admit = |read: &dyn Fn() -> Result<Story>| -> Result<Option<Story>> {
        if bytes > MOST_STORY_BYTES {
            return Ok(None);
        }
        // Otherwise each export that is written into the room would hold all before it.
        let story = Some(read()?).filter(|story| !story.has_line_starting(SETUP));
        bytes += serde_json::to_vec(&story)?.len();
        Ok(story)
    };
    let mut stories = BTreeMap::new();
    for &save in saves.iter().rev() {
        stories.extend(admit(&|| source.story(save))?.map(|story| (save, story)));
    }
    let mut unsaved = BTreeMap::new();
    for (path, seq) in only_moved {
        // It may have been made behind the mount since, or be too large to keep.
        let story = admit(&|| source.unsaved_story(&path, seq)).ok().flatten();
        unsaved.extend(story.map(|story| (path, story)));
    }
    Ok((stories, unsaved))
}
