//! Runs git.

use std::ffi::{OsStr, OsString};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::failure::{Failure, Result};

#[derive(Clone)]
pub struct Git {
    folder: PathBuf,
    environment: Vec<(&'static str, OsString)>,
}

impl Git {
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.into(), environment: vec![("GIT_LITERAL_PATHSPECS", "1".into())] }
    }

    pub fn with(&self, variable: &'static str, value: impl Into<OsString>) -> Self {
        let mut git = self.clone();
        git.environment.push((variable, value.into()));
        git
    }

    pub fn command(&self, arguments: &[&dyn AsRef<OsStr>]) -> Command {
        let mut command = Command::new("git");
        // Until its exec, a daemon's child holds the mount's connection open. If it entered the mount by then,
        // and the daemon were killed, it would wait for an answer for ever.
        command.arg("-C").arg(&self.folder);
        command.args(arguments).envs(self.environment.iter().cloned());
        command
    }

    /// What git printed, if it ended with one of the `expected` codes.
    pub fn exchange(
        &self,
        arguments: &[&dyn AsRef<OsStr>],
        input: &[u8],
        expected: &[i32],
    ) -> Result<Vec<u8>> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input).and_then(|()| stdin.rewind())?;
        let output = self.command(arguments).stdin(stdin).output();
        let output =
            output.map_err(|error| Failure::new(format!("cannot run git: {error}"), "Install it."))?;
        if output.status.code().is_some_and(|code| expected.contains(&code)) {
            return Ok(output.stdout);
        }
        let said = String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        Err(Failure::internal(format!(
            "git {} failed: {}",
            arguments[0].as_ref().display(),
            said.trim_end_matches('.')
        )))
    }

    pub fn run(&self, arguments: &[&dyn AsRef<OsStr>]) -> Result<Vec<u8>> {
        self.exchange(arguments, &[], &[0])
    }

    /// The one line that git prints for `input`.
    pub fn line(&self, arguments: &[&dyn AsRef<OsStr>], input: &[u8]) -> Result<OsString> {
        let mut line = self.exchange(arguments, input, &[0])?;
        line.pop_if(|last| *last == b'\n');
        Ok(std::os::unix::ffi::OsStringExt::from_vec(line))
    }
}
