//! Refuses a save for which there is no room, while its writer can still hear of it.
//!
//! The save itself comes after `close()` has returned. Should that fail all the same, say for a
//! quota, the draft is kept and tried again.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;

use rustix::io::Errno;

use super::Workspace;
use crate::error::Result;
use crate::folder::Folder;
use crate::history::content::KEEP_LIMIT;

/// For the pages that a save changes in the stores, whatever its size.
const BOOKKEEPING: u64 = 1 << 20;
/// A version is in the store's log as well as the store, and a new file's also in its intent.
const COPIES: u64 = 3;

/// The disk of the state folder.
pub struct StateDisk {
    folder: File,
    holds_project: bool,
}

impl StateDisk {
    pub fn new(folder: File, project: &Folder) -> io::Result<Self> {
        Ok(Self { holds_project: folder.metadata()?.dev() == project.root().metadata()?.dev(), folder })
    }
}

impl Workspace {
    /// Fails unless a file of `len` bytes fits into the project folder and the history.
    pub(super) fn require_space(&self, len: u64) -> Result<()> {
        let StateDisk { folder, holds_project } = &self.state_disk;
        let history = BOOKKEEPING + COPIES * len.min(KEEP_LIMIT);
        if *holds_project {
            return require(folder, history.saturating_add(len));
        }
        require(folder, history)?;
        require(self.folder.root(), len)
    }
}

fn require(on_disk: &File, bytes: u64) -> Result<()> {
    let disk = rustix::fs::fstatvfs(on_disk)?;
    // A disk that does not count its blocks or inodes reports none.
    let lacks = |blocks: u64| disk.f_blocks > 0 && blocks.saturating_mul(disk.f_frsize) < bytes;
    let lacks_blocks = lacks(disk.f_bavail) && (lacks(disk.f_bfree) || !rustix::process::geteuid().is_root());
    let lacks_inodes = disk.f_files > 0 && disk.f_ffree == 0;
    if lacks_blocks || lacks_inodes { Err(Errno::NOSPC.into()) } else { Ok(()) }
}
