//! The SQL behind the history. See `schema.sql`.

mod syncer;
mod trim;

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::syncer::Syncer;
use super::content::Form;
use super::seen::Seen;
use crate::agent::{AgentId, AgentName};
use crate::change::{Action, Change};
use crate::clock::Moment;
use crate::database::open_database_alone;
use crate::error::{Error, Result};
use crate::folder::Stamp;
use crate::identity::ProcessId;
use crate::merge::{Document, Entry};

/// `path` is the first parameter or lies below it. '0' is the byte after '/'.
const BELOW: &str = "(path = ?1 OR (path > CAST(?1 || '/' AS BLOB) AND path < CAST(?1 || '0' AS BLOB)))";
/// Format 2 has the same tables. Its yrs updates may renew a text, which a reader of format 1 would
/// take for the deletion of all of it, and the intent of a draft has its length.
pub const MIGRATIONS: [&str; 2] = [include_str!("schema.sql"), ""];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntentId(i64);

/// A file that has a history.
#[derive(Clone, Debug)]
pub struct Tracked {
    pub id: FileId,
    pub path: PathBuf,
    pub head: u64,
    pub published: u64,
    pub stamp: Option<Stamp>,
}

/// The facts about one version.
#[derive(Clone, Copy)]
pub struct Revision {
    pub number: u64,
    /// 0 for what the file held when its history began.
    pub change: u64,
    pub time: Moment,
    pub agent: AgentId,
    pub form: Form,
    /// The same for all that one run of git or `restore` wrote.
    pub command: Option<i64>,
}

pub struct AgentRow {
    pub id: AgentId,
    pub name: AgentName,
    pub joined: Moment,
    pub last_present: Moment,
}

pub struct Store {
    db: Connection,
    log: File,
    syncer: Syncer,
}

struct Rollback<'a>(&'a Connection);

impl Drop for Rollback<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit() {
            let _ = self.0.execute_batch("ROLLBACK");
        }
    }
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

fn path(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

fn count(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get::<_, i64>(column).map(i64::cast_unsigned)
}

fn name(row: &Row, column: usize) -> Result<AgentName> {
    row.get::<_, String>(column)?
        .parse()
        .map_err(|error: crate::BadAgentName| Error::History(error.to_string()))
}

fn revision(row: &Row) -> Result<Revision> {
    Ok(Revision {
        number: count(row, 0)?,
        change: count(row, 1)?,
        time: Moment(row.get(2)?),
        agent: AgentId(row.get(3)?),
        form: Form::from_code(row.get(4)?)?,
        command: row.get(5)?,
    })
}

fn entry(row: &Row, column: usize) -> Result<Entry> {
    Ok(postcard::from_bytes(&row.get::<_, Vec<u8>>(column)?)?)
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let db = open_database_alone(path, &MIGRATIONS)?;

        let latest = "SELECT max(coalesce((SELECT time FROM changes ORDER BY number DESC LIMIT 1), 0), coalesce(max(id), 0)) FROM intents";
        Moment(db.query_row(latest, [], |row| row.get(0))?).has_passed();
        // The first query has made it.
        let log = File::open(path.with_extension("db-wal"))?;
        Ok(Self { db, syncer: Syncer::start(log.try_clone()?)?, log })
    }

    /// The file whose sync makes all transactions so far survive a power cut.
    pub fn log_file(&self) -> std::io::Result<File> {
        self.log.try_clone()
    }

    pub fn checkpoint(&self) -> Result<()> {
        Ok(self.db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    /// Runs `work` as one transaction.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // rusqlite's own transactions parse their statements anew each time.
        self.run("BEGIN", [])?;
        let _unless_committed = Rollback(&self.db);
        let result = work()?;
        self.syncer.note_transaction();
        self.run("COMMIT", []).map(|()| result)
    }

    fn run(&self, sql: &str, params: impl Params) -> Result<()> {
        self.db.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }

    fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        Ok(self.db.prepare_cached(sql)?.insert(params)?)
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.db.prepare_cached(sql)?.query_row(params, |row| Ok(read(row))).optional()?.transpose()
    }

    fn all<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        self.db.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }

    pub fn agents(&self) -> Result<Vec<AgentRow>> {
        self.all("SELECT id, name, joined, last_present FROM agents", [], |row| {
            let (joined, last_present) = (Moment(row.get(2)?), Moment(row.get(3)?));
            Ok(AgentRow { id: AgentId(row.get(0)?), name: name(row, 1)?, joined, last_present })
        })
    }

    pub fn put_agent(&self, agent: &AgentRow) -> Result<()> {
        let row = params![agent.id.0, agent.name.as_str(), agent.joined.0, agent.last_present.0];
        self.run("REPLACE INTO agents VALUES (?, ?, ?, ?)", row)
    }

    pub fn launches(&self) -> Result<Vec<(ProcessId, AgentId)>> {
        self.all("SELECT pid, started, agent FROM launches", [], |row| {
            Ok((ProcessId { pid: row.get(0)?, started: count(row, 1)? }, AgentId(row.get(2)?)))
        })
    }

    pub fn add_launch(&self, process: ProcessId, agent: AgentId) -> Result<()> {
        self.run("REPLACE INTO launches VALUES (?, ?, ?)", (process.pid, process.started as i64, agent.0))
    }

    pub fn remove_launch(&self, process: ProcessId) -> Result<()> {
        self.run("DELETE FROM launches WHERE pid = ? AND started = ?", (process.pid, process.started as i64))
    }

    pub fn file_at(&self, at: &Path) -> Result<Option<Tracked>> {
        self.one("SELECT id, head, published, stamp FROM files WHERE path = ?", [bytes(at)], |row| {
            let stamp =
                row.get::<_, Option<Vec<u8>>>(3)?.map(|stamp| postcard::from_bytes(&stamp)).transpose()?;
            Ok(Tracked {
                id: FileId(row.get(0)?),
                path: at.into(),
                head: count(row, 1)?,
                published: count(row, 2)?,
                stamp,
            })
        })
    }

    pub fn add_file(&self, at: &Path) -> Result<Tracked> {
        let id = FileId(self.insert("INSERT INTO files VALUES (NULL, ?, 0, 0, NULL, NULL)", [bytes(at)])?);
        Ok(Tracked { id, path: at.into(), head: 0, published: 0, stamp: None })
    }

    pub fn put_file(&self, file: &Tracked) -> Result<()> {
        let stamp = file.stamp.as_ref().map(postcard::to_stdvec).transpose()?;
        let row = params![file.head as i64, file.published as i64, stamp, file.id.0];
        self.run("UPDATE files SET head = ?, published = ?, stamp = ? WHERE id = ?", row)
    }

    pub fn put_mode(&self, file: FileId, mode: u32) -> Result<()> {
        self.run("UPDATE files SET mode = ?1 WHERE id = ?2 AND mode IS NOT ?1", (mode, file.0))
    }

    /// A file's present path, and its mode when it was last deleted or renamed.
    pub fn whereabouts(&self, file: FileId) -> Result<(Option<PathBuf>, Option<u32>)> {
        let read = |row: &Row| Ok((row.get::<_, Option<Vec<u8>>>(0)?.map(path), row.get(1)?));
        Ok(self.one("SELECT path, mode FROM files WHERE id = ?", [file.0], read)?.unwrap_or_default())
    }

    pub fn unpublished(&self) -> Result<Vec<PathBuf>> {
        self.all("SELECT path FROM files WHERE published <> head AND path NOT NULL", [], |row| {
            Ok(path(row.get(0)?))
        })
    }

    /// Gives the files at or below `from` their paths below `to`.
    pub fn move_files(&self, from: &Path, to: &Path) -> Result<()> {
        self.run(&format!("UPDATE files SET path = NULL WHERE {BELOW}"), [bytes(to)])?;
        let rename =
            format!("UPDATE files SET path = CAST(?2 || substr(path, length(?1) + 1) AS BLOB) WHERE {BELOW}");
        self.run(&rename, [bytes(from), bytes(to)])
    }

    pub fn add_version(
        &self,
        file: FileId,
        version: Revision,
        entry: &Entry,
        blob: Option<&[u8]>,
    ) -> Result<()> {
        let Revision { number, change, time, agent, form, command } = version;
        let entry = postcard::to_stdvec(entry)?;
        let row =
            params![file.0, number as i64, change as i64, time.0, agent.0, form as u8, command, entry, blob];
        self.run("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    }

    pub fn revision(&self, file: FileId, number: u64) -> Result<Option<Revision>> {
        let sql = "SELECT revision, change, time, agent, form, command FROM versions WHERE file = ? AND revision = ?";
        self.one(sql, (file.0, number as i64), revision)
    }

    pub fn log(&self, file: FileId) -> Result<Vec<(Revision, Entry)>> {
        let sql = "SELECT revision, change, time, agent, form, command, entry FROM versions WHERE file = ? ORDER BY revision";
        self.all(sql, [file.0], |row| Ok((revision(row)?, entry(row, 6)?)))
    }

    pub fn blob(&self, file: FileId, revision: u64) -> Result<Vec<u8>> {
        let sql = "SELECT blob FROM versions WHERE file = ? AND revision = ?";
        Ok(self.one(sql, (file.0, revision as i64), |row| Ok(row.get(0)?))?.unwrap_or_default())
    }

    /// The document as it stood at `revision`.
    pub fn replay(&self, file: FileId, revision: u64) -> Result<Document> {
        let sql = "SELECT revision, entry FROM versions WHERE file = ? AND revision <= ? ORDER BY revision";
        let mut statement = self.db.prepare_cached(sql)?;
        let entry = |row: &Row| -> Result<(u64, Entry)> { Ok((count(row, 0)?, entry(row, 1)?)) };
        Document::replay(statement.query_and_then((file.0, revision as i64), entry)?)
    }

    pub fn revision_at(&self, file: FileId, time: Moment) -> Result<u64> {
        let sql = "SELECT revision FROM versions WHERE file = ? AND time <= ? ORDER BY time DESC, revision DESC LIMIT 1";
        Ok(self.one(sql, (file.0, time.0), |row| Ok(count(row, 0)?))?.unwrap_or(0))
    }

    pub fn revision_after_change(&self, file: FileId, change: u64) -> Result<u64> {
        let sql =
            "SELECT revision FROM versions WHERE file = ? AND change <= ? ORDER BY revision DESC LIMIT 1";
        Ok(self.one(sql, (file.0, change as i64), |row| Ok(count(row, 0)?))?.unwrap_or(0))
    }

    /// Who made the latest of the saves after `revision`.
    pub fn writers_since(&self, file: FileId, revision: u64, except: AgentId) -> Result<Vec<AgentId>> {
        let sql = "SELECT DISTINCT agent FROM (SELECT agent FROM versions
            WHERE file = ? AND revision > ? AND agent <> ? AND change > 0 ORDER BY revision DESC LIMIT 64)";
        self.all(sql, (file.0, revision as i64, except.0), |row| Ok(AgentId(row.get(0)?)))
    }

    pub fn has_written_since(&self, file: FileId, agent: AgentId, time: Moment) -> Result<bool> {
        let sql = "SELECT 1 FROM versions WHERE file = ? AND agent = ? AND time >= ? LIMIT 1";
        Ok(self.one(sql, (file.0, agent.0, time.0), |_| Ok(()))?.is_some())
    }

    pub fn seen(&self, file: FileId, agent: AgentId) -> Result<Option<Seen>> {
        let sql = "SELECT seen FROM seen WHERE file = ? AND agent = ?";
        self.one(sql, (file.0, agent.0), |row| Ok(postcard::from_bytes(&row.get::<_, Vec<u8>>(0)?)?))
    }

    pub fn put_seen(&self, file: FileId, agent: AgentId, seen: &Seen) -> Result<()> {
        self.run("REPLACE INTO seen VALUES (?, ?, ?)", (file.0, agent.0, postcard::to_stdvec(seen)?))
    }

    /// Stores `change` and gives it its number.
    pub fn add_change(&self, change: &mut Change, agent: AgentId, file: Option<FileId>) -> Result<()> {
        let action = match change.action {
            Action::Write => "write",
            Action::Delete => "delete",
            Action::Rename => "rename",
        };
        let (time, findings) = (Moment::from(change.time), serde_json::to_string(&change.findings)?);
        let new_path = change.new_path.as_deref().map(bytes);
        let row = params![
            time.0,
            agent.0,
            action,
            file.map(|file| file.0),
            bytes(&change.path),
            new_path,
            findings
        ];
        change.number = self.insert("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)? as u64;
        Ok(())
    }

    fn changes(&self, filter: &str, params: impl Params) -> Result<Vec<(Change, Option<FileId>)>> {
        let sql = format!(
            "SELECT number, time, name, action, path, new_path, findings, file
             FROM changes JOIN agents ON agents.id = agent WHERE {filter}"
        );
        self.all(&sql, params, |row| {
            let action = match row.get::<_, String>(3)?.as_str() {
                "write" => Action::Write,
                "delete" => Action::Delete,
                _ => Action::Rename,
            };
            let change = Change {
                number: count(row, 0)?,
                time: Moment(row.get(1)?).into(),
                agent: name(row, 2)?,
                action,
                path: path(row.get(4)?),
                new_path: row.get::<_, Option<Vec<u8>>>(5)?.map(path),
                findings: serde_json::from_str(&row.get::<_, String>(6)?)?,
            };
            Ok((change, row.get::<_, Option<i64>>(7)?.map(FileId)))
        })
    }

    pub fn changes_from(&self, number: u64) -> Result<Vec<Change>> {
        let found = self.changes("number >= ? ORDER BY number", [number as i64])?;
        Ok(found.into_iter().map(|(change, _)| change).collect())
    }

    /// The last change of each file that was changed after the given change, by `agent` if there is one.
    pub fn changed_files(&self, after: u64, agent: Option<AgentId>) -> Result<Vec<(Change, Option<FileId>)>> {
        let filter = "number IN (SELECT max(number) FROM changes
            WHERE number > ?1 AND file NOT NULL AND agent = coalesce(?2, agent) GROUP BY file)";
        self.changes(filter, (after as i64, agent.map(|agent| agent.0)))
    }

    /// `None` for a folder's rename.
    pub fn file_of_change(&self, number: u64) -> Result<Option<FileId>> {
        Ok(self.changes("number = ?", [number as i64])?.pop().and_then(|(_, file)| file))
    }

    pub fn has_changes_below(&self, at: &Path) -> Result<bool> {
        Ok(self
            .one(&format!("SELECT 1 FROM changes WHERE {BELOW} LIMIT 1"), [bytes(at)], |_| Ok(()))?
            .is_some())
    }

    /// Oldest first. A folder has no id.
    pub fn renames(&self) -> Result<Vec<(Change, Option<FileId>)>> {
        self.changes("action = 'rename' ORDER BY number", [])
    }

    /// The given change, and all others of the same run of git or `restore`.
    pub fn changes_of_command(&self, number: u64) -> Result<Vec<(Change, Option<FileId>)>> {
        let filter = "number = ?1 OR number IN (SELECT change FROM versions WHERE command =
            (SELECT command FROM versions WHERE change = ?1 AND file = (SELECT file FROM changes WHERE number = ?1)))";
        self.changes(filter, [number as i64])
    }

    /// The last change of a path, up to the given one.
    pub fn last_change(&self, of: &Path, up_to: u64) -> Result<Option<(Change, Option<FileId>)>> {
        let up_to = i64::try_from(up_to).unwrap_or(i64::MAX);
        Ok(self.changes("path = ? AND number <= ? ORDER BY number DESC LIMIT 1", (bytes(of), up_to))?.pop())
    }

    pub fn add_intent(&self, intent: &impl Serialize) -> Result<IntentId> {
        self.insert("INSERT INTO intents VALUES (?, ?)", (Moment::now().0, postcard::to_stdvec(intent)?))
            .map(IntentId)
    }

    pub fn intent<T: DeserializeOwned>(&self, id: IntentId) -> Result<Option<T>> {
        self.one("SELECT intent FROM intents WHERE id = ?", [id.0], |row| {
            Ok(postcard::from_bytes(&row.get::<_, Vec<u8>>(0)?)?)
        })
    }

    /// In doubt, it has.
    pub fn has_intent(&self, id: IntentId) -> bool {
        !matches!(self.one("SELECT 1 FROM intents WHERE id = ?", [id.0], |_| Ok(())), Ok(None))
    }

    pub fn intents(&self) -> Result<Vec<IntentId>> {
        self.all("SELECT id FROM intents ORDER BY id", [], |row| Ok(IntentId(row.get(0)?)))
    }

    pub fn remove_intents(&self, ids: &[IntentId]) -> Result<()> {
        ids.iter().try_for_each(|id| self.run("DELETE FROM intents WHERE id = ?", [id.0]))
    }
}
