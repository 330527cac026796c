//! The table of locks. The kernel's own would not exclude across the nodes of one file.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use rustix::io::Errno;

use super::ids::{HandleId, LockOwner, NodeId, RequestId};
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockMode {
    Shared,
    Exclusive,
    Unlocked,
}

/// Locks of different kinds do not see each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockKind {
    /// POSIX and open-file-description locks, which `fcntl` takes.
    Record,
    Flock,
}

#[derive(Clone, Debug)]
pub struct Lock {
    pub kind: LockKind,
    pub owner: LockOwner,
    pub handle: HandleId,
    pub pid: u32,
    pub mode: LockMode,
    pub range: RangeInclusive<u64>,
}

impl Lock {
    fn overlaps(&self, other: &Lock) -> bool {
        self.kind == other.kind
            && self.range.start() <= other.range.end()
            && other.range.start() <= self.range.end()
    }

    fn blocks(&self, wanted: &Lock) -> bool {
        let excludes = match wanted.mode {
            LockMode::Exclusive => true,
            LockMode::Shared => self.mode == LockMode::Exclusive,
            LockMode::Unlocked => false,
        };
        excludes && self.owner != wanted.owner && self.overlaps(wanted)
    }

    pub fn unlocked(&self) -> Self {
        Self { mode: LockMode::Unlocked, ..self.clone() }
    }
}

pub type Answer = Box<dyn FnOnce(Result<()>) + Send>;

/// A request for a lock, until it is answered.
pub struct Applicant {
    pub request: RequestId,
    /// The home node.
    pub file: NodeId,
    pub lock: Lock,
    pub answer: Answer,
}

#[derive(Default)]
pub struct Locks {
    /// By home node. No list is empty.
    held: HashMap<NodeId, Vec<Lock>>,
    /// In the order in which they came.
    waiting: Vec<Applicant>,
}

impl Locks {
    /// Each with the home node of its file.
    pub fn all(&self) -> impl Iterator<Item = (NodeId, &Lock)> {
        self.held.iter().flat_map(|(file, locks)| locks.iter().map(|lock| (*file, lock)))
    }

    pub fn held(&self, file: NodeId) -> &[Lock] {
        self.held.get(&file).map_or(&[], Vec::as_slice)
    }

    pub fn blocker(&self, file: NodeId, wanted: &Lock) -> Option<&Lock> {
        self.held(file).iter().find(|held| held.blocks(wanted))
    }

    /// Queues an applicant for [`next_grant`](Self::next_grant), or refuses it.
    pub fn apply(&mut self, applicant: Applicant, may_wait: bool) {
        let Applicant { file, lock, .. } = &applicant;
        let Some(blocker) = self.blocker(*file, lock).map(|blocker| blocker.owner) else {
            return self.waiting.push(applicant);
        };
        if lock.kind == LockKind::Flock {
            // flock(2): converting a lock first gives up the old one.
            self.set(*file, lock.unlocked());
        }
        if !may_wait {
            (applicant.answer)(Err(Errno::AGAIN.into()));
        } else if lock.kind == LockKind::Record && self.waits_for(blocker, lock.owner) {
            (applicant.answer)(Err(Errno::DEADLK.into()));
        } else {
            self.waiting.push(applicant);
        }
    }

    /// Gives the first applicant that nothing blocks its lock. It is still to be answered.
    pub fn next_grant(&mut self) -> Option<Applicant> {
        let is_free = |applicant: &Applicant| self.blocker(applicant.file, &applicant.lock).is_none();
        let first = self.waiting.iter().position(is_free)?;
        let applicant = self.waiting.remove(first);
        self.set(applicant.file, applicant.lock.clone());
        Some(applicant)
    }

    /// Whether `owner` is `target`, or waits for it through any number of others.
    fn waits_for(&self, owner: LockOwner, target: LockOwner) -> bool {
        let awaited_by = |owner: &LockOwner| {
            let applicant = self.waiting.iter().find(|applicant| applicant.lock.owner == *owner)?;
            self.blocker(applicant.file, &applicant.lock).map(|blocker| blocker.owner)
        };
        // A longer chain would be a circle of others.
        let longest = self.waiting.len() + 1;
        std::iter::successors(Some(owner), awaited_by).take(longest).any(|owner| owner == target)
    }

    pub fn interrupt(&mut self, request: RequestId) {
        for applicant in self.waiting.extract_if(.., |applicant| applicant.request == request) {
            (applicant.answer)(Err(Errno::INTR.into()));
        }
    }

    pub fn release(&mut self, file: NodeId, chosen: impl Fn(&Lock) -> bool) {
        if let Some(mut held) = self.held.remove(&file) {
            held.retain(|lock| !chosen(lock));
            self.put(file, held);
        }
    }

    /// Replaces what the owner holds within the lock's range.
    pub fn set(&mut self, file: NodeId, lock: Lock) {
        let mut held = Vec::new();
        for old in self.held.remove(&file).unwrap_or_default() {
            if old.owner != lock.owner || !old.overlaps(&lock) {
                held.push(old);
                continue;
            }
            if old.range.start() < lock.range.start() {
                held.push(Lock { range: *old.range.start()..=lock.range.start() - 1, ..old.clone() });
            }
            if old.range.end() > lock.range.end() {
                held.push(Lock { range: lock.range.end() + 1..=*old.range.end(), ..old });
            }
        }
        if lock.mode != LockMode::Unlocked {
            held.push(lock);
        }
        self.put(file, held);
    }

    fn put(&mut self, file: NodeId, held: Vec<Lock>) {
        if !held.is_empty() {
            self.held.insert(file, held);
        }
    }
}
