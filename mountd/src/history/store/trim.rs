//! The SQL for dropping old versions.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::Store;
use super::blobs::Part;
use super::columns::{FileId, optional_path, path_of};
use super::files::Tracked;
use super::versions::{ROW, VersionRow, entry_bytes, version_row};
use crate::error::Result;
use crate::merge::Entry;
use crate::numbers::{ChangeNumber, Revision};

/// What a row of `versions` takes with its indexes, apart from its entry and its bytes.
const ROW_BYTES: u64 = 150;
/// How long an entry is that neither inserts nor deletes. One that is stored by chunks has no length.
const EMPTY_ENTRY: RangeInclusive<u64> = 1..=12;

/// A version, and what it costs to keep it.
pub struct Weighed {
    pub version: VersionRow,
    /// About how many bytes come free when it is dropped, after all before it.
    pub bytes: u64,
    /// Whether its save changed any text that merges.
    pub has_edits: bool,
}

impl Store {
    /// The bytes in use.
    pub fn size(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        Ok(self.value(sql, [])?.map_or(0, i64::cast_unsigned))
    }

    pub fn files_with_old_versions(&self) -> Result<Vec<FileId>> {
        self.all("SELECT file FROM versions GROUP BY file HAVING count(*) > 1", [], |row| Ok(row.get(0)?))
    }

    /// The file as it is now, without its stamp. One that has lost its path has an empty one.
    pub fn file_to_trim(&self, id: FileId) -> Result<Option<Tracked>> {
        self.one("SELECT path, head, published FROM files WHERE id = ?", [id], |row| {
            let path = optional_path(row, 0)?.unwrap_or_default();
            Ok(Tracked { id, path, head: row.get(1)?, published: row.get(2)?, stamp: None })
        })
    }

    /// A file's versions up to `last`, the oldest first.
    pub fn weigh(&self, file: FileId, last: Revision) -> Result<Vec<Weighed>> {
        let chunks = self.freed_chunk_bytes(file)?;
        // The first entry that is left holds its whole text. So to drop a version of a text saves
        // not its own entry, but the one that replaced it.
        let sql = format!(
            "SELECT {ROW}, length(entry) AS own, coalesce(length(blob), 0)
                + coalesce(lead(length(entry)) OVER (ORDER BY revision), 0) AS freed
            FROM versions WHERE file = ? AND revision <= ? ORDER BY revision"
        );
        self.all(&sql, (file, last), |row| {
            let version = version_row(row)?;
            let length = |column| row.get(column).map(i64::cast_unsigned);
            let bytes = ROW_BYTES + length("freed")? + chunks.get(&version.revision).unwrap_or(&0);
            Ok(Weighed { version, bytes, has_edits: !EMPTY_ENTRY.contains(&length("own")?) })
        })
    }

    /// Makes `first` the first version, and returns how many that drops.
    pub(in crate::history) fn begin_log_at(
        &self,
        file: FileId,
        first: VersionRow,
        entry: &Entry,
    ) -> Result<usize> {
        self.unlist_chunks_before(file, first.revision)?;
        let entry = entry_bytes(entry)?;
        let entry = self.put_part(file, first.revision, Part::Entry, &entry)?;
        let row = (entry, first.agent, first.command, first.brought, file, first.revision);
        self.run(
            "UPDATE versions SET entry = ?, agent = ?, command = ?, brought = ? WHERE file = ? AND revision = ?",
            row,
        )?;
        self.sweep_chunks(file)?;
        self.remove_settled_conflicts(file, first.change)?;
        self.change_rows("DELETE FROM versions WHERE file = ? AND revision < ?", (file, first.revision))
    }

    /// Whether the version after `change` was dropped.
    pub fn has_forgotten(&self, file: FileId, change: ChangeNumber) -> Result<bool> {
        let sql = "SELECT revision > 1 AND change > ? FROM versions WHERE file = ? ORDER BY revision LIMIT 1";
        Ok(self.value(sql, (change, file))?.unwrap_or(false))
    }

    pub(in crate::history) fn add_eviction(&self, file: FileId) -> Result<()> {
        self.run("INSERT OR IGNORE INTO evictions VALUES (?)", [file])
    }

    pub fn evictions(&self) -> Result<Vec<PathBuf>> {
        let sql =
            "SELECT path FROM evictions CROSS JOIN files ON id = file WHERE path NOT NULL ORDER BY path";
        self.all(sql, [], |row| Ok(path_of(row.get(0)?)))
    }

    pub(in crate::history) fn remove_evictions(&self) -> Result<()> {
        self.run("DELETE FROM evictions", [])
    }

    /// Gives unused pages back to the disk.
    pub fn shrink(&self) -> Result<()> {
        self.all("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        self.checkpoint()
    }
}
