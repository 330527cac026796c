//! Runs a command within a time budget, and leaves none of its processes behind.

mod excerpt;
mod keeper;

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{RecvTimeoutError, Sender};
use mountd::platform::own_program;
use serde::{Deserialize, Serialize};

use self::excerpt::Excerpt;
pub use self::keeper::{end_descendants, keep};
use crate::failure::Result;

/// A longer line is handed on in pieces.
const LONGEST_LINE: u64 = 16 << 20;
/// The time between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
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
        let mut stdout = Excerpt::default();
        let mut stderr = Excerpt::default();
        let mut cut_short = None;
        let mut kept_until = None;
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
            let is_unwanted = watcher(&progress).is_break();
            if cut_short.is_none() && (is_unwanted || is_late) {
                cut_short = Some(if is_unwanted { Ending::Stopped } else { Ending::TimedOut });
                // That tells the keeper to end the command.
                drop(lifeline.take());
            }
        }
        let exited = Ending::Exited(keeper.wait()?.code().unwrap_or(128 + libc::SIGKILL));
        let ending = cut_short.unwrap_or(exited);
        let took = started.elapsed();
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
