//! The edit script of a save: by lines, then by tokens where lines are similar.
//!
//! A minimal character diff would reuse stray letters of unrelated lines, and a concurrent edit
//! would turn those into words that nobody wrote.

use super::comment::holds_version;
use super::diff::Differ;
use super::edit::{Edit, Match, gaps, trim};
use super::exchanged::Exchanged;
use super::layout::{Restyled, restyled_start};
use super::lineage::{Comparison, heads_what_follows};
use super::lines::{
    Pieces, is_blank, line_start, next_line_start, split_lines, starts_line, without_line_end,
};
use super::slide;

/// Each line of a replaced block is compared with each new one up to this many pairs, which take a
/// few milliseconds. In a larger block, a line is compared only with the one in its place.
const PAIRING_LIMIT: usize = 40_000;
/// Lines are one line, edited, if they share this much. With less, what they share is mostly
/// brackets and keywords, and keeping those would mix two unrelated lines.
const SAME_LINE: f32 = 0.5;
/// Less will do where a single line was replaced, since there is no other that it could be.
const SAME_LONE_LINE: f32 = 0.3;
/// A line of this many marks that is kept whole stays the same line, however much is added to it.
/// A shorter one, such as `});`, is part of too many others.
const TELLING_MARKS: usize = 3;
/// Lines that were wrapped or joined are followed through blocks of up to this many lines. In a
/// longer one, the tokens of a few short lines all come up in order by chance.
const REWRAP_LIMIT: usize = 24;
/// What it takes to cut a byte into tokens and sort those.
const STEPS_PER_BYTE: usize = 2;
/// So many bytes around a change tell where it belongs. The rest of a long file is not even cut into lines.
const CONTEXT: usize = 128 << 10;

impl Differ {
    /// The ordered, disjoint edits that turn `old` into `new`. Each one either removes whole
    /// lines, adds whole lines, or changes tokens.
    pub fn script(&self, old: &[u8], new: &[u8]) -> Vec<Edit> {
        let window = around_changes(old, new);
        let old_lines = Pieces::lines(&old[window.old.clone()]);
        let new_lines = Pieces::lines(&new[window.new.clone()]);
        let mut script = Vec::new();
        let hunks = self.hunks(&old_lines.items, &new_lines.items);
        let exchanged = Exchanged::find(&old_lines.items, &new_lines.items, &hunks);
        for hunk in exchanged.as_ref().map(|units| units.widen(&hunks)).unwrap_or(hunks) {
            let block = hunk.in_bytes(&old_lines, &new_lines).shifted(window.old.start, window.new.start);
            if exchanged.as_ref().is_some_and(|units| units.is_in(&hunk)) {
                script.extend(replace_lines(block));
                continue;
            }
            let edits = self.refine(&old[block.old.clone()], &new[block.new.clone()]);
            script.extend(edits.iter().map(|edit| edit.shifted(block.old.start, block.new.start)));
        }
        script
    }

    /// For lines that are known to have been deleted, and others that were added in their place. Of those, only
    /// what stands under the same lines is taken for the same.
    pub fn script_between_strangers(&self, old: &[u8], new: &[u8]) -> Vec<Edit> {
        let old_lines = Pieces::lines(old);
        let new_lines = Pieces::lines(new);
        let comparison = Comparison::new(self, &old_lines.items, &new_lines.items);
        let hunks = comparison.with_restyled(comparison.hunks());
        hunks.iter().flat_map(|hunk| replace_lines(hunk.in_bytes(&old_lines, &new_lines))).collect()
    }

    /// The blocks of lines that differ.
    pub(super) fn hunks(&self, old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
        let plain = slide::to_edges(self.budget(), &self.lines(old, new), old, new);
        let keeps_count = |hunk: &Edit| hunk.old.len() == hunk.new.len();
        let is_simple = match &plain[..] {
            [only] if only.old.is_empty() => !heads_what_follows(new, only.new.clone()),
            [only] if only.new.is_empty() => !heads_what_follows(old, only.old.clone()),
            _ => false,
        };
        if is_simple || plain.iter().all(keeps_count) || self.budget().is_spent() {
            return plain;
        }
        let comparison = Comparison::new(self, old, new);
        if !comparison.is_crossed_by(&plain) && !comparison.is_unclear_in(&plain) {
            return plain;
        }
        comparison.with_restyled(slide::to_edges(self.budget(), &comparison.narrowed_hunks(), old, new))
    }

    /// The edits within a block of lines that was replaced.
    fn refine(&self, old: &[u8], new: &[u8]) -> Vec<Edit> {
        let mut edits = Vec::new();
        let mut rest = Edit { old: 0..old.len(), new: 0..new.len() };
        // A formatter makes one block of all lines, and that must not pass for one that was wrapped.
        while let Some((done, found)) = self.restyle(&old[rest.old.clone()], &new[rest.new.clone()]) {
            edits.extend(found.iter().map(|edit| edit.shifted(rest.old.start, rest.new.start)));
            rest.old.start += done.old.end;
            rest.new.start += done.new.end;
        }
        let found = self.reword(&old[rest.old.clone()], &new[rest.new.clone()]);
        edits.extend(found.iter().map(|edit| edit.shifted(rest.old.start, rest.new.start)));
        let edits = attach_commas(edits, old, new);
        // Seen backwards, a removal is an insertion.
        inverted(&attach_commas(inverted(&edits), new, old))
    }

    fn reword(&self, old: &[u8], new: &[u8]) -> Vec<Edit> {
        if old.is_empty() || new.is_empty() || self.budget().is_spent() {
            return replace_lines(Edit { old: 0..old.len(), new: 0..new.len() }).collect();
        }
        let old_lines = Pieces::lines(old);
        let new_lines = Pieces::lines(new);
        if is_rewrapped(old, old_lines.len(), new, new_lines.len()) {
            return self.token_edits(old, new);
        }
        self.line_by_line(old, &old_lines, new, &new_lines)
    }

    /// Goes through a block, and takes each line as laid out anew, as edited, or else as replaced.
    fn line_by_line(&self, old: &[u8], old_lines: &Pieces, new: &[u8], new_lines: &Pieces) -> Vec<Edit> {
        let pairs = self.pair(&old_lines.items, &new_lines.items);
        let pairs =
            pairs.iter().map(|pair| Edit { old: old_lines.range(pair.old), new: new_lines.range(pair.new) });
        let mut pairs = pairs.peekable();
        let mut edits = Vec::new();
        let mut rest = Edit { old: 0..old.len(), new: 0..new.len() };
        while !rest.is_empty() {
            while pairs
                .next_if(|pair| pair.old.start < rest.old.start || pair.new.start < rest.new.start)
                .is_some()
            {}
            let old = &old[rest.old.clone()];
            let new = &new[rest.new.clone()];
            let next_pair = pairs.peek().map(|pair| pair.relative_to(&rest));
            let (done, found) = match (self.restyle(old, new), next_pair) {
                (Some(restyled), _) => restyled,
                (None, Some(pair)) if pair.old.start == 0 && pair.new.start == 0 => {
                    (pair.clone(), self.token_edits(&old[pair.old], &new[pair.new]))
                }
                (None, pair) => {
                    let old_end = pair.as_ref().map_or(old.len(), |pair| pair.old.start);
                    let gap = Edit { old: 0..old_end, new: 0..pair.map_or(new.len(), |pair| pair.new.start) };
                    (gap.clone(), replace_lines(gap).collect())
                }
            };
            edits.extend(found.iter().map(|edit| edit.shifted(rest.old.start, rest.new.start)));
            rest.old.start += done.old.end;
            rest.new.start += done.new.end;
        }
        edits
    }

    /// The first lines and their edits, if only their layout has changed.
    fn restyle(&self, old: &[u8], new: &[u8]) -> Option<(Edit, Vec<Edit>)> {
        let starts_blank = |text| split_lines(text).next().is_none_or(is_blank);
        if starts_blank(old) || starts_blank(new) || self.budget().is_spent() {
            return None;
        }
        let Restyled { lines, kept } = restyled_start(old, new)?;
        self.budget().spend(STEPS_PER_BYTE * lines.old.len());
        let mut edits = Vec::new();
        for gap in gaps(&kept, lines.old.end, lines.new.end) {
            if old[gap.old.clone()] != new[gap.new.clone()] {
                let found = self.changed_tokens(&old[gap.old.clone()], &new[gap.new.clone()]);
                edits.extend(found.iter().map(|edit| edit.shifted(gap.old.start, gap.new.start)));
            }
        }
        Some((lines, edits))
    }

    fn token_edits(&self, old: &[u8], new: &[u8]) -> Vec<Edit> {
        self.changed_tokens(old, new).into_iter().flat_map(|edit| split_off_lines(edit, old, new)).collect()
    }

    fn changed_tokens(&self, old: &[u8], new: &[u8]) -> Vec<Edit> {
        let old_tokens = Pieces::tokens(old);
        let new_tokens = Pieces::tokens(new);
        let edits = match trim(&old_tokens.items, &new_tokens.items) {
            Some(edit) if cannot_be_split(&edit) => vec![edit],
            _ => self.tokens(&old_tokens.items, &new_tokens.items),
        };
        edits.iter().map(|edit| edit.in_bytes(&old_tokens, &new_tokens)).collect()
    }

    /// Which old line became which new one.
    fn pair(&self, old: &[&[u8]], new: &[&[u8]]) -> Vec<Match> {
        let candidates = old.len().saturating_mul(new.len());
        if candidates == 1 || candidates > PAIRING_LIMIT {
            self.pair_in_step(old, new)
        } else {
            self.pair_freely(old, new)
        }
    }

    fn pair_in_step(&self, old: &[&[u8]], new: &[&[u8]]) -> Vec<Match> {
        let least = if old.len() == 1 { SAME_LONE_LINE } else { SAME_LINE };
        let mut pairs = Vec::new();
        for (n, (old, new)) in old.iter().zip(new).enumerate() {
            if self.budget().is_spent() {
                break;
            }
            if similarity(&self.sorted_marks(old), &self.sorted_marks(new)) >= least {
                pairs.push(Match { old: n, new: n, len: 1 });
            }
        }
        pairs
    }

    /// The pairs, in order, that are most alike in sum.
    fn pair_freely(&self, old: &[&[u8]], new: &[&[u8]]) -> Vec<Match> {
        let old: Vec<_> = old.iter().map(|line| self.sorted_marks(line)).collect();
        let new: Vec<_> = new.iter().map(|line| self.sorted_marks(line)).collect();
        // `best[i][j]` is the highest sum for the old lines from `i` on and the new ones from `j` on.
        let mut best = vec![vec![0.0f32; new.len() + 1]; old.len() + 1];
        for i in (0..old.len()).rev() {
            if self.budget().is_spent() {
                return Vec::new();
            }
            for j in (0..new.len()).rev() {
                self.budget().spend(1 + old[i].len() + new[j].len());
                let alike = similarity(&old[i], &new[j]);
                // Squared, so that one close pair outweighs two loose ones.
                let paired = if alike >= SAME_LINE { alike * alike + best[i + 1][j + 1] } else { 0.0 };
                best[i][j] = paired.max(best[i + 1][j]).max(best[i][j + 1]);
            }
        }
        let mut pairs = Vec::new();
        let mut i = 0;
        let mut j = 0;
        while best[i][j] > 0.0 {
            if best[i][j] == best[i + 1][j] {
                i += 1;
            } else if best[i][j] == best[i][j + 1] {
                j += 1;
            } else {
                pairs.push(Match { old: i, new: j, len: 1 });
                i += 1;
                j += 1;
            }
        }
        pairs
    }

    fn sorted_marks<'a>(&self, line: &'a [u8]) -> Vec<&'a [u8]> {
        self.budget().spend(STEPS_PER_BYTE * line.len());
        // Whoever puts such a line in force writes it. Its words in the comment are nobody's.
        if holds_version(line) {
            return vec![line];
        }
        let mut marks = marks(line);
        marks.sort_unstable();
        marks
    }
}

/// The whole lines in which two texts differ, with [`CONTEXT`] around them.
fn around_changes(old: &[u8], new: &[u8]) -> Edit {
    let Some(changed) = trim(old, new) else { return Edit { old: 0..0, new: 0..0 } };
    let start = line_start(old, changed.old.start.saturating_sub(CONTEXT));
    let end = next_line_start(old, old.len().min(changed.old.end + CONTEXT));
    changed.widened(changed.old.start - start, end - changed.old.end)
}

/// Whether an edit of a script adds whole lines and does nothing else.
pub fn adds_lines(edit: &Edit, old: &[u8], new: &[u8]) -> bool {
    edit.old.is_empty()
        && starts_line(old, edit.old.start)
        && starts_line(new, edit.new.start)
        && starts_line(new, edit.new.end)
}

pub fn removes_lines(edit: &Edit, old: &[u8], new: &[u8]) -> bool {
    adds_lines(&edit.inverted(), new, old)
}

fn inverted(edits: &[Edit]) -> Vec<Edit> {
    edits.iter().map(Edit::inverted).collect()
}

/// Whether it only inserts, only removes, or replaces one token by one.
fn cannot_be_split(edit: &Edit) -> bool {
    edit.old.is_empty() || edit.new.is_empty() || edit.old.len() + edit.new.len() == 2
}

fn replace_lines(Edit { old, new }: Edit) -> impl Iterator<Item = Edit> {
    let removal = Edit { old: old.clone(), new: new.start..new.start };
    let insertion = Edit { old: old.end..old.end, new };
    [removal, insertion].into_iter().filter(|edit| !edit.is_empty())
}

/// The tokens that are not white space.
fn marks(bytes: &[u8]) -> Vec<&[u8]> {
    let mut tokens = Pieces::tokens(bytes).items;
    tokens.retain(|token| !is_blank(token));
    tokens
}

/// The part of their sorted marks that two lines have in common, from 0 to 1.
fn similarity(old: &[&[u8]], new: &[&[u8]]) -> f32 {
    // Blank lines may pair, but never at the cost of a line with text.
    if old.is_empty() && new.is_empty() {
        return SAME_LINE;
    }
    let mut common = 0;
    let mut i = 0;
    let mut j = 0;
    while i < old.len() && j < new.len() {
        let order = old[i].cmp(new[j]);
        common += usize::from(order.is_eq());
        i += usize::from(order.is_le());
        j += usize::from(order.is_ge());
    }
    let shared = 2.0 * common as f32 / (old.len() + new.len()) as f32;
    let was_only_extended = common == old.len() && common >= TELLING_MARKS;
    if was_only_extended { shared.max(SAME_LINE) } else { shared }
}

/// Whether one block is the other with line breaks, and perhaps more text, put in between its
/// tokens: a signature that was wrapped, or a docstring that gained a paragraph.
fn is_rewrapped(old: &[u8], old_lines: usize, new: &[u8], new_lines: usize) -> bool {
    if old_lines == new_lines {
        return false;
    }
    let grew = old_lines < new_lines;
    let short = marks(if grew { old } else { new });
    let long = marks(if grew { new } else { old });
    let has_same_ends = short.len() >= 2 && short.first() == long.first() && short.last() == long.last();
    if !has_same_ends {
        return false;
    }
    let grew_in_one_place = grew && trim(&short, &long).is_none_or(|edit| edit.old.is_empty());
    if grew_in_one_place {
        return true;
    }
    // A block that lost most of its marks was cut down, not joined.
    let was_cut_down = !grew && long.len() > 2 * short.len();
    old_lines.max(new_lines) <= REWRAP_LIMIT && !was_cut_down && is_subsequence(&short, &long)
}

fn is_subsequence(short: &[&[u8]], long: &[&[u8]]) -> bool {
    let mut rest = long.iter();
    short.iter().all(|mark| rest.any(|other| other == mark))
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
/// both extend the list each bring their own comma.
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
