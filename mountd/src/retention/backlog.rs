//! What can be dropped of a file, and whose turn it is. A file only ever loses its oldest versions.

use std::collections::BinaryHeap;
use std::time::{Duration, SystemTime};

use crate::error::Result;
use crate::history::content::{Content, Form};
use crate::history::{Tracked, VersionRow, Weighed};
use crate::numbers::Revision;

/// Git stores the time of a commit in whole seconds.
const COMMIT_PRECISION: Duration = Duration::from_secs(1);
/// A file may be saved again between `git add` and the commit. Each version that is tried costs a replay.
const TRIED_VERSIONS: usize = 3;

/// What a commit holds at a path.
#[derive(Clone, Debug)]
pub struct Committed {
    /// When it was made.
    pub time: SystemTime,
    /// As they would be checked out. `None` if it deletes the file.
    pub bytes: Option<Vec<u8>>,
}

impl Committed {
    fn is(&self, content: &Content) -> bool {
        *content != Content::Unkept && content.bytes() == self.bytes.as_deref()
    }
}

pub struct Backlog {
    file: Tracked,
    /// Oldest first. The last is in the project folder, and always stays.
    versions: Vec<Weighed>,
}

impl Backlog {
    pub fn new(file: Tracked, versions: Vec<Weighed>) -> Self {
        Self { file, versions }
    }

    pub fn file(&self) -> &Tracked {
        &self.file
    }

    fn old(&self) -> &[Weighed] {
        self.versions.split_last().map_or(&[], |(_, old)| old)
    }

    pub fn bytes(&self) -> u64 {
        self.old().iter().map(|old| old.bytes).sum()
    }

    pub fn has_text(&self) -> bool {
        self.versions.iter().any(|it| it.version.form == Form::Text && it.has_edits)
    }

    /// Whether the file is too large for the history, and so for a comparison.
    pub fn is_unkept(&self) -> bool {
        self.versions.last().is_some_and(|last| last.version.form == Form::Unkept)
    }

    /// The latest version up to which all work is in one of `commits`, if that is not the first.
    ///
    /// That a version equals a commit is not enough. After `git reset --hard` one does, and the
    /// versions before it are the only copy of somebody's work.
    pub fn last_committed(
        &self,
        commits: &[Committed],
        content: impl Fn(Revision) -> Result<Content>,
    ) -> Result<Option<Revision>> {
        let versions: Vec<VersionRow> = self.versions.iter().map(|it| it.version).collect();
        let latest_in =
            |places: &mut dyn DoubleEndedIterator<Item = usize>, commits: &[Committed]| -> Result<_> {
                for place in places.rev().take(TRIED_VERSIONS) {
                    let content = content(versions[place].revision)?;
                    if commits.iter().any(|commit| commit.is(&content)) {
                        return Ok(Some(place));
                    }
                }
                Ok(None)
            };
        // A commit takes in the saves before it.
        let mut last = None;
        for commit in commits {
            let is_earlier_save = |&place: &usize| {
                let VersionRow { time, command, .. } = versions[place];
                command.is_none() && SystemTime::from(time.minus(COMMIT_PRECISION)) <= commit.time
            };
            let mut saves = (last.unwrap_or(0) + 1..versions.len()).filter(is_earlier_save);
            last = latest_in(&mut saves, std::slice::from_ref(commit))?.or(last);
        }
        let is_followed_by_git = versions.get(1).is_some_and(|second| second.command.is_some());
        if last.is_none() && is_followed_by_git {
            last = latest_in(&mut (0..1), commits)?;
        }
        let Some(last) = last else { return Ok(None) };
        // What git then checked out replaced nobody's work.
        let checkouts = versions[last + 1..].iter().take_while(|version| version.command.is_some()).count();
        let last = latest_in(&mut (last + 1..=last + checkouts), commits)?.unwrap_or(last);
        Ok(if last == 0 { None } else { Some(versions[last].revision) })
    }
}

/// The files that lose versions so that `bytes` come free, each with the first version that it keeps.
/// Whichever takes the most goes next, so a small file loses none while a larger has any.
pub fn largest_first(backlogs: &[Backlog], bytes: u64) -> Vec<(&Tracked, Revision)> {
    let mut dropped = vec![0; backlogs.len()];
    let mut queue: BinaryHeap<(u64, usize)> = backlogs.iter().map(Backlog::bytes).zip(0..).collect();
    let mut freed = 0;
    while freed < bytes
        && let Some((left, place)) = queue.pop()
    {
        if let Some(oldest) = backlogs[place].old().get(dropped[place]) {
            freed += oldest.bytes;
            dropped[place] += 1;
            queue.push((left - oldest.bytes, place));
        }
    }
    let losers = backlogs.iter().zip(dropped).filter(|&(_, count)| count > 0);
    losers.map(|(backlog, count)| (&backlog.file, backlog.versions[count].version.revision)).collect()
}
