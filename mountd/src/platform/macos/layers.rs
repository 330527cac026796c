//! macOS has no mount namespaces, so all of this fails.

use std::io;
use std::path::{Path, PathBuf};

/// Fails.
pub fn enter_mount_namespace() -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Fails.
pub fn cover_folders(_: &[PathBuf]) -> io::Result<()> {
    enter_mount_namespace()
}

/// Fails.
pub fn mount_overlay(_lower: &Path, _upper: &Path, _work: &Path, _target: &Path) -> io::Result<()> {
    enter_mount_namespace()
}

/// Fails.
pub fn mount_memory(_target: &Path) -> io::Result<()> {
    enter_mount_namespace()
}

/// Fails.
pub fn mount_again(_source: &Path, _target: &Path) -> io::Result<()> {
    enter_mount_namespace()
}

/// No path leads below a mount.
pub fn folder_beneath(_daemon: u32, _mountpoint: &Path) -> Option<PathBuf> {
    None
}
