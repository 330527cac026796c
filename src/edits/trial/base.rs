//! HEAD, checked out once for all the trials on it.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix_hash::ObjectId;
use gix_index::entry::Stat;
use gix_index::fs::Metadata;
use uuid::Uuid;

use super::Bench;
use super::files::set_time;
use super::snapshot::Snapshot;
use super::store::Held;
use crate::edits::git::checkout::{Checkout, Head};
use crate::failure::{Failure, Result};

const FILES: &str = "files";
const INDEX: &str = "index";

pub struct Base(Held);

impl Base {
    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn files(&self) -> PathBuf {
        self.folder().join(FILES)
    }

    /// It knows those files as they are, so that git need not read them.
    pub fn index(&self) -> PathBuf {
        self.folder().join(INDEX)
    }
}

impl Bench<'_> {
    pub(super) fn base(&self, snapshot: &Snapshot) -> Result<Base> {
        let repository = self.repository();
        let settings = [
            repository.common_folder().join("config"),
            repository.common_folder().join("info/attributes"),
            repository.git_folder().join("info/sparse-checkout"),
        ];
        let settings = settings.map(|file| fs::read(file).unwrap_or_default()).join(&0);
        let key = format!("{}-{}", snapshot.head, Uuid::new_v5(&Uuid::nil(), &settings).simple());
        self.store.cached(&key, |folder| self.check_out(snapshot, folder)).map(Base)
    }

    fn check_out(&self, Snapshot { head, tree, .. }: &Snapshot, folder: &Path) -> Result<()> {
        let checkout = Checkout::within(
            tempfile::tempdir_in(folder)?,
            self.repository(),
            &Head::Detached(head.clone()),
        )?;
        // Through the mount, each loose object would cost four requests.
        let objects = self.source_of(&self.repository().common_folder().join("objects"));
        let checkout = checkout.with_objects_at(&self.beneath.join(objects));
        checkout.fill(head)?;
        for path in tree.keys() {
            // A sparse checkout lacks some, and so may the room.
            if let Ok(time) = self.working_file(path).symlink_metadata().and_then(|meta| meta.modified()) {
                let _ = set_time(&checkout.top().join(path), time);
            }
        }
        note_new_times(&checkout, head, &folder.join(INDEX))?;
        fs::remove_file(checkout.top().join(".git"))?;
        Ok(fs::rename(checkout.top(), folder.join(FILES))?)
    }
}

/// Writes the checkout's index to `file`. To learn the times, `git update-index --refresh` would read every file.
fn note_new_times(checkout: &Checkout, head: &str, file: &Path) -> Result<()> {
    let hash = ObjectId::from_hex(head.as_bytes()).map_err(Failure::internal)?.kind();
    let index = gix_index::File::at(checkout.git_folder().join(INDEX), hash, true, Default::default());
    let mut index = index.map_err(Failure::internal)?;
    for (entry, path) in index.entries_mut_with_paths() {
        if let Ok(meta) = Metadata::from_path_no_follow(&checkout.top().join(OsStr::from_bytes(path))) {
            entry.stat = Stat::from_fs(&meta).map_err(Failure::internal)?;
        }
    }
    index.set_path(file);
    index.write(Default::default(), Default::default()).map_err(Failure::internal)
}
