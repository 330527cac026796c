//! Merges two versions of some lines, given the version from which both started.

use super::collision::{Collision, Standing, Versions, Woven};
use super::diff::Differ;
use super::join;
use super::layout::is_same_but_for_layout;
use super::lines::{BOM, Pieces, ends_line, line_end, split_lines, without_line_end};
use super::margins::Margins;
use super::members::repeated_declarations;
use super::partners::Place;
use super::side::{Side, Whose};
use super::tables::has_lost_cells;
use super::text::Text;
use super::weave::{OnCollision, weave};

pub fn weave_texts(differ: &Differ, base: &Text, theirs: &Text, mine: &Text) -> (Text, Vec<Collision>) {
    let woven = with_whole_lines([base, theirs, mine], |[base, theirs, mine]| {
        let woven = fit_and_weave(differ, base, theirs, mine);
        let repeats = repeated_declarations(base, theirs, mine, &woven.text);
        let woven = woven.spliced(repeats.into_iter().map(|line| (line, Text::default())).collect());
        let sides = [theirs.bytes(), mine.bytes()];
        if woven.collisions.is_empty() && has_lost_cells(base.bytes(), sides, woven.text.bytes()) {
            return both_whole(base, theirs, mine);
        }
        with_new_line_ends(woven, base.bytes(), sides)
    });
    (woven.text, woven.collisions)
}

fn both_whole(base: &Text, theirs: &Text, mine: &Text) -> Woven {
    Woven::both_versions(Versions { base: base.clone(), earlier: theirs.clone(), later: mine.clone() })
}

/// Where one side has converted all line ends, the other's new lines get them too.
fn with_new_line_ends(woven: Woven, base: &[u8], sides: [&[u8]; 2]) -> Woven {
    let Some(old) = sole_line_end(base) else { return woven };
    let Some(new) = sides.into_iter().filter_map(sole_line_end).find(|&end| end != old) else { return woven };
    let lines = Pieces::lines(woven.text.bytes());
    let ends =
        (0..lines.len()).filter(|&n| line_end(lines.items[n]) == Some(old)).map(|n| lines.range(n).end);
    let splices = ends.map(|end| (end - old.len()..end, Text::unwritten(new))).collect();
    woven.spliced(splices)
}

fn sole_line_end(text: &[u8]) -> Option<&'static [u8]> {
    line_end(text).filter(|&first| split_lines(text).filter_map(line_end).all(|end| end == first))
}

/// `base` with the changes of both sides. `None` if they overlap.
pub fn merge_texts(base: &[u8], earlier: &[u8], later: &[u8]) -> Option<Vec<u8>> {
    let [base, earlier, later] = [base, earlier, later].map(Text::unwritten);
    let (woven, collisions) = weave_texts(&Differ::new(), &base, &earlier, &later);
    if collisions.is_empty() { Some(woven.bytes().to_vec()) } else { None }
}

/// Two files that were both created under one name.
pub fn join_files(differ: &Differ, theirs: &Text, mine: &Text) -> Woven {
    let start = |text: &Text| if text.bytes().starts_with(BOM) { BOM.len() } else { 0 };
    let mut woven = Woven::plain(theirs.slice(0..start(theirs)));
    let [theirs, mine] = [theirs, mine].map(|text| text.slice(start(text)..text.len()));
    woven.append(with_whole_lines([&Text::default(), &theirs, &mine], |[_, theirs, mine]| {
        join::lines(differ.budget(), theirs, mine, Place::File)
    }));
    woven
}

/// A last line may lack its line end. That must not make a difference to anything but itself.
fn with_whole_lines(texts: [&Text; 3], merge: impl FnOnce([&Text; 3]) -> Woven) -> Woven {
    let [base, theirs, mine] = texts.map(Text::bytes);
    let they_changed_the_end = ends_line(theirs) != ends_line(base) && !theirs.is_empty();
    let keeps_line_end = ends_line(if they_changed_the_end { theirs } else { mine });
    let usual_end = [base, theirs, mine].into_iter().find_map(line_end).unwrap_or(b"\n");
    let woven = merge(texts.map(|text| with_line_end(text, usual_end)).each_ref());
    if keeps_line_end {
        return woven;
    }
    let last_end = without_line_end(woven.text.bytes()).len()..woven.text.len();
    woven.spliced(vec![(last_end, Text::default())])
}

fn with_line_end(text: &Text, usual_end: &[u8]) -> Text {
    let mut closed = text.clone();
    if !ends_line(text.bytes()) {
        closed.push_unwritten(line_end(text.bytes()).unwrap_or(usual_end));
    }
    closed
}

fn fit_and_weave(differ: &Differ, base: &Text, theirs: &Text, mine: &Text) -> Woven {
    let their_side = Side::new(differ, base, theirs);
    let my_side = Side::new(differ, base, mine);
    let their_margins = Margins::of(base, &their_side);
    let my_margins = Margins::of(base, &my_side);
    // Indentation is of one piece, so a formatter's cannot give way line by line.
    let disagree_on_block = their_margins.disagree_on_block(&my_margins);
    if disagree_on_block || their_margins.clash_with(&my_margins) {
        let is_layout = |(side, margins): (&Text, &Margins)| {
            !margins.cross_blocks() && is_same_but_for_layout(base.bytes(), side.bytes())
        };
        match [(theirs, &their_margins), (mine, &my_margins)].map(is_layout) {
            [true, false] => return Woven::plain(mine.clone()),
            [false, true] => return Woven::plain(theirs.clone()),
            _ if disagree_on_block => return both_whole(base, theirs, mine),
            _ => {}
        }
    }

    let their_fit = my_margins.fit(base, &their_side, &their_margins);
    let my_fit = their_margins.fit(base, &my_side, &my_margins);
    let (text, collisions) = if their_fit.splices.is_empty() && my_fit.splices.is_empty() {
        weave(differ, base, their_side, my_side, OnCollision::KeepBoth)
    } else {
        let theirs = theirs.spliced(their_fit.splices);
        let mine = mine.spliced(my_fit.splices);
        weave(
            differ,
            base,
            Side::new(differ, base, &theirs),
            Side::new(differ, base, &mine),
            OnCollision::KeepBoth,
        )
    };
    let mut woven = Woven { text, collisions };
    for (whose, in_doubt) in [(Whose::Theirs, their_fit.in_doubt), (Whose::Mine, my_fit.in_doubt)] {
        woven.report(
            in_doubt
                .into_iter()
                .map(|lines| (lines.clone(), Standing::Both, Versions::of_one_side(whose, lines))),
        );
    }
    woven
}
