use std::io::Write;
use std::path::PathBuf;

use crate::client::Client;
use crate::failure::Result;
use crate::places::{absolute, clear_dead_mount};
use crate::protocol::Request;
use crate::text::printable;

/// End a mount
///
/// Files that are still being written get two seconds to be closed, and are then saved as they are.
#[derive(clap::Args)]
pub struct Unmount {
    /// Any path in the mount [default: the working directory]
    path: Option<PathBuf>,
}

impl Unmount {
    pub fn run(self, room: Option<PathBuf>) -> Result<()> {
        let place = absolute(&self.path.or(room).unwrap_or(".".into()))?;
        // Standing in the mount would keep the kernel from letting go of it.
        std::env::set_current_dir("/")?;
        let report = match clear_dead_mount(&place)? {
            Some(dead) => format!(
                "Removed the dead mount at {}. The next mount recovers its last saves.",
                dead.display()
            ),
            None => {
                let client = Client::find(Some(&place))?;
                client.call::<()>(&Request::Unmount)?;
                format!("Unmounted {}.", client.label.mountpoint.display())
            }
        };
        Ok(writeln!(std::io::stdout(), "{}", printable(&report))?)
    }
}
