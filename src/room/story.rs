//! A file's versions, each under the number of the event that saved it.

use std::ops::Deref;

use mountd::{AgentName, Chapter, Hunk, Shape};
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
}

impl Story {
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
        let version = |Chapter { change, shape, hunks, .. }| {
            Ok(Version { seq: room.event_of(change)?, form: shape, hunks })
        };
        Ok(Self { versions: chapters.into_iter().map(version).collect::<Result<_>>()?, left_out })
    }
}
