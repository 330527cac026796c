//! All that the room asks of the filesystem.

use std::time::Duration;

use mountd::{
    Change, Chapter, Content, Difference, Explanation, Filesystem, Loss, OpenConflict, Presence, Renames,
};

use super::Reader;
use crate::failure::Result;
use crate::path::RoomPath;

/// The room's view of the files. It learns of saves from a channel of [`mountd::Notice`]s, and asks
/// the rest here.
///
/// Each question is one exchange of plain values that changes nothing and may fail. No lock, handle
/// or callback crosses, so the answers could come from another process.
///
/// A `change` is the filesystem's number for a save, a delete or a rename.
pub trait Files: Send {
    /// All who have ever been here.
    fn agents(&self) -> Result<Vec<Presence>>;

    /// The changes from this one on.
    fn changes_from(&self, change: u64) -> Result<Vec<Change>>;

    fn renames(&self) -> Result<Renames>;

    fn content(&self, path: &RoomPath) -> Result<Content>;

    /// `None` for a path that has no history.
    fn content_after(&self, path: &RoomPath, change: u64) -> Result<Option<Content>>;

    /// The last versions of the file that a change saved, and how many came before them.
    fn story(&self, change: u64) -> Result<(Vec<Chapter>, usize)>;

    /// Why a save came out as it did, if that is stored.
    fn explain(&self, change: u64) -> Result<Option<Explanation>>;

    /// The file as the agent has seen it and as it is, if the two differ.
    fn unseen(&self, reader: &Reader, path: &RoomPath) -> Result<Option<Difference>>;

    /// Whether the agent has looked at the file or saved it within that time.
    fn is_working_on(&self, reader: &Reader, path: &RoomPath, within: Duration) -> Result<bool>;

    /// The latest first.
    fn conflicts(&self) -> Result<Vec<OpenConflict>>;

    /// The uncommitted work that was missing when it was last reckoned, the latest first.
    fn losses(&self) -> Result<Vec<Loss>>;

    /// The files whose last save has not reached the project folder.
    fn unsaved(&self) -> Result<Vec<RoomPath>>;

    /// The files whose uncommitted edits have left the history to keep it within its limit.
    fn evicted(&self) -> Result<Vec<RoomPath>>;
}

impl Files for Filesystem {
    fn agents(&self) -> Result<Vec<Presence>> {
        Ok(Filesystem::agents(self))
    }

    fn changes_from(&self, change: u64) -> Result<Vec<Change>> {
        Ok(Filesystem::changes_from(self, change)?)
    }

    fn renames(&self) -> Result<Renames> {
        Ok(Filesystem::renames(self)?)
    }

    fn content(&self, path: &RoomPath) -> Result<Content> {
        Ok(Filesystem::content(self, path.as_ref())?)
    }

    fn content_after(&self, path: &RoomPath, change: u64) -> Result<Option<Content>> {
        Ok(Filesystem::content_after(self, path.as_ref(), change)?)
    }

    fn story(&self, change: u64) -> Result<(Vec<Chapter>, usize)> {
        Ok(Filesystem::story(self, change)?)
    }

    fn explain(&self, change: u64) -> Result<Option<Explanation>> {
        Ok(Filesystem::explain(self, change)?)
    }

    fn unseen(&self, reader: &Reader, path: &RoomPath) -> Result<Option<Difference>> {
        Ok(self.unseen_in(&reader.agent, &reader.conversation, path.as_ref())?)
    }

    fn is_working_on(&self, reader: &Reader, path: &RoomPath, within: Duration) -> Result<bool> {
        Ok(self.is_working_on_in(&reader.agent, &reader.conversation, path.as_ref(), within)?)
    }

    fn conflicts(&self) -> Result<Vec<OpenConflict>> {
        Ok(Filesystem::conflicts(self)?)
    }

    fn losses(&self) -> Result<Vec<Loss>> {
        Ok(Filesystem::losses(self)?)
    }

    fn unsaved(&self) -> Result<Vec<RoomPath>> {
        Ok(Filesystem::unsaved(self).iter().map(|path| RoomPath::new(path)).collect())
    }

    fn evicted(&self) -> Result<Vec<RoomPath>> {
        Ok(Filesystem::evicted(self)?.iter().map(|path| RoomPath::new(path)).collect())
    }
}
