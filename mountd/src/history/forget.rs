//! Drops old versions. A file's log up to some revision becomes one entry, with all authors intact.

use super::History;
use super::hooks::Mind;
use super::store::{Tracked, VersionRow};
use crate::agent::AgentId;
use crate::clock::Moment;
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
        for mind in self.minds_present(now) {
            let seen = self.seen(file, &mind)?;
            let view = self.lasting_view(file, kept.revision, &mind, &seen.view)?;
            known.push((mind, Seen { view, ..seen }));
        }
        let lasting = |agent, view: &View| self.lasting_view(file, kept.revision, &Mind::main(agent), view);
        for (agent, glances) in self.reads.restated(&file.path, lasting)? {
            self.reads.set_glances(&file.path, agent, glances);
        }
        self.reads.drop_looks_before(&file.path, kept.revision);
        self.drop_reported_reads(|read| read.revision < kept.revision && read.path == file.path);
        let summary = self.store.replay(file.id, kept.revision)?.summary();
        let dropped = self.store.atomically(|| {
            self.store.remove_seen(file.id)?;
            known.iter().try_for_each(|(mind, seen)| self.store_seen(file, mind, seen))?;
            let first = VersionRow { agent: AgentId::ORIGINAL, command: None, brought: None, ..kept };
            self.store.begin_log_at(file.id, first, &summary)
        })?;
        for (mind, seen) in known.into_iter().filter(|(mind, _)| mind.conversation.subagent().is_some()) {
            self.remember_seen(file, &mind, &seen, seen.clone());
        }
        Ok(dropped)
    }

    fn minds_present(&self, now: Moment) -> Vec<Mind> {
        let mut minds: Vec<Mind> = self.roster.present(now).into_iter().map(Mind::main).collect();
        for (&agent, hooked) in &self.hooked {
            let subagents = hooked.conversations.subagents();
            minds.extend(
                subagents.map(|(conversation, _)| Mind { agent, conversation: conversation.clone() }),
            );
        }
        minds
    }

    /// A view that means the same once the versions before `kept` are gone, so that the agent's next
    /// merge has its base.
    fn lasting_view(&self, file: &Tracked, kept: Revision, mind: &Mind, view: &View) -> Result<View> {
        if view.revision() >= kept {
            return Ok(view.clone());
        }
        // Who made the saves in between will no longer be known.
        if self.is_alone(file, mind, view)? {
            return Ok(View::At(file.head));
        }
        self.resolve(file.id, view).map(View::Own)
    }
}
