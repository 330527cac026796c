//! Lets each call through once, so that the broker's operator cannot have one carried out again.

use std::collections::BTreeSet;

/// A call that this many later ones have overtaken is refused.
const WINDOW: usize = 4096;

/// Those of one mount of a guest, in one epoch.
#[derive(Default)]
pub struct Tickets(BTreeSet<u64>);

#[derive(Debug, PartialEq, Eq)]
pub enum Standing {
    Latest,
    Overtaken,
    Spent,
}

impl Tickets {
    pub fn punch(&mut self, number: u64) -> Standing {
        let is_forgotten = self.0.len() == WINDOW && self.0.first().is_some_and(|&oldest| number < oldest);
        if is_forgotten || !self.0.insert(number) {
            return Standing::Spent;
        }
        if self.0.len() > WINDOW {
            self.0.pop_first();
        }
        if self.0.last() == Some(&number) { Standing::Latest } else { Standing::Overtaken }
    }
}

#[cfg(test)]
mod tests {
    use super::{Standing, Tickets, WINDOW};

    #[test]
    fn no_number_passes_twice() {
        let mut tickets = Tickets::default();
        assert_eq!(
            [2, 1, 2, 1].map(|number| tickets.punch(number)),
            [Standing::Latest, Standing::Overtaken, Standing::Spent, Standing::Spent]
        );
        let many = 3..3 * WINDOW as u64;
        assert!(many.clone().all(|number| tickets.punch(number) == Standing::Latest));
        assert!((1..many.end).all(|number| tickets.punch(number) == Standing::Spent));
    }
}
