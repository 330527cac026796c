use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use mountd::AgentName;

use super::commit::warn;
use crate::client::Client;
use crate::edits::trial::{self, Bench, Whose};
use crate::failure::Result;
use crate::protocol::Request;
use crate::system::deadline::end_descendants;
use crate::system::progress::while_showing;
use crate::system::supervise::Supervisor;
use crate::text::listed;

/// Run a command on HEAD and your own uncommitted edits, without your teammates'
///
/// It stands at the project's own path, with the ignored files that are there. Whatever it writes or
/// commits is thrown away. It keeps the terminal, gets the signals, and gives the exit code.
#[derive(clap::Args)]
pub struct Try {
    /// Take this agent's edits instead of yours; may be repeated
    #[arg(long = "agent", value_name = "NAME", conflicts_with_all = ["all", "clean"])]
    agents: Vec<AgentName>,
    /// Take everybody's edits
    #[arg(long, conflicts_with = "clean")]
    all: bool,
    /// Take nobody's
    #[arg(long)]
    clean: bool,
    /// Leave the files and commits in this new folder, as the command has left them
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Try {
    pub fn run(self, client: &Client) -> Result<ExitCode> {
        let whose = match self.agents {
            _ if self.all => Whose::Everybody,
            agents if self.clean || !agents.is_empty() => Whose::Agents(agents),
            _ => Whose::Agents(vec![client.call(&Request::Name)?]),
        };
        let bench = Bench::open(client)?;
        let (snapshot, chosen) = while_showing("Taking the edits apart", || bench.choose(&whose))?;
        warn(&chosen.notes);
        let trial = while_showing("Checking out", || bench.stage(&snapshot, &chosen, self.keep.as_deref()))?;
        let mut inside = Command::new(std::env::current_exe()?);
        let ending = Supervisor::new()?.run(inside.args(trial.arguments(&self.command)), || false);
        end_descendants();
        // The command's own ending matters more than a room that has gone meanwhile.
        let stirred = trial.stirred_folders().unwrap_or_default();
        if !stirred.is_empty() {
            let folders = listed(&stirred, 5);
            warn(&[format!(
                "somebody wrote to {folders} meanwhile, which the command may have seen. Run it again."
            )]);
        }
        // A signal ends this process at once.
        drop(trial);
        drop(bench);
        Ok(ending?.repeat())
    }
}

/// Run a command in a trial that `try` or `check` has staged
#[derive(clap::Args)]
pub struct TryInside {
    folder: PathBuf,
    #[arg(required = true, last = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl TryInside {
    pub fn run(self) -> Result<ExitCode> {
        Ok(trial::run_inside(&self.folder, &self.command)?.repeat())
    }
}
