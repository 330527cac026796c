use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use mountd::platform::enter_jail;
use rustix::process::{Pid, WaitOptions, wait};

use crate::delivery::confinement;
use crate::failure::{Failure, Result};

/// Run a gate where it can change only the working directory
#[derive(clap::Args)]
pub struct Confine {
    /// An empty folder for what else it writes
    #[arg(long)]
    own: PathBuf,
    /// A folder that it must not see
    #[arg(long)]
    hide: Vec<PathBuf>,
    #[arg(required = true, last = true)]
    command: Vec<OsString>,
}

impl Confine {
    pub fn run(self) -> Result<ExitCode> {
        let copy = std::env::current_dir()?;
        let view = confinement::view(&copy, &self.own, &self.hide)?;
        let refused = |error| Failure::internal(format!("the system cannot confine it: {error}"));
        if let Some(code) = enter_jail(&self.own, &view).map_err(refused)? {
            return Ok(code.into());
        }
        let gate = Command::new(&self.command[0]).args(&self.command[1..]).current_dir(&copy).spawn()?;
        let gate = Pid::from_child(&gate);
        // As the first process of its namespace, this one has to collect all orphans.
        while let Some((pid, status)) = wait(WaitOptions::empty()).map_err(std::io::Error::from)? {
            if pid == gate {
                let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
                return Ok(code.map_or(u8::MAX, |code| code as u8).into());
            }
        }
        Ok(ExitCode::FAILURE)
    }
}
