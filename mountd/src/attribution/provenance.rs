//! Who has had a hand in a file, as far as that needs no search of its text.

use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::agent::{AgentId, AgentName};
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::history::content::{Content, Form};
use crate::history::{FileId, VersionRow};
use crate::merge::{Entry, Replay, Run, without_set_aside};
use crate::numbers::{ChangeNumber, Revision};
use crate::workspace::Class;

/// A commit that plain git made holds one of the last few versions of a file, or else its first.
const MOST_PAST_TEXTS: usize = 24;

/// Who has had a hand in the file at some path.
#[derive(Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance {
    /// It passes straight through, so that nobody is known to have written it.
    pub is_plain: bool,
    /// Its latest version is binary, a link or too long to merge.
    pub is_indivisible: bool,
    /// It was there before its history began.
    #[serde(default)]
    pub is_older_than_history: bool,
    /// All who have saved or deleted it, the latest last.
    pub writers: Vec<AgentName>,
    /// The number of its last change by git or `restore`, or 0.
    pub last_mechanical_change: u64,
    /// Who last changed its mode, and whether that made it executable.
    pub mode_change: Option<(AgentName, bool)>,
}

impl Filesystem {
    /// Who has had a hand in the file at `path`. This begins no history.
    pub fn provenance(&self, path: &Path) -> Result<Provenance> {
        self.with(|workspace| {
            if workspace.class(path) == Class::Plain && workspace.store().file_at(path)?.is_none() {
                return Ok(Provenance { is_plain: true, ..Provenance::default() });
            }
            let store = workspace.store();
            let name = |agent| workspace.roster().name(agent);
            let mode_change = store.mode_change(path)?;
            let mode_change =
                mode_change.and_then(|(agent, is_executable)| Some((name(agent)?, is_executable)));
            let Some(file) = store.file_at(path)? else {
                return Ok(Provenance { mode_change, ..Provenance::default() });
            };
            let head = store.version(file.id, file.head)?;
            let first = store.version(file.id, Revision::FIRST)?;
            Ok(Provenance {
                is_plain: false,
                is_older_than_history: first
                    .is_some_and(|first| first.agent == AgentId::ORIGINAL && first.form != Form::Absent),
                is_indivisible: head.is_some_and(|head| !matches!(head.form, Form::Text | Form::Absent)),
                writers: store.writers(file.id)?.into_iter().filter_map(name).collect(),
                last_mechanical_change: store.last_mechanical_change(file.id)?.get(),
                mode_change,
            })
        })
    }

    /// All who have changed anything at or below `path` since `time`.
    pub fn writers_below(&self, path: &Path, time: SystemTime) -> Result<Vec<AgentName>> {
        let writers = self.with(|workspace| workspace.store().writers_below(path, time.into()))?;
        Ok(self.names_of(writers.into_iter().collect()))
    }

    /// When the first of `agents` joined, if no other agent has been in the room since `time`.
    pub fn alone_since(&self, agents: &[AgentName], time: SystemTime) -> Result<Option<SystemTime>> {
        let is_other = |name: &AgentName| !name.is_reserved() && !agents.contains(name);
        if self.agents().iter().any(|it| is_other(&it.name) && (it.is_running || it.last_active >= time)) {
            return Ok(None);
        }
        self.first_joined(agents)
    }

    /// When the first of `agents` joined.
    #[doc(hidden)]
    pub fn first_joined(&self, agents: &[AgentName]) -> Result<Option<SystemTime>> {
        let agents = self.ids_of(agents)?;
        Ok(self.with(|workspace| agents.iter().map(|&agent| workspace.roster().joined(agent).into()).min()))
    }

    /// Whether all by which the file at `path` differs from `committed` is what `agents` did up to the
    /// change `until`. Their share is then the file itself, and there is nothing to take apart.
    pub fn is_sole_work(
        &self,
        path: &Path,
        committed: &Content,
        agents: &[AgentName],
        until: u64,
    ) -> Result<bool> {
        let agents = self.ids_of(agents)?;
        let Some(file) = self.file_id(path)? else { return Ok(false) };
        let log = self.log_of(file)?;
        let is_theirs = |version: &VersionRow| agents.contains(&version.agent);
        let is_by_teammate = |version: &VersionRow| version.agent.is_somebody() && !is_theirs(version);
        // git may bring back what a teammate once wrote, as by `git stash pop`.
        let may_be_teammates = log.iter().any(|(version, _)| is_by_teammate(version));
        let is_own_edit = |version: &VersionRow| {
            is_theirs(version)
                && version.change <= ChangeNumber::new(until)
                && !(may_be_teammates && version.command.is_some())
        };
        // Only their edits follow this version.
        let start = log.iter().rposition(|(version, _)| !is_own_edit(version));
        if start.is_some_and(|start| start + 1 == log.len()) {
            return Ok(false);
        }

        // They must have started from the committed text, or from no file at all.
        let mut has_started = start.is_none();
        let mut was_absent = false;
        let mut replay = Replay::new();
        for (index, (version, entry)) in log.iter().enumerate() {
            replay.skip(entry)?;
            if !has_started && Some(index) >= start {
                has_started = match (version.form, committed) {
                    (Form::Text, Content::Text(text)) => replay.text().bytes() == text,
                    (form, _) => form == Form::Absent,
                };
                was_absent = version.form == Form::Absent;
            }
        }
        let text = replay.text();
        // A file that was moved away and back still has its teammates' lines.
        let is_teammates = |run: Run| run.id.author.is_somebody() && !agents.contains(&run.id.author);
        if was_absent && text.runs(text.whole()).any(is_teammates) {
            return Ok(false);
        }
        Ok(has_started && without_set_aside(text.bytes()) == text.bytes())
    }

    /// The last few texts of the file at `path`, newest first, and then its first.
    pub fn past_texts(&self, path: &Path) -> Result<Vec<Content>> {
        let Some(file) = self.file_id(path)? else { return Ok(Vec::new()) };
        let log = self.log_of(file)?;
        let mut replay = Replay::new();
        let mut texts = Vec::new();
        for (index, (version, entry)) in log.iter().enumerate() {
            replay.skip(entry)?;
            if version.form == Form::Text
                && (version.agent == AgentId::ORIGINAL || index + MOST_PAST_TEXTS >= log.len())
            {
                texts.push(Content::Text(replay.text().bytes().to_vec()));
            }
        }
        texts.reverse();
        Ok(texts)
    }

    fn log_of(&self, file: FileId) -> Result<Vec<(VersionRow, Entry)>> {
        self.with(|workspace| workspace.store().log(file))
    }
}
