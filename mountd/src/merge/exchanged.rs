//! Finds look-alike units that have changed places.
//!
//! A diff leaves their bodies where they are and takes only their heads for edited. A teammate's edit of one
//! body would then stay behind, in the other unit.

use std::ops::Range;

use super::diff::unique_places;
use super::edit::{Edit, Match, gaps, untouched};
use super::kinds::is_closer;
use super::lineage::depth_of;
use super::lines::is_blank;

/// A longer unit has no look-alike. This also keeps the search linear in nested units.
const MOST_LINES: usize = 200;

/// The lines of the units that have moved, and into whose place other lines have come.
pub struct Exchanged {
    old: Vec<bool>,
    new: Vec<bool>,
}

impl Exchanged {
    /// `None` if `hunks` take every unit that has moved for moved.
    pub fn find(old: &[&[u8]], new: &[&[u8]], hunks: &[Edit]) -> Option<Self> {
        let heads = |lines, ranges: &mut dyn Iterator<Item = Range<usize>>| {
            unique_places(
                ranges.flatten().filter(|&line| is_head(lines, line)).map(|line| (lines[line], line)),
            )
        };
        let hunks_with_both = || hunks.iter().filter(|hunk| !hunk.old.is_empty() && !hunk.new.is_empty());
        hunks_with_both().next()?;
        let removed = heads(old, &mut hunks.iter().map(|hunk| hunk.old.clone()));
        let added = heads(new, &mut hunks.iter().map(|hunk| hunk.new.clone()));
        let mut exchanged: Option<Self> = None;
        for (head, from) in removed {
            let (Some(from), Some(&Some(to))) = (from, added.get(head)) else { continue };
            let [source, target] = [unit_at(old, from), unit_at(new, to)];
            let hunk = &hunks[hunks.partition_point(|hunk| hunk.old.end <= from)];
            let other = &hunks[hunks.partition_point(|hunk| hunk.new.end <= to)];
            let is_plain_move = hunk.new.is_empty()
                && other.old.is_empty()
                && source.end <= hunk.old.end
                && target.end <= other.new.end;
            if hunk != other && !is_plain_move && is_much_alike(&old[source.clone()], &new[target.clone()]) {
                let found = exchanged
                    .get_or_insert_with(|| Self { old: vec![false; old.len()], new: vec![false; new.len()] });
                found.old[source].fill(true);
                found.new[target].fill(true);
            }
        }
        exchanged
    }

    /// `hunks`, grown so that they remove and add those units whole.
    pub fn widen(&self, hunks: &[Edit]) -> Vec<Edit> {
        let mut chain = Vec::new();
        for kept in untouched(hunks, self.old.len()) {
            let pairs = (kept.old..kept.old_end()).zip(kept.new..);
            let staying = pairs.filter(|&(from, to)| !self.old[from] && !self.new[to]);
            chain.extend(staying.map(|(old, new)| Match { old, new, len: 1 }));
        }
        gaps(&chain, self.old.len(), self.new.len())
    }

    pub fn is_in(&self, hunk: &Edit) -> bool {
        self.old[hunk.old.clone()].contains(&true) || self.new[hunk.new.clone()].contains(&true)
    }
}

pub fn is_head(lines: &[&[u8]], line: usize) -> bool {
    let next = lines[line + 1..].first().filter(|next| !is_blank(next));
    !is_blank(lines[line])
        && !is_closer(lines[line])
        && next.is_some_and(|next| depth_of(next) > depth_of(lines[line]))
}

/// A head, its body and its closing line. An empty item ends a passage.
fn unit_at(lines: &[&[u8]], head: usize) -> Range<usize> {
    let depth = depth_of(lines[head]);
    let mut end = head + 1;
    for (number, line) in lines.iter().enumerate().skip(end).take(MOST_LINES) {
        if is_blank(line) && !line.is_empty() {
            continue;
        }
        let is_inside = !line.is_empty() && depth_of(line) > depth;
        if is_inside || (is_closer(line) && depth_of(line) == depth) {
            end = number + 1;
        }
        if !is_inside {
            break;
        }
    }
    head..end
}

/// Two conditions that have changed places leave their bodies behind.
fn is_much_alike(old: &[&[u8]], new: &[&[u8]]) -> bool {
    let body = &old[1..];
    2 * body.iter().filter(|line| new.contains(line)).count() > body.len()
}
