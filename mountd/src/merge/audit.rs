//! A check of a mended text that shares no reasoning with the mender: it only counts words.
//!
//! A mender sees one stretch at a time. It misses that both sides moved a line, each to another
//! place, or that one moved a line which the other deleted. The text is kept in both cases, but
//! its authors have to hear of it.

use foldhash::HashMap;

use super::edit::trim;
use super::exchange::{Collision, Exchange, Stretch};
use super::lines::{Pieces, line_start, next_line_start, words};
use super::text::Text;

/// Where one word occurs.
#[derive(Default)]
struct Tally {
    base: usize,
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

    fn is_more_than_agreed(&self) -> bool {
        self.mended.len() > self.theirs.min(self.mine)
    }
}

/// Adds the lines of `mended` that hold a word twice, or one that a side deleted, unless one of the
/// ordered `collisions` already tells of that word.
pub fn complete(collisions: &mut Vec<Collision>, exchange: &Exchange, mended: &[u8]) {
    // Where yrs alone merged edits that lie apart, every word is where its side put it.
    if mended == exchange.merged.bytes() && !exchange.stretches.iter().any(Stretch::is_contested) {
        return;
    }
    let is_reported = |at: &usize| {
        let next = collisions.partition_point(|collision| collision.range.end <= *at);
        collisions.get(next).is_some_and(|collision| collision.range.contains(at))
    };
    let mut surplus = Vec::new();
    for tally in tally(exchange, mended).into_values() {
        if tally.is_telling() && tally.is_more_than_agreed() && !tally.mended.iter().any(is_reported) {
            surplus.extend(tally.mended.last().map(|&at| (at, tally.mended.len() > 1)));
        }
    }
    surplus.sort_unstable();

    let mut found: Vec<Collision> = Vec::new();
    for (at, doubled) in surplus {
        if found.last().is_some_and(|last| last.range.contains(&at)) {
            continue;
        }
        let line = line_start(mended, at)..next_line_start(mended, at);
        match found.last_mut() {
            Some(last) if last.range.end == line.start && last.doubled == doubled => {
                last.range.end = line.end
            }
            _ => found.push(Collision { range: line, doubled }),
        }
    }
    collisions.extend(found);
    collisions.sort_by_key(|collision| collision.range.start);
}

/// Counts, in the whole texts, the words of the lines that both sides may have changed.
fn tally<'a>(exchange: &Exchange<'a>, mended: &[u8]) -> HashMap<&'a [u8], Tally> {
    let lines = changed_by_both(exchange).unwrap_or_default();
    let mut tallies: HashMap<&[u8], Tally> = words(lines).map(|(_, word)| (word, Tally::default())).collect();
    if tallies.is_empty() {
        return tallies;
    }
    let mut count = |text: &[u8], note: fn(&mut Tally, usize)| {
        for (at, word) in words(text) {
            if let Some(tally) = tallies.get_mut(word) {
                note(tally, at);
            }
        }
    };
    count(exchange.base.bytes(), |tally, _| tally.base += 1);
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
