//! Takes note of who has read which version.

use std::path::Path;
use std::time::Duration;

use super::History;
use super::hooks::Mind;
use super::store::Tracked;
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::identity::{Caller, Role};
use crate::knowledge::{Access, Glance, Look, Reader, ReportedRead, Seen, View, lacks_teammates_text};
use crate::numbers::Revision;

impl History {
    /// `reader` has opened the given version of the file at `path`.
    pub fn note_open(&mut self, path: &Path, reader: Caller, revision: Revision, access: Access) {
        let time = self.host.now();
        let is_read = access == Access::Read;
        tracing::trace!(?path, ?reader, %revision, ?access, "opened");
        self.reads.add_glance(
            path,
            reader.agent,
            Glance::new(reader.process, View::At(revision), access, time),
        );
        if !is_read {
            return;
        }
        if let Some(hooked) = self.hooked.get_mut(&reader.agent) {
            let reader = Reader::from(reader.role);
            // A search reads very many files, and only those that have changed can tell anything new.
            if reader != Reader::Other || revision > Revision::FIRST {
                hooked.reads.add(ReportedRead { path: path.into(), revision, time, reader });
            }
        } else if matches!(reader.role, Role::Cli | Role::Viewer) {
            let is_certain = reader.role == Role::Viewer;
            self.reads.add_look(Look { path: path.into(), agent: reader.agent, revision, time, is_certain });
        }
    }

    /// The agent begins to save `path`, so what its CLI has just read of it was no look.
    pub fn note_saving(&mut self, path: &Path, agent: AgentId) {
        self.reads.note_saving(path, agent, self.host.now());
    }

    /// The agent may know a later version than its glances say.
    pub fn doubt_glances(&mut self, path: &Path, agent: AgentId) {
        self.reads.doubt_glances(path, agent);
    }

    /// The one version that a program has read, for a crash not to forget what its save starts from.
    pub fn only_read(&self, path: &Path, writer: Caller) -> Option<Revision> {
        let glances = self.reads.glances(path, writer.agent).iter();
        let reads: Vec<_> =
            glances.filter(|glance| glance.process == writer.process && glance.was_read()).collect();
        match reads[..] {
            [Glance { view: View::At(revision), .. }] if writer.role.saves_what_it_read() => Some(*revision),
            _ => None,
        }
    }

    /// Drops the reads at `path` of versions that were expected and are not in the history.
    pub fn drop_unrecorded_reads(&mut self, path: &Path) -> Result<()> {
        if !self.reads.has_reads(path) {
            return Ok(());
        }
        let head = self.store.file_at(path)?.map_or(Revision::NONE, |file| file.head);
        self.reads.drop_after(path, head);
        self.drop_reported_reads(|read| read.revision > head && read.path == path);
        Ok(())
    }

    /// Other files are about to be renamed to `path`, and their revisions are not those that were read.
    pub fn drop_reads_below(&mut self, path: &Path) {
        self.reads.clear_below(path);
        self.drop_reported_reads(|read| read.path.starts_with(path));
    }

    /// Stores the looks at the chosen paths that are certain by `now`.
    pub fn store_looks(&mut self, now: Moment, chosen: impl Fn(&Path) -> bool) -> Result<()> {
        let mut looks = self.reads.take_looks(now, chosen).into_iter();
        while let Some(look) = looks.next() {
            if let Err(error) = self.store_look(&look) {
                // Without its look, an agent's next save would repeat what it read.
                std::iter::once(look).chain(looks).for_each(|look| self.reads.add_look(look));
                return Err(error);
            }
        }
        Ok(())
    }

    fn store_look(&self, look: &Look) -> Result<()> {
        let Some(file) = self.store.file_at(&look.path)? else { return Ok(()) };
        let last = self.store.seen(file.id, look.agent)?;
        if last.is_some_and(|last| last.looked >= look.time) {
            return Ok(());
        }
        self.store.put_seen(file.id, look.agent, &Seen { looked: look.time, view: View::At(look.revision) })
    }

    /// Before any look, an agent has seen the file as it stood when the agent joined.
    pub(super) fn seen(&self, file: &Tracked, mind: &Mind) -> Result<Seen> {
        let agent = mind.agent;
        let conversations = self.hooked.get(&agent).map(|hooked| &hooked.conversations);
        if let Some(seen) = conversations.and_then(|all| all.seen(&mind.conversation, file.id.number())) {
            return Ok(seen.clone());
        }
        let joined = self.roster.joined(agent);
        match self.store.seen(file.id, agent)? {
            Some(seen) if seen.looked >= joined => Ok(seen),
            _ => Ok(Seen { looked: joined, view: View::At(self.store.revision_at(file.id, joined)?) }),
        }
    }

    /// The text that the agent has seen.
    pub fn seen_text(&self, file: &Tracked, mind: &Mind) -> Result<Vec<u8>> {
        let view = self.seen(file, mind)?.view;
        let view = if self.is_alone(file, mind, &view)? { View::At(file.head) } else { view };
        Ok(self.resolve(file.id, &view)?.text.bytes().to_vec())
    }

    /// Whether all that has happened to the file since `view` is the agent's own doing.
    pub(super) fn is_alone(&self, file: &Tracked, mind: &Mind, view: &View) -> Result<bool> {
        if self.has_anybody_else_saved_since(file, mind, view.revision())? {
            return Ok(false);
        }
        let known = self.resolve(file.id, view)?;
        let head = self.resolve(file.id, &View::At(file.head))?;
        Ok(!lacks_teammates_text(&known.text, &head.text, mind.agent))
    }

    pub(super) fn has_anybody_else_saved_since(
        &self,
        file: &Tracked,
        mind: &Mind,
        revision: Revision,
    ) -> Result<bool> {
        Ok(self.has_sibling_saved_since(file, mind, revision)
            || self.store.has_other_writer_since(file.id, revision, mind.agent)?)
    }

    /// Whether the agent has looked at the file or saved it within the given time.
    pub fn is_working_on(&self, path: &Path, mind: &Mind, within: Duration) -> Result<bool> {
        let agent = mind.agent;
        let Some(file) = self.store.file_at(path)? else { return Ok(false) };
        let since = self.host.now().minus(within).max(self.roster.joined(agent));
        Ok(self.seen(&file, mind)?.looked > since
            || self.reads.is_looking_at(path, agent)
            || self.store.has_written_since(file.id, agent, since)?)
    }
}
