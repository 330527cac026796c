//! Runs a command within a time budget, and leaves none of its processes behind.
//!
//! The command runs below a keeper, which is this program again. The keeper adopts children that
//! detach themselves. It ends them all once the command has ended or its own input closes, which
//! also happens if whoever started it is killed.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{RecvTimeoutError, Sender};
use libc::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use mountd::platform::{ADOPTS_ORPHANS, adopt_orphans, descendants, own_program};
use rustix::process::{self, Pid, Signal, WaitOptions};
use serde::{Deserialize, Serialize};
use signal_hook::iterator::Signals;

use crate::failure::{Failure, Result};

/// Of each stream, this much of its start and of its end is kept.
const KEPT_BYTES: usize = 32 << 10;
/// A longer line is handed on in pieces.
const LONGEST_LINE: u64 = 16 << 20;
/// The time between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
/// A process that outlasts SIGKILL by this long is stuck in the kernel, or another user's.
const HOPELESS: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(25);

/// A command with a budget. Its input is empty and its output is captured.
pub struct Timed {
    keeper: Command,
    budget: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// As a shell reports it: 128 + N after signal N, and 127 if it could not be started.
    Exited(i32),
    TimedOut,
    /// The watcher broke it off.
    Stopped,
}

#[derive(Debug)]
pub struct Outcome {
    pub ending: Ending,
    pub took: Duration,
    pub stdout: String,
    pub stderr: String,
}

/// What a watcher is told while the command runs.
pub enum Progress {
    /// A line with its ending, as for `Stderr`.
    Stdout(String),
    Stderr(String),
    /// Nothing was printed for a moment.
    Quiet,
}

impl Timed {
    pub fn new(program: impl AsRef<OsStr>, budget: Duration) -> Result<Self> {
        let mut keeper = Command::new(own_program()?);
        // In a group of its own, Ctrl-C reaches only the caller, who decides.
        keeper.arg0("agentroom").args(["keep", "--"]).arg(program).process_group(0);
        Ok(Self { keeper, budget })
    }

    /// For arguments, the environment and the working directory.
    pub fn command(&mut self) -> &mut Command {
        &mut self.keeper
    }

    pub fn run(self) -> Result<Outcome> {
        self.watch(|_| ControlFlow::Continue(()))
    }

    /// Returns once the command and all that it started have ended.
    pub fn watch(mut self, mut watcher: impl FnMut(&Progress) -> ControlFlow<()>) -> Result<Outcome> {
        let started = Instant::now();
        let mut keeper =
            self.keeper.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let mut lifeline = keeper.stdin.take();
        let (sender, lines) = crossbeam_channel::bounded(16);
        forward(keeper.stdout.take(), Progress::Stdout, sender.clone())?;
        forward(keeper.stderr.take(), Progress::Stderr, sender)?;
        let (mut stdout, mut stderr) = (Excerpt::default(), Excerpt::default());
        let (mut cut_short, mut kept_until) = (None, None);
        // A process that escaped the keeper could hold the pipes open for ever.
        while kept_until.is_none_or(|end: Instant| end.elapsed() < GRACE) {
            let progress = match lines.recv_timeout(POLL) {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => Progress::Quiet,
                Err(RecvTimeoutError::Disconnected) => break,
            };
            match &progress {
                Progress::Stdout(line) => stdout.push(line),
                Progress::Stderr(line) => stderr.push(line),
                Progress::Quiet => {}
            }
            if kept_until.is_none() && keeper.try_wait()?.is_some() {
                kept_until = Some(Instant::now());
            }
            let is_late = kept_until.is_none() && started.elapsed() > self.budget;
            let reason = watcher(&progress).is_break().then_some(Ending::Stopped);
            cut_short = cut_short.or(reason).or(is_late.then_some(Ending::TimedOut));
            lifeline.take_if(|_| cut_short.is_some());
        }
        let exited = Ending::Exited(keeper.wait()?.code().unwrap_or(128 + libc::SIGKILL));
        let (ending, took) = (cut_short.unwrap_or(exited), started.elapsed());
        Ok(Outcome { ending, took, stdout: stdout.into_text(), stderr: stderr.into_text() })
    }
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    wrap: fn(String) -> Progress,
    lines: Sender<Progress>,
) -> io::Result<()> {
    let mut pipe = BufReader::new(pipe.ok_or(io::ErrorKind::BrokenPipe)?);
    let read = move || {
        let mut line = Vec::new();
        while (&mut pipe).take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|length| length > 0)
            && lines.send(wrap(String::from_utf8_lossy(&line).into_owned())).is_ok()
        {
            line.clear();
        }
    };
    thread::Builder::new().spawn(read).map(drop)
}

/// The start and the end of a stream of any length.
#[derive(Default)]
struct Excerpt {
    start: Vec<u8>,
    end: VecDeque<u8>,
    left_out: usize,
}

impl Excerpt {
    fn push(&mut self, text: &str) {
        let (first, rest) = text.as_bytes().split_at(text.len().min(KEPT_BYTES - self.start.len()));
        self.start.extend(first);
        self.end.extend(rest);
        self.left_out += self.end.drain(..self.end.len().saturating_sub(KEPT_BYTES)).len();
    }

    fn into_text(mut self) -> String {
        if self.left_out > 0 {
            self.start.extend(format!("\n[{} bytes left out]\n", self.left_out).bytes());
        }
        self.start.extend(self.end);
        String::from_utf8_lossy(&self.start).into_owned()
    }
}

/// The keeper's side.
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
    end_descendants(child, &mut code);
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

fn end_descendants(child: Pid, code: &mut Option<u8>) {
    let (began, mut warned) = (Instant::now(), Vec::new());
    while reap(child, code) && began.elapsed() < GRACE + HOPELESS {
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
    // Where orphans cannot be adopted, their group is all that still ties them to the command.
    if !ADOPTS_ORPHANS {
        let _ = process::kill_process_group(child, Signal::KILL);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_keeps_both_ends_and_counts_the_rest() {
        let mut excerpt = Excerpt::default();
        ["first\n", &"x".repeat(3 * KEPT_BYTES), "last\n"].into_iter().for_each(|text| excerpt.push(text));
        let text = excerpt.into_text();
        assert!(text.starts_with("first\nx") && text.ends_with("xlast\n"));
        assert!(text.contains(&format!("\n[{} bytes left out]\n", KEPT_BYTES + 11)));
    }
}
