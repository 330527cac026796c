//! Brings together the insertions that two sides made in one place, where their diffs placed them apart.

use super::edit::Edit;
use super::lines::{indent, is_blank, share_a_line, split_lines};
use super::script::adds_lines;
use super::side::Side;

/// Among repeated lines an insertion fits in several places. Moves it to where the other side
/// inserted some of the same lines, so that those are recognised as one change, or to lines that it
/// would else cut off from their block.
pub fn slide_towards(base: &[u8], side: &mut Side, other: &Side) {
    let text = side.text.bytes();
    let other_text = other.text.bytes();
    for index in 0..side.edits.len() {
        let edit = side.edits[index].clone();
        let next = other.edits.partition_point(|rival| rival.old.start < edit.old.start);
        let is_there_already = other.edits.get(next).is_some_and(|rival| rival.old.start == edit.old.start);
        if is_there_already || !adds_lines(&edit, base, text) {
            continue;
        }
        // It must stay apart from this side's other edits.
        let floor = side.edits[..index].last().map_or(0, |previous| previous.old.end + 1);
        let ceiling = side.edits.get(index + 1).map_or(base.len() + 1, |next| next.old.start);
        let nearest_rivals = other.edits.iter().skip(next.saturating_sub(1)).take(2);
        for rival in nearest_rivals {
            if (floor..ceiling).contains(&rival.old.start)
                && adds_lines(rival, base, other_text)
                && let Some(slid) = slid_to(rival.old.start, &edit, base, text)
            {
                let lines = &text[slid.new.clone()];
                let rivals_lines = &other_text[rival.new.clone()];
                let above_rival = base.get(edit.old.start..rival.old.start);
                if share_a_line(lines, rivals_lines)
                    || above_rival.is_some_and(|between| cuts_off(lines, between, rivals_lines))
                {
                    side.edits[index] = slid;
                    break;
                }
            }
        }
    }
}

/// Whether `upper` ends the block that `lower` was meant to extend, so that they must change places.
pub fn cuts_off(upper: &[u8], between: &[u8], lower: &[u8]) -> bool {
    let depths = |text| split_lines(text).filter(|line| !is_blank(line)).map(indent);
    is_blank(between) && depths(lower).next().is_some_and(|inner| depths(upper).any(|outer| outer < inner))
}

/// An insertion at `to` that gives the same text as `insertion`, if there is one.
fn slid_to(to: usize, insertion: &Edit, base: &[u8], text: &[u8]) -> Option<Edit> {
    let from = insertion.old.start;
    let new = insertion.new.start + to - from..insertion.new.end + to - from;
    let fits = if to > from {
        base[from..to] == text[insertion.new.start..new.start]
    } else {
        base[to..from] == text[new.end..insertion.new.end]
    };
    if fits { Some(Edit { old: to..to, new }) } else { None }
}
