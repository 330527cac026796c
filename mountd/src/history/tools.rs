//! What the hooks of an agent's CLI say about its tool calls. This replaces the guess of which
//! reads reached the model.

use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::History;
use super::seen::{Seen, View};
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::merge::shown::{Learnt, learn};

/// A command's output is searched for no more files than this.
const MOST_READS: usize = 64;
/// Commands run side by side, so a read that one output lacks may be in the next.
const PARALLEL: Duration = Duration::from_secs(10);

/// What a hook knows about a tool call of the model. `P` is a path in the project.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum ToolStep<P> {
    /// A tool is about to run. From the first step on, reads are looks only if a step says so.
    Starts,
    /// An edit tool is about to change part of the file, as it then finds it.
    Edits { path: P },
    /// A tool is about to replace the whole file with text from the model.
    Overwrites { path: P },
    /// A read tool has shown the model this text, with or without line numbers.
    Read { path: P, shown: String },
    /// A shell command has ended, and the model was shown this output.
    Ran { shown: String },
    /// Any other tool has ended, or a tool has failed.
    Ends,
}

/// A write that a hook has announced.
#[derive(Clone, Copy)]
pub enum Announced {
    Edit { since: Moment },
    Whole,
}

/// A read that is a look if a hook reports its lines.
struct Read {
    path: PathBuf,
    time: Moment,
    is_by_cli: bool,
}

/// The tool calls of one agent whose hooks work.
#[derive(Default)]
pub struct Tools {
    writes: HashMap<PathBuf, Announced>,
    /// Oldest first.
    reads: Vec<Read>,
}

impl Tools {
    pub fn announced(&self, path: &Path) -> Option<Announced> {
        self.writes.get(path).copied()
    }

    pub fn drop_reads(&mut self, path: &Path, before: Moment) {
        self.reads.retain(|read| read.path != path || read.time >= before);
    }

    pub fn note_read(&mut self, path: &Path, time: Moment, is_by_cli: bool) {
        self.reads.retain(|read| read.path != path || read.is_by_cli != is_by_cli);
        let alike = self.reads.iter().enumerate().filter(|(_, read)| read.is_by_cli == is_by_cli);
        if let Some((oldest, _)) = alike.rev().nth(MOST_READS) {
            self.reads.remove(oldest);
        }
        self.reads.push(Read { path: path.into(), time, is_by_cli });
    }
}

impl History {
    pub fn take_step(&mut self, agent: AgentId, step: &ToolStep<impl AsRef<Path>>) -> Result<()> {
        // The user's shells are no model's, whatever hook one of them runs.
        if !self.roster.is_running(agent) {
            return Ok(());
        }
        let (now, tools) = (Moment::now(), self.tools.entry(agent).or_default());
        match step {
            ToolStep::Edits { path } => {
                _ = tools.writes.insert(path.as_ref().into(), Announced::Edit { since: now })
            }
            ToolStep::Overwrites { path } => _ = tools.writes.insert(path.as_ref().into(), Announced::Whole),
            // A tool that was refused reports no end, so a start ends it too.
            ToolStep::Starts | ToolStep::Ends => tools.writes.clear(),
            ToolStep::Read { path, shown } => {
                let read = tools.reads.iter().rfind(|read| read.path == path.as_ref());
                let time = read.map_or(now, |read| read.time);
                self.note_shown(agent, path.as_ref(), time, shown)?;
            }
            ToolStep::Ran { shown } => {
                tools.writes.clear();
                let mut unreported = Vec::new();
                for read in tools.reads.extract_if(.., |read| !read.is_by_cli).collect::<Vec<_>>() {
                    if !self.note_shown(agent, &read.path, read.time, shown)?
                        && now.since(read.time) < PARALLEL
                    {
                        unreported.push(read);
                    }
                }
                self.tools.entry(agent).or_default().reads.extend(unreported);
            }
        }
        Ok(())
    }

    /// Returns whether `shown` holds anything of the file as it was read at `time`.
    fn note_shown(&mut self, agent: AgentId, path: &Path, mut time: Moment, shown: &str) -> Result<bool> {
        let Some(file) = self.store.file_at(path)? else { return Ok(false) };
        let seen = self.seen(&file, agent)?;
        // What it has seen includes its own later edits, so it is compared with a version that has them.
        if seen.looked > time || self.store.has_written_since(file.id, agent, time)? {
            time = Moment::now();
        }
        self.documents.head(&self.store, &file)?;
        let resolve = |view| self.documents.resolve(&self.store, file.id, view);
        let view = match learn(&resolve(&seen.view)?, &resolve(&View::At(time))?, shown.as_bytes()) {
            Learnt::Nothing => return Ok(false),
            Learnt::Part(version) => View::Own(version),
            Learnt::All => View::At(time),
        };
        self.store.put_seen(file.id, agent, &Seen { looked: time, view }).map(|()| true)
    }
}
