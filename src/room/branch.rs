//! Logs a change of branch, which changes the files under everybody.

use mountd::AgentName;

use super::Room;
use crate::event::{Event, Kind};
use crate::failure::{Failure, Result};
use crate::places::branch::Checkout;

/// Who last wrote git's `HEAD` through the mount, and with which command.
pub struct HeadMove {
    pub agent: AgentName,
    pub git: Option<String>,
}

impl Room {
    /// To be called with what git's `HEAD` has just been found to be.
    pub fn note_checkout(&mut self, now: Option<Checkout>) -> Result<()> {
        if now == self.checkout {
            return Ok(());
        }
        // The notice of the move was sent before the move could be seen.
        self.catch_up()?;
        if let (Some(previous), Some(now)) = (self.checkout.clone(), &now) {
            let HeadMove { agent, git } = match self.head_move.take() {
                Some(known) => known,
                None => HeadMove { agent: "outside".parse().map_err(Failure::internal)?, git: None },
            };
            let kind = Kind::Branch { branch: now.branch(), previous: previous.branch(), git };
            self.record(vec![Event::now(&agent, None, kind)])?;
        }
        self.checkout = now;
        Ok(())
    }
}
