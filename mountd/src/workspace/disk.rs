//! Keeps the project folder and the history in step.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use super::Workspace;
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::folder::{Source, Stamp, if_present};
use crate::history::content::Content;
use crate::history::{Basis, Save, Tracked};
use crate::identity::Caller;

/// How a new version gets into the project folder.
#[derive(Clone, Copy, Default)]
pub struct Placing {
    /// Its modification time, if not the present.
    pub modified: Option<SystemTime>,
    /// If it only adds to the file, readers that have the file open are to see it grow.
    pub grows: bool,
}

impl Workspace {
    pub fn read_disk(&self, path: &Path) -> Result<Content> {
        let read = |meta: Metadata| match meta.file_type() {
            kind if kind.is_symlink() => self.folder.read_link(path).map(Content::Link),
            kind if !kind.is_file() => Ok(Content::Absent),
            _ if meta.len() == 0 => Ok(Content::Text(Vec::new())),
            _ => Content::read(&self.folder.open_to_read(path)?),
        };
        match if_present(self.folder.metadata(path).and_then(read)) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(Content::Unkept),
            other => Ok(other?.unwrap_or(Content::Absent)),
        }
    }

    pub(super) fn stamp(&self, path: &Path) -> Result<Option<Stamp>> {
        Ok(if_present(self.folder.metadata(path))?.as_ref().map(Stamp::from))
    }

    /// The history of `path`, which is begun if there is none.
    pub fn track(&mut self, path: &Path) -> Result<Tracked> {
        if let Some(file) = self.catch_up(path, true)? {
            return Ok(file);
        }
        let mut file = self.history.store.add_file(path)?;
        self.begin_history(&mut file)?;
        Ok(file)
    }

    fn begin_history(&mut self, file: &mut Tracked) -> Result<()> {
        let meta = if_present(self.folder.metadata(&file.path))?;
        let content = self.read_disk(&file.path)?;
        if content == Content::Absent || self.is_unsettled(&file.path) {
            return Ok(());
        }
        // A file that appeared behind the mount's back is news to the agents who were here before.
        let born = meta.as_ref().and_then(|meta| meta.created().ok()).map(Moment::from);
        let (author, time) = match born.filter(|&born| born > self.accounted_for) {
            Some(born) if !self.rules.is_ignored(&self.folder, &file.path) => {
                (AgentId::OUTSIDE, born.min(Moment::now()))
            }
            _ => (AgentId::ORIGINAL, Moment::BEGINNING),
        };
        self.history.record(file, Save::exact(Caller::nameless(author), time, &content))?;
        file.stamp = meta.as_ref().map(Stamp::from);
        self.history.store.put_file(file)
    }

    /// Records a change that was made straight in the project folder, and puts a version there
    /// that could not be put there before. Unless `thorough`, an unchanged stamp is trusted.
    pub(super) fn catch_up(&mut self, path: &Path, thorough: bool) -> Result<Option<Tracked>> {
        let Some(mut file) = self.history.store.file_at(path)? else { return Ok(None) };
        let stamp = self.stamp(path)?;
        let looks_unchanged = file.published == file.head && stamp.is_some() && stamp == file.stamp;
        if self.is_unsettled(path) || (looks_unchanged && !thorough) {
            return Ok(Some(file));
        }
        if file.head == 0 {
            return self.begin_history(&mut file).map(|()| Some(file));
        }
        if thorough {
            self.history.documents.head(&self.history.store, &file)?;
        }
        let (disk, head) = (self.read_disk(path)?, self.history.content(file.id, file.head)?);
        let is_current = match disk {
            Content::Unkept => looks_unchanged || file.stamp.is_none(),
            _ => disk == head,
        };
        if is_current && !looks_unchanged {
            self.history.store.put_file(&Tracked { published: file.head, stamp, ..file.clone() })?;
        } else if !is_current {
            let is_behind = file.published != file.head
                && ((stamp.is_some() && stamp == file.stamp)
                    || disk == self.history.content(file.id, file.published)?
                    || matches!(&disk, Content::Text(start) if head.text().starts_with(start)));
            if !is_behind {
                let save = Save::exact(Caller::nameless(AgentId::OUTSIDE), Moment::now(), &disk);
                self.merge(&mut file, Save { basis: Basis::Published, ..save })?;
            }
            self.publish(&mut file, Placing::default())?;
        }
        self.history.store.file_at(path)
    }

    /// Records a save whose result is then to be published. Until it is, the project folder may hold
    /// the unmerged text, and only its stamp tells that from a change that removes the teammates' work.
    pub(super) fn merge(&mut self, file: &mut Tracked, save: Save) -> Result<bool> {
        if save.on_disk {
            file.stamp = self.stamp(&file.path)?;
        }
        self.history.record(file, save)
    }

    /// Makes sure that the project folder has the file's latest version.
    pub(super) fn publish(&mut self, file: &mut Tracked, placing: Placing) -> Result<()> {
        if file.published != file.head {
            let head = self.history.content(file.id, file.head)?;
            self.unpublished.insert(file.path.clone());
            self.place(&file.path, Source::Bytes(head.text()), placing)?;
            file.published = file.head;
        }
        self.unpublished.remove(&file.path);
        file.stamp = self.stamp(&file.path)?;
        self.history.store.put_file(file)
    }

    pub(super) fn place(&mut self, path: &Path, source: Source, placing: Placing) -> Result<()> {
        let modified = placing.modified.unwrap_or_else(SystemTime::now);
        let old = if_present(self.folder.metadata(path))?.filter(Metadata::is_file);
        let extends = || match (source, self.read_disk(path)) {
            (Source::Bytes(new), Ok(Content::Text(old))) => new.starts_with(&old),
            _ => false,
        };
        let in_place = match old {
            // Others depend on this very inode.
            Some(old) if old.nlink() > 1 || self.drafts.is_written_in_place(path) => Some(0),
            Some(old) if old.mode() & 0o200 != 0 && placing.grows && (old.len() == 0 || extends()) => {
                Some(old.len())
            }
            _ => None,
        };
        self.replaced.push(path.into());
        self.note_changed(path);
        match in_place {
            Some(kept) => Ok(self.folder.overwrite(path, source, kept, modified)?),
            None => Ok(self.folder.replace(path, source, modified)?),
        }
    }
}
