//! Stays above a program without getting between it and its terminal, signals and exit code.

use std::io::{self, ErrorKind, IsTerminal};
use std::path::Path;
use std::process::{Command, ExitCode};

use libc::{SIGALRM, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};
use mountd::platform::{adopt_orphans, is_ignored};
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use crate::failure::Failure;

const FORWARDED: [i32; 9] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGCONT];

pub struct Supervisor {
    signals: SignalsInfo<WithOrigin>,
}

pub enum Ending {
    Exited(u8),
    Killed(i32),
}

impl Supervisor {
    pub fn new() -> io::Result<Self> {
        // Children that detach themselves stay descendants, and so stay the same agent.
        adopt_orphans()?;
        // A handler would undo `nohup` for the program, since only ignoring is inherited.
        let handled = FORWARDED.into_iter().filter(|&signal| !is_ignored(signal));
        Ok(Self { signals: SignalsInfo::new(handled.chain([SIGCHLD]))? })
    }

    /// `is_paused` is asked when the program has stopped: whether the room did that, and not the program.
    pub fn run(mut self, command: &mut Command, is_paused: impl Fn() -> bool) -> io::Result<Ending> {
        let child = Pid::from_child(&command.spawn()?);
        loop {
            for origin in self.signals.wait() {
                // The terminal signals the whole process group, but hangs up on its leader alone.
                let is_only_mine = origin.process.is_some_and(|sender| sender.pid != child.as_raw_pid())
                    || origin.signal == SIGHUP;
                if is_only_mine
                    && origin.signal != SIGCHLD
                    && let Some(signal) = Signal::from_named_raw(origin.signal)
                {
                    // It fails only if the program has just ended.
                    let _ = process::kill_process(child, signal);
                }
            }
            while let Some((pid, status)) = process::wait(WaitOptions::NOHANG | WaitOptions::UNTRACED)? {
                match (status.exit_status(), status.terminating_signal()) {
                    _ if pid != child => {}
                    (Some(code), _) => return Ok(Ending::Exited(code as u8)),
                    (_, Some(signal)) => return Ok(Ending::Killed(signal)),
                    // A program that suspends itself expects the shell to take over.
                    _ if io::stdin().is_terminal() && !is_paused() => {
                        process::kill_process(process::getpid(), Signal::TSTP)?
                    }
                    _ => {}
                }
            }
        }
    }
}

impl Ending {
    /// Ends this process in the same way.
    pub fn repeat(self) -> ExitCode {
        match self {
            Self::Exited(code) => code.into(),
            Self::Killed(signal) => {
                // Only the program's own core dump is of interest.
                let _ = process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
                let _ = signal_hook::low_level::emulate_default_handler(signal);
                (128 + signal as u8).into()
            }
        }
    }
}

/// With the exit code that a shell would give.
pub fn cannot_run(program: &Path, error: &io::Error) -> Failure {
    let cause = format!("cannot run {}: {error}", program.display());
    match error.kind() {
        ErrorKind::NotFound => Failure::new(cause, "Check its name and your PATH.").with_exit_code(127),
        _ => Failure::new(cause, "Check that it is a program that you may run.").with_exit_code(126),
    }
}
