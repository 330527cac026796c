//! What opening, writing, closing, deleting and renaming mean for the project folder and its
//! history. It knows nothing of FUSE. All paths are relative to the project folder.

mod agents;
mod arrival;
mod chores;
mod close;
mod disk;
mod displaced;
mod draft;
mod draft_files;
mod drafts;
mod intent;
mod modes;
mod names;
mod publish;
mod read;
mod recover;
mod rehearse;
mod resolve;
mod sequence;
mod settle;
mod sharing;
mod space;
mod sync;
#[cfg(test)]
mod tests;
mod write;

use std::collections::{BTreeSet, VecDeque};
use std::fs::File;
use std::path::{Path, PathBuf};

use crossbeam_channel::Sender;
use foldhash::HashMap;

use self::displaced::Displaced;
pub use self::draft::{DraftId, Plan};
use self::draft_files::DraftFiles;
use self::drafts::Drafts;
use self::rehearse::Deferred;
use self::sequence::Sequence;
use self::sharing::Sharing;
pub use self::sharing::{Backlog, Batch, Filling, Look, Parcel, Position, Stop, Update};
use self::space::StateDisk;
use crate::agent::AgentId;
use crate::change::Notice;
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::{Folder, if_present};
use crate::history::content::Content;
use crate::history::{History, Store, Tracked};
use crate::host::SharedHost;
use crate::merge::Document;
use crate::merge::grammar::Grammar;
use crate::numbers::{ChangeNumber, Revision};
pub use crate::rules::Class;
use crate::rules::Rules;

pub const DATABASE: &str = "files.db";

pub struct Workspace {
    host: SharedHost,
    folder: Folder,
    history: History,
    state_disk: StateDisk,
    rules: Rules,
    drafts: Drafts,
    draft_files: DraftFiles,
    sequences: HashMap<PathBuf, Sequence>,
    deferred: Deferred,
    /// Files whose latest version could not be put in the project folder yet.
    unpublished: BTreeSet<PathBuf>,
    /// Files that may have changed behind the mount.
    suspects: BTreeSet<PathBuf>,
    /// Oldest first.
    displaced: VecDeque<Displaced>,
    /// The files that a program has synced lately, and when.
    synced: HashMap<PathBuf, Moment>,
    /// Files that got new content in the project folder since `take_replaced`.
    replaced: Vec<PathBuf>,
    /// A file without a history that was born after this was not made through the mount.
    accounted_for: Moment,
    /// How many histories a mere glance has begun since the last chores.
    begun_by_glances: usize,
    last_chores: Moment,
    paused: BTreeSet<AgentId>,
    sharing: Sharing,
}

impl Workspace {
    /// Opens the project folder `root`, and finishes whatever a crash left undone.
    pub fn open(root: File, state: &Path, notices: Sender<Notice>, host: SharedHost) -> Result<Self> {
        let folder = Folder::new(root, host.clone());
        let mut workspace = Self {
            draft_files: DraftFiles::new(state.join("drafts"), host.clone())?,
            state_disk: StateDisk::new(File::open(state)?, &folder)?,
            rules: Rules::new(&folder)?,
            folder,
            history: History::open(&state.join(DATABASE), notices, host.clone())?,
            drafts: Drafts::default(),
            sequences: HashMap::default(),
            deferred: Deferred::default(),
            unpublished: BTreeSet::new(),
            suspects: BTreeSet::new(),
            displaced: VecDeque::new(),
            synced: HashMap::default(),
            replaced: Vec::new(),
            accounted_for: host.now(),
            begun_by_glances: 0,
            last_chores: host.now(),
            paused: BTreeSet::new(),
            sharing: Sharing::default(),
            host,
        };
        workspace.recover()?;
        Ok(workspace)
    }

    pub fn now(&self) -> Moment {
        self.host.now()
    }

    pub fn grammar(&self, file: &Path) -> Option<Box<dyn Grammar>> {
        self.host.grammar(file)
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// For reading only.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// For reading only.
    pub fn store(&self) -> &Store {
        self.history.store()
    }

    pub fn class(&mut self, file: &Path) -> Class {
        self.rules.file_class(&self.folder, file, self.host.now())
    }

    pub fn folder_class(&mut self, folder: &Path) -> Class {
        self.rules.folder_class(&self.folder, folder, self.host.now())
    }

    /// To be called before the project is mounted there.
    pub fn add_mountpoint(&mut self, mountpoint: &Path) -> Result<()> {
        Ok(self.rules.add_mountpoint(mountpoint)?)
    }

    /// To be called for any path that changed, since it may hold rules.
    pub fn note_changed(&mut self, path: &Path) {
        self.rules.note_changed(path);
        if Rules::is_rule_file(path) {
            self.accounted_for = self.host.now();
            // What git ignores there may have changed, and so what travels to other machines.
            self.note_stranger(path.parent().unwrap_or(path));
        }
    }

    pub fn take_replaced(&mut self) -> Vec<PathBuf> {
        std::mem::take(&mut self.replaced)
    }

    /// What `path` held after the given change.
    pub fn content_after(&mut self, path: &Path, change: ChangeNumber) -> Result<Option<Content>> {
        match self.history.content_after(path, change)? {
            None if self.class(path) != Class::Plain => self.read_disk(path).map(Some),
            found => Ok(found),
        }
    }

    /// The files in a folder and below it, but for those in plain folders.
    pub fn files_below(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        let mut folders = vec![folder.to_path_buf()];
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

    /// Drops the versions of a file before `first`, and returns how many.
    pub fn forget_before(&mut self, file: &Tracked, first: Revision) -> Result<usize> {
        self.pin_displaced(file.id)?;
        self.history.forget_before(file, first)
    }

    /// The document of the file at `path`.
    pub fn document(&mut self, path: &Path) -> Result<&mut Document> {
        let file = self.store().file_at(path)?.ok_or(rustix::io::Errno::NOENT)?;
        self.history.document(&file)
    }
}
