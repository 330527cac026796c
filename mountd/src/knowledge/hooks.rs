//! What the hooks of an agent's CLI say about its tool calls. This replaces the guess of which
//! reads reached the model.

use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::clock::Moment;
use crate::folder::moved;
use crate::numbers::Revision;

/// A command's output is searched for no more files than this, since each costs a comparison.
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
#[derive(Clone)]
pub struct ReportedRead {
    pub path: PathBuf,
    pub revision: Revision,
    pub time: Moment,
    pub is_by_cli: bool,
}

/// The tool calls of one agent whose hooks work.
#[derive(Default)]
pub struct ToolCalls {
    writes: HashMap<PathBuf, Announced>,
    /// Oldest first.
    reads: Vec<ReportedRead>,
}

impl ToolCalls {
    pub fn announced(&self, path: &Path) -> Option<Announced> {
        self.writes.get(path).copied()
    }

    /// Takes note of which write, if any, is under way after `step`.
    pub fn follow(&mut self, step: &ToolStep<impl AsRef<Path>>, now: Moment) {
        match step {
            ToolStep::Edits { path } => {
                self.writes.insert(path.as_ref().into(), Announced::Edit { since: now });
            }
            ToolStep::Overwrites { path } => {
                self.writes.insert(path.as_ref().into(), Announced::Whole);
            }
            // A tool that was refused reports no end, so a start ends it too.
            ToolStep::Starts | ToolStep::Ends | ToolStep::Ran { .. } => self.writes.clear(),
            ToolStep::Read { .. } => {}
        }
    }

    pub fn add_read(&mut self, read: ReportedRead) {
        self.reads.retain(|earlier| earlier.path != read.path || earlier.is_by_cli != read.is_by_cli);
        let alike = self.reads.iter().enumerate().filter(|(_, earlier)| earlier.is_by_cli == read.is_by_cli);
        if let Some((oldest, _)) = alike.rev().nth(MOST_READS) {
            self.reads.remove(oldest);
        }
        self.reads.push(read);
    }

    pub fn last_read(&self, path: &Path) -> Option<ReportedRead> {
        self.reads.iter().rfind(|read| read.path == path).cloned()
    }

    pub fn paths_read_by_commands(&self) -> Vec<PathBuf> {
        self.reads.iter().filter(|read| !read.is_by_cli).map(|read| read.path.clone()).collect()
    }

    /// The reads that a shell command's output may show.
    pub fn take_reads_by_commands(&mut self) -> Vec<ReportedRead> {
        self.reads.extract_if(.., |read| !read.is_by_cli).collect()
    }

    /// Keeps a read that an output did not show, as long as another command's may.
    pub fn put_back(&mut self, read: ReportedRead, now: Moment) {
        if now.since(read.time) < PARALLEL {
            self.reads.push(read);
        }
    }

    pub fn drop_reads(&mut self, chosen: impl Fn(&ReportedRead) -> bool) {
        self.reads.retain(|read| !chosen(read));
    }

    pub fn rename(&mut self, from: &Path, to: &Path) {
        for read in &mut self.reads {
            if let Some(path) = moved(&read.path, from, to) {
                read.path = path;
            }
        }
    }
}
