use std::path::PathBuf;

use clap::CommandFactory;

use super::Cli;
use crate::failure::{Failure, Result};

/// Print the man page, or write it and one for each command to a folder
#[derive(clap::Args)]
pub struct Man {
    /// Such as ~/.local/share/man/man1
    dir: Option<PathBuf>,
}

impl Man {
    pub fn run(self) -> Result<()> {
        let Some(dir) = self.dir else {
            return Ok(clap_mangen::Man::new(Cli::command()).render(&mut std::io::stdout())?);
        };
        std::fs::create_dir_all(&dir).and_then(|()| clap_mangen::generate_to(Cli::command(), &dir)).map_err(
            |error| {
                Failure::new(
                    format!("cannot write to {}: {error}", dir.display()),
                    "Give a folder that you may write to.",
                )
            },
        )
    }
}
