//! Delivers the outbox, and asks for what is missing here.

use std::time::Duration;

use mountd::Stop;

use super::{Guest, TICK};
use crate::failure::{Failure, Result};
use crate::protocol::machines::{Call, Receipt};

/// For some hundred merges at the home.
const PATIENCE: Duration = Duration::from_secs(60);
/// A program at the home takes the next step of its save within this.
const STEP: Duration = Duration::from_millis(5);
const RETRY: Duration = Duration::from_millis(200);

impl Guest {
    pub(super) fn keep_sending(&self) {
        let bell = self.daemon.files.bell();
        while self.goes_on() {
            if self.line().is_err() {
                std::thread::sleep(TICK);
                continue;
            }
            let sent = self.send();
            self.advance(|progress| {
                progress.trouble =
                    sent.as_ref().err().map(|failure| format!("a delivery has failed: {failure}"))
            });
            match sent {
                Ok(true) => {}
                Ok(false) => drop(bell.recv_timeout(TICK)),
                Err(_) => {
                    self.files().ask_again();
                    std::thread::sleep(RETRY);
                }
            }
        }
    }

    /// Returns false if there was nothing to send.
    fn send(&self) -> Result<bool> {
        let after = self.progress.lock().delivered;
        let parcels = self.files().parcels_after(after)?;
        let asks = self.files().take_asks()?;
        let announced = self.contact.lock().announced.clone();
        if parcels.is_empty() && asks.is_empty() && self.present(&announced)? == announced {
            return Ok(false);
        }
        let Receipt { last, stop } = self.call(Call::Deliver { after, parcels, asks }, PATIENCE)?;
        let mut answered = last;
        match stop {
            Some(Stop::Busy) => std::thread::sleep(STEP),
            Some(Stop::Refused { deed, reason }) => {
                self.files().take_refusal(deed, &reason)?;
                answered = deed;
            }
            None => {}
        }
        self.advance(|progress| {
            progress.delivered = last;
            progress.answered = answered.max(progress.answered);
        });
        Ok(true)
    }

    /// Waits until the home has answered all that was done here so far.
    pub(super) fn flush(&self, patience: Duration) -> Result<()> {
        self.line()?;
        let Some(last) = self.files().last_deed()? else { return Ok(()) };
        if self.wait_until(patience, |progress| progress.answered >= last) {
            return Ok(());
        }
        self.line()?;
        Err(Failure::new(
            "this machine's saves have not all reached the home yet",
            "`agentroom status` shows how many are left.",
        ))
    }
}
