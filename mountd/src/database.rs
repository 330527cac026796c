//! Opens the SQLite files of a room's state.

use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rusqlite::{Connection, ErrorCode};

use crate::error::{Error, Result};

/// Opens or creates a database whose format version is the number of `migrations` it has had.
///
/// A damaged or newer one is refused and left as it is. A commit survives the death of the
/// process; it survives a power cut once the write-ahead log has been synced.
pub fn open_database(path: &Path, migrations: &[&str]) -> Result<Connection> {
    std::fs::File::options().append(true).create(true).mode(0o600).open(path)?;
    migrate(path, migrations).map_err(|error| match error {
        Error::Store(cause) if cause.sqlite_error_code() != Some(ErrorCode::DiskFull) => {
            Error::Damaged { path: path.into(), cause: cause.to_string() }
        }
        other => other,
    })
}

fn migrate(path: &Path, migrations: &[&str]) -> Result<Connection> {
    let mut db = Connection::open(path)?;
    let found: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let known = migrations.len() as u32;
    if found > known {
        return Err(Error::TooNew { path: path.into(), found, known });
    }
    let verdict: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(Error::Damaged { path: path.into(), cause: verdict.replace('\n', " ") });
    }
    if found == 0 {
        db.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
    }
    db.pragma_update(None, "journal_mode", "WAL")?;
    db.pragma_update(None, "synchronous", "NORMAL")?;
    db.set_prepared_statement_cache_capacity(64);
    for (version, migration) in (1..).zip(migrations).skip(found as usize) {
        let transaction = db.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", version)?;
        transaction.commit()?;
    }
    Ok(db)
}
