//! Copies trees of files.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, utimensat};

use crate::system::scratch::remove_tree;

pub fn set_time(path: &Path, time: SystemTime) -> io::Result<()> {
    let time =
        Timespec::try_from(time.duration_since(UNIX_EPOCH).unwrap_or_default()).map_err(io::Error::other)?;
    let times = Timestamps { last_access: time, last_modification: time };
    Ok(utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}

/// Copies files with their times, links and folders, over whatever is at `to`. What is gone meanwhile is left out,
/// as are sockets, devices and the paths below `from` that are not wanted.
pub fn copy_tree(from: &Path, to: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> io::Result<()> {
    match copy_present(from, to, is_wanted) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && from.symlink_metadata().is_err() => Ok(()),
        other => other,
    }
}

pub fn copy_all(from: &Path, to: &Path) -> io::Result<()> {
    copy_tree(from, to, &|_| true)
}

fn copy_present(from: &Path, to: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> io::Result<()> {
    let meta = from.symlink_metadata()?;
    if to.symlink_metadata().is_ok_and(|old| !old.is_dir() || !meta.is_dir()) {
        remove_tree(to)?;
    }
    if meta.is_dir() {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            if is_wanted(&entry.path()) {
                copy_tree(&entry.path(), &to.join(entry.file_name()), is_wanted)?;
            }
        }
    } else if meta.is_symlink() {
        symlink(fs::read_link(from)?, to)?;
    } else if meta.is_file() {
        fs::copy(from, to)?;
    } else {
        return Ok(());
    }
    set_time(to, meta.modified()?)
}
