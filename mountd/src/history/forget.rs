//! Drops old versions. A file's log up to some revision becomes one entry, with all authors intact.

use super::History;
use super::seen::{Seen, View};
use super::store::{Revision, Tracked};
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;

impl History {
    /// Drops the versions of a file that had been replaced by `then`, and returns how many.
    pub fn forget(&mut self, file: &Tracked, then: Moment) -> Result<usize> {
        let oldest_kept = self.store.revision_at(file.id, then)?.min(file.published);
        let Some(kept) = self.store.revision(file.id, oldest_kept)? else { return Ok(0) };
        // Whoever knows a dropped version gets a copy of it, so that their next merge has its base.
        let copy = |view: &View| match view {
            View::At(time) if *time < kept.time => {
                self.documents.resolve(&self.store, file.id, view).map(View::Own)
            }
            _ => Ok(view.clone()),
        };
        let mut known = Vec::new();
        for agent in self.roster.present(Moment::now()) {
            let seen = self.seen(file, agent)?;
            known.push((agent, Seen { view: copy(&seen.view)?, ..seen }));
            self.reads.restate(&file.path, agent, copy)?;
        }
        self.reads.drop_looks(&file.path, kept.time);
        self.tools.values_mut().for_each(|tools| tools.drop_reads(&file.path, kept.time));
        let summary = self.store.replay(file.id, kept.number)?.summary();
        self.store.atomically(|| {
            self.store.remove_seen(file.id)?;
            known.iter().try_for_each(|(agent, seen)| self.store.put_seen(file.id, *agent, seen))?;
            self.store.begin_log_at(
                file.id,
                Revision { agent: AgentId::ORIGINAL, command: None, ..kept },
                &summary,
            )
        })
    }
}
