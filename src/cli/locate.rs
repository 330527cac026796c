//! Finds the room for a person's command, or says what became of it.

use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::client::Client;
use crate::doctor::mount_elsewhere;
use crate::edits::trial::IN_TRIAL;
use crate::failure::{Failure, Result};
use crate::places::last_mount::LastMount;
use crate::places::{self, Label, absolute, real};
use crate::text::{printable, shell_word};

pub fn client(room: Option<&Path>) -> Result<Client> {
    Client::find(room).map_err(|failure| whereabouts(room.unwrap_or(".".as_ref())).unwrap_or(failure))
}

/// The same, but a project that was mounted before, and is not now, is first mounted again.
pub fn mounted_client(room: Option<&Path>) -> Result<Client> {
    client(room).or_else(|failure| {
        let Some(LastMount { project, mountpoint, options, .. }) = lapsed_mount(room.unwrap_or(".".as_ref()))
        else {
            return Err(failure);
        };
        let mut mount = Command::new(std::env::current_exe()?);
        let output =
            mount.args(["mount", "--detach"]).args(options).args([&project, &mountpoint]).output()?;
        // Another `exec` may have been quicker.
        let client = Client::find(Some(&mountpoint)).map_err(|_| Failure::from_output(&output.stderr))?;
        eprintln!(
            "agentroom: {}",
            printable(&format!("mounted {} again, at {}.", project.display(), mountpoint.display()))
        );
        Ok(client)
    })
}

fn lapsed_mount(place: &Path) -> Option<LastMount> {
    let place = real(&absolute(place).ok()?)?;
    if is_in_trial() || mount_elsewhere(&place).is_some() {
        return None;
    }
    let states = places::states(None).ok()?;
    let unrecorded = || places::project_of(place.components().as_path(), &states).map(LastMount::over_itself);
    LastMount::around(&place, &states).or_else(unrecorded)
}

fn is_in_trial() -> bool {
    std::env::var_os(IN_TRIAL).is_some()
}

/// For a command about `path`. Outside every room, that path leads to its own, and is made absolute.
pub fn client_for(room: Option<&Path>, path: Option<&mut PathBuf>) -> Result<Client> {
    let (None, Some(path)) = (room, path) else { return client(room) };
    Client::find(None).or_else(|_| {
        *path = absolute(path)?;
        let is_folder = |path: &&Path| {
            path.metadata().map_or_else(|error| error.kind() == ErrorKind::NotConnected, |meta| meta.is_dir())
        };
        client(path.ancestors().find(is_folder))
    })
}

pub fn is_in_no_mount(place: &Path) -> bool {
    mountd::label(place).is_ok_and(|label| label.is_none())
}

/// For a place in a project that is mounted elsewhere, or once was mounted.
fn whereabouts(place: &Path) -> Option<Failure> {
    let place = real(&absolute(place).ok()?).filter(|place| is_in_no_mount(place))?;
    if is_in_trial() {
        return Some(Failure::new("this runs inside `agentroom try`, which is no room", "Run it outside."));
    }
    let shown = place.components().as_path().display();
    let word = |path: &Path| shell_word(path.as_os_str().as_bytes());
    if let Some(Label { mountpoint, .. }) = mount_elsewhere(&place) {
        return Some(Failure::new(
            format!("{shown} is not in a room: its project is mounted at {}", mountpoint.display()),
            format!("Change to there, or pass --room {}.", word(&mountpoint)),
        ));
    }
    let project = places::project_of(place.components().as_path(), &places::states(None).ok()?)?;
    Some(Failure::new(
        format!("{shown} is not in a room, as its project is not mounted"),
        format!(
            "The history is kept, and is there again after `agentroom mount --detach {}`.",
            word(project)
        ),
    ))
}
