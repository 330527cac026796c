//! A file that is open for writing.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::clock::Moment;
use crate::folder::moved;
use crate::history::{Basis, IntentId};
use crate::identity::Caller;

/// A descriptor may never be closed (`server > out.txt &`), so a draft is also saved once it has
/// been quiet this long. A rewrite gets longer, since half of one would remove text.
const QUIET_APPEND: Duration = Duration::from_millis(500);
const QUIET_REWRITE: Duration = Duration::from_secs(2);
/// Whole lines that are appended without a pause are saved this often.
const BUSY_APPEND: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DraftId(pub(super) u64);

/// What the writes so far amount to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Plan {
    /// All from this offset on is to be appended to whatever the file then holds.
    Append(u64),
    /// The draft began as a copy, of which this many first bytes have been written over.
    Patch(u64),
    /// All of the draft comes from the writer.
    Rewrite,
    /// The writes go straight to the file in the project folder.
    InPlace,
}

impl Plan {
    pub fn basis(self, len: u64) -> Basis {
        match self {
            Self::Append(_) | Self::InPlace => Basis::Current,
            Self::Patch(covered) if covered < len => Basis::Opened,
            Self::Patch(_) | Self::Rewrite => Basis::Inferred,
        }
    }
}

pub struct Draft {
    /// `None` once the writer has deleted the file.
    pub path: Option<PathBuf>,
    pub writer: Caller,
    pub file: Arc<File>,
    pub plan: Plan,
    /// The file in the project folder is the empty one that this draft's open created.
    pub has_placeholder: bool,
    /// It differs from its last save.
    pub is_dirty: bool,
    /// The first and the last write since then.
    pub written: Option<(Moment, Moment)>,
    pub ends_line: bool,
    pub was_saved: bool,
    /// Its save is under way on another thread.
    pub is_rehearsed: bool,
    /// It is closed, and its save failed.
    pub is_stranded: bool,
    /// Why a part of it is missing. Such a draft is never saved.
    pub failure: Option<Errno>,
    /// Set while a crash would leave it to be saved by the next mount.
    pub intent: Option<IntentId>,
}

impl Draft {
    pub fn new(path: &Path, writer: Caller, file: File, plan: Plan) -> Self {
        Self {
            path: Some(path.into()),
            writer,
            file: Arc::new(file),
            plan,
            has_placeholder: false,
            is_dirty: false,
            written: None,
            ends_line: false,
            was_saved: false,
            is_rehearsed: false,
            is_stranded: false,
            failure: None,
            intent: None,
        }
    }

    /// Takes note of a write or a close that failed. What is left of a new version must not replace
    /// the file, but a log goes on without the line.
    pub fn fail(&mut self, cause: Errno) {
        if matches!(self.plan, Plan::Patch(_) | Plan::Rewrite) && !self.was_saved {
            (self.failure, self.is_dirty, self.written) = (Some(cause), false, None);
        }
    }

    pub fn check(&self) -> Result<(), Errno> {
        self.failure.map_or(Ok(()), Err)
    }

    pub fn is_at(&self, path: &Path) -> bool {
        self.path.as_deref() == Some(path)
    }

    /// Whether it shares the fate of a file that `caller` deletes or replaces, as on a disk. A
    /// teammate's private draft does not: it is still a save of its path.
    pub fn moves_with(&self, caller: Caller) -> bool {
        self.writer.agent == caller.agent || self.plan == Plan::InPlace
    }

    pub fn is_due(&self, now: Moment) -> bool {
        let is_open = self.plan != Plan::InPlace && !self.is_stranded && !self.is_rehearsed;
        let Some((first, last)) = self.written.filter(|_| is_open) else { return false };
        if matches!(self.plan, Plan::Append(_)) || self.was_saved {
            now.since(last) > QUIET_APPEND || (self.ends_line && now.since(first) > BUSY_APPEND)
        } else {
            now.since(last) > QUIET_REWRITE
        }
    }
}

#[derive(Default)]
pub struct Drafts {
    pub open: BTreeMap<DraftId, Draft>,
    last: u64,
}

impl Drafts {
    pub fn next_id(&mut self) -> DraftId {
        // Numbers of earlier mounts may still name files.
        self.last = (self.last + 1).max(Moment::now().0 as u64);
        DraftId(self.last)
    }

    pub fn matching(&self, test: impl Fn(&Draft) -> bool) -> Vec<DraftId> {
        self.open.iter().filter(|(_, draft)| test(draft)).map(|(&id, _)| id).collect()
    }

    pub fn is_written_in_place(&self, path: &Path) -> bool {
        self.open.values().any(|draft| draft.plan == Plan::InPlace && draft.is_at(path))
    }

    /// Whether the file at `path` is only a placeholder yet.
    pub fn holds(&self, path: &Path) -> bool {
        self.open.values().any(|draft| draft.has_placeholder && draft.is_at(path))
    }

    /// The file was deleted or replaced, and the drafts that `follow` go with it.
    pub fn detach(&mut self, path: &Path, follows: impl Fn(&Draft) -> bool) {
        for draft in self.open.values_mut().filter(|draft| draft.is_at(path)) {
            if follows(draft) {
                draft.path = None;
            }
            draft.has_placeholder = false;
        }
    }

    /// Renames of each first path to the second, all at once, for the drafts that `follow`.
    pub fn rename(&mut self, renames: &[(&Path, &Path)], follows: impl Fn(&Draft) -> bool) {
        for draft in self.open.values_mut().filter(|draft| follows(draft)) {
            let new = renames.iter().find_map(|(from, to)| moved(draft.path.as_ref()?, from, to));
            draft.path = new.or(draft.path.take());
        }
    }
}
