use std::path::PathBuf;
use std::process::ExitCode;

use mountd::AgentName;

use super::mount::Serving;
use crate::daemon::Joining;
use crate::failure::{Failure, Result};
use crate::link::Invitation;
use crate::places::{absolute, clear_dead_mount};

/// Become a guest of a room on another machine
///
/// It fills the folder, and mounts it once it is complete. The same command resumes, also offline.
#[derive(clap::Args)]
pub struct Join {
    /// What `agentroom share` has written
    invitation: PathBuf,
    /// An empty folder, or a clean clone of the room's repository
    dir: PathBuf,
    /// What the room is to call this machine [default: its host name]
    #[arg(long)]
    name: Option<AgentName>,
    /// Reach the broker at another address than the invitation's, as through a tunnel
    #[arg(long, value_name = "URL")]
    broker: Option<String>,
    #[command(flatten)]
    serving: Serving,
}

impl Join {
    pub fn run(self) -> Result<ExitCode> {
        let mut invitation = Invitation::read(&self.invitation)?;
        if let Some(url) = &self.broker {
            invitation.broker = invitation.broker.at(url)?;
        }
        clear_dead_mount(&absolute(&self.dir)?)?;
        std::fs::create_dir_all(&self.dir).map_err(|error| Failure::cannot_write(&self.dir, error))?;
        self.serving.serve(&self.dir, None, Some(Joining { invitation, name: self.name }))
    }
}
