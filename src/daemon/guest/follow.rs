//! Takes the home's log.

use mountd::{Position, Update};

use super::{Guest, TICK};
use crate::failure::Result;

/// Where this machine stands in the log.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// The last update that was taken, and the broker's number for it. `None` until the home has named one.
    pub taken: Option<(Position, u64)>,
    /// What `taken` was at the last pulse, if the home was ahead then.
    lagged_at: Option<Position>,
    /// Counts up whenever the log has to be opened anew.
    round: u64,
}

impl Guest {
    /// Only a pulse leads into an epoch, since its answer cannot be an old one that is played again.
    pub(super) fn note_told(&self, told: (Position, u64)) {
        let mut progress = self.progress.lock();
        let place = &mut progress.place;
        match place.taken.map(|(taken, _)| taken).filter(|taken| taken.epoch == told.0.epoch) {
            Some(taken) => {
                // The broker may have dropped this machine's reader without a word.
                place.round += u64::from(place.lagged_at == Some(taken));
                place.lagged_at = (taken.number < told.0.number).then_some(taken);
            }
            None => {
                self.files().follow_from(told.0);
                *place = Place { taken: Some(told), lagged_at: None, round: place.round + 1 };
            }
        }
    }

    pub(super) fn keep_following(&self) {
        while self.goes_on() {
            if let Err(failure) = self.follow() {
                tracing::debug!("the home's log is out of reach: {failure}");
                std::thread::sleep(TICK);
            }
        }
    }

    fn follow(&self) -> Result<()> {
        let (broker, beat) = self.line()?;
        let Place { taken, round, .. } = self.progress.lock().place;
        let Some((_, last)) = taken else {
            std::thread::sleep(TICK);
            return Ok(());
        };
        let goes_on = || self.goes_on() && self.progress.lock().place.round == round;
        broker.follow(last, goes_on, |number, update: Option<Update>| {
            let outcome = update.map(|update| self.files().take(&beat.name, update));
            let position = self.files().position();
            self.advance(|progress| {
                let place = &mut progress.place;
                let is_same_epoch = place.taken.map(|(taken, _)| taken.epoch) == position.map(|it| it.epoch);
                match outcome {
                    Some(Ok(())) if place.round == round && is_same_epoch => {
                        place.taken = position.map(|it| (it, number))
                    }
                    Some(Ok(())) => {}
                    // The next pulse then has everything compared.
                    _ => *place = Place { round: place.round + 1, ..Place::default() },
                }
            });
            Ok(outcome.transpose().map(drop)?)
        })
    }
}
