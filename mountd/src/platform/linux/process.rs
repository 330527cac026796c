//! Linux: what `/proc` says about a process.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use rustix::process::{self, Pid, PidfdFlags, PidfdGetfdFlags, Signal};
use rustix::time::{ClockId, clock_gettime};

use crate::platform::Task;

/// Holds all of `stat`, and of the other files in `/proc` as much as says who a process is.
const START_LEN: usize = 2048;

pub(crate) fn task(tid: u32) -> Option<Task> {
    let stat = read_start(tid, "stat")?;
    // The name may hold spaces and brackets; the numbered fields of proc_pid_stat(5) follow it.
    let open = memchr::memchr(b'(', &stat)?;
    let close = memchr::memrchr(b')', &stat)?;
    let fields: Vec<&str> = str::from_utf8(&stat[close + 1..]).ok()?.split_ascii_whitespace().collect();
    let field = |number: usize| fields.get(number - 3).copied();
    Some(Task {
        pid: tid,
        started: field(22)?.parse().ok()?,
        parent: field(4)?.parse().ok()?,
        name: stat.get(open + 1..close)?.to_vec(),
        // Only a thread has no signal for its parent at its end.
        is_thread: field(38)? == "-1",
        has_ended: matches!(field(3)?, "Z" | "X"),
    })
}

pub(crate) fn pids() -> Vec<u32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// The process to which a thread belongs.
pub fn leader(thread: u32) -> Option<u32> {
    let status = read_start(thread, "status")?;
    String::from_utf8_lossy(&status).lines().find_map(|line| line.strip_prefix("Tgid:")?.trim().parse().ok())
}

/// As many as say which program it is.
pub fn arguments(pid: u32) -> Vec<OsString> {
    words(&read_start(pid, "cmdline").unwrap_or_default())
}

pub fn all_arguments(pid: u32) -> Vec<OsString> {
    let line = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    words(line.strip_suffix(b"\0").unwrap_or(&line))
}

fn words(line: &[u8]) -> Vec<OsString> {
    line.split(|&byte| byte == 0).map(|word| OsString::from_vec(word.to_vec())).collect()
}

/// One variable of its environment. The rest holds secrets, and is neither kept nor logged.
pub fn variable(pid: u32, name: &str) -> Option<String> {
    let environment = std::fs::read(format!("/proc/{pid}/environ")).ok()?;
    let mut entries = environment.split(|&byte| byte == 0);
    let value = entries.find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
    Some(String::from_utf8_lossy(value).into_owned())
}

pub fn watches_files(pid: u32) -> bool {
    let mut open = std::fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    open.any(|entry| entry.path().read_link().is_ok_and(|file| file.as_os_str() == "anon_inode:inotify"))
}

pub fn working_directory(pid: u32) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

/// Another process's standard error. Only the first way reaches a socket, and only the second needs no right to trace.
pub fn error_output(pid: u32) -> io::Result<File> {
    let id = Pid::from_raw(pid.cast_signed()).ok_or(io::ErrorKind::NotFound)?;
    let borrowed = process::pidfd_open(id, PidfdFlags::empty())
        .and_then(|process| process::pidfd_getfd(process, libc::STDERR_FILENO, PidfdGetfdFlags::empty()));
    let mut options = File::options();
    options.append(true).custom_flags(libc::O_NOCTTY | libc::O_NONBLOCK);
    borrowed.map(File::from).or_else(|_| options.open(format!("/proc/{pid}/fd/2")))
}

/// Whether its parent started it, as opposed to adopting it later.
pub(crate) fn is_first_child(task: &Task) -> bool {
    let children = read_start(task.parent, &format!("task/{}/children", task.parent));
    children.is_none_or(|pids| pids.starts_with(format!("{} ", task.pid).as_bytes()))
}

/// Whether a process's working directory is in a mount that has lost its daemon.
pub fn stands_in_dead_mount(pid: u32) -> bool {
    // Unlike `stat`, this is never answered from the kernel's cache.
    rustix::fs::statfs(format!("/proc/{pid}/cwd"))
        .is_err_and(|errno| super::is_dead_mount_error(&errno.into()))
}

pub fn age(started: u64) -> Duration {
    let uptime = Duration::try_from(clock_gettime(ClockId::Boottime)).unwrap_or_default();
    uptime.saturating_sub(Duration::from_millis(started * 1000 / rustix::param::clock_ticks_per_second()))
}

/// A start time in seconds since 1970.
pub(crate) fn unix_second(started: u64) -> Option<u64> {
    let stat = std::fs::read_to_string("/proc/stat").ok()?;
    let boot: u64 = stat.lines().find_map(|line| line.strip_prefix("btime ")?.parse().ok())?;
    Some(boot + started / rustix::param::clock_ticks_per_second())
}

fn read_start(pid: u32, file: &str) -> Option<Vec<u8>> {
    let mut start = vec![0; START_LEN];
    let len = File::open(format!("/proc/{pid}/{file}")).ok()?.read(&mut start).ok()?;
    start.truncate(len);
    Some(start)
}

/// A path of the running program. This one still leads to it after an upgrade has replaced the file.
pub fn own_program() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// Whether [`adopt_orphans`] has any effect.
pub const ADOPTS_ORPHANS: bool = true;

/// Keeps children that detach themselves among this process's descendants.
pub fn adopt_orphans() -> io::Result<()> {
    Ok(process::set_child_subreaper(Some(process::getpid()))?)
}

/// SIGKILL cannot be forwarded, so the kernel is asked to.
#[allow(unsafe_code)]
pub fn die_with_parent(command: &mut Command) -> &mut Command {
    // SAFETY: between fork and exec the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(process::set_parent_process_death_signal(Some(Signal::KILL))?)) }
}

/// glibc keeps freed memory from the system unless it is asked.
#[allow(unsafe_code)]
pub fn release_memory() {
    // SAFETY: it takes no pointer, and may be called at any time.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Has glibc give each large block back when it is freed. By itself it stops doing so after the first.
#[allow(unsafe_code)]
pub fn release_large_blocks_at_once() {
    // SAFETY: it takes no pointer, and locks what it changes.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 3 << 19);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 3 << 20);
    }
}
