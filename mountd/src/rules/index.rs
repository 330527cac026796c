//! The paths that a repository tracks.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use gix_glob::pattern::Case;
use gix_index::State;

use super::disk::Disk;
use super::ignore::Anchor;
use super::sources::{Reader, Sources};

/// Read only when an ignored path is asked about, and again only after git has replaced it.
pub struct Index {
    file: PathBuf,
    hash: gix_hash::Kind,
    top: Anchor,
    /// Sorted, and in lower case where case is ignored.
    paths: Vec<Box<[u8]>>,
    sources: Option<Sources>,
}

impl Index {
    pub fn new(file: PathBuf, hash: gix_hash::Kind, top: Anchor) -> Self {
        Self { file, hash, top, paths: Vec::new(), sources: None }
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Whether it lists a file or a submodule at `path`.
    pub fn has(&mut self, disk: Disk, path: &Path) -> bool {
        self.refresh(disk);
        let key = self.key(self.top.rest(path));
        self.first_from(&key) == Some(&key)
    }

    pub fn has_any_below(&mut self, disk: Disk, folder: &Path) -> bool {
        self.refresh(disk);
        let with_slash = folder.join("");
        let key = self.key(self.top.rest(&with_slash));
        self.first_from(&key).is_some_and(|path| path.starts_with(&key))
    }

    fn key<'a>(&self, path: &'a [u8]) -> Cow<'a, [u8]> {
        match self.top.case() {
            Case::Sensitive => path.into(),
            Case::Fold => path.to_ascii_lowercase().into(),
        }
    }

    fn first_from(&self, key: &[u8]) -> Option<&[u8]> {
        let place = self.paths.partition_point(|path| **path < *key);
        self.paths.get(place).map(Box::as_ref)
    }

    fn refresh(&mut self, disk: Disk) {
        let is_current = match &mut self.sources {
            None => false,
            Some(sources) if self.file.starts_with(disk.project()) => sources.are_unchanged_this_round(disk),
            // A git that works in the mount writes this one past it, and the next save may follow at once.
            Some(sources) => sources.are_unchanged(disk),
        };
        if is_current {
            return;
        }
        let mut reader = Reader::new(disk);
        match self.read(&mut reader) {
            Ok(paths) => self.paths = paths,
            Err(cause) => {
                tracing::warn!("cannot read {:?}, so what it listed before counts: {cause}", self.file)
            }
        }
        self.sources = Some(reader.finish());
    }

    fn read(&self, reader: &mut Reader) -> Result<Vec<Box<[u8]>>, String> {
        let Some(bytes) = reader.read_replaced(&self.file) else { return Ok(Vec::new()) };
        let own = decode(&bytes, self.hash)?;
        let mut paths = self.paths_of(&own);
        // A split index holds only its differences from a shared one.
        if let Some(link) = own.link().filter(|link| !link.shared_index_checksum.is_null()) {
            let file = self.file.with_file_name(format!("sharedindex.{}", link.shared_index_checksum));
            let bytes = reader.read_replaced(&file).ok_or("its shared index is missing")?;
            let mut shared = self.paths_of(&decode(&bytes, self.hash)?);
            if let Some(bitmaps) = &link.bitmaps {
                let delete = |place| shared.get_mut(place).map(|path| *path = Box::default());
                bitmaps.delete.for_each_set_bit(delete).ok_or("it does not fit its shared index")?;
            }
            paths.extend(shared);
        }
        // What a split index deletes or replaces has no name.
        paths.retain(|path| !path.is_empty());
        paths.sort();
        Ok(paths)
    }

    fn paths_of(&self, state: &State) -> Vec<Box<[u8]>> {
        state.entries().iter().map(|entry| self.key(entry.path(state)).into()).collect()
    }
}

fn decode(bytes: &[u8], hash: gix_hash::Kind) -> Result<State, String> {
    let options = gix_index::decode::Options { thread_limit: Some(1), ..Default::default() };
    // The time matters only to those who compare files with the index.
    let time = State::new(hash).timestamp();
    let (state, _) = State::from_bytes(bytes, time, hash, options).map_err(|error| error.to_string())?;
    Ok(state)
}
