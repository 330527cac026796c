//! macOS: what libproc and sysctl say about a process.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use super::{checked, text};
use crate::platform::Task;

/// `kern.argmax`.
const LONGEST_COMMAND_LINE: usize = 1 << 20;
/// No pid is as high as this.
const MOST_PROCESSES: usize = 100_000;

/// Requests name processes here, never threads.
pub(crate) fn task(pid: u32) -> Option<Task> {
    let size = size_of::<libc::proc_bsdinfo>() as libc::c_int;
    // SAFETY: all zeros are a valid `proc_bsdinfo`.
    let mut info: libc::proc_bsdinfo = unsafe { std::mem::zeroed() };
    // SAFETY: the call writes at most `size` bytes of it.
    let filled = unsafe {
        libc::proc_pidinfo(pid.cast_signed(), libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size)
    };
    if filled != size || pid == 0 {
        return None;
    }
    Some(Task {
        pid,
        started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        parent: info.pbi_ppid,
        name: text(&info.pbi_comm),
        is_thread: false,
        has_ended: info.pbi_status == libc::SZOMB,
    })
}

pub(crate) fn pids() -> Vec<u32> {
    let mut pids = vec![0u32; MOST_PROCESSES];
    // SAFETY: the call writes at most the given number of bytes, and returns how many pids that was.
    let count =
        unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as libc::c_int) };
    pids.truncate(usize::try_from(count).unwrap_or(0));
    pids
}

pub fn leader(pid: u32) -> Option<u32> {
    Some(pid)
}

/// The kernel sends the environment along. It holds secrets, so nothing past the arguments is looked at.
pub fn arguments(pid: u32) -> Vec<OsString> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.cast_signed()];
    let mut buffer = vec![0u8; LONGEST_COMMAND_LINE];
    let mut len = buffer.len();
    // SAFETY: the buffer has `len` bytes, and the call stores how many it filled.
    let read = unsafe {
        libc::sysctl(name.as_mut_ptr(), 3, buffer.as_mut_ptr().cast(), &mut len, std::ptr::null_mut(), 0)
    };
    let Some((count, rest)) = checked(read).ok().and(buffer[..len].split_first_chunk()) else {
        return Vec::new();
    };
    // The program's path and some padding come first.
    let words = rest.split(|&byte| byte == 0).skip(1).skip_while(|word| word.is_empty());
    words.take(u32::from_ne_bytes(*count) as usize).map(|word| OsString::from_vec(word.to_vec())).collect()
}

pub use self::arguments as all_arguments;

pub fn working_directory(pid: u32) -> Option<PathBuf> {
    let size = size_of::<libc::proc_vnodepathinfo>() as libc::c_int;
    // SAFETY: all zeros are a valid `proc_vnodepathinfo`.
    let mut info: libc::proc_vnodepathinfo = unsafe { std::mem::zeroed() };
    // SAFETY: the call writes at most `size` bytes of it.
    let filled = unsafe {
        libc::proc_pidinfo(pid.cast_signed(), libc::PROC_PIDVNODEPATHINFO, 0, (&raw mut info).cast(), size)
    };
    if filled == size {
        Some(OsString::from_vec(text(info.pvi_cdir.vip_path.as_flattened())).into())
    } else {
        None
    }
}

/// Another process's descriptors are out of reach.
pub fn error_output(_pid: u32) -> io::Result<std::fs::File> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Nobody but launchd adopts a process here.
pub(crate) fn is_first_child(_: &Task) -> bool {
    true
}

/// Clearing a dead mount cuts off those who stand in it, so there is no telling afterwards.
pub fn stands_in_dead_mount(_pid: u32) -> bool {
    false
}

pub fn age(started: u64) -> Duration {
    (UNIX_EPOCH + Duration::from_micros(started)).elapsed().unwrap_or_default()
}

pub(crate) fn unix_second(started: u64) -> Option<u64> {
    Some(started / 1_000_000)
}

pub fn own_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub const ADOPTS_ORPHANS: bool = false;

/// There is no subreaper: a child that detaches itself goes to launchd, and counts as the user.
pub fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

/// There is no signal at a parent's death either: after SIGKILL the program runs on.
pub fn die_with_parent(command: &mut Command) -> &mut Command {
    command
}

/// The allocator gives freed memory back by itself.
pub fn release_memory() {}

pub fn release_large_blocks_at_once() {}

/// No request names its process there, so nothing is looked up.
pub fn variable(_: u32, _: &str) -> Option<String> {
    None
}

/// Likewise.
pub fn watches_files(_: u32) -> bool {
    false
}
