//! Moves HEAD and the index together, under the lock that git itself takes.
//!
//! The next index is written beside the present one. The lock file then names the tree for which it is
//! meant, HEAD moves, and the index is renamed into place. Whoever finds such a lock after a crash can so
//! tell whether to finish that or to drop it.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::index::Index;
use super::repository::Repository;
use crate::failure::{Failure, Result};
use crate::system::interrupt;

/// How a lock file of ours starts. git's own hold an index, or nothing.
const SIGNATURE: &str = "agentroom\n";
const POLL: Duration = Duration::from_millis(25);
/// Most locks are gone before anybody would wonder.
const SILENT_WAIT: Duration = Duration::from_secs(2);

/// While this lasts, no other `commit` or `pull` works on the repository. It ends with its process.
pub struct Turn<'a> {
    repository: &'a Repository,
    patience: Duration,
    index: PathBuf,
    _folder: File,
}

pub struct IndexLock<'a> {
    turn: &'a Turn<'a>,
    file: File,
}

impl<'a> Turn<'a> {
    /// From here on, Ctrl-C ends the command only where that leaves no lock behind.
    pub fn take(repository: &'a Repository, patience: Duration) -> Result<Self> {
        interrupt::catch()?;
        let folder = File::open(repository.git_folder())?;
        let holder = "another `agentroom commit` or `agentroom pull`";
        wait(holder, patience, "Try again when it has ended", || match folder.try_lock() {
            Ok(()) => Ok(Some(())),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        })?;
        let turn = Self { repository, patience, index: repository.git_path("index")?, _folder: folder };
        turn.release_own_lock()?;
        Ok(turn)
    }

    pub fn lock_index(&self) -> Result<IndexLock<'_>> {
        let path = self.lock_path();
        let holder = format!("the git that holds {}", path.display());
        let file =
            wait(&holder, self.patience, "If no git runs, delete that file", || {
                match File::create_new(&path) {
                    Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(None),
                    created => created.map(Some),
                }
            })?;
        if let Err(error) = (&file).write_all(SIGNATURE.as_bytes()) {
            fs::remove_file(&path)?;
            return Err(Failure::cannot_write(&path, error));
        }
        Ok(IndexLock { turn: self, file })
    }

    fn lock_path(&self) -> PathBuf {
        self.index.with_added_extension("lock")
    }

    fn next_index_path(&self) -> PathBuf {
        self.index.with_added_extension("agentroom")
    }

    /// As it is our turn, a lock with our signature is this command's or that of one which was killed.
    fn release_own_lock(&self) -> Result<()> {
        let lock = fs::read_to_string(self.lock_path()).unwrap_or_default();
        let Some(tree) = lock.strip_prefix(SIGNATURE) else { return Ok(()) };
        let next = self.next_index_path();
        if !tree.is_empty()
            && next.exists()
            && self.repository.tree_id(self.repository.head().as_deref())? == tree
        {
            fs::rename(&next, &self.index)?;
        }
        remove_if_present(&next)?;
        remove_if_present(&next.with_added_extension("lock"))?;
        Ok(fs::remove_file(self.lock_path())?)
    }
}

impl IndexLock<'_> {
    /// A copy of the index, which takes its place if HEAD moves.
    pub fn next_index(&self) -> Result<Index> {
        Index::copy_to(self.turn.repository, &self.turn.next_index_path())
    }

    /// Has `move_head` bring HEAD to a commit of `tree`. If that returns true, the next index takes over.
    pub fn advance(mut self, tree: &str, move_head: impl FnOnce() -> Result<bool>) -> Result<bool> {
        self.file.write_all(tree.as_bytes())?;
        let has_moved = move_head()?;
        if has_moved {
            fs::rename(self.turn.next_index_path(), &self.turn.index)?;
        }
        Ok(has_moved)
    }
}

impl Drop for IndexLock<'_> {
    fn drop(&mut self) {
        // What fails here is done by the next command to take its turn.
        let _ = self.turn.release_own_lock();
    }
}

/// Repeats `attempt` until it gives something.
fn wait<T>(
    holder: &str,
    patience: Duration,
    fix: &str,
    mut attempt: impl FnMut() -> io::Result<Option<T>>,
) -> Result<T> {
    let began = Instant::now();
    let mut has_told = false;
    loop {
        interrupt::check()?;
        if let Some(got) = attempt()? {
            return Ok(got);
        }
        if began.elapsed() >= patience {
            return Err(Failure::new(
                format!(
                    "gave up after {} s of waiting for {holder}, and changed nothing",
                    patience.as_secs()
                ),
                format!("{fix}, or allow more time with --wait SECONDS."),
            ));
        }
        if !has_told && began.elapsed() >= SILENT_WAIT {
            eprintln!("agentroom: waiting for {}", crate::text::printable(holder));
            has_told = true;
        }
        std::thread::sleep(POLL);
    }
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}
