//! What files have held.

use std::path::Path;

use super::History;
use super::content::{Content, Form};
use super::store::{FileId, Tracked};
use crate::change::Action;
use crate::error::{Error, Result};
use crate::knowledge::View;
use crate::merge::{Document, Version};
use crate::numbers::{ChangeNumber, Revision};

impl History {
    pub fn form(&self, file: FileId, revision: Revision) -> Result<Form> {
        Ok(self.store.version(file, revision)?.map_or(Form::Absent, |version| version.form))
    }

    pub fn content(&self, file: FileId, revision: Revision) -> Result<Content> {
        Ok(match self.form(file, revision)? {
            Form::Absent => Content::Absent,
            Form::Text => Content::Text(self.resolve(file, &View::At(revision))?.text.bytes().to_vec()),
            Form::Blob => Content::Blob(self.store.blob(file, revision)?),
            Form::Link => Content::Link(self.store.blob(file, revision)?),
            Form::Unkept => Content::Unkept,
        })
    }

    pub fn resolve(&self, file: FileId, view: &View) -> Result<Version> {
        match view {
            View::At(revision) => self.documents.version(&self.store, file, *revision),
            View::Own(version) => Ok(version.clone()),
        }
    }

    /// Brings the file's document into memory, since a save is likely to follow.
    pub fn load(&mut self, file: &Tracked) -> Result<()> {
        self.documents.head(&self.store, file).map(drop)
    }

    pub fn document(&mut self, file: &Tracked) -> Result<&mut Document> {
        self.documents.get(&self.store, file)
    }

    /// The file that stood at `path` after the given change, or else the file that stands there
    /// now, as it was then. `None` if neither has a history.
    pub fn content_after(&self, path: &Path, change: ChangeNumber) -> Result<Option<Content>> {
        let then = match self.store.last_change(path, change)? {
            Some((last, Some(file))) if last.action != Action::Rename => Some(self.file_after(file, change)?),
            Some(_) => Some(Content::Absent),
            None => None,
        };
        if then.as_ref().is_some_and(|content| *content != Content::Absent) {
            return Ok(then);
        }
        if let Some(file) = self.store.file_at(path)? {
            return self.file_after(file.id, change).map(Some);
        }
        if then.is_some() {
            return Ok(then);
        }
        let last_there = self.store.last_change(path, ChangeNumber::LATEST)?.and_then(|(_, file)| file);
        last_there.map(|file| self.file_after(file, change)).transpose()
    }

    fn file_after(&self, file: FileId, change: ChangeNumber) -> Result<Content> {
        if self.store.has_forgotten(file, change)? {
            return Err(Error::Forgotten);
        }
        self.content(file, self.store.revision_after_change(file, change)?)
    }
}
