//! A text's versions with the author of each character, as the lines that change from one to the next.

use super::diff::Differ;
use super::text::Text;
use crate::agent::AgentId;

/// Stretches of one line, each with its author, and without the line's end.
pub type Line<A> = Vec<(A, String)>;

/// From line `at` of the earlier version, counted from 0, `removed` lines give way to `lines`.
#[derive(Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[allow(missing_docs)]
pub struct Hunk<A> {
    pub at: usize,
    pub removed: usize,
    pub lines: Vec<Line<A>>,
}

/// Remembers the last version that it was told.
#[derive(Default)]
pub struct Teller {
    /// Each line's bytes, and then who wrote how many of them.
    keys: Vec<Vec<u8>>,
}

impl Teller {
    pub fn hunks_to<A>(&mut self, text: &Text, mut name: impl FnMut(AgentId) -> A) -> Vec<Hunk<A>> {
        let lines = stretches(text);
        let key = |line: &Vec<(AgentId, Vec<u8>)>| {
            let authors = line.iter().flat_map(|(author, bytes)| [author.0, bytes.len() as u32]);
            let bytes = line.iter().flat_map(|(_, bytes)| bytes.iter().copied());
            bytes.chain(*b"\n").chain(authors.flat_map(u32::to_le_bytes)).collect()
        };
        let old = std::mem::replace(&mut self.keys, lines.iter().map(key).collect());
        let [old, new] = [&old, &self.keys].map(|keys| keys.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let mut named = |line: &Vec<(AgentId, Vec<u8>)>| {
            line.iter()
                .map(|(author, bytes)| (name(*author), String::from_utf8_lossy(bytes).into()))
                .collect()
        };
        let edits = Differ::new().lines(&old, &new).into_iter();
        edits
            .map(|edit| Hunk {
                at: edit.old.start,
                removed: edit.old.len(),
                lines: lines[edit.new].iter().map(&mut named).collect(),
            })
            .collect()
    }
}

/// The lines, with neighbouring runs of one author joined.
fn stretches(text: &Text) -> Vec<Vec<(AgentId, Vec<u8>)>> {
    let mut start = 0;
    let line = |whole: &[u8]| {
        let mut stretches: Vec<(AgentId, Vec<u8>)> = Vec::new();
        for run in text.runs(start..start + super::lines::without_line_end(whole).len()) {
            let bytes = &text.bytes()[run.range];
            match stretches.last_mut() {
                Some((author, joined)) if *author == run.id.author => joined.extend(bytes),
                _ => stretches.push((run.id.author, bytes.into())),
            }
        }
        start += whole.len();
        stretches
    };
    text.bytes().split_inclusive(|&byte| byte == b'\n').map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::super::text::CharId;
    use super::{AgentId, Hunk, Teller, Text};

    fn text(parts: &[(u32, &str)]) -> Text {
        let mut text = Text::default();
        for &(author, part) in parts {
            text.push(part.as_bytes(), CharId { author: AgentId(author), clock: 7 });
        }
        text
    }

    #[test]
    fn a_line_changes_when_its_text_or_its_authors_do() {
        let mut teller = Teller::default();
        let mut tell = |parts| teller.hunks_to(&text(parts), |agent| agent.0);
        let first = tell(&[(4, "a\r\n\nb"), (4, "c\nd")]);
        let lines = vec![vec![(4, "a".into())], vec![], vec![(4, "bc".into())], vec![(4, "d".into())]];
        assert_eq!(first, [Hunk { at: 0, removed: 0, lines }]);
        let second = tell(&[(4, "a\r\n\nb"), (5, "c"), (4, "\nd")]);
        assert_eq!(second, [Hunk { at: 2, removed: 1, lines: vec![vec![(4, "b".into()), (5, "c".into())]] }]);
    }
}
