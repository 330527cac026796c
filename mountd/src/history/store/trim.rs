//! The SQL for dropping old versions.

use super::{FileId, Revision, Store, Tracked, count, path};
use crate::clock::Moment;
use crate::error::Result;
use crate::merge::Entry;

impl Store {
    /// The bytes in use.
    pub fn size(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        Ok(self.one(sql, [], |row| Ok(count(row, 0)?))?.unwrap_or(0))
    }

    /// The time since which the versions take about this many bytes.
    pub fn time_of_last(&self, bytes: u64) -> Result<Moment> {
        let sql = "SELECT time FROM (SELECT time,
            sum(length(entry) + coalesce(length(blob), 0) + 100) OVER (ORDER BY time DESC) AS total FROM versions)
            WHERE total > ? ORDER BY time DESC LIMIT 1";
        let bytes = i64::try_from(bytes).unwrap_or(i64::MAX);
        Ok(self.one(sql, [bytes], |row| Ok(Moment(row.get(0)?)))?.unwrap_or(Moment::BEGINNING))
    }

    /// The files that had replaced a version by then. One that has lost its path has an empty one.
    pub fn files_with_old_versions(&self, then: Moment) -> Result<Vec<Tracked>> {
        let sql = "SELECT id, path, head, published FROM files
            WHERE id IN (SELECT file FROM versions WHERE time <= ? GROUP BY file HAVING count(*) > 1)";
        self.all(sql, [then.0], |row| {
            let path = path(row.get::<_, Option<Vec<u8>>>(1)?.unwrap_or_default());
            Ok(Tracked {
                id: FileId(row.get(0)?),
                path,
                head: count(row, 2)?,
                published: count(row, 3)?,
                stamp: None,
            })
        })
    }

    pub fn remove_seen(&self, file: FileId) -> Result<()> {
        self.run("DELETE FROM seen WHERE file = ?", [file.0])
    }

    /// Makes `first` the first version, and returns how many that drops.
    pub fn begin_log_at(&self, file: FileId, first: Revision, entry: &Entry) -> Result<usize> {
        let row = (postcard::to_stdvec(entry)?, first.agent.0, first.command, file.0, first.number as i64);
        self.run(
            "UPDATE versions SET entry = ?, agent = ?, command = ? WHERE file = ? AND revision = ?",
            row,
        )?;
        Ok(self
            .db
            .execute("DELETE FROM versions WHERE file = ? AND revision < ?", (file.0, first.number as i64))?)
    }

    /// Whether the version after `change` was dropped.
    pub fn has_forgotten(&self, file: FileId, change: u64) -> Result<bool> {
        let sql = "SELECT revision > 1 AND change > ? FROM versions WHERE file = ? ORDER BY revision LIMIT 1";
        Ok(self
            .one(sql, (i64::try_from(change).unwrap_or(i64::MAX), file.0), |row| Ok(row.get(0)?))?
            .unwrap_or(false))
    }

    /// Gives unused pages back to the disk.
    pub fn shrink(&self) -> Result<()> {
        self.all("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        self.checkpoint()
    }
}
