//! Makes the saves that settle a conflict. No program writes them, since they are others' work.

use std::path::Path;

use rustix::fs::AtFlags;
use rustix::io::Errno;

use super::Workspace;
use super::publish::{OnDisk, Placing};
use crate::agent::AgentId;
use crate::error::Result;
use crate::folder::if_present;
use crate::history::content::Content;
use crate::history::{ConflictId, Save, Tracked};
use crate::identity::Caller;

impl Workspace {
    /// The file with all that has happened to it recorded. `None` while it is being saved.
    pub fn file_at_rest(&mut self, path: &Path) -> Result<Option<Tracked>> {
        if self.is_unsettled(path) { Ok(None) } else { self.track(path).map(Some) }
    }

    /// Records one version after another, each as its author's. Only the last, which settles the
    /// conflicts, reaches the project folder.
    pub fn put_resolution(
        &mut self,
        file: &mut Tracked,
        versions: &[(AgentId, Content)],
        conflicts: &[ConflictId],
    ) -> Result<()> {
        let on_disk = OnDisk::published(file);
        let deletes = matches!(versions.last(), Some((_, Content::Absent)));
        if deletes {
            self.remove_resolved(&file.path)?;
        } else {
            self.folder.make_parents(&file.path)?;
        }
        for (index, (author, content)) in versions.iter().enumerate() {
            let resolves = Some(if index + 1 == versions.len() { conflicts } else { &[] });
            let save = Save::exact(Caller::nameless(*author), self.host.now(), content);
            // The project folder has anything but text as it is.
            let is_placed = !matches!(content, Content::Text(_));
            self.history.record(file, Save { on_disk: is_placed, resolves, ..save })?;
        }
        if deletes { Ok(()) } else { self.publish(file, Placing::default(), on_disk) }
    }

    /// The history has the file's content already, so a crash after this loses nothing. The kernel
    /// hears of it as of any change behind the mount.
    fn remove_resolved(&mut self, path: &Path) -> Result<()> {
        if self.read_disk(path)? == Content::Unkept {
            return Err(Errno::FBIG.into());
        }
        if_present(self.folder.unlink(path, AtFlags::empty()))?;
        self.note_changed(path);
        Ok(())
    }
}
