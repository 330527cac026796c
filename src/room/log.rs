//! The SQL behind the room. See `schema.sql`.

use std::path::Path;

use mountd::AgentName;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::de::DeserializeOwned;

use super::claims::Claim;
use crate::board::Board;
use crate::event::{Event, Id};
use crate::failure::Result;
use crate::path::RoomPath;

pub const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];

pub struct Log(Connection);

/// Where the log ends.
#[derive(Clone, Copy, Default)]
pub struct End {
    pub seq: u64,
    /// The last of the filesystem's changes that it has taken.
    pub change: u64,
}

/// The last events that an agent's news have dealt with.
#[derive(Clone, Copy)]
pub struct Cursors {
    pub told: u64,
    /// For the summaries that only `room_read` gives.
    pub read: u64,
}

fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

impl Log {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self(mountd::open_database(path, &MIGRATIONS)?))
    }

    pub fn checkpoint(&self) -> Result<()> {
        Ok(self.0.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    fn number(&self, sql: &str, params: impl Params) -> Result<Option<u64>> {
        Ok(self
            .0
            .prepare_cached(sql)?
            .query_row(params, |row| row.get(0))
            .optional()?
            .map(i64::cast_unsigned))
    }

    fn json<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        let mut statement = self.0.prepare_cached(sql)?;
        statement
            .query_and_then(params, |row| Ok(serde_json::from_str(&row.get::<_, String>(0)?)?))?
            .collect()
    }

    pub fn end(&self) -> Result<End> {
        let seq = self.number("SELECT seq FROM events ORDER BY seq DESC LIMIT 1", [])?.unwrap_or(0);
        Ok(End { seq, change: self.change_at(seq)? })
    }

    /// The last change that had happened by the given event.
    pub fn change_at(&self, seq: u64) -> Result<u64> {
        Ok(self.number("SELECT change FROM events WHERE seq = ?", [signed(seq)])?.unwrap_or(0))
    }

    /// Adds numbered events, and replaces the claims if they changed, all or nothing.
    pub fn append(&mut self, events: &[Event], change: u64, claims: Option<&[Claim]>) -> Result<()> {
        let transaction = self.0.transaction()?;
        for event in events {
            let (path, json) = (event.path.as_ref().map(RoomPath::encode), serde_json::to_string(event)?);
            let row = params![
                signed(event.seq),
                event.kind.name(),
                event.agent.as_str(),
                path,
                event.task.as_ref().map(Id::as_str),
                signed(change),
                json
            ];
            transaction.prepare_cached("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute(row)?;
        }
        if let Some(claims) = claims {
            transaction.execute("DELETE FROM claims", [])?;
            for claim in claims {
                transaction
                    .prepare_cached("INSERT INTO claims VALUES (NULL, ?)")?
                    .execute([serde_json::to_string(claim)?])?;
            }
        }
        Ok(transaction.commit()?)
    }

    pub fn claims(&self) -> Result<Vec<Claim>> {
        self.json("SELECT claim FROM claims ORDER BY id", [])
    }

    pub fn after(&self, seq: u64, most: usize) -> Result<Vec<Event>> {
        self.json("SELECT event FROM events WHERE seq > ? ORDER BY seq LIMIT ?", [signed(seq), most as i64])
    }

    /// Newest first, as for the two below.
    pub fn latest(&self, kind: &str, most: usize) -> Result<Vec<Event>> {
        self.json("SELECT event FROM events WHERE kind = ? ORDER BY seq DESC LIMIT ?", (kind, most as i64))
    }

    pub fn latest_by(&self, agent: &AgentName, kind: &str, most: usize) -> Result<Vec<Event>> {
        let sql = "SELECT event FROM events WHERE agent = ? AND kind = ? ORDER BY seq DESC LIMIT ?";
        self.json(sql, (agent.as_str(), kind, most as i64))
    }

    pub fn latest_at(&self, path: &RoomPath, kind: &str) -> Result<Option<Event>> {
        let sql = "SELECT event FROM events WHERE path = ? AND kind = ? ORDER BY seq DESC LIMIT 1";
        Ok(self.json(sql, (path.encode(), kind))?.pop())
    }

    /// The number of an agent's last event of a kind, or 0.
    pub fn last_seq_by(&self, agent: &AgentName, kind: &str) -> Result<u64> {
        Ok(self.latest_by(agent, kind, 1)?.first().map_or(0, |event| event.seq))
    }

    /// The agent's last message after `seq` that set its status.
    pub fn last_status(&self, agent: &AgentName, seq: u64) -> Result<Option<Event>> {
        let sql =
            "SELECT event FROM events INDEXED BY statuses WHERE agent = ? AND kind = 'message' AND seq > ?
            AND event ->> 'status' NOT NULL ORDER BY seq DESC LIMIT 1";
        Ok(self.json(sql, (agent.as_str(), signed(seq)))?.pop())
    }

    /// Replays the last room's events.
    pub fn board(&self) -> Result<Option<Board>> {
        let sql =
            "SELECT event FROM events WHERE seq >= (SELECT max(seq) FROM events WHERE kind = 'room_open')
            AND (task NOT NULL AND kind <> 'message'
                OR kind IN ('room_open', 'room_close', 'contract', 'contract_drift', 'capacity'))
            ORDER BY seq";
        let mut board = None;
        self.json::<Event>(sql, [])?.iter().for_each(|event| Board::advance(&mut board, event));
        Ok(board)
    }

    pub fn thread(&self, task: &Id, after: u64, most: usize) -> Result<Vec<Event>> {
        let sql = "SELECT event FROM events INDEXED BY events_by_task
            WHERE task = ? AND kind = 'message' AND seq > ? ORDER BY seq LIMIT ?";
        self.json(sql, (task.as_str(), signed(after), most as i64))
    }

    /// The last of them, oldest first.
    pub fn posts_between(&self, first: u64, last: u64, most: usize) -> Result<Vec<Event>> {
        let sql = "SELECT event FROM (SELECT seq, event FROM events
            WHERE kind = 'message' AND seq BETWEEN ? AND ? ORDER BY seq DESC LIMIT ?) ORDER BY seq";
        self.json(sql, [signed(first), signed(last), most as i64])
    }

    pub fn first_seq_by(&self, agent: &AgentName, kind: &str) -> Result<u64> {
        let sql = "SELECT seq FROM events WHERE agent = ? AND kind = ? ORDER BY seq LIMIT 1";
        Ok(self.number(sql, (agent.as_str(), kind))?.unwrap_or(0))
    }

    pub fn cursors(&self, agent: &AgentName) -> Result<Option<Cursors>> {
        let read = |row: &Row| {
            Ok(Cursors {
                told: row.get::<_, i64>(0)?.cast_unsigned(),
                read: row.get::<_, i64>(1)?.cast_unsigned(),
            })
        };
        let mut statement = self.0.prepare_cached("SELECT told, read FROM cursors WHERE agent = ?")?;
        Ok(statement.query_row([agent.as_str()], read).optional()?)
    }

    pub fn set_cursors(&self, agent: &AgentName, Cursors { told, read }: Cursors) -> Result<()> {
        self.0.prepare_cached("REPLACE INTO cursors VALUES (?, ?, ?)")?.execute((
            agent.as_str(),
            signed(told),
            signed(read),
        ))?;
        Ok(())
    }
}
