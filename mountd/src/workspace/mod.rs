//! What opening, writing, closing, deleting and renaming mean for the project folder and its
//! history. It knows nothing of FUSE. All paths are relative to the project folder.

mod disk;
mod draft;
mod draft_files;
mod intent;
mod names;
mod recover;
mod rehearse;
mod sequence;
mod space;
#[cfg(test)]
mod tests;
mod write;

use std::fs::File;
use std::ops::Range;

use std::path::{Path, PathBuf};
use std::time::Duration;

use crossbeam_channel::Sender;
use foldhash::{HashMap, HashSet};

use self::draft::Drafts;
pub use self::draft::{DraftId, Plan};
use self::draft_files::DraftFiles;
use self::sequence::{SEQUENCE_TIME, Sequence, Step};
use self::space::StateDisk;
use crate::agent::AgentId;
use crate::change::Notice;
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::{Folder, Stamp, if_present};
use crate::history::content::Content;
use crate::history::{History, Tracked};
use crate::identity::{Caller, Role};
pub use crate::rules::Class;
use crate::rules::Rules;

pub const DATABASE: &str = "files.db";
/// How often failed saves are tried again, and old reads are dropped.
const CHORE_INTERVAL: Duration = Duration::from_secs(3);

const BURST: usize = 100;
const BURST_GAP: Duration = Duration::from_millis(200);
const LONGEST_BURST: Duration = Duration::from_secs(10);
/// So that requests get their turn.
const MOST_PER_TICK: usize = 200;

pub struct Workspace {
    pub folder: Folder,
    pub history: History,
    state_disk: StateDisk,
    rules: Rules,
    drafts: Drafts,
    draft_files: DraftFiles,
    sequences: HashMap<PathBuf, Sequence>,
    /// Files whose latest version could not be put in the project folder yet.
    unpublished: HashSet<PathBuf>,
    suspects: HashSet<PathBuf>,
    /// Files that got new content in the project folder since `take_replaced`.
    replaced: Vec<PathBuf>,
    /// A file without a history that was born after this was not made through the mount.
    accounted_for: Moment,
    last_chores: Moment,
}

impl Workspace {
    pub fn open(folder: Folder, state: &Path, notices: Sender<Notice>) -> Result<Self> {
        let mut workspace = Self {
            draft_files: DraftFiles::new(state.join("drafts"))?,
            state_disk: StateDisk::new(File::open(state)?, &folder)?,
            rules: Rules::new(&folder)?,
            folder,
            history: History::open(&state.join(DATABASE), notices)?,
            drafts: Drafts::default(),
            sequences: HashMap::default(),
            unpublished: HashSet::default(),
            suspects: HashSet::default(),
            replaced: Vec::new(),
            accounted_for: Moment::now(),
            last_chores: Moment::now(),
        };
        workspace.recover()?;
        Ok(workspace)
    }

    pub fn class(&mut self, file: &Path) -> Class {
        self.rules.file_class(&self.folder, file, Moment::now())
    }

    pub fn folder_class(&mut self, folder: &Path) -> Class {
        self.rules.folder_class(&self.folder, folder, Moment::now())
    }

    /// To be called before the project is mounted there.
    pub fn add_mountpoint(&mut self, mountpoint: &Path) -> Result<()> {
        Ok(self.rules.add_mountpoint(mountpoint)?)
    }

    /// To be called for any path that changed, since it may hold rules.
    pub fn note_changed(&mut self, path: &Path) {
        self.rules.note_changed(path);
        if Rules::is_rule_file(path) {
            self.accounted_for = Moment::now();
        }
    }

    pub fn take_replaced(&mut self) -> Vec<PathBuf> {
        std::mem::take(&mut self.replaced)
    }

    /// The history of `path` as it is stored, or an empty one.
    fn file_at(&self, path: &Path) -> Result<Tracked> {
        self.history.store.file_at(path)?.map_or_else(|| self.history.store.add_file(path), Ok)
    }

    /// Notes that `reader` has opened a version of a file that is not plain.
    pub fn note_read(&mut self, path: &Path, reader: Caller, stamp: Stamp) {
        // A full or damaged store must not keep anybody from reading their files.
        if let Err(error) = self.try_note_read(path, reader, stamp) {
            tracing::warn!("a read of {path:?} is not in the history: {error}");
        }
    }

    fn try_note_read(&mut self, path: &Path, reader: Caller, stamp: Stamp) -> Result<()> {
        // A look needs the bytes that it saw, in case they are changed outside.
        let file = match self.history.store.file_at(path)? {
            Some(file) if file.stamp != Some(stamp) || file.published != file.head => {
                self.catch_up(path, false)?
            }
            current => current,
        };
        if file.is_none() && reader.role.may_show() && !self.is_unsettled(path) {
            self.track(path)?;
        }
        // A read counts as one of the latest version, so any other read must not count.
        let is_latest = !self.is_unsettled(path) && file.is_none_or(|file| file.stamp == Some(stamp));
        if (is_latest || self.stamp(path)? == Some(stamp)) && !self.drafts.holds(path) {
            self.history.note_open(path, reader, stamp, true);
        }
        if reader.role == Role::Viewer { self.store_looks() } else { Ok(()) }
    }

    fn store_looks(&mut self) -> Result<()> {
        self.history.store_looks(Moment::now(), |path| !self.sequences.contains_key(path))
    }

    /// `path` may have changed straight in the project folder. It may be half written now, so it
    /// is only checked when it is next opened, or when somebody asks for the history. Returns false
    /// for a plain path.
    pub fn suspect(&mut self, path: &Path) -> bool {
        self.note_changed(path);
        let may_merge = self.class(path) != Class::Plain;
        if may_merge && matches!(self.history.store.file_at(path), Ok(Some(_))) {
            self.suspects.insert(path.into());
        }
        may_merge
    }

    /// Does what was only waiting for time to pass.
    pub fn tick(&mut self, now: Moment) -> Result<()> {
        let mut result = self.save_all(|draft| draft.is_due(now));
        // While many files are being made, recording them waits for the end of that.
        let is_burst = self.sequences.len() > BURST
            && self.sequences.values().any(|sequence| now.since(sequence.since) < BURST_GAP);
        let patience = |sequence: &Sequence| {
            if is_burst && sequence.step == Step::Created { LONGEST_BURST } else { SEQUENCE_TIME }
        };
        result = result.and(
            self.settle_some(MOST_PER_TICK, |_, sequence| now.since(sequence.since) > patience(sequence)),
        );
        result = result.and(self.history.store_looks(now, |path| !self.sequences.contains_key(path)));
        self.history.documents.shrink(now);
        if now.since(self.last_chores) > CHORE_INTERVAL {
            self.last_chores = now;
            self.history.reads.prune(now);
            crate::platform::release_memory();
            result = result.and(self.retry()).and(self.history.roster.heartbeat(&self.history.store, now));
        }
        result
    }

    fn retry(&mut self) -> Result<()> {
        let mut result = Ok(());
        for path in self.unpublished.clone() {
            match self.catch_up(&path, true) {
                Ok(_) => _ = self.unpublished.remove(&path),
                Err(error) => result = Err(error),
            }
        }
        self.drafts
            .matching(|draft| draft.is_stranded)
            .into_iter()
            .map(|id| self.close(id))
            .fold(result, Result::and)
    }

    /// Whether a process may be between two steps of a save that it began in the given period.
    pub fn is_between_steps(&self, period: Range<Moment>) -> bool {
        self.sequences
            .values()
            .any(|sequence| period.contains(&sequence.since) && sequence.writer.process.may_be_running())
    }

    /// Brings the history up to date with every save that was closed by then.
    pub fn settle_until(&mut self, then: Moment) -> Result<()> {
        self.settle_all(|_, sequence| sequence.since <= then)?;
        std::mem::take(&mut self.suspects)
            .iter()
            .try_for_each(|path| self.catch_up(path, false).map(drop))?;
        self.store_looks()
    }

    pub fn settle_agent(&mut self, agent: AgentId) -> Result<()> {
        self.settle_all(|_, sequence| sequence.writer.agent == agent)
    }

    pub fn is_being_written(&self) -> bool {
        self.drafts
            .open
            .values()
            .any(|draft| draft.is_dirty && !draft.is_stranded && draft.plan != Plan::InPlace)
    }

    /// Saves what is still open, before the mount ends.
    pub fn finish(&mut self) -> Result<()> {
        let saved = self.save_all(|draft| draft.written.is_some() || draft.plan == Plan::InPlace);
        self.drafts.open.values_mut().for_each(|draft| draft.has_placeholder = false);
        let settled = self.settle_until(Moment::now()).and(self.history.store.checkpoint());
        saved.and(settled).and(self.remove_unused_drafts())
    }

    /// The files whose last save is safe in the state folder, but not in the project folder yet.
    pub fn unsaved(&self) -> Vec<PathBuf> {
        let stranded = self
            .drafts
            .open
            .values()
            .filter(|draft| draft.is_stranded)
            .filter_map(|draft| draft.path.as_ref());
        stranded.chain(&self.unpublished).cloned().collect()
    }

    /// The open files whose sync makes the last save of `path` survive a power cut.
    pub fn files_to_sync(&self, path: &Path) -> Vec<File> {
        let saved =
            [Some(path), path.parent()].into_iter().flatten().map(|path| self.folder.open_to_read(path));
        saved.chain([self.history.store.log_file()]).flatten().collect()
    }

    /// What `path` held after the given change.
    pub fn content_after(&mut self, path: &Path, change: u64) -> Result<Option<Content>> {
        match self.history.content_after(path, change)? {
            None if self.class(path) != Class::Plain => self.read_disk(path).map(Some),
            found => Ok(found),
        }
    }

    /// The files in a folder and below it, but for those in plain folders.
    pub fn files_below(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        let (mut files, mut folders) = (Vec::new(), vec![folder.to_path_buf()]);
        while let Some(folder) = folders.pop() {
            for name in if_present(self.folder.names_in(&folder))?.unwrap_or_default() {
                let path = folder.join(name);
                if !self.folder.metadata(&path)?.is_dir() {
                    files.push(path);
                } else if self.folder_class(&path) != Class::Plain {
                    folders.push(path);
                }
            }
        }
        Ok(files)
    }
}
