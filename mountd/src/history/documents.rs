//! The documents that are in memory.

use std::collections::hash_map::Entry;
use std::time::Duration;

use foldhash::HashMap;

use super::store::{FileId, Store, Tracked};
use crate::clock::Moment;
use crate::error::Result;
use crate::host::SharedHost;
use crate::merge::{Document, Version};
use crate::numbers::Revision;

/// A quarter of what the whole daemon should take at most.
const MEMORY_LIMIT: usize = 48 << 20;
/// An agent that goes on with a file does so sooner, and a replay costs only the first save.
const IDLE_LIMIT: Duration = Duration::from_secs(60);
/// A document that is never idle sheds its older versions and replicas this often.
const SHEDDING_INTERVAL: Duration = Duration::from_secs(15);
/// Each step back copies the text.
const MOST_REWOUND_BYTES: u64 = 64 << 20;

pub struct Documents {
    host: SharedHost,
    /// Each with when it was last used.
    loaded: HashMap<FileId, (Document, Moment)>,
    /// The versions of documents that another thread is merging into.
    lent: HashMap<FileId, Vec<Version>>,
    last_shedding: Moment,
}

impl Documents {
    pub fn new(host: SharedHost) -> Self {
        Self { host, loaded: HashMap::default(), lent: HashMap::default(), last_shedding: Moment::BEGINNING }
    }

    pub fn get(&mut self, store: &Store, file: &Tracked) -> Result<&mut Document> {
        let (document, used) = match self.loaded.entry(file.id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert((store.replay(file.id, file.head)?, Moment::BEGINNING)),
        };
        *used = self.host.now();
        Ok(document)
    }

    /// The latest version. Unless the document is lent, it is loaded: a save is likely to follow.
    pub fn head(&mut self, store: &Store, file: &Tracked) -> Result<Version> {
        if self.is_lent(file.id)
            && let Some(head) = self.cached(file.id, file.head)
        {
            return Ok(head.clone());
        }
        Ok(self.get(store, file)?.head().clone())
    }

    /// `None` if it is lent already.
    pub fn lend(&mut self, store: &Store, file: &Tracked) -> Result<Option<Document>> {
        if self.is_lent(file.id) {
            return Ok(None);
        }
        let versions = self.get(store, file)?.versions().cloned().collect();
        self.lent.insert(file.id, versions);
        Ok(self.loaded.remove(&file.id).map(|(document, _)| document))
    }

    pub fn is_lent(&self, file: FileId) -> bool {
        self.lent.contains_key(&file)
    }

    /// Without a document, the next use rebuilds it.
    pub fn take_back(&mut self, file: FileId, document: Option<Document>) {
        self.lent.remove(&file);
        if let Some(document) = document {
            self.loaded.insert(file, (document, self.host.now()));
        }
    }

    pub fn cached(&self, file: FileId, revision: Revision) -> Option<&Version> {
        let lent = || self.lent.get(&file)?.iter().find(|version| version.revision == revision);
        self.loaded.get(&file).and_then(|(document, _)| document.cached(revision)).or_else(lent)
    }

    /// To be called when a document may be ahead of the store.
    pub fn unload(&mut self, file: FileId) {
        self.loaded.remove(&file);
    }

    pub fn version(&self, store: &Store, file: FileId, revision: Revision) -> Result<Version> {
        if let Some(version) = self.cached(file, revision) {
            return Ok(version.clone());
        }
        let replay = || store.replay(file, revision).map(|document| document.head().clone());
        let Some(later) = self.near_after(file, revision) else { return replay() };
        let Some(version) = store.rewind(file, later, revision)? else { return replay() };
        assert!(!cfg!(test) || version.text == replay()?.text, "a replay gives another text");
        Ok(version)
    }

    /// A later version in memory from which the way back is shorter than a replay.
    fn near_after(&self, file: FileId, revision: Revision) -> Option<&Version> {
        let (document, _) = self.loaded.get(&file)?;
        let later = document.versions().find(|version| version.revision > revision)?;
        let steps = later.revision.get() - revision.get();
        let is_near = steps < revision.get() && steps * later.text.len() as u64 <= MOST_REWOUND_BYTES;
        is_near.then_some(later)
    }

    /// Unloads what is idle, and what was used longest ago until the rest fits.
    pub fn shrink(&mut self, now: Moment) {
        if now.since(self.last_shedding) > SHEDDING_INTERVAL {
            self.last_shedding = now;
            self.loaded.values_mut().for_each(|(document, _)| document.shed());
        }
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
