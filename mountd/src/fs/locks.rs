//! POSIX, open-file-description and `flock` locks. The kernel's own would not exclude across the
//! nodes of one file.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use rustix::io::Errno;

use super::handles::HandleId;
use super::nodes::NodeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Shared,
    Exclusive,
    Unlocked,
}

#[derive(Clone, Debug)]
pub struct Lock {
    /// `flock` locks and record locks do not see each other.
    pub is_flock: bool,
    pub owner: u64,
    pub handle: HandleId,
    pub pid: u32,
    pub mode: Mode,
    pub range: RangeInclusive<u64>,
}

impl Lock {
    fn overlaps(&self, other: &Lock) -> bool {
        self.is_flock == other.is_flock
            && self.range.start() <= other.range.end()
            && other.range.start() <= self.range.end()
    }

    fn blocks(&self, wanted: &Lock) -> bool {
        let excludes =
            wanted.mode == Mode::Exclusive || (wanted.mode, self.mode) == (Mode::Shared, Mode::Exclusive);
        excludes && self.owner != wanted.owner && self.overlaps(wanted)
    }
}

pub type Answer = Box<dyn FnOnce(Result<(), Errno>) + Send>;

struct Waiter {
    request: u64,
    file: NodeId,
    lock: Lock,
    answer: Answer,
}

#[derive(Default)]
pub struct Locks {
    held: HashMap<NodeId, Vec<Lock>>,
    waiting: Vec<Waiter>,
}

impl Locks {
    pub fn is_in_use(&self, file: NodeId) -> bool {
        self.held.contains_key(&file)
    }

    pub fn blocker(&self, file: NodeId, wanted: &Lock) -> Option<&Lock> {
        self.held.get(&file)?.iter().find(|held| held.blocks(wanted))
    }

    /// Answers at once, or later if `waits` gives the number of a request that may wait.
    pub fn set(&mut self, file: NodeId, lock: Lock, waits: Option<u64>, answer: Answer) {
        if lock.is_flock && self.blocker(file, &lock).is_some() {
            // flock(2): converting a lock first gives up the old one.
            self.apply(file, Lock { mode: Mode::Unlocked, ..lock.clone() });
            self.wake();
        }
        match (self.blocker(file, &lock), waits) {
            (Some(_), None) => answer(Err(Errno::AGAIN)),
            (Some(blocker), Some(_)) if !lock.is_flock && self.waits_for(blocker.owner, lock.owner) => {
                answer(Err(Errno::DEADLK));
            }
            (Some(_), Some(request)) => self.waiting.push(Waiter { request, file, lock, answer }),
            (None, _) => {
                self.apply(file, lock);
                answer(Ok(()));
                self.wake();
            }
        }
    }

    fn waits_for(&self, owner: u64, target: u64) -> bool {
        let next = |owner: &u64| {
            let waiter = self.waiting.iter().find(|waiter| waiter.lock.owner == *owner)?;
            self.blocker(waiter.file, &waiter.lock).map(|blocker| blocker.owner)
        };
        std::iter::successors(Some(owner), next).take(self.waiting.len() + 1).any(|owner| owner == target)
    }

    pub fn interrupt(&mut self, request: u64) {
        let interrupted = self.waiting.extract_if(.., |waiter| waiter.request == request);
        interrupted.for_each(|waiter| (waiter.answer)(Err(Errno::INTR)));
    }

    /// A process has closed one of its descriptors of the file.
    pub fn release_owner(&mut self, file: NodeId, owner: u64) {
        self.release(file, |lock| !lock.is_flock && lock.owner == owner);
    }

    pub fn release_handle(&mut self, file: NodeId, handle: HandleId) {
        self.release(file, |lock| lock.handle == handle);
    }

    fn release(&mut self, file: NodeId, chosen: impl Fn(&Lock) -> bool) {
        if let Some(mut held) = self.held.remove(&file) {
            held.retain(|lock| !chosen(lock));
            self.held.extend((!held.is_empty()).then_some((file, held)));
            self.wake();
        }
    }

    /// Replaces what the owner holds within the lock's range.
    fn apply(&mut self, file: NodeId, lock: Lock) {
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
        held.extend((lock.mode != Mode::Unlocked).then_some(lock));
        self.held.extend((!held.is_empty()).then_some((file, held)));
    }

    fn wake(&mut self) {
        while let Some(ready) =
            self.waiting.iter().position(|waiter| self.blocker(waiter.file, &waiter.lock).is_none())
        {
            let waiter = self.waiting.remove(ready);
            self.apply(waiter.file, waiter.lock);
            (waiter.answer)(Ok(()));
        }
    }
}
