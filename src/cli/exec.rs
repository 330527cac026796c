use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use mountd::AgentName;
use mountd::platform::die_with_parent;

use super::{Guard, git_stand_in, native};
use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::places::{Label, Place, pnpm};
use crate::protocol::Request;
use crate::room::State;
use crate::system::supervise::{Ending, Supervisor, cannot_run};
use crate::vendors::{self, Access, Agentroom, Launch};

/// Run a program, and all that it starts, as an agent
///
/// The program keeps the terminal, gets the signals, and gives the exit code. Claude Code, Codex,
/// Gemini CLI, opencode, Copilot CLI and Qwen Code also get the room's tools, its hooks and the
/// collaboration protocol.
/// A project that was mounted before is mounted again.
#[derive(clap::Args)]
pub struct Exec {
    /// The agent's name, which keeps what it has seen across launches [default: the program's, numbered]
    #[arg(long, value_name = "NAME")]
    agent: Option<AgentName>,
    /// Start it in a seat of its own, as is always done on macOS
    #[arg(long)]
    seat: bool,
    /// Give it this ignored folder at the disk's own speed, which it then cannot remove; may be repeated
    #[arg(long, value_name = "DIR")]
    native: Vec<PathBuf>,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    guard: Guard,
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Exec {
    pub fn run(self, client: &Client) -> Result<ExitCode> {
        let program = Path::new(&self.command[0]);
        let stem = program.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
        let name =
            self.agent.clone().or(stem).map_or_else(|| "agent".parse().map_err(Failure::internal), Ok)?;
        let native_folders = native::prepare(client, &self.native)?;
        let supervisor = Supervisor::new()?;
        let vendor = vendors::of_program(program);
        let mut launch = Launch::new(&self.command[1..]);
        if let Some(vendor) = vendor {
            // Before anything is prepared, and before teammates hear of an agent that never came.
            which::which_in(program, env::var_os("PATH"), client.here())
                .map_err(|_| vendor.missing(program))?;
            vendor.attach(&Agentroom::locate(self.access)?, &mut launch)?;
        }
        let join = Request::Join { name, numbered: self.agent.is_none(), guard: self.guard.choice() };
        let name: AgentName = client.call(&join)?;
        let label = client.label();
        let is_seated = (self.seat || label.needs_seats) && label.seat.is_none();
        let (label, here) =
            if is_seated { take_seat(client, &name)? } else { (label.clone(), client.here().into()) };
        native::enter(client, &native_folders, &label.mountpoint)?;
        launch.environment.extend(git_stand_in::variable_for(&label)?);
        launch.environment.extend(pnpm::store_variables(&here));
        // By its name, the working directory leads into the mount even from below it.
        let mut command = Command::new(program);
        command.args(&launch.arguments).envs(launch.environment.iter().cloned()).current_dir(&here);
        if env::current_dir().ok().as_ref() != Some(&here) {
            command.env("PWD", &here);
        }
        let ending = {
            let is_paused =
                || client.call::<State>(&Request::Glance).is_ok_and(|state| state.paused.contains(&name));
            supervisor.run(die_with_parent(&mut command), is_paused)
        };
        let _ = client.report_survivors();
        // Without this the daemon still notices the end, only a moment later.
        let _ = client.call::<()>(&Request::Leave);
        launch.finish()?;
        ending.map(Ending::repeat).map_err(|error| cannot_run(program, &error))
    }
}

/// The seat's label, and the working directory's place in it.
fn take_seat(client: &Client, agent: &AgentName) -> Result<(Label, PathBuf)> {
    let Place(folder) = client.call(&Request::Seat { agent: agent.clone(), folder: None })?;
    let here = match client.here().strip_prefix(&client.label().mountpoint) {
        Ok(inside) => folder.join(inside).components().collect(),
        // A task's worktree is no part of the mount.
        Err(_) => client.here().into(),
    };
    Ok((client.label().of_seat(agent, &folder), here))
}
