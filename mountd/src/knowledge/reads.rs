//! What agents and their processes have read.
//!
//! A look reached the model; a glance is any other read. Looks are stored. Glances only help to
//! choose a base, so they live in memory.

use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashMap;

use super::view::View;
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::moved;
use crate::host::SharedHost;
use crate::identity::{Caller, ProcessId};
use crate::numbers::Revision;

/// No model and no person takes in a text and answers this fast. So a program that saves a file
/// this soon after reading it read it for itself.
pub const REACTION_TIME: Duration = Duration::from_secs(1);
/// Per file and agent. Each may cost a save two comparisons of the whole file.
const MOST_GLANCES: usize = 16;
/// How long a glance outlives its process: a model may still paste what a search printed.
const GLANCE_LIFE: Duration = Duration::from_secs(10 * 60);

/// How a process came by a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// It opened the file only to write to it.
    Opened,
    /// It saved this text.
    Wrote {
        /// Whether it had read the file before.
        had_read: bool,
        /// The file after the save, with whatever was kept against it.
        result: View,
    },
}

#[derive(Clone, Debug)]
pub struct Glance {
    pub process: ProcessId,
    pub view: View,
    pub access: Access,
    /// When the process first and last opened this version.
    pub first: Moment,
    pub last: Moment,
    /// The process's glance before this one was dropped.
    pub follows_gap: bool,
}

impl Glance {
    pub fn new(process: ProcessId, view: View, access: Access, time: Moment) -> Self {
        Self { process, view, access, first: time, last: time, follows_gap: false }
    }

    /// Whether the process has this text, and does not only write what it is given.
    pub fn was_read(&self) -> bool {
        matches!(self.access, Access::Read | Access::Wrote { had_read: true, .. })
    }

    pub fn is_save(&self) -> bool {
        matches!(self.access, Access::Wrote { .. })
    }

    fn repeats(&self, earlier: &Self) -> bool {
        self.process == earlier.process && self.view == earlier.view && !self.is_save() && !earlier.is_save()
    }

    fn rewrite_views(&mut self, rewrite: &mut impl FnMut(&View) -> Result<View>) -> Result<()> {
        self.view = rewrite(&self.view)?;
        if let Access::Wrote { result, .. } = &mut self.access {
            *result = rewrite(result)?;
        }
        Ok(())
    }
}

/// A look that is not stored yet.
pub struct Look {
    pub path: PathBuf,
    pub agent: AgentId,
    pub revision: Revision,
    pub time: Moment,
    /// False for a read by the CLI, until no save has followed it.
    pub is_certain: bool,
}

/// What each agent has read of one file.
#[derive(Default)]
struct Readers {
    /// Oldest first.
    glances: Vec<(AgentId, Vec<Glance>)>,
    /// When an agent may last have read the file without leaving a glance.
    unnoted: Vec<(AgentId, Moment)>,
}

pub struct Reads {
    files: HashMap<PathBuf, Readers>,
    looks: Vec<Look>,
    host: SharedHost,
}

impl Reads {
    pub fn new(host: SharedHost) -> Self {
        Self { files: HashMap::default(), looks: Vec::new(), host }
    }

    /// Oldest first.
    pub fn glances(&self, path: &Path, agent: AgentId) -> &[Glance] {
        let mut all = self.files.get(path).into_iter().flat_map(|readers| &readers.glances);
        all.find(|(reader, _)| *reader == agent).map_or(&[], |(_, glances)| glances)
    }

    /// Replaces the agent's glances at a file.
    pub fn set_glances(&mut self, path: &Path, agent: AgentId, glances: Vec<Glance>) {
        *self.glances_mut(path, agent) = glances;
    }

    fn glances_mut(&mut self, path: &Path, agent: AgentId) -> &mut Vec<Glance> {
        let all = &mut self.files.entry(path.into()).or_default().glances;
        let index = all.iter().position(|(reader, _)| *reader == agent).unwrap_or_else(|| {
            // A search leaves one glance at each of very many files.
            all.reserve_exact(1);
            all.push((agent, Vec::with_capacity(1)));
            all.len() - 1
        });
        &mut all[index].1
    }

    /// The agent may know a later version than its glances say.
    pub fn doubt_glances(&mut self, path: &Path, agent: AgentId) {
        let unnoted = &mut self.files.entry(path.into()).or_default().unnoted;
        unnoted.retain(|(reader, _)| *reader != agent);
        unnoted.push((agent, self.host.now()));
    }

    pub fn may_lack_glances(&self, path: &Path, agent: AgentId) -> bool {
        self.files.get(path).is_some_and(|readers| readers.unnoted.iter().any(|(reader, _)| *reader == agent))
    }

    pub fn add_glance(&mut self, path: &Path, agent: AgentId, mut glance: Glance) {
        let host = self.host.clone();
        let glances = self.glances_mut(path, agent);
        if let Some(index) = glances.iter().position(|earlier| glance.repeats(earlier)) {
            let earlier = glances.remove(index);
            glance.follows_gap = earlier.follows_gap;
            if earlier.was_read() {
                glance.access = Access::Read;
                glance.first = earlier.first;
            }
        }
        glances.push(glance);
        if glances.len() > MOST_GLANCES {
            drop_least_useful(glances, |process| host.may_be_running(process));
        }
    }

    /// The agent's glances as they are after a save that it made at `time`: `edit` adds the save's
    /// edits to a view. Those of the saving process, and of processes that have ended, are dropped.
    pub fn glances_after_save(
        &self,
        path: &Path,
        writer: Caller,
        time: Moment,
        mut edit: impl FnMut(&View) -> Result<View>,
    ) -> Result<Vec<Glance>> {
        let mut kept = Vec::new();
        for glance in self.glances(path, writer.agent) {
            // The saves of a new file are recorded late, when it may have been read already.
            if glance.last > time {
                kept.push(glance.clone());
            } else if glance.process != writer.process && self.host.may_be_running(glance.process) {
                let mut edited = glance.clone();
                edited.rewrite_views(&mut edit)?;
                kept.push(edited);
            }
        }
        Ok(kept)
    }

    /// Everybody's glances at a file, with views that mean the same.
    pub fn restated(
        &self,
        path: &Path,
        restate: impl Fn(AgentId, &View) -> Result<View>,
    ) -> Result<Vec<(AgentId, Vec<Glance>)>> {
        let mut all = self.files.get(path).map(|readers| readers.glances.clone()).unwrap_or_default();
        for (agent, glances) in &mut all {
            for glance in glances {
                glance.rewrite_views(&mut |view| restate(*agent, view))?;
            }
        }
        Ok(all)
    }

    /// Drops the reads of versions after `revision`, which will now never be recorded. Their numbers
    /// would come to name other texts.
    pub fn drop_after(&mut self, path: &Path, revision: Revision) {
        self.looks.retain(|look| look.revision <= revision || look.path != path);
        let Some(readers) = self.files.get_mut(path) else { return };
        for (_, glances) in &mut readers.glances {
            glances.retain(|glance| glance.view.revision() <= revision);
        }
    }

    /// Drops the looks at versions before `revision`.
    pub fn drop_looks_before(&mut self, path: &Path, revision: Revision) {
        self.looks.retain(|look| look.revision >= revision || look.path != path);
    }

    pub fn has_reads(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    pub fn is_looking_at(&self, path: &Path, agent: AgentId) -> bool {
        self.looks.iter().any(|look| look.agent == agent && look.path == path)
    }

    pub fn add_look(&mut self, look: Look) {
        self.looks.push(look);
    }

    /// The agent begins to save `path`, so what its CLI has just read of it was no look.
    pub fn note_saving(&mut self, path: &Path, agent: AgentId, time: Moment) {
        self.looks.retain(|look| {
            let is_reread = !look.is_certain && look.time < time && time.since(look.time) < REACTION_TIME;
            !(is_reread && look.agent == agent && look.path == path)
        });
    }

    /// Takes the reads of the chosen paths that have become looks by `now`.
    pub fn take_looks(&mut self, now: Moment, chosen: impl Fn(&Path) -> bool) -> Vec<Look> {
        let is_ripe =
            |look: &Look| look.time <= now && (look.is_certain || now.since(look.time) >= REACTION_TIME);
        self.looks.extract_if(.., |look| is_ripe(look) && chosen(&look.path)).collect()
    }

    /// Drops all reads at or below `path`, where another file's revisions count from now on.
    pub fn clear_below(&mut self, path: &Path) {
        self.files.retain(|other, _| !other.starts_with(path));
        self.looks.retain(|look| !look.path.starts_with(path));
    }

    /// The reads at or below `from` go before those that have been made at `to` since the rename.
    pub fn rename(&mut self, from: &Path, to: &Path) {
        let taken: Vec<_> = self.files.extract_if(|path, _| path.starts_with(from)).collect();
        for (path, readers) in taken {
            let path = moved(&path, from, to).unwrap_or(path);
            for (agent, mut glances) in readers.glances {
                let later = self.glances_mut(&path, agent);
                glances.append(later);
                *later = glances;
            }
            self.files.entry(path).or_default().unnoted.extend(readers.unnoted);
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
        let mut is_running =
            |process| *running.entry(process).or_insert_with(|| self.host.may_be_running(process));
        self.files.retain(|_, readers| {
            readers.glances.retain_mut(|(_, glances)| {
                glances.retain(|glance| now.since(glance.last) < GLANCE_LIFE || is_running(glance.process));
                !glances.is_empty()
            });
            readers.unnoted.retain(|(_, time)| now.since(*time) < GLANCE_LIFE);
            !readers.glances.is_empty() || !readers.unnoted.is_empty()
        });
        self.files.shrink_to_fit();
    }
}

/// A process's first glance may be an editor's buffer, and its last is the likeliest base. So those
/// of ended processes go first, and then those in between.
fn drop_least_useful(glances: &mut Vec<Glance>, is_running: impl Fn(ProcessId) -> bool) {
    let is_inner = |&index: &usize| {
        let by_same = |other: &Glance| other.process == glances[index].process;
        glances[..index].iter().any(by_same) && glances[index + 1..].iter().any(by_same)
    };
    let ended = glances[..MOST_GLANCES].iter().position(|glance| !is_running(glance.process));
    let index = ended.or_else(|| (0..MOST_GLANCES).find(is_inner)).unwrap_or(0);
    let dropped = glances.remove(index);
    if let Some(next) = glances[index..].iter_mut().find(|glance| glance.process == dropped.process) {
        next.follows_gap = true;
    }
}
