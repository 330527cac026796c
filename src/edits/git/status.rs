//! Where HEAD, the index and the working files differ, by git's own judgement. That covers sparse
//! checkouts, skip-worktree, assume-unchanged and `core.fileMode`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::repository::Repository;
use super::tree::{path_of, records};
use crate::failure::Result;

#[derive(Clone, Copy, Default)]
pub struct Status {
    /// The index differs from HEAD.
    pub is_staged: bool,
    /// The working file differs from the index, which may lack it.
    pub is_unstaged: bool,
    /// It is a submodule, or another repository inside this one.
    pub is_repository: bool,
    /// That repository has uncommitted changes of its own.
    pub has_changes_inside: bool,
}

/// The paths in the room at which anything differs.
pub fn status(repository: &Repository) -> Result<BTreeMap<PathBuf, Status>> {
    // Otherwise git would write the index, and a teammate's git might find it locked.
    let git = repository.git().with("GIT_OPTIONAL_LOCKS", "0");
    let listing = git.run(&[
        &"status",
        &"--porcelain=v2",
        &"-z",
        &"--untracked-files=all",
        &"--no-renames",
        &"--ignore-submodules=none",
        &"--",
        &repository.scope(),
    ])?;
    let mut found: BTreeMap<PathBuf, Status> = BTreeMap::new();
    for (path, status) in records(&listing).filter_map(parse) {
        // After `git rm --cached`, a path is listed twice: as staged, and as untracked.
        let is_staged = status.is_staged || found.get(&path).is_some_and(|earlier| earlier.is_staged);
        found.insert(path, Status { is_staged, ..status });
    }
    Ok(found)
}

fn parse(record: &[u8]) -> Option<(PathBuf, Status)> {
    let field_count = match record.first()? {
        b'1' => 9,
        b'u' => 11,
        b'?' => 2,
        _ => return None,
    };
    let fields: Vec<&[u8]> = record.splitn(field_count, |&byte| byte == b' ').collect();
    match fields[..] {
        [_, path] => {
            let folder = path.strip_suffix(b"/");
            let status = Status { is_unstaged: true, is_repository: folder.is_some(), ..Status::default() };
            Some((path_of(folder.unwrap_or(path)), status))
        }
        [_, &[in_index, in_file], &[kind, _, modified, untracked], .., path] => {
            let status = Status {
                is_staged: in_index != b'.',
                is_unstaged: in_file != b'.',
                is_repository: kind == b'S',
                has_changes_inside: modified != b'.' || untracked != b'.',
            };
            Some((path_of(path), status))
        }
        _ => None,
    }
}
