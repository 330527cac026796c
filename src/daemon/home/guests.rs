//! Who the guests are, and what each has last said of itself.

use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mountd::AgentName;
use uuid::Uuid;

use super::Home;
use super::tickets::Tickets;
use crate::daemon::record::{Record, machine_name};
use crate::failure::{Failure, Result};
use crate::room::{Machine, Standing};

const MOST_GUESTS: usize = 64;
/// A guest is heard of every second.
const OFFLINE_AFTER: Duration = Duration::from_secs(5);
/// Its agents then count as gone, and their claims end.
const GONE_AFTER: Duration = Duration::from_secs(10 * 60);

#[derive(Default)]
pub struct Guests {
    heard: HashMap<AgentName, Heard>,
    tickets: HashMap<Uuid, Tickets>,
}

pub struct Heard {
    last: Instant,
    is_seen_off: bool,
    pub standing: Standing,
    /// The objects that it is fetching.
    pub pack: Option<Arc<File>>,
}

impl Guests {
    pub fn tickets_of(&mut self, mount: Uuid) -> &mut Tickets {
        self.tickets.entry(mount).or_default()
    }

    pub fn forget_tickets(&mut self) {
        self.tickets.clear();
    }

    pub fn hear(&mut self, name: &AgentName) -> &mut Heard {
        let new =
            || Heard { last: Instant::now(), is_seen_off: false, standing: Standing::default(), pack: None };
        let heard = self.heard.entry(name.clone()).or_insert_with(new);
        heard.last = Instant::now();
        heard.is_seen_off = false;
        heard
    }
}

impl Home {
    /// What the room calls a guest. One that is new needs a `wish`.
    pub(super) fn name_of_guest(&self, id: Uuid, wish: Option<&AgentName>) -> Result<AgentName> {
        let mut record = self.record.lock();
        if let Some(name) = record.guests.get(&id) {
            return Ok(name.clone());
        }
        let wish = machine_name(
            wish.ok_or_else(|| Failure::internal("the home does not know this guest yet"))?.as_str(),
        )?;
        if record.guests.len() == MOST_GUESTS {
            return Err(Failure::new(
                format!("the room has {MOST_GUESTS} guests"),
                "Remove one with `agentroom share --remove`.",
            ));
        }
        // An earlier sharing of this room may have left receipts.
        let mut taken = self.daemon.files.as_home().machines_with_receipts()?;
        taken.extend(record.guests.values().chain(&record.removed).chain([&record.name]).cloned());
        let numbered = (2..).filter_map(|number| format!("{wish}-{number}").parse().ok());
        let name =
            [wish.clone()].into_iter().chain(numbered).find(|name| !taken.contains(name)).unwrap_or(wish);
        let mut next = record.clone();
        next.guests.insert(id, name.clone());
        Record::Home(next.clone()).store(&self.daemon.label.state)?;
        *record = next;
        Ok(name)
    }

    pub(super) fn see_off_silent_guests(&self) -> Result<()> {
        let mut guests = self.guests.lock();
        for (name, heard) in &mut guests.heard {
            if heard.last.elapsed() > GONE_AFTER && !std::mem::replace(&mut heard.is_seen_off, true) {
                heard.pack = None;
                self.daemon.files.as_home().hold(name, &[])?;
            }
        }
        Ok(())
    }

    pub fn machines(&self) -> Vec<Machine> {
        let record = self.record.lock().clone();
        let files = &self.daemon.files;
        let mut guests = Vec::from_iter(record.guests.into_values().map(|name| self.guest(name)));
        guests.sort_by(|a, b| a.name.cmp(&b.name));
        let running = files.agents().into_iter().filter(|agent| agent.is_running).map(|agent| agent.name);
        let agents = running.filter(|name| guests.iter().all(|guest| !guest.agents.contains(name))).collect();
        let standing = Standing { trouble: self.trouble.lock().clone(), ..Standing::default() };
        let home = Machine {
            is_here: true,
            is_connected: self.is_connected(),
            agents,
            standing,
            ..Machine::new(record.name, true)
        };
        [home].into_iter().chain(guests).collect()
    }

    fn guest(&self, name: AgentName) -> Machine {
        let heard =
            self.guests.lock().heard.get(&name).map(|heard| (heard.last.elapsed(), heard.standing.clone()));
        let (silence, standing) = heard.unzip();
        Machine {
            is_connected: silence.is_some_and(|silence| silence < OFFLINE_AFTER),
            silent_seconds: silence.map(|silence| silence.as_secs()),
            agents: self.daemon.files.as_home().agents_on(&name),
            standing: standing.unwrap_or_default(),
            ..Machine::new(name, false)
        }
    }
}
