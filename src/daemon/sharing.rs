//! Makes the daemon a home or a guest, as its state and its commands say.

use std::sync::Arc;

use mountd::AgentName;

use super::Daemon;
use super::answer::json;
use super::asker::Asker;
use super::guest::{Guest, Joining};
use super::record::Record;
use crate::failure::{Failure, Result};
use crate::protocol::machines::Sharing;

impl Daemon {
    /// To be called before the mount, which for a guest must be complete.
    pub(super) fn arrive(self: &Arc<Self>, joining: Option<Joining>) -> Result<()> {
        let earlier = match Record::load(&self.label.state)? {
            Some(Record::Home(_)) if joining.is_some() => {
                return Err(Failure::new(
                    "this folder is the home of a shared room",
                    "Join in an empty folder.",
                ));
            }
            Some(Record::Guest(record)) => Some(record),
            _ => None,
        };
        if self.label.is_guest {
            let _ = self.guest.set(Guest::arrive(self, earlier, joining)?);
        }
        Ok(())
    }

    /// To be called once it is mounted.
    pub(super) fn resume_ties(self: &Arc<Self>) -> Result<()> {
        match (self.guest.get(), Record::load(&self.label.state)?) {
            (Some(guest), _) => guest.settle_in(),
            (None, Some(Record::Home(record))) => self.resume_sharing(record),
            (None, _) => Ok(()),
        }
    }

    /// To be called once the last saves are made.
    pub(super) fn suspend_ties(&self) {
        self.guest.get().inspect(|guest| guest.depart());
        self.suspend_sharing();
    }

    pub(super) fn answer_sharing(self: &Arc<Self>, asker: &Asker, order: Sharing) -> Result<Vec<u8>> {
        if self.is_untrusted(asker) {
            return Err(Failure::new(
                "only the user can share a room, or stop that",
                "Ask them to run this in a shell of their own.",
            ));
        }
        match (order, self.guest.get()) {
            (Sharing::Start { broker, remove }, None) => json(self.share(broker, remove)?),
            (Sharing::Stop, None) => json(self.stop_sharing().map(|()| 0)?),
            (Sharing::Start { .. }, Some(_)) => Err(Failure::new(
                "this is a guest, and a room has one home",
                "Run it there. If that is gone for good, run `agentroom share --stop` here first.",
            )),
            (Sharing::Stop, Some(guest)) => {
                let undelivered = guest.leave()?;
                self.unmount()?;
                json(undelivered)
            }
        }
    }

    pub(super) fn exchange_names(&self) {
        self.guest.get().inspect(|guest| guest.exchange_names());
    }

    pub(super) fn check_not_elsewhere(&self, name: &AgentName) -> Result<()> {
        self.exchange_names();
        if self.files.is_taken_elsewhere(name) {
            return Err(Failure::new(
                format!("{name} runs on another machine"),
                "`agentroom status` shows on which. Run this there, or choose another name.",
            ));
        }
        Ok(())
    }
}
