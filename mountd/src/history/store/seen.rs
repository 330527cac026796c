//! The table `seen`.

use std::sync::Arc;

use super::Store;
use super::columns::{FileId, record};
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::knowledge::{Seen, View};
use crate::merge::Version;
use crate::numbers::Revision;
use crate::stored;

impl Store {
    pub fn seen(&self, file: FileId, agent: AgentId) -> Result<Option<Seen>> {
        let sql = "SELECT seen FROM seen WHERE file = ? AND agent = ?";
        let Some(stored::Seen { looked, view }) = self.one(sql, (file, agent), |row| record(row, 0))? else {
            return Ok(None);
        };
        let view = match view {
            stored::View::AtTime(time) => View::At(self.revision_at(file, Moment(time))?),
            stored::View::AtRevision(revision) => View::At(Revision::new(revision)),
            stored::View::Own { revision, text } => {
                View::Own(Version { revision: Revision::new(revision), text: Arc::new(text.try_into()?) })
            }
        };
        Ok(Some(Seen { looked: Moment(looked), view }))
    }

    pub(in crate::history) fn put_seen(&self, file: FileId, agent: AgentId, seen: &Seen) -> Result<()> {
        let view = match &seen.view {
            View::At(revision) => stored::View::AtRevision(revision.get()),
            View::Own(own) => stored::View::Own { revision: own.revision.get(), text: (&*own.text).into() },
        };
        let seen = stored::Seen { looked: seen.looked.0, view };
        self.run("REPLACE INTO seen VALUES (?, ?, ?)", (file, agent, postcard::to_stdvec(&seen)?))
    }

    /// The files of the agent's latest looks and saves, newest first, each with a mark that later ones exceed.
    pub fn seen_after(&self, agent: AgentId, mark: i64, most: u32) -> Result<Vec<(i64, FileId)>> {
        let sql = "SELECT rowid, file FROM seen WHERE rowid > ? AND agent = ? ORDER BY rowid DESC LIMIT ?";
        self.all(sql, (mark, agent, most), |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub(in crate::history) fn remove_seen(&self, file: FileId) -> Result<()> {
        self.run("DELETE FROM seen WHERE file = ?", [file])
    }
}
