//! The versions of one file, with the author of each character.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::hunks::{AuthoredLines, Hunk};
use crate::agent::{AgentId, AgentName};
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::history::VersionRow;
use crate::history::content::{Content, Form};
use crate::merge::{Entry, Replay, split_lines, without_line_end};
use crate::numbers::ChangeNumber;

/// More than anybody steps through on a page.
const MOST_VERSIONS: usize = 500;
/// Each version is read whole, so a long file gets fewer.
const MOST_BYTES_READ: usize = 32 << 20;
/// No page could show more, and each takes memory.
const MOST_LINES: usize = 200_000;

/// A file after one of its saves.
#[derive(Debug)]
#[non_exhaustive]
pub struct Chapter {
    /// The number of the change, or 0 for the file as its history found it.
    pub change: u64,
    /// Only text has lines.
    pub shape: Shape,
    /// From the chapter before, or from nothing. Text that no agent wrote has no author.
    pub hunks: Vec<Hunk<Option<AgentName>>>,
    /// How many lines end with LF alone, and how many with CRLF. The hunks leave the ends out.
    pub line_ends: [usize; 2],
}

impl Chapter {
    /// A file that has never been saved.
    #[doc(hidden)]
    pub fn as_found(content: &Content) -> Self {
        let shape = match content {
            Content::Text(text) if is_short_enough(text) => Shape::Text,
            Content::Absent => Shape::Absent,
            _ => Shape::Other,
        };
        let shown = if matches!(shape, Shape::Text) { content.text() } else { &[] };
        let line = |line| vec![(None, String::from_utf8_lossy(without_line_end(line)).into())];
        let lines = split_lines(shown).map(line).collect();
        let hunks = vec![Hunk { at: 0, removed: 0, lines }];
        Self { change: 0, shape, hunks, line_ends: line_ends(content.text()) }
    }
}

fn is_short_enough(text: &[u8]) -> bool {
    split_lines(text).nth(MOST_LINES).is_none()
}

fn line_ends(text: &[u8]) -> [usize; 2] {
    let count = |end: &[u8]| split_lines(text).filter(|line| line.ends_with(end)).count();
    let with_return = count(b"\r\n");
    [count(b"\n") - with_return, with_return]
}

/// What there was at a path.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// Text that merges.
    Text,
    /// No file.
    Absent,
    /// Binary data, a long text or a link.
    Other,
}

impl Filesystem {
    /// The last versions of the file that a change saved or deleted, up to that change, and how
    /// many earlier ones are left out. There are none if the history has dropped that change.
    pub fn story(&self, change: u64) -> Result<(Vec<Chapter>, usize)> {
        let log = self.log_up_to(ChangeNumber::new(change))?;
        // A save that changed nothing is no version.
        let is_version = |&index: &usize| index == 0 || log[index].0.change > ChangeNumber::NONE;
        let versions: Vec<usize> = (0..log.len()).filter(is_version).collect();
        let (left_out, shown) = versions.split_at(versions.len().saturating_sub(most_versions(&log)?));

        let mut names = HashMap::new();
        let mut name = |agent| names.entry(agent).or_insert_with(|| self.author_name(agent)).clone();
        let mut replay = Replay::new();
        let mut previous = AuthoredLines::default();
        let mut chapters = Vec::new();
        for (index, (version, entry)) in log.iter().enumerate() {
            replay.skip(entry)?;
            if shown.binary_search(&index).is_err() {
                continue;
            }
            let text = replay.text();
            let (shape, lines) = match version.form {
                Form::Text if is_short_enough(text.bytes()) => (Shape::Text, AuthoredLines::new(&text)),
                Form::Absent => (Shape::Absent, AuthoredLines::default()),
                _ => (Shape::Other, AuthoredLines::default()),
            };
            let hunks = previous.hunks_to(&lines, &mut name);
            let line_ends = line_ends(text.bytes());
            chapters.push(Chapter { change: version.change.get(), shape, hunks, line_ends });
            previous = lines;
        }
        Ok((chapters, left_out.len()))
    }

    fn log_up_to(&self, change: ChangeNumber) -> Result<Vec<(VersionRow, Entry)>> {
        let mut log = self.with(|workspace| match workspace.store().file_of_change(change)? {
            Some(file) => workspace.store().log(file),
            None => Ok(Vec::new()),
        })?;
        let last = log.iter().position(|(version, _)| version.change == change);
        log.truncate(last.map_or(0, |last| last + 1));
        Ok(log)
    }

    fn author_name(&self, agent: AgentId) -> Option<AgentName> {
        if agent.is_somebody() { self.with(|workspace| workspace.roster().name(agent)) } else { None }
    }
}

fn most_versions(log: &[(VersionRow, Entry)]) -> Result<usize> {
    let mut replay = Replay::new();
    for (_, entry) in log {
        replay.skip(entry)?;
    }
    Ok((MOST_BYTES_READ / replay.text().len().max(1)).clamp(2, MOST_VERSIONS))
}
