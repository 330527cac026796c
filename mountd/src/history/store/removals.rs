//! The table `removals`, and what else it takes to judge one.

use std::path::{Path, PathBuf};

use rusqlite::Params;

use super::Store;
use super::columns::{FileId, agent_name, path_bytes, path_of, record};
use super::versions::{VersionRow, version_row};
use crate::agent::{AgentId, AgentName};
use crate::error::Result;
use crate::numbers::{ChangeNumber, Revision};
use crate::stored::{Lost, Missing};

/// `removals.sql` describes the fields.
pub struct RemovalRow {
    pub change: ChangeNumber,
    pub file: FileId,
    pub revision: Revision,
    pub is_wipe: bool,
    pub checked: Revision,
    /// What the file was called then.
    pub path: PathBuf,
    /// Its latest version.
    pub head: Revision,
}

/// A removal of which something is missing.
pub struct LossRow {
    pub change: ChangeNumber,
    pub run: i64,
    pub git: Option<String>,
    pub agent: AgentName,
    /// What the file is called now.
    pub path: PathBuf,
    pub missing: Missing,
}

/// The command that made a removal.
pub struct Cause<'a> {
    pub run: i64,
    pub git: Option<&'a str>,
    pub is_wipe: bool,
}

const OPEN: &str = "removals INDEXED BY open_removals CROSS JOIN files ON files.id = removals.file";

impl Store {
    pub(in crate::history) fn add_removal(
        &self,
        change: ChangeNumber,
        file: FileId,
        revision: Revision,
        cause: Cause,
    ) -> Result<()> {
        let row = (change, file, revision, cause.run, cause.git, cause.is_wipe);
        self.run("INSERT INTO removals VALUES (?, ?, ?, ?, ?, ?, 0, NULL, NULL)", row)
    }

    fn open_removals(&self, filter: &str, params: impl Params) -> Result<Vec<RemovalRow>> {
        let sql = format!(
            "SELECT change, removals.file, revision, is_wipe, checked, changes.path, head
            FROM {OPEN} CROSS JOIN changes ON number = change WHERE checked NOT NULL AND {filter}"
        );
        self.all(&sql, params, |row| {
            Ok(RemovalRow {
                change: row.get(0)?,
                file: row.get(1)?,
                revision: row.get(2)?,
                is_wipe: row.get(3)?,
                checked: row.get(4)?,
                path: path_of(row.get(5)?),
                head: row.get(6)?,
            })
        })
    }

    /// Those whose files have been saved since they were reckoned, file by file and oldest first.
    pub fn unreckoned_removals(&self) -> Result<Vec<RemovalRow>> {
        self.open_removals("checked <> head ORDER BY removals.file, change", [])
    }

    /// The losses of a file that has lost its path to a rename.
    pub fn displaced_losses(&self) -> Result<Vec<RemovalRow>> {
        self.open_removals("lost NOT NULL AND files.path IS NULL", [])
    }

    /// Those of the command that made a change, oldest first.
    pub fn losses_of_run(&self, change: ChangeNumber) -> Result<Vec<RemovalRow>> {
        let filter = "lost NOT NULL AND run = (SELECT run FROM removals WHERE change = ?) ORDER BY change";
        self.open_removals(filter, [change])
    }

    /// Oldest first.
    pub fn losses(&self) -> Result<Vec<LossRow>> {
        let sql = format!(
            "SELECT change, run, git, name, files.path, missing
            FROM {OPEN} CROSS JOIN changes ON number = change CROSS JOIN agents ON agents.id = agent
            WHERE checked NOT NULL AND missing NOT NULL AND files.path NOT NULL ORDER BY change"
        );
        self.all(&sql, [], |row| {
            Ok(LossRow {
                change: row.get(0)?,
                run: row.get(1)?,
                git: row.get(2)?,
                agent: agent_name(row, 3)?,
                path: path_of(row.get(4)?),
                missing: record(row, 5)?,
            })
        })
    }

    pub fn lost_by(&self, change: ChangeNumber) -> Result<Option<Lost>> {
        self.one("SELECT lost FROM removals WHERE change = ? AND lost NOT NULL", [change], |row| {
            record(row, 0)
        })
    }

    /// A removal that has ended meanwhile stays so.
    pub(in crate::history) fn put_loss(
        &self,
        row: &RemovalRow,
        lost: &Lost,
        missing: &Missing,
    ) -> Result<()> {
        let values = (row.head, postcard::to_stdvec(lost)?, postcard::to_stdvec(missing)?, row.change);
        self.run(
            "UPDATE removals SET checked = ?, lost = ?, missing = ? WHERE change = ? AND checked NOT NULL",
            values,
        )
    }

    pub(in crate::history) fn move_loss(
        &self,
        change: ChangeNumber,
        file: FileId,
        checked: Revision,
    ) -> Result<()> {
        self.run("UPDATE removals SET file = ?, checked = ? WHERE change = ?", (file, checked, change))
    }

    pub(in crate::history) fn end_removal(&self, change: ChangeNumber) -> Result<()> {
        self.run("UPDATE removals SET checked = NULL, lost = NULL, missing = NULL WHERE change = ?", [change])
    }

    pub fn has_teammate_before(&self, file: FileId, agent: AgentId, change: ChangeNumber) -> Result<bool> {
        self.exists(
            "SELECT 1 FROM changes WHERE file = ? AND agent <> ? AND number < ?",
            (file, agent, change),
        )
    }

    /// The last delete at a path before a change that was no wipe, and who made it.
    pub fn last_meant_delete(
        &self,
        path: &Path,
        before: ChangeNumber,
    ) -> Result<Option<(ChangeNumber, AgentId)>> {
        let sql = "SELECT number, agent FROM changes WHERE path = ? AND number < ? AND action = 'delete'
            AND NOT EXISTS (SELECT 1 FROM removals WHERE change = number AND is_wipe) ORDER BY number DESC LIMIT 1";
        self.one(sql, (path_bytes(path), before), |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// An agent's saves among so many changes on either side of one.
    pub fn saves_near(
        &self,
        change: ChangeNumber,
        reach: u64,
        agent: AgentId,
    ) -> Result<Vec<(FileId, VersionRow)>> {
        let sql = "SELECT revision, change, versions.time, versions.agent, form, command, versions.file
            FROM changes CROSS JOIN versions ON versions.file = changes.file AND change = number
            WHERE number BETWEEN ?1 - ?2 AND ?1 + ?2 AND changes.agent = ?3 AND action = 'write'";
        self.all(sql, (change, reach.cast_signed(), agent), |row| Ok((row.get(6)?, version_row(row)?)))
    }
}
