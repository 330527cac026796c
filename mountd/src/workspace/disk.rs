//! Takes into the history what the project folder holds.

use std::fs::Metadata;
use std::io;
use std::path::Path;

use super::Workspace;
use super::publish::{OnDisk, Placing};
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::{Stamp, if_present};
use crate::history::content::Content;
use crate::history::{Recorded, Save, Tracked};
use crate::identity::Caller;
use crate::knowledge::{Basis, View};
use crate::numbers::Revision;
use crate::rules::Class;

/// A write that is cut short, by a signal, a full disk or a power cut, ends with a whole page.
const PAGE: usize = 4096;

/// Whether `disk` is what an interrupted write of `text` would have left.
pub fn is_torn(disk: &Content, text: &[u8]) -> bool {
    matches!(disk, Content::Text(start) if start.len().is_multiple_of(PAGE) && text.starts_with(start))
}

impl Workspace {
    pub fn read_disk(&self, path: &Path) -> Result<Content> {
        Ok(self.read_with_stamp(path)?.0)
    }

    /// The stamp is taken first, so a write in between makes it stale and not the content.
    pub(super) fn read_with_stamp(&self, path: &Path) -> Result<(Content, Option<Stamp>)> {
        let mut stamp = None;
        let read = |meta: Metadata| {
            stamp = Some(Stamp::from(&meta));
            match meta.file_type() {
                kind if kind.is_symlink() => self.folder.read_link(path).map(Content::Link),
                kind if !kind.is_file() => Ok(Content::Absent),
                _ if meta.len() == 0 => Ok(Content::Text(Vec::new())),
                _ => Content::read(&self.folder.open_to_read(path)?),
            }
        };
        let content = match if_present(self.folder.metadata(path).and_then(read)) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Content::Unkept,
            other => other?.unwrap_or(Content::Absent),
        };
        Ok((content, stamp))
    }

    pub(super) fn stamp(&self, path: &Path) -> Result<Option<Stamp>> {
        Ok(if_present(self.folder.metadata(path))?.as_ref().map(Stamp::from))
    }

    /// `path` may have changed straight in the project folder. It may be half written now, so it
    /// is only checked when it is next opened, or when somebody asks for the history. Returns false
    /// for a plain path.
    pub fn suspect(&mut self, path: &Path) -> bool {
        self.note_changed(path);
        let may_merge = self.class(path) != Class::Plain;
        if may_merge && matches!(self.store().file_at(path), Ok(Some(_))) {
            self.suspects.insert(path.into());
        } else if may_merge {
            self.note_stranger(path);
        }
        may_merge
    }

    pub(super) fn review_suspects(&mut self) -> Result<()> {
        while let Some(path) = self.suspects.pop_first() {
            self.catch_up_by_stamp(&path)?;
        }
        Ok(())
    }

    /// The history of `path`, which is begun if there is none.
    pub fn track(&mut self, path: &Path) -> Result<Tracked> {
        if let Some(file) = self.catch_up(path)? {
            return Ok(file);
        }
        let mut file = self.history.file_or_new(path)?;
        self.begin_history(&mut file)?;
        Ok(file)
    }

    fn begin_history(&mut self, file: &mut Tracked) -> Result<()> {
        let (content, stamp) = self.read_with_stamp(&file.path)?;
        if content == Content::Absent || self.is_unsettled(&file.path) {
            return Ok(());
        }
        let (author, time) = match self.birth_outside(&file.path) {
            Some(born) => (AgentId::OUTSIDE, born),
            None => (AgentId::ORIGINAL, Moment::BEGINNING),
        };
        self.history.record(file, Save::exact(Caller::nameless(author), time, &content))?;
        file.stamp = stamp;
        self.history.note_published(file)
    }

    /// A file that appeared behind the mount's back is news to the agents who were here before.
    fn birth_outside(&mut self, path: &Path) -> Option<Moment> {
        let born = Moment::from(self.folder.metadata(path).ok()?.created().ok()?);
        // One that was added with `git add -f` was plain when it was born.
        let is_news = born > self.accounted_for && !self.rules.is_ignored(&self.folder, path);
        is_news.then(|| born.min(self.host.now()))
    }

    /// Whether the file is as it was found, so that a history of it would say no more than the disk.
    pub fn is_untouched(&mut self, path: &Path) -> Result<bool> {
        Ok(self.store().file_at(path)?.is_none()
            && !self.is_unsettled(path)
            && self.class(path) != Class::Plain
            && self.birth_outside(path).is_none())
    }

    /// Like [`catch_up`](Self::catch_up), but an unchanged stamp is trusted.
    pub(super) fn catch_up_by_stamp(&mut self, path: &Path) -> Result<Option<Tracked>> {
        let Some(mut file) = self.store().file_at(path)? else { return Ok(None) };
        if !self.is_unsettled(path) && !looks_unchanged(&file, self.stamp(path)?) {
            self.reconcile(&mut file)?;
        }
        Ok(Some(file))
    }

    /// Records a change that was made straight in the project folder, and puts a version there
    /// that could not be put there before. `None` for a path without a history.
    pub(super) fn catch_up(&mut self, path: &Path) -> Result<Option<Tracked>> {
        let Some(mut file) = self.store().file_at(path)? else {
            self.unpublished.remove(path);
            return Ok(None);
        };
        if !self.is_unsettled(path) {
            self.history.load(&file)?;
            self.reconcile(&mut file)?;
        }
        Ok(Some(file))
    }

    fn reconcile(&mut self, file: &mut Tracked) -> Result<()> {
        if file.head == Revision::NONE {
            return self.begin_history(file);
        }
        let (disk, stamp) = self.read_with_stamp(&file.path)?;
        let head = self.history.content(file.id, file.head)?;
        let is_current = match disk {
            // Its bytes cannot be compared.
            Content::Unkept => looks_unchanged(file, stamp) || file.stamp.is_none(),
            _ => disk == head,
        };
        if is_current {
            self.unpublished.remove(&file.path);
            if looks_unchanged(file, stamp) {
                return Ok(());
            }
            file.published = file.head;
            file.stamp = stamp;
            return self.history.note_published(file);
        }
        let mut view = View::At(file.published);
        if !self.is_only_behind(file, &disk, stamp, &head)? {
            let save = Save::exact(Caller::nameless(AgentId::OUTSIDE), self.host.now(), &disk);
            view = self.record_on_disk(file, stamp, Save { basis: Basis::OnDisk(view), ..save })?.written;
        }
        self.publish(file, Placing::default(), OnDisk { view, stamp })
    }

    /// Whether the project folder differs from the history only because a version has not got there.
    fn is_only_behind(
        &self,
        file: &Tracked,
        disk: &Content,
        stamp: Option<Stamp>,
        head: &Content,
    ) -> Result<bool> {
        if file.published == file.head {
            return Ok(false);
        }
        Ok((stamp.is_some() && stamp == file.stamp)
            || is_torn(disk, head.text())
            || *disk == self.history.content(file.id, file.published)?)
    }

    /// Records a save that is in the project folder with this stamp. Until its result is published,
    /// only the stamp tells the unmerged text there from a change that removes the teammates' work.
    pub(super) fn record_on_disk(
        &mut self,
        file: &mut Tracked,
        stamp: Option<Stamp>,
        save: Save,
    ) -> Result<Recorded> {
        file.stamp = stamp;
        self.history.record(file, save)
    }
}

fn looks_unchanged(file: &Tracked, stamp: Option<Stamp>) -> bool {
    file.published == file.head && stamp.is_some() && stamp == file.stamp
}
