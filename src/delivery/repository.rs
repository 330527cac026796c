//! The git plumbing behind revisions and worktrees. It needs no hook, identity or key of the user's.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::failure::Result;
use crate::places::repository::git_for;
use crate::system::git::Git;
use crate::system::scratch::scratch;

/// The daemon has no umask, so `sharedRepository` keeps others from changing what it writes.
const SETTINGS: &str = "'core.hooksPath=/dev/null' 'core.fsmonitor=false' 'commit.gpgSign=false' \
    'core.sharedRepository=0644' 'user.name=agentroom' 'user.email=agentroom@localhost'";

/// Git gives up when a file vanishes under it, as teammates' temporary files do.
pub(super) fn patiently<T>(read_files: impl Fn() -> Result<T>) -> Result<T> {
    const ATTEMPTS: usize = 5;
    for _ in 1..ATTEMPTS {
        if let Ok(found) = read_files() {
            return Ok(found);
        }
    }
    read_files()
}

pub struct Repository {
    git: Git,
    _index: Option<TempDir>,
}

impl Repository {
    /// The one in which `folder` lies.
    pub fn at(folder: &Path) -> Self {
        Self { git: git_for(folder).with("GIT_CONFIG_PARAMETERS", SETTINGS), _index: None }
    }

    /// The objects in `store` with the files in `folder`, and an empty index.
    pub fn detached(store: &Path, folder: &Path) -> Result<Self> {
        let git = Git::at(folder).with("GIT_CONFIG_PARAMETERS", SETTINGS);
        Self::with_own_index(&git.with("GIT_DIR", store).with("GIT_WORK_TREE", folder))
    }

    fn with_own_index(git: &Git) -> Result<Self> {
        let scratch = scratch()?;
        Ok(Self { git: git.with("GIT_INDEX_FILE", scratch.path().join("index")), _index: Some(scratch) })
    }

    pub fn git(&self) -> &Git {
        &self.git
    }

    /// For a command that prints an object's name, or nothing.
    pub fn run(&self, arguments: &[&dyn AsRef<OsStr>]) -> Result<String> {
        Ok(self.git.line(arguments, &[])?.to_string_lossy().into())
    }

    /// For a command with `-z`.
    pub fn paths(&self, arguments: &[&dyn AsRef<OsStr>]) -> Result<Vec<PathBuf>> {
        let output = self.git.run(arguments)?;
        let names = output.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
    }

    pub fn commit_named(&self, name: &str) -> Option<String> {
        self.run(&[&"rev-parse", &"--verify", &"--quiet", &"--end-of-options", &format!("{name}^{{commit}}")])
            .ok()
    }

    pub fn check_out(&self, tree: &str) -> Result<()> {
        self.run(&[&"read-tree", &"--no-sparse-checkout", &tree])?;
        self.run(&[&"checkout-index", &"--all"]).map(drop)
    }

    /// A commit of the files as they are now. No branch moves, and nothing is staged.
    pub fn commit_files(&self, parent: &str, message: &str) -> Result<String> {
        let staging = Self::with_own_index(&self.git)?;
        staging.run(&[&"read-tree", &"HEAD"])?;
        patiently(|| staging.run(&[&"add", &"--all"]))?;
        self.run(&[&"commit-tree", &"-p", &parent, &"-m", &message, &staging.run(&[&"write-tree"])?])
    }
}
