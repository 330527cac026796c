//! Drops old versions. A file's log up to some revision becomes one entry, with all authors intact.

use super::History;
use super::store::{Tracked, VersionRow};
use crate::agent::AgentId;
use crate::error::Result;
use crate::knowledge::{Seen, View};
use crate::numbers::Revision;

impl History {
    /// Drops the versions before `revision`, but never the one in the project folder.
    pub fn forget_before(&mut self, file: &Tracked, revision: Revision) -> Result<usize> {
        let Some(kept) = self.store.version(file.id, revision.min(file.published))? else { return Ok(0) };
        let now = self.host.now();
        self.store_looks(now, |path| path == file.path)?;
        let mut known = Vec::new();
        for agent in self.roster.present(now) {
            let seen = self.seen(file, agent)?;
            known.push((
                agent,
                Seen { view: self.lasting_view(file, kept.revision, agent, &seen.view)?, ..seen },
            ));
        }
        for (agent, glances) in self
            .reads
            .restated(&file.path, |agent, view| self.lasting_view(file, kept.revision, agent, view))?
        {
            self.reads.set_glances(&file.path, agent, glances);
        }
        self.reads.drop_looks_before(&file.path, kept.revision);
        for calls in self.tool_calls.values_mut() {
            calls.drop_reads(|read| read.revision < kept.revision && read.path == file.path);
        }
        let summary = self.store.replay(file.id, kept.revision)?.summary();
        self.store.atomically(|| {
            self.store.remove_seen(file.id)?;
            known.iter().try_for_each(|(agent, seen)| self.store.put_seen(file.id, *agent, seen))?;
            let first = VersionRow { agent: AgentId::ORIGINAL, command: None, brought: None, ..kept };
            self.store.begin_log_at(file.id, first, &summary)
        })
    }

    /// A view that means the same once the versions before `kept` are gone, so that the agent's next
    /// merge has its base.
    fn lasting_view(&self, file: &Tracked, kept: Revision, agent: AgentId, view: &View) -> Result<View> {
        if view.revision() >= kept {
            return Ok(view.clone());
        }
        // Who made the saves in between will no longer be known.
        if self.is_alone(file, agent, view)? {
            return Ok(View::At(file.head));
        }
        self.resolve(file.id, view).map(View::Own)
    }
}
