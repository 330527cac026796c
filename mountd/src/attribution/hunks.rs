//! A text with the author of each character, as the lines that change from one version to the next.

use crate::agent::AgentId;
use crate::merge::{Differ, Text, split_lines, without_line_end};

/// The parts of one line, each with its author, and without the line's end.
pub type Line<A> = Vec<(A, String)>;

/// From line `at` of the earlier version, counted from 0, `removed` lines give way to `lines`.
#[derive(Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[allow(missing_docs)]
pub struct Hunk<A> {
    pub at: usize,
    pub removed: usize,
    pub lines: Vec<Line<A>>,
}

type RawLine = Vec<(AgentId, Vec<u8>)>;

/// The lines of a text, with neighbouring runs of one author joined.
#[derive(Default)]
pub struct AuthoredLines {
    lines: Vec<RawLine>,
    /// Equal for two lines if their bytes and their authors are.
    keys: Vec<Vec<u8>>,
}

impl AuthoredLines {
    pub fn new(text: &Text) -> Self {
        let mut lines = Vec::new();
        let mut start = 0;
        for whole in split_lines(text.bytes()) {
            let mut line = RawLine::new();
            for run in text.runs(start..start + without_line_end(whole).len()) {
                let bytes = &text.bytes()[run.range];
                match line.last_mut() {
                    Some((author, joined)) if *author == run.id.author => joined.extend(bytes),
                    _ => line.push((run.id.author, bytes.into())),
                }
            }
            lines.push(line);
            start += whole.len();
        }
        Self { keys: lines.iter().map(key).collect(), lines }
    }

    pub fn hunks_to<A>(&self, new: &Self, mut name: impl FnMut(AgentId) -> A) -> Vec<Hunk<A>> {
        let mut named = |line: &RawLine| -> Line<A> {
            line.iter()
                .map(|(author, bytes)| (name(*author), String::from_utf8_lossy(bytes).into()))
                .collect()
        };
        let mut hunks = Vec::new();
        for edit in Differ::new().lines(&self.keys(), &new.keys()) {
            let lines = new.lines[edit.new].iter().map(&mut named).collect();
            hunks.push(Hunk { at: edit.old.start, removed: edit.old.len(), lines });
        }
        hunks
    }

    fn keys(&self) -> Vec<&[u8]> {
        self.keys.iter().map(Vec::as_slice).collect()
    }
}

/// A line's bytes, and then who wrote how many of them.
fn key(line: &RawLine) -> Vec<u8> {
    let bytes = line.iter().flat_map(|(_, bytes)| bytes.iter().copied());
    let authors = line.iter().flat_map(|(author, bytes)| [author.0, bytes.len() as u32]);
    bytes.chain(*b"\n").chain(authors.flat_map(u32::to_le_bytes)).collect()
}

#[cfg(test)]
mod tests {
    use super::{AgentId, AuthoredLines, Hunk, Text};
    use crate::merge::CharId;

    fn lines(parts: &[(u32, &str)]) -> AuthoredLines {
        let mut text = Text::default();
        for &(author, part) in parts {
            text.push(part.as_bytes(), CharId { author: AgentId(author), clock: 7 });
        }
        AuthoredLines::new(&text)
    }

    #[test]
    fn a_line_changes_when_its_text_or_its_authors_do() {
        let first = lines(&[(4, "a\r\n\nb"), (4, "c\nd")]);
        let second = lines(&[(4, "a\r\n\nb"), (5, "c"), (4, "\nd")]);
        let all = vec![vec![(4, "a".into())], vec![], vec![(4, "bc".into())], vec![(4, "d".into())]];
        let changed = vec![vec![(4, "b".into()), (5, "c".into())]];
        let nothing = AuthoredLines::default();
        assert_eq!(nothing.hunks_to(&first, |agent| agent.0), [Hunk { at: 0, removed: 0, lines: all }]);
        assert_eq!(first.hunks_to(&second, |agent| agent.0), [Hunk { at: 2, removed: 1, lines: changed }]);
    }
}
