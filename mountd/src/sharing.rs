//! What a daemon needs to share its filesystem with other machines, or to be a guest of one. It carries the
//! messages, and may lose, repeat or delay any of them. No stable part of this crate.

use std::ffi::OsString;

use crossbeam_channel::Receiver;

use crate::agent::AgentName;
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::workspace::{Backlog, Batch, Filling, Look, Parcel, Position, Stop, Update, Workspace};

/// The filesystem as the home of a room.
#[derive(Clone, Copy)]
pub struct Home<'a>(&'a Filesystem);

/// The filesystem as a guest.
#[derive(Clone, Copy)]
pub struct Guest<'a>(&'a Filesystem);

#[doc(hidden)]
impl Filesystem {
    pub fn as_home(&self) -> Home<'_> {
        Home(self)
    }

    pub fn as_guest(&self) -> Guest<'_> {
        Guest(self)
    }

    /// It rings when there may be something to send. What waits for the end of a save's steps rings only then.
    pub fn bell(&self) -> Receiver<()> {
        self.with(|workspace| workspace.history().bell())
    }

    /// Whether an agent on another machine has this name.
    pub fn is_taken_elsewhere(&self, name: &AgentName) -> bool {
        self.with(|workspace| workspace.roster().is_taken_elsewhere(name))
    }

    fn with_names<T>(&self, work: impl FnOnce(&mut Workspace) -> T) -> T {
        let (result, stale) = self.fs().with_names(work);
        stale.send();
        result
    }
}

impl Home<'_> {
    /// No two beginnings may have one `epoch`.
    pub fn begin(self, epoch: u64) {
        self.0.with(|workspace| workspace.host(Some(epoch)));
    }

    /// Stops noting what guests would have to hear.
    pub fn end(self) {
        self.0.with(|workspace| workspace.host(None));
    }

    /// That of the last update.
    pub fn position(self) -> Position {
        self.0.with(|workspace| workspace.position())
    }

    /// `None` while there is nothing to tell.
    pub fn next_update(self) -> Result<Option<Update>> {
        self.0.with(Workspace::next_update)
    }

    /// What is at and below `paths`, as far as it fits into one message.
    pub fn gather(self, paths: &[OsString]) -> Result<Batch> {
        self.0.with(|workspace| workspace.gather(paths))
    }

    /// A guest wants to hear of these paths.
    pub fn note_asked(self, paths: &[OsString]) {
        self.0.with(|workspace| workspace.note_asked(paths));
    }

    /// Takes the deeds that follow the one numbered `after`. Returns the last that the home has from that machine,
    /// and why it has not taken the next.
    pub fn take(self, machine: &AgentName, after: u64, parcels: &[Parcel]) -> Result<(u64, Option<Stop>)> {
        let receipt = || self.0.with(|workspace| workspace.store().receipt(machine));
        let mut stop = None;
        // A power cut may have taken some that were confirmed.
        let follows = receipt()? >= after;
        for parcel in parcels.iter().filter(|_| follows) {
            stop = self.0.with_names(|workspace| workspace.take_parcel(machine, parcel))?;
            if stop.is_some() {
                break;
            }
        }
        Ok((receipt()?, stop))
    }

    /// A new guest must not get one of these names, or its first deeds would count as taken.
    pub fn machines_with_receipts(self) -> Result<Vec<AgentName>> {
        let receipts = self.0.with(|workspace| workspace.store().receipts())?;
        Ok(receipts.into_iter().map(|(machine, _)| machine).collect())
    }

    /// What the room calls an agent of a guest.
    pub fn name_in_room(self, machine: &AgentName, name: &AgentName) -> AgentName {
        self.0.with(|workspace| workspace.roster().name_in_room(machine, name))
    }

    /// These agents run on that machine now, and no others.
    pub fn hold(self, machine: &AgentName, names: &[AgentName]) -> Result<()> {
        self.0.with(|workspace| workspace.hold_guests(machine, names))
    }

    /// The agents that run on a machine, as the room calls them.
    pub fn agents_on(self, machine: &AgentName) -> Vec<AgentName> {
        self.0.with(|workspace| {
            let roster = workspace.roster();
            let mut names = Vec::from_iter(
                roster
                    .on_guests()
                    .filter(|(on, _)| *on == machine)
                    .filter_map(|(_, agent)| roster.name(agent)),
            );
            names.sort();
            names
        })
    }

    /// Notes that a guest's agent is active, and what it has seen. Returns what the room calls it.
    pub fn admit(self, machine: &AgentName, name: &AgentName, looks: &[Look]) -> Result<AgentName> {
        self.0.with(|workspace| workspace.take_looks(machine, name, looks))
    }
}

impl Guest<'_> {
    /// Whether all of the home's files have arrived once. `None` unless this is a guest.
    pub fn is_complete(self) -> Result<Option<bool>> {
        self.0.with(|workspace| workspace.store().visit())
    }

    /// Whether any file of the home's is taken to be here.
    pub fn has_files(self) -> Result<bool> {
        self.0.with(|workspace| workspace.store().has_shared_modes())
    }

    /// The files that are here will give way to the home's.
    pub fn begin(self) -> Result<()> {
        self.0.with(Workspace::begin_visit)
    }

    /// For an empty folder, once the log is followed: batches take the place of comparing all files.
    pub fn begin_filling(self) {
        self.0.with(Workspace::begin_filling);
    }

    /// Returns how many files it has made, and the paths that are still to be gathered.
    pub fn fill(self, batch: Batch) -> Result<(usize, Vec<OsString>)> {
        let filling = Filling::new(batch)?;
        self.0.with_names(|workspace| workspace.fill(filling))
    }

    /// Updates may be taken from here on. `is_whole` if no path is left to gather.
    pub fn end_filling(self, is_whole: bool) -> Result<()> {
        self.0.with(|workspace| workspace.end_filling(is_whole))
    }

    /// The folder is a room of its own from here on.
    pub fn end(self) -> Result<()> {
        self.0.with(Workspace::end_visit)
    }

    /// That of the last update that was taken.
    pub fn position(self) -> Option<Position> {
        self.0.with(|workspace| workspace.followed())
    }

    /// Takes the updates after this one, and compares all files. Only the home's own word may lead here, or an old
    /// log could be played again.
    pub fn follow_from(self, position: Position) {
        self.0.with(|workspace| workspace.follow_from(position));
    }

    /// `machine` is what the home calls this one.
    pub fn take(self, machine: &AgentName, update: Update) -> Result<()> {
        self.0.with_names(|workspace| workspace.take_update(machine, update))
    }

    /// The next deeds to deliver.
    pub fn parcels_after(self, deed: u64) -> Result<Vec<Parcel>> {
        self.0.with(|workspace| workspace.parcels_after(deed))
    }

    /// `None` once the home has confirmed all, and its answer has arrived.
    pub fn last_deed(self) -> Result<Option<u64>> {
        self.0.with(|workspace| workspace.store().last_deed())
    }

    /// A file that the home has refused stays as it is here.
    pub fn take_refusal(self, deed: u64, reason: &str) -> Result<()> {
        self.0.with(|workspace| workspace.take_refusal(deed, reason))
    }

    /// The paths to ask the home for. They count as asked until [`ask_again`](Self::ask_again).
    pub fn take_asks(self) -> Result<Vec<OsString>> {
        self.0.with(Workspace::take_asks)
    }

    /// For a question that may not have arrived.
    pub fn ask_again(self) {
        self.0.with(Workspace::ask_again);
    }

    /// Asks once more for the files that could not be put here.
    pub fn retry_missing(self) {
        self.0.with(Workspace::retry_missing);
    }

    /// What the agent has seen since this was last asked.
    pub fn new_looks(self, agent: &AgentName) -> Result<Vec<Look>> {
        let agent = self.0.id_of(agent)?;
        self.0.with(|workspace| workspace.new_looks(agent))
    }

    /// No new agent here gets one of these names.
    pub fn set_names_taken_elsewhere(self, names: Vec<AgentName>) {
        self.0.with(|workspace| workspace.set_names_taken_elsewhere(names));
    }

    /// What separates the files here from the home's.
    pub fn backlog(self) -> Result<Backlog> {
        self.0.with(|workspace| workspace.backlog())
    }
}
