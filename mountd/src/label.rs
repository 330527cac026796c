//! How a program finds the mount in which it stands, and talks to the daemon of a seat.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::fs::LABEL_ATTRIBUTE;
use crate::fuse::DESK;
use crate::platform;

/// The label of the mount in which `path` lies, or `None` if it lies in none.
///
/// When this returns, the mount has taken every save whose `close()` returned before the call.
/// A mount whose daemon has died gives [`io::ErrorKind::NotConnected`].
pub fn label(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let found = match xattr::get_deref(path, LABEL_ATTRIBUTE) {
        Ok(None) => label_at_desk(path),
        Err(error) if error.kind() == ErrorKind::Unsupported => label_at_desk(path),
        other => other,
    };
    found.map_err(
        |error| if platform::is_dead_mount_error(&error) { ErrorKind::NotConnected.into() } else { error },
    )
}

/// NFS carries no extended attributes.
fn label_at_desk(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let Ok(top) = top_of_mount(path) else { return Ok(None) };
    match fs::read(top.join(DESK).join(format!("label.{}", fresh_id()))) {
        Err(error) if !platform::is_dead_mount_error(&error) => Ok(None),
        other => other.map(Some),
    }
}

/// The highest folder at or above `path` that is on the same disk.
pub fn top_of_mount(path: &Path) -> io::Result<PathBuf> {
    let device = path.metadata()?.dev();
    let real = path.canonicalize()?;
    let on_same_disk =
        real.ancestors().take_while(|above| above.metadata().is_ok_and(|meta| meta.dev() == device));
    Ok(on_same_disk.last().ok_or(ErrorKind::NotFound)?.into())
}

/// Has the clerk of the seat at `top` answer a request.
pub fn ask_seat(top: &Path, request: &[u8]) -> io::Result<Vec<u8>> {
    let desk = top.join(DESK);
    let id = fresh_id();
    File::options().write(true).open(desk.join(format!("request.{id}")))?.write_all(request)?;
    fs::read(desk.join(format!("answer.{id}")))
}

fn fresh_id() -> u64 {
    RandomState::new().hash_one(())
}
