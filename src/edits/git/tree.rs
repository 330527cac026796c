//! What a commit or an index holds.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub type Tree = BTreeMap<PathBuf, Entry>;
/// For each path, its new entry or none.
pub type Changes = BTreeMap<PathBuf, Option<Entry>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub mode: Mode,
    pub id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Ordinary = 0o100_644,
    Executable = 0o100_755,
    Link = 0o120_000,
    Submodule = 0o160_000,
}

impl Mode {
    pub fn parse(octal: &str) -> Self {
        match octal {
            "100755" => Self::Executable,
            "120000" => Self::Link,
            "160000" => Self::Submodule,
            _ => Self::Ordinary,
        }
    }

    pub fn is_file(self) -> bool {
        matches!(self, Self::Ordinary | Self::Executable)
    }

    /// This mode, with the change from `old` to `new` if there is one.
    pub fn with_change(self, old: Self, new: Self) -> Self {
        if old == new { self } else { new }
    }
}

/// The paths at which two trees differ.
pub fn differing<'a>(old: &'a Tree, new: &'a Tree) -> BTreeSet<&'a Path> {
    let changed = old.iter().filter(|&(path, entry)| new.get(path) != Some(entry)).map(|(path, _)| path);
    let added = new.keys().filter(|path| !old.contains_key(*path));
    changed.chain(added).map(PathBuf::as_path).collect()
}

/// The records that git prints with `-z`.
pub fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

/// A record of three words, a tab and a path, as `ls-tree` and `ls-files --stage` print.
pub fn words_and_path(record: &[u8]) -> Option<([&str; 3], PathBuf)> {
    let tab = record.iter().position(|&byte| byte == b'\t')?;
    let words: Vec<&str> = str::from_utf8(&record[..tab]).ok()?.split(' ').collect();
    Some((words.try_into().ok()?, path_of(&record[tab + 1..])))
}

pub fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// Paths as git reads them with `-z`.
pub fn listing<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect()
}
