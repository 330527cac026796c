//! The tables of `commits.sql`, and what a commit asks of the others.

use std::path::Path;

use super::Store;
use super::columns::{BELOW, FileId, path_bytes};
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::numbers::ChangeNumber;

/// A commit took all saves of `agent` up to `until`.
pub struct CommitRow {
    pub hash: String,
    pub branch: Option<String>,
    pub agent: AgentId,
    pub until: ChangeNumber,
}

impl Store {
    pub(in crate::history) fn add_commit(&self, row: &CommitRow) -> Result<()> {
        self.run(
            "INSERT INTO commits VALUES (NULL, ?, ?, ?, ?)",
            (&row.hash, &row.branch, row.agent, row.until),
        )
    }

    /// The latest ones, oldest first. The limit keeps a commit quick in a room that is years old.
    pub fn commits(&self) -> Result<Vec<CommitRow>> {
        let sql = "SELECT hash, branch, agent, change FROM commits
            WHERE id > (SELECT max(id) FROM commits) - 1000 ORDER BY id";
        self.all(sql, [], |row| {
            Ok(CommitRow { hash: row.get(0)?, branch: row.get(1)?, agent: row.get(2)?, until: row.get(3)? })
        })
    }

    pub(in crate::history) fn put_mode_change(
        &self,
        path: &Path,
        agent: AgentId,
        is_executable: bool,
    ) -> Result<()> {
        self.run("REPLACE INTO mode_changes VALUES (?, ?, ?)", (path_bytes(path), agent, is_executable))
    }

    /// Who last changed the mode at `path`, and whether that made the file executable.
    pub fn mode_change(&self, path: &Path) -> Result<Option<(AgentId, bool)>> {
        let sql = "SELECT agent, is_executable FROM mode_changes WHERE path = ?";
        self.one(sql, [path_bytes(path)], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn latest_change(&self) -> Result<ChangeNumber> {
        Ok(self.value("SELECT max(number) FROM changes", [])?.flatten().unwrap_or(ChangeNumber::NONE))
    }

    /// All who have saved or deleted a file, the latest last. `gc` keeps the changes.
    pub fn writers(&self, file: FileId) -> Result<Vec<AgentId>> {
        let sql = "SELECT agent FROM changes WHERE file = ? AND action <> 'rename'
            GROUP BY agent ORDER BY max(number)";
        self.all(sql, [file], |row| Ok(row.get(0)?))
    }

    /// All who have changed anything at or below `path` since `time`.
    pub fn writers_below(&self, path: &Path, time: Moment) -> Result<Vec<AgentId>> {
        let sql = format!("SELECT DISTINCT agent FROM changes WHERE {BELOW} AND time >= ?2");
        self.all(&sql, (path_bytes(path), time), |row| Ok(row.get(0)?))
    }

    /// The last change of a file by git or `restore`.
    pub fn last_mechanical_change(&self, file: FileId) -> Result<ChangeNumber> {
        let sql = "SELECT max(change) FROM versions WHERE file = ? AND command NOT NULL";
        Ok(self.value(sql, [file])?.flatten().unwrap_or(ChangeNumber::NONE))
    }
}
