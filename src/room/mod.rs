//! Claims, the channel and the news, over one log of events.
//!
//! The filesystem feeds the room and never waits for it. Its changes are numbered, so the room
//! takes up where it stopped after a crash.

mod board;
mod broken;
mod changes;
mod channel;
mod claims;
mod faults;
mod log;
mod news;
mod overwrites;
mod past;
mod state;
mod story;
mod unseen;

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crossbeam_channel::Receiver;
use jiff::Timestamp;
use mountd::{AgentName, Filesystem, Notice};

pub use self::channel::Said;
use self::claims::Claim;
pub use self::claims::{Claimed, Released};
use self::log::{End, Log};
pub use self::news::{Awaited, News};
pub use self::overwrites::Overwrites;
pub use self::past::LogPage;
pub use self::state::State;
pub use self::story::Story;
use crate::board::Board;
use crate::event::{Event, Kind, Reason};
use crate::failure::Result;

const DATABASE: &str = "room.db";

pub struct Room {
    files: Filesystem,
    notices: Receiver<Notice>,
    log: Log,
    end: End,
    claims: Vec<Claim>,
    board: Option<Board>,
    lease: Duration,
    opened: SystemTime,
    last_calls: HashMap<AgentName, SystemTime>,
    /// When each agent's current minute of messages began, and how many it has sent since.
    sent: HashMap<AgentName, (Timestamp, u32)>,
    /// Those that nobody has repaired yet, newest first.
    broken_merges: Vec<Event>,
    /// Only brought up to date when somebody asks.
    overwrites: Overwrites,
    /// The last event at each agent's last call of `room_changes`.
    changes_shown: HashMap<AgentName, u64>,
}

impl Room {
    pub fn open(state: &Path, files: Filesystem, notices: Receiver<Notice>, lease: Duration) -> Result<Self> {
        let log = Log::open(&state.join(DATABASE))?;
        let (end, claims, board) = (log.end()?, log.claims()?, log.board()?);
        let (opened, last_calls, sent) = (SystemTime::now(), HashMap::new(), HashMap::new());
        let (broken_merges, overwrites, changes_shown) = Default::default();
        let mut room = Self {
            files,
            notices,
            log,
            end,
            claims,
            board,
            lease,
            opened,
            last_calls,
            sent,
            broken_merges,
            overwrites,
            changes_shown,
        };
        let changes = room.files.changes_from(end.change)?;
        if end.change > 0 && changes.is_empty() {
            let cause = "it lacks saves that the room's log has".into();
            return Err(mountd::Error::Damaged { path: state.join("files.db"), cause }.into());
        }
        changes
            .into_iter()
            .filter(|change| change.number > end.change)
            .try_for_each(|change| room.take_change(change))?;
        room.recall_broken_merges()?;
        for agent in room.files.agents() {
            let is_logged_in =
                room.log.last_seq_by(&agent.name, "join")? > room.log.last_seq_by(&agent.name, "leave")?;
            if is_logged_in && !agent.is_running {
                room.take(Notice::Left(agent.name))?;
            }
        }
        Ok(room)
    }

    pub fn check_store(state: &Path) -> Result<(), mountd::Error> {
        mountd::check_database(&state.join(DATABASE), &log::MIGRATIONS)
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
                self.end_claims(Reason::Left, |claim| claim.holder == agent)?;
                self.record(vec![Event::now(&agent, None, Kind::Leave)])
            }
            Notice::Changed(change) if change.number == self.end.change + 1 => self.take_change(change),
            // An earlier one could not be stored.
            Notice::Changed(change) if change.number > self.end.change => {
                let missed = self.files.changes_from(self.end.change + 1)?;
                missed.into_iter().try_for_each(|change| self.take_change(change))
            }
            Notice::Merged(merge) => self.check_merge(merge),
            _ => Ok(()),
        }
    }

    /// Logs events that change neither a file nor a claim.
    fn record(&mut self, events: Vec<Event>) -> Result<()> {
        self.commit(events, self.end.change, None)
    }

    /// Numbers and stores events. Memory follows only once the disk has them.
    fn commit(&mut self, mut events: Vec<Event>, change: u64, claims: Option<Vec<Claim>>) -> Result<()> {
        self.open_board().iter().for_each(|board| board.annotate(&mut events));
        events.iter_mut().zip(self.end.seq + 1..).for_each(|(event, seq)| event.seq = seq);
        self.log.append(&events, change, claims.as_deref())?;
        events.iter().for_each(|event| Board::advance(&mut self.board, event));
        self.end = End { seq: self.end.seq + events.len() as u64, change };
        if let Some(claims) = claims {
            self.claims = claims;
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
