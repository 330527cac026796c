//! The table `files`.

use std::path::{Path, PathBuf};

use super::Store;
use super::columns::{BELOW, FileId, optional_path, path_bytes, path_of};
use crate::error::Result;
use crate::folder::Stamp;
use crate::numbers::Revision;
use crate::stored;

/// A file that has a history.
#[derive(Clone, Debug)]
pub struct Tracked {
    pub id: FileId,
    pub path: PathBuf,
    /// Its latest version.
    pub head: Revision,
    /// The version that was last put in the project folder.
    pub published: Revision,
    /// The file there, as far as the history has taken it in.
    pub stamp: Option<Stamp>,
}

impl Store {
    pub fn file_at(&self, path: &Path) -> Result<Option<Tracked>> {
        self.one("SELECT id, head, published, stamp FROM files WHERE path = ?", [path_bytes(path)], |row| {
            let stamp = row.get::<_, Option<Vec<u8>>>(3)?;
            let stamp = stamp.map(|bytes| postcard::from_bytes::<stored::Stamp>(&bytes)).transpose()?;
            Ok(Tracked {
                id: row.get(0)?,
                path: path.into(),
                head: row.get(1)?,
                published: row.get(2)?,
                stamp: stamp.map(Stamp::from),
            })
        })
    }

    pub(in crate::history) fn add_file(&self, path: &Path) -> Result<Tracked> {
        let id = self.insert("INSERT INTO files VALUES (NULL, ?, 0, 0, NULL, NULL)", [path_bytes(path)])?;
        Ok(Tracked {
            id: FileId(id),
            path: path.into(),
            head: Revision::NONE,
            published: Revision::NONE,
            stamp: None,
        })
    }

    pub(in crate::history) fn put_file(&self, file: &Tracked) -> Result<()> {
        let stamp = file.stamp.map(|stamp| postcard::to_stdvec(&stored::Stamp::from(stamp))).transpose()?;
        let row = (file.head, file.published, stamp, file.id);
        self.run("UPDATE files SET head = ?, published = ?, stamp = ? WHERE id = ?", row)
    }

    pub(in crate::history) fn put_mode(&self, file: FileId, mode: u32) -> Result<()> {
        self.run("UPDATE files SET mode = ?1 WHERE id = ?2 AND mode IS NOT ?1", (mode, file))
    }

    /// A file's present path, and its mode when it was last deleted or renamed.
    pub fn whereabouts(&self, file: FileId) -> Result<(Option<PathBuf>, Option<u32>)> {
        let found = self.one("SELECT path, mode FROM files WHERE id = ?", [file], |row| {
            Ok((optional_path(row, 0)?, row.get(1)?))
        })?;
        Ok(found.unwrap_or_default())
    }

    pub fn unpublished(&self) -> Result<Vec<PathBuf>> {
        let sql = "SELECT path FROM files WHERE published <> head AND path NOT NULL";
        self.all(sql, [], |row| Ok(path_of(row.get(0)?)))
    }

    pub fn paths_without_versions(&self) -> Result<Vec<PathBuf>> {
        self.all("SELECT path FROM files WHERE head = 0 AND path NOT NULL", [], |row| {
            Ok(path_of(row.get(0)?))
        })
    }

    /// The paths at or below `path` that have a history.
    pub fn paths_below(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let sql = format!("SELECT path FROM files WHERE {BELOW}");
        self.all(&sql, [path_bytes(path)], |row| Ok(path_of(row.get(0)?)))
    }

    /// Gives the files at or below `from` their paths below `to`.
    pub(in crate::history) fn move_files(&self, from: &Path, to: &Path) -> Result<()> {
        self.run(&format!("UPDATE files SET path = NULL WHERE {BELOW}"), [path_bytes(to)])?;
        let rename =
            format!("UPDATE files SET path = CAST(?2 || substr(path, length(?1) + 1) AS BLOB) WHERE {BELOW}");
        self.run(&rename, [path_bytes(from), path_bytes(to)])
    }
}
