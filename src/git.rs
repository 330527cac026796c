//! Runs git's plumbing for the room, without the user's hooks, editor or signing key.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::failure::{Failure, Result};

const SETTINGS: [&str; 6] = [
    // The daemon has no umask, and must not leave objects that anybody can change.
    "core.sharedRepository=0644",
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "commit.gpgSign=false",
    "user.name=agentroom",
    "user.email=agentroom@localhost",
];
/// A hook or an alias that started this program has set these for its own repository.
const INHERITED: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];

/// A temporary folder that only the user can enter.
pub fn scratch_folder() -> Result<TempDir> {
    Ok(tempfile::Builder::new().prefix("agentroom-").permissions(Permissions::from_mode(0o700)).tempdir()?)
}

pub struct Git {
    folder: PathBuf,
    environment: Vec<(&'static str, OsString)>,
    _scratch: Option<TempDir>,
}

impl Git {
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.into(), environment: Vec::new(), _scratch: None }
    }

    pub fn with(mut self, variable: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.environment.push((variable, value.as_ref().into()));
        self
    }

    /// With an empty index, so that what anybody has staged is left alone.
    pub fn with_own_index(&self) -> Result<Self> {
        let scratch = scratch_folder()?;
        let (index, environment) = (scratch.path().join("index"), self.environment.clone());
        Ok(Self { folder: self.folder.clone(), environment, _scratch: Some(scratch) }
            .with("GIT_INDEX_FILE", index))
    }

    pub fn bytes(
        &self,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
        input: Option<File>,
    ) -> Result<Vec<u8>> {
        let mut command = Command::new("git");
        INHERITED.iter().for_each(|variable| _ = command.env_remove(variable));
        command.envs(self.environment.iter().cloned()).stdin(input.map_or(Stdio::null(), Stdio::from));
        // Not `current_dir`: the daemon must not enter its own mount between fork and exec.
        command.arg("-C").arg(&self.folder).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        let output = command
            .args(arguments)
            .output()
            .map_err(|error| Failure::new(format!("cannot run git: {error}"), "Install it."))?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr).trim().chars().take(1000).collect::<String>();
            return Err(Failure::internal(format!("git failed in {}: {said}", self.folder.display())));
        }
        Ok(output.stdout)
    }

    pub fn run(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments, None)?).trim_end().into())
    }

    /// For a command with `-z`.
    pub fn paths(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Vec<PathBuf>> {
        let output = self.bytes(arguments, None)?;
        let names = output.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
    }

    pub fn commit_named(&self, name: &str) -> Option<String> {
        self.run(["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
    }

    /// Git gives up when a file vanishes under it, as teammates' temporary files do.
    pub fn add_all(&self) -> Result<()> {
        let add = || self.run(["add", "--all"]).map(drop);
        (1..5).fold(add(), |result, _| result.or_else(|_| add()))
    }

    /// Writes the files of a tree into the work tree.
    pub fn check_out(&self, tree: &str) -> Result<()> {
        let git = self.with_own_index()?;
        git.run(["read-tree", "--no-sparse-checkout", tree])?;
        git.run(["checkout-index", "--all"]).map(drop)
    }

    /// A commit of the files as they are now. No branch moves, and nothing is staged.
    pub fn commit_files(&self, parent: &str, message: &str) -> Result<String> {
        let git = self.with_own_index()?;
        git.run(["read-tree", "HEAD"])?;
        git.add_all()?;
        git.run(["commit-tree", "-p", parent, "-m", message, &git.run(["write-tree"])?])
    }
}
