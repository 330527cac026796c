//! A language of lines and braces, for tests that need a grammar.
//!
//! A text parses if its braces match and no `must` comes after a `may` in one block. `fn NAME` is unique.

use std::collections::BTreeMap;

use crate::merge::grammar::{CommentSigns, Fault, Grammar, OutOfTime, Piece, Unit};
use crate::merge::lines::{BOM, Pieces, is_blank, words};

pub struct Toy(pub Option<CommentSigns>);

/// The lines that are no comments, each with its offset.
fn code(text: &[u8]) -> Vec<(usize, &[u8])> {
    let lines = Pieces::lines(text);
    let all = (0..lines.len()).map(|n| (lines.range(n).start, lines.items[n]));
    all.filter(|(_, line)| !is_blank(line) && *line != BOM && !line.trim_ascii().starts_with(b"#")).collect()
}

fn name(line: &[u8]) -> Option<String> {
    let (_, name) = words(line.trim_ascii().strip_prefix(b"fn ")?).next()?;
    Some(super::show(name))
}

pub fn fault(text: &[u8]) -> Option<Fault> {
    let mut has_may = vec![false];
    let mut defined: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (at, line) in code(text) {
        let line = line.trim_ascii();
        let is_late = line.starts_with(b"must") && has_may.last() == Some(&true);
        if is_late || (line == b"}" && has_may.len() == 1) {
            return Some(Fault::Syntax { at });
        }
        *has_may.last_mut()? |= line.starts_with(b"may");
        if line == b"}" {
            has_may.pop();
        } else if line.ends_with(b"{") {
            has_may.push(false);
        }
        if let Some(name) = name(line) {
            defined.entry(name).or_default().push(at);
        }
    }
    if has_may.len() > 1 {
        return Some(Fault::Syntax { at: text.len() });
    }
    defined.into_iter().find(|(_, at)| at.len() > 1).map(|(name, at)| Fault::Duplicate { name, at })
}

impl Grammar for Toy {
    fn comment_signs(&self) -> Option<CommentSigns> {
        self.0
    }

    fn fault(&self, sides: [&[u8]; 2], merged: &[u8]) -> Result<Option<Fault>, OutOfTime> {
        Ok(if sides.into_iter().all(|side| fault(side).is_none()) { fault(merged) } else { None })
    }

    fn rearrange(&self, _: [&[u8]; 2], _: &[u8]) -> Result<Option<Vec<Piece>>, OutOfTime> {
        Ok(None)
    }

    fn units(&self, text: &[u8]) -> Result<Vec<Unit>, OutOfTime> {
        let mut units: Vec<Unit> = Vec::new();
        let mut depth = 0;
        for (at, line) in code(text) {
            match units.last_mut() {
                Some(open) if depth > 0 => open.lines.end = at + line.len(),
                _ => units.push(Unit { lines: at..at + line.len(), name: name(line) }),
            }
            depth += i32::from(line.trim_ascii().ends_with(b"{")) - i32::from(line.trim_ascii() == b"}");
        }
        Ok(units)
    }
}
