//! Takes note of who has read which version.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::History;
use super::store::Tracked;
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::identity::{Caller, Role};
use crate::knowledge::{
    Access, Glance, Learnt, Look, ReportedRead, Seen, ToolStep, View, lacks_teammates_text, learn,
};
use crate::numbers::Revision;

impl History {
    /// `reader` has opened the given version of the file at `path`.
    pub fn note_open(&mut self, path: &Path, reader: Caller, revision: Revision, access: Access) {
        let time = self.host.now();
        let may_be_look = access == Access::Read && reader.role.may_show();
        tracing::trace!(?path, ?reader, %revision, ?access, "opened");
        self.reads.add_glance(
            path,
            reader.agent,
            Glance::new(reader.process, View::At(revision), access, time),
        );
        if !may_be_look {
            return;
        }
        if let Some(calls) = self.tool_calls.get_mut(&reader.agent) {
            calls.add_read(ReportedRead {
                path: path.into(),
                revision,
                time,
                is_by_cli: reader.role == Role::Cli,
            });
        } else if reader.role != Role::Excerpter {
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
            [Glance { view: View::At(revision), .. }] if writer.role != Role::Cli => Some(*revision),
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
        for calls in self.tool_calls.values_mut() {
            calls.drop_reads(|read| read.revision > head && read.path == path);
        }
        Ok(())
    }

    /// Other files are about to be renamed to `path`, and their revisions are not those that were read.
    pub fn drop_reads_below(&mut self, path: &Path) {
        self.reads.clear_below(path);
        for calls in self.tool_calls.values_mut() {
            calls.drop_reads(|read| read.path.starts_with(path));
        }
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
    pub(super) fn seen(&self, file: &Tracked, agent: AgentId) -> Result<Seen> {
        let joined = self.roster.joined(agent);
        match self.store.seen(file.id, agent)? {
            Some(seen) if seen.looked >= joined => Ok(seen),
            _ => Ok(Seen { looked: joined, view: View::At(self.store.revision_at(file.id, joined)?) }),
        }
    }

    /// The text that the agent has seen.
    pub fn seen_text(&self, file: &Tracked, agent: AgentId) -> Result<Vec<u8>> {
        let view = self.seen(file, agent)?.view;
        let view = if self.is_alone(file, agent, &view)? { View::At(file.head) } else { view };
        Ok(self.resolve(file.id, &view)?.text.bytes().to_vec())
    }

    /// Whether all that has happened to the file since `view` is the agent's own doing.
    pub(super) fn is_alone(&self, file: &Tracked, agent: AgentId, view: &View) -> Result<bool> {
        if self.store.has_other_writer_since(file.id, view.revision(), agent)? {
            return Ok(false);
        }
        let known = self.resolve(file.id, view)?;
        let head = self.resolve(file.id, &View::At(file.head))?;
        Ok(!lacks_teammates_text(&known.text, &head.text, agent))
    }

    /// Whether the agent has looked at the file or saved it within the given time.
    pub fn is_working_on(&self, path: &Path, agent: AgentId, within: Duration) -> Result<bool> {
        let Some(file) = self.store.file_at(path)? else { return Ok(false) };
        let since = self.host.now().minus(within).max(self.roster.joined(agent));
        Ok(self.seen(&file, agent)?.looked > since
            || self.reads.is_looking_at(path, agent)
            || self.store.has_written_since(file.id, agent, since)?)
    }

    /// The files of which a tool's output may show something.
    pub fn paths_shown_by(&self, agent: AgentId, step: &ToolStep<impl AsRef<Path>>) -> Vec<PathBuf> {
        match (step, self.tool_calls.get(&agent)) {
            (ToolStep::Read { path, .. }, _) => vec![path.as_ref().into()],
            (ToolStep::Ran { .. }, Some(calls)) => calls.paths_read_by_commands(),
            _ => Vec::new(),
        }
    }

    /// Takes what a hook of `agent`'s CLI says about a tool call.
    pub fn take_step(&mut self, agent: AgentId, step: &ToolStep<impl AsRef<Path>>) -> Result<()> {
        // The user's shells are no model's, whatever hook one of them runs.
        if !self.roster.is_running(agent) {
            return Ok(());
        }
        let now = self.host.now();
        let calls = self.tool_calls.entry(agent).or_default();
        calls.follow(step, now);
        match step {
            ToolStep::Read { path, shown } => {
                let read = calls.last_read(path.as_ref());
                self.note_shown(agent, path.as_ref(), read.as_ref(), shown)?;
            }
            ToolStep::Ran { shown } => {
                for read in calls.take_reads_by_commands() {
                    if !self.note_shown(agent, &read.path, Some(&read), shown)? {
                        self.tool_calls.entry(agent).or_default().put_back(read, now);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns whether `shown` holds anything of the file as it was `read`, or else as it is.
    fn note_shown(
        &mut self,
        agent: AgentId,
        path: &Path,
        read: Option<&ReportedRead>,
        shown: &str,
    ) -> Result<bool> {
        let Some(file) = self.store.file_at(path)? else { return Ok(false) };
        let seen = self.seen(&file, agent)?;
        // What it has seen includes its own later edits, so it is compared with a version that has them.
        let (revision, looked) = match read {
            Some(read)
                if seen.looked <= read.time
                    && !self.store.has_written_since(file.id, agent, read.time)? =>
            {
                (read.revision.min(file.head), read.time)
            }
            _ => (file.head, self.host.now()),
        };
        self.load(&file)?;
        let known = self.resolve(file.id, &seen.view)?;
        let view = match learn(&known, &self.resolve(file.id, &View::At(revision))?, shown.as_bytes()) {
            Learnt::Nothing => return Ok(false),
            Learnt::Part(version) => View::Own(version),
            Learnt::All => View::At(revision),
        };
        self.store.put_seen(file.id, agent, &Seen { looked, view })?;
        Ok(true)
    }
}
