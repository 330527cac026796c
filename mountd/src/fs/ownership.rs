//! With `--allow-other`, a new file belongs to whoever made it, not to the daemon's user.

use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use rustix::fs::Mode;

use super::lookup::Found;
use super::{Fs, Link};
use crate::error::Result;

impl Fs {
    pub fn hand_over(&mut self, mut found: Found, link: &Link, user: u32, group: u32) -> Result<Found> {
        let made = &found.attributes.file;
        let is_own = made.uid() == user && made.gid() == group;
        if is_own || !rustix::process::geteuid().is_root() {
            return Ok(found);
        }
        let (folder, path) = (self.workspace.folder(), self.nodes.path_of(link)?);
        let inherits_group =
            Mode::from_raw_mode(folder.metadata(&self.nodes.path(link.parent)?)?.mode() as _)
                .contains(Mode::SGID);
        let file = folder.pin(&path)?;
        file.set_owner(Some(user), Some(group).filter(|_| !inherits_group))?;
        // A change of owner clears the set-id bits.
        if !made.is_symlink() {
            file.set_permissions(Permissions::from_mode(made.mode()))?;
        }
        found.attributes = self.attributes(found.node)?;
        Ok(found)
    }
}
