//! Finds the room for a person's command, or says what became of it.

use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::client::Client;
use crate::doctor::mount_elsewhere;
use crate::failure::{Failure, Result};
use crate::places::{self, Label, absolute, real};
use crate::text::shell_word;

pub fn client(room: Option<&Path>) -> Result<Client> {
    Client::find(room).map_err(|failure| whereabouts(room.unwrap_or(".".as_ref())).unwrap_or(failure))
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
