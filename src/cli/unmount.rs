use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::locate::is_in_no_mount;
use crate::client::Client;
use crate::doctor::mount_elsewhere;
use crate::failure::{Failure, Result};
use crate::places::beneath::Beneath;
use crate::places::{Label, Place, absolute, clear_dead_mount};
use crate::protocol::{Request, is_socket_gone};
use crate::room::State;
use crate::text::{listed, printable};

/// A daemon gives writers two seconds, and may then have large files to merge.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(20);

/// End a mount, or one of its seats
///
/// Files that are still being written get two seconds to be closed, and are then saved as they are.
/// Agents that are still running are cut off, and named.
#[derive(clap::Args)]
pub struct Unmount {
    /// Any path in the mount, its project or a seat [default: the working directory]
    path: Option<PathBuf>,
}

impl Unmount {
    pub fn run(self, room: Option<PathBuf>) -> Result<()> {
        let place = absolute(&self.path.or(room).unwrap_or(".".into()))?;
        // Standing in the mount would keep the kernel from letting go of it.
        std::env::set_current_dir("/")?;
        let dead = clear_dead_mount(&place)?;
        let left = if is_in_no_mount(dead.as_ref().unwrap_or(&place)) {
            Beneath::left_at(dead.as_ref().unwrap_or(&place))
        } else {
            None
        };
        let report = match (dead, left) {
            (_, Some(beneath)) => {
                beneath.restore()?;
                format!(
                    "Removed the seat at {}, which had outlived its room. The next mount recovers its last saves.",
                    place.display()
                )
            }
            (Some(dead), None) => format!(
                "Removed the dead mount at {}. The next mount recovers its last saves.",
                dead.display()
            ),
            (None, None) => unmount(&find(&place)?)?,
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

fn unseat(client: &Client) -> Result<String> {
    let folder = &client.label().mountpoint;
    let request = Request::Unseat { folder: Place(folder.clone()) };
    // Where the socket is out of reach, the seat itself says why it refuses.
    let has_strays: bool = client.past_seat().call(&request).or_else(|_| client.call(&request))?;
    let strays =
        if has_strays { " The files there were written beneath it, and are not in the project." } else { "" };
    Ok(format!("Ended the seat at {}.{strays}", folder.display()))
}

fn unmount(client: &Client) -> Result<String> {
    if client.label().seat.is_some() {
        return unseat(client);
    }
    if is_socket_gone(&client.label().state) {
        return end_without_socket(client.label());
    }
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
    Ok(format!("Unmounted {}.", client.label().mountpoint.display()))
}

/// Ends a daemon that can no longer be asked to. Either way it saves what is still open.
fn end_without_socket(label: &Label) -> Result<String> {
    let mountpoint = label.mountpoint.display();
    let refusal = |error: std::io::Error| {
        Failure::new(format!("cannot unmount {mountpoint}: {error}"), "Only the user who mounted it can.")
    };
    match Pid::from_raw(label.pid.cast_signed()) {
        Some(pid) if label.is_daemon_in_sight() => {
            kill_process(pid, Signal::TERM).map_err(|errno| refusal(errno.into()))?;
            wait_for_end(label)?;
        }
        // The daemon then ends when the last process has left the mount.
        _ => mountd::detach(&label.mountpoint).map_err(refusal)?,
    }
    let mut report = format!("Unmounted {mountpoint}.");
    if !label.state.exists() {
        report += &format!(" Its history is gone, since {} was deleted.", label.state.display());
    }
    Ok(report)
}

fn wait_for_end(label: &Label) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while label.is_daemon_in_sight() {
        if Instant::now() > deadline {
            let cause = format!("the daemon, pid {}, has been told to end and is still running", label.pid);
            return Err(Failure::new(cause, "Wait for it: killing it loses the files that are still open."));
        }
        std::thread::sleep(POLL);
    }
    Ok(())
}
