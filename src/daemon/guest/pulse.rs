//! Keeps the connection, and exchanges standings with the home.

use std::sync::Arc;
use std::time::{Duration, Instant};

use mountd::{AgentName, Backlog};

use super::Guest;
use crate::daemon::record::Record;
use crate::failure::{Failure, Result};
use crate::link::Broker;
use crate::path::RoomPath;
use crate::protocol::machines::{Beat, Call};
use crate::room::{Machine, Standing, Unshared};

const INTERVAL: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_millis(300);
/// A home that takes longer counts as out of reach.
const PATIENCE: Duration = Duration::from_secs(5);
/// The files that could not be put here are asked for at every this many pulses.
const PULSES_PER_RETRY: u64 = 30;
const MOST_UNSHARED: usize = 50;

impl Guest {
    pub(super) fn keep_pulse(&self) {
        for count in (1..).take_while(|_| self.goes_on()) {
            let is_answered = self.pulse().is_ok();
            if count % PULSES_PER_RETRY == 0 {
                self.files().retry_missing();
            }
            std::thread::sleep(if is_answered { INTERVAL } else { RETRY });
        }
    }

    pub(super) fn pulse(&self) -> Result<Arc<Beat>> {
        let _alone = self.pulsing.lock();
        self.try_pulse().inspect_err(|failure| {
            let trouble = Failure::new(failure.cause(), failure.fix().unwrap_or_default());
            if self.contact.lock().trouble.replace(trouble).is_none_or(|old| old.cause() != failure.cause()) {
                tracing::info!("the home is out of reach: {failure}");
            }
        })
    }

    fn try_pulse(&self) -> Result<Arc<Beat>> {
        let broker = self.broker()?;
        let epoch = self.contact.lock().beat.as_ref().map_or(0, |(beat, _)| beat.told.0.epoch);
        let wish = self.record.lock().name.clone();
        let call = Call::Pulse { wish, standing: self.standing()? };
        let began = Instant::now();
        let beat = Arc::new(self.call_on::<Beat>(&broker, epoch, call, |waited| waited < PATIENCE)?);
        let round_trip = began.elapsed();
        self.take_names(&beat)?;
        if self.daemon.settings.guard.is_none() && self.daemon.guards.lock().of_room != beat.is_guarded {
            self.daemon.set_guard(None, Some(beat.is_guarded))?;
        }
        self.note_told(beat.told);
        let mut contact = self.contact.lock();
        contact.beat = Some((beat.clone(), Instant::now()));
        contact.round_trip = round_trip;
        contact.trouble = None;
        Ok(beat)
    }

    fn broker(&self) -> Result<Arc<Broker>> {
        if let Some(broker) = self.contact.lock().broker.clone().filter(|broker| !broker.is_lost()) {
            return Ok(broker);
        }
        self.contact.lock().broker = None;
        let invitation = self.record.lock().invitation.clone();
        let broker = Arc::new(Broker::connect(&invitation, &self.daemon.label.state)?);
        self.contact.lock().broker = Some(broker.clone());
        Ok(broker)
    }

    fn take_names(&self, beat: &Beat) -> Result<()> {
        let others = beat.machines.iter().filter(|machine| machine.name != beat.name);
        self.files().set_names_taken_elsewhere(others.flat_map(|machine| machine.agents.clone()).collect());
        let mut record = self.record.lock();
        if record.name != beat.name {
            record.name = beat.name.clone();
            Record::Guest(record.clone()).store(&self.daemon.label.state)?;
        }
        Ok(())
    }

    /// What the room calls an agent of this machine, as far as that is known here.
    pub fn name_in_room(&self, agent: &AgentName) -> AgentName {
        let contact = self.contact.lock();
        let mut names = contact.beat.iter().flat_map(|(beat, _)| &beat.names);
        names.find(|(here, _)| here == agent).map_or(agent, |(_, in_room)| in_room).clone()
    }

    fn standing(&self) -> Result<Standing> {
        let Backlog { undelivered: (undelivered, paths), awaited, refused, missing } =
            self.files().backlog()?;
        let taken = self.files().position().unwrap_or_default();
        let unshared = |is_from_guest| {
            move |(path, reason): (std::path::PathBuf, String)| Unshared {
                path: RoomPath::new(&path),
                reason,
                is_from_guest,
            }
        };
        let files = refused.into_iter().map(unshared(true)).chain(missing.into_iter().map(unshared(false)));
        let delivery_trouble = self.progress.lock().trouble.clone();
        let contact = self.contact.lock();
        let told = contact.beat.as_ref().map(|(beat, _)| beat.told.0).unwrap_or_default();
        Ok(Standing {
            round_trip_milliseconds: contact.beat.as_ref().map(|_| contact.round_trip.as_millis() as u64),
            updates_behind: told.number.saturating_sub(taken.number),
            awaited_paths: awaited,
            undelivered,
            undelivered_paths: paths.iter().map(|path| RoomPath::new(path)).collect(),
            unshared: files.take(MOST_UNSHARED).collect(),
            trouble: delivery_trouble.or(contact.git_trouble.clone()),
        })
    }

    /// `told` is the home's list. Without one, the last is taken, and nobody counts as connected.
    pub(super) fn machines(&self, told: Option<Vec<Machine>>) -> Result<Vec<Machine>> {
        let name = self.record.lock().name.clone();
        let mut own = Machine {
            is_here: true,
            is_connected: told.is_some(),
            standing: self.standing()?,
            ..Machine::new(name, false)
        };
        let contact = self.contact.lock();
        let silent_seconds = contact.beat.as_ref().map(|(_, came)| came.elapsed().as_secs());
        let last = contact.beat.iter().flat_map(|(beat, _)| beat.machines.clone());
        let cut_off = |machine| Machine {
            is_connected: false,
            silent_seconds,
            standing: Standing::default(),
            ..machine
        };
        let mut machines = told.unwrap_or_else(|| last.map(cut_off).collect());
        if let Some(trouble) = &contact.trouble {
            own.standing.trouble = Some(trouble.to_string());
            own.silent_seconds = silent_seconds;
        }
        machines.iter_mut().for_each(|machine| machine.is_here = false);
        match machines.iter_mut().find(|machine| machine.name == own.name) {
            Some(listed) => *listed = Machine { agents: std::mem::take(&mut listed.agents), ..own },
            None => machines.push(own),
        }
        Ok(machines)
    }
}
