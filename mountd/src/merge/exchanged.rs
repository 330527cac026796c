//! Finds look-alike units that have changed places.
//!
//! A diff leaves their bodies where they are and takes only their heads for edited. A teammate's edit of one
//! body would then stay behind, in the other unit.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::edit::{Edit, Match, gaps, pairs_outside};
use super::kinds::is_closer;
use super::lineage::depth_of;
use super::lines::{is_blank, unique_places};

/// A longer unit has no look-alike. This also keeps the search linear in nested units.
const MOST_LINES: usize = 200;

/// The lines of the units that have moved, and into whose place other lines have come.
pub struct Exchanged {
    old: Vec<bool>,
    new: Vec<bool>,
}

impl Exchanged {
    /// `None` if no unit has taken the place of another.
    pub fn find(old: &[&[u8]], new: &[&[u8]], hunks: &[Edit]) -> Option<Self> {
        let removed = heads_among(old, hunks.iter().flat_map(|hunk| hunk.old.clone()));
        let added = heads_among(new, hunks.iter().flat_map(|hunk| hunk.new.clone()));
        let mut moves = Vec::new();
        for (head, from) in removed {
            let (Some(from), Some(&Some(to))) = (from, added.get(head)) else { continue };
            let unit = Edit { old: unit_at(old, from), new: unit_at(new, to) };
            let left = hunks.partition_point(|hunk| hunk.old.end <= from);
            let entered = hunks.partition_point(|hunk| hunk.new.end <= to);
            if left != entered && is_much_alike(&old[unit.old.clone()], &new[unit.new.clone()]) {
                moves.push((unit, left, entered));
            }
        }
        // A head that was reworded, and typed again in a new unit, has changed places with none.
        let all_left: HashSet<usize> = moves.iter().map(|&(_, left, _)| left).collect();
        let all_entered: HashSet<usize> = moves.iter().map(|&(.., entered)| entered).collect();
        moves.retain(|(_, left, entered)| all_entered.contains(left) || all_left.contains(entered));
        if moves.is_empty() {
            return None;
        }
        let mut exchanged = Self { old: vec![false; old.len()], new: vec![false; new.len()] };
        for (unit, ..) in moves {
            exchanged.old[unit.old].fill(true);
            exchanged.new[unit.new].fill(true);
        }
        Some(exchanged)
    }

    /// `hunks`, grown so that they remove and add those units whole.
    pub fn widen(&self, hunks: &[Edit]) -> Vec<Edit> {
        let staying =
            pairs_outside(hunks, self.old.len()).filter(|&(from, to)| !self.old[from] && !self.new[to]);
        let chain: Vec<Match> = staying.map(|(old, new)| Match { old, new, len: 1 }).collect();
        gaps(&chain, self.old.len(), self.new.len())
    }

    pub fn is_in(&self, hunk: &Edit) -> bool {
        self.old[hunk.old.clone()].contains(&true) || self.new[hunk.new.clone()].contains(&true)
    }
}

fn heads_among<'a>(
    lines: &[&'a [u8]],
    numbers: impl Iterator<Item = usize>,
) -> HashMap<&'a [u8], Option<usize>> {
    unique_places(numbers.filter(|&line| is_head(lines, line)).map(|line| (lines[line], line)))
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
