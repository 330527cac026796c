//! The table `changes`.

use std::path::Path;

use rusqlite::{Params, Row};

use super::Store;
use super::columns::{BELOW, FileId, agent_name, optional_path, path_bytes, path_of};
use crate::agent::AgentId;
use crate::change::{Action, Change};
use crate::clock::Moment;
use crate::error::Result;
use crate::numbers::ChangeNumber;

/// It makes one for each author whose text it moves.
const MOST_SAVES_OF_RESOLUTION: u32 = 1000;

/// A change and its file. The rename of a folder has none.
type ChangeRow = (Change, Option<FileId>);

fn change_row(row: &Row) -> Result<ChangeRow> {
    let action = match row.get::<_, String>(3)?.as_str() {
        "write" => Action::Write,
        "delete" => Action::Delete,
        _ => Action::Rename,
    };
    let change = Change {
        number: row.get::<_, ChangeNumber>(0)?.get(),
        time: row.get::<_, Moment>(1)?.into(),
        agent: agent_name(row, 2)?,
        action,
        path: path_of(row.get(4)?),
        new_path: optional_path(row, 5)?,
        findings: serde_json::from_str(&row.get::<_, String>(6)?)?,
    };
    Ok((change, row.get(7)?))
}

impl Store {
    /// Stores `change` and gives it its number.
    pub(in crate::history) fn add_change(
        &self,
        change: &mut Change,
        agent: AgentId,
        file: Option<FileId>,
    ) -> Result<ChangeNumber> {
        let action = match change.action {
            Action::Write => "write",
            Action::Delete => "delete",
            Action::Rename => "rename",
        };
        let findings = serde_json::to_string(&change.findings)?;
        let new_path = change.new_path.as_deref().map(path_bytes);
        let row =
            (Moment::from(change.time), agent, action, file, path_bytes(&change.path), new_path, findings);
        change.number =
            self.insert("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)?.cast_unsigned();
        Ok(ChangeNumber::new(change.number))
    }

    fn changes(&self, filter: &str, params: impl Params) -> Result<Vec<ChangeRow>> {
        let sql = format!(
            "SELECT number, time, name, action, path, new_path, findings, file
             FROM changes JOIN agents ON agents.id = agent WHERE {filter}"
        );
        self.all(&sql, params, change_row)
    }

    pub fn changes_from(&self, number: ChangeNumber) -> Result<Vec<Change>> {
        let found = self.changes("number >= ? ORDER BY number", [number])?;
        Ok(found.into_iter().map(|(change, _)| change).collect())
    }

    /// The last change of each file that was changed after the given change, by `agent` if there is one.
    pub fn changed_files(&self, after: ChangeNumber, agent: Option<AgentId>) -> Result<Vec<ChangeRow>> {
        let filter = "number IN (SELECT max(number) FROM changes
            WHERE number > ?1 AND file NOT NULL AND agent = coalesce(?2, agent) GROUP BY file)";
        self.changes(filter, (after, agent))
    }

    /// `None` for a folder's rename.
    pub fn file_of_change(&self, number: ChangeNumber) -> Result<Option<FileId>> {
        Ok(self.value("SELECT file FROM changes WHERE number = ?", [number])?.flatten())
    }

    /// `gc` keeps the changes, so this holds for dropped versions too.
    pub fn has_written_since(&self, file: FileId, agent: AgentId, time: Moment) -> Result<bool> {
        let sql = "SELECT 1 FROM changes WHERE file = ? AND agent = ? AND time >= ? AND action <> 'rename'";
        self.exists(sql, (file, agent, time))
    }

    pub fn has_changes_below(&self, path: &Path) -> Result<bool> {
        self.exists(&format!("SELECT 1 FROM changes WHERE {BELOW}"), [path_bytes(path)])
    }

    /// Oldest first.
    pub fn renames(&self) -> Result<Vec<ChangeRow>> {
        self.changes("action = 'rename' ORDER BY number", [])
    }

    /// The given change, and all others of the same run of git, `restore` or `resolve`.
    pub fn changes_of_command(&self, number: ChangeNumber) -> Result<Vec<ChangeRow>> {
        let resolution = self.changes_of_resolution(number)?;
        if !resolution.is_empty() {
            return Ok(resolution);
        }
        let sql = "SELECT command FROM command_renames WHERE change = ?1 UNION ALL
            SELECT command FROM versions WHERE change = ?1 AND file = (SELECT file FROM changes WHERE number = ?1)";
        let command: Option<i64> = self.value(sql, [number])?.flatten();
        let filter = "number = ?1 OR number IN (SELECT change FROM versions WHERE command = ?2
            UNION ALL SELECT change FROM command_renames WHERE command = ?2)";
        self.changes(filter, (number, command))
    }

    /// A resolution is a few saves of one file in a row, of which the last settles its conflicts.
    fn changes_of_resolution(&self, number: ChangeNumber) -> Result<Vec<ChangeRow>> {
        let Some(file) = self.file_of_change(number)? else { return Ok(Vec::new()) };
        let ends = self.settling_changes(file)?;
        let filter = "file = ?1 AND number BETWEEN ?2 - ?3 AND ?2 + ?3 AND findings ->> 'is_resolution' ORDER BY number";
        let near = self.changes(filter, (file, number, MOST_SAVES_OF_RESOLUTION))?;
        let goes_on = |(earlier, _): &ChangeRow, (later, _): &ChangeRow| {
            later.number == earlier.number + 1 && !ends.contains(&ChangeNumber::new(earlier.number))
        };
        let has_it = |run: &&[ChangeRow]| run.iter().any(|(change, _)| change.number == number.get());
        Ok(near.chunk_by(goes_on).find(has_it).unwrap_or_default().into())
    }

    pub(in crate::history) fn add_command_rename(&self, number: ChangeNumber, command: i64) -> Result<()> {
        self.run("INSERT INTO command_renames VALUES (?, ?)", (number, command))
    }

    /// The last change of a path, up to the given one.
    pub fn last_change(&self, path: &Path, up_to: ChangeNumber) -> Result<Option<ChangeRow>> {
        let filter = "path = ? AND number <= ? ORDER BY number DESC LIMIT 1";
        Ok(self.changes(filter, (path_bytes(path), up_to))?.pop())
    }
}
