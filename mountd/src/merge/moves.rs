//! Lets an edit follow lines that the other side moved.

use super::diff::{Differ, Edit, unique_places};
use super::lines::{Pieces, has_word, starts_line};
use super::text::{Match, Text};

/// Where `mover` moved lines that `editor` changed, hands the change over: returns both texts
/// anew, with the change made in the moved lines and taken back in their old place.
pub fn follow(differ: &Differ, base: &Text, mover: &Text, editor: &Text) -> Option<(Text, Text)> {
    let [old, moved, edited] = [base, mover, editor].map(|text| Pieces::lines(text.bytes()));
    let mut blocks = moved_blocks(&old.items, &moved.items, &differ.lines(&old.items, &moved.items));
    if blocks.is_empty() {
        return None;
    }
    let hunks = differ.lines(&old.items, &edited.items);
    // What the editor put in the place of lines that it moved as well is no edit of them.
    for also in moved_blocks(&old.items, &edited.items, &hunks) {
        blocks.retain(|block| {
            also.old >= block.old + block.len || also.old + also.len <= block.old || also.len < block.len
        });
    }
    let (mut made, mut taken_back) = (Vec::new(), Vec::new());
    for hunk in hunks {
        let Some(block) = blocks.iter().find(|block| lies_in(&hunk, block, &old, &edited)) else { continue };
        let at = hunk.in_bytes(&old, &edited);
        if starts_line(editor.bytes(), at.new.end) && starts_line(base.bytes(), at.old.end) {
            let start = block.new + hunk.old.start - block.old;
            made.push((moved.span(start..start + hunk.old.len()), editor.slice(at.new.clone())));
            taken_back.push((at.new, base.slice(at.old)));
        }
    }
    made.sort_by_key(|(range, _)| (range.start, range.end));
    (!made.is_empty()).then(|| (mover.spliced(made), editor.spliced(taken_back)))
}

fn lies_in(hunk: &Edit, block: &Match, old: &Pieces, edited: &Pieces) -> bool {
    let (start, end) = (block.old, block.old + block.len);
    if hunk.old.is_empty() {
        // Indented lines that are added at the end of a block extend its body.
        let first = edited.items[hunk.new.start];
        let extends =
            hunk.old.start == end && super::lines::indent(first) > super::lines::indent(old.items[start]);
        return (start < hunk.old.start && hunk.old.start < end) || extends;
    }
    // Removing all that the other side moved is no edit of it, and in doubt text is kept.
    let removes_all = hunk.new.is_empty() && hunk.old == (start..end);
    start <= hunk.old.start && hunk.old.end <= end && !removes_all
}

/// Runs of lines that were removed in one place and added in another, found from lines that
/// were removed once and added once.
fn moved_blocks(old: &[&[u8]], new: &[&[u8]], hunks: &[Edit]) -> Vec<Match> {
    let (mut removed, mut added) = (vec![false; old.len()], vec![false; new.len()]);
    for hunk in hunks {
        removed[hunk.old.clone()].fill(true);
        added[hunk.new.clone()].fill(true);
    }
    let sources = unique_places(hunks.iter().flat_map(|hunk| hunk.old.clone()).map(|n| (old[n], n)));
    let targets = unique_places(hunks.iter().flat_map(|hunk| hunk.new.clone()).map(|n| (new[n], n)));
    let mut blocks = Vec::new();
    for line in old.iter().filter(|line| has_word(line)) {
        let (Some(&Some(from)), Some(&Some(to))) = (sources.get(line), targets.get(line)) else { continue };
        let same = |&(i, j): &(usize, usize)| removed[i] && added[j] && old[i] == new[j];
        let down = (from..old.len()).zip(to..new.len()).take_while(same).count();
        if down == 0 {
            continue;
        }
        let up = (0..from).rev().zip((0..to).rev()).take_while(same).count();
        removed[from - up..from + down].fill(false);
        added[to - up..to + down].fill(false);
        blocks.push(Match { old: from - up, new: to - up, len: up + down });
    }
    blocks
}
