//! One file's versions. Recent ones are in memory; for others, a copy of its log is replayed.

use std::sync::Arc;

use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::history::content::{Content, Form};
use crate::history::{FileId, VersionRow};
use crate::merge::{Entry, Replay, Text};
use crate::numbers::Revision;

pub struct Past<'a> {
    files: &'a Filesystem,
    file: FileId,
    log: Option<Vec<(VersionRow, Entry)>>,
    replay: Replay,
    /// How many entries of the log the replay has had.
    replayed: usize,
}

impl<'a> Past<'a> {
    pub fn new(files: &'a Filesystem, file: FileId) -> Self {
        Self { files, file, log: None, replay: Replay::new(), replayed: 0 }
    }

    pub fn file(&self) -> FileId {
        self.file
    }

    /// `None` if gc has dropped it.
    pub fn version(&self, revision: Revision) -> Result<Option<VersionRow>> {
        self.files.with(|workspace| workspace.store().version(self.file, revision))
    }

    /// The entries up to and with a revision.
    pub fn log_until(&mut self, last: Revision) -> Result<&[(VersionRow, Entry)]> {
        let is_current =
            |log: &Vec<(VersionRow, Entry)>| log.last().is_some_and(|(end, _)| end.revision >= last);
        if !self.log.as_ref().is_some_and(is_current) {
            self.log = Some(self.files.with(|workspace| workspace.store().log(self.file))?);
            self.restart();
        }
        let log = self.log.as_deref().unwrap_or_default();
        Ok(&log[..log.partition_point(|(version, _)| version.revision <= last)])
    }

    /// Quickest in ascending order.
    pub fn text(&mut self, revision: Revision) -> Result<Arc<Text>> {
        if let Some(text) = self.files.with(|workspace| workspace.history().cached_text(self.file, revision))
        {
            return Ok(text);
        }
        let count = self.log_until(revision)?.len();
        if count < self.replayed {
            self.restart();
        }
        for (_, entry) in &self.log.as_deref().unwrap_or_default()[self.replayed..count] {
            self.replay.skip(entry)?;
        }
        self.replayed = count;
        Ok(Arc::new(self.replay.text()))
    }

    pub fn content(&mut self, version: Option<VersionRow>) -> Result<Content> {
        let Some(VersionRow { revision, form, .. }) = version else { return Ok(Content::Absent) };
        if form == Form::Text {
            return Ok(Content::Text(self.text(revision)?.bytes().to_vec()));
        }
        self.files.with(|workspace| workspace.history().content(self.file, revision))
    }

    fn restart(&mut self) {
        self.replay = Replay::new();
        self.replayed = 0;
    }
}
