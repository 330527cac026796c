//! Moves the lines that a diff adds or removes to the edges of whole blocks.
//!
//! A record that is added next to a look-alike fits in several places, and in most of them it seems
//! to take the head or the tail of its neighbour. An edit of that neighbour would then land in it.

use super::budget::Budget;
use super::edit::{Edit, common_len};
use super::kinds::is_closer;
use super::lines::{indent, is_blank};
use super::outline::tears;

/// Look-alike records share fewer lines than this at their edges.
const FURTHEST: usize = 100;

/// The hunks between two lists of lines, with those moved that only add or only remove.
pub fn to_edges(budget: &Budget, hunks: &[Edit], old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
    let mut placed: Vec<Edit> = Vec::new();
    for (n, hunk) in hunks.iter().enumerate() {
        // One shared line stays between two hunks.
        let floor = placed.last().map_or(0, |last| last.old.end + 1);
        let ceiling = hunks.get(n + 1).map_or(old.len() + 1, |next| next.old.start);
        let up = hunk.old.start.saturating_sub(floor).min(FURTHEST);
        let down = ceiling.saturating_sub(hunk.old.end + 1).min(FURTHEST);
        if hunk.old.is_empty() {
            placed.extend(Slider { budget, lines: new, up, down }.place(hunk));
        } else if hunk.new.is_empty() {
            // Seen backwards, a removal is an insertion.
            let insertions = Slider { budget, lines: old, up, down }.place(&hunk.inverted());
            placed.extend(insertions.iter().map(Edit::inverted));
        } else {
            placed.push(hunk.clone());
        }
    }
    placed
}

struct Slider<'a> {
    budget: &'a Budget,
    /// The text that has the insertion.
    lines: &'a [&'a [u8]],
    /// How many shared lines it may pass.
    up: usize,
    down: usize,
}

impl Slider<'_> {
    fn place(&self, insertion: &Edit) -> Vec<Edit> {
        if self.tears(insertion) == 0 {
            return vec![self.with_blank_lines_above(insertion, self.up)];
        }
        let lines = self.lines;
        let added = insertion.new.clone();
        let up = common_len(lines[..added.start].iter().rev().take(self.up), lines[..added.end].iter().rev());
        let down = common_len(lines[added.end..].iter().take(self.down), lines[added.start..].iter());
        let lowest = moved(insertion, down as isize);
        let places = (-(up as isize)..=down as isize).map(|by| (by.unsigned_abs(), moved(insertion, by)));
        let best = places.min_by_key(|(distance, place)| (self.tears(place), *distance));
        let best = best.map_or_else(|| insertion.clone(), |(_, place)| place);
        let room = self.up + best.old.start - insertion.old.start;
        self.around_tail(&lowest, self.down - down, self.tears(&best))
            .unwrap_or_else(|| vec![self.with_blank_lines_above(&best, room)])
    }

    /// A block can bring the blank lines above it or those below. If two diffs chose differently, taking one
    /// block out again would leave too many on one side of its neighbour, and none on the other.
    fn with_blank_lines_above(&self, insertion: &Edit, room: usize) -> Edit {
        let above = self.lines[..insertion.new.start].iter().rev().take(room);
        let added = self.lines[insertion.new.clone()].iter().rev();
        let blanks = added.take_while(|line| is_blank(line));
        let up = common_len(above, blanks.clone());
        // With some on either side, it could not be told how many belong between two such blocks.
        if up == blanks.count() { moved(insertion, -(up as isize)) } else { insertion.clone() }
    }

    fn tears(&self, insertion: &Edit) -> usize {
        if self.budget.is_spent() {
            return usize::MAX;
        }
        self.budget.spend(self.lines[insertion.new.clone()].iter().map(|line| line.len()).sum());
        tears(self.lines, insertion.new.clone())
    }

    /// Where a block gained lines or a comma, and a look-alike was added after it, a diff gives the
    /// old block's tail to the new one. This gives it back, if that leaves fewer than `most_tears`.
    fn around_tail(&self, insertion: &Edit, room: usize, most_tears: usize) -> Option<Vec<Edit>> {
        let added = insertion.new.clone();
        let end = added.start + end_of_open_block(&self.lines[added.clone()])?;
        let at = insertion.old.start;
        let split = |len: usize| {
            let (last, others) = self.lines[end - len..end].split_last()?;
            let (old_last, old_others) = self.lines[added.end..added.end + len].split_last()?;
            if others != old_others || !is_same_but_for_ending(old_last, last) {
                return None;
            }
            let within = Edit { old: at..at, new: added.start..end - len };
            let after = Edit { old: at + len..at + len, new: end..added.end + len };
            let tears = self.tears(&after);
            // The line that gained an ending is changed too.
            let after = if last == old_last { after } else { after.widened(1, 0) };
            Some((tears, [within, after]))
        };
        let splits = (1..=room.min(end - added.start)).filter_map(split);
        let (tears, hunks) = splits.min_by_key(|(tears, _)| *tears)?;
        if tears >= most_tears {
            return None;
        }
        Some(hunks.into_iter().filter(|hunk| !hunk.is_empty()).collect())
    }
}

fn moved(insertion: &Edit, by: isize) -> Edit {
    let at = insertion.old.start.saturating_add_signed(by);
    let start = insertion.new.start.saturating_add_signed(by);
    Edit { old: at..at, new: start..start + insertion.new.len() }
}

/// How many of the lines finish a block that began above them, if another follows.
fn end_of_open_block(lines: &[&[u8]]) -> Option<usize> {
    let filled = || lines.iter().enumerate().filter(|(_, line)| !is_blank(line));
    let level = filled().map(|(_, line)| indent(line)).min()?;
    let (next_head, _) = filled().find(|(_, line)| indent(line) == level && !is_closer(line))?;
    Some(lines[..next_head].iter().rposition(|line| !is_blank(line))? + 1)
}

/// The last line of a list lacks a comma, and that of a file may lack its line end.
fn is_same_but_for_ending(old: &[u8], new: &[u8]) -> bool {
    let [old, new] = [old, new].map(<[u8]>::trim_ascii_end);
    old == new || new.strip_suffix(b",") == Some(old)
}
