//! A scripted agent: a shell under `agentroom exec` that runs what it is given.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use mountd::AgentName;

use crate::failure::{Failure, Result};

pub struct Actor {
    name: AgentName,
    shell: Child,
}

impl Actor {
    pub fn join(name: &AgentName, mount: &Path) -> Result<Self> {
        let program = std::env::current_exe()?;
        let mut command = Command::new(&program);
        command
            .args(["exec", "--guard", "--agent", name.as_str(), "--", "sh", "-s"])
            .arg(&program)
            .current_dir(mount);
        // In a group of its own, Ctrl-C does not stop it in the middle of a step.
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut actor = Self { name: name.clone(), shell: command.spawn()? };
        actor.run(include_str!("prelude.sh"))?;
        Ok(actor)
    }

    /// Returns when the commands have ended. The shell ends with the first that fails.
    pub fn run(&mut self, commands: &str) -> Result<()> {
        let Child { stdin: Some(input), stdout: Some(output), stderr: Some(errors), .. } = &mut self.shell
        else {
            return Err(Failure::internal("the shell has no pipes"));
        };
        let sent = writeln!(input, "{{\n{commands}\n}} < /dev/null > /dev/null; echo");
        if sent.is_ok() && BufReader::new(output).read_line(&mut String::new())? > 0 {
            return Ok(());
        }
        let mut said = String::new();
        errors.read_to_string(&mut said)?;
        Err(Failure::internal(format!(
            "a step of {} failed: {}",
            self.name,
            said.trim_end_matches(['.', '\n'])
        )))
    }
}

impl Drop for Actor {
    fn drop(&mut self) {
        // This closes its input first.
        let _ = self.shell.wait();
    }
}
