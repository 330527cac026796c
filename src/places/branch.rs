//! Which branch a project is on. It is asked at every request, so it reads git's file if it can.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use mountd::{Content, Filesystem};

use super::repository::git_for;
use crate::text::printable;

/// What `HEAD` names in a repository that keeps its references in a reftable.
const IN_A_REFTABLE: &str = ".invalid";

/// What git's `HEAD` points to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Checkout {
    Branch(String),
    Detached,
}

pub struct BranchReader {
    project: PathBuf,
    /// Of a worktree, or of a repository above the project. git is asked for it once.
    outer_head: OnceLock<Option<PathBuf>>,
}

impl BranchReader {
    pub fn new(project: &Path) -> Self {
        Self { project: project.into(), outer_head: OnceLock::new() }
    }

    /// `None` outside a repository.
    pub fn read(&self, files: &Filesystem) -> Option<Checkout> {
        let head = match files.content(".git/HEAD".as_ref()) {
            Ok(Content::Text(head)) => head,
            _ => std::fs::read(self.outer_head.get_or_init(|| self.find_head()).as_ref()?).ok()?,
        };
        Some(match String::from_utf8_lossy(&head).trim_end().strip_prefix("ref: refs/heads/") {
            Some(IN_A_REFTABLE) => self.ask_git()?,
            Some(branch) => Checkout::Branch(branch.into()),
            None => Checkout::Detached,
        })
    }

    fn find_head(&self) -> Option<PathBuf> {
        let folder = git_for(&self.project).line(&[&"rev-parse", &"--absolute-git-dir"], &[]).ok()?;
        Some(Path::new(&folder).join("HEAD"))
    }

    fn ask_git(&self) -> Option<Checkout> {
        let branch = git_for(&self.project).line(&[&"branch", &"--show-current"], &[]).ok()?;
        Some(if branch.is_empty() {
            Checkout::Detached
        } else {
            Checkout::Branch(branch.to_string_lossy().into())
        })
    }
}

impl Checkout {
    pub fn named(branch: Option<&str>) -> Self {
        branch.map_or(Self::Detached, |branch| Self::Branch(branch.into()))
    }

    pub fn branch(&self) -> Option<String> {
        if let Self::Branch(branch) = self { Some(branch.clone()) } else { None }
    }
}

impl fmt::Display for Checkout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Branch(branch) => write!(f, "branch {}", printable(branch)),
            Self::Detached => write!(f, "a detached HEAD"),
        }
    }
}
