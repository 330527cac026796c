//! One log of events, and what they add up to: the claims, the board and what needs repair.
//!
//! The filesystem feeds the room and never waits for it. Its changes are numbered, so the room
//! takes up where it stopped after a crash. What agents are told of all this is in `briefing`.

mod board;
mod branch;
mod broken;
mod changes;
mod channel;
mod claiming;
mod claims;
mod conflicts;
mod dismissals;
mod faults;
mod files;
mod guards;
mod kept;
mod lock_files;
mod log;
mod losses;
mod machine;
mod oversight;
mod past;
mod readers;
mod state;
mod story;
mod why;

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crossbeam_channel::Receiver;
use mountd::{AgentName, Notice};

use self::branch::HeadMove;
use self::channel::Allowance;
pub use self::channel::Said;
pub use self::claiming::{Claimed, Conflict, Released};
use self::claims::Claims;
pub use self::conflicts::Resolved;
pub use self::dismissals::Dismissed;
pub use self::files::Files;
pub use self::guards::Guards;
pub use self::log::Cursors;
use self::log::{End, Log};
pub use self::losses::{Loss, LostFile};
pub use self::machine::{Machine, Standing, Unshared};
pub use self::past::LogPage;
pub use self::readers::Reader;
pub use self::state::{Held, Member, SeatState, State};
pub use self::story::Story;
pub use self::why::{Lines, Why};
use crate::board::Board;
use crate::event::{Event, Kind, Reason, Seq};
use crate::failure::Result;
use crate::places::branch::Checkout;

const DATABASE: &str = "room.db";

pub struct Room {
    files: Box<dyn Files>,
    notices: Receiver<Notice>,
    log: Log,
    end: End,
    /// Like the board, these only change by taking an event that the log holds.
    claims: Claims,
    board: Option<Board>,
    /// Those that were found too late to be set aside, until they are repaired. Newest first.
    broken_merges: Vec<Event>,
    old_overlaps: Vec<Event>,
    /// As it was last found. `None` outside a repository.
    checkout: Option<Checkout>,
    head_move: Option<HeadMove>,
    lease: Duration,
    /// Leases are not stored: after a mount, each runs from this time.
    opened: SystemTime,
    last_calls: HashMap<AgentName, SystemTime>,
    allowances: HashMap<AgentName, Allowance>,
    /// The last event at each agent's last call of `room_changes`.
    changes_shown: HashMap<Reader, Seq>,
    subagents_cursors: HashMap<Reader, Cursors>,
}

impl Room {
    pub fn open(
        state: &Path,
        files: impl Files + 'static,
        notices: Receiver<Notice>,
        lease: Duration,
    ) -> Result<Self> {
        let log = Log::open(&state.join(DATABASE))?;
        let mut room = Self {
            files: Box::new(files),
            notices,
            end: log.end()?,
            claims: log.claims()?,
            board: log.board()?,
            log,
            broken_merges: Vec::new(),
            old_overlaps: Vec::new(),
            checkout: None,
            head_move: None,
            lease,
            opened: SystemTime::now(),
            last_calls: HashMap::new(),
            allowances: HashMap::new(),
            changes_shown: HashMap::new(),
            subagents_cursors: HashMap::new(),
        };
        room.take_changes_since_last_mount(state)?;
        room.recall_broken_merges()?;
        room.recall_old_overlaps()?;
        room.see_off_ended_agents()?;
        Ok(room)
    }

    fn take_changes_since_last_mount(&mut self, state: &Path) -> Result<()> {
        // Asking for the last one that the log has shows whether the two stores belong together.
        let taken = self.end.change;
        let changes = self.files.changes_from(taken)?;
        if taken > 0 && changes.is_empty() {
            let cause = "it lacks saves that the room's log has".into();
            return Err(mountd::Error::Damaged { path: state.join("files.db"), cause }.into());
        }
        for change in changes.into_iter().filter(|change| change.number > taken) {
            self.take_change(change)?;
        }
        Ok(())
    }

    /// Logs the leaving of those who ended while nothing was mounted.
    fn see_off_ended_agents(&mut self) -> Result<()> {
        for agent in self.files.agents()? {
            let is_logged_in = self.last_join(&agent.name)? > self.log.last_seq_by(&agent.name, "leave")?;
            if is_logged_in && !agent.is_running {
                self.take(Notice::Left(agent.name))?;
            }
        }
        Ok(())
    }

    pub fn check_store(state: &Path) -> Result<(), mountd::Error> {
        mountd::check_database(&state.join(DATABASE), &log::MIGRATIONS)
    }

    pub fn files(&self) -> &dyn Files {
        self.files.as_ref()
    }

    /// Takes all that the filesystem has sent.
    pub fn catch_up(&mut self) -> Result<()> {
        while let Ok(notice) = self.notices.try_recv() {
            self.take(notice)?;
        }
        Ok(())
    }

    /// Takes the last notices, and leaves the log whole in one file.
    pub fn close(&mut self) -> Result<()> {
        self.catch_up().and(self.log.checkpoint())
    }

    fn take(&mut self, notice: Notice) -> Result<()> {
        match notice {
            Notice::Joined(agent) => self.record(vec![Event::now(&agent, None, Kind::Join)]),
            Notice::Left(agent) => {
                self.end_claims(Reason::Left, |claim| *claim.holder() == agent)?;
                self.record(vec![Event::now(&agent, None, Kind::Leave)])
            }
            Notice::Changed(change) if change.number == self.end.change + 1 => self.take_change(change),
            // An earlier one could not be stored.
            Notice::Changed(change) if change.number > self.end.change => {
                let missed = self.files.changes_from(self.end.change + 1)?;
                missed.into_iter().try_for_each(|change| self.take_change(change))
            }
            Notice::Merged(merge) => self.check_merge(merge),
            Notice::HeadMoved { agent, git } => {
                self.head_move = Some(HeadMove { agent, git });
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Logs events that change no file.
    fn record(&mut self, events: Vec<Event>) -> Result<()> {
        self.commit(events, self.end.change)
    }

    /// Numbers and stores events. Memory follows only once the disk has them.
    fn commit(&mut self, mut events: Vec<Event>, change: u64) -> Result<()> {
        if let Ok(board) = self.open_board() {
            board.annotate(&mut events);
        }
        let mut seq = self.end.seq;
        for event in &mut events {
            seq = seq.next();
            event.seq = seq;
        }
        self.log.append(&events, change)?;
        self.end = End { seq, change };
        for event in &events {
            tracing::debug!(seq = %event.seq, kind = event.kind.name(), agent = %event.agent, change, "logged");
            self.claims.take(event);
            Board::advance(&mut self.board, event);
        }
        Ok(())
    }

    /// A call of the room renews the caller's lease.
    pub fn note_call(&mut self, agent: &AgentName) {
        self.last_calls.insert(agent.clone(), SystemTime::now());
    }

    fn idle_time(&self, agent: &AgentName, last_active: SystemTime) -> Duration {
        let called = self.last_calls.get(agent).copied().unwrap_or(self.opened);
        called.max(last_active).elapsed().unwrap_or_default()
    }
}
