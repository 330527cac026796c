//! macOS with macFUSE: mounts and sockets.
#![allow(unsafe_code)]

pub mod disk;
pub mod jail;
pub mod kernel;
pub mod layers;
pub mod lease;
pub mod process;

use std::ffi::{CStr, CString, OsStr};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// What to do when FUSE is missing.
pub const INSTALL_FUSE: &str = "Install macFUSE 5.5 or later (`brew install --cask macfuse`), and enable it in \
    System Settings > General > Login Items & Extensions > File System Extensions. A build with `--features macos-nfs` \
    needs no macFUSE.";

/// What to do when a mount was refused.
pub fn advice_on_refusal(_: &io::Error) -> &'static str {
    if cfg!(feature = "macos-nfs") { "It needs macOS 27, and a folder of your own." } else { INSTALL_FUSE }
}

unsafe extern "C" {
    /// Gives the calling thread a working directory of its own, or with -1 the process's again.
    safe fn pthread_fchdir_np(folder: libc::c_int) -> libc::c_int;
}

fn checked(result: libc::c_int) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Runs `work` with relative paths starting at `folder`, for calls that have no `*at` form.
fn within<T>(folder: impl AsFd, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    checked(pthread_fchdir_np(folder.as_fd().as_raw_fd()))?;
    let result = work();
    checked(pthread_fchdir_np(-1)).and(result)
}

/// Removes a FUSE mount, alive or dead. There is no lazy unmount, so open files are cut off.
pub fn unmount(mountpoint: &Path) -> io::Result<()> {
    let path = CString::new(mountpoint.as_os_str().as_bytes())?;
    // SAFETY: the path ends in a NUL and outlives the call.
    checked(unsafe { libc::unmount(path.as_ptr(), libc::MNT_FORCE) })
}

/// Whether a call failed because the mount has lost its daemon.
pub fn is_dead_mount_error(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ENXIO | libc::ENOTCONN))
}

/// What is mounted at `path`, found without asking that filesystem.
pub fn mount_source(path: &Path) -> io::Result<Option<String>> {
    const MOST_MOUNTS: usize = 512;
    let mut mounts = Vec::<libc::statfs>::with_capacity(MOST_MOUNTS);
    let bytes = (MOST_MOUNTS * size_of::<libc::statfs>()) as libc::c_int;
    // SAFETY: the buffer holds `bytes`, and the call returns how many entries it filled.
    unsafe {
        let count = libc::getfsstat(mounts.as_mut_ptr(), bytes, libc::MNT_NOWAIT);
        mounts.set_len(usize::try_from(count).map_err(|_| io::Error::last_os_error())?);
    }
    let real = path.parent().unwrap_or(path).canonicalize()?.join(path.file_name().unwrap_or_default());
    let mount = mounts.iter().rfind(|mount| OsStr::from_bytes(&text(&mount.f_mntonname)) == real);
    Ok(mount.map(|mount| String::from_utf8_lossy(&text(&mount.f_mntfromname)).into()))
}

/// The bytes of a C string in a field of fixed size.
fn text(field: &[libc::c_char]) -> Vec<u8> {
    let bytes: Vec<u8> = field.iter().map(|byte| byte.cast_unsigned()).collect();
    CStr::from_bytes_until_nul(&bytes).map_or(&bytes[..], CStr::to_bytes).to_vec()
}

/// Calls `use_it` with a path of `name` in `folder` that is short enough for a socket address.
pub fn with_short_path<T>(
    folder: &Path,
    name: &str,
    use_it: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    within(File::open(folder)?, || use_it(name.as_ref()))
}
