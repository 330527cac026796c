//! What files were called at other times.

use std::path::{Path, PathBuf};

use crate::agent::AgentName;
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::folder::moved;
use crate::numbers::ChangeNumber;

/// One rename of a file or a folder.
#[derive(Debug)]
pub struct Rename {
    /// The number of its change.
    pub number: u64,
    /// Who made it.
    pub agent: AgentName,
    from: PathBuf,
    pub(super) to: PathBuf,
    pub(super) is_folder: bool,
}

impl Rename {
    pub(super) fn change(&self) -> ChangeNumber {
        ChangeNumber::new(self.number)
    }
}

/// All renames up to some moment, oldest first.
#[derive(Debug)]
pub struct Renames(Vec<Rename>);

impl Filesystem {
    /// The renames so far, through which a file is followed to its earlier and later names.
    pub fn renames(&self) -> Result<Renames> {
        let mut renames = Vec::new();
        for (change, file) in self.with(|workspace| workspace.store().renames())? {
            let Some(to) = change.new_path else { continue };
            let is_folder = file.is_none();
            renames.push(Rename {
                number: change.number,
                agent: change.agent,
                from: change.path,
                to,
                is_folder,
            });
        }
        Ok(Renames(renames))
    }
}

impl Renames {
    /// The names that a file had before it was `path` at change `then`, newest first, each with the
    /// rename that ended it.
    pub fn before(&self, path: &Path, then: u64) -> impl Iterator<Item = (PathBuf, &Rename)> {
        let mut name = path.to_path_buf();
        self.0.iter().rev().filter(move |rename| rename.number <= then).filter_map(move |rename| {
            name = moved(&name, &rename.to, &rename.from)?;
            Some((name.clone(), rename))
        })
    }

    /// What the file that was at `path` after change `then` is called now.
    pub fn name_now(&self, path: &Path, then: u64) -> PathBuf {
        self.follow(path, then, |_| true)
    }

    /// The last rename that took a file away from `path`.
    pub fn away_from(&self, path: &Path) -> Option<&Rename> {
        self.0.iter().rfind(|rename| path.starts_with(&rename.from))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Rename> {
        self.0.iter()
    }

    /// The moves, from one path to another and in order, that take some renames back.
    pub(super) fn taking_back(&self, is_undone: impl Fn(&Rename) -> bool) -> Vec<(PathBuf, PathBuf)> {
        let mut moves = Vec::new();
        for rename in self.0.iter().rev().filter(|rename| is_undone(rename)) {
            // The later ones that are undone have been taken back by then.
            let now = self.follow(&rename.to, rename.number, |later| !is_undone(later));
            if now != rename.from {
                moves.push((now, rename.from.clone()));
            }
        }
        moves
    }

    /// Like [`name_now`](Self::name_now), by only the renames that count.
    fn follow(&self, path: &Path, then: u64, counts: impl Fn(&Rename) -> bool) -> PathBuf {
        let later = &self.0[self.0.partition_point(|rename| rename.number <= then)..];
        let step = |name: PathBuf, rename: &Rename| moved(&name, &rename.from, &rename.to).unwrap_or(name);
        later.iter().filter(|rename| counts(rename)).fold(path.into(), step)
    }
}
