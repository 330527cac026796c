//! Every version of every file that is not plain, and who has read which.
//!
//! This never touches the project folder: `workspace` tells it what happened there.

mod base;
mod checkouts;
mod commits;
mod conflicts;
pub mod content;
mod documents;
mod elsewhere;
mod evictions;
mod findings;
mod first_versions;
mod forget;
mod hooks;
mod reading;
mod record;
mod rehearsal;
mod removals;
mod renames;
mod rewind;
mod roster;
mod save;
mod store;
mod ties;
mod versions;

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use foldhash::HashMap;

use self::checkouts::Checkouts;
use self::documents::Documents;
pub use self::first_versions::FirstVersion;
pub use self::hooks::Mind;
pub use self::record::Recorded;
pub use self::rehearsal::{Rehearsal, Rehearsed};
pub use self::roster::{Hold, Presence, Roster};
pub use self::save::{Crossing, Save};
pub use self::store::{
    CommitRow, ConflictId, ConflictRow, DeedRow, FileId, IntentId, MIGRATIONS, RemovalRow, Sample, Store,
    Tracked, VersionRow, Weighed,
};
use self::ties::Ties;
use crate::agent::{AgentId, AgentName};
use crate::change::Notice;
use crate::clock::Moment;
use crate::error::Result;
use crate::host::SharedHost;
use crate::identity::{Checkout, GitRun, ProcessId};
use crate::knowledge::{Hooked, Reads};
use crate::numbers::Revision;
use crate::stored;

pub struct History {
    host: SharedHost,
    store: Store,
    roster: Roster,
    reads: Reads,
    checkouts: Checkouts,
    documents: Documents,
    /// Of the agents whose hooks work.
    hooked: HashMap<AgentId, Hooked>,
    /// The git processes of the last moments, each with when it last made a request.
    gits: HashMap<ProcessId, (GitRun, Moment)>,
    rehearsed: Option<Rehearsed>,
    notices: Sender<Notice>,
    ties: Ties,
    bell: (Sender<()>, Receiver<()>),
    /// The glances from before then ended with the last mount.
    opened: Moment,
}

impl History {
    pub fn open(database: &Path, notices: Sender<Notice>, host: SharedHost) -> Result<Self> {
        let store = Store::open(database, host.clone())?;
        let mut roster = Roster::load(&store)?;
        for process in roster.processes() {
            if !host.is_running(process) {
                roster.end(&store, process, None)?;
            }
        }
        Ok(Self {
            ties: if store.visit()?.is_some() { Ties::Guest } else { Ties::Alone },
            bell: crossbeam_channel::bounded(1),
            store,
            roster,
            reads: Reads::new(host.clone()),
            checkouts: Checkouts::default(),
            documents: Documents::new(host.clone()),
            hooked: HashMap::default(),
            gits: HashMap::default(),
            rehearsed: None,
            notices,
            opened: host.now(),
            host,
        })
    }

    /// For reading only.
    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    pub fn presences(&self) -> Vec<Presence> {
        self.roster.presences(|agent| self.working_subagents(agent))
    }

    fn notify(&self, notice: Notice) {
        // Without a listener the history is still complete.
        let _ = self.notices.send(notice);
        self.ring();
    }

    /// Makes `process`, and all that it starts, the agent `name`.
    pub fn launch(&mut self, name: &AgentName, process: ProcessId, at: Moment) -> Result<AgentId> {
        self.join(name, |roster, store| roster.launch(store, name, process, at))
    }

    /// Keeps the agent `name` in the room without a process of its own.
    pub fn hold(&mut self, name: &AgentName, hold: Hold) -> Result<AgentId> {
        let now = self.host.now();
        self.join(name, |roster, store| roster.hold(store, name, hold, now))
    }

    /// The agent that is called `name` on a guest.
    pub fn agent_on_guest(&mut self, machine: &AgentName, name: &AgentName) -> Result<AgentId> {
        let name = self.roster.name_in_room(machine, name);
        self.roster.enrol(&self.store, &name, self.host.now())
    }

    pub fn set_names_taken_elsewhere(&mut self, names: Vec<AgentName>) {
        self.roster.set_taken_elsewhere(names);
    }

    fn join(
        &mut self,
        name: &AgentName,
        enter: impl FnOnce(&mut Roster, &Store) -> Result<AgentId>,
    ) -> Result<AgentId> {
        let was_running = self.roster.find(name).is_some_and(|agent| self.roster.is_running(agent));
        let agent = enter(&mut self.roster, &self.store)?;
        if !was_running {
            self.notify(Notice::Joined(name.clone()));
        }
        Ok(agent)
    }

    pub fn end_launch(&mut self, process: ProcessId) -> Result<()> {
        self.end_holds(|hold| matches!(hold, Hold::Session { daemon, .. } if *daemon == process))?;
        if let Some(agent) = self.roster.end(&self.store, process, Some(self.host.now()))? {
            self.see_off(agent);
        }
        Ok(())
    }

    pub fn end_holds(&mut self, is_chosen: impl Fn(&Hold) -> bool) -> Result<()> {
        for agent in self.roster.end_holds(&self.store, is_chosen, self.host.now())? {
            self.see_off(agent);
        }
        Ok(())
    }

    fn see_off(&mut self, agent: AgentId) {
        self.hooked.remove(&agent);
        if let Some(name) = self.roster.name(agent) {
            self.notify(Notice::Left(name));
        }
    }

    pub fn note_activity(&mut self, agent: AgentId) -> Result<()> {
        self.roster.note_activity(&self.store, agent, self.host.now())
    }

    /// What `process` saves is brought from a commit.
    pub fn note_checkout(&mut self, process: ProcessId, checkout: Arc<Checkout>) {
        self.checkouts.note(process, checkout, self.host.now());
    }

    pub fn unload_idle_documents(&mut self, now: Moment) {
        self.documents.shrink(now);
    }

    /// Drops old glances, and stores who is still here.
    pub fn tidy(&mut self, now: Moment) -> Result<()> {
        self.reads.prune(now);
        self.checkouts.prune(now);
        self.roster.heartbeat(&self.store, now)
    }

    /// The file at `path` as it is stored, or a new one without versions.
    pub fn file_or_new(&self, path: &Path) -> Result<Tracked> {
        self.store.file_at(path)?.map_or_else(|| self.store.add_file(path), Ok)
    }

    /// Stores what of a file is in the project folder.
    pub fn note_published(&self, file: &Tracked) -> Result<()> {
        self.store.put_file(file)
    }

    /// For an undo that brings the file back. A link's mode lets everybody do everything, so it is none for a file.
    pub fn note_mode(&self, file: FileId, meta: &Metadata) -> Result<()> {
        if meta.is_symlink() { Ok(()) } else { self.store.put_mode(file, meta.mode()) }
    }

    /// Stores work for the next mount to finish after a crash, in place of the intents `replaced`.
    pub fn add_intent(
        &self,
        intent: &stored::Intent,
        read: Option<Revision>,
        replaced: &[IntentId],
    ) -> Result<IntentId> {
        if replaced.is_empty() {
            return self.store.add_intent(intent, read);
        }
        self.store.atomically(|| {
            self.store.remove_intents(replaced)?;
            self.store.add_intent(intent, read)
        })
    }

    pub fn remove_intents(&self, ids: &[IntentId]) -> Result<()> {
        self.store.remove_intents(ids)
    }
}
