//! A folder that lasts as long as some work.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

use crate::failure::{Failure, Result};

/// A temporary folder that only the user can enter.
pub fn scratch() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("agentroom-").permissions(Permissions::from_mode(0o700));
    std::env::temp_dir().canonicalize().and_then(|place| builder.tempdir_in(place)).map_err(|error| {
        Failure::new(format!("cannot create a temporary folder: {error}"), "Set TMPDIR to one of yours.")
    })
}

/// Also where a command, or the overlay itself, has left a folder that may not be entered.
pub fn remove_tree(path: &Path) -> io::Result<()> {
    if !path.symlink_metadata()?.is_dir() {
        return fs::remove_file(path);
    }
    fs::set_permissions(path, Permissions::from_mode(0o700))?;
    for entry in fs::read_dir(path)? {
        remove_tree(&entry?.path())?;
    }
    fs::remove_dir(path)
}
