//! The SQL for dropping old versions.

use super::Store;
use super::columns::{FileId, clamped, optional_path};
use super::files::Tracked;
use super::versions::{VersionRow, entry_bytes};
use crate::clock::Moment;
use crate::error::Result;
use crate::merge::Entry;
use crate::numbers::ChangeNumber;

impl Store {
    /// The bytes in use.
    pub fn size(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        Ok(self.value(sql, [])?.map_or(0, i64::cast_unsigned))
    }

    /// The time since which the versions take about this many bytes.
    pub fn time_of_last(&self, bytes: u64) -> Result<Moment> {
        let sql = "SELECT time FROM (SELECT time,
            sum(length(entry) + coalesce(length(blob), 0) + 100) OVER (ORDER BY time DESC) AS total FROM versions)
            WHERE total > ? ORDER BY time DESC LIMIT 1";
        Ok(self.value(sql, [clamped(bytes)])?.unwrap_or(Moment::BEGINNING))
    }

    /// The files that had replaced a version by then. One that has lost its path has an empty one.
    pub fn files_with_old_versions(&self, then: Moment) -> Result<Vec<Tracked>> {
        let sql = "SELECT id, path, head, published FROM files
            WHERE id IN (SELECT file FROM versions WHERE time <= ? GROUP BY file HAVING count(*) > 1)";
        self.all(sql, [then], |row| {
            Ok(Tracked {
                id: row.get(0)?,
                path: optional_path(row, 1)?.unwrap_or_default(),
                head: row.get(2)?,
                published: row.get(3)?,
                stamp: None,
            })
        })
    }

    /// Makes `first` the first version, and returns how many that drops.
    pub(in crate::history) fn begin_log_at(
        &self,
        file: FileId,
        first: VersionRow,
        entry: &Entry,
    ) -> Result<usize> {
        let row = (entry_bytes(entry)?, first.agent, first.command, file, first.revision);
        self.run(
            "UPDATE versions SET entry = ?, agent = ?, command = ? WHERE file = ? AND revision = ?",
            row,
        )?;
        self.change_rows("DELETE FROM versions WHERE file = ? AND revision < ?", (file, first.revision))
    }

    /// Whether the version after `change` was dropped.
    pub fn has_forgotten(&self, file: FileId, change: ChangeNumber) -> Result<bool> {
        let sql = "SELECT revision > 1 AND change > ? FROM versions WHERE file = ? ORDER BY revision LIMIT 1";
        Ok(self.value(sql, (change, file))?.unwrap_or(false))
    }

    /// Gives unused pages back to the disk.
    pub fn shrink(&self) -> Result<()> {
        self.all("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        self.checkpoint()
    }
}
