//! The [`Mender`] that knows only lines, tokens, indentation and brackets.

use super::diff::Differ;
use super::exchange::{Exchange, Mender, Repair, Stretch};
use super::group::Whose;
use super::lines::share_a_line;
use super::moves::{self, Passage};
use super::weave::weave_texts;

/// A line that one side added is looked for on the other within this many bytes: about ten lines,
/// such as a list of imports. Further apart, two equal lines are more likely meant for two places.
const NEARBY: usize = 400;

/// Weaves anew what both sides changed: a stretch, or lines that one moved and the other edited.
pub struct Weaver;

impl Mender for Weaver {
    fn mend(&self, exchange: &Exchange) -> Vec<Repair> {
        let stretches = join_repeats(exchange);
        if !stretches.iter().any(Stretch::is_contested) {
            return Vec::new();
        }
        let differ = Differ::new();
        let mut passages: Vec<Passage> =
            stretches.iter().map(|stretch| Passage::new(exchange, stretch)).collect();
        moves::follow(&differ, &mut passages, Whose::Theirs);
        moves::follow(&differ, &mut passages, Whose::Mine);
        let contested = stretches.into_iter().zip(passages).filter(|(_, passage)| passage.is_contested);
        contested.map(|(stretch, passage)| repair(&differ, stretch, passage)).collect()
    }
}

fn repair(differ: &Differ, stretch: Stretch, Passage { base, theirs, mine, .. }: Passage) -> Repair {
    let (text, collisions) = if mine.bytes() == base.bytes() {
        (theirs, Vec::new())
    } else if theirs.bytes() == base.bytes() {
        (mine, Vec::new())
    } else {
        weave_texts(differ, &base, &theirs, &mine)
    };
    Repair { merged: stretch.merged, text, collisions }
}

/// The stretches, with those joined that may hold one change which the two sides placed differently.
fn join_repeats(exchange: &Exchange) -> Vec<Stretch> {
    let share = |theirs: &Stretch, mine: &Stretch| {
        share_a_line(
            &exchange.theirs.bytes()[theirs.theirs.clone()],
            &exchange.mine.bytes()[mine.mine.clone()],
        )
    };
    let mut joined: Vec<Stretch> = Vec::new();
    for next in &exchange.stretches {
        match joined.last_mut() {
            Some(last)
                if next.base.start - last.base.start <= NEARBY
                    && (share(last, next) || share(next, last)) =>
            {
                *last = last.through(next);
            }
            _ => joined.push(next.clone()),
        }
    }
    joined
}
