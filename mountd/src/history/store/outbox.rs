//! The table `outbox`.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Store;
use super::columns::{BELOW, FileId, clamped, path_bytes, path_of};
use crate::error::Result;
use crate::stored::{Act, Deed};

pub struct DeedRow {
    pub id: u64,
    pub file: Option<FileId>,
    /// A [`Deed`].
    pub bytes: Vec<u8>,
}

impl Store {
    pub(in crate::history) fn add_deed(&self, deed: &Deed, file: Option<FileId>) -> Result<()> {
        let new_path = if let Act::Rename { to, .. } = &deed.act { Some(to.as_bytes()) } else { None };
        let row = (deed.path.as_bytes(), new_path, file, postcard::to_stdvec(deed)?);
        self.run("INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?)", row)
    }

    pub fn deed_after(&self, id: u64) -> Result<Option<DeedRow>> {
        self.one("SELECT id, file, deed FROM outbox WHERE id > ? ORDER BY id LIMIT 1", [clamped(id)], |row| {
            Ok(DeedRow { id: row.get::<_, i64>(0)?.cast_unsigned(), file: row.get(1)?, bytes: row.get(2)? })
        })
    }

    pub fn last_deed(&self) -> Result<Option<u64>> {
        Ok(self.value::<Option<i64>>("SELECT max(id) FROM outbox", [])?.flatten().map(i64::cast_unsigned))
    }

    pub fn count_deeds(&self) -> Result<usize> {
        Ok(self.value::<i64>("SELECT count(*) FROM outbox", [])?.unwrap_or_default() as usize)
    }

    /// The first few that have any, each once.
    pub fn paths_with_deeds(&self, most: u32) -> Result<Vec<PathBuf>> {
        self.all("SELECT DISTINCT path FROM outbox LIMIT ?", [most], |row| Ok(path_of(row.get(0)?)))
    }

    /// Whether a deed is about `path`, or renames it or a folder above it, or renames anything there.
    pub fn has_deed_at(&self, path: &Path) -> Result<bool> {
        if self.last_deed()?.is_none() {
            return Ok(false);
        }
        let is_renamed = "SELECT 1 FROM outbox WHERE new_path NOT NULL AND (path = ?1 OR new_path = ?1)";
        for above in path.ancestors() {
            if self.exists(is_renamed, [path_bytes(above)])? {
                return Ok(true);
            }
        }
        self.exists("SELECT 1 FROM outbox WHERE path = ?", [path_bytes(path)])
    }

    pub fn has_deed_below(&self, path: &Path) -> Result<bool> {
        let either_end =
            "SELECT path FROM outbox UNION ALL SELECT new_path FROM outbox WHERE new_path NOT NULL";
        self.exists(&format!("SELECT 1 FROM ({either_end}) WHERE {BELOW}"), [path_bytes(path)])
    }

    pub fn has_deed_of(&self, file: FileId) -> Result<bool> {
        self.exists("SELECT 1 FROM outbox WHERE file = ?", [file])
    }

    /// Oldest first.
    pub fn renames_after_deed(&self, id: u64) -> Result<Vec<(PathBuf, PathBuf)>> {
        let sql = "SELECT path, new_path FROM outbox WHERE new_path NOT NULL AND id > ? ORDER BY id";
        self.all(sql, [clamped(id)], |row| Ok((path_of(row.get(0)?), path_of(row.get(1)?))))
    }

    pub(in crate::history) fn remove_deeds(&self, first: u64, last: u64) -> Result<()> {
        self.run("DELETE FROM outbox WHERE id BETWEEN ? AND ?", [clamped(first), clamped(last)])
    }
}
