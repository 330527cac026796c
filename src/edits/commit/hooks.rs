//! Runs the repository's hooks in a checkout of the tree that is being committed.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::edits::git::checkout::{Checkout, Head};
use crate::edits::git::repository::Repository;
use crate::edits::git::status::ignored;
use crate::edits::git::tree::listing;
use crate::failure::{Failure, Result};
use crate::system::git::Git;
use crate::system::interrupt;

pub struct Hooks {
    checkout: Checkout,
    /// With the environment that `git commit` gives a hook.
    git: Git,
    folder: PathBuf,
    /// The ignored files and folders that are links to the real ones.
    lent: Vec<PathBuf>,
}

impl Hooks {
    pub fn prepare(repository: &Repository, head: &Head, tree: &str, author: Option<&str>) -> Result<Self> {
        let checkout = Checkout::new(repository, head)?;
        checkout.fill(tree)?;
        let lent = lend_ignored(repository, checkout.top())?;
        let mut folder =
            checkout.top().join(checkout.git().line(&[&"rev-parse", &"--git-path", &"hooks"], &[])?);
        // `core.hooksPath` may name a folder that is not committed.
        if !folder.exists() {
            folder = repository.git_path("hooks")?;
        }
        let mut git = checkout.git().with("GIT_LITERAL_PATHSPECS", "0").with("GIT_EDITOR", ":");
        if let Some(author) = author {
            git = git.with("GIT_AUTHOR_NAME", author);
        }
        Ok(Self { checkout, git, folder, lent })
    }

    /// Runs `pre-commit`, and returns the tree as that leaves it staged.
    pub fn check_tree(&self) -> Result<String> {
        self.run("pre-commit", &[])?;
        // A pattern such as `node_modules/` does not match a link, so `git add -A` in a hook stages it.
        let lent = listing(self.lent.iter().map(PathBuf::as_path));
        self.git.exchange(&[&"update-index", &"--force-remove", &"-z", &"--stdin"], &lent, &[0])?;
        Ok(self.git.line(&[&"write-tree", &"--missing-ok"], &[])?.display().to_string())
    }

    /// Runs the hooks that see the message, and returns it as they leave it.
    pub fn check_message(&self, message: &[u8]) -> Result<Vec<u8>> {
        let file = self.checkout.git_folder().join("COMMIT_EDITMSG");
        fs::write(&file, message)?;
        self.run("prepare-commit-msg", &[file.as_os_str(), "message".as_ref()])?;
        self.run("commit-msg", &[file.as_os_str()])?;
        Ok(fs::read(file)?)
    }

    /// Runs `post-commit`, which can no longer stop anything.
    pub fn announce(&self, head: &Head) {
        let _ = self.checkout.set_head(head).and_then(|()| self.run("post-commit", &[]));
    }

    fn run(&self, hook: &str, arguments: &[&OsStr]) -> Result<()> {
        let setting = OsString::from_iter(["core.hooksPath=".as_ref(), self.folder.as_os_str()]);
        let mut command =
            self.git.command(&[&"-c", &setting, &"hook", &"run", &"--ignore-missing", &hook, &"--"]);
        let status = command.args(arguments).stdin(Stdio::null()).status()?;
        interrupt::check()?;
        if status.success() {
            return Ok(());
        }
        Err(Failure::new(
            format!("the {hook} hook failed, so nothing was committed"),
            "Mend what it says above. It saw the commit's files, without the teammates' uncommitted work.",
        ))
    }
}

/// Hooks need what is installed, such as `node_modules`. Returns the links that were made.
fn lend_ignored(repository: &Repository, top: &Path) -> Result<Vec<PathBuf>> {
    let mut lent = ignored(repository)?;
    // Neither a name that the commit has, nor one in a folder that it lacks, gets a link.
    lent.retain(|path| symlink(repository.on_disk(path), top.join(path)).is_ok());
    Ok(lent)
}
