//! A room on several machines. One home merges. Each guest has a whole workspace of its own, whose merges are tentative.
//!
//! | Way | What travels | Sent by | Taken by |
//! |---|---|---|---|
//! | Guest to home | Deeds, in order and until each is confirmed: a save with its base, a rename, a mode, a folder | `send` | `deliver` |
//! | Home to guests | What stands at a path now | `tell` | `adopt` |
//! | Home to a new guest | Batches of files, for an empty folder | `gather` | `fill` |
//!
//! A guest takes nothing for a path while it has a deed there that the home had not yet confirmed, so its own
//! work never steps back. Whatever it has missed, it finds by comparing listings.

mod adopt;
mod deliver;
mod fill;
mod gather;
mod hindrance;
mod messages;
mod put;
mod send;
mod tell;
mod visit;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use self::fill::Filling;
pub use self::messages::{Batch, Look, Parcel, Position, Stop, Update};
use self::tell::Hosting;
pub use self::visit::Backlog;
use self::visit::Visit;
use super::Workspace;
use crate::error::Result;
use crate::identity::Caller;
use crate::rules::Class;

#[derive(Default)]
pub struct Sharing {
    hosting: Hosting,
    visit: Visit,
    /// Paths without a history at which something may have happened behind the mount.
    strangers: BTreeSet<PathBuf>,
    /// For the kernel: names that another machine has changed, each with where it was renamed to.
    changed_names: Vec<(PathBuf, Option<PathBuf>)>,
}

impl Workspace {
    fn is_shared(&mut self) -> bool {
        self.history.is_guest() || self.history.stirs().is_some()
    }

    pub fn take_changed_names(&mut self) -> Vec<(PathBuf, Option<PathBuf>)> {
        std::mem::take(&mut self.sharing.changed_names)
    }

    pub(super) fn note_stranger(&mut self, path: &Path) {
        if self.is_shared() {
            self.sharing.strangers.insert(path.into());
        }
    }

    /// To be called when `by` has made or removed a folder, or changed a mode. No save tells of those.
    pub fn share_name(&mut self, path: &Path, by: Caller) {
        self.history.stir(path);
        // It is done, so the caller must not hear of a failure.
        if self.history.is_guest()
            && let Err(error) = self.send_name(path, by)
        {
            tracing::warn!(?path, %error, "cannot tell the home");
        }
    }

    /// Whether other machines have to hear of a change at `path`.
    pub fn travels(&mut self, path: &Path) -> bool {
        self.is_shared() && self.class_on_disk(path) != Class::Plain
    }

    /// Of a file if there is one, and otherwise of a folder.
    fn class_on_disk(&mut self, path: &Path) -> Class {
        let is_file = self.folder.metadata(path).is_ok_and(|meta| !meta.is_dir());
        if is_file { self.class(path) } else { self.folder_class(path) }
    }

    /// Other machines do not ask for what was written behind the mount, so it is recorded unasked.
    pub(super) fn do_shared_chores(&mut self) -> Result<()> {
        if !self.is_shared() {
            return Ok(());
        }
        self.review_suspects()?;
        while let Some(path) = self.sharing.strangers.pop_first() {
            if self.class_on_disk(&path) == Class::Plain {
                continue;
            }
            self.history.stir(&path);
            if self.history.is_guest() && self.stamp(&path)?.is_some() && !self.is_unsettled(&path) {
                self.sharing.visit.want(&path);
            }
        }
        Ok(())
    }

    /// Whether the disk has something else at `path` than will be recorded, or a save below it has not ended.
    fn is_under_way(&self, path: &Path) -> bool {
        let is_gone = || self.folder.pin(path).is_err();
        self.is_unsettled(path) || (is_gone() && self.has_sequence_below(path))
    }

    fn has_sequence_below(&self, path: &Path) -> bool {
        self.sequences.keys().any(|other| other.starts_with(path))
    }
}
