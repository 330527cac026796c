//! Gives a stored version the indentation and the line ends that its place has by now.

use std::collections::BTreeMap;

use crate::merge::{Text, first_word, indent, is_blank, line_end, split_lines, without_line_end};

pub struct Layout {
    /// What each margin has become.
    margins: BTreeMap<Vec<u8>, Vec<u8>>,
    line_end: &'static [u8],
}

impl Layout {
    /// Learns from the lines that were `old` and are now `new`, in the text `file`.
    pub fn learn(old: &[u8], new: &[u8], file: &[u8]) -> Self {
        let mut margins = BTreeMap::new();
        let new_lines: Vec<&[u8]> = split_lines(new).collect();
        let mut rest = &new_lines[..];
        for line in split_lines(old).filter(|line| !is_blank(line)) {
            if let Some(index) = rest.iter().position(|other| opening(other) == opening(line)) {
                margins.entry(margin(line).to_vec()).or_insert_with(|| margin(rest[index]).to_vec());
                rest = &rest[index + 1..];
            }
        }
        Self { margins, line_end: line_end(file).unwrap_or(b"\n") }
    }

    /// Each line of the result has a line end, the last one too.
    pub fn apply(&self, lines: &Text) -> Text {
        let mut laid = Vec::new();
        for line in split_lines(lines.bytes()).map(without_line_end) {
            laid.extend(self.margin_for(margin(line)));
            laid.extend(&line[indent(line)..]);
            laid.extend(self.line_end);
        }
        Text::unwritten(&laid)
    }

    /// `lines` as they are, but for a missing line end.
    pub fn closed(&self, lines: &[u8]) -> Text {
        let mut closed = Text::unwritten(lines);
        if !lines.is_empty() && !lines.ends_with(b"\n") {
            closed.push_unwritten(self.line_end);
        }
        closed
    }

    /// A margin that is deeper than all known ones goes on in the steps by which those have changed.
    fn margin_for(&self, margin: &[u8]) -> Vec<u8> {
        let mut known = self.margins.iter().rev().filter(|(old, _)| margin.starts_with(old));
        let Some((old, new)) = known.next() else { return margin.to_vec() };
        let mut laid = new.clone();
        let mut rest = &margin[old.len()..];
        if let Some((outer_old, outer_new)) = known.next()
            && let Some(new_step) = new.strip_prefix(&outer_new[..])
        {
            while let Some(deeper) = rest.strip_prefix(&old[outer_old.len()..]) {
                laid.extend(new_step);
                rest = deeper;
            }
        }
        laid.extend(rest);
        laid
    }
}

fn margin(line: &[u8]) -> &[u8] {
    &line[..indent(line)]
}

/// What a formatter leaves of the start of a line: its first word, or else its first mark.
fn opening(line: &[u8]) -> Option<&[u8]> {
    first_word(line).or_else(|| line.trim_ascii().get(..1))
}
