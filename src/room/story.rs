//! A file's versions, each under the number of the event that saved it.

use std::ops::Deref;

use mountd::{AgentName, Chapter, Content, Hunk, Shape};
use serde::{Deserialize, Serialize};

use super::{Files, Room};
use crate::event::Seq;
use crate::failure::Result;

#[derive(Serialize, Deserialize)]
pub struct Story {
    pub versions: Vec<Version>,
    /// How many versions came before these.
    pub left_out: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Version {
    /// 0 for the file as the room found it.
    pub seq: Seq,
    form: Shape,
    hunks: Vec<Hunk<Option<AgentName>>>,
    /// `None` in the replays of the first release.
    #[serde(default)]
    line_ends: Option<[usize; 2]>,
}

impl Version {
    fn new(seq: Seq, Chapter { shape, hunks, line_ends, .. }: Chapter) -> Self {
        Self { seq, form: shape, hunks, line_ends: Some(line_ends) }
    }
}

impl Story {
    /// Of a file that has only been moved.
    pub fn of_unsaved(content: &Content) -> Self {
        Self { versions: vec![Version::new(Seq::START, Chapter::as_found(content))], left_out: 0 }
    }

    pub fn has_line_starting(&self, start: &str) -> bool {
        let mut lines = self.versions.iter().flat_map(|version| &version.hunks).flat_map(|hunk| &hunk.lines);
        lines.any(|line| line.iter().flat_map(|(_, text)| text.bytes()).take(start.len()).eq(start.bytes()))
    }

    /// Of the file that the event `save` wrote or deleted, up to then. The room is only
    /// asked for, and so locked, before and after the file's history is read.
    pub fn read<R: Deref<Target = Room>>(
        files: &impl Files,
        room: impl Fn() -> Result<R>,
        save: Seq,
    ) -> Result<Self> {
        let change = room()?.change_of(save)?;
        let (chapters, left_out) = files.story(change)?;
        let room = room()?;
        let version = |chapter: Chapter| Ok(Version::new(room.event_of(chapter.change)?, chapter));
        Ok(Self { versions: chapters.into_iter().map(version).collect::<Result<_>>()?, left_out })
    }
}
