//! What a daemon can do with the filesystem.

use std::fs::{DirBuilder, File, TryLockError};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use parking_lot::{Mutex, MutexGuard};
use rustix::io::Errno;

use crate::agent::AgentName;
use crate::change::{Change, Notice, StepUnderWay};
use crate::error::{Error, Result};
use crate::fs::Fs;
use crate::history::content::Content;
use crate::history::{MIGRATIONS, Presence};
use crate::host::{SharedHost, System};
use crate::identity::{GitGuard, ProcessId};
use crate::knowledge::{Conversation, ToolStep, ToolUse};
use crate::merge::grammar::Grammars;
use crate::mount::MountOptions;
use crate::numbers::ChangeNumber;
use crate::workspace::{DATABASE, Workspace};

/// How long writers get to close their files when the mount ends.
pub(crate) const GRACE: Duration = Duration::from_secs(2);
/// How long a daemon that is ending gets to let go of its folders.
const HANDOVER: Duration = Duration::from_millis(500);
/// Even when asked to settle, a running process gets this long for the next step of its save.
const STEP: Duration = Duration::from_millis(50);
/// How often each of these waits looks whether it is over.
const POLL: Duration = Duration::from_millis(10);

/// A project folder with its history. Clones are handles to the same one.
#[derive(Clone)]
pub struct Filesystem {
    fs: Arc<Mutex<Fs>>,
    _state_lock: Arc<File>,
}

/// The replicas of one file.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Replicas {
    /// How many agents' replicas are in memory.
    pub count: usize,
    /// Whether, after an exchange, each of them and the project folder hold the shared text.
    pub converged: bool,
}

fn lock(folder: &Path) -> Result<File> {
    let file = File::open(folder)?;
    let deadline = Instant::now() + HANDOVER;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(POLL),
            Err(TryLockError::WouldBlock) => return Err(Error::InUse(folder.into())),
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
    }
}

impl Filesystem {
    /// Opens `project` with its history in the folder `state`, and finishes whatever a crash left
    /// undone. Only one process at a time can have either open.
    pub fn open(project: &Path, state: &Path, notices: Sender<Notice>) -> Result<Self> {
        Self::open_on(System::shared(), project, state, notices)
    }

    /// Like [`open`](Self::open), and has `grammars` check every merge before anybody can read it.
    #[doc(hidden)]
    pub fn open_checked(
        project: &Path,
        state: &Path,
        notices: Sender<Notice>,
        grammars: impl Grammars + 'static,
    ) -> Result<Self> {
        Self::open_on(System::with_grammars(Box::new(grammars)), project, state, notices)
    }

    pub(crate) fn open_on(
        host: SharedHost,
        project: &Path,
        state: &Path,
        notices: Sender<Notice>,
    ) -> Result<Self> {
        let root = lock(project)?;
        DirBuilder::new().recursive(true).mode(0o700).create(state)?;
        let state_lock = lock(state)?;
        let fs = Fs::new(Workspace::open(root, state, notices, host)?)?;
        Ok(Self { fs: Arc::new(Mutex::new(fs)), _state_lock: Arc::new(state_lock) })
    }

    /// Fails if the history in the folder `state` is damaged or too new. It may be in use.
    pub fn check_store(state: &Path) -> Result<()> {
        crate::check_database(&state.join(DATABASE), &MIGRATIONS)
    }

    /// Serves the project at `mountpoint`, which may be the project folder itself, and calls
    /// `on_end` once the kernel has let go of it.
    ///
    /// This clears the umask of the process, and raises its limit of open files.
    pub fn mount(
        &self,
        mountpoint: &Path,
        options: MountOptions,
        on_end: impl FnOnce() + Send + 'static,
    ) -> Result<()> {
        crate::mount::mount(&self.fs, mountpoint, options, on_end)
    }

    /// Removes the mount, even if processes still stand in it.
    pub fn unmount(&self, mountpoint: &Path) -> Result<()> {
        self.fs.lock().prepare_unmount();
        Ok(crate::platform::unmount(mountpoint)?)
    }

    /// Saves what is still open for writing. Every later request fails.
    pub fn close(&self) -> Result<()> {
        let deadline = Instant::now() + GRACE;
        while self.with(|workspace| workspace.is_being_written()) && Instant::now() < deadline {
            std::thread::sleep(POLL);
        }
        self.fs.lock().close()
    }

    /// Stops waiting for the further steps of any save, so that all saves so far have been sent
    /// as notices.
    pub fn settle(&self) -> Result<()> {
        let asked = self.with(|workspace| workspace.now());
        while self.with(|workspace| workspace.is_between_steps(workspace.now().minus(STEP)..asked)) {
            std::thread::sleep(POLL);
        }
        self.with(|workspace| workspace.settle_until(asked))
    }

    /// What is on disk, and will be a change within a second unless it is part of a save.
    #[doc(hidden)]
    pub fn steps_under_way(&self) -> Vec<StepUnderWay> {
        self.with(|workspace| workspace.steps_under_way(workspace.now().minus(STEP)))
    }

    pub(crate) fn with<T>(&self, work: impl FnOnce(&mut Workspace) -> T) -> T {
        self.fs.lock().with_workspace(work)
    }

    pub(crate) fn shared(&self) -> &Arc<Mutex<Fs>> {
        &self.fs
    }

    pub(crate) fn fs(&self) -> MutexGuard<'_, Fs> {
        self.fs.lock()
    }

    /// Has `guard` decide on the git commands of agents. One that it refuses gets `EPERM` for every change.
    #[doc(hidden)]
    pub fn set_git_guard(&self, guard: Arc<dyn GitGuard>) {
        self.fs().set_git_guard(guard);
    }

    /// For each folder, a number that differs from the last one once something in it was changed through the mount.
    #[doc(hidden)]
    pub fn stirrings(&self, folders: Vec<PathBuf>) -> Vec<u64> {
        self.fs().stirrings(folders)
    }

    /// Takes what a hook of `agent`'s CLI says about a tool call.
    pub fn take_steps(&self, agent: &AgentName, steps: &[ToolStep<impl AsRef<Path>>]) -> Result<()> {
        self.take_steps_of(agent, &ToolUse::default(), steps).map(drop)
    }

    /// Whether `agent` has looked at the file or saved it within the given time.
    pub fn is_working_on(&self, agent: &AgentName, path: &Path, within: Duration) -> Result<bool> {
        self.is_working_on_in(agent, &Conversation::MAIN, path, within)
    }

    /// The agent for which a process works.
    pub fn agent_of(&self, pid: u32) -> Result<AgentName> {
        self.agent_in_session(pid, None)
    }

    /// Makes a process and all its descendants the agent `name`, until it ends.
    pub fn register(&self, pid: u32, name: &AgentName) -> Result<()> {
        self.launch(pid, |_| name.clone()).map(drop)
    }

    /// Like [`register`](Self::register), as the first of `stem-1`, `stem-2` and so on that is not running.
    pub fn register_numbered(&self, pid: u32, stem: &AgentName) -> Result<AgentName> {
        self.launch(pid, |workspace| workspace.roster().free_name(stem))
    }

    fn launch(&self, pid: u32, choose_name: impl FnOnce(&mut Workspace) -> AgentName) -> Result<AgentName> {
        let process = ProcessId::of(pid).ok_or(Errno::SRCH)?;
        let mut fs = self.fs.lock();
        let name = fs.with_workspace(choose_name);
        fs.launch(&name, process, Duration::ZERO)?;
        Ok(name)
    }

    /// Ends a registration ahead of its process.
    pub fn unregister(&self, pid: u32) -> Result<()> {
        let process = ProcessId::of(pid).ok_or(Errno::SRCH)?;
        self.fs.lock().end_launch(process)
    }

    /// All agents that have ever been in this room.
    pub fn agents(&self) -> Vec<Presence> {
        self.with(|workspace| workspace.history().presences())
    }

    /// The changes from the given number on.
    pub fn changes_from(&self, number: u64) -> Result<Vec<Change>> {
        self.with(|workspace| workspace.store().changes_from(ChangeNumber::new(number)))
    }

    /// What `path` held after the change with the given number. `None` for a path that passes
    /// straight through and so has no history.
    pub fn content_after(&self, path: &Path, change: u64) -> Result<Option<Content>> {
        self.with(|workspace| workspace.content_after(path, ChangeNumber::new(change)))
    }

    /// What `path` holds now.
    pub fn content(&self, path: &Path) -> Result<Content> {
        self.with(|workspace| workspace.read_disk(path))
    }

    /// How many bytes the history takes.
    pub fn history_size(&self) -> Result<u64> {
        self.with(|workspace| workspace.store().size())
    }

    /// The files whose last save is kept in the state folder because it could not be completed.
    pub fn unsaved(&self) -> Vec<PathBuf> {
        self.with(|workspace| workspace.unsaved())
    }

    /// Gives a copy of each agent's replica of `path` the others' logged updates, and compares them.
    pub fn replicas(&self, path: &Path) -> Result<Replicas> {
        self.with(|workspace| {
            let on_disk = workspace.read_disk(path)?;
            let document = workspace.document(path)?;
            let converged = document.replicas_converge()? && document.head().text.bytes() == on_disk.text();
            Ok(Replicas { count: document.replicas(), converged })
        })
    }
}
