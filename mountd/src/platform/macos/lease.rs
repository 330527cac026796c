//! macOS has no leases, and so does not say whether anybody has a file open for writing.

use std::fs::File;

pub fn has_writer(_: &File) -> Option<bool> {
    None
}
