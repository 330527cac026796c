//! Linux: mounts that only this process and its children see.

use std::ffi::CString;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_bind_recursive, mount_change};
use rustix::process::{getegid, geteuid};
use rustix::thread::{UnshareFlags, unshare_unsafe};

/// Moves this process, which must have one thread, into a mount namespace of its own. It needs no root.
pub fn enter_mount_namespace() -> io::Result<()> {
    #[allow(unsafe_code)]
    // SAFETY: only `UnshareFlags::FILES` can invalidate what other threads hold, and no caller passes it.
    let unshare = |flags| unsafe { unshare_unsafe(flags) };
    let user = geteuid().as_raw();
    let group = getegid().as_raw();
    if unshare(UnshareFlags::NEWNS).is_err() {
        unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    // Otherwise its mounts would appear for everybody.
    Ok(mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?)
}

/// Enters a mount namespace in which `folders` are empty.
pub fn cover_folders(folders: &[PathBuf]) -> io::Result<()> {
    enter_mount_namespace()?;
    // A folder may lie in one that is covered already.
    let mut present = folders.iter().filter(|folder| folder.is_dir());
    Ok(present.try_for_each(|folder| mount("none", folder, "tmpfs", MountFlags::RDONLY, None))?)
}

/// Shows `lower` at `target`, with all changes going to `upper`. `work` is an empty folder beside that.
pub fn mount_overlay(lower: &Path, upper: &Path, work: &Path, target: &Path) -> io::Result<()> {
    let mut options = Vec::new();
    for (name, path) in [("lowerdir=", lower), ("upperdir=", upper), ("workdir=", work)] {
        options.extend(name.bytes());
        for &byte in path.as_os_str().as_bytes() {
            if b"\\,:".contains(&byte) {
                options.push(b'\\');
            }
            options.push(byte);
        }
        options.push(b',');
    }
    // Nothing has to outlast a crash, so the end of the mount need not wait for the disk.
    options.extend(b"userxattr,volatile");
    Ok(mount("agentroom-try", target, "overlay", MountFlags::empty(), CString::new(options)?.as_c_str())?)
}

/// Puts an empty disk in memory at `target`.
pub fn mount_memory(target: &Path) -> io::Result<()> {
    Ok(mount("none", target, "tmpfs", MountFlags::empty(), c"mode=700")?)
}

/// Shows `source`, with all that is mounted below it, at `target` too.
pub fn mount_again(source: &Path, target: &Path) -> io::Result<()> {
    Ok(mount_bind_recursive(source, target)?)
}

/// A path to the folder that a daemon has mounted over. A sandbox with mounts of its own gets none.
pub fn folder_beneath(daemon: u32, mountpoint: &Path) -> Option<PathBuf> {
    let mounts = |process: &str| fs::read_link(format!("/proc/{process}/ns/mnt")).ok();
    if mounts(&daemon.to_string())? != mounts("self")? {
        return None;
    }
    let open = fs::read_dir(format!("/proc/{daemon}/fd")).ok()?.flatten().map(|entry| entry.path());
    let mut of_that_name = open.filter(|link| fs::read_link(link).is_ok_and(|target| target == mountpoint));
    // The daemon opens it before the mount, and keeps that descriptor, which so has the lowest number.
    of_that_name.next()
}
