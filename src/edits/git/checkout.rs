//! A working tree of its own in a temporary folder, with the repository's objects, refs and settings.
//!
//! It is laid out as a linked worktree but not listed as one, so nothing is left to prune after a kill.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::repository::Repository;
use crate::failure::Result;
use crate::system::git::Git;
use crate::system::scratch::scratch;

/// What a checkout's HEAD is.
pub enum Head {
    Ref(String),
    Detached(String),
}

pub struct Checkout {
    git: Git,
    top: PathBuf,
    git_folder: PathBuf,
    _folder: TempDir,
}

impl Checkout {
    /// With HEAD as given, and no files yet.
    pub fn new(repository: &Repository, head: &Head) -> Result<Self> {
        Self::within(scratch()?, repository, head)
    }

    pub fn within(folder: TempDir, repository: &Repository, head: &Head) -> Result<Self> {
        // Some tools take a project's name from its folder.
        let top = folder.path().join("files").join(repository.top().file_name().unwrap_or_default());
        let git_folder = folder.path().join("git");
        fs::create_dir_all(&top)?;
        fs::create_dir_all(git_folder.join("info"))?;
        fs::create_dir(git_folder.join("reftable"))?;

        fs::write(git_folder.join("commondir"), repository.common_folder().as_os_str().as_bytes())?;
        fs::write(git_folder.join("HEAD"), "ref: refs/heads/.invalid\n")?;
        fs::write(top.join(".git"), [b"gitdir: ", git_folder.as_os_str().as_bytes()].concat())?;
        for name in ["config.worktree", "info/sparse-checkout"] {
            if let Ok(settings) = fs::read(repository.git_folder().join(name)) {
                fs::write(git_folder.join(name), settings)?;
            }
        }

        // With these set, no `core.worktree` and nothing in our own environment leads git to the real files.
        let git = Git::at(&top)
            .with("GIT_DIR", &git_folder)
            .with("GIT_WORK_TREE", &top)
            .with("GIT_INDEX_FILE", git_folder.join("index"));
        let checkout = Self { git, top, git_folder, _folder: folder };
        checkout.set_head(head)?;
        Ok(checkout)
    }

    /// `folder` is another path to the repository's objects.
    pub fn with_objects_at(self, folder: &Path) -> Self {
        Self { git: self.git.with("GIT_OBJECT_DIRECTORY", folder), ..self }
    }

    pub fn git(&self) -> &Git {
        &self.git
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    pub fn git_folder(&self) -> &Path {
        &self.git_folder
    }

    pub fn set_head(&self, head: &Head) -> Result<()> {
        match head {
            Head::Ref(name) => self.git.run(&[&"symbolic-ref", &"HEAD", name])?,
            Head::Detached(commit) => {
                // git does not detach a HEAD that names no valid ref.
                self.git.run(&[&"symbolic-ref", &"HEAD", &"refs/worktree/unborn"])?;
                self.git.run(&[&"update-ref", &"--no-deref", &"HEAD", commit])?
            }
        };
        Ok(())
    }

    /// Gives the index and the files what a commit or tree holds.
    pub fn fill(&self, tree: &str) -> Result<()> {
        let in_parallel = "checkout.workers=0";
        self.git
            .run(&[&"-c", &in_parallel, &"read-tree", &"-u", &"--reset", &"--no-recurse-submodules", &tree])
            .map(drop)
    }
}
