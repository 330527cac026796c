//! macOS: holding a deleted file open, and whether anybody still writes to it.

use std::fs::File;

/// Whether the disk may give a deleted file a hidden name while it is open.
pub fn renames_open_files(folder: &File) -> bool {
    rustix::fs::fstatfs(folder).is_ok_and(|disk| disk.f_flags & libc::MNT_LOCAL as u32 == 0)
}

/// macOS has no leases, and so does not say.
pub fn has_writer(_: &File) -> Option<bool> {
    None
}
