//! A stale save after its yrs updates have been exchanged, and what is left to a [`Mender`].
//!
//! yrs keeps every byte that either side added and drops every byte that either removed. That is
//! the right text wherever one side alone was at work. Where both were, it may repeat a line, fuse
//! two words or leave a fragment of a deleted line.

use std::ops::Range;

use super::collision::{Collision, Standing, Versions, Woven};
use super::edit::{Edit, Match, clipped, untouched};
use super::lines::{Pieces, starts_line};
use super::text::Text;

/// Decides the text where both sides of a stale save changed the same thing.
///
/// It must be a pure function of the exchange, so that a save merges alike on any thread or machine.
pub trait Mender {
    /// Ordered, disjoint repairs. All else stays as yrs merged it.
    fn mend(&self, exchange: &Exchange) -> Vec<Repair>;
}

/// What is to stand in place of some lines of the merged text.
pub struct Repair {
    pub merged: Range<usize>,
    /// Bytes that are copied from a side keep their ids, and with those their author.
    pub text: Text,
    /// In `text`.
    pub collisions: Vec<Collision>,
}

impl Repair {
    pub fn new(merged: Range<usize>, Woven { text, collisions }: Woven) -> Self {
        Self { merged, text, collisions }
    }
}

/// The merged text with the repairs made.
pub fn repaired(merged: &Text, repairs: &[Repair]) -> Woven {
    let mut woven = Woven::default();
    let mut done = 0;
    for repair in repairs {
        woven.text.copy(merged, done..repair.merged.start);
        woven.append(Woven { text: repair.text.clone(), collisions: repair.collisions.clone() });
        done = repair.merged.end;
    }
    woven.text.copy(merged, done..merged.len());
    woven
}

/// The four texts of a stale save.
pub struct Exchange<'a> {
    pub base: &'a Text,
    /// The shared document before the exchange.
    pub theirs: &'a Text,
    /// What the writer saved.
    pub mine: &'a Text,
    /// The shared document after the exchange.
    pub merged: &'a Text,
    /// All that either side changed, in order.
    pub stretches: Vec<Stretch>,
}

impl Exchange<'_> {
    /// One collision of the whole file, which then holds `text`.
    pub fn collision_of_all(&self, text: &Text, standing: Standing) -> Collision {
        let versions =
            Versions { base: self.base.clone(), earlier: self.theirs.clone(), later: self.mine.clone() };
        Collision::overlap(text.whole(), standing, versions)
    }
}

/// The same place in each of the four texts, between lines that neither side touched.
#[derive(Clone, Debug)]
pub struct Stretch {
    pub base: Range<usize>,
    pub theirs: Range<usize>,
    pub mine: Range<usize>,
    pub merged: Range<usize>,
    pub they_changed: bool,
    pub i_changed: bool,
}

impl Stretch {
    pub fn is_contested(&self) -> bool {
        self.they_changed && self.i_changed
    }

    /// With so many of the untouched bytes above it.
    pub fn widened_up(&self, by: usize) -> Self {
        let widened = |range: &Range<usize>| range.start - by..range.end;
        Self {
            base: widened(&self.base),
            theirs: widened(&self.theirs),
            mine: widened(&self.mine),
            merged: widened(&self.merged),
            ..*self
        }
    }

    /// One stretch from the start of this one to the end of `last`.
    pub fn through(&self, last: &Self) -> Self {
        Self {
            base: self.base.start..last.base.end,
            theirs: self.theirs.start..last.theirs.end,
            mine: self.mine.start..last.mine.end,
            merged: self.merged.start..last.merged.end,
            they_changed: self.they_changed || last.they_changed,
            i_changed: self.i_changed || last.i_changed,
        }
    }
}

/// A line that neither side touched: where it starts in the base and on each side.
#[derive(Clone, Copy, Default)]
struct Anchor {
    base: usize,
    theirs: usize,
    mine: usize,
    len: usize,
}

/// Cuts the texts into stretches, given the chain from the base to `theirs` and the edits that lead
/// from it to `mine`.
///
/// The merged text is not consulted. Each edit lands between the bytes around it that they kept
/// (see `Writer::footing`), so it changes the length of its own stretch and of no other.
pub fn stretches(
    base: &Text,
    theirs: &Text,
    they_kept: &[Match],
    mine: &Text,
    edits: &[Edit],
) -> Vec<Stretch> {
    let i_kept = untouched(edits, base.len());
    let lines = Pieces::lines(base.bytes());
    let anchors = (0..lines.len()).map(|n| lines.range(n)).filter_map(|line| {
        Some(Anchor {
            base: line.start,
            theirs: whole_line_in(theirs, they_kept, &line)?,
            mine: whole_line_in(mine, &i_kept, &line)?,
            len: line.len(),
        })
    });
    let end = Anchor { base: base.len(), theirs: theirs.len(), mine: mine.len(), len: 0 };
    let kept_of =
        |range: &Range<usize>| clipped(they_kept, range.clone()).map(|part| part.len).sum::<usize>();

    let mut stretches = Vec::new();
    let mut edits = edits.iter().peekable();
    let mut above = Anchor::default();
    let mut merged_start = 0;
    for below in anchors.chain([end]) {
        let in_base = above.base + above.len..below.base;
        let in_theirs = above.theirs + above.len..below.theirs;
        let mut merged = merged_start..merged_start + in_theirs.len();
        let mut i_changed = false;
        while let Some(edit) = edits.next_if(|edit| edit.old.end <= below.base) {
            merged.end = merged.end + edit.new.len() - kept_of(&edit.old);
            i_changed = true;
        }
        merged_start = merged.end + below.len;
        let they_changed =
            in_theirs.len() != in_base.len() || (!in_base.is_empty() && kept_of(&in_base) < in_base.len());
        if they_changed || i_changed {
            let mine = above.mine + above.len..below.mine;
            stretches.push(Stretch {
                base: in_base,
                theirs: in_theirs,
                mine,
                merged,
                they_changed,
                i_changed,
            });
        }
        above = below;
    }
    stretches
}

/// Where a line of the base stands in `text`, if it is unchanged there and still a whole line.
fn whole_line_in(text: &Text, kept: &[Match], line: &Range<usize>) -> Option<usize> {
    let part = clipped(kept, line.clone()).next()?;
    let is_whole = part.len == line.len()
        && starts_line(text.bytes(), part.new)
        && starts_line(text.bytes(), part.new_end());
    if is_whole { Some(part.new) } else { None }
}
