//! How values go into columns and come out of them.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rusqlite::Row;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::de::DeserializeOwned;

use crate::agent::{AgentId, AgentName};
use crate::clock::Moment;
use crate::error::{Error, Result};
use crate::identity::Brought;
use crate::merge::{CharId, Text};
use crate::numbers::{ChangeNumber, Revision};
use crate::stored;

/// `path` is the first parameter or lies below it. '0' is the byte after '/'.
pub const BELOW: &str = "(path = ?1 OR (path > CAST(?1 || '/' AS BLOB) AND path < CAST(?1 || '0' AS BLOB)))";

/// A file through all its renames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub(super) i64);

impl FileId {
    pub fn number(self) -> i64 {
        self.0
    }
}

macro_rules! integer_column {
    ($kind:ty, $to_integer:expr, $from_integer:expr) => {
        impl ToSql for $kind {
            fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
                let to_integer: fn(Self) -> i64 = $to_integer;
                to_integer(*self).to_sql(column)
            }
        }

        impl FromSql for $kind {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                let from_integer: fn(i64) -> Self = $from_integer;
                value.as_i64().map(from_integer)
            }
        }
    };
}

integer_column!(FileId, |file| file.0, FileId);
integer_column!(Moment, |moment| moment.0, Moment);
integer_column!(AgentId, |agent| agent.0.into(), |id| AgentId(id as u32));
integer_column!(Brought, |brought| brought as i64, |n| if n == 0 { Brought::Update } else { Brought::Reset });
integer_column!(Revision, |revision| clamped(revision.get()), |n| Revision::new(n.cast_unsigned()));
integer_column!(ChangeNumber, |change| clamped(change.get()), |n| ChangeNumber::new(n.cast_unsigned()));

/// SQLite's integers are signed. A larger number only ever means "all".
pub fn clamped(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

pub fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub fn path_of(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

pub fn optional_path(row: &Row, column: usize) -> Result<Option<PathBuf>> {
    Ok(row.get::<_, Option<Vec<u8>>>(column)?.map(path_of))
}

pub fn agent_name(row: &Row, column: usize) -> Result<AgentName> {
    AgentName::try_from(row.get::<_, String>(column)?).map_err(|error| Error::History(error.to_string()))
}

/// A column that holds one of the records of [`stored`].
pub fn record<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    Ok(postcard::from_bytes(&row.get::<_, Vec<u8>>(column)?)?)
}

impl From<CharId> for stored::CharId {
    fn from(id: CharId) -> Self {
        Self { author: id.author.0, clock: id.clock }
    }
}

impl From<stored::CharId> for CharId {
    fn from(id: stored::CharId) -> Self {
        Self { author: AgentId(id.author), clock: id.clock }
    }
}

impl From<&Text> for stored::Text {
    fn from(text: &Text) -> Self {
        let mut starts = Vec::with_capacity(text.count_runs());
        starts.extend(text.runs(text.whole()).map(|run| (run.range.start, run.id.into())));
        Self { bytes: text.bytes().to_vec(), starts }
    }
}

impl TryFrom<stored::Text> for Text {
    type Error = Error;

    fn try_from(stored::Text { bytes, starts }: stored::Text) -> Result<Self> {
        let ends = starts.iter().skip(1).map(|&(start, _)| start).chain([bytes.len()]);
        let mut text = Self::default();
        for (&(start, id), end) in starts.iter().zip(ends) {
            let run = bytes
                .get(start..end)
                .ok_or_else(|| Error::History("a text's runs are out of order".into()))?;
            text.push(run, id.into());
        }
        Ok(text)
    }
}
