//! A check of a mended text that shares no reasoning with the mender: it only counts words.
//!
//! A mender sees one stretch at a time. It misses that both sides moved a line, each to another
//! place, or that one moved a line which the other deleted. The text is kept in both cases, but
//! its authors have to hear of it. And whatever a mender does, it must not cost anybody a word.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use super::collision::{Collision, Standing, Versions};
use super::comment;
use super::edit::trim;
use super::exchange::{Exchange, Repair, Stretch};
use super::lines::{Pieces, ends_line, line_around, words};
use super::side::Whose;
use super::text::Text;

/// Where one word occurs.
#[derive(Default)]
struct Tally {
    base: usize,
    last_in_base: usize,
    theirs: usize,
    mine: usize,
    /// Its offsets in the mended text.
    mended: Vec<usize>,
}

impl Tally {
    /// Only a word that the file had once can be followed to wherever a side put it.
    fn is_telling(&self) -> bool {
        self.base == 1 && self.theirs <= 1 && self.mine <= 1
    }

    fn is_lost(&self) -> bool {
        let was_deleted = self.theirs < self.base || self.mine < self.base;
        self.mended.is_empty() && self.theirs + self.mine > 0 && !was_deleted
    }

    fn is_more_than_agreed(&self) -> bool {
        self.mended.len() > self.theirs.min(self.mine)
    }
}

/// Where a repair drops the last of a word that nobody deleted, adds its line again, as a collision.
pub fn put_back_lost(repairs: &mut [Repair], exchange: &Exchange) {
    let dropped: Vec<Vec<&[u8]>> =
        repairs.iter().map(|repair| dropped_words(repair, exchange.merged)).collect();
    if dropped.iter().all(Vec::is_empty) {
        return;
    }
    let mended = exchange.merged.spliced(repairs.iter().map(|repair| (repair.merged.clone(), &repair.text)));
    let mut lost = tally(dropped.iter().flatten().copied(), exchange, mended.bytes());
    lost.retain(|_, tally| tally.is_lost());
    for (repair, dropped) in repairs.iter_mut().zip(dropped) {
        for word in dropped {
            if lost.contains_key(word)
                && let Some((whose, line)) = line_with(word, exchange)
            {
                for (_, word) in words(line.bytes()) {
                    lost.remove(word);
                }
                add_line(repair, whose, line);
            }
        }
    }
}

/// The words in force that yrs had in the place of a repair, and that the repair neither has nor sets aside.
fn dropped_words<'a>(repair: &Repair, merged: &'a Text) -> Vec<&'a [u8]> {
    let old = &merged.bytes()[repair.merged.clone()];
    if old == repair.text.bytes() {
        return Vec::new();
    }
    let set_aside = repair.collisions.iter().filter(|collision| collision.is_set_aside());
    let texts = set_aside.map(|collision| &collision.versions.later).chain([&repair.text]);
    let kept: HashSet<&[u8]> = texts.flat_map(|text| words(text.bytes())).map(|(_, word)| word).collect();
    words_in_force(old).map(|(_, word)| word).filter(|word| !kept.contains(word)).collect()
}

fn words_in_force(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let comments = comment::find(text);
    words(text).filter(move |(at, _)| {
        let next = comments.partition_point(|comment| comment.range.end <= *at);
        comments.get(next).is_none_or(|comment| *at < comment.range.start)
    })
}

fn line_with(word: &[u8], exchange: &Exchange) -> Option<(Whose, Text)> {
    [(Whose::Theirs, exchange.theirs), (Whose::Mine, exchange.mine)].into_iter().find_map(|(whose, text)| {
        let (at, _) = words(text.bytes()).find(|(_, found)| *found == word)?;
        Some((whose, text.slice(line_around(text.bytes(), at))))
    })
}

fn add_line(repair: &mut Repair, whose: Whose, mut line: Text) {
    if !ends_line(repair.text.bytes()) {
        repair.text.push_unwritten(b"\n");
    }
    if !ends_line(line.bytes()) {
        line.push_unwritten(b"\n");
    }
    let start = repair.text.len();
    repair.text.append(&line);
    let versions = Versions::of_one_side(whose, line);
    repair.collisions.push(Collision::overlap(start..repair.text.len(), Standing::Edited, versions));
}

/// Adds the lines of `mended` that hold a word twice, or one that a side deleted, unless one of the
/// ordered `collisions` already tells of that word.
pub fn report_surplus(collisions: &mut Vec<Collision>, exchange: &Exchange, text: &Text) {
    let mended = text.bytes();
    // Where yrs alone merged edits that lie apart, every word is where its side put it.
    if mended == exchange.merged.bytes() && !exchange.stretches.iter().any(Stretch::is_contested) {
        return;
    }
    let is_reported = |at: &usize| {
        let next = collisions.partition_point(|collision| collision.range.end <= *at);
        collisions.get(next).is_some_and(|collision| collision.range.contains(at))
    };
    let in_base = LazyCell::new(|| exchange.base.index());
    // Such as a number that one side has put into a line that was there already.
    let is_typed_anew = |tally: &Tally, at: usize| {
        let source = in_base.hull_of(&text.slice(line_around(mended, at).start..at));
        let own = line_around(exchange.base.bytes(), tally.last_in_base);
        source.is_some_and(|source| source.end <= own.start || own.end <= source.start)
    };
    let mut surplus = Vec::new();
    let suspects = words(changed_by_both(exchange).unwrap_or_default()).map(|(_, word)| word);
    for tally in tally(suspects, exchange, mended).into_values() {
        if tally.is_telling()
            && tally.is_more_than_agreed()
            && !tally.mended.iter().any(|at| is_reported(at) || is_typed_anew(&tally, *at))
        {
            surplus.extend(tally.mended.last().map(|&at| (at, tally.mended.len() > 1, tally.mine > 0)));
        }
    }
    surplus.sort_unstable();

    let mut found: Vec<Collision> = Vec::new();
    for (at, doubled, is_in_mine) in surplus {
        if found.last().is_some_and(|last| last.range.contains(&at)) {
            continue;
        }
        let line = line_around(mended, at);
        let standing = if doubled { Standing::Both } else { Standing::Edited };
        let start = found.pop_if(|last| last.range.end == line.start && last.standing == standing);
        let lines = start.map_or(line.start, |last| last.range.start)..line.end;
        let whose = if is_in_mine { Whose::Mine } else { Whose::Theirs };
        found.push(Collision::overlap(
            lines.clone(),
            standing,
            Versions::of_one_side(whose, text.slice(lines)),
        ));
    }
    collisions.extend(found);
    collisions.sort_by_key(|collision| collision.range.start);
}

/// Counts some words in the whole texts.
fn tally<'a>(
    suspects: impl Iterator<Item = &'a [u8]>,
    exchange: &Exchange,
    mended: &[u8],
) -> HashMap<&'a [u8], Tally> {
    let mut tallies: HashMap<&[u8], Tally> = suspects.map(|word| (word, Tally::default())).collect();
    if tallies.is_empty() {
        return tallies;
    }
    let mut count = |text: &[u8], note: fn(&mut Tally, usize)| {
        for (at, word) in words_in_force(text) {
            if let Some(tally) = tallies.get_mut(word) {
                note(tally, at);
            }
        }
    };
    count(exchange.base.bytes(), |tally, at| {
        tally.base += 1;
        tally.last_in_base = at;
    });
    count(exchange.theirs.bytes(), |tally, _| tally.theirs += 1);
    count(exchange.mine.bytes(), |tally, _| tally.mine += 1);
    count(mended, |tally, at| tally.mended.push(at));
    tallies
}

/// The lines of the base that lie, for each side, between its first change and its last.
fn changed_by_both<'a>(exchange: &Exchange<'a>) -> Option<&'a [u8]> {
    let lines = Pieces::lines(exchange.base.bytes());
    let changed = |side: &Text| Some(lines.span(trim(&lines.items, &Pieces::lines(side.bytes()).items)?.old));
    let theirs = changed(exchange.theirs)?;
    let mine = changed(exchange.mine)?;
    exchange.base.bytes().get(theirs.start.max(mine.start)..theirs.end.min(mine.end))
}
