//! Where HEAD, the index and the working files differ, by git's own judgement. That covers sparse
//! checkouts, skip-worktree, assume-unchanged and `core.fileMode`.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::repository::Repository;
use super::tree::{path_of, records};
use crate::failure::Result;
use crate::system::git::Git;

#[derive(Clone, Copy, Default)]
pub struct Status {
    /// The index differs from HEAD.
    pub is_staged: bool,
    /// The working file differs from the index, which may lack it.
    pub is_unstaged: bool,
    /// The index lacks it.
    pub is_untracked: bool,
    /// It is a submodule, or another repository inside this one.
    pub is_repository: bool,
    /// That repository has uncommitted changes of its own.
    pub has_changes_inside: bool,
}

/// The paths in the room at which anything differs.
pub fn status(repository: &Repository) -> Result<BTreeMap<PathBuf, Status>> {
    status_of(
        repository.git(),
        &["--untracked-files=all", "--ignore-submodules=none"],
        &[repository.scope().into()],
    )
}

/// The same, for pathspecs as they count in the folder in which `git` stands.
pub fn status_of(git: &Git, options: &[&str], pathspecs: &[OsString]) -> Result<BTreeMap<PathBuf, Status>> {
    let words = ["status", "--porcelain=v2", "-z", "--no-renames"].iter().chain(options).chain(&["--"]);
    let mut arguments = Vec::from_iter(words.map(|word| word as &dyn AsRef<OsStr>));
    arguments.extend(pathspecs.iter().map(|pathspec| pathspec as &dyn AsRef<OsStr>));
    // Otherwise git would write the index, and a teammate's git might find it locked.
    let listing = git.with("GIT_OPTIONAL_LOCKS", "0").run(&arguments)?;
    let mut found: BTreeMap<PathBuf, Status> = BTreeMap::new();
    for (path, status) in records(&listing).filter_map(parse) {
        // After `git rm --cached`, a path is listed twice: as staged, and as untracked.
        let is_staged = status.is_staged || found.get(&path).is_some_and(|earlier| earlier.is_staged);
        found.insert(path, Status { is_staged, ..status });
    }
    Ok(found)
}

/// The ignored files and folders of the whole repository, without those that lie in another.
pub fn ignored(repository: &Repository) -> Result<Vec<PathBuf>> {
    let listing = repository.git().run(&[
        &"ls-files",
        &"-z",
        &"--others",
        &"--ignored",
        &"--exclude-standard",
        &"--directory",
    ])?;
    let mut paths =
        Vec::from_iter(records(&listing).map(|record| path_of(record.strip_suffix(b"/").unwrap_or(record))));
    paths.dedup_by(|path, folder| path.starts_with(folder));
    Ok(paths)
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
            let status = Status {
                is_unstaged: true,
                is_untracked: true,
                is_repository: folder.is_some(),
                ..Status::default()
            };
            Some((path_of(folder.unwrap_or(path)), status))
        }
        [_, &[in_index, in_file], &[kind, _, modified, untracked], .., path] => {
            let status = Status {
                is_staged: in_index != b'.',
                is_unstaged: in_file != b'.',
                is_untracked: false,
                is_repository: kind == b'S',
                has_changes_inside: modified != b'.' || untracked != b'.',
            };
            Some((path_of(path), status))
        }
        _ => None,
    }
}
