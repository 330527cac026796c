//! The reads that are looks if a hook reports their lines.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::clock::Moment;
use crate::folder::moved;
use crate::identity::Role;
use crate::numbers::Revision;

/// Of each kind of reader. An output is searched for no more files, since each costs a comparison.
const MOST_READS: usize = 64;
/// Commands run side by side, so a read that one output lacks may be in the next.
const PARALLEL: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    Cli,
    /// Prints the file as it is.
    Viewer,
    /// May print some of its lines, as a search or a diff does.
    Other,
}

impl From<Role> for Reader {
    fn from(role: Role) -> Self {
        match role {
            Role::Cli => Self::Cli,
            Role::Viewer | Role::Excerpter => Self::Viewer,
            Role::Git | Role::Tool | Role::Restorer | Role::Unknown => Self::Other,
        }
    }
}

#[derive(Clone)]
pub struct ReportedRead {
    pub path: PathBuf,
    pub revision: Revision,
    pub time: Moment,
    pub reader: Reader,
}

/// Oldest first.
#[derive(Default)]
pub struct ReportedReads(Vec<ReportedRead>);

impl ReportedReads {
    pub fn add(&mut self, read: ReportedRead) {
        self.0.retain(|earlier| earlier.path != read.path || earlier.reader != read.reader);
        let alike = self.0.iter().enumerate().filter(|(_, earlier)| earlier.reader == read.reader);
        if let Some((oldest, _)) = alike.rev().nth(MOST_READS) {
            self.0.remove(oldest);
        }
        self.0.push(read);
    }

    pub fn last_of(&self, path: &Path) -> Option<ReportedRead> {
        self.0.iter().rfind(|read| read.path == path).cloned()
    }

    pub fn all(&self) -> &[ReportedRead] {
        &self.0
    }

    /// An output was searched for the commands' reads. Those that it had are done with, as are those
    /// that no other output will have.
    pub fn note_searched(&mut self, found: &[PathBuf], now: Moment) {
        let is_done = |read: &ReportedRead| found.contains(&read.path) || now.since(read.time) >= PARALLEL;
        self.0.retain(|read| read.reader == Reader::Cli || !is_done(read));
    }

    pub fn drop(&mut self, chosen: impl Fn(&ReportedRead) -> bool) {
        self.0.retain(|read| !chosen(read));
    }

    pub fn rename(&mut self, from: &Path, to: &Path) {
        for read in &mut self.0 {
            if let Some(path) = moved(&read.path, from, to) {
                read.path = path;
            }
        }
    }
}
