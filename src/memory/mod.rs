//! What outlasts a board: its episode, the providers' capacity, and usage. It needs no mount.

mod episode;
pub mod insights;

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

pub use self::episode::Episode;
use crate::board::view::Summary;
use crate::event::Id;
use crate::failure::{Failure, Result, check_length};
use crate::places::Label;
use crate::text::{block, printable};

const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];
const LONGEST_QUERY: usize = 1000;
/// They go into a model's context.
const MOST_HITS: u32 = 8;
/// In characters. A snippet is so many words, and a word can be very long.
const LONGEST_EXCERPT: usize = 1000;

pub struct Memory(Connection);

/// A board in a list.
#[derive(Serialize, Deserialize)]
pub struct Remembered {
    pub project: String,
    pub opened: Timestamp,
    #[serde(flatten)]
    pub summary: Summary,
    /// What a search has found in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
}

#[derive(Serialize)]
pub struct Boards {
    #[serde(rename = "rooms")]
    pub boards: Vec<Remembered>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Spent {
    pub launches: i64,
    pub seconds: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
}

impl Memory {
    /// `states` is the folder of all projects' state folders.
    pub fn open(states: &Path) -> Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(states)?;
        // Two processes must not both find the database empty and create its tables.
        let turn = File::open(states)?;
        turn.lock()?;
        let database = mountd::open_database(&states.join("memory.db"), &MIGRATIONS)?;
        database.busy_timeout(Duration::from_secs(10))?;
        Ok(Self(database))
    }

    pub fn of(label: &Label) -> Result<Self> {
        Self::open(label.state.parent().unwrap_or(&label.state))
    }

    /// Can be repeated. Only a closed board becomes an episode.
    pub fn remember(&mut self, episode: &Episode) -> Result<()> {
        let Episode { project, board, .. } = episode;
        let room = board.id.as_str();
        let opened = board.opened.time;
        let mut summary = board.summary();
        if board.is_open() {
            // They would be out of date at once.
            summary.counts.clear();
            summary.ready = 0;
        }
        let listing =
            serde_json::to_string(&Remembered { project: project.clone(), opened, summary, excerpt: None })?;
        let whole = if board.is_open() { None } else { Some(serde_json::to_string(episode)?) };
        let transaction = self.0.transaction()?;
        let sql = "INSERT INTO rooms VALUES (?1, ?2, ?3, ?4, ?5)
            ON CONFLICT DO UPDATE SET listing = ?4, episode = ?5 WHERE episode IS NULL";
        let is_written =
            transaction.execute(sql, params![room, project, opened.as_second(), listing, whole])? > 0;
        if is_written && whole.is_some() {
            transaction.execute(
                "INSERT INTO episodes VALUES (?, ?, ?)",
                (room, &board.goal, episode.searchable_text()),
            )?;
        }
        Ok(transaction.commit()?)
    }

    /// The latest boards, those of `project` first.
    pub fn boards(&self, project: &str, most: u32) -> Result<Boards> {
        let sql =
            "SELECT listing, NULL FROM rooms ORDER BY project = ? DESC, opened DESC, rowid DESC LIMIT ?";
        self.listed(sql, (project, most))
    }

    /// The episodes that have any word of the query, those of `project` first, then the best first.
    pub fn recall(&self, project: &str, query: &str) -> Result<Boards> {
        check_length("query", query, LONGEST_QUERY)?;
        // In quotes, no word is an operator of FTS5.
        let words = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let phrases: Vec<String> = words.map(|word| format!("\"{word}\"")).collect();
        if phrases.is_empty() {
            return Err(Failure::new(
                "the query has no words",
                "Say what to look for, such as: migration rollback.",
            ));
        }
        let sql =
            "SELECT listing, snippet(episodes, 2, '', '', '...', 60) FROM episodes JOIN rooms USING (room)
            WHERE episodes MATCH ? ORDER BY project = ? DESC, bm25(episodes, 0, 3, 1) LIMIT ?";
        self.listed(sql, (phrases.join(" OR "), project, MOST_HITS))
    }

    fn listed(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<Boards> {
        let mut statement = self.0.prepare(sql)?;
        let rooms = statement.query_and_then(parameters, |row| {
            let excerpt =
                row.get::<_, Option<String>>(1)?.map(|text| text.chars().take(LONGEST_EXCERPT).collect());
            Ok(Remembered { excerpt, ..serde_json::from_str(&row.get::<_, String>(0)?)? })
        })?;
        Ok(Boards { boards: rooms.collect::<Result<_>>()? })
    }

    pub fn episode(&self, room: &Id) -> Result<Episode> {
        let sql = "SELECT episode FROM rooms WHERE room = ?";
        match self.0.query_row(sql, [room.as_str()], |row| row.get::<_, Option<String>>(0)).optional()? {
            Some(Some(json)) => Ok(serde_json::from_str(&json)?),
            Some(None) => {
                Err(Failure::new(format!("room {room} is still open"), "List its tasks in its mount."))
            }
            None => Err(Failure::new(format!("there is no room {room}"), "`agentroom rooms` lists them.")),
        }
    }

    /// One at a time, oldest first.
    fn each_episode(&self, mut visit: impl FnMut(&Episode)) -> Result<()> {
        let mut statement =
            self.0.prepare("SELECT episode FROM rooms WHERE episode NOT NULL ORDER BY rowid")?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            visit(&serde_json::from_str(&row.get::<_, String>(0)?)?);
        }
        Ok(())
    }

    pub fn note_exhausted(&self, provider: &Id, until: Timestamp) -> Result<()> {
        self.0.execute("REPLACE INTO capacity VALUES (?, ?)", (provider.as_str(), until.as_second()))?;
        Ok(())
    }

    /// When the provider has quota again, if it has none now.
    pub fn exhausted_until(&self, provider: &Id) -> Result<Option<Timestamp>> {
        let sql = "SELECT until FROM capacity WHERE provider = ? AND until > unixepoch()";
        let until = self.0.query_row(sql, [provider.as_str()], |row| row.get(0)).optional()?;
        Ok(until.and_then(|second| Timestamp::from_second(second).ok()))
    }

    pub fn note_usage(&self, room: &Id, task: &Id, model: &str, spent: Spent) -> Result<()> {
        let row =
            (room.as_str(), task.as_str(), model, spent.seconds, spent.input_tokens, spent.output_tokens);
        self.0.execute("INSERT INTO usage VALUES (?, ?, ?, unixepoch(), ?, ?, ?)", row)?;
        Ok(())
    }

    fn usage_by_model(&self) -> Result<BTreeMap<String, Spent>> {
        let sql = "SELECT model, count(*), sum(seconds), sum(input_tokens), sum(output_tokens) FROM usage GROUP BY model";
        let mut statement = self.0.prepare(sql)?;
        let rows = statement.query_and_then([], |row| {
            let (model, launches, seconds, input_tokens, output_tokens) = row.try_into()?;
            Ok((model, Spent { launches, seconds, input_tokens, output_tokens }))
        })?;
        rows.collect()
    }
}

impl Display for Boards {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let told = self.boards.iter().map(|Remembered { project, opened, summary, excerpt }| {
            let found = block(excerpt.as_deref().unwrap_or_default());
            format!("{summary}\nOpened {opened:.0} in {}{found}", printable(project))
        });
        let text = told.collect::<Vec<_>>().join("\n\n");
        f.write_str(if text.is_empty() { "No room was found." } else { &text })
    }
}
