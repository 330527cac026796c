//! The folders of a room's trials. Whoever uses one holds a lock on it, so that what a killed trial has left can be
//! told from what is in use. All of it is a cache, and has no format to keep.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

use crate::failure::{Failure, Result};
use crate::places::Label;
use crate::system::scratch::remove_tree;

const FOLDER: &str = "trials";
const TEMPORARY: &str = "run-";
const CACHED: &str = "base-";

pub struct Store(PathBuf);

/// A folder that is in use.
pub struct Held {
    path: PathBuf,
    is_temporary: bool,
    _lock: File,
}

impl Held {
    /// Also for a second process, which may outlive the first.
    pub fn of(path: PathBuf) -> io::Result<Self> {
        let lock = File::open(&path)?;
        lock.lock_shared()?;
        Ok(Self { path, is_temporary: false, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if self.is_temporary {
            // Whatever stays is swept by the next trial.
            let _ = remove_tree(&self.path);
        }
    }
}

impl Store {
    /// In the state folder, or among the temporary files where a sandbox lets nothing be written there.
    pub fn of(label: &Label) -> Result<Self> {
        let mut name = label.state.file_name().unwrap_or_default().to_owned();
        name.push(format!("-{}-agentroom-{FOLDER}", geteuid().as_raw()));
        let usual = label.state.join(FOLDER);
        Self::at(&usual).or_else(|error| {
            Self::at(&std::env::temp_dir().join(name)).map_err(|_| Failure::cannot_write(&usual, error))
        })
    }

    fn at(path: &Path) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        let meta = path.symlink_metadata()?;
        if meta.uid() != geteuid().as_raw() || meta.mode() & 0o077 != 0 {
            return Err(io::Error::other("it is not yours alone"));
        }
        let store = Self(path.canonicalize()?);
        // The system may let a folder be made or opened, and still nothing be written in it.
        tempfile::tempfile_in(&store.0)?;
        Ok(store)
    }

    pub fn temporary(&self) -> Result<Held> {
        let made = self.turn().and_then(|_turn| {
            self.sweep(TEMPORARY)?;
            Held::of(tempfile::Builder::new().prefix(TEMPORARY).tempdir_in(&self.0)?.keep())
        });
        let mut held = made.map_err(|error| Failure::cannot_write(&self.0, error))?;
        held.is_temporary = true;
        Ok(held)
    }

    /// The folder with this key. If there is none, `make` fills one, which replaces those that nobody uses.
    pub fn cached(&self, key: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<Held> {
        let _turn = self.turn()?;
        let path = self.0.join(format!("{CACHED}{key}"));
        if !path.exists() {
            self.sweep(CACHED)?;
            let folder = tempfile::Builder::new().prefix(TEMPORARY).tempdir_in(&self.0)?;
            make(folder.path())?;
            fs::rename(folder.path(), &path)?;
        }
        Ok(Held::of(path)?)
    }

    fn turn(&self) -> io::Result<File> {
        let store = File::open(&self.0)?;
        store.lock()?;
        Ok(store)
    }

    fn sweep(&self, prefix: &str) -> io::Result<()> {
        for entry in fs::read_dir(&self.0)? {
            let path = entry?.path();
            let is_of_kind = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix));
            if is_of_kind && File::open(&path).is_ok_and(|folder| folder.try_lock().is_ok()) {
                // Half of a cached folder must not pass for all of it.
                let doomed = path.with_file_name(format!("{TEMPORARY}{}", uuid::Uuid::new_v4().simple()));
                let _ = fs::rename(&path, &doomed).and_then(|()| remove_tree(&doomed));
            }
        }
        Ok(())
    }
}
