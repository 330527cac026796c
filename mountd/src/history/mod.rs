//! Every version of every merged file, and what each agent knows of them.
//!
//! This never touches the project folder: `workspace` tells it what happened there.

pub mod content;
mod documents;
mod forget;
mod record;
mod rehearsal;
mod roster;
mod seen;
mod store;
mod tools;

use std::path::Path;
use std::time::Duration;

use crossbeam_channel::Sender;
use foldhash::HashMap;

use self::content::{Content, Form};
use self::documents::Documents;
pub use self::record::{Basis, Save};
pub use self::rehearsal::Rehearsal;
use self::rehearsal::Rehearsed;
pub use self::roster::Presence;
use self::roster::Roster;
use self::seen::{Glance, Look, Reads, Seen, View};
use self::store::Store;
pub use self::store::{FileId, IntentId, MIGRATIONS, Revision, Tracked};
pub use self::tools::ToolStep;
use self::tools::Tools;
use crate::agent::{AgentId, AgentName};
use crate::change::{Action, Change, Findings, Notice};
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::Stamp;
use crate::identity::{Caller, ProcessId, Role};

pub struct History {
    pub store: Store,
    pub roster: Roster,
    pub reads: Reads,
    pub documents: Documents,
    tools: HashMap<AgentId, Tools>,
    rehearsed: Option<Rehearsed>,
    notices: Sender<Notice>,
}

impl History {
    pub fn open(database: &Path, notices: Sender<Notice>) -> Result<Self> {
        let store = Store::open(database)?;
        let mut roster = Roster::load(&store)?;
        for process in roster.processes().into_iter().filter(|process| !process.is_running()) {
            roster.end(&store, process, false)?;
        }
        Ok(Self {
            store,
            roster,
            reads: Reads::default(),
            documents: Documents::default(),
            tools: HashMap::default(),
            rehearsed: None,
            notices,
        })
    }

    fn notify(&self, notice: Notice) {
        // Without a listener the history is still complete.
        let _ = self.notices.send(notice);
    }

    fn announce(&self, change: Change) {
        self.notify(Notice::Changed(change));
    }

    /// Makes `process`, and all that it starts, the agent `name`.
    pub fn launch(&mut self, name: &AgentName, process: ProcessId, at: Moment) -> Result<AgentId> {
        let was_running = self.roster.find(name).is_some_and(|agent| self.roster.is_running(agent));
        let agent = self.roster.launch(&self.store, name, process, at)?;
        if !was_running {
            self.notify(Notice::Joined(name.clone()));
        }
        Ok(agent)
    }

    pub fn end_launch(&mut self, process: ProcessId) -> Result<()> {
        let left = self.roster.end(&self.store, process, true)?;
        self.tools.retain(|&agent, _| Some(agent) != left);
        left.and_then(|agent| self.roster.name(agent))
            .into_iter()
            .for_each(|name| self.notify(Notice::Left(name)));
        Ok(())
    }

    /// `was_read` is false for an open that only writes.
    pub fn note_open(&mut self, path: &Path, caller: Caller, stamp: Stamp, was_read: bool) {
        let time = Moment::now();
        let glance =
            Glance { process: caller.process, time, view: View::At(time), was_read, stamp: Some(stamp) };
        self.reads.add_glance(path, caller.agent, glance);
        if !was_read || !caller.role.may_show() {
            return;
        }
        if let Some(tools) = self.tools.get_mut(&caller.agent) {
            tools.note_read(path, time, caller.role == Role::Cli);
        } else if caller.role != Role::Excerpter {
            let is_certain = caller.role == Role::Viewer;
            self.reads.add_look(Look { path: path.into(), agent: caller.agent, time, is_certain });
        }
    }

    /// Stores the looks at the chosen paths that are certain by `now`.
    pub fn store_looks(&mut self, now: Moment, chosen: impl Fn(&Path) -> bool) -> Result<()> {
        for look in self.reads.take_looks(now, chosen) {
            if let Some(file) = self.store.file_at(&look.path)?
                && self.seen(&file, look.agent)?.looked < look.time
            {
                self.store.put_seen(file.id, look.agent, &Seen::at(look.time))?;
            }
        }
        Ok(())
    }

    /// Before any look, an agent has seen the file as it stood when the agent joined.
    fn seen(&self, file: &Tracked, agent: AgentId) -> Result<Seen> {
        let joined = self.roster.joined(agent);
        Ok(self.store.seen(file.id, agent)?.filter(|seen| seen.looked >= joined).unwrap_or(Seen::at(joined)))
    }

    /// Whether the agent has looked at the file or saved it within the given time.
    pub fn is_working_on(&self, file: &Tracked, agent: AgentId, within: Duration) -> Result<bool> {
        let since = Moment::now().minus(within).max(self.roster.joined(agent));
        Ok(self.seen(file, agent)?.looked > since
            || self.reads.is_looking_at(&file.path, agent)
            || self.store.has_written_since(file.id, agent, since)?)
    }

    /// The text that the agent has seen.
    pub fn seen_text(&self, file: &Tracked, agent: AgentId) -> Result<Vec<u8>> {
        let view = self.seen(file, agent)?.view;
        Ok(self.documents.resolve(&self.store, file.id, &view)?.text.bytes().to_vec())
    }

    pub fn content(&self, file: FileId, revision: u64) -> Result<Content> {
        Ok(match self.store.revision(file, revision)?.map_or(Form::Absent, |version| version.form) {
            Form::Absent => Content::Absent,
            Form::Text => {
                Content::Text(self.documents.version(&self.store, file, revision)?.text.bytes().to_vec())
            }
            Form::Blob => Content::Blob(self.store.blob(file, revision)?),
            Form::Link => Content::Link(self.store.blob(file, revision)?),
            Form::Unkept => Content::Unkept,
        })
    }

    /// The file that stood at `path` after the given change, or else the file that stands there
    /// now, as it was then. `None` if neither has a history.
    pub fn content_after(&self, path: &Path, change: u64) -> Result<Option<Content>> {
        let at = |file| match self.store.has_forgotten(file, change)? {
            true => Err(crate::Error::Forgotten),
            false => self.content(file, self.store.revision_after_change(file, change)?),
        };
        let then = match self.store.last_change(path, change)? {
            Some((last, Some(file))) if last.action != Action::Rename => Some(at(file)?),
            Some(_) => Some(Content::Absent),
            None => None,
        };
        if then.as_ref().is_some_and(|content| *content != Content::Absent) {
            return Ok(then);
        }
        let latest =
            || Ok::<_, crate::Error>(self.store.last_change(path, u64::MAX)?.and_then(|(_, file)| file));
        match self.store.file_at(path)? {
            Some(file) => at(file.id).map(Some),
            None if then.is_some() => Ok(then),
            None => latest()?.map(at).transpose(),
        }
    }

    /// Moves the history of a file, or of all files in a folder.
    pub fn rename(
        &mut self,
        from: &Path,
        to: &Path,
        by: Caller,
        time: Moment,
        fulfils: &[IntentId],
    ) -> Result<()> {
        self.renames(&[(from, to)], &[(from, to)], (by, time), fulfils)
    }

    pub fn exchange(&mut self, a: &Path, b: &Path, by: Caller) -> Result<()> {
        let aside = Path::new("/");
        self.renames(
            &[(a, &aside.join(a)), (b, a), (&aside.join(a), b)],
            &[(a, b), (b, a)],
            (by, Moment::now()),
            &[],
        )
    }

    fn renames(
        &mut self,
        steps: &[(&Path, &Path)],
        logged: &[(&Path, &Path)],
        (by, time): (Caller, Moment),
        fulfils: &[IntentId],
    ) -> Result<()> {
        let Some(agent) = self.roster.name(by.agent) else { return Ok(()) };
        let mut changes = Vec::new();
        self.store.atomically(|| {
            for &(from, to) in logged {
                let mut change = Change {
                    number: 0,
                    time: time.into(),
                    agent: agent.clone(),
                    path: from.into(),
                    action: Action::Rename,
                    findings: Findings::default(),
                    new_path: Some(to.into()),
                };
                self.store.add_change(
                    &mut change,
                    by.agent,
                    self.store.file_at(from)?.map(|file| file.id),
                )?;
                changes.push(change);
            }
            steps.iter().try_for_each(|(from, to)| self.store.move_files(from, to))?;
            self.store.remove_intents(fulfils)
        })?;
        steps.iter().for_each(|(from, to)| self.reads.rename(from, to));
        changes.into_iter().for_each(|change| self.announce(change));
        Ok(())
    }
}
