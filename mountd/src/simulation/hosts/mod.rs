//! Histories on a home and two guests, between which messages are lost, repeated and late, and any of which may
//! crash at any write. At the end all must have the same files, with every word in its place.

mod joining;
mod ledger;
mod network;
mod site;
mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use fastrand::Rng;

use self::ledger::Ledger;
use self::network::{Fate, Network};
use self::site::{AGENTS, Site};
use super::buffer::new_line;
use super::machine::Incident;
use super::oracle::{Breach, Verdict};
use super::search::{Outcome, explore, shortest};
use super::world::THINK;

const NAMES: [&str; 3] = ["home", "east", "west"];
const FILES: [&str; 3] = ["a", "b", "lib/c"];
const STEPS: usize = 70;
const USUAL_HISTORIES: u64 = 150;
/// Each round of a healed network takes a guest one folder deeper, or past one refusal.
const ROUNDS_TO_AGREE: usize = 200;

#[derive(Clone, Copy, Debug)]
enum Action {
    Look,
    Edit,
    Append,
    Create,
    Delete,
    Rename,
    ChangeMode,
    Think,
    Deliver(Fate),
    Tell(Fate),
    Straggler,
    Pulse,
    /// The daemon dies at this write of an exchange.
    Crash(u32),
}

#[derive(Clone, Copy)]
struct Step {
    site: usize,
    action: Action,
    seed: u64,
}

struct Room {
    sites: Vec<Site>,
    network: Network,
    ledger: Ledger,
    /// By site and agent: what it has last seen of each file with its own edits since, and the words that it wrote.
    buffers: BTreeMap<(usize, usize, PathBuf), String>,
    own: BTreeMap<(usize, usize), BTreeSet<String>>,
    story: Vec<String>,
}

fn plan(seed: u64) -> Vec<Step> {
    let rng = &mut Rng::with_seed(seed);
    // The words can be judged more strictly while every file keeps its name.
    let kinds = if seed.is_multiple_of(2) { 21 } else { 25 };
    let mut step = || {
        let fate = if rng.bool() { Fate::Arrives } else { Fate::ALL[rng.usize(..Fate::ALL.len())] };
        let action = match rng.u8(..kinds) {
            0..2 => Action::Look,
            2..8 => Action::Edit,
            8 => Action::Append,
            9 => Action::Create,
            10 => Action::ChangeMode,
            11 => Action::Think,
            12..15 => Action::Deliver(fate),
            15..18 => Action::Tell(fate),
            18 => Action::Straggler,
            19 => Action::Pulse,
            20 => Action::Crash(rng.u32(..40)),
            21 => Action::Delete,
            _ => Action::Rename,
        };
        Step { site: rng.usize(..NAMES.len()), action, seed: rng.u64(..) }
    };
    (0..STEPS).map(|_| step()).collect()
}

impl Room {
    fn new() -> Verdict<Self> {
        let mut room = Self::with_empty_guests()?;
        // One joins as an empty folder does, the other as a clone.
        room.fill(1, |_| Ok(()))?;
        room.agree()?;
        room.sites.iter_mut().try_for_each(Site::launch_agents)?;
        Ok(room)
    }

    fn with_empty_guests() -> Verdict<Self> {
        let rng = &mut Rng::with_seed(0);
        let files = FILES.map(|path| (path, String::from_iter((0..5).map(|_| new_line(rng) + "\n"))));
        let sites = NAMES.iter().map(|&name| Site::new(name, if name == NAMES[0] { &files } else { &[] }));
        let mut room = Self {
            sites: sites.collect::<Result<_, _>>()?,
            network: Network::default(),
            ledger: Ledger::default(),
            buffers: BTreeMap::new(),
            own: BTreeMap::new(),
            story: Vec::new(),
        };
        files.iter().for_each(|(_, text)| room.ledger.note_save("", text, &BTreeSet::new()));
        room.network.begin_epoch(&room.sites[0]);
        room.sites[1..].iter().try_for_each(|guest| guest.files().as_guest().begin())?;
        Ok(room)
    }

    fn play(&mut self, steps: &[Step]) -> Verdict {
        for &Step { site, action, seed } in steps {
            let rng = &mut Rng::with_seed(seed);
            let guest = site.max(1);
            self.story.push(format!("{}: {action:?}", NAMES[site]));
            match action {
                Action::Think => self.think()?,
                Action::Deliver(fate) => drop(self.network.deliver(&mut self.sites, guest, fate)?),
                Action::Tell(fate) => drop(self.network.tell(&self.sites, guest, fate)?),
                Action::Straggler => self.network.release_straggler(&self.sites, rng.usize(..))?,
                Action::Pulse => drop(self.network.pulse(&self.sites, guest)),
                Action::Crash(writes) => self.crash(site, writes)?,
                _ => self.work(site, rng.usize(..AGENTS), action, rng)?,
            }
            self.check_sites()?;
        }
        self.agree()?;
        self.check_sites()?;
        self.ledger.check_end(&self.sites[0].tree())
    }

    fn think(&self) -> Verdict {
        Ok(self.sites.iter().try_for_each(|site| site.pass(THINK))?)
    }

    fn crash(&mut self, site: usize, writes: u32) -> Verdict {
        self.sites[site].machine.schedule(writes, Incident::Outage);
        let _ = self.network.deliver(&mut self.sites, site.max(1), Fate::Arrives);
        let _ = self.network.tell(&self.sites, 0, Fate::Arrives);
        self.read_notices();
        self.sites[site].mount()?;
        if site == 0 {
            self.network.begin_epoch(&self.sites[0]);
        }
        Ok(())
    }

    fn read_notices(&mut self) {
        self.sites[0].notices.try_iter().for_each(|notice| self.ledger.note_notice(&notice));
    }

    fn check_sites(&mut self) -> Verdict {
        self.read_notices();
        // A file that a teammate has moved may reach its new place on a guest an update later.
        if self.ledger.has_moved_files {
            return Ok(());
        }
        self.own.iter().try_for_each(|(&(site, _), own)| self.ledger.check_own(own, &self.sites[site].tree()))
    }

    /// Lets every message arrive, until none is left to send.
    fn agree(&mut self) -> Verdict {
        for _ in 0..ROUNDS_TO_AGREE {
            self.think()?;
            let mut is_busy = false;
            for guest in 1..self.sites.len() {
                is_busy |= self.network.pulse(&self.sites, guest);
                is_busy |= self.network.deliver(&mut self.sites, guest, Fate::Arrives)?;
            }
            while self.network.tell(&self.sites, 0, Fate::Arrives)? {
                is_busy = true;
            }
            if !is_busy {
                return self.check_equal();
            }
        }
        Err(Breach::new("the machines come to rest", "they keep sending"))
    }

    fn check_equal(&self) -> Verdict {
        let home = self.sites[0].tree();
        for guest in &self.sites[1..] {
            let backlog = guest.files().as_guest().backlog()?;
            if guest.tree() != home || backlog.undelivered.0 + backlog.awaited + backlog.refused.len() > 0 {
                let detail =
                    format!("{} has {:?}\nand {backlog:?}\nthe home has {home:?}", guest.name, guest.tree());
                return Err(Breach::new("all machines end with the same files", detail));
            }
        }
        Ok(())
    }
}

fn play(steps: &[Step]) -> Outcome {
    let mut room = match Room::new() {
        Ok(room) => room,
        Err(breach) => return Some((breach, Vec::new())),
    };
    Some((room.play(steps).err()?, room.story))
}

#[test]
fn no_history_on_several_machines_breaks_a_promise() {
    explore(USUAL_HISTORIES, |seed| shortest(plan(seed), play));
}
