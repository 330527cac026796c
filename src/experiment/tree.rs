//! A project's files, in memory.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::ops::Bound;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Result};

/// A tree is held in memory, several times over.
const LARGEST_FILE: u64 = 64 << 20;
/// Left out even if an agent has taken them from `.gitignore`.
const NEVER_KEPT: [&str; 2] = [".git", "node_modules"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Entry {
    File { bytes: Vec<u8>, is_executable: bool },
    Link(PathBuf),
}

/// No path in it lies below another, so writing it never follows one of its links.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tree(BTreeMap<PathBuf, Entry>);

/// A path at which two trees differ.
#[derive(Clone, Copy)]
pub struct Difference<'a> {
    pub path: &'a Path,
    pub before: Option<&'a Entry>,
    pub after: Option<&'a Entry>,
}

impl Entry {
    pub fn plain(bytes: impl Into<Vec<u8>>) -> Self {
        Self::File { bytes: bytes.into(), is_executable: false }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::File { bytes, .. } => bytes,
            Self::Link(target) => target.as_os_str().as_encoded_bytes(),
        }
    }

    /// `None` for a link or a binary file.
    pub fn text(&self) -> Option<&str> {
        let Self::File { bytes, .. } = self else { return None };
        str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
    }

    fn read(path: &Path) -> io::Result<Option<Self>> {
        let metadata = path.symlink_metadata()?;
        Ok(if metadata.is_symlink() {
            Some(Self::Link(path.read_link()?))
        } else if !metadata.is_file() {
            None
        } else if metadata.len() > LARGEST_FILE {
            return Err(io::Error::other(format!("it is over {} MiB", LARGEST_FILE >> 20)));
        } else {
            Some(Self::File {
                bytes: fs::read(path)?,
                is_executable: metadata.permissions().mode() & 0o100 != 0,
            })
        })
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        match self {
            Self::Link(target) => symlink(target, path),
            Self::File { bytes, is_executable: false } => fs::write(path, bytes),
            Self::File { bytes, is_executable: true } => {
                fs::write(path, bytes).and_then(|()| fs::set_permissions(path, Permissions::from_mode(0o755)))
            }
        }
    }
}

impl Tree {
    /// What git would commit of a folder, and a line about each file that could not be taken.
    pub fn gather(folder: &Path) -> Result<(Self, Vec<String>)> {
        Self::walk(folder, |_| true)
    }

    fn walk(
        folder: &Path,
        keep: impl Fn(&Path) -> bool + Send + Sync + 'static,
    ) -> Result<(Self, Vec<String>)> {
        folder.read_dir().map_err(|error| {
            Failure::new(format!("cannot open the folder {}: {error}", folder.display()), "Check its path.")
        })?;
        let mut tree = Self::default();
        let mut left_out = Vec::new();
        let mut walk = WalkBuilder::new(folder);
        walk.standard_filters(false).git_ignore(true).require_git(false).filter_entry(move |found| {
            NEVER_KEPT.iter().all(|name| found.file_name() != *name) && keep(found.path())
        });
        for found in walk.build() {
            match found.as_ref().map(|found| (found.path().strip_prefix(folder), found.depth())) {
                Ok((Ok(path), 1..)) => match Entry::read(&folder.join(path)) {
                    Ok(entry) => tree.0.extend(entry.map(|entry| (path.into(), entry))),
                    Err(error) => left_out.push(format!("{}: {error}", path.display())),
                },
                Ok(_) => {}
                Err(error) => left_out.push(error.to_string()),
            }
        }
        Ok((tree, left_out))
    }

    /// As `gather`, for a folder of which nothing may be missing.
    pub fn read(folder: &Path) -> Result<Self> {
        Self::read_where(folder, |_| true)
    }

    pub fn read_where(folder: &Path, keep: impl Fn(&Path) -> bool + Send + Sync + 'static) -> Result<Self> {
        let (tree, left_out) = Self::walk(folder, keep)?;
        left_out.first().map_or(Ok(tree), |fault| {
            Err(Failure::new(
                format!("in {}, cannot take {fault}", folder.display()),
                "List it in .gitignore.",
            ))
        })
    }

    /// Into a folder that is empty or does not exist.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let written = fs::create_dir_all(folder)
            .and_then(|()| self.0.iter().try_for_each(|(path, entry)| entry.write(&folder.join(path))));
        written.map_err(|error| Failure::cannot_write(folder, error))
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Path, &Entry)> {
        self.0.iter().map(|(path, entry)| (path.as_path(), entry))
    }

    pub fn get(&self, path: &Path) -> Option<&Entry> {
        self.0.get(path)
    }

    /// The files of `self` and `later`. Where both have a path, `later` wins.
    pub fn under(mut self, later: &Self) -> Self {
        later.entries().for_each(|(path, entry)| self.insert(path, entry.clone()));
        self
    }

    /// The union of copies of this tree. What one changed, a later one that changed it too replaces.
    pub fn union(&self, copies: &[Self]) -> Self {
        let mut union = self.clone();
        for Difference { path, after, .. } in copies.iter().flat_map(|copy| self.differences(copy)) {
            match after {
                Some(entry) => union.insert(path, entry.clone()),
                None => drop(union.0.remove(path)),
            }
        }
        union
    }

    pub fn differences<'a>(&'a self, later: &'a Self) -> impl Iterator<Item = Difference<'a>> {
        let paths = self.0.keys().filter(|path| !later.0.contains_key(*path)).chain(later.0.keys());
        paths
            .map(|path| Difference { path, before: self.get(path), after: later.get(path) })
            .filter(|difference| difference.before != difference.after)
    }

    fn insert(&mut self, path: &Path, entry: Entry) {
        let following =
            self.0.range::<Path, _>((Bound::Included(path), Bound::Unbounded)).map(|(other, _)| other);
        let below: Vec<PathBuf> = following.take_while(|other| other.starts_with(path)).cloned().collect();
        for rival in path.ancestors().chain(below.iter().map(PathBuf::as_path)) {
            self.0.remove(rival);
        }
        self.0.insert(path.into(), entry);
    }
}

impl<P: AsRef<Path>> FromIterator<(P, Entry)> for Tree {
    fn from_iter<I: IntoIterator<Item = (P, Entry)>>(entries: I) -> Self {
        let mut tree = Self::default();
        entries.into_iter().for_each(|(path, entry)| tree.insert(path.as_ref(), entry));
        tree
    }
}

impl<'a> Difference<'a> {
    /// The text before and after. A file that is absent or binary has none.
    pub fn texts(self) -> [&'a str; 2] {
        [self.before, self.after].map(|entry| entry.and_then(Entry::text).unwrap_or_default())
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn tree(files: &[(&str, &str)]) -> Tree {
        files.iter().map(|&(path, text)| (path, Entry::plain(text))).collect()
    }

    #[test]
    fn in_a_union_the_later_change_wins_and_an_untouched_file_changes_nothing() {
        let starter = tree(&[("both", "0"), ("first", "0"), ("deleted", "0")]);
        let first = tree(&[("both", "1"), ("first", "1"), ("new", "1")]);
        let second = tree(&[("both", "2"), ("first", "0"), ("deleted", "0")]);
        assert_eq!(starter.union(&[first, second]), tree(&[("both", "2"), ("first", "1"), ("new", "1")]));
    }

    #[test]
    fn a_link_and_a_folder_of_one_name_replace_each_other() {
        let link: Tree = [("src", Entry::Link("../elsewhere".into()))].into_iter().collect();
        let folder = tree(&[("src/a", "a"), ("src/b/c", "c")]);
        assert_eq!(link.clone().under(&folder), folder);
        assert_eq!(folder.under(&link), link);
    }

    #[test]
    fn a_folder_is_read_as_git_would_commit_it() {
        let folder = tempfile::tempdir().unwrap();
        let script = Entry::File { bytes: b"true".into(), is_executable: true };
        let odd = [("run", script), ("link", Entry::Link("nowhere".into()))].into_iter().collect();
        let kept = tree(&[(".gitignore", "dist/\r\n"), ("src/a.ts", "a")]).under(&odd);
        let rest = tree(&[("dist/a.js", ""), ("node_modules/a", ""), (".git/HEAD", "")]);
        rest.under(&kept).write(folder.path()).unwrap();
        fs::File::create(folder.path().join("huge")).unwrap().set_len(LARGEST_FILE + 1).unwrap();
        let gathered = Tree::gather(folder.path()).unwrap();
        assert_eq!(gathered, (kept, vec!["huge: it is over 64 MiB".into()]));
    }
}
