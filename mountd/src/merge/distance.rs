//! A quick measure of how much two texts differ.

use foldhash::HashMap;

use super::lines::Pieces;

/// How many pieces only one of two texts has.
pub fn distance(a: &Pieces, b: &Pieces) -> usize {
    let mut surplus: HashMap<&[u8], isize> = HashMap::default();
    let (mut a, mut b) = (&a.items[..], &b.items[..]);
    // Equal pieces cancel out, so they need no counting while the two texts run in step.
    while let ([left, a_rest @ ..], [right, b_rest @ ..]) = (a, b) {
        if left == right {
            (a, b) = (a_rest, b_rest);
            continue;
        }
        let count = |piece| surplus.get(piece).copied().unwrap_or(0);
        let (a_lags, b_lags) = (count(left) < 0, count(right) > 0);
        if a_lags || !b_lags {
            *surplus.entry(left).or_default() += 1;
            a = a_rest;
        }
        if !a_lags {
            *surplus.entry(right).or_default() -= 1;
            b = b_rest;
        }
    }
    for (rest, step) in [(a, 1), (b, -1)] {
        rest.iter().for_each(|piece| *surplus.entry(piece).or_default() += step);
    }
    surplus.values().map(|count| count.unsigned_abs()).sum()
}
