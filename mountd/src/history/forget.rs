//! Drops old versions. A file's log up to some revision becomes one entry, with all authors intact.

use super::History;
use super::store::{Tracked, VersionRow};
use crate::agent::AgentId;
use crate::error::Result;
use crate::knowledge::{Seen, View};
use crate::merge::Version;
use crate::numbers::Revision;

impl History {
    /// Drops the versions before `revision`, but never the one in the project folder.
    pub fn forget_before(&mut self, file: &Tracked, revision: Revision) -> Result<usize> {
        let Some(kept) = self.store.version(file.id, revision.min(file.published))? else { return Ok(0) };
        let now = self.host.now();
        self.store_looks(now, |path| path == file.path)?;
        let mut known = Vec::new();
        for agent in self.roster.present(now) {
            known.push((agent, self.seen(file, agent)?));
        }
        // Whoever knows a dropped version gets a copy of it, so that their next merge has its base.
        let lasting = |agent: AgentId, view: &View| {
            if view.revision() >= kept.revision {
                return Ok(view.clone());
            }
            // Who made the saves in between will no longer be known.
            if !self.store.has_other_writer_since(file.id, view.revision(), agent)? {
                return Ok(View::At(file.head));
            }
            let version: Version = match view {
                View::At(revision) => self.documents.version(&self.store, file.id, *revision)?,
                View::Own(version) => version.clone(),
            };
            Ok(View::Own(version))
        };
        for (agent, Seen { view, .. }) in &mut known {
            *view = lasting(*agent, view)?;
        }
        self.reads.restate(&file.path, lasting)?;
        self.reads.drop_looks_before(&file.path, kept.revision);
        for calls in self.tool_calls.values_mut() {
            calls.drop_reads(|read| read.revision < kept.revision && read.path == file.path);
        }
        let summary = self.store.replay(file.id, kept.revision)?.summary();
        self.store.atomically(|| {
            self.store.remove_seen(file.id)?;
            known.iter().try_for_each(|(agent, seen)| self.store.put_seen(file.id, *agent, seen))?;
            let first = VersionRow { agent: AgentId::ORIGINAL, command: None, ..kept };
            self.store.begin_log_at(file.id, first, &summary)
        })
    }
}
