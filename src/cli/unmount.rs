use std::io::Write;
use std::path::{Path, PathBuf};

use super::locate::is_in_no_mount;
use crate::client::Client;
use crate::doctor::mount_elsewhere;
use crate::failure::{Failure, Result};
use crate::places::{absolute, clear_dead_mount};
use crate::protocol::Request;
use crate::room::State;
use crate::text::{listed, printable};

/// End a mount
///
/// Files that are still being written get two seconds to be closed, and are then saved as they are.
/// Agents that are still running are cut off, and named.
#[derive(clap::Args)]
pub struct Unmount {
    /// Any path in the mount or its project [default: the working directory]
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
            None => unmount(&find(&place)?)?,
        };
        Ok(writeln!(std::io::stdout(), "{}", printable(&report))?)
    }
}

fn find(place: &Path) -> Result<Client> {
    Client::find(Some(place)).or_else(|failure| {
        if !is_in_no_mount(place) {
            return Err(failure);
        }
        let label = mount_elsewhere(place).ok_or_else(|| {
            let cause = format!("{} is not in a room, so there is nothing to unmount", place.display());
            Failure::new(cause, "`agentroom doctor` lists your mounts.")
        })?;
        Client::find(Some(&label.mountpoint))
    })
}

fn unmount(client: &Client) -> Result<String> {
    // A room that cannot tell who is in it must still end.
    let here = client.call::<State>(&Request::Glance).map(|state| state.agents).unwrap_or_default();
    let running: Vec<_> = here.iter().map(|agent| &agent.name).filter(|name| !name.is_user()).collect();
    client.call::<()>(&Request::Unmount)?;
    if !running.is_empty() {
        eprintln!(
            "agentroom: still running, and now cut off from the files: {}. They get \"Transport endpoint is not \
             connected\", also after a new mount. End them, and start them again after `cd \"$PWD\"`.",
            listed(&running, 20)
        );
    }
    Ok(format!("Unmounted {}.", client.label.mountpoint.display()))
}
