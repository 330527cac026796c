//! The folders of a mount: where they lie, and whether they can be used.

pub mod beneath;
pub mod branch;
pub mod heads;
mod label;
pub mod last_mount;
pub mod pnpm;
pub mod repository;

use std::io::{ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use uuid::Uuid;

pub use self::label::{Label, Place};
use crate::failure::{Failure, Result};
use crate::text::shell_word;

/// `path` from the root, by way of the working directory's name. A shell that stood in a folder
/// before it was mounted over still sees what lies below, but the name leads into the mount.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|error| {
        Failure::new(
            format!("cannot locate {path:?}: {error}"),
            "If its mount is gone, run `cd \"$PWD\"` first.",
        )
    })
}

/// Where symbolic links lead, for a path whose end need not exist.
pub fn real(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|start| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?)))
}

/// Decides where the mount of `project` and its state lie.
pub fn choose(project: &Path, mountpoint: Option<&Path>, states: Option<&Path>) -> Result<Label> {
    let given_project = absolute(project)?;
    let given_mountpoint = absolute(mountpoint.unwrap_or(project))?;
    clear_dead_mount(&given_project)?;
    clear_dead_mount(&given_mountpoint)?;
    let project = free_folder(&given_project, "Check the path of the project.")?;
    let create = format!("Create it: mkdir {}", shell_word(given_mountpoint.as_os_str().as_bytes()));
    let mountpoint = free_folder(&given_mountpoint, &create)?;
    if mountpoint != project {
        let fix = "Choose an empty folder elsewhere, or leave it out to mount over the project itself.";
        if mountpoint.starts_with(&project) {
            return Err(Failure::new(
                format!("the mountpoint {} is inside the project", mountpoint.display()),
                fix,
            ));
        }
        if mountpoint.read_dir()?.next().is_some() {
            return Err(Failure::new(format!("the mountpoint {} is not empty", mountpoint.display()), fix));
        }
    }
    let state = self::states(states)?.join(state_name(&project));
    if state.starts_with(&project) || state.starts_with(&mountpoint) {
        let cause = format!("the state folder {} is inside the project or its mount", state.display());
        return Err(Failure::new(cause, "Pass --state with a folder elsewhere."));
    }
    Ok(Label::of_this_process(project, mountpoint, state))
}

/// Decides whether a seat of the room can lie at `given`, beside those that are `taken`.
pub fn choose_seat<'a>(
    room: &'a Label,
    given: &Path,
    taken: impl Iterator<Item = &'a Path>,
) -> Result<PathBuf> {
    let fix = "Choose an empty folder elsewhere.";
    let shown = given.display();
    let place = real(given).unwrap_or_else(|| given.into());
    if [&room.project, &room.mountpoint].iter().any(|top| place.starts_with(top)) {
        return Err(Failure::new(format!("{shown} is inside the project"), fix));
    }
    if place.starts_with(&room.state) || taken.into_iter().any(|seat| place.starts_with(seat)) {
        return Err(Failure::new(
            format!("{shown} is a seat already, or lies in one or in the room's state"),
            fix,
        ));
    }
    clear_dead_mount(given)?;
    let folder =
        free_folder(given, &format!("Create it: mkdir {}", shell_word(given.as_os_str().as_bytes())))?;
    beneath::Beneath::left_at(&folder).map_or(Ok(()), |left| left.restore())?;
    if folder.read_dir()?.next().is_some() {
        return Err(Failure::new(format!("{shown} is not empty"), fix));
    }
    Ok(folder)
}

/// Replaces a file that only the user may read, at once and lastingly.
pub fn store_json(file: &Path, value: &impl serde::Serialize) -> Result<()> {
    let json = serde_json::to_vec(value)?;
    let store = || {
        let mut fresh = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
        fresh.write_all(&json)?;
        fresh.as_file().sync_all()?;
        fresh.persist(file).map(drop).map_err(|refused| refused.error)
    };
    store().map_err(|error| Failure::cannot_write(file, error))
}

/// The folder that holds the projects' state folders. It need not exist.
pub fn states(given: Option<&Path>) -> Result<PathBuf> {
    let states = given.map_or_else(default_states, absolute)?;
    Ok(real(&states).unwrap_or(states))
}

/// The project at or above `place` that has a history below `states`.
pub fn project_of<'a>(place: &'a Path, states: &Path) -> Option<&'a Path> {
    place.ancestors().find(|folder| states.join(state_name(folder)).exists())
}

/// Removes the mount of ours in which `path` lies, if its daemon is gone. Returns where it was.
pub fn clear_dead_mount(path: &Path) -> Result<Option<PathBuf>> {
    let is_dead =
        |path: &&Path| mountd::label(path).is_err_and(|error| error.kind() == ErrorKind::NotConnected);
    let Some(top) = path.ancestors().take_while(is_dead).last() else { return Ok(None) };
    let refusal = |cause| {
        Failure::new(
            format!("{} is a dead mount {cause}", top.display()),
            "Remove it with `fusermount3 -uz`, or on macOS with `umount -f`.",
        )
    };
    if mountd::platform::mount_source(top)?.is_none_or(|source| !source.contains("agentroom")) {
        return Err(refusal("of another program".into()));
    }
    mountd::detach(top).map_err(|error| refusal(format!("that cannot be removed: {error}")))?;
    Ok(Some(top.into()))
}

fn free_folder(path: &Path, fix_if_missing: &str) -> Result<PathBuf> {
    let shown = path.display();
    let real =
        path.canonicalize().and_then(|real| real.read_dir().map(|_| real)).map_err(|error| {
            match error.kind() {
                ErrorKind::NotFound => {
                    Failure::new(format!("the folder {shown} does not exist"), fix_if_missing)
                }
                ErrorKind::NotADirectory => {
                    Failure::new(format!("{shown} is not a folder"), "Give the path of a folder.")
                }
                _ => {
                    Failure::new(format!("cannot open {shown}: {error}"), "Give a folder that you may read.")
                }
            }
        })?;
    match mountd::label(&real)?.map(|label| serde_json::from_slice::<Label>(&label)) {
        Some(Ok(Label { mountpoint, .. })) if mountpoint != real => Err(Failure::new(
            format!("{shown} lies inside the mount {}", mountpoint.display()),
            "Use that mount, or run `agentroom unmount` in it first.",
        )),
        Some(_) => Err(Failure::new(
            format!("{shown} is mounted already"),
            "Use that mount, or run `agentroom unmount` in it first.",
        )),
        None => Ok(real),
    }
}

fn default_states() -> Result<PathBuf> {
    let from_xdg = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let base = from_xdg.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    base.map(|base| base.join("agentroom"))
        .ok_or_else(|| Failure::new("there is no home folder", "Pass --state DIR."))
}

/// Part of the stored format: a project finds its history again by this name.
pub fn state_name(project: &Path) -> String {
    let name = project.file_name().unwrap_or_default().as_bytes();
    let readable: String = name
        .iter()
        .take(32)
        .map(|&byte| if byte.is_ascii_alphanumeric() { byte.into() } else { '_' })
        .collect();
    format!("{readable}-{}", Uuid::new_v5(&Uuid::NAMESPACE_URL, project.as_os_str().as_bytes()).simple())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_project_keeps_the_name_of_its_state_folder() {
        assert_eq!(super::state_name("/srv/my app".as_ref()), "my_app-f5a06883619b55b9ba887cb987b5ec9e");
    }
}
