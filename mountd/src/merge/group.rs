//! Sorts two sides' edits by the lines that they concern, and blends those that share lines.

use std::ops::Range;

use super::diff::Differ;
use super::edit::Edit;
use super::join;
use super::join_tokens::{Around, within_line};
use super::lines::{Pieces, ends_line, is_word, starts_line};
use super::script::{adds_lines, removes_lines};
use super::text::Text;

/// A text, and the edits that lead to it from the base.
pub struct Side<'a> {
    pub text: &'a Text,
    pub edits: Vec<Edit>,
}

impl<'a> Side<'a> {
    pub fn new(differ: &Differ, base: &Text, text: &'a Text) -> Self {
        Self { text, edits: differ.script(base.bytes(), text.bytes()) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Whose {
    Theirs,
    Mine,
}

impl Whose {
    pub fn other(self) -> Self {
        match self {
            Self::Theirs => Self::Mine,
            Self::Mine => Self::Theirs,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    AddsLines,
    RemovesLine,
    ChangesTokens,
}

/// One side's replacement of some bytes of the base.
struct Replacement {
    whose: Whose,
    kind: Kind,
    old: Range<usize>,
    new: Text,
    /// The bytes of the whole lines that it concerns.
    lines: Range<usize>,
}

/// The replacements that concern the same lines. There is at least one.
pub struct Group {
    lines: Range<usize>,
    replacements: Vec<Replacement>,
}

/// The groups of both sides' edits, in order.
pub fn group(base: &Text, theirs: &Side, mine: &Side) -> Vec<Group> {
    let lines = Pieces::lines(base.bytes());
    let mut all = replacements(base.bytes(), &lines, theirs, Whose::Theirs);
    all.extend(replacements(base.bytes(), &lines, mine, Whose::Mine));
    // At one offset, added lines come before the line that starts there.
    all.sort_by_key(|next| (next.old.start, next.kind != Kind::AddsLines, next.old.end));
    let mut groups: Vec<Group> = Vec::new();
    for next in all {
        match groups.last_mut() {
            Some(last) if next.lines.start < last.lines.end || next.lines == last.lines => {
                last.lines.end = last.lines.end.max(next.lines.end);
                last.replacements.push(next);
            }
            _ => groups.push(Group { lines: next.lines.clone(), replacements: vec![next] }),
        }
    }
    groups
}

fn replacements(base: &[u8], lines: &Pieces, side: &Side, whose: Whose) -> Vec<Replacement> {
    let mut all = Vec::new();
    for edit in &side.edits {
        let mut add = |kind, old, lines| {
            all.push(Replacement { whose, kind, old, new: side.text.slice(edit.new.clone()), lines });
        };
        if adds_lines(edit, base, side.text.bytes()) {
            add(Kind::AddsLines, edit.old.clone(), edit.old.clone());
        } else if removes_lines(edit, base, side.text.bytes()) {
            // Line by line, so that only a line which the other side edited comes into dispute.
            for line in lines.covering(edit.old.clone()) {
                add(Kind::RemovesLine, lines.range(line), lines.range(line));
            }
        } else {
            // The line in which the edit ends is concerned too, unless both texts start one there.
            let ends_clean = starts_line(base, edit.old.end) && starts_line(side.text.bytes(), edit.new.end);
            let end = (edit.old.end + usize::from(!ends_clean)).min(base.len());
            let start = edit.old.start.min(end.saturating_sub(1));
            add(Kind::ChangesTokens, edit.old.clone(), lines.span(lines.covering(start..end)));
        }
    }
    all
}

impl Group {
    /// The bytes of its lines in the base. There are none where lines are only added.
    pub fn lines(&self) -> Range<usize> {
        self.lines.clone()
    }

    pub fn is_removed_by_both(&self) -> bool {
        self.replacements.len() == 2 && self.replacements.iter().all(|one| one.kind == Kind::RemovesLine)
    }

    /// Whether one side added these lines in the middle of lines that the other removed.
    pub fn is_orphaned(&self, above: &Group, below: &Group) -> bool {
        let [added] = &self.replacements[..] else { return false };
        let is_removed_by_other = |group: &Group| {
            group.replacements.iter().all(|one| one.kind == Kind::RemovesLine && one.whose != added.whose)
        };
        added.kind == Kind::AddsLines
            && above.lines.end == below.lines.start
            && is_removed_by_other(above)
            && is_removed_by_other(below)
    }

    /// These lines as one side left them.
    pub fn version(&self, base: &Text, whose: Whose) -> Text {
        let mut version = Text::default();
        let mut done = self.lines.start;
        for replacement in self.replacements.iter().filter(|one| one.whose == whose) {
            version.copy(base, done..replacement.old.start);
            version.append(&replacement.new);
            done = replacement.old.end;
        }
        version.copy(base, done..self.lines.end);
        version
    }

    /// These lines with the edits of both sides, if those do not collide.
    pub fn blend(&self, differ: &Differ, base: &Text) -> Option<Text> {
        let first = self.replacements[0].whose;
        if self.replacements.iter().all(|one| one.whose == first) {
            return Some(self.version(base, first));
        }
        let theirs = self.version(base, Whose::Theirs);
        let mine = self.version(base, Whose::Mine);
        if theirs.bytes() == mine.bytes() {
            return Some(theirs);
        }
        if self.lines.is_empty() {
            return Some(join::separate_members(&join::lines(differ, &theirs, &mine)));
        }
        if self.replacements.iter().any(|one| one.kind == Kind::RemovesLine) {
            return None;
        }
        let blend = concatenate_apart(&self.interleave(base)?)?;
        let lost_line_end = ends_line(theirs.bytes()) && ends_line(mine.bytes()) && !ends_line(blend.bytes());
        if lost_line_end { None } else { Some(blend) }
    }

    /// The pieces of the base and of both sides, in order. `None` if both replaced the same bytes.
    fn interleave(&self, base: &Text) -> Option<Vec<Text>> {
        let mut pieces = Vec::new();
        let mut done = self.lines.start;
        let mut replacements = self.replacements.iter().peekable();
        while let Some(first) = replacements.next() {
            if first.old.start < done {
                return None;
            }
            pieces.push(base.slice(done..first.old.start));
            done = first.old.end;
            let twin = replacements.next_if(|next| next.old == first.old && next.whose != first.whose);
            match twin.filter(|twin| twin.new.bytes() != first.new.bytes()) {
                None => pieces.push(first.new.clone()),
                Some(rival) if first.old.is_empty() => {
                    pieces.extend(within_line(&first.new, &rival.new, Around::new(base.bytes(), done))?);
                }
                Some(_) => return None,
            }
        }
        pieces.push(base.slice(done..self.lines.end));
        Some(pieces)
    }
}

/// `None` if two words would fuse into one that nobody wrote.
fn concatenate_apart(pieces: &[Text]) -> Option<Text> {
    let is_letter = |byte: Option<&u8>| byte.copied().is_some_and(is_word);
    let mut whole = Text::default();
    for piece in pieces {
        if is_letter(whole.bytes().last()) && is_letter(piece.bytes().first()) {
            return None;
        }
        whole.append(piece);
    }
    Some(whole)
}
