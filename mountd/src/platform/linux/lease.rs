//! Linux: holding a deleted file open, and whether anybody still writes to it.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

/// The libc crate lacks it. This is its value in the kernel's `asm-generic/fcntl.h`.
const F_SETSIG: libc::c_int = 10;

/// Whether the disk gives a deleted file a hidden name while it is open, so that its folder is not empty.
pub fn renames_open_files(folder: &File) -> bool {
    const CIFS: u32 = 0xFF53_4D42;
    const SMB2: u32 = 0xFE53_4D42;
    const PLAN_9: u32 = 0x0102_1997;
    let remote = [libc::NFS_SUPER_MAGIC as u32, libc::FUSE_SUPER_MAGIC as u32, CIFS, SMB2, PLAN_9];
    rustix::fs::fstatfs(folder).is_ok_and(|disk| remote.contains(&(disk.f_type as u32)))
}

/// For a file that is open only for reading. `None` if the disk does not say, or it is another user's.
///
/// The kernel grants a read lease only while there is no writer.
pub fn has_writer(file: &File) -> Option<bool> {
    // An open during the lease sends a signal. The usual one would end this process; this one is ignored.
    control(file, F_SETSIG, libc::SIGURG).ok()?;
    match control(file, libc::F_SETLEASE, libc::F_RDLCK) {
        Ok(()) => control(file, libc::F_SETLEASE, libc::F_UNLCK).ok().map(|()| false),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Some(true),
        Err(_) => None,
    }
}

#[allow(unsafe_code)]
fn control(file: &File, command: libc::c_int, argument: libc::c_int) -> io::Result<()> {
    // SAFETY: the descriptor is open, and the commands above take a plain integer.
    let result = unsafe { libc::fcntl(file.as_raw_fd(), command, argument) };
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
