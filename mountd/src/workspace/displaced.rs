//! Keeps what is written behind the mount into a file that a save has just replaced.
//!
//! No system call replaces a file only if it is unchanged. So a program that works straight in the
//! project folder may write to the old one, between the last check and the rename or at any time after.
//! The old file is therefore held open until nobody has it open for writing, and what has changed in
//! it is merged as a save by `outside`.
//!
//! A file that is renamed to a plain path may be the backup of a save, and is held too. It is let go
//! as soon as it is put to any use under that name: what it holds from then on is meant for that file.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Workspace;
use super::publish::{OnDisk, Placing};
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::Stamp;
use crate::history::content::{Content, Form, MERGE_LIMIT};
use crate::history::{FileId, Save, Tracked};
use crate::identity::Caller;
use crate::knowledge::{Basis, View};
use crate::platform;

/// An open that found the old file by its name just in time counts as a writer only a moment later.
const LONGEST_OPEN: Duration = Duration::from_millis(50);
/// How long a file must have been quiet where the system does not say whether it has a writer.
const QUIET: Duration = Duration::from_secs(2);
/// Each takes a descriptor.
const MOST_HELD: usize = 256;

/// A file that has lost its name, or is about to.
pub struct Displaced {
    file: FileId,
    handle: File,
    /// As much of it as the history has.
    known: OnDisk,
    /// When it lost its name, or last changed.
    since: Moment,
    /// The plain path to which it was renamed.
    backup: Option<PathBuf>,
}

impl Workspace {
    /// To be called before the file is replaced or deleted.
    pub(super) fn hold(&self, file: &Tracked, known: OnDisk) -> Option<Displaced> {
        // As on a disk, what is written through the mount to a deleted file is gone with it.
        if self.drafts.is_written_in_place(&file.path) {
            return None;
        }
        // Nothing of it could be merged, and whoever deletes it may be doing so to make room.
        if known.stamp.is_some_and(|stamp| stamp.size() > MERGE_LIMIT) {
            return None;
        }
        let handle = self.folder.hold(&file.path)?;
        Some(Displaced { file: file.id, handle, known, since: self.host.now(), backup: None })
    }

    /// Like [`hold`](Self::hold), for a path whose history has just been brought up to date.
    pub(super) fn hold_published(&self, path: &Path) -> Result<Option<Displaced>> {
        if self.is_unsettled(path) {
            return Ok(None);
        }
        Ok(self.store().file_at(path)?.and_then(|file| self.hold(&file, OnDisk::published(&file))))
    }

    /// Like [`hold_published`](Self::hold_published), for a file that `by` renames to the plain path `to`.
    pub(super) fn hold_backup(&self, path: &Path, to: &Path, by: Caller) -> Result<Option<Displaced>> {
        // Such a draft follows the file, and is saved into it.
        if self.drafts.iter().any(|draft| draft.is_at(path) && draft.moves_with(by)) {
            return Ok(None);
        }
        Ok(self.hold_published(path)?.map(|old| Displaced { backup: Some(to.into()), ..old }))
    }

    /// The plain files at or below `path` are written, linked or renamed, and so are no mere backups.
    pub fn let_backups_go(&mut self, path: &Path) {
        self.displaced.retain(|old| !old.is_backup_below(path));
    }

    /// To be called once it has lost its name.
    pub(super) fn watch_displaced(&mut self, displaced: Option<Displaced>) {
        self.displaced.extend(displaced);
        if self.displaced.len() <= MOST_HELD {
            return;
        }
        // A save is under way, so none can be made now. The oldest that has no news makes way.
        let is_quiet =
            |old: &Displaced| !old.has_changed() && platform::has_writer(&old.handle) != Some(true);
        let index = self.displaced.iter().position(is_quiet).unwrap_or(0);
        if let Some(old) = self.displaced.remove(index) {
            self.folder.free_later(old.handle);
        }
    }

    pub(super) fn review_displaced(&mut self) -> Result<()> {
        let mut result = Ok(());
        for mut old in std::mem::take(&mut self.displaced) {
            match self.review(&mut old) {
                Ok(true) => self.folder.free_later(old.handle),
                other => {
                    result = result.and(other.map(drop));
                    self.displaced.push_back(old);
                }
            }
        }
        result
    }

    /// Returns whether nothing more can come from it.
    fn review(&mut self, old: &mut Displaced) -> Result<bool> {
        // Asked first: without a writer, what is read afterwards is final.
        let has_writer = platform::has_writer(&old.handle);
        let age = self.host.now().since(old.since);
        if old.has_changed() && !self.salvage(old, has_writer == Some(true))? {
            return Ok(false);
        }
        Ok(match has_writer {
            Some(has_writer) => !has_writer && age > LONGEST_OPEN,
            None => self.host.now().since(old.since) > QUIET,
        })
    }

    /// Merges what has changed. Returns false if that has to wait.
    fn salvage(&mut self, old: &mut Displaced, has_writer: bool) -> Result<bool> {
        let Some(path) = self.store().whereabouts(old.file)?.0 else { return Ok(true) };
        if self.is_unsettled(&path) {
            return Ok(false);
        }
        let meta = old.handle.metadata()?;
        // Under another name, such as a backup's, the text is not lost, and may be meant for that.
        if meta.nlink() > 0 {
            return Ok(true);
        }
        let content = Content::read(&old.handle)?;
        let base = self.history.resolve(old.file, &old.known.view)?;
        if content.text().is_empty() || content.text() == base.text.bytes() {
            old.known.stamp = Some(Stamp::from(&meta));
            return Ok(true);
        }
        // Half a rewrite would remove text, and half an append would split a line.
        let is_whole_append =
            content.text().starts_with(base.text.bytes()) && content.text().ends_with(b"\n");
        if has_writer && !is_whole_append {
            return Ok(false);
        }
        let Some(mut file) = self.catch_up(&path)? else { return Ok(true) };
        // A file that was deleted stays deleted.
        if self.history.form(file.id, file.head)? != Form::Text {
            return Ok(true);
        }
        let on_disk = OnDisk::published(&file);
        let save = Save::exact(Caller::nameless(AgentId::OUTSIDE), self.host.now(), &content);
        let save = Save { basis: Basis::OnDisk(View::Own(base)), on_disk: false, ..save };
        let written = self.history.record(&mut file, save)?.written;
        old.known = OnDisk { view: written, stamp: Some(Stamp::from(&meta)) };
        old.since = self.host.now();
        self.publish(&mut file, Placing { grows: true, ..Placing::default() }, on_disk)?;
        Ok(true)
    }

    /// Gives the held files of `file` copies of their bases, which `gc` may be about to drop.
    pub(super) fn pin_displaced(&mut self, file: FileId) -> Result<()> {
        for old in self.displaced.iter_mut().filter(|old| old.file == file) {
            old.known.view = View::Own(self.history.resolve(file, &old.known.view)?);
        }
        Ok(())
    }
}

impl Displaced {
    fn is_backup_below(&self, path: &Path) -> bool {
        // Once it is deleted, the path is another file's.
        self.backup.as_ref().is_some_and(|backup| backup.starts_with(path))
            && self.handle.metadata().is_ok_and(|meta| meta.nlink() > 0)
    }

    fn has_changed(&self) -> bool {
        self.handle.metadata().is_ok_and(|meta| Some(Stamp::from(&meta)) != self.known.stamp)
    }
}
