//! A file that is open for writing.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rustix::io::Errno;

use crate::agent::AgentId;
use crate::clock::Moment;
use crate::history::IntentId;
use crate::identity::Caller;
use crate::knowledge::Basis;

/// A descriptor may never be closed (`server > out.txt &`), so a draft is also saved once it has
/// been quiet this long. A rewrite gets longer, since half of one would remove text.
const QUIET_APPEND: Duration = Duration::from_millis(500);
const QUIET_REWRITE: Duration = Duration::from_secs(2);
/// Whole lines that are appended without a pause are saved this often.
const BUSY_APPEND: Duration = Duration::from_secs(2);

/// The moment at which a draft was opened, and the name of its file in the state folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DraftId(pub(super) u64);

impl DraftId {
    /// Numbers of earlier mounts may still name files, and the clock is past all of them.
    pub(super) fn opened_at(now: Moment) -> Self {
        Self(now.0.cast_unsigned())
    }

    pub(super) fn opened(self) -> Moment {
        Moment(self.0.cast_signed())
    }
}

/// What the writes so far amount to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// For a draft of `len` bytes.
    pub fn basis(self, len: u64) -> Basis {
        match self {
            Self::Append(_) => Basis::Appended,
            Self::InPlace => Basis::Current,
            Self::Patch(covered) if covered < len => Basis::Opened,
            Self::Patch(_) | Self::Rewrite => Basis::Inferred,
        }
    }
}

/// What the project folder has of a draft.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shown {
    /// Nothing: the file there is an earlier version.
    Nothing,
    /// The file there is the one that this draft's open created, and only holds its place.
    Placeholder,
    /// An earlier state of it.
    EarlierSave,
}

/// How a draft differs from its last save.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unsaved {
    Nothing,
    /// It is new, or has another length. A program that has got this far has usually more to write.
    Size,
    Writes {
        first: Moment,
        last: Moment,
        ends_line: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Open,
    /// Its save is under way on another thread.
    Rehearsed,
    /// It is closed, and its save failed. It is tried again.
    Stranded,
    /// A part of it is missing, for this reason. It is never saved.
    Failed(Errno),
}

pub struct Draft {
    /// `None` once the writer has deleted the file.
    path: Option<PathBuf>,
    writer: Caller,
    file: Arc<File>,
    plan: Plan,
    shown: Shown,
    /// Its open made a file where there had been none, whatever teammates have saved there since.
    is_creation: bool,
    unsaved: Unsaved,
    phase: Phase,
    /// Set while a crash would leave it to be saved by the next mount.
    intent: Option<IntentId>,
}

/// What others may ask.
impl Draft {
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(super) fn append_from(&mut self, offset: u64) {
        self.plan = Plan::Append(offset);
    }

    pub fn writer(&self) -> Caller {
        self.writer
    }

    pub fn file(&self) -> &Arc<File> {
        &self.file
    }

    pub fn plan(&self) -> Plan {
        self.plan
    }

    pub fn intent(&self) -> Option<IntentId> {
        self.intent
    }

    pub fn is_at(&self, path: &Path) -> bool {
        self.path() == Some(path)
    }

    /// Whether it differs from its last save.
    pub fn is_dirty(&self) -> bool {
        self.unsaved != Unsaved::Nothing
    }

    /// Whether bytes were written since then.
    pub fn has_writes(&self) -> bool {
        matches!(self.unsaved, Unsaved::Writes { .. })
    }

    pub fn has_placeholder(&self) -> bool {
        self.shown == Shown::Placeholder
    }

    pub(super) fn is_creation(&self) -> bool {
        self.is_creation
    }

    pub fn was_saved(&self) -> bool {
        self.shown == Shown::EarlierSave
    }

    pub fn is_stranded(&self) -> bool {
        self.phase == Phase::Stranded
    }

    /// Fails if a part of it is missing.
    pub fn check(&self) -> Result<(), Errno> {
        if let Phase::Failed(cause) = self.phase { Err(cause) } else { Ok(()) }
    }

    /// Whether it shares the fate of a file that `caller` deletes or replaces, as on a disk. A
    /// teammate's private draft does not: it is still a save of its path.
    pub fn moves_with(&self, caller: Caller) -> bool {
        self.writer.agent == caller.agent || self.plan == Plan::InPlace
    }

    /// Whether it is time to save it, although it is still open.
    pub fn is_due(&self, now: Moment, paused: &BTreeSet<AgentId>) -> bool {
        let Unsaved::Writes { first, last, ends_line } = self.unsaved else { return false };
        if self.plan == Plan::InPlace || self.phase != Phase::Open || paused.contains(&self.writer().agent) {
            return false;
        }
        if matches!(self.plan, Plan::Append(_)) || self.was_saved() {
            now.since(last) > QUIET_APPEND || (ends_line && now.since(first) > BUSY_APPEND)
        } else {
            now.since(last) > QUIET_REWRITE
        }
    }
}

/// What happens to it.
impl Draft {
    /// The time until it is due starts again.
    pub fn wait_anew(&mut self, now: Moment) {
        if let Unsaved::Writes { first, last, .. } = &mut self.unsaved {
            *first = now;
            *last = now;
        }
    }

    pub(super) fn new(path: &Path, writer: Caller, file: File, plan: Plan) -> Self {
        Self {
            path: Some(path.into()),
            writer,
            file: Arc::new(file),
            plan,
            shown: Shown::Nothing,
            is_creation: false,
            unsaved: Unsaved::Nothing,
            phase: Phase::Open,
            intent: None,
        }
    }

    pub(super) fn into_file(self) -> Arc<File> {
        self.file
    }

    pub(super) fn set_path(&mut self, path: Option<PathBuf>) {
        self.path = path;
    }

    pub(super) fn set_intent(&mut self, intent: Option<IntentId>) {
        self.intent = intent;
    }

    pub(super) fn set_rehearsed(&mut self, is_rehearsed: bool) {
        if matches!(self.phase, Phase::Open | Phase::Rehearsed) {
            self.phase = if is_rehearsed { Phase::Rehearsed } else { Phase::Open };
        }
    }

    pub(super) fn set_creation(&mut self, is_creation: bool) {
        self.is_creation = is_creation;
    }

    pub(super) fn take_placeholder(&mut self) {
        self.shown = Shown::Placeholder;
        self.note_changed();
    }

    pub(super) fn give_up_placeholder(&mut self) {
        if self.has_placeholder() {
            self.shown = Shown::Nothing;
        }
    }

    /// From now on its writes go to `file`, which is the one in the project folder.
    pub(super) fn continue_in_place(&mut self, file: File) {
        self.file = Arc::new(file);
        self.plan = Plan::InPlace;
    }

    pub(super) fn note_changed(&mut self) {
        if self.unsaved == Unsaved::Nothing {
            self.unsaved = Unsaved::Size;
        }
    }

    pub(super) fn note_write(&mut self, offset: u64, data: &[u8], now: Moment) {
        let first = if let Unsaved::Writes { first, .. } = self.unsaved { first } else { now };
        self.unsaved = Unsaved::Writes { first, last: now, ends_line: data.ends_with(b"\n") };
        self.plan = match self.plan {
            Plan::Append(from) if offset < from => Plan::Patch(0),
            Plan::Patch(covered) if offset <= covered => Plan::Patch(covered.max(offset + data.len() as u64)),
            plan => plan,
        };
    }

    pub(super) fn note_resize(&mut self, len: u64) {
        self.plan = match self.plan {
            Plan::Append(_) | Plan::Patch(_) if len == 0 => Plan::Rewrite,
            Plan::Append(from) if len < from => Plan::Patch(0),
            plan => plan,
        };
    }

    /// `len` is its present length.
    pub(super) fn note_saved(&mut self, len: u64) {
        self.unsaved = Unsaved::Nothing;
        self.shown = Shown::EarlierSave;
        if let Plan::Append(_) = self.plan {
            self.plan = Plan::Append(len);
        }
    }

    pub(super) fn strand(&mut self) {
        self.phase = Phase::Stranded;
        self.unsaved = Unsaved::Size;
    }

    /// Takes note of a write or a close that failed. What is left of a new version must not replace
    /// the file, but a log goes on without the line.
    pub(super) fn fail(&mut self, cause: Errno) {
        if matches!(self.plan, Plan::Patch(_) | Plan::Rewrite) && !self.was_saved() {
            self.phase = Phase::Failed(cause);
            self.unsaved = Unsaved::Nothing;
        }
    }

    /// It is about to be emptied, and then lacks nothing.
    pub(super) fn forgive_failure(&mut self) {
        if self.check().is_err() {
            self.phase = Phase::Open;
        }
    }
}
