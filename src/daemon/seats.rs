//! Mounts seats, ends them, and brings them back after a crash.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use mountd::AgentName;
use mountd::platform::running_since;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::Daemon;
use super::asker::Asker;
use crate::failure::{Failure, Result};
use crate::places::beneath::Beneath;
use crate::places::{self, Place, clear_dead_mount};
use crate::room::SeatState;

/// In the state folder, while there are seats.
const RECORD: &str = "seats.json";
const FORMAT: u32 = 1;
/// Those of `exec` lie in this folder of the state folder.
const OWN_FOLDER: &str = "seats";
/// Each takes three threads and a connection to the kernel.
const MOST_SEATS: usize = 128;
const POLL: Duration = Duration::from_millis(500);

#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    agent: AgentName,
    folder: Place,
    /// It ends with the programs that `exec` has started in it.
    is_temporary: bool,
}

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    seats: Vec<Stored>,
}

struct Seat {
    stored: Stored,
    beneath: Arc<Beneath>,
    /// Each `exec` that uses it, with when that started.
    users: Vec<(u32, Option<u64>)>,
}

#[derive(Default)]
pub struct Seats(Mutex<Vec<Seat>>);

impl Daemon {
    /// Without a folder, the seat lasts as long as the asking process.
    pub(super) fn seat(
        self: &Arc<Self>,
        asker: &Asker,
        agent: AgentName,
        folder: Option<Place>,
    ) -> Result<Place> {
        super::answer::check_not_reserved(&agent)?;
        if folder.is_some() {
            self.check_not_elsewhere(&agent)?;
        }
        let mut seats = self.seats.0.lock();
        let users = if folder.is_none() { vec![(asker.pid, running_since(asker.pid))] } else { Vec::new() };
        if let Some(seat) = seats.iter_mut().find(|seat| seat.stored.agent == agent) {
            if folder.is_some() {
                let cause = format!("{agent} has a seat already, at {}", seat.stored.folder.0.display());
                return Err(Failure::new(
                    cause,
                    "Use that, end it with `agentroom unmount`, or choose another name.",
                ));
            }
            seat.users.extend(users);
            return Ok(seat.stored.folder.clone());
        }
        if seats.len() == MOST_SEATS {
            return Err(Failure::new(
                format!("the room has {MOST_SEATS} seats"),
                "End one with `agentroom unmount`.",
            ));
        }
        let is_temporary = folder.is_none();
        let folder = match folder {
            Some(Place(folder)) => self.check_seat(&agent, &folder, &seats)?,
            None => self.own_folder(&agent)?,
        };
        let stored = Stored { agent, folder: Place(folder), is_temporary };
        // First, or a crash would leave a mount that nobody knows of.
        self.record_seats(seats.iter().map(|seat| &seat.stored).chain([&stored]))?;
        let beneath = self.mount_seat(&stored)?;
        seats.push(Seat { stored: stored.clone(), beneath, users });
        Ok(stored.folder)
    }

    fn check_seat(&self, agent: &AgentName, folder: &Path, seats: &[Seat]) -> Result<PathBuf> {
        if self.files.agents().iter().any(|known| known.name == *agent && known.is_running) {
            return Err(Failure::new(
                format!("the name {agent} is in use by a running agent"),
                "Choose another.",
            ));
        }
        let taken = seats.iter().map(|seat| seat.stored.folder.0.as_path());
        places::choose_seat(&self.label, folder, taken)
    }

    fn own_folder(&self, agent: &AgentName) -> Result<PathBuf> {
        let folder = self.label.state.join(OWN_FOLDER).join(agent.as_str());
        clear_dead_mount(&folder)?;
        fs::create_dir_all(&folder).map_err(|error| Failure::cannot_write(&folder, error))?;
        Ok(folder)
    }

    fn mount_seat(
        self: &Arc<Self>,
        Stored { agent, folder: Place(folder), .. }: &Stored,
    ) -> Result<Arc<Beneath>> {
        let beneath = Arc::new(Beneath::prepare(folder)?);
        let options = self.mount_options(&self.label.of_seat(agent, folder))?;
        let daemon = Arc::downgrade(self);
        let seat = Some(agent.clone());
        let clerk = move |pid, request: &[u8]| match daemon.upgrade() {
            Some(daemon) => {
                daemon.answer_line(Asker { seat: seat.clone(), ..Asker::process(pid) }, request).0
            }
            None => Vec::new(),
        };
        let seat = mountd::Seat { agent: agent.clone(), mountpoint: folder.clone(), clerk: Arc::new(clerk) };
        let ended = (Arc::downgrade(self), Arc::downgrade(&beneath));
        let on_end = move || ended.0.upgrade().iter().for_each(|daemon| daemon.forget_seat(&ended.1));
        self.files.mount_seat(seat, options, on_end).inspect_err(|_| drop(beneath.restore()))?;
        // The seat works without that.
        if let Err(failure) = beneath.lock() {
            tracing::warn!("the folder beneath {} stays writable: {failure}", folder.display());
        }
        Ok(beneath)
    }

    /// For a seat that somebody else has unmounted.
    fn forget_seat(&self, beneath: &Weak<Beneath>) {
        let is_it = |seat: &Seat| Arc::as_ptr(&seat.beneath) == beneath.as_ptr();
        if let Err(failure) = self.remove_seats(is_it, |_| Ok(())) {
            tracing::error!("a seat has ended, and is not tidied up: {failure}");
        }
    }

    /// Returns whether files were written beneath it.
    pub(super) fn unseat(&self, folder: &Path) -> Result<bool> {
        let is_it = |seat: &Seat| seat.stored.folder.0 == folder;
        let has_strays = self.seats.0.lock().iter().any(|seat| is_it(seat) && seat.beneath.has_strays());
        self.end_seats(is_it).map(|()| has_strays)
    }

    pub(super) fn end_all_seats(&self) -> Result<()> {
        self.end_seats(|_| true)
    }

    pub(super) fn end_seats_of_killed_programs(&self) {
        loop {
            std::thread::sleep(POLL);
            if let Err(failure) = self.end_unused_seats(None) {
                tracing::error!("a seat is left behind: {failure}");
            }
        }
    }

    /// Ends the seats of `exec` that no program uses any more. `leaving` is about to end.
    pub(super) fn end_unused_seats(&self, leaving: Option<u32>) -> Result<()> {
        for seat in self.seats.0.lock().iter_mut() {
            seat.users.retain(|&(pid, started)| Some(pid) != leaving && running_since(pid) == started);
        }
        self.end_seats(|seat| seat.stored.is_temporary && seat.users.is_empty())
    }

    fn end_seats(&self, is_chosen: impl Fn(&Seat) -> bool) -> Result<()> {
        self.remove_seats(is_chosen, |folder| Ok(self.files.unmount_seat(folder)?))
    }

    /// One that cannot be ended holds up none of the others.
    fn remove_seats(
        &self,
        is_chosen: impl Fn(&Seat) -> bool,
        unmount: impl Fn(&Path) -> Result<()>,
    ) -> Result<()> {
        let mut seats = self.seats.0.lock();
        let chosen: Vec<Seat> = seats.extract_if(.., |seat| is_chosen(seat)).collect();
        if chosen.is_empty() {
            return Ok(());
        }
        let mut result = Ok(());
        for Seat { stored, beneath, .. } in chosen {
            result = result.and(unmount(&stored.folder.0)).and(beneath.restore());
            if stored.is_temporary {
                let _ = fs::remove_dir(&stored.folder.0);
            }
        }
        result.and(self.record_seats(seats.iter().map(|seat| &seat.stored)))
    }

    fn record_seats<'a>(&self, seats: impl Iterator<Item = &'a Stored>) -> Result<()> {
        let record = Record { format: FORMAT, seats: seats.cloned().collect() };
        places::store_json(&self.label.state.join(RECORD), &record)
    }

    /// Those that a crash has cut off, unless they have been ended since.
    pub(super) fn resume_seats(self: &Arc<Self>) -> Result<()> {
        let Ok(json) = fs::read(self.label.state.join(RECORD)) else { return Ok(()) };
        let record: Record = serde_json::from_slice(&json)?;
        if record.format != FORMAT {
            return Err(Failure::new("the record of seats is from a newer release", "Make them again."));
        }
        let mut seats = self.seats.0.lock();
        for stored in record.seats {
            let folder = &stored.folder.0;
            let mut resume = || {
                clear_dead_mount(folder)?;
                match Beneath::left_at(folder) {
                    Some(beneath) if stored.is_temporary => beneath.restore()?,
                    Some(_) => seats.push(Seat {
                        beneath: self.mount_seat(&stored)?,
                        stored: stored.clone(),
                        users: Vec::new(),
                    }),
                    None => {}
                }
                Ok::<(), Failure>(())
            };
            if let Err(failure) = resume() {
                tracing::error!(
                    "the seat of {} at {} is not back: {failure}",
                    stored.agent,
                    folder.display()
                );
            }
        }
        self.record_seats(seats.iter().map(|seat| &seat.stored))
    }

    pub(super) fn seat_states(&self) -> Vec<SeatState> {
        let state = |Seat { stored, beneath, .. }: &Seat| SeatState {
            agent: stored.agent.clone(),
            folder: stored.folder.0.display().to_string(),
            has_strays: beneath.has_strays(),
        };
        self.seats.0.lock().iter().map(state).collect()
    }
}
