//! Linux: mounts and sockets.

pub mod disk;
pub mod jail;
pub mod kernel;
pub mod layers;
pub mod lease;
pub mod process;

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::Command;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::mount::UnmountFlags;

/// What to do when FUSE is missing.
pub const INSTALL_FUSE: &str = "Install FUSE 3 (`apt install fuse3`, `dnf install fuse3`) and check that you may \
    open /dev/fuse. A container needs `--device /dev/fuse --cap-add SYS_ADMIN`.";

/// What to do when a mount was refused.
pub fn advice_on_refusal(error: &io::Error) -> &'static str {
    // These are the words of `fusermount3`, which was found and could open /dev/fuse.
    let said = error.to_string();
    if said.contains("mount failed: Permission denied") {
        "A security policy forbids a mount there. On Ubuntu, AppArmor allows one only below your home folder, /mnt, \
         /media, /tmp and /run/user: choose such a folder, or add yours to /etc/apparmor.d/local/fusermount3."
    } else if said.contains("no write access to mountpoint") {
        "Choose a folder that you may write to."
    } else {
        INSTALL_FUSE
    }
}

/// Removes a FUSE mount, alive or dead, even if processes still stand in it.
pub fn unmount(mountpoint: &Path) -> io::Result<()> {
    match rustix::mount::unmount(mountpoint, UnmountFlags::DETACH) {
        Err(Errno::PERM) => {
            let output = Command::new("fusermount3").args(["-u", "-z", "--"]).arg(mountpoint).output()?;
            let refusal = || io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned());
            if output.status.success() { Ok(()) } else { Err(refusal()) }
        }
        other => Ok(other?),
    }
}

/// Whether a call failed because the mount has lost its daemon.
pub fn is_dead_mount_error(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ENOTCONN | libc::ECONNABORTED))
}

/// What is mounted at `path`, found without asking that filesystem.
pub fn mount_source(path: &Path) -> io::Result<Option<String>> {
    let pinned = rustix::fs::open(path, OFlags::PATH, Mode::empty())?;
    let info = fs::read_to_string(format!("/proc/self/fdinfo/{}", pinned.as_raw_fd()))?;
    let id = info.lines().find_map(|line| line.strip_prefix("mnt_id:")).unwrap_or_default().trim();
    let mounts = String::from_utf8_lossy(&fs::read("/proc/self/mountinfo")?).into_owned();
    let mount = mounts.lines().find(|line| line.split(' ').next() == Some(id));
    Ok(mount.and_then(|line| line.split_once(" - ")?.1.split(' ').nth(1)).map(String::from))
}

/// Calls `use_it` with a path of `name` in `folder` that is short enough for a socket address.
pub fn with_short_path<T>(
    folder: &Path,
    name: &str,
    use_it: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let folder = File::open(folder)?;
    use_it(&disk::proc_path(&folder).join(name))
}
