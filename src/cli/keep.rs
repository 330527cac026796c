use std::ffi::OsString;
use std::process::ExitCode;

use crate::failure::Result;

/// Run a program until it ends or standard input closes, then end all that it started
#[derive(clap::Args)]
pub struct Keep {
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Keep {
    pub fn run(self) -> Result<ExitCode> {
        crate::system::deadline::keep(&self.command[0], &self.command[1..])
    }
}
