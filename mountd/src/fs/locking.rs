//! What a lock means for a file that merges.
//!
//! Whoever gets a lock must find all that was written under the one before. So a handle moves on to
//! the current version when it gets a lock, and its writes are saved before it gives one up. A lock
//! is advisory, so it changes nothing for those who take none.

use std::path::Path;
use std::sync::Arc;

use rustix::fs::OFlags;

use super::Fs;
use super::handles::Target;
use super::ids::{HandleId, LockOwner, NodeId, RequestId};
use super::locks::{Answer, Applicant, Lock, LockKind, LockMode};
use super::nodes::Key;
use crate::error::Result;
use crate::identity::Caller;
use crate::workspace::{DraftId, Plan};

impl Fs {
    /// A lock that is in the way of `wanted`.
    pub fn blocking_lock(&self, node: NodeId, wanted: &Lock) -> Result<Option<Lock>> {
        Ok(self.locks.blocker(self.nodes.home(node)?, wanted).cloned())
    }

    /// Takes, changes or gives up a lock. One that `may_wait` can be answered during a later request.
    pub fn set_lock(&mut self, request: RequestId, node: NodeId, lock: Lock, may_wait: bool, answer: Answer) {
        let file = match self.nodes.home(node) {
            Ok(home) => home,
            Err(errno) => return answer(Err(errno.into())),
        };
        // Any change of a lock may let another in.
        self.save_before_unlock(file, &lock, lock.handle);
        self.locks.apply(Applicant { request, file, lock, answer }, may_wait);
        self.grant_locks();
    }

    /// A signal has reached a process that may be waiting for a lock.
    pub fn interrupt(&mut self, request: RequestId) {
        self.locks.interrupt(request);
    }

    /// Closing any descriptor of a file ends all POSIX locks that the process has on it.
    pub(super) fn drop_posix_locks(&mut self, id: HandleId, owner: LockOwner) -> Result<()> {
        let file = self.nodes.home(self.handles.get(id)?.node)?;
        let is_dropped = |lock: &Lock| lock.kind == LockKind::Record && lock.owner == owner;
        let Some(lock) = self.locks.held(file).iter().find(|lock| is_dropped(lock)).cloned() else {
            return Ok(());
        };
        self.save_before_unlock(file, &lock, id);
        self.locks.release(file, is_dropped);
        self.grant_locks();
        Ok(())
    }

    pub(super) fn drop_locks_of_handle(&mut self, file: NodeId, id: HandleId) {
        self.locks.release(file, |lock| lock.handle == id);
        self.grant_locks();
    }

    fn save_before_unlock(&mut self, file: NodeId, lock: &Lock, id: HandleId) {
        let is_held =
            self.locks.held(file).iter().any(|held| held.owner == lock.owner && held.kind == lock.kind);
        if is_held
            && let Some(draft) = self.handles.get(id).ok().and_then(|handle| self.private_draft(handle))
            && self.workspace.draft(draft).is_ok_and(|draft| draft.has_writes())
            && let Err(error) = self.workspace.save(draft)
        {
            // An unlock cannot be refused. The draft stays, and is saved again when it is closed.
            tracing::warn!("what was written under a lock is not saved yet: {error}");
        }
    }

    fn grant_locks(&mut self) {
        while let Some(Applicant { file, lock, answer, .. }) = self.locks.next_grant() {
            self.show_saves();
            let result = self.bring_up_to_date(&lock);
            if result.is_err() {
                self.locks.set(file, lock.unlocked());
            }
            self.show_saves();
            answer(result);
        }
    }

    /// Prepares the handle that has just got a lock.
    fn bring_up_to_date(&mut self, lock: &Lock) -> Result<()> {
        if lock.mode == LockMode::Unlocked {
            return Ok(());
        }
        let handle = self.handles.get(lock.handle)?;
        if handle.draft().is_none() {
            return self.move_readers_to_current(handle.node);
        }
        // One that has emptied the file and cannot read it writes nothing that it learnt under the
        // lock. That is a save like any other, and may be a stale one.
        let only_rewrites = handle.flags.contains(OFlags::TRUNC) && !handle.flags.contains(OFlags::RDWR);
        if only_rewrites || !handle.is_writing() {
            Ok(())
        } else if lock.mode == LockMode::Exclusive {
            self.write_in_place_tolerantly(lock.handle)
        } else {
            self.renew_draft(lock.handle)
        }
    }

    /// All readers of a node move together, since they share its pages.
    fn move_readers_to_current(&mut self, node: NodeId) -> Result<()> {
        if !self.nodes.is_outdated(self.nodes.node(node)?) {
            return Ok(());
        }
        // A deleted file has no later version.
        let Ok(path) = self.nodes.path(node) else { return Ok(()) };
        let current = Arc::new(self.workspace.folder().open_to_read(&path)?);
        let meta = current.metadata()?;
        self.nodes.node_mut(node)?.holds = Key::from(&meta);
        for id in self.nodes.node(node)?.handles.clone() {
            let handle = self.handles.get_mut(id)?;
            if handle.draft().is_some() || handle.is_writing() {
                continue;
            }
            handle.target = Target::File(current.clone(), (&meta).into());
            if let Some(reader) = handle.reader {
                self.note_reader(id, &path, reader);
            }
        }
        self.kernel.forget_attributes(node);
        Ok(())
    }

    /// Exchanges a private draft that has nothing to lose for one of the current version.
    fn renew_draft(&mut self, id: HandleId) -> Result<()> {
        let handle = self.handles.get(id)?;
        let Some(old) = self.private_draft(handle) else { return Ok(()) };
        let node = handle.node;
        let flags = handle.flags - OFlags::TRUNC;
        if matches!(self.workspace.draft(old)?.plan(), Plan::Append(_)) {
            self.workspace.save(old)?;
        }
        let draft = self.workspace.draft(old)?;
        let Some(path) = draft.path().map(Path::to_owned) else { return Ok(()) };
        if draft.is_dirty() || draft.check().is_err() || self.workspace.folder().metadata(&path).is_err() {
            return Ok(());
        }
        if self.must_be_in_place_for_all(self.nodes.home(node)?, &path, flags) {
            return self.write_in_place(id);
        }
        let new = self.workspace.open_draft(&path, flags, draft.writer())?;
        self.replace_draft(node, old, new)
    }

    fn replace_draft(&mut self, id: NodeId, old: DraftId, new: DraftId) -> Result<()> {
        let node = self.nodes.node_mut(id)?;
        if node.draft == Some(old) {
            node.draft = Some(new);
        }
        self.handles.replace_draft(node, old, new);
        self.kernel.forget_attributes(id);
        self.workspace.close(old)
    }

    /// Whether `writer` works for a process that holds an exclusive lock on the file, as the command
    /// of `flock FILE COMMAND` does. It has read the current version, in ways that may not show.
    pub(super) fn is_under_own_lock(&self, file: NodeId, writer: Caller) -> bool {
        let exclusive = self.locks.held(file).iter().filter(|lock| lock.mode == LockMode::Exclusive);
        let mut holders = exclusive.filter_map(|lock| self.opener(lock.handle));
        holders.any(|holder| {
            holder.agent == writer.agent && self.identity.descends_from(writer.process, holder.process)
        })
    }
}
