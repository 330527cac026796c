//! What `/proc` says about a process. Its environment is never read: that holds secrets.

use std::ffi::OsString;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

/// A pid and a start time, which together are never reused within a boot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    pub started: u64,
}

impl ProcessId {
    /// Both in one. A pid has at most 22 bits.
    pub fn number(self) -> i64 {
        (self.started << 22 | u64::from(self.pid)).cast_signed()
    }

    /// Cheap, and true also for a zombie or a reused pid.
    pub fn may_be_running(self) -> bool {
        let pid = rustix::process::Pid::from_raw(self.pid as i32);
        pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
    }

    pub fn is_running(self) -> bool {
        Task::read(self.pid).is_some_and(|task| task.id == self && !task.ended)
    }

    pub fn age(self) -> Duration {
        let uptime = Duration::try_from(clock_gettime(ClockId::Boottime)).unwrap_or_default();
        uptime.saturating_sub(Duration::from_millis(
            self.started * 1000 / rustix::param::clock_ticks_per_second(),
        ))
    }
}

/// A process or one of its threads.
pub struct Task {
    pub id: ProcessId,
    pub parent: u32,
    /// Changes when the process executes another program.
    pub name: Vec<u8>,
    pub is_thread: bool,
    ended: bool,
}

impl Task {
    pub fn read(tid: u32) -> Option<Self> {
        let stat = read_start(tid, "stat")?;
        // The name may hold spaces and brackets; the numbered fields of proc_pid_stat(5) follow it.
        let (open, close) = (memchr::memchr(b'(', &stat)?, memchr::memrchr(b')', &stat)?);
        let fields: Vec<&str> = str::from_utf8(&stat[close + 1..]).ok()?.split_ascii_whitespace().collect();
        let field = |number: usize| fields.get(number - 3).copied();
        Some(Self {
            id: ProcessId { pid: tid, started: field(22)?.parse().ok()? },
            parent: field(4)?.parse().ok()?,
            name: stat.get(open + 1..close)?.to_vec(),
            is_thread: field(38)? == "-1",
            ended: matches!(field(3)?, "Z" | "X"),
        })
    }

    /// The process to which this thread belongs.
    pub fn leader(&self) -> Option<Self> {
        let status = read_start(self.id.pid, "status")?;
        let pid = String::from_utf8_lossy(&status)
            .lines()
            .find_map(|line| line.strip_prefix("Tgid:")?.trim().parse().ok());
        Self::read(pid?)
    }

    pub fn arguments(&self) -> Vec<OsString> {
        let line = read_start(self.id.pid, "cmdline").unwrap_or_default();
        line.split(|&byte| byte == 0).map(|word| OsString::from_vec(word.to_vec())).collect()
    }

    /// Whether its parent started it, as opposed to adopting it later.
    pub fn is_first_child(&self) -> bool {
        let children = read_start(self.parent, &format!("task/{}/children", self.parent));
        children.is_none_or(|pids| pids.starts_with(format!("{} ", self.id.pid).as_bytes()))
    }
}

fn read_start(pid: u32, file: &str) -> Option<Vec<u8>> {
    let mut start = vec![0; 2048];
    let len = std::fs::File::open(format!("/proc/{pid}/{file}")).ok()?.read(&mut start).ok()?;
    start.truncate(len);
    Some(start)
}
