//! The documents that are in memory.

use std::collections::hash_map::Entry;
use std::time::Duration;

use foldhash::HashMap;

use super::seen::View;
use super::store::{FileId, Store, Tracked};
use crate::clock::Moment;
use crate::error::Result;
use crate::merge::{Document, Version};

const MEMORY_LIMIT: usize = 48 << 20;
const IDLE_LIMIT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Documents {
    loaded: HashMap<FileId, (Document, Moment)>,
    /// The versions of documents that another thread is merging into.
    lent: HashMap<FileId, Vec<Version>>,
}

impl Documents {
    pub fn get(&mut self, store: &Store, file: &Tracked) -> Result<&mut Document> {
        let (document, used) = match self.loaded.entry(file.id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert((store.replay(file.id, file.head)?, Moment::BEGINNING)),
        };
        *used = Moment::now();
        Ok(document)
    }

    /// The latest version. Unless the document is lent, it is loaded: a save is likely to follow.
    pub fn head(&mut self, store: &Store, file: &Tracked) -> Result<Version> {
        match self.cached(file.id, file.head).filter(|_| self.lent.contains_key(&file.id)) {
            Some(head) => Ok(head.clone()),
            None => Ok(self.get(store, file)?.head().clone()),
        }
    }

    /// `None` if it is lent already.
    pub fn lend(&mut self, store: &Store, file: &Tracked) -> Result<Option<Document>> {
        if self.lent.contains_key(&file.id) {
            return Ok(None);
        }
        let versions = self.get(store, file)?.versions().cloned().collect();
        self.lent.insert(file.id, versions);
        Ok(self.loaded.remove(&file.id).map(|(document, _)| document))
    }

    /// Without a document, the next use rebuilds it.
    pub fn take_back(&mut self, file: FileId, document: Option<Document>) {
        self.lent.remove(&file);
        self.loaded.extend(document.map(|document| (file, (document, Moment::now()))));
    }

    fn cached(&self, file: FileId, revision: u64) -> Option<&Version> {
        let lent = || self.lent.get(&file)?.iter().find(|version| version.revision == revision);
        self.loaded.get(&file).and_then(|(document, _)| document.cached(revision)).or_else(lent)
    }

    /// To be called when a document may be ahead of the store.
    pub fn unload(&mut self, file: FileId) {
        self.loaded.remove(&file);
    }

    pub fn version(&self, store: &Store, file: FileId, revision: u64) -> Result<Version> {
        match self.cached(file, revision) {
            Some(version) => Ok(version.clone()),
            None => Ok(store.replay(file, revision)?.head().clone()),
        }
    }

    pub fn resolve(&self, store: &Store, file: FileId, view: &View) -> Result<Version> {
        match view {
            View::At(time) => self.version(store, file, store.revision_at(file, *time)?),
            View::Own(version) => Ok(version.clone()),
        }
    }

    /// Unloads what is idle, and what was used longest ago until the rest fits.
    pub fn shrink(&mut self, now: Moment) {
        let mut by_use: Vec<_> =
            self.loaded.iter().map(|(&id, (document, used))| (*used, id, document.weight())).collect();
        by_use.sort_by_key(|&(used, ..)| std::cmp::Reverse(used));
        let mut taken = 0;
        for (used, id, weight) in by_use {
            if taken > MEMORY_LIMIT || now.since(used) > IDLE_LIMIT {
                self.unload(id);
            }
            taken += weight;
        }
    }
}
