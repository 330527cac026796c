use std::path::PathBuf;
use std::process::ExitCode;

use super::Output;
use crate::client::Client;
use crate::failure::Result;
use crate::protocol::Request;
use crate::room::Claimed;

/// Claim files, folders or globs: all of them, or none and exit with 1
#[derive(clap::Args)]
pub struct Claim {
    /// They need not exist. Quote a glob, so that it also covers files to come
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// What you are doing there
    #[arg(long)]
    note: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Claim {
    pub fn run(self, client: &Client) -> Result<ExitCode> {
        let reply: Claimed =
            client.call(&Request::Claim { targets: client.targets(&self.paths)?, note: self.note })?;
        if reply.conflicts.is_empty() || self.output.json {
            self.output.show(&reply)?;
        } else {
            eprintln!("{reply}");
        }
        Ok(if reply.conflicts.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
