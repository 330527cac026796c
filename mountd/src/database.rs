//! Opens the SQLite files of a room's state.

use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::error::{Error, Result};

/// Opens or creates a database whose format version is the number of `migrations` it has had.
///
/// A damaged or newer one is refused and left as it is. A commit survives the death of the
/// process; it survives a power cut once the write-ahead log has been synced.
pub fn open_database(path: &Path, migrations: &[&str]) -> Result<Connection> {
    open_with_locking(path, migrations, "NORMAL")
}

/// Like [`open_database`], and no other connection gets in. That spares every query two system calls.
pub(crate) fn open_database_alone(path: &Path, migrations: &[&str]) -> Result<Connection> {
    open_with_locking(path, migrations, "EXCLUSIVE")
}

fn open_with_locking(path: &Path, migrations: &[&str], locking: &str) -> Result<Connection> {
    std::fs::File::options().append(true).create(true).mode(0o600).open(path)?;
    migrate(path, migrations, locking).map_err(|error| diagnose(path, error))
}

/// Fails as [`open_database`] would, and changes nothing. One that does not exist yet passes, and so
/// does one that a mount has to itself: that checked it when it began.
pub fn check_database(path: &Path, migrations: &[&str]) -> Result<()> {
    let check = || {
        let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        db.busy_timeout(Duration::from_millis(100))?;
        format(&db, path, migrations)
    };
    match path.try_exists()?.then(check) {
        None | Some(Ok(_)) => Ok(()),
        Some(Err(Error::Store(cause))) if cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
            Ok(())
        }
        Some(Err(error)) => Err(diagnose(path, error)),
    }
}

fn diagnose(path: &Path, error: Error) -> Error {
    match error {
        Error::Store(cause) if !is_fault_of_the_disk(&cause) => {
            Error::Damaged { path: path.into(), cause: cause.to_string() }
        }
        other => other,
    }
}

/// Nobody must be told to give up a history for these.
fn is_fault_of_the_disk(error: &rusqlite::Error) -> bool {
    use ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, ReadOnly, SystemIoFailure};
    matches!(
        error.sqlite_error_code(),
        Some(CannotOpen | DatabaseBusy | DiskFull | ReadOnly | SystemIoFailure)
    )
}

/// The format of a database that is intact and not too new.
fn format(db: &Connection, path: &Path, migrations: &[&str]) -> Result<u32> {
    let found: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let known = migrations.len() as u32;
    if found > known {
        return Err(Error::TooNew { path: path.into(), found, known });
    }
    let verdict: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(Error::Damaged { path: path.into(), cause: verdict.replace('\n', " ") });
    }
    Ok(found)
}

fn migrate(path: &Path, migrations: &[&str], locking: &str) -> Result<Connection> {
    let mut db = Connection::open(path)?;
    db.pragma_update(None, "locking_mode", locking)?;
    let found = format(&db, path, migrations)?;
    if found == 0 {
        db.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
    }
    db.pragma_update(None, "journal_mode", "WAL")?;
    db.pragma_update(None, "synchronous", "NORMAL")?;
    // Each checkpoint syncs, and holds up the filesystem meanwhile.
    db.pragma_update(None, "wal_autocheckpoint", 4000)?;
    db.set_prepared_statement_cache_capacity(64);
    for (version, migration) in (1..).zip(migrations).skip(found as usize) {
        let transaction = db.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", version)?;
        transaction.commit()?;
    }
    Ok(db)
}
