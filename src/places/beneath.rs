//! The folder beneath a seat. A container that does not see the mount gets this folder in its place,
//! so it says what is wrong and takes no writes.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use mountd::platform::set_immutable;
use rustix::fs::{AtFlags, Dir, unlinkat};

use crate::failure::{Failure, Result};

const NOTE: &str = "THIS-IS-NOT-THE-ROOM.txt";
const OWNER_MAY_WRITE: u32 = 0o200;
const WHAT_TO_DO: &str = "In a container, make the seat first and then start it again; for rootless podman, run \
    `podman system migrate` in between. Elsewhere, mount the room again, or run `agentroom unmount` on this folder.";

pub struct Beneath(File);

impl Beneath {
    /// To be called before the seat covers it.
    pub fn prepare(folder: &Path) -> Result<Self> {
        let beneath = Self(File::open(folder)?);
        beneath.set_locked(false)?;
        let note = format!(
            "This is the folder beneath a seat of agentroom. Nothing written here reaches the project.\n{WHAT_TO_DO}\n"
        );
        fs::write(folder.join(NOTE), note).map_err(|error| Failure::cannot_write(folder, error))?;
        Ok(beneath)
    }

    /// For a folder whose seat has ended without tidying up.
    pub fn left_at(folder: &Path) -> Option<Self> {
        if folder.join(NOTE).exists() { File::open(folder).ok().map(Self) } else { None }
    }

    /// To be called once the seat covers it, since only a folder that can be written may be mounted on.
    pub fn lock(&self) -> Result<()> {
        self.set_locked(true)
    }

    fn set_locked(&self, is_locked: bool) -> Result<()> {
        // Only root may set this flag, and only root would get past the mode.
        let _ = set_immutable(&self.0, false);
        let mode = self.0.metadata()?.permissions().mode();
        let mode = if is_locked { mode & !OWNER_MAY_WRITE } else { mode | OWNER_MAY_WRITE };
        self.0.set_permissions(Permissions::from_mode(mode))?;
        let _ = set_immutable(&self.0, is_locked);
        Ok(())
    }

    /// Whether something has been written there all the same.
    pub fn has_strays(&self) -> bool {
        let names = Dir::read_from(&self.0).into_iter().flatten().flatten();
        names
            .into_iter()
            .any(|entry| ![".", "..", NOTE].iter().any(|own| entry.file_name().to_bytes() == own.as_bytes()))
    }

    /// Makes it an ordinary folder again.
    pub fn restore(&self) -> Result<()> {
        self.set_locked(false)?;
        let _ = unlinkat(&self.0, NOTE, AtFlags::empty());
        Ok(())
    }
}

/// What to tell a program that stands beneath a seat.
pub fn warning_at(place: &Path) -> Option<Failure> {
    let folder = place.ancestors().find(|folder| folder.join(NOTE).exists())?;
    let cause = format!(
        "{} is the folder beneath a seat, and nothing written there reaches the project",
        folder.display()
    );
    Some(Failure::new(cause, WHAT_TO_DO))
}
