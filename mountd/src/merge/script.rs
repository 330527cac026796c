//! The edit script of a save: by lines, then by tokens where lines are similar.
//!
//! A minimal character diff would reuse stray letters of unrelated lines, and a concurrent edit
//! would turn those into words that nobody wrote.

use super::diff::{Differ, Edit, trim};
use super::lines::{Pieces, is_blank, starts_line, without_line_end};
use super::text::{Match, gaps};

/// Lines of a replaced block are compared with each other up to this many pairs.
const PAIRING_LIMIT: usize = 40_000;
/// Lines that were wrapped or joined are followed through blocks of up to this many lines.
const REWRAP_LIMIT: usize = 24;

impl Differ {
    /// The ordered, disjoint edits that turn `old` into `new`. Each one either removes whole
    /// lines, adds whole lines, or changes tokens.
    pub fn script(&self, old: &[u8], new: &[u8]) -> Vec<Edit> {
        let (old_lines, new_lines) = (Pieces::lines(old), Pieces::lines(new));
        let mut script = Vec::new();
        for hunk in self.lines(&old_lines.items, &new_lines.items) {
            let block = hunk.in_bytes(&old_lines, &new_lines);
            let edits = self.refine(&old[block.old.clone()], &new[block.new.clone()]);
            script.extend(edits.iter().map(|edit| edit.shifted(block.old.start, block.new.start)));
        }
        script
    }

    fn refine(&self, old: &[u8], new: &[u8]) -> Vec<Edit> {
        let whole = Edit { old: 0..old.len(), new: 0..new.len() };
        if old.is_empty() || new.is_empty() || self.is_late() {
            return replace_lines(whole).collect();
        }
        let (old_lines, new_lines) = (Pieces::lines(old), Pieces::lines(new));
        if old_lines.len() != new_lines.len() && is_rewrapped(&old_lines, &new_lines, old, new) {
            return self.token_edits(old, new);
        }
        let pairs = self.pair(&old_lines.items, &new_lines.items);
        let mut edits = Vec::new();
        for gap in gaps(&pairs, old_lines.len(), new_lines.len()) {
            edits.extend(replace_lines(gap.in_bytes(&old_lines, &new_lines)));
        }
        for pair in pairs {
            let lines = Edit { old: pair.old..pair.old + 1, new: pair.new..pair.new + 1 };
            let at = lines.in_bytes(&old_lines, &new_lines);
            let changed = self.token_edits(old_lines.items[pair.old], new_lines.items[pair.new]);
            edits.extend(changed.iter().map(|edit| edit.shifted(at.old.start, at.new.start)));
        }
        edits.sort_by_key(|edit| (edit.old.start, edit.new.start, edit.old.end, edit.new.end));
        let invert = |edits: Vec<Edit>| edits.iter().map(Edit::inverted).collect();
        invert(attach_commas(invert(attach_commas(edits, old, new)), new, old))
    }

    fn token_edits(&self, old: &[u8], new: &[u8]) -> Vec<Edit> {
        let (old_tokens, new_tokens) = (Pieces::tokens(old), Pieces::tokens(new));
        let edits = match trim(&old_tokens.items, &new_tokens.items) {
            Some(one) if one.old.is_empty() || one.new.is_empty() || one.old.len() + one.new.len() == 2 => {
                vec![one]
            }
            _ => self.tokens(&old_tokens.items, &new_tokens.items),
        };
        let in_bytes = edits.iter().map(|edit| edit.in_bytes(&old_tokens, &new_tokens));
        in_bytes.flat_map(|edit| split_off_lines(edit, old, new)).collect()
    }

    /// Which old line became which new one.
    fn pair(&self, old: &[&[u8]], new: &[&[u8]]) -> Vec<Match> {
        let pair = |old, new| Match { old, new, len: 1 };
        if old.len() * new.len() > PAIRING_LIMIT || (old.len(), new.len()) == (1, 1) {
            let least = if old.len() == 1 { 0.3 } else { 0.5 };
            let alike = |&n: &usize| similarity(&sorted_marks(old[n]), &sorted_marks(new[n])) >= least;
            let in_step = (0..old.len().min(new.len())).take_while(|_| !self.is_late());
            return in_step.filter(alike).map(|n| pair(n, n)).collect();
        }
        let old: Vec<_> = old.iter().map(|line| sorted_marks(line)).collect();
        let new: Vec<_> = new.iter().map(|line| sorted_marks(line)).collect();
        let mut best = vec![vec![0.0f32; new.len() + 1]; old.len() + 1];
        for i in (0..old.len()).rev().take_while(|_| !self.is_late()) {
            for j in (0..new.len()).rev() {
                let alike = similarity(&old[i], &new[j]);
                let paired = if alike >= 0.5 { alike * alike + best[i + 1][j + 1] } else { 0.0 };
                best[i][j] = paired.max(best[i + 1][j]).max(best[i][j + 1]);
            }
        }
        let (mut pairs, mut i, mut j) = (Vec::new(), 0, 0);
        while best[i][j] > 0.0 {
            if best[i][j] == best[i + 1][j] {
                i += 1;
            } else if best[i][j] == best[i][j + 1] {
                j += 1;
            } else {
                pairs.push(pair(i, j));
                (i, j) = (i + 1, j + 1);
            }
        }
        pairs
    }
}

fn replace_lines(Edit { old, new }: Edit) -> impl Iterator<Item = Edit> {
    let removal = Edit { old: old.clone(), new: new.start..new.start };
    let insertion = Edit { old: old.end..old.end, new };
    [removal, insertion].into_iter().filter(|edit| !edit.old.is_empty() || !edit.new.is_empty())
}

/// The tokens that are not white space.
fn marks(bytes: &[u8]) -> Vec<&[u8]> {
    let mut tokens = Pieces::tokens(bytes).items;
    tokens.retain(|token| !is_blank(token));
    tokens
}

fn sorted_marks(line: &[u8]) -> Vec<&[u8]> {
    let mut marks = marks(line);
    marks.sort_unstable();
    marks
}

/// The share of tokens that two lines have in common, from 0 to 1.
fn similarity(old: &[&[u8]], new: &[&[u8]]) -> f32 {
    if old.is_empty() && new.is_empty() {
        return 0.5;
    }
    let (mut i, mut j, mut common) = (0, 0, 0);
    while i < old.len() && j < new.len() {
        let order = old[i].cmp(new[j]);
        common += usize::from(order.is_eq());
        i += usize::from(order.is_le());
        j += usize::from(order.is_ge());
    }
    let shared = 2.0 * common as f32 / (old.len() + new.len()) as f32;
    // A short line stays the same line however much is added to it.
    if common == old.len() && common >= 3 { shared.max(0.5) } else { shared }
}

/// Whether one block is the other with line breaks, and perhaps more text, put in between its
/// tokens: a signature that was wrapped, or a docstring that gained a paragraph.
fn is_rewrapped(old_lines: &Pieces, new_lines: &Pieces, old: &[u8], new: &[u8]) -> bool {
    let grew = old_lines.len() < new_lines.len();
    let (short, long) = if grew { (marks(old), marks(new)) } else { (marks(new), marks(old)) };
    if short.len() < 2 || short.first() != long.first() || short.last() != long.last() {
        return false;
    }
    let in_one_piece = grew && trim(&short, &long).is_none_or(|edit| edit.old.is_empty());
    let mut rest = long.iter();
    in_one_piece
        || (old_lines.len().max(new_lines.len()) <= REWRAP_LIMIT
            && (grew || long.len() <= 2 * short.len())
            && short.iter().all(|mark| rest.any(|other| other == mark)))
}

/// Cuts an insertion at the start of a line into whole lines and the rest.
fn split_off_lines(edit: Edit, old: &[u8], new: &[u8]) -> Vec<Edit> {
    let at_start =
        edit.old.is_empty() && starts_line(old, edit.old.start) && starts_line(new, edit.new.start);
    match memchr::memrchr(b'\n', &new[edit.new.clone()]).map(|last| edit.new.start + last + 1) {
        Some(cut) if at_start && cut < edit.new.end => vec![
            Edit { old: edit.old.clone(), new: edit.new.start..cut },
            Edit { old: edit.old, new: cut..edit.new.end },
        ],
        _ => vec![edit],
    }
}

/// Makes one edit of a list's new last items and the comma before them, so that two agents who
/// both extend the list each bring their own comma. Inverted, it does the same for a removal.
fn attach_commas(edits: Vec<Edit>, old: &[u8], new: &[u8]) -> Vec<Edit> {
    let mut joined: Vec<Edit> = Vec::with_capacity(edits.len());
    for edit in edits {
        if let Some(comma) = joined.last_mut()
            && comma.old.is_empty()
            && edit.old.is_empty()
            && new[comma.new.clone()] == *b","
            && let line_end = &old[comma.old.end..edit.old.start]
            && matches!(line_end, b"\n" | b"\r\n")
            && new[edit.new.clone()].ends_with(line_end)
            && !without_line_end(&new[edit.new.clone()]).ends_with(b",")
        {
            comma.new.end = edit.new.end - line_end.len();
        } else {
            joined.push(edit);
        }
    }
    joined
}
