//! Begins the histories of many files at once, as a new guest gets them from its home.

use std::path::Path;

use super::History;
use super::content::{Content, Form};
use super::store::{Reason, Sample, Tracked, VersionRow};
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::evidence::Evidence;
use crate::merge::{Document, Entry, Version, Weaver};
use crate::numbers::{ChangeNumber, Revision};

pub struct FirstVersion {
    pub content: Content,
    pub mode: u32,
    entry: Entry,
}

impl FirstVersion {
    pub fn new(content: Content, mode: u32) -> Result<Self> {
        let saved = Document::new().save(AgentId::ORIGINAL, Version::default(), content.text(), &Weaver)?;
        Ok(Self { entry: saved.entry, content, mode })
    }
}

impl History {
    /// Like [`file_or_new`](Self::file_or_new), in one transaction.
    pub fn files_or_new<'a>(&self, paths: impl Iterator<Item = &'a Path>) -> Result<Vec<Tracked>> {
        self.store.atomically(|| paths.map(|path| self.file_or_new(path)).collect())
    }

    /// The files have no versions, and are on the disk as the home had them after `change`.
    pub fn add_first_versions(&mut self, files: &[(Tracked, FirstVersion)], change: u64) -> Result<()> {
        self.store.atomically(|| {
            files.iter().try_for_each(|(file, version)| self.add_first_version(file, version, change))
        })
    }

    fn add_first_version(&self, file: &Tracked, version: &FirstVersion, change: u64) -> Result<()> {
        let revision = Revision::NONE.next();
        let form = version.content.form();
        let row = VersionRow {
            revision,
            change: ChangeNumber::NONE,
            time: Moment::BEGINNING,
            agent: AgentId::ORIGINAL,
            form,
            command: None,
            brought: None,
        };
        let reason = Reason {
            base: Revision::NONE,
            was_current: true,
            evidence: Evidence::NothingToMerge,
            carried: 0,
            kept: Sample::default(),
            left_out: Sample::default(),
            removed: Sample::default(),
        };
        let blob = if form == Form::Text { None } else { version.content.bytes() };
        self.store.add_version(file.id, row, &version.entry, blob, &reason)?;
        self.store.put_change_at_home(file.id, revision, change)?;
        self.store.put_shared_mode(file.id, version.mode)?;
        self.store.put_file(&Tracked { head: revision, published: revision, ..file.clone() })
    }
}
