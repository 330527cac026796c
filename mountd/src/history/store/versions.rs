//! The table `versions`.

use rusqlite::Row;

use super::Store;
use super::blobs::Part;
use super::columns::FileId;
use super::reasons::Reason;
use crate::agent::AgentId;
use crate::clock::Moment;
use crate::error::Result;
use crate::history::content::Form;
use crate::identity::Brought;
use crate::merge::{Copied, Document, Entry, Fingerprint, Reversal, Text, Version, put_back};
use crate::numbers::{ChangeNumber, Revision};
use crate::stored;

pub const ROW: &str = "revision, change, time, agent, form, command, brought";

/// The facts about one version.
#[derive(Clone, Copy)]
pub struct VersionRow {
    pub revision: Revision,
    pub change: ChangeNumber,
    pub time: Moment,
    pub agent: AgentId,
    pub form: Form,
    /// The same for all that one run of git or `restore` wrote.
    pub command: Option<i64>,
    /// Set if git brought it from a commit.
    pub brought: Option<Brought>,
}

impl VersionRow {
    /// Under whose number its new characters were written.
    pub fn author(&self) -> AgentId {
        if self.brought.is_some() { AgentId::GIT } else { self.agent }
    }
}

pub fn version_row(row: &Row) -> Result<VersionRow> {
    Ok(VersionRow {
        revision: row.get(0)?,
        change: row.get(1)?,
        time: row.get(2)?,
        agent: row.get(3)?,
        form: Form::from_code(row.get(4)?)?,
        command: row.get(5)?,
        brought: row.get(6)?,
    })
}

fn entry_of(bytes: &[u8]) -> Result<Entry> {
    let (stored::Entry { updates, copies, removed }, rest) = postcard::take_from_bytes(bytes)?;
    let copied =
        |copy: stored::Copied| Copied { id: copy.id.into(), len: copy.len, origin: copy.origin.into() };
    let mut entry = Entry {
        updates: updates.into_iter().map(|update| update.into_vec()).collect(),
        copies: copies.into_iter().map(copied).collect(),
        removed: removed.into_iter().map(Text::try_from).collect::<Result<_>>()?,
        ..Entry::default()
    };
    if !rest.is_empty() {
        let stored::EntryTail { places, fingerprint, removed_again } = postcard::from_bytes(rest)?;
        let places = places.into_iter().map(|(start, end)| start..end).collect();
        entry.reversal = Some(Reversal { places, fingerprint: Fingerprint(fingerprint) });
        entry.removed_again =
            removed_again.into_iter().map(|(start, end)| start.into()..end.into()).collect();
    }
    Ok(entry)
}

pub fn entry_bytes(entry: &Entry) -> Result<Vec<u8>> {
    let copied =
        |copy: &Copied| stored::Copied { id: copy.id.into(), len: copy.len, origin: copy.origin.into() };
    let record = stored::Entry {
        updates: entry.updates.iter().map(|update| update.clone().into()).collect(),
        copies: entry.copies.iter().map(copied).collect(),
        removed: entry.removed.iter().map(stored::Text::from).collect(),
    };
    let bytes = postcard::to_stdvec(&record)?;
    let Some(Reversal { places, fingerprint }) = &entry.reversal else { return Ok(bytes) };
    let tail = stored::EntryTail {
        places: places.iter().map(|place| (place.start, place.end)).collect(),
        fingerprint: fingerprint.0,
        removed_again: entry.removed_again.iter().map(|ids| (ids.start.into(), ids.end.into())).collect(),
    };
    Ok(postcard::to_extend(&tail, bytes)?)
}

impl Store {
    pub(in crate::history) fn add_version(
        &self,
        file: FileId,
        version: VersionRow,
        entry: &Entry,
        blob: Option<&[u8]>,
        reason: &Reason,
    ) -> Result<()> {
        let VersionRow { revision, change, time, agent, form, command, brought } = version;
        let entry = entry_bytes(entry)?;
        let entry = self.put_part(file, revision, Part::Entry, &entry)?;
        let blob = blob.map(|bytes| self.put_part(file, revision, Part::Blob, bytes)).transpose()?;
        let row = (
            file,
            revision,
            change,
            time,
            agent,
            form as u8,
            command,
            brought,
            entry,
            blob,
            reason.to_bytes()?,
        );
        let sql =
            "INSERT INTO versions (file, revision, change, time, agent, form, command, brought, entry, blob, reason)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        self.run(sql, row)
    }

    pub fn version(&self, file: FileId, revision: Revision) -> Result<Option<VersionRow>> {
        let sql = format!("SELECT {ROW} FROM versions WHERE file = ? AND revision = ?");
        self.one(&sql, (file, revision), version_row)
    }

    pub fn log(&self, file: FileId) -> Result<Vec<(VersionRow, Entry)>> {
        let sql = format!("SELECT {ROW}, entry FROM versions WHERE file = ? ORDER BY revision");
        self.all(&sql, [file], |row| Ok((version_row(row)?, self.entry(file, row)?)))
    }

    fn entry(&self, file: FileId, row: &Row) -> Result<Entry> {
        entry_of(&self.part(file, row.get("revision")?, Part::Entry, row.get("entry")?)?)
    }

    /// The document as it stood at `revision`.
    pub fn replay(&self, file: FileId, revision: Revision) -> Result<Document> {
        let sql =
            format!("SELECT {ROW}, entry FROM versions WHERE file = ? AND revision <= ? ORDER BY revision");
        let mut statement = self.db.prepare_cached(&sql)?;
        let read = |row: &Row| -> Result<_> {
            let version = version_row(row)?;
            Ok((version.revision, version.author(), self.entry(file, row)?))
        };
        Document::replay(statement.query_and_then((file, revision), read)?)
    }

    /// Runs the saves after `revision` backwards from `later`. `None` if the log does not tell how for one of them.
    pub fn rewind(&self, file: FileId, later: &Version, revision: Revision) -> Result<Option<Version>> {
        let sql = "SELECT revision, entry FROM versions WHERE file = ? AND revision > ? AND revision <= ?
            ORDER BY revision DESC";
        let mut statement = self.db.prepare_cached(sql)?;
        let entries =
            statement.query_and_then((file, revision, later.revision), |row| self.entry(file, row))?;
        let mut version = later.clone();
        for entry in entries {
            let Entry { reversal, removed, .. } = entry?;
            let earlier = reversal.and_then(|reversal| put_back(&version.text, &reversal.places, &removed));
            let Some(text) = earlier else { return Ok(None) };
            version = Version { revision: version.revision.previous(), text: text.into() };
        }
        // `gc` may have dropped some of them.
        Ok((version.revision == revision).then_some(version))
    }

    pub fn revision_at(&self, file: FileId, time: Moment) -> Result<Revision> {
        let sql = "SELECT revision FROM versions WHERE file = ? AND time <= ?
            ORDER BY time DESC, revision DESC LIMIT 1";
        Ok(self.value(sql, (file, time))?.unwrap_or(Revision::NONE))
    }

    pub fn revision_after_change(&self, file: FileId, change: ChangeNumber) -> Result<Revision> {
        let sql =
            "SELECT revision FROM versions WHERE file = ? AND change <= ? ORDER BY revision DESC LIMIT 1";
        Ok(self.value(sql, (file, change))?.unwrap_or(Revision::NONE))
    }

    /// Who made the latest of the saves after `revision`. The limit keeps a very stale save quick.
    pub fn writers_since(&self, file: FileId, revision: Revision, except: AgentId) -> Result<Vec<AgentId>> {
        let sql = "SELECT DISTINCT agent FROM (SELECT agent FROM versions
            WHERE file = ? AND revision > ? AND agent <> ? AND change > 0 ORDER BY revision DESC LIMIT 64)";
        self.all(sql, (file, revision, except), |row| Ok(row.get(0)?))
    }

    /// The last versions after `revision` that git or `restore` wrote, newest first. The limits keep a
    /// very stale save quick.
    pub fn last_commands_since(&self, file: FileId, revision: Revision) -> Result<Vec<Revision>> {
        let sql =
            "SELECT revision FROM (SELECT revision, command FROM versions WHERE file = ? AND revision > ?
            ORDER BY revision DESC LIMIT 64) WHERE command NOT NULL ORDER BY revision DESC LIMIT 6";
        self.all(sql, (file, revision), |row| Ok(row.get(0)?))
    }

    /// Newest first.
    pub fn last_saves_of(&self, file: FileId, agent: AgentId, most: usize) -> Result<Vec<Revision>> {
        let sql = "SELECT revision FROM versions WHERE file = ? AND agent = ? AND command IS NULL
            ORDER BY revision DESC LIMIT ?";
        self.all(sql, (file, agent, most as i64), |row| Ok(row.get(0)?))
    }

    pub fn has_other_writer_since(&self, file: FileId, revision: Revision, except: AgentId) -> Result<bool> {
        self.exists(
            "SELECT 1 FROM versions WHERE file = ? AND revision > ? AND agent <> ?",
            (file, revision, except),
        )
    }
}
