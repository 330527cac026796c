//! HEAD, checked out once for all the trials on it.

use std::fs;
use std::path::{Path, PathBuf};

use uuid::Uuid;

use super::Bench;
use super::files::set_time;
use super::snapshot::Snapshot;
use super::store::Held;
use crate::edits::git::checkout::{Checkout, Head};
use crate::failure::Result;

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
        checkout.fill(head)?;
        for path in tree.keys() {
            // A sparse checkout lacks some, and so may the room.
            if let Ok(time) = self.working_file(path).symlink_metadata().and_then(|meta| meta.modified()) {
                let _ = set_time(&checkout.top().join(path), time);
            }
        }
        let refresh: [&dyn AsRef<_>; 5] =
            [&"update-index", &"-q", &"--no-split-index", &"--no-fsmonitor", &"--refresh"];
        checkout.git().exchange(&refresh, &[], &[0, 1])?;
        fs::remove_file(checkout.top().join(".git"))?;
        fs::rename(checkout.git_folder().join("index"), folder.join(INDEX))?;
        Ok(fs::rename(checkout.top(), folder.join(FILES))?)
    }
}
