//! Starts a CLI that works on one prompt with nobody watching.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use mountd::AgentName;

use super::{Access, Launch, Vendor};
use crate::failure::Result;
use crate::system::deadline::Timed;

/// Opens the prompt, since a keeper's own input is its lifeline.
const SHELL: &str = "/bin/sh";

/// A run that is ready to start. It may edit files and run commands without asking.
///
/// Keep it until the CLI has ended, since it owns files that the CLI reads.
pub struct Unattended {
    /// The words before the arguments: any wrappers, then the CLI.
    programs: Vec<OsString>,
    launch: Launch,
    prompt: PathBuf,
}

impl Unattended {
    /// Without a `model`, the CLI uses the user's default.
    pub fn new(vendor: &dyn Vendor, model: Option<&str>, prompt: &str) -> Result<Self> {
        let mut launch = Launch::new(&[]);
        vendor.unattended(&mut launch)?;
        launch.arguments.extend(model.map(|model| format!("--model={model}").into()));
        // As an argument it could be no longer than 128 KiB, and every user could read it.
        let prompt = launch.file("prompt.txt", prompt)?;
        Ok(Self { programs: vec![vendor.name().into()], launch, prompt })
    }

    /// A command of this program that stands in for a CLI, and reads `input` in place of a prompt.
    pub fn stand_in(arguments: &[OsString], input: &str) -> Result<Self> {
        let mut launch = Launch::new(arguments);
        let prompt = launch.file("prompt.txt", input)?;
        Ok(Self { programs: vec![std::env::current_exe()?.into()], launch, prompt })
    }

    /// Makes it an agent of the room that holds its working directory.
    pub fn in_room(self, agent: &AgentName, access: Access) -> Result<Self> {
        let mut exec =
            vec![std::env::current_exe()?.into(), "exec".into(), format!("--agent={agent}").into()];
        exec.extend(access.options().chain(["--"]).map(OsString::from));
        Ok(self.under(exec))
    }

    /// Puts a program such as `nice` before the command line.
    pub fn under(mut self, wrapper: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.programs.splice(..0, wrapper.into_iter().map(Into::into));
        self
    }

    /// The command, with the prompt on its standard input. Give what it prints to `Vendor::outcome`.
    pub fn timed(&self, folder: &Path, budget: Duration) -> Result<Timed> {
        let mut timed = Timed::new(SHELL, budget)?;
        self.instruct(timed.command(), folder);
        Ok(timed)
    }

    /// The same without a budget, since the binary of the unit tests cannot be a keeper.
    #[cfg(test)]
    pub fn command(&self, folder: &Path) -> Result<Command> {
        let mut shell = Command::new(SHELL);
        self.instruct(&mut shell, folder);
        Ok(shell)
    }

    fn instruct(&self, shell: &mut Command, folder: &Path) {
        shell.args(["-c", r#"exec "$@" <"$0""#]).arg(&self.prompt);
        shell.args(&self.programs).args(&self.launch.arguments);
        // opencode believes `PWD` over its working directory.
        shell.current_dir(folder).env("PWD", folder).envs(self.launch.environment.iter().cloned());
    }
}
