//! With `--allow-other`, a new file belongs to whoever made it, not to the daemon's user.

use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use rustix::fs::Mode;

use super::Fs;
use super::answers::Found;
use super::ids::NodeId;
use crate::error::Result;

/// The user and group on whose behalf a file is made.
#[derive(Clone, Copy)]
pub struct Account {
    pub user: u32,
    pub group: u32,
}

impl Fs {
    /// Gives a file that was just made in `folder` to its maker. Only root can.
    pub(super) fn hand_over(&mut self, mut found: Found, folder: NodeId, account: Account) -> Result<Found> {
        let made = &found.attributes.file;
        let is_own = made.uid() == account.user && made.gid() == account.group;
        if is_own || !rustix::process::geteuid().is_root() {
            return Ok(found);
        }
        let folder = self.workspace.folder().metadata(&self.nodes.path(folder)?)?;
        let inherits_group = Mode::from_raw_mode(folder.mode() as _).contains(Mode::SGID);
        let group = if inherits_group { None } else { Some(account.group) };
        let file = self.pin(found.node)?;
        file.set_owner(Some(account.user), group)?;
        // A change of owner clears the set-id bits.
        if !made.is_symlink() {
            file.set_permissions(Permissions::from_mode(made.mode()))?;
        }
        found.attributes = self.attributes_given(found.node, None)?;
        Ok(found)
    }
}
