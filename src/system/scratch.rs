//! A folder that lasts as long as some work.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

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
