//! What the history is told of a save.

use super::content::Content;
use super::store::{ConflictId, IntentId};
use crate::agent::{AgentId, AgentName};
use crate::clock::Moment;
use crate::identity::Caller;
use crate::knowledge::Basis;

pub struct Save<'a> {
    pub writer: Caller,
    pub time: Moment,
    /// When the writer opened the file for it. A slow or repeated save gives nobody more time to think.
    pub began: Moment,
    pub content: &'a Content,
    pub basis: Basis,
    /// Whether `content` is in the project folder already.
    pub on_disk: bool,
    /// A teammate whose removal of the file this save interrupts.
    pub removed_by: Option<AgentId>,
    /// The intents that this save carries out.
    pub fulfils: &'a [IntentId],
    /// For a save that `resolve` makes in its writer's name: the conflicts that it settles.
    pub resolves: Option<&'a [ConflictId]>,
    pub crossing: Option<Crossing<'a>>,
}

/// How a save has come from another machine.
#[derive(Clone, Copy)]
pub enum Crossing<'a> {
    /// To the home.
    Delivered { machine: &'a AgentName, deed: u64 },
    /// To a guest: it is the home's file after that change.
    Adopted { change: u64 },
}

impl<'a> Save<'a> {
    /// A save that replaced the file on disk with `content`.
    pub fn exact(writer: Caller, time: Moment, content: &'a Content) -> Self {
        Self {
            writer,
            time,
            began: time,
            content,
            basis: Basis::Current,
            on_disk: true,
            removed_by: None,
            fulfils: &[],
            resolves: None,
            crossing: None,
        }
    }
}
