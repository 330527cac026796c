use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use crate::failure::{Failure, Result};

/// Run a program to which some folders look empty
#[derive(clap::Args)]
pub struct Conceal {
    folders: Vec<PathBuf>,
    #[arg(required = true, last = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Conceal {
    pub fn run(self) -> Result<()> {
        mountd::platform::cover_folders(&self.folders)
            .map_err(|error| Failure::internal(format!("cannot hide folders: {error}")))?;
        let error = Command::new(&self.command[0]).args(&self.command[1..]).exec();
        Err(Failure::internal(format!("cannot run {}: {error}", self.command[0].display()))
            .with_exit_code(127))
    }
}
