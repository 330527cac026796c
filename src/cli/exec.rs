use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, ExitCode};

use mountd::AgentName;

use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::protocol::Request;
use crate::supervise::Supervisor;

/// Run a program, and all that it starts, as an agent
///
/// The program keeps the terminal, gets the signals, and gives the exit code.
#[derive(clap::Args)]
pub struct Exec {
    /// The agent's name, which keeps what it has seen across launches [default: the program's, numbered]
    #[arg(long, value_name = "NAME")]
    agent: Option<AgentName>,
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Exec {
    pub fn run(self, client: &Client) -> Result<ExitCode> {
        let (program, arguments) = (Path::new(&self.command[0]), &self.command[1..]);
        let stem = program.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
        let name =
            self.agent.clone().or(stem).map_or_else(|| "agent".parse().map_err(Failure::internal), Ok)?;
        let supervisor = Supervisor::new()?;
        client.call::<AgentName>(&Request::Join { name, numbered: self.agent.is_none() })?;
        // By its name, the working directory leads into the mount even from below it.
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&client.here);
        if std::env::current_dir().ok().as_ref() != Some(&client.here) {
            command.env("PWD", &client.here);
        }
        let ending = supervisor.run(&mut command);
        // Without this the daemon still notices the end, only a moment later.
        let _ = client.call::<()>(&Request::Leave);
        ending.map(|ending| ending.repeat()).map_err(|error| {
            let cause = format!("cannot run {}: {error}", program.display());
            match error.kind() {
                ErrorKind::NotFound => {
                    Failure::new(cause, "Check its name and your PATH.").with_exit_code(127)
                }
                _ => Failure::new(cause, "Check that it is a program that you may run.").with_exit_code(126),
            }
        })
    }
}
