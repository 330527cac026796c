//! The SQL behind the history, with a file for each table of `schema.sql`.
//!
//! Anybody may read the store. Only the history changes it.

mod agents;
mod blobs;
mod changes;
mod columns;
mod commits;
mod conflicts;
mod files;
mod intents;
mod outbox;
mod reasons;
mod removals;
mod seen;
mod sharing;
mod syncer;
mod trim;
mod versions;

use std::fs::File;
use std::path::Path;

use rusqlite::{Connection, OptionalExtension, Params, Row};

pub use self::agents::AgentRow;
pub use self::columns::FileId;
pub use self::commits::CommitRow;
pub use self::conflicts::{ConflictId, ConflictRow, Filing};
pub use self::files::Tracked;
pub use self::intents::IntentId;
pub use self::outbox::DeedRow;
pub use self::reasons::{Reason, Sample};
pub use self::removals::{Cause, RemovalRow};
use self::syncer::Syncer;
pub use self::trim::Weighed;
pub use self::versions::VersionRow;
use crate::clock::Moment;
use crate::database::open_database_alone;
use crate::error::Result;
use crate::host::SharedHost;

/// Format 2 has the tables of format 1. Its yrs updates may renew a text, which a reader of format 1
/// would take for the deletion of all of it, and the intent of a draft has its length.
pub const MIGRATIONS: [&str; 4] = [
    include_str!("schema.sql"),
    "",
    concat!(
        include_str!("reasons.sql"),
        include_str!("blobs.sql"),
        include_str!("commits.sql"),
        include_str!("conflicts.sql"),
        include_str!("removals.sql")
    ),
    include_str!("sharing.sql"),
];

pub struct Store {
    db: Connection,
    /// SQLite's write-ahead log.
    log: File,
    syncer: Syncer,
    host: SharedHost,
}

/// Ends a transaction that was not committed.
struct Rollback<'a>(&'a Connection);

impl Drop for Rollback<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit() {
            let _ = self.0.execute_batch("ROLLBACK");
        }
    }
}

impl Store {
    pub(in crate::history) fn open(path: &Path, host: SharedHost) -> Result<Self> {
        let db = open_database_alone(path, &MIGRATIONS)?;
        let latest = "SELECT max(
            coalesce((SELECT time FROM changes ORDER BY number DESC LIMIT 1), 0),
            coalesce(max(id), 0)) FROM intents";
        host.note_past(db.query_row(latest, [], |row| row.get::<_, Moment>(0))?);
        // The first query has made it.
        let log = File::open(path.with_extension("db-wal"))?;
        let syncer = Syncer::start(log.try_clone()?)?;
        Ok(Self { db, log, syncer, host })
    }

    /// The file whose sync makes all transactions so far survive a power cut.
    pub fn log_file(&self) -> std::io::Result<File> {
        self.log.try_clone()
    }

    pub fn checkpoint(&self) -> Result<()> {
        Ok(self.db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    /// Runs `work` as one transaction.
    pub(in crate::history) fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // rusqlite's own transactions parse their statements anew each time.
        self.run("BEGIN", [])?;
        let _unless_committed = Rollback(&self.db);
        let result = work()?;
        self.syncer.note_transaction();
        self.run("COMMIT", [])?;
        Ok(result)
    }

    /// Returns how many rows it changed.
    fn change_rows(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.host.admit_write()?;
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }

    fn run(&self, sql: &str, params: impl Params) -> Result<()> {
        self.change_rows(sql, params).map(drop)
    }

    /// Returns the id of the new row.
    fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        self.run(sql, params)?;
        Ok(self.db.last_insert_rowid())
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.db.prepare_cached(sql)?.query_row(params, |row| Ok(read(row))).optional()?.transpose()
    }

    /// The first column of the first row.
    fn value<T: rusqlite::types::FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        self.one(sql, params, |row| Ok(row.get(0)?))
    }

    fn exists(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.db.prepare_cached(sql)?.exists(params)?)
    }

    fn all<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        self.db.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }
}
