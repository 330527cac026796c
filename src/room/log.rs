//! The SQL behind the room. See `schema.sql`, and the later formats beside it.

use std::path::Path;

use mountd::AgentName;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};
use rusqlite::{Connection, OptionalExtension, Params, Row, ToSql, params};
use serde::de::DeserializeOwned;

use super::claims::Claims;
use super::guards::Guards;
use crate::board::Board;
use crate::event::{Event, Id, Seq};
use crate::failure::Result;
use crate::path::RoomPath;

/// Format 3 has the tables of format 2, and events that an earlier reader would misread: it would run a confined gate.
pub const MIGRATIONS: [&str; 3] = [include_str!("schema.sql"), include_str!("format-2.sql"), ""];

pub struct Log(Connection);

/// Where the log ends.
#[derive(Clone, Copy, Default)]
pub struct End {
    pub seq: Seq,
    /// The last of the filesystem's changes that it has taken.
    pub change: u64,
}

/// The last events that an agent's news have dealt with.
#[derive(Clone, Copy)]
pub struct Cursors {
    pub told: Seq,
    /// For the summaries that only `room_read` gives.
    pub read: Seq,
}

/// SQLite has no larger number, and no log grows that long.
fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

impl ToSql for Seq {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        signed(self.get()).to_sql(assign)
    }
}

impl FromSql for Seq {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Ok(Self::new(value.as_i64()?.cast_unsigned()))
    }
}

impl Log {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self(mountd::open_database(path, &MIGRATIONS)?))
    }

    pub fn checkpoint(&self) -> Result<()> {
        Ok(self.0.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    /// The first column of the first row, or zero.
    fn number<T: FromSql + Default>(&self, sql: &str, params: impl Params) -> Result<T> {
        let mut statement = self.0.prepare_cached(sql)?;
        Ok(statement.query_row(params, |row| row.get(0)).optional()?.unwrap_or_default())
    }

    fn json<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        let mut statement = self.0.prepare_cached(sql)?;
        statement
            .query_and_then(params, |row| Ok(serde_json::from_str(&row.get::<_, String>(0)?)?))?
            .collect()
    }

    pub fn end(&self) -> Result<End> {
        let seq = self.number("SELECT seq FROM events ORDER BY seq DESC LIMIT 1", [])?;
        Ok(End { seq, change: self.change_at(seq)? })
    }

    /// The last change that had happened by the given event.
    pub fn change_at(&self, seq: Seq) -> Result<u64> {
        self.number("SELECT change FROM events WHERE seq = ?", [seq]).map(i64::cast_unsigned)
    }

    /// Adds numbered events, all or nothing.
    pub fn append(&mut self, events: &[Event], change: u64) -> Result<()> {
        let transaction = self.0.transaction()?;
        for event in events {
            let path = event.path.as_ref().map(RoomPath::encode);
            let json = serde_json::to_string(event)?;
            let row = params![
                event.seq,
                event.kind.name(),
                event.agent.as_str(),
                path,
                event.task.as_ref().map(Id::as_str),
                signed(change),
                json
            ];
            transaction.prepare_cached("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute(row)?;
        }
        Ok(transaction.commit()?)
    }

    /// Replays the events that change claims.
    pub fn claims(&self) -> Result<Claims> {
        let mut claims = Claims::starting_with(self.json("SELECT claim FROM first_claims ORDER BY id", [])?);
        let sql = "SELECT event FROM events WHERE kind IN ('claim', 'release', 'rename')
            AND seq > (SELECT seq FROM first_claims_at) ORDER BY seq";
        for event in self.json(sql, [])? {
            claims.take(&event);
        }
        Ok(claims)
    }

    pub fn get(&self, seq: Seq) -> Result<Option<Event>> {
        Ok(self.json("SELECT event FROM events WHERE seq = ?", [seq])?.pop())
    }

    /// The events from `first` on that were logged before the next change.
    pub fn of_change(&self, first: Seq, change: u64, most: usize) -> Result<Vec<Event>> {
        let sql = "SELECT event FROM events WHERE seq >= ?1 AND seq < ?1 + ?2 AND change = ?3 ORDER BY seq";
        self.json(sql, (first, most as i64, signed(change)))
    }

    pub fn after(&self, seq: Seq, most: usize) -> Result<Vec<Event>> {
        self.json("SELECT event FROM events WHERE seq > ? ORDER BY seq LIMIT ?", (seq, most as i64))
    }

    /// Newest first, as for the next.
    pub fn latest(&self, kind: &str, most: usize) -> Result<Vec<Event>> {
        self.json("SELECT event FROM events WHERE kind = ? ORDER BY seq DESC LIMIT ?", (kind, most as i64))
    }

    pub fn latest_by(&self, agent: &AgentName, kind: &str, most: usize) -> Result<Vec<Event>> {
        let sql = "SELECT event FROM events WHERE agent = ? AND kind = ? ORDER BY seq DESC LIMIT ?";
        self.json(sql, (agent.as_str(), kind, most as i64))
    }

    /// Whether after an event the agent has saved the file, or anybody has deleted it.
    pub fn is_saved_or_deleted(&self, agent: &AgentName, path: &RoomPath, after: Seq) -> Result<bool> {
        let sql = "SELECT 1 FROM events INDEXED BY events_by_path
            WHERE path = ? AND kind IN ('write', 'delete') AND seq > ? AND (agent = ? OR kind = 'delete')";
        self.number(sql, (path.encode(), after, agent.as_str()))
    }

    pub fn is_repaired(&self, seq: Seq) -> Result<bool> {
        self.number("SELECT 1 FROM repaired WHERE seq = ?", [seq])
    }

    pub fn note_repaired(&self, seq: Seq) -> Result<()> {
        self.0.prepare_cached("INSERT OR IGNORE INTO repaired VALUES (?)")?.execute([seq])?;
        Ok(())
    }

    /// An agent's last event of a kind, or the start.
    pub fn last_seq_by(&self, agent: &AgentName, kind: &str) -> Result<Seq> {
        let sql = "SELECT seq FROM events WHERE agent = ? AND kind = ? ORDER BY seq DESC LIMIT 1";
        self.number(sql, (agent.as_str(), kind))
    }

    /// The agent's last message after `seq` that set its status.
    pub fn last_status(&self, agent: &AgentName, seq: Seq) -> Result<Option<Event>> {
        let sql =
            "SELECT event FROM events INDEXED BY statuses WHERE agent = ? AND kind = 'message' AND seq > ?
            AND event ->> 'status' NOT NULL ORDER BY seq DESC LIMIT 1";
        Ok(self.json(sql, (agent.as_str(), seq))?.pop())
    }

    /// Replays the last board's events.
    pub fn board(&self) -> Result<Option<Board>> {
        let sql =
            "SELECT event FROM events WHERE seq >= (SELECT max(seq) FROM events WHERE kind = 'room_open')
            AND (task NOT NULL AND kind <> 'message'
                OR kind IN ('room_open', 'room_close', 'contract', 'contract_drift', 'capacity'))
            ORDER BY seq";
        let mut board = None;
        for event in self.json(sql, [])? {
            Board::advance(&mut board, &event);
        }
        Ok(board)
    }

    pub fn thread(&self, task: &Id, after: Seq, most: usize) -> Result<Vec<Event>> {
        let sql = "SELECT event FROM events INDEXED BY events_by_task
            WHERE task = ? AND kind = 'message' AND seq > ? ORDER BY seq LIMIT ?";
        self.json(sql, (task.as_str(), after, most as i64))
    }

    /// The last of them, oldest first.
    pub fn posts_between(&self, first: Seq, last: Seq, most: usize) -> Result<Vec<Event>> {
        let sql = "SELECT event FROM (SELECT seq, event FROM events
            WHERE kind = 'message' AND seq BETWEEN ? AND ? ORDER BY seq DESC LIMIT ?) ORDER BY seq";
        self.json(sql, (first, last, most as i64))
    }

    pub fn first_seq_by(&self, agent: &AgentName, kind: &str) -> Result<Seq> {
        let sql = "SELECT seq FROM events WHERE agent = ? AND kind = ? ORDER BY seq LIMIT 1";
        self.number(sql, (agent.as_str(), kind))
    }

    pub fn guards(&self) -> Result<Guards> {
        let mut guards = Guards::default();
        let mut statement = self.0.prepare_cached("SELECT agent, is_on FROM guards")?;
        for row in statement.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get(1)?)))? {
            let (name, is_on) = row?;
            match name.parse() {
                Ok(agent) => _ = guards.of_agents.insert(agent, is_on),
                Err(_) => guards.of_room = is_on,
            }
        }
        Ok(guards)
    }

    pub fn set_guard(&self, agent: Option<&AgentName>, is_on: Option<bool>) -> Result<()> {
        let name = agent.map_or("", AgentName::as_str);
        match is_on {
            Some(is_on) => self.0.execute("REPLACE INTO guards VALUES (?, ?)", (name, is_on))?,
            None => self.0.execute("DELETE FROM guards WHERE agent = ?", [name])?,
        };
        Ok(())
    }

    pub fn cursors(&self, agent: &AgentName) -> Result<Option<Cursors>> {
        let read = |row: &Row| Ok(Cursors { told: row.get(0)?, read: row.get(1)? });
        let mut statement = self.0.prepare_cached("SELECT told, read FROM cursors WHERE agent = ?")?;
        Ok(statement.query_row([agent.as_str()], read).optional()?)
    }

    pub fn set_cursors(&self, agent: &AgentName, Cursors { told, read }: Cursors) -> Result<()> {
        self.0.prepare_cached("REPLACE INTO cursors VALUES (?, ?, ?)")?.execute((
            agent.as_str(),
            told,
            read,
        ))?;
        Ok(())
    }
}
