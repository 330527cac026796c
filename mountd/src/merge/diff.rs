//! Differences between sequences, in bounded time.

use std::ops::Range;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use imara_diff::{Algorithm, Diff, InternedInput, Token};

use super::lines::Pieces;
use super::text::{Match, gaps, longest_chain};

/// The histogram algorithm is quadratic at worst, so it gets no more differing pieces than this.
const HISTOGRAM_LIMIT: usize = 4000;
const TIME_LIMIT: Duration = Duration::from_millis(500);

/// A range of the old sequence that gives way to a range of the new one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Edit {
    pub fn shifted(&self, old: usize, new: usize) -> Self {
        Self { old: self.old.start + old..self.old.end + old, new: self.new.start + new..self.new.end + new }
    }

    pub fn inverted(&self) -> Self {
        Self { old: self.new.clone(), new: self.old.clone() }
    }

    /// From numbers of pieces to offsets of bytes.
    pub fn in_bytes(&self, old: &Pieces, new: &Pieces) -> Self {
        Self { old: old.span(self.old.clone()), new: new.span(self.new.clone()) }
    }
}

/// Compares texts against one time limit. Past it, what differs is replaced in one piece: the
/// result is still right, and only merges less finely.
pub struct Differ {
    deadline: Instant,
}

impl Differ {
    pub fn new() -> Self {
        Self { deadline: Instant::now() + TIME_LIMIT }
    }

    pub fn is_late(&self) -> bool {
        Instant::now() > self.deadline
    }

    /// An insertion that fits in several places goes where its indentation suggests.
    pub fn lines(&self, old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
        self.compare(old, new, |diff, input| diff.postprocess_lines(input))
    }

    /// An insertion that fits in several places goes to the last of them.
    pub fn tokens(&self, old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
        self.compare(old, new, |diff, input| diff.postprocess_no_heuristic(input))
    }

    fn compare(&self, old: &[&[u8]], new: &[&[u8]], place: Place) -> Vec<Edit> {
        let Some(middle) = trim(old, new) else { return Vec::new() };
        if middle.old.len() + middle.new.len() <= HISTOGRAM_LIMIT {
            // Enough equal pieces stay around the change for an insertion to slide in.
            let before = middle.old.start.min(100);
            let after = (old.len() - middle.old.end).min(100);
            let start = middle.old.start - before;
            let edits =
                histogram(&old[start..middle.old.end + after], &new[start..middle.new.end + after], place);
            return edits.iter().map(|edit| edit.shifted(start, start)).collect();
        }
        let (old, new) = (&old[middle.old.clone()], &new[middle.new]);
        let mut edits = Vec::new();
        for gap in gaps(&longest_chain(&unique_matches(old, new)), old.len(), new.len()) {
            let (old, new) = (&old[gap.old.clone()], &new[gap.new.clone()]);
            let found = if self.is_late() || old.len().min(new.len()) == 0 || old.len() + new.len() == 2 {
                trim(old, new).into_iter().collect()
            } else if old.len() + new.len() <= HISTOGRAM_LIMIT {
                histogram(old, new, place)
            } else {
                self.myers(old, new)
            };
            let start = middle.old.start;
            edits.extend(found.iter().map(|edit| edit.shifted(start + gap.old.start, start + gap.new.start)));
        }
        edits
    }

    /// For long, repetitive input. It gets half of the time that is left.
    fn myers(&self, old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
        let now = Instant::now();
        let deadline = now + self.deadline.saturating_duration_since(now) / 2;
        let input = intern(old, new);
        // Pieces that only one side has cannot match, and are what makes the search slow.
        let shared = |side: &[Token], other: &[Token]| -> (Vec<usize>, Vec<Token>) {
            let other: HashSet<&Token> = other.iter().collect();
            side.iter().copied().enumerate().filter(|(_, token)| other.contains(token)).unzip()
        };
        let (old_places, before) = &shared(&input.before, &input.after);
        let (new_places, after) = &shared(&input.after, &input.before);
        let mut capture = similar::algorithms::Capture::new();
        let Ok(()) = similar::algorithms::myers::diff_deadline(
            &mut capture,
            before,
            0..before.len(),
            after,
            0..after.len(),
            Some(deadline),
        );
        let equal = capture
            .ops()
            .iter()
            .map(similar::DiffOp::as_tag_tuple)
            .filter(|(tag, ..)| *tag == similar::DiffTag::Equal);
        let equal = equal.flat_map(|(_, old, new)| old.zip(new)).map(|(old, new)| Match {
            old: old_places[old],
            new: new_places[new],
            len: 1,
        });
        gaps(&equal.collect::<Vec<_>>(), old.len(), new.len())
    }
}

type Place = fn(&mut Diff, &InternedInput<&[u8]>);

/// What is left after the common prefix, then the common suffix, are taken off.
pub fn trim<T: PartialEq>(old: &[T], new: &[T]) -> Option<Edit> {
    let prefix = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let suffix =
        old[prefix..].iter().rev().zip(new[prefix..].iter().rev()).take_while(|(a, b)| a == b).count();
    let edit = Edit { old: prefix..old.len() - suffix, new: prefix..new.len() - suffix };
    (!edit.old.is_empty() || !edit.new.is_empty()).then_some(edit)
}

fn intern<'a>(old: &[&'a [u8]], new: &[&'a [u8]]) -> InternedInput<&'a [u8]> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    input
}

fn histogram(old: &[&[u8]], new: &[&[u8]], place: Place) -> Vec<Edit> {
    let input = intern(old, new);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    place(&mut diff, &input);
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Edit { old: widen(hunk.before), new: widen(hunk.after) }).collect()
}

/// The pieces that each side has exactly once.
fn unique_matches(old: &[&[u8]], new: &[&[u8]]) -> Vec<Match> {
    let (in_old, in_new) =
        (unique_places(old.iter().copied().zip(0..)), unique_places(new.iter().copied().zip(0..)));
    old.iter()
        .filter_map(|piece| Some(Match { old: in_old[piece]?, new: (*in_new.get(piece)?)?, len: 1 }))
        .collect()
}

/// The place of each piece, or `None` for one that has several.
pub fn unique_places<'a>(
    pieces: impl Iterator<Item = (&'a [u8], usize)>,
) -> HashMap<&'a [u8], Option<usize>> {
    let mut places = HashMap::default();
    for (piece, place) in pieces {
        places.entry(piece).and_modify(|only| *only = None).or_insert(Some(place));
    }
    places
}
