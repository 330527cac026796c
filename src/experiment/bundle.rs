//! The tasks and starters that are part of this program.

use std::path::{Path, PathBuf};

use super::tree::{Entry, Tree};

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/bundle.rs"));

/// The files of the tasks, such as `tasks/30-fintech-ledger.json`.
pub fn tasks() -> impl Iterator<Item = &'static str> {
    let is_task = |path: &&str| path.ends_with(".json") && Path::new(path).parent() == Some("tasks".as_ref());
    FILES.iter().map(|&(path, _)| path).filter(is_task)
}

/// The task that has this path or name. A path to anywhere else is the user's own, and may be mistyped.
pub fn task(given: &Path) -> Option<&'static Path> {
    let given = given.strip_prefix(".").unwrap_or(given);
    let wanted = Path::new("tasks").join(given.strip_prefix("tasks").unwrap_or(given));
    tasks().map(Path::new).find(|path| *path == wanted || path.with_extension("") == wanted)
}

pub fn tree() -> Tree {
    FILES.iter().map(|&(path, bytes)| (PathBuf::from(path), Entry::plain(bytes))).collect()
}
