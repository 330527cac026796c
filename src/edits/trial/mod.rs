//! Runs a command on HEAD and some agents' uncommitted edits, in a tree that is thrown away.
//!
//! | Step | Modules |
//! |---|---|
//! | Fix an instant, and work out what those edits change | `snapshot` |
//! | Check HEAD out, once for each commit | `base`, in the `store` |
//! | Write the changed files, a git folder and the ignored files, with times that builds can trust | `stage`, `private_git`, `stamps` |
//! | In a process of its own, lay those over the base at the project's path, and run the command | `inside`, by the `plan` |
//! | For `check`, do so until the culprits are found | `check`, `culprits` |

mod base;
mod check;
mod culprits;
mod files;
mod inside;
mod plan;
mod private_git;
mod snapshot;
mod stage;
mod stamps;
mod store;

use std::path::{Path, PathBuf};

pub use self::check::check;
pub use self::inside::{IN_TRIAL, run_inside};
pub use self::snapshot::Whose;
use self::store::{Held, Store};
use super::git::repository::Repository;
use super::share::Project;
use crate::client::Client;
use crate::failure::Result;
use crate::places::repository::git_for;

/// A room, and the place where its trials are made.
pub struct Bench<'a> {
    project: Project<'a>,
    store: Store,
    /// The room's files, by a way that passes the mount if there is one. An overlay on the mount itself gives
    /// `ESTALE` once a teammate replaces a file.
    beneath: PathBuf,
    _objects: Held,
}

impl<'a> Bench<'a> {
    pub fn open(client: &'a Client) -> Result<Self> {
        let label = client.label();
        let store = Store::of(label)?;
        let objects = store.temporary()?;
        Ok(Self {
            project: Project::for_trial(client, objects.path())?,
            store,
            beneath: label.folder_beneath().unwrap_or_else(|| label.mountpoint.clone()),
            _objects: objects,
        })
    }

    fn repository(&self) -> &Repository {
        self.project.repository()
    }

    /// Where the room has a path of the repository.
    fn working_file(&self, path: &Path) -> PathBuf {
        let repository = self.repository();
        repository.in_room(path).map_or_else(|| repository.top().join(path), |path| self.beneath.join(path))
    }
}

/// The commit at HEAD, if there is any.
pub fn head_of(client: &Client) -> Option<String> {
    let head = git_for(&client.label().mountpoint).line(&[&"rev-parse", &"--verify", &"-q", &"HEAD"], &[]);
    Some(head.ok()?.display().to_string())
}
