//! A CLI's rewind puts back a copy from before its model's edits. That means to take back those
//! edits, and not what teammates have done since.

use super::History;
use super::hooks::Mind;
use super::store::Tracked;
use crate::error::Result;
use crate::knowledge::{View, overlay};
use crate::merge::{Differ, Side, Version};

/// How many of the agent's saves a rewind is looked for behind.
const DEEPEST: usize = 32;

impl History {
    /// If `new` is what the file held before a save of the agent: that version with its edits since.
    pub(super) fn rewound_from(&self, file: &Tracked, mind: &Mind, new: &[u8]) -> Result<Option<Version>> {
        let version = |revision| self.resolve(file.id, &View::At(revision));
        let saves = self.store.last_saves_of(file.id, mind.agent, DEEPEST)?;
        for (depth, save) in saves.iter().enumerate() {
            let mut base = version(save.previous())?;
            if base.text.bytes() != new {
                continue;
            }
            for &revision in saves[..=depth].iter().rev() {
                let before = version(revision.previous())?;
                let after = version(revision)?;
                base = overlay(&base, &before.text, Side::new(&Differ::new(), &before.text, &after.text));
            }
            return Ok(Some(base));
        }
        Ok(None)
    }
}
