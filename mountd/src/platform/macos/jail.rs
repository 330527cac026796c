//! macOS has no namespaces to confine a command in.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::platform::Shown;

/// Fails.
pub fn enter_jail(_work: &Path, _shown: &[(PathBuf, Shown)]) -> io::Result<Option<u8>> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Fails.
pub fn set_immutable(_: &File, _: bool) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
