//! Changes the project folder for another machine. No program makes these changes, so they take no steps.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::fs::{AtFlags, RenameFlags};
use rustix::io::Errno;

use super::messages::shared_mode;
use crate::error::Result;
use crate::folder::if_present;
use crate::history::content::{Content, Form};
use crate::history::{Save, Tracked};
use crate::identity::Caller;
use crate::workspace::Workspace;
use crate::workspace::publish::{OnDisk, Placing};

impl Workspace {
    /// The history has the save before the project folder does, so no crash makes it pass for a change behind the mount.
    pub(super) fn put_save(&mut self, file: &mut Tracked, save: Save) -> Result<()> {
        let on_disk = OnDisk::published(file);
        let [old, new] = [self.history.form(file.id, file.head)?, save.content.form()];
        if [old, new].iter().any(|form| matches!(form, Form::Absent | Form::Link)) {
            self.note_name_changed(&file.path);
        }
        if *save.content == Content::Absent
            && let Ok(meta) = self.folder.metadata(&file.path)
        {
            self.history.note_mode(file.id, &meta)?;
        }
        self.history.record(file, Save { on_disk: false, ..save })?;
        self.publish(file, Placing::default(), on_disk)
    }

    /// Returns whether that has changed it.
    pub(super) fn put_mode(&mut self, path: &Path, mode: u32) -> Result<bool> {
        let Some(pinned) = if_present(self.folder.pin(path))? else { return Ok(false) };
        let meta = pinned.metadata()?;
        let mode = mode & 0o777 | if meta.is_dir() { 0o700 } else { 0o400 };
        if shared_mode(&meta).is_none_or(|old| old == mode) {
            return Ok(false);
        }
        self.host.admit_write()?;
        pinned.set_permissions(Permissions::from_mode(mode))?;
        self.note_name_changed(path);
        Ok(true)
    }

    /// The top of the project keeps the mode that it has on each machine.
    pub(super) fn put_folder(&mut self, path: &Path, mode: u32) -> Result<()> {
        if path.file_name().is_none() {
            return Ok(());
        }
        if self.stamp(path)?.is_none() {
            self.folder.make_parents(&path.join("_"))?;
            self.note_name_changed(path);
        }
        self.put_mode(path, mode).map(drop)
    }

    /// One that holds anything stays.
    pub(super) fn remove_empty_folder(&mut self, path: &Path) -> Result<()> {
        match if_present(self.folder.unlink(path, AtFlags::REMOVEDIR)) {
            Err(error) if Errno::from_io_error(&error) == Some(Errno::NOTEMPTY) => {}
            removed => removed.map(|_| self.note_name_changed(path))?,
        }
        Ok(())
    }

    /// Nothing may be at `to`.
    pub(super) fn put_rename(&mut self, from: &Path, to: &Path, by: Caller) -> Result<()> {
        if !self.folder.metadata(from)?.is_dir() {
            self.track(from)?;
        }
        self.folder.make_parents(to)?;
        self.rename_at_once(from, to, RenameFlags::empty(), by)?;
        self.sharing.changed_names.push((from.into(), Some(to.into())));
        Ok(())
    }

    fn note_name_changed(&mut self, path: &Path) {
        self.sharing.changed_names.push((path.into(), None));
    }
}
