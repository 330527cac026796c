//! The long parts of versions, stored by chunks.
//!
//! They are cut where their content says, so an append or an insertion changes only the chunks around
//! it. A chunk belongs to one file, and stays as long as one of that file's versions lists it.

use fastcdc::v2020::FastCDC;
use foldhash::HashMap;

use super::Store;
use super::columns::{FileId, record};
use crate::error::{Error, Result};
use crate::numbers::Revision;

/// A small change costs about one chunk. At this size, the list for the longest version that is kept
/// costs less than that.
const USUAL_CHUNK: usize = 16 << 10;
const SHORTEST_CHUNK: usize = USUAL_CHUNK / 4;
const LONGEST_CHUNK: usize = USUAL_CHUNK * 4;

type ChunkId = i64;

/// The columns of `versions` that can be long, by their stored codes. Neither is ever empty by itself.
#[derive(Clone, Copy)]
pub enum Part {
    /// It repeats each line that its save changed, which in a minified file is all of it.
    Entry = 0,
    Blob = 1,
}

impl Store {
    /// Returns what goes into the part's column: short bytes themselves, and nothing for long ones.
    pub(super) fn put_part<'a>(
        &self,
        file: FileId,
        revision: Revision,
        part: Part,
        bytes: &'a [u8],
    ) -> Result<&'a [u8]> {
        // Shorter bytes have too few chunks to share any.
        if bytes.len() <= LONGEST_CHUNK {
            return Ok(bytes);
        }
        let chunks = FastCDC::new(bytes, SHORTEST_CHUNK, USUAL_CHUNK, LONGEST_CHUNK);
        let ids = chunks.map(|chunk| self.put_chunk(file, &bytes[chunk.offset..][..chunk.length]));
        let ids = postcard::to_stdvec(&ids.collect::<Result<Vec<ChunkId>>>()?)?;
        self.run("INSERT INTO chunk_lists VALUES (?, ?, ?, ?)", (file, revision, part as u8, ids))?;
        Ok(&[])
    }

    fn put_chunk(&self, file: FileId, bytes: &[u8]) -> Result<ChunkId> {
        let hash = blake3::hash(bytes);
        match self.value("SELECT id FROM chunks WHERE file = ? AND hash = ?", (file, hash.as_bytes()))? {
            Some(id) => Ok(id),
            None => self.insert("INSERT INTO chunks VALUES (NULL, ?, ?, ?)", (file, hash.as_bytes(), bytes)),
        }
    }

    /// The bytes of a part, given what its column holds.
    pub(super) fn part(
        &self,
        file: FileId,
        revision: Revision,
        part: Part,
        column: Vec<u8>,
    ) -> Result<Vec<u8>> {
        if !column.is_empty() {
            return Ok(column);
        }
        let missing = || Error::History(format!("the bytes of version {revision} are missing"));
        let sql = "SELECT chunks FROM chunk_lists WHERE file = ? AND revision = ? AND part = ?";
        let ids: Vec<ChunkId> =
            self.one(sql, (file, revision, part as u8), |row| record(row, 0))?.ok_or_else(missing)?;
        let mut bytes = Vec::with_capacity(ids.len() * USUAL_CHUNK);
        for id in ids {
            let chunk: Option<Vec<u8>> = self.value("SELECT bytes FROM chunks WHERE id = ?", [id])?;
            bytes.extend(chunk.ok_or_else(missing)?);
        }
        Ok(bytes)
    }

    pub fn blob(&self, file: FileId, revision: Revision) -> Result<Vec<u8>> {
        let column =
            self.value("SELECT blob FROM versions WHERE file = ? AND revision = ?", (file, revision))?;
        self.part(file, revision, Part::Blob, column.unwrap_or_default())
    }

    /// The bytes of chunks that come free when a version is dropped, after all before it.
    pub(super) fn freed_chunk_bytes(&self, file: FileId) -> Result<HashMap<Revision, u64>> {
        let needs = self.last_needs(file)?;
        let mut freed = HashMap::default();
        for (id, len) in self.chunks_of(file)? {
            if let Some(&revision) = needs.get(&id) {
                *freed.entry(revision).or_default() += len;
            }
        }
        Ok(freed)
    }

    /// Lets go of all that lies before `first`, and of its entry. The chunks stay until the next sweep.
    pub(super) fn unlist_chunks_before(&self, file: FileId, first: Revision) -> Result<()> {
        let sql = "DELETE FROM chunk_lists WHERE file = ? AND (revision, part) <= (?, ?)";
        self.run(sql, (file, first, Part::Entry as u8))
    }

    /// Deletes the file's chunks that no version lists.
    pub(super) fn sweep_chunks(&self, file: FileId) -> Result<()> {
        let needs = self.last_needs(file)?;
        for (id, _) in self.chunks_of(file)? {
            if !needs.contains_key(&id) {
                self.run("DELETE FROM chunks WHERE id = ?", [id])?;
            }
        }
        Ok(())
    }

    /// Each with its length.
    fn chunks_of(&self, file: FileId) -> Result<Vec<(ChunkId, u64)>> {
        let sql = "SELECT id, length(bytes) FROM chunks WHERE file = ?";
        self.all(sql, [file], |row| Ok((row.get(0)?, row.get::<_, i64>(1)?.cast_unsigned())))
    }

    /// Each listed chunk, with the last version that needs it. An entry is needed to get from the
    /// version before it to its own.
    fn last_needs(&self, file: FileId) -> Result<HashMap<ChunkId, Revision>> {
        let mut needs = HashMap::default();
        let sql = "SELECT revision, part, chunks FROM chunk_lists WHERE file = ? ORDER BY revision, part";
        self.all(sql, [file], |row| {
            let revision: Revision = row.get(0)?;
            let is_entry = row.get::<_, u8>(1)? == Part::Entry as u8;
            let needy = if is_entry { revision.previous() } else { revision };
            needs.extend(record::<Vec<ChunkId>>(row, 2)?.into_iter().map(|id| (id, needy)));
            Ok(())
        })?;
        Ok(needs)
    }
}
