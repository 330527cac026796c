//! The bytes of versions that are no text.
//!
//! A long one is cut where its content says, so an append or an insertion changes only the chunks
//! around it. A chunk belongs to one file, and stays as long as one of that file's versions lists it.

use std::collections::BTreeMap;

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

impl Store {
    /// Stores long bytes by chunks. Returns short ones, which go into the version's own row.
    pub(super) fn put_blob<'a>(
        &self,
        file: FileId,
        revision: Revision,
        bytes: &'a [u8],
    ) -> Result<Option<&'a [u8]>> {
        if bytes.len() <= USUAL_CHUNK {
            return Ok(Some(bytes));
        }
        let chunks = FastCDC::new(bytes, SHORTEST_CHUNK, USUAL_CHUNK, LONGEST_CHUNK);
        let ids = chunks.map(|chunk| self.put_chunk(file, &bytes[chunk.offset..][..chunk.length]));
        let ids = postcard::to_stdvec(&ids.collect::<Result<Vec<ChunkId>>>()?)?;
        self.run("INSERT INTO chunked_versions VALUES (?, ?, ?)", (file, revision, ids))?;
        Ok(None)
    }

    fn put_chunk(&self, file: FileId, bytes: &[u8]) -> Result<ChunkId> {
        let hash = blake3::hash(bytes);
        match self.value("SELECT id FROM chunks WHERE file = ? AND hash = ?", (file, hash.as_bytes()))? {
            Some(id) => Ok(id),
            None => self.insert("INSERT INTO chunks VALUES (NULL, ?, ?, ?)", (file, hash.as_bytes(), bytes)),
        }
    }

    pub fn blob(&self, file: FileId, revision: Revision) -> Result<Vec<u8>> {
        let missing = || Error::History(format!("the bytes of version {revision} are missing"));
        let sql = "SELECT blob FROM versions WHERE file = ? AND revision = ? AND blob NOT NULL";
        if let Some(whole) = self.value(sql, (file, revision))? {
            return Ok(whole);
        }
        let sql = "SELECT chunks FROM chunked_versions WHERE file = ? AND revision = ?";
        let ids: Vec<ChunkId> = self.one(sql, (file, revision), |row| record(row, 0))?.ok_or_else(missing)?;
        let mut bytes = Vec::with_capacity(ids.len() * USUAL_CHUNK);
        for id in ids {
            let chunk: Option<Vec<u8>> = self.value("SELECT bytes FROM chunks WHERE id = ?", [id])?;
            bytes.extend(chunk.ok_or_else(missing)?);
        }
        Ok(bytes)
    }

    /// For each chunked version, the bytes that no later version shares.
    pub(super) fn unshared_bytes(&self, file: FileId) -> Result<HashMap<Revision, u64>> {
        let mut unshared = HashMap::default();
        for (id, revision) in self.last_uses(file)? {
            let len: Option<i64> = self.value("SELECT length(bytes) FROM chunks WHERE id = ?", [id])?;
            *unshared.entry(revision).or_default() += len.map_or(0, i64::cast_unsigned);
        }
        Ok(unshared)
    }

    pub(super) fn drop_chunks_before(&self, file: FileId, first: Revision) -> Result<()> {
        for (id, last_use) in self.last_uses(file)? {
            if last_use < first {
                self.run("DELETE FROM chunks WHERE id = ?", [id])?;
            }
        }
        self.run("DELETE FROM chunked_versions WHERE file = ? AND revision < ?", (file, first))
    }

    /// Each chunk of the file, in the order of their ids, with the last version that lists it.
    fn last_uses(&self, file: FileId) -> Result<BTreeMap<ChunkId, Revision>> {
        let mut last_uses = BTreeMap::new();
        let sql = "SELECT revision, chunks FROM chunked_versions WHERE file = ? ORDER BY revision";
        self.all(sql, [file], |row| {
            let revision = row.get(0)?;
            last_uses.extend(record::<Vec<ChunkId>>(row, 1)?.into_iter().map(|id| (id, revision)));
            Ok(())
        })?;
        Ok(last_uses)
    }
}
