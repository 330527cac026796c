//! What files were called at other times.

use std::path::{Path, PathBuf};

use crate::agent::AgentName;
use crate::error::Result;
use crate::folder::moved;
use crate::workspace::Workspace;

pub struct Rename {
    pub number: u64,
    pub agent: AgentName,
    pub from: PathBuf,
    pub to: PathBuf,
    pub is_folder: bool,
}

/// Oldest first.
pub struct Renames(pub Vec<Rename>);

impl Renames {
    pub fn read(workspace: &Workspace) -> Result<Self> {
        let renames = workspace.history.store.renames()?.into_iter().filter_map(|(change, file)| {
            let (to, is_folder) = (change.new_path?, file.is_none());
            Some(Rename { number: change.number, agent: change.agent, from: change.path, to, is_folder })
        });
        Ok(Self(renames.collect()))
    }

    /// The names that a file had before it was `path` at change `then`, newest first, each with the
    /// rename that ended it.
    pub fn before(&self, path: &Path, then: u64) -> impl Iterator<Item = (PathBuf, &Rename)> {
        let mut name = path.to_path_buf();
        self.0.iter().rev().filter(move |rename| rename.number <= then).filter_map(move |rename| {
            name = moved(&name, &rename.to, &rename.from)?;
            Some((name.clone(), rename))
        })
    }

    /// Where a rename's target has gone since, by the renames that `count`.
    pub fn target_now(&self, rename: &Rename, counts: impl Fn(&Rename) -> bool) -> PathBuf {
        let later = self.0.iter().filter(|later| later.number > rename.number && counts(later));
        later.fold(rename.to.clone(), |name, later| moved(&name, &later.from, &later.to).unwrap_or(name))
    }
}
