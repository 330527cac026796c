//! A command runs below a keeper, which is this program again. The keeper adopts children that
//! detach themselves. It ends them all once the command has ended or its own input closes, which
//! also happens if whoever started it is killed.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{io, thread};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use mountd::platform::{ADOPTS_ORPHANS, adopt_orphans, descendants};
use rustix::process::{self, Pid, Signal, WaitOptions};
use signal_hook::iterator::Signals;

use super::{GRACE, POLL};
use crate::failure::{Failure, Result};

/// A process that outlasts SIGKILL by this long is stuck in the kernel, or another user's.
const HOPELESS: Duration = Duration::from_secs(5);

pub fn keep(program: &OsStr, arguments: &[OsString]) -> Result<ExitCode> {
    adopt_orphans()?;
    let mut signals = Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGTERM])?;
    let handle = signals.handle();
    thread::Builder::new().spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        handle.close();
    })?;
    let child = Command::new(program).args(arguments).stdin(Stdio::null()).process_group(0).spawn();
    let child = Pid::from_child(&child.map_err(|error| {
        Failure::new(format!("cannot run {}: {error}", program.display()), "Check its name and your PATH.")
            .with_exit_code(127)
    })?);
    let mut code = None;
    let mut events = signals.forever();
    while code.is_none() && events.next() == Some(SIGCHLD) {
        reap(child, &mut code);
    }
    end_all(|| reap(child, &mut code));
    // Where orphans cannot be adopted, their group is all that still ties them to the command.
    if !ADOPTS_ORPHANS {
        let _ = process::kill_process_group(child, Signal::KILL);
    }
    Ok(code.unwrap_or(u8::MAX).into())
}

/// Collects the children that have ended, and says whether others remain.
fn reap(child: Pid, code: &mut Option<u8>) -> bool {
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some((pid, status))) if pid == child => {
                let number = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
                *code = number.map(|number| number as u8);
            }
            Ok(Some(_)) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

/// Ends all that this process has started or adopted.
pub fn end_descendants() {
    end_all(|| reap(Pid::INIT, &mut None));
}

fn end_all(mut has_children: impl FnMut() -> bool) {
    let began = Instant::now();
    let mut warned = Vec::new();
    while has_children() && began.elapsed() < GRACE + HOPELESS {
        for pid in
            descendants(std::process::id()).into_iter().filter_map(|pid| Pid::from_raw(pid.cast_signed()))
        {
            // A signal fails only for a process that has just ended, or that is not the user's.
            if began.elapsed() > GRACE {
                let _ = process::kill_process(pid, Signal::KILL);
            } else if !warned.contains(&pid) {
                let _ = process::kill_process(pid, Signal::TERM);
                warned.push(pid);
            }
        }
        thread::sleep(POLL);
    }
}
