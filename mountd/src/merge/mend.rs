//! Reviews the result of an exchange where both sides touched the same stretch.
//!
//! yrs keeps every character of both, which is right wherever the edits lie apart. Where they
//! meet it may repeat a line, fuse two words or leave a fragment of a deleted line.

use std::ops::Range;

use super::diff::Differ;
use super::lines::{Pieces, starts_line};
use super::moves;
use super::text::{Match, Text};
use super::weave::{Collision, share_a_line, weave_texts};

/// An insertion is looked for on the other side within this many bytes of untouched lines.
const NEARBY: usize = 400;

/// The four texts of a stale save.
#[derive(Clone, Copy)]
pub struct Exchange<'a> {
    pub base: &'a Text,
    /// The shared document before the exchange.
    pub theirs: &'a Text,
    pub mine: &'a Text,
    /// The shared document after it.
    pub merged: &'a Text,
}

/// The same place in each of the four texts, between lines that nobody touched.
#[derive(Clone)]
struct Stretch {
    base: Range<usize>,
    theirs: Range<usize>,
    mine: Range<usize>,
    merged: Range<usize>,
}

impl Exchange<'_> {
    /// The merged text with its repairs, and where in it the two sides collided.
    pub fn mend(self, differ: &Differ) -> (Text, Vec<Collision>) {
        let stretches = self.stretches();
        if !stretches.iter().any(|stretch| self.touched(stretch) == (true, true)) {
            return self.repair(differ, &stretches);
        }
        let (theirs, mine) = moves::follow(differ, self.base, self.theirs, self.mine)
            .unwrap_or_else(|| (self.theirs.clone(), self.mine.clone()));
        let (mine, theirs) = moves::follow(differ, self.base, &mine, &theirs).unwrap_or((mine, theirs));
        let followed = Exchange { theirs: &theirs, mine: &mine, ..self };
        followed.repair(differ, &followed.stretches())
    }

    fn repair(self, differ: &Differ, stretches: &[Stretch]) -> (Text, Vec<Collision>) {
        let (mut mended, mut collisions, mut done) = (Text::default(), Vec::new(), 0);
        for stretch in stretches {
            mended.copy(self.merged, done..stretch.merged.start);
            let (theirs, mine) =
                (self.theirs.slice(stretch.theirs.clone()), self.mine.slice(stretch.mine.clone()));
            let wanted = match self.touched(stretch) {
                (_, false) => theirs,
                (false, true) => mine,
                (true, true) => {
                    let (woven, found) =
                        weave_texts(differ, &self.base.slice(stretch.base.clone()), &theirs, &mine);
                    let shift = |range: Range<usize>| range.start + mended.len()..range.end + mended.len();
                    collisions.extend(found.into_iter().map(|c| Collision { range: shift(c.range), ..c }));
                    woven
                }
            };
            if *wanted.bytes() == self.merged.bytes()[stretch.merged.clone()] {
                mended.copy(self.merged, stretch.merged.clone());
            } else {
                mended.append(&wanted);
            }
            done = stretch.merged.end;
        }
        mended.copy(self.merged, done..self.merged.len());
        (mended, collisions)
    }

    /// Whether they, and whether I, changed the text of a stretch.
    fn touched(self, stretch: &Stretch) -> (bool, bool) {
        let base = &self.base.bytes()[stretch.base.clone()];
        (
            self.theirs.bytes()[stretch.theirs.clone()] != *base,
            self.mine.bytes()[stretch.mine.clone()] != *base,
        )
    }

    fn stretches(self) -> Vec<Stretch> {
        let others = [self.theirs, self.mine, self.merged];
        let chains = others.map(|text| self.base.align(text));
        let lines = Pieces::lines(self.base.bytes());
        let intact = (0..lines.len()).filter_map(|n| {
            let line = lines.span(n..n + 1);
            let place = |side: usize| whole_line_in(others[side], &chains[side], &line);
            Some(([line.start, place(0)?, place(1)?, place(2)?], line.len()))
        });
        let ends = [self.base.len(), self.theirs.len(), self.mine.len(), self.merged.len()];
        let (mut stretches, mut from) = (Vec::<Stretch>::new(), [0; 4]);
        for (to, len) in intact.chain([(ends, 0)]) {
            if to != from {
                let [base, theirs, mine, merged] = [0, 1, 2, 3].map(|n| from[n]..to[n]);
                let next = Stretch { base, theirs, mine, merged };
                match stretches.last_mut() {
                    Some(last) if self.may_repeat(last, &next) => {
                        (last.base.end, last.theirs.end) = (next.base.end, next.theirs.end);
                        (last.mine.end, last.merged.end) = (next.mine.end, next.merged.end);
                    }
                    _ => stretches.push(next),
                }
            }
            from = to.map(|offset| offset + len);
        }
        stretches
    }

    /// Whether two neighbouring stretches may hold one change that the two sides placed differently.
    fn may_repeat(self, first: &Stretch, second: &Stretch) -> bool {
        let crosswise = |a: &Stretch, b: &Stretch| {
            share_a_line(&self.theirs.bytes()[a.theirs.clone()], &self.mine.bytes()[b.mine.clone()])
        };
        second.base.start - first.base.start <= NEARBY
            && (crosswise(first, second) || crosswise(second, first))
    }
}

/// Where a line of the base stands in `text`, if it is unchanged there and still a whole line.
fn whole_line_in(text: &Text, chain: &[Match], line: &Range<usize>) -> Option<usize> {
    let found = chain.get(chain.partition_point(|found| found.old + found.len < line.end))?;
    let start = found.new + line.start.checked_sub(found.old)?;
    (starts_line(text.bytes(), start) && starts_line(text.bytes(), start + line.len())).then_some(start)
}
