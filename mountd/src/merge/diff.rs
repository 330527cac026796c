//! Differences between sequences, for a bounded amount of work.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use imara_diff::{Algorithm, Diff, InternedInput, Token};

use super::budget::Budget;
use super::edit::{Edit, Match, gaps, longest_chain, trim};
use super::in_step::straightened;
use super::lines::unique_places;
use super::myers;

/// About half a second, and enough to compare every line of the largest file that merges.
const STEPS: usize = 1 << 27;
/// The histogram algorithm is quadratic at worst, so it gets no more differing pieces than this.
const HISTOGRAM_LIMIT: usize = 4000;
/// So many equal pieces stay around a change, for an insertion to slide in.
const SLIDING_MARGIN: usize = 100;
/// Hashing a piece takes about this many steps.
const STEPS_PER_HASH: usize = 4;

/// Compares texts on one budget. Once that is spent, what differs is replaced in one piece: the
/// result is still right, and only merges less finely.
pub struct Differ {
    budget: Budget,
}

/// Chooses among the places at which an insertion fits.
type Place = fn(&mut Diff, &InternedInput<&[u8]>);

impl Differ {
    pub fn new() -> Self {
        Self::with_steps(STEPS)
    }

    pub(super) fn with_steps(steps: usize) -> Self {
        Self { budget: Budget::new(steps) }
    }

    pub(super) fn budget(&self) -> &Budget {
        &self.budget
    }

    /// An insertion that fits in several places goes where its indentation suggests.
    pub fn lines(&self, old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
        straightened(self.compare(old, new, |diff, input| diff.postprocess_lines(input)), old, new)
    }

    /// An insertion that fits in several places goes to the last of them.
    pub fn tokens(&self, old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
        self.compare(old, new, |diff, input| diff.postprocess_no_heuristic(input))
    }

    fn compare(&self, old: &[&[u8]], new: &[&[u8]], place: Place) -> Vec<Edit> {
        let Some(middle) = trim(old, new) else { return Vec::new() };
        if self.budget.is_spent() {
            return vec![middle];
        }
        if middle.old.len() + middle.new.len() > HISTOGRAM_LIMIT {
            let start = middle.old.start;
            let edits = self.between_unique_pieces(&old[middle.old], &new[middle.new], place);
            return edits.iter().map(|edit| edit.shifted(start, start)).collect();
        }
        let start = middle.old.start.saturating_sub(SLIDING_MARGIN);
        let below = (old.len() - middle.old.end).min(SLIDING_MARGIN);
        let edits =
            self.histogram(&old[start..middle.old.end + below], &new[start..middle.new.end + below], place);
        edits.iter().map(|edit| edit.shifted(start, start)).collect()
    }

    /// Cuts long sequences at the pieces that each has once, and compares what lies between.
    fn between_unique_pieces(&self, old: &[&[u8]], new: &[&[u8]], place: Place) -> Vec<Edit> {
        self.budget.spend(STEPS_PER_HASH * (old.len() + new.len()));
        let mut edits = Vec::new();
        for gap in gaps(&longest_chain(&unique_matches(old, new)), old.len(), new.len()) {
            let found = self.compare_gap(&old[gap.old.clone()], &new[gap.new.clone()], place);
            edits.extend(found.iter().map(|edit| edit.shifted(gap.old.start, gap.new.start)));
        }
        edits
    }

    fn compare_gap(&self, old: &[&[u8]], new: &[&[u8]], place: Place) -> Vec<Edit> {
        let in_one_piece = || Vec::from_iter(trim(old, new));
        let is_trivial = old.is_empty() || new.is_empty() || old.len() + new.len() == 2;
        if is_trivial || self.budget.is_spent() {
            in_one_piece()
        } else if old.len() + new.len() <= HISTOGRAM_LIMIT {
            self.histogram(old, new, place)
        } else {
            self.myers(old, new).unwrap_or_else(in_one_piece)
        }
    }

    fn histogram(&self, old: &[&[u8]], new: &[&[u8]], place: Place) -> Vec<Edit> {
        // It cannot be stopped, so it is charged near its worst case.
        let differing = trim(old, new).map_or(0, |middle| middle.old.len() * middle.new.len());
        self.budget.spend(STEPS_PER_HASH * (old.len() + new.len()) + differing / 4);
        let input = intern(old, new);
        let mut diff = Diff::compute(Algorithm::Histogram, &input);
        place(&mut diff, &input);
        let widen = |range: Range<u32>| range.start as usize..range.end as usize;
        diff.hunks().map(|hunk| Edit { old: widen(hunk.before), new: widen(hunk.after) }).collect()
    }

    /// For long, repetitive input. It gets half of what is left, so that one hopeless passage does
    /// not cost all the others their comparison.
    fn myers(&self, old: &[&[u8]], new: &[&[u8]]) -> Option<Vec<Edit>> {
        let input = intern(old, new);
        let (old_places, before) = shared_pieces(&input.before, &input.after);
        let (new_places, after) = shared_pieces(&input.after, &input.before);
        let granted = self.budget.left() / 2;
        let allowance = Budget::new(granted);
        let runs = myers::chain(&before, &after, &allowance);
        self.budget.spend(granted - allowance.left());
        let mut chain: Vec<Match> = Vec::new();
        for run in runs? {
            let places = old_places[run.old..run.old_end()].iter().zip(&new_places[run.new..]);
            for found in places.map(|(&old, &new)| Match { old: old as usize, new: new as usize, len: 1 }) {
                match chain.last_mut() {
                    Some(last) if last.old_end() == found.old && last.new_end() == found.new => last.len += 1,
                    _ => chain.push(found),
                }
            }
        }
        Some(gaps(&chain, old.len(), new.len()))
    }
}

fn intern<'a>(old: &[&'a [u8]], new: &[&'a [u8]]) -> InternedInput<&'a [u8]> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    input
}

/// The pieces of `side` that `other` has too, and their places. The rest cannot match, and is what
/// makes a search slow.
fn shared_pieces(side: &[Token], other: &[Token]) -> (Vec<u32>, Vec<Token>) {
    // Collecting would reserve room for all, of which few may differ.
    let mut distinct = HashSet::default();
    other.iter().for_each(|token| _ = distinct.insert(token));
    (0..).zip(side.iter().copied()).filter(|(_, token)| distinct.contains(token)).unzip()
}

/// The pieces that each side has exactly once.
fn unique_matches(old: &[&[u8]], new: &[&[u8]]) -> Vec<Match> {
    let in_old = unique_places(old.iter().copied().zip(0..));
    let in_new = unique_places(new.iter().copied().zip(0..));
    old.iter()
        .filter_map(|piece| Some(Match { old: in_old[piece]?, new: (*in_new.get(piece)?)?, len: 1 }))
        .collect()
}

/// How many pieces only one of two texts has.
pub fn distance<'a>(a: impl IntoIterator<Item = &'a [u8]>, b: impl IntoIterator<Item = &'a [u8]>) -> usize {
    // How much more often a piece has come up in `a` than in `b`.
    let mut surplus: HashMap<&[u8], isize> = HashMap::default();
    let mut a = a.into_iter().peekable();
    let mut b = b.into_iter().peekable();
    // Equal pieces cancel out, so they need no counting while the two texts run in step.
    while let Some(&left) = a.peek()
        && let Some(&right) = b.peek()
    {
        if left == right {
            a.next();
            b.next();
            continue;
        }
        // A side whose piece the other has already passed moves on alone, to get in step again.
        let a_lags = surplus.get(left).is_some_and(|&count| count < 0);
        let b_lags = surplus.get(right).is_some_and(|&count| count > 0);
        if a_lags || !b_lags {
            *surplus.entry(left).or_default() += 1;
            a.next();
        }
        if !a_lags {
            *surplus.entry(right).or_default() -= 1;
            b.next();
        }
    }
    for piece in a {
        *surplus.entry(piece).or_default() += 1;
    }
    for piece in b {
        *surplus.entry(piece).or_default() -= 1;
    }
    surplus.values().map(|count| count.unsigned_abs()).sum()
}
