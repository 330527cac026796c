//! The other tables of `sharing.sql`.

use std::path::PathBuf;

use super::Store;
use super::columns::{FileId, agent_name, clamped, path_of};
use crate::agent::AgentName;
use crate::error::Result;
use crate::numbers::Revision;

impl Store {
    pub fn receipts(&self) -> Result<Vec<(AgentName, u64)>> {
        self.all("SELECT machine, deed FROM receipts", [], |row| {
            Ok((agent_name(row, 0)?, row.get::<_, i64>(1)?.cast_unsigned()))
        })
    }

    pub fn receipt(&self, machine: &AgentName) -> Result<u64> {
        let last = self.value::<i64>("SELECT deed FROM receipts WHERE machine = ?", [machine.as_str()])?;
        Ok(last.unwrap_or_default().cast_unsigned())
    }

    pub(in crate::history) fn put_receipt(&self, machine: &AgentName, deed: u64) -> Result<()> {
        self.run("REPLACE INTO receipts VALUES (?, ?)", (machine.as_str(), clamped(deed)))
    }

    /// Whether the visit is complete. `None` unless this is a guest.
    pub fn visit(&self) -> Result<Option<bool>> {
        self.value("SELECT is_complete FROM visit", [])
    }

    pub(in crate::history) fn put_visit(&self, is_complete: bool) -> Result<()> {
        self.run("REPLACE INTO visit (rowid, is_complete) VALUES (1, ?)", [is_complete])
    }

    pub(in crate::history) fn remove_visit(&self) -> Result<()> {
        let tables = ["visit", "outbox", "shared_modes", "refusals"];
        self.atomically(|| tables.iter().try_for_each(|table| self.run(&format!("DELETE FROM {table}"), [])))
    }

    pub fn shared_mode(&self, file: FileId) -> Result<Option<u32>> {
        self.value("SELECT mode FROM shared_modes WHERE file = ?", [file])
    }

    pub fn has_shared_modes(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM shared_modes", [])
    }

    pub(in crate::history) fn put_shared_mode(&self, file: FileId, mode: u32) -> Result<()> {
        self.run("REPLACE INTO shared_modes VALUES (?, ?)", (file, mode))
    }

    pub(in crate::history) fn remove_shared_mode(&self, file: FileId) -> Result<()> {
        self.run("DELETE FROM shared_modes WHERE file = ?", [file])
    }

    pub fn is_refused(&self, file: FileId) -> Result<bool> {
        self.exists("SELECT 1 FROM refusals WHERE file = ?", [file])
    }

    pub fn refusals(&self) -> Result<Vec<(PathBuf, String)>> {
        let sql = "SELECT path, reason FROM refusals JOIN files ON id = file WHERE path NOT NULL";
        self.all(sql, [], |row| Ok((path_of(row.get(0)?), row.get(1)?)))
    }

    pub(in crate::history) fn put_refusal(&self, file: FileId, reason: &str) -> Result<()> {
        self.run("REPLACE INTO refusals VALUES (?, ?)", (file, reason))
    }

    pub(in crate::history) fn remove_refusal(&self, file: FileId) -> Result<()> {
        self.run("DELETE FROM refusals WHERE file = ?", [file])
    }

    /// The home's last change that had reached the file by `revision`.
    pub fn change_at_home(&self, file: FileId, revision: Revision) -> Result<u64> {
        let sql = "SELECT at_home FROM versions WHERE file = ? AND revision <= ? AND at_home NOT NULL
            ORDER BY revision DESC LIMIT 1";
        Ok(self.value::<i64>(sql, (file, revision))?.unwrap_or_default().cast_unsigned())
    }

    pub(in crate::history) fn put_change_at_home(
        &self,
        file: FileId,
        revision: Revision,
        change: u64,
    ) -> Result<()> {
        let sql = "UPDATE versions SET at_home = ? WHERE file = ? AND revision = ? AND at_home IS NULL";
        self.run(sql, (clamped(change), file, revision))
    }
}
