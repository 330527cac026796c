//! What agents and their processes have read.
//!
//! A look reached the model; a glance is any other read. Looks are stored. Glances only help to
//! choose a base, so they live in memory.

use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::{Stamp, moved};
use crate::identity::{Caller, ProcessId};
use crate::merge::Version;

/// A CLI that saves a file this soon after reading it read it for itself, not for the model.
const REREAD: Duration = Duration::from_secs(1);
/// Per file and agent.
const MOST_GLANCES: usize = 16;
/// How long a glance outlives its process.
const GLANCE_LIFE: Duration = Duration::from_secs(10 * 60);

/// A text that somebody knows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum View {
    /// The file as it stood then.
    At(Moment),
    /// An earlier version with the agent's own edits, which never stood in the file like this.
    Own(Version),
}

/// An agent's last look at a file, plus its own edits since.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seen {
    pub looked: Moment,
    pub view: View,
}

impl Seen {
    pub fn at(time: Moment) -> Self {
        Self { looked: time, view: View::At(time) }
    }
}

#[derive(Clone, Debug)]
pub struct Glance {
    pub process: ProcessId,
    pub time: Moment,
    pub view: View,
    /// False where the process only opened the file to write to it, or only wrote it.
    pub was_read: bool,
    pub stamp: Option<Stamp>,
}

/// A look that is not stored yet.
pub struct Look {
    pub path: PathBuf,
    pub agent: AgentId,
    pub time: Moment,
    /// False for a read by the CLI, until no save has followed it.
    pub is_certain: bool,
}

#[derive(Default)]
pub struct Reads {
    /// Oldest first.
    glances: HashMap<(PathBuf, AgentId), Vec<Glance>>,
    looks: Vec<Look>,
    /// When an agent may last have read a file without leaving a glance.
    unnoted: HashMap<(PathBuf, AgentId), Moment>,
}

impl Reads {
    pub fn glances(&self, path: &Path, agent: AgentId) -> &[Glance] {
        self.glances.get(&(path.into(), agent)).map_or(&[], Vec::as_slice)
    }

    /// The agent may know a later version than its glances say.
    pub fn doubt_glances(&mut self, path: &Path, agent: AgentId) {
        self.unnoted.insert((path.into(), agent), Moment::now());
    }

    pub fn may_lack_glances(&self, path: &Path, agent: AgentId) -> bool {
        !self.unnoted.is_empty() && self.unnoted.contains_key(&(path.into(), agent))
    }

    pub fn add_glance(&mut self, path: &Path, agent: AgentId, glance: Glance) {
        let glances = self.glances.entry((path.into(), agent)).or_default();
        let same =
            |old: &Glance| old.process == glance.process && old.stamp.is_some() && old.stamp == glance.stamp;
        let repeated = glances.iter().position(same).map(|index| glances.remove(index));
        let was_read = glance.was_read || repeated.is_some_and(|old| old.was_read);
        glances.push(Glance { was_read, ..glance });
        if glances.len() > MOST_GLANCES {
            // A process's first read may be an editor's buffer, and its last is the likeliest base.
            let is_inner = |n: usize| {
                let by_same = |other: &Glance| other.process == glances[n].process;
                glances[..n].iter().any(by_same) && glances[n + 1..].iter().any(by_same)
            };
            let spare = (0..MOST_GLANCES).find(|&n| !glances[n].process.may_be_running() || is_inner(n));
            glances.remove(spare.unwrap_or(0));
        }
    }

    /// Rewrites the agent's glances from before `until`. Only the first and last of each running
    /// process are worth it; the rest, and all of `except`, are dropped.
    pub fn revise(
        &mut self,
        (path, agent): (&Path, AgentId),
        until: Moment,
        except: Option<ProcessId>,
        mut revise: impl FnMut(&View) -> Result<View>,
    ) -> Result<()> {
        let Some(glances) = self.glances.get_mut(&(path.into(), agent)) else { return Ok(()) };
        let mut revised = Vec::new();
        for (n, glance) in glances.iter().enumerate() {
            let is_alone = |others: &[Glance]| others.iter().all(|other| other.process != glance.process);
            if glance.time > until {
                revised.push(glance.clone());
            } else if Some(glance.process) != except
                && (is_alone(&glances[..n]) || is_alone(&glances[n + 1..]))
                && glance.process.may_be_running()
            {
                revised.push(Glance { view: revise(&glance.view)?, stamp: None, ..glance.clone() });
            }
        }
        *glances = revised;
        Ok(())
    }

    /// Gives the agent's glances at a file views that mean the same.
    pub fn restate(
        &mut self,
        path: &Path,
        agent: AgentId,
        restate: impl Fn(&View) -> Result<View>,
    ) -> Result<()> {
        let mut glances = self.glances.get_mut(&(path.into(), agent)).into_iter().flatten();
        glances.try_for_each(|glance| restate(&glance.view).map(|view| glance.view = view))
    }

    pub fn drop_looks(&mut self, path: &Path, before: Moment) {
        self.looks.retain(|look| look.path != path || look.time >= before);
    }

    pub fn is_looking_at(&self, path: &Path, agent: AgentId) -> bool {
        self.looks.iter().any(|look| look.agent == agent && look.path == path)
    }

    pub fn add_look(&mut self, look: Look) {
        self.looks.push(look);
    }

    /// The agent begins to save `path`, so what its CLI has just read of it was no look.
    pub fn note_saving(&mut self, path: &Path, writer: Caller, time: Moment) {
        self.looks.retain(|look| {
            let is_reread = !look.is_certain && look.time < time && time.since(look.time) < REREAD;
            !(is_reread && look.agent == writer.agent && look.path == path)
        });
    }

    /// Takes the reads of the chosen paths that have become looks by `now`.
    pub fn take_looks(&mut self, now: Moment, chosen: impl Fn(&Path) -> bool) -> Vec<Look> {
        let is_ripe = |look: &Look| look.time <= now && (look.is_certain || now.since(look.time) >= REREAD);
        self.looks.extract_if(.., |look| is_ripe(look) && chosen(&look.path)).collect()
    }

    pub fn rename(&mut self, from: &Path, to: &Path) {
        let taken: Vec<_> = self.glances.extract_if(|(path, _), _| path.starts_with(from)).collect();
        for ((path, agent), mut glances) in taken {
            let later = self.glances.entry((moved(&path, from, to).unwrap_or(path), agent)).or_default();
            glances.append(later);
            *later = glances;
        }
        for look in &mut self.looks {
            if let Some(path) = moved(&look.path, from, to) {
                look.path = path;
            }
        }
    }

    /// Drops the glances that can no longer be a base.
    pub fn prune(&mut self, now: Moment) {
        let mut running: HashMap<ProcessId, bool> = HashMap::default();
        self.glances.retain(|_, glances| {
            glances.retain(|glance| {
                now.since(glance.time) < GLANCE_LIFE
                    || *running.entry(glance.process).or_insert_with(|| glance.process.may_be_running())
            });
            !glances.is_empty()
        });
        self.glances.shrink_to_fit();
        self.unnoted.retain(|_, time| now.since(*time) < GLANCE_LIFE);
    }
}
