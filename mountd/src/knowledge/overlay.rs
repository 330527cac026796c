//! Makes the edits of one text in a related one. Only the lines around the edits are compared, since
//! an agent's view may differ from the file everywhere else.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use crate::merge::{
    CharId, Differ, Edit, Match, OnCollision, Side, Text, Version, has_word, split_lines, weave,
};

/// How many line ends that both texts share lie between an edit and the edge of what is compared.
/// An insertion among equal lines needs some space to slide in.
const CONTEXT: usize = 8;

/// Makes edits of `base` in `view` too, except on lines that `view` has otherwise.
pub fn overlay(view: &Version, base: &Text, side: Side) -> Version {
    if side.edits.is_empty() {
        return view.clone();
    }
    let differ = Differ::new();
    let splices = windows(base, &view.text, &side.edits).into_iter().map(|(window, edits)| {
        let old = base.slice(window.old.clone());
        let seen = view.text.slice(window.new.clone());
        let edits = &side.edits[edits];
        let edited = old.spliced(
            edits.iter().map(|edit| (rebased(&edit.old, &window.old), side.text.slice(edit.new.clone()))),
        );
        let mine = Side { text: &edited, edits: restated(edits, &window.old) };
        let (woven, _) = weave(&differ, &old, Side::new(&differ, &old, &seen), mine, OnCollision::KeepTheirs);
        (window.new, woven)
    });
    let mut text = view.text.spliced(splices);
    if moves_text(&side, base) {
        text = without_second_copies(&text, [&view.text, side.text]);
    }
    Version { revision: view.revision, text: Arc::new(text) }
}

fn moves_text(side: &Side, base: &Text) -> bool {
    let mut inserted = Text::default();
    for edit in &side.edits {
        inserted.copy(side.text, edit.new.clone());
    }
    !inserted.find_in(base).is_empty()
}

/// A view that has a moved line in a third place would get it twice. A save with one of the two would then delete it.
fn without_second_copies(text: &Text, sources: [&Text; 2]) -> Text {
    let mut allowed = HashMap::default();
    for source in sources {
        let mut counts = HashMap::default();
        for (_, line) in written_lines(source) {
            let count: &mut usize = counts.entry(line).or_default();
            *count += 1;
            allowed.entry(line).and_modify(|most: &mut usize| *most = (*most).max(*count)).or_insert(1);
        }
    }
    let mut surplus = Vec::new();
    for (range, line) in written_lines(text) {
        match allowed.get_mut(&line) {
            Some(0) => surplus.push((range, Text::default())),
            Some(left) => *left -= 1,
            None => {}
        }
    }
    text.spliced(surplus)
}

/// Each line with words: its place, and its first id and bytes, which tell it from a look-alike.
fn written_lines(text: &Text) -> impl Iterator<Item = (Range<usize>, (CharId, &[u8]))> {
    let mut end = 0;
    split_lines(text.bytes()).filter_map(move |line| {
        let range = end..end + line.len();
        end = range.end;
        let id = text.runs(range.clone()).next()?.id;
        if id.is_written() && has_word(line) { Some((range, (id, line))) } else { None }
    })
}

fn rebased(range: &Range<usize>, window: &Range<usize>) -> Range<usize> {
    range.start - window.start..range.end - window.start
}

/// The edits as they apply to a window of their old text, if no others are made.
fn restated(edits: &[Edit], window: &Range<usize>) -> Vec<Edit> {
    let mut added = 0;
    let mut removed = 0;
    let restate = |edit: &Edit| {
        let old = rebased(&edit.old, window);
        let start = old.start + added - removed;
        added += edit.new.len();
        removed += old.len();
        Edit { old, new: start..start + edit.new.len() }
    };
    edits.iter().map(restate).collect()
}

/// The whole lines around the edits in `base`, the same place in `view`, and which edits lie there.
fn windows(base: &Text, view: &Text, edits: &[Edit]) -> Vec<(Edit, Range<usize>)> {
    let line_starts = |found: Match| {
        let ends = memchr::memchr_iter(b'\n', &base.bytes()[found.old..found.old + found.len]);
        ends.map(move |end| (found.old + end + 1, found.new + end + 1))
    };
    let cuts: Vec<(usize, usize)> = base.align(view).into_iter().flat_map(line_starts).collect();
    let mut windows: Vec<(Edit, Range<usize>)> = Vec::new();
    for (n, edit) in edits.iter().enumerate() {
        let above = cuts.partition_point(|&(old, _)| old < edit.old.start).checked_sub(CONTEXT);
        let below = cuts.partition_point(|&(old, _)| old <= edit.old.end) + CONTEXT;
        let start = above.map_or((0, 0), |above| cuts[above]);
        let end = cuts.get(below).copied().unwrap_or((base.len(), view.len()));
        match windows.last_mut() {
            Some((last, within)) if start.0 <= last.old.end => {
                last.old.end = end.0;
                last.new.end = end.1;
                within.end = n + 1;
            }
            _ => windows.push((Edit { old: start.0..end.0, new: start.1..end.1 }, n..n + 1)),
        }
    }
    windows
}
