//! What it takes to run a save backwards, so that a text that returns is known byte for byte.
//!
//! A diff cannot tell which of two closing braces or blank lines came back. The save that took
//! them out can.

use std::ops::Range;

use super::edit::Edit;
use super::lines::split_lines;
use super::text::Text;

/// How a change alters the sum of the hashes of a text's lines. Changes add up, and one change has
/// the same fingerprint wherever in the file it is made. It is stored, so the hash must not change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fingerprint(pub u64);

impl Fingerprint {
    /// Of the change that `hunks` of whole lines make from `old` to `new`.
    pub fn of(hunks: &[Edit], old: &[u8], new: &[u8]) -> Self {
        let sum = |lines: &[u8]| split_lines(lines).map(hash).fold(0, u64::wrapping_add);
        let change = |hunk: &Edit| sum(&new[hunk.new.clone()]).wrapping_sub(sum(&old[hunk.old.clone()]));
        Self(hunks.iter().map(change).fold(0, u64::wrapping_add))
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }

    pub fn changes_nothing(self) -> bool {
        self.0 == 0
    }
}

/// FNV-1a, folded once so that sums of hashes do not cancel out by their last bytes.
fn hash(line: &[u8]) -> u64 {
    const OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x0100_0000_01b3;
    let hash = line.iter().fold(OFFSET, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME));
    hash ^ (hash >> 29)
}

/// Goes with the blocks of lines that a save removed.
#[derive(Clone, Debug)]
pub struct Reversal {
    /// For each block, what stands in its place after the save.
    pub places: Vec<Range<usize>>,
    /// Of the save.
    pub fingerprint: Fingerprint,
}

/// Where removed lines go if others have since been added in the very same place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    Above,
    Below,
}

/// `text` with the blocks in their places. `None` if those do not fit it, as in a damaged log.
pub fn put_back(text: &Text, places: &[Range<usize>], blocks: &[Text]) -> Option<Text> {
    let bounds = places.iter().flat_map(|place| [place.start, place.end]).chain([text.len()]);
    if !bounds.is_sorted() {
        return None;
    }
    Some(text.spliced(places.iter().cloned().zip(blocks)))
}

impl Reversal {
    /// Where `places` of the text before this save are after it. `None` if it changed one of them.
    pub fn carry(&self, blocks: &[Text], places: &[Range<usize>], tie: Tie) -> Option<Vec<Range<usize>>> {
        let hunks = self.hunks(blocks)?;
        let carry = |place: &Range<usize>| {
            let is_above = |hunk: &Edit| {
                let is_tied =
                    place.is_empty() && hunk.old.start <= place.start && place.start <= hunk.old.end;
                if is_tied { tie == Tie::Below } else { hunk.old.end <= place.start }
            };
            let (above, below) = hunks.split_at(hunks.partition_point(is_above));
            let next = below.first();
            if !place.is_empty() && next.is_some_and(|hunk| hunk.old.start < place.end) {
                return None;
            }
            let start = next.map_or(place.start, |hunk| hunk.old.start.min(place.start));
            let start = above.last().map_or(start, |hunk| hunk.new.end + start.saturating_sub(hunk.old.end));
            Some(start..start + place.len())
        };
        places.iter().map(carry).collect()
    }

    fn hunks(&self, blocks: &[Text]) -> Option<Vec<Edit>> {
        let mut hunks = Vec::new();
        let mut last = Edit { old: 0..0, new: 0..0 };
        for (place, block) in self.places.iter().zip(blocks) {
            let start = last.old.end + place.start.checked_sub(last.new.end)?;
            last = Edit { old: start..start + block.len(), new: place.clone() };
            hunks.push(last.clone());
        }
        Some(hunks)
    }
}
