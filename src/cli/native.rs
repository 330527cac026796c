//! Gives this process, and all that it starts, ignored folders straight from the disk.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use mountd::platform::{enter_mount_namespace, mount_again};

use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::Question;

const FIX: &str = "Run it without --native.";

/// Makes those that are missing, and refuses any in which a save would merge.
pub fn prepare(client: &Client, given: &[PathBuf]) -> Result<Vec<RoomPath>> {
    let mut folders = Vec::new();
    for given in given {
        let path = client.resolve(given)?;
        if !client.ask_history::<bool>(Question::IsPlainFolder { path: path.clone() })? {
            let cause = format!("git does not ignore all of {path}, so saves there have to merge");
            return Err(Failure::new(
                cause,
                "Give --native an ignored folder, such as node_modules or target.",
            ));
        }
        let folder = client.label().mountpoint.join(&path);
        fs::create_dir_all(&folder).map_err(|error| Failure::cannot_write(&folder, error))?;
        folders.push(path);
    }
    Ok(folders)
}

/// Binds the project's own folders over those below `top`. This process must have one thread.
pub fn enter(client: &Client, folders: &[RoomPath], top: &Path) -> Result<()> {
    if folders.is_empty() {
        return Ok(());
    }
    let beneath = client.label().folder_beneath();
    let beneath =
        beneath.ok_or_else(|| Failure::new("the project's own folder is out of reach here", FIX))?;
    let bind = || -> io::Result<()> {
        // A bind takes no source by way of `/proc`, but one that is relative to a working directory there.
        env::set_current_dir(beneath)?;
        enter_mount_namespace()?;
        folders.iter().try_for_each(|folder| mount_again(folder.as_ref(), &top.join(folder)))?;
        env::set_current_dir(client.here())
    };
    bind()
        .map_err(|error| Failure::new(format!("no folder can be mounted in a namespace here: {error}"), FIX))
}
