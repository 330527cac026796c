//! The table `intents`.

use super::Store;
use super::columns::record;
use crate::error::Result;
use crate::numbers::Revision;
use crate::stored;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntentId(i64);

impl Store {
    pub(in crate::history) fn add_intent(
        &self,
        intent: &stored::Intent,
        read: Option<Revision>,
    ) -> Result<IntentId> {
        let row = (self.host.now(), postcard::to_stdvec(intent)?, read);
        self.insert("INSERT INTO intents VALUES (?, ?, ?)", row).map(IntentId)
    }

    /// The revision that the intent's writer had read.
    pub fn read_of_intent(&self, id: IntentId) -> Result<Option<Revision>> {
        Ok(self.value("SELECT read FROM intents WHERE id = ?", [id.0])?.flatten())
    }

    pub fn intent(&self, id: IntentId) -> Result<Option<stored::Intent>> {
        self.one("SELECT intent FROM intents WHERE id = ?", [id.0], |row| record(row, 0))
    }

    /// In doubt, it has.
    pub fn has_intent(&self, id: IntentId) -> bool {
        self.exists("SELECT 1 FROM intents WHERE id = ?", [id.0]).unwrap_or(true)
    }

    /// Oldest first.
    pub fn intents(&self) -> Result<Vec<IntentId>> {
        self.all("SELECT id FROM intents ORDER BY id", [], |row| Ok(IntentId(row.get(0)?)))
    }

    pub(in crate::history) fn remove_intents(&self, ids: &[IntentId]) -> Result<()> {
        ids.iter().try_for_each(|id| self.run("DELETE FROM intents WHERE id = ?", [id.0]))
    }
}
