//! What only macOS has: macFUSE, and the output of its `mount`.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::Finding;

pub fn fuse() -> Vec<Finding> {
    let is_missing = !Path::new("/Library/Filesystems/macfuse.fs").exists();
    if is_missing {
        vec![Finding::fault("fuse", "macFUSE is not installed", mountd::platform::INSTALL_FUSE)]
    } else {
        Vec::new()
    }
}

/// The mountpoints of rooms, alive or dead.
pub fn own_mounts() -> Vec<PathBuf> {
    let table = Command::new("/sbin/mount").output().map(|output| output.stdout).unwrap_or_default();
    let mountpoint = |line: &str| Some(line.strip_prefix("agentroom on ")?.rsplit_once(" (")?.0.into());
    String::from_utf8_lossy(&table).lines().filter_map(mountpoint).collect()
}
