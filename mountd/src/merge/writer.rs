//! An agent's replica, and where in the log it stands.
//!
//! Invariant: before it is edited, a replica has every update of its own agent. yrs numbers a
//! client's bytes by a clock, and a clock that is used twice corrupts the document.

use super::edit::{Match, composed};
use super::epoch::Epoch;
use super::origins::Origins;
use super::replica::{BadUpdate, Replica};
use super::rewrite::Rewrite;
use super::text::Text;
use crate::agent::AgentId;
use crate::numbers::Revision;

pub struct Writer {
    replica: Replica,
    /// The replica has the log up to here, and beyond it only its own updates.
    revision: Revision,
}

impl Writer {
    pub fn new(agent: AgentId) -> Self {
        Self { replica: Replica::new(agent), revision: Revision::NONE }
    }

    pub fn agent(&self) -> AgentId {
        self.replica.agent()
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }

    pub fn replica(&mut self) -> &mut Replica {
        &mut self.replica
    }

    pub fn stand_at_head(&mut self, shared: &Replica, head: Revision) -> Result<(), BadUpdate> {
        self.replica.pull(shared)?;
        self.revision = head;
        Ok(())
    }

    /// Brings the replica to `revision` plus its own later updates. Returns false if there is no
    /// such document: a renewal lies between, or a later update of its own adjoins a teammate's.
    pub fn stand_at(
        &mut self,
        revision: Revision,
        epoch: &Epoch,
        shared: &Replica,
    ) -> Result<bool, BadUpdate> {
        if revision < epoch.start() {
            return Ok(false);
        }
        let agent = self.agent();
        let mut beyond = epoch.after(revision).iter().take_while(|logged| logged.revision <= self.revision);
        let knows_too_much = beyond.any(|logged| logged.author != agent);
        let is_new = self.revision == Revision::NONE;
        if !is_new && !knows_too_much && self.revision >= epoch.start() {
            let missing = epoch.after(self.revision).iter().take_while(|logged| logged.revision <= revision);
            self.replica.receive(missing.map(|logged| &logged.update))?;
            self.revision = self.revision.max(revision);
            return Ok(true);
        }
        // yrs cannot rewind a document, so it is built anew.
        let mut replica = Replica::new(agent);
        let updates = epoch.after(epoch.start()).iter();
        let known = updates.filter(|logged| logged.revision <= revision || logged.author == agent);
        replica.receive([epoch.state()].into_iter().chain(known.map(|logged| &logged.update[..])))?;
        if replica.is_waiting() || replica.clock_of(agent) != shared.clock_of(agent) {
            return Ok(false);
        }
        *self = Self { replica, revision };
        Ok(true)
    }

    /// The chain from the base to the replica's text, if each edit that is made there will land in
    /// its place in the shared text.
    ///
    /// It will not if the bytes at or beside it have since been inserted anew, by a move, a repair
    /// or a return. For yrs those are other bytes, and the edit would stay with the deleted ones.
    pub fn footing(&self, rewrite: &Rewrite, shared: &Replica, origins: &Origins) -> Option<Vec<Match>> {
        let items = self.replica.items();
        let to_shared = items.align(&shared.items());
        let to_replica = rewrite.base().align_loosely(&origins.resolve(items));
        if rewrite.lands_alike(&composed(&to_replica, &to_shared)) { Some(to_replica) } else { None }
    }

    /// What the replica would hold after the updates that the log has for it.
    pub fn items_after(&self, epoch: &Epoch) -> Result<Text, BadUpdate> {
        let mut copy = self.replica.copy()?;
        if self.revision < epoch.start() {
            copy.receive([epoch.state()])?;
        }
        let of_others = epoch.after(self.revision).iter().filter(|logged| logged.author != self.agent());
        copy.receive(of_others.map(|logged| &logged.update))?;
        Ok(copy.items())
    }
}
