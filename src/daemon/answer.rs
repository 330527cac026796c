//! What each request of the control socket does.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use mountd::AgentName;
use parking_lot::MutexGuard;
use serde::Serialize;

use super::Daemon;
use crate::briefing::{self, Awaited};
use crate::failure::{Failure, Result};
use crate::protocol::{ReplicasReply, Request, StateReply};
use crate::room::Room;

/// The first line of every answer.
pub fn as_line(reply: Result<impl Serialize>) -> serde_json::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(&reply)?;
    line.push(b'\n');
    Ok(line)
}

fn json(reply: impl Serialize) -> Result<Vec<u8>> {
    Ok(as_line(Ok(reply))?)
}

/// A reply that has nothing but the bytes which follow its line.
fn bytes(bytes: &[u8]) -> Result<Vec<u8>> {
    Ok([&json(())?, bytes].concat())
}

impl Daemon {
    /// All that is to be sent back for a request that is granted.
    pub(super) fn answer(self: &Arc<Self>, pid: u32, request: Request) -> Result<Vec<u8>> {
        let started = Instant::now();
        let name = request.name();
        let is_poll = request.is_poll();
        // Otherwise "write, then release the claim" could log a violation.
        if !is_poll && let Err(error) = self.files.settle() {
            tracing::error!("a save is not in the history yet: {error}");
        }
        self.look_at_git(request.needs_losses());
        let answer = self.carry_out(pid, request);
        let took = started.elapsed();
        match &answer {
            Err(failure) => tracing::debug!(request = name, pid, ?took, "refused: {failure}"),
            Ok(_) if is_poll => tracing::trace!(request = name, pid, ?took, "answered"),
            Ok(_) => tracing::debug!(request = name, pid, ?took, "answered"),
        }
        answer
    }

    /// A failure here leaves the answer a little behind, which is better than none.
    fn look_at_git(&self, with_losses: bool) {
        if with_losses && let Err(failure) = self.reckon_losses() {
            tracing::error!("the list of lost work is behind: {failure}");
        }
        let mut room = self.room.lock();
        if let Err(failure) = room.note_checkout(self.branch.read(&self.files)) {
            tracing::error!("a change of branch is not logged: {failure}");
        }
    }

    /// Who asks, and the room once it has caught up. This renews the asker's lease.
    pub(super) fn enter(&self, pid: u32) -> Result<(AgentName, MutexGuard<'_, Room>)> {
        let agent = self.files.agent_of(pid)?;
        let mut room = self.room.lock();
        room.catch_up()?;
        room.expire_claims()?;
        room.note_call(&agent);
        Ok((agent, room))
    }

    fn in_room<T>(&self, pid: u32, work: impl FnOnce(&mut Room, &AgentName) -> Result<T>) -> Result<T> {
        let (me, mut room) = self.enter(pid)?;
        work(&mut room, &me)
    }

    fn carry_out(self: &Arc<Self>, pid: u32, request: Request) -> Result<Vec<u8>> {
        match request {
            Request::Join { name, numbered, guard } => {
                let name = self.join(pid, name, numbered)?;
                self.set_guard(Some(&name), guard)?;
                json(name)
            }
            Request::Name => json(self.files.agent_of(pid)?),
            Request::Pause { agent } => json(self.pause(pid, agent)?),
            Request::Resume { agent } => json(self.resume(pid, agent)?),
            Request::Checked(check) => json(self.in_room(pid, |room, me| room.note_check(me, check))?),
            Request::Stirrings { folders } => {
                json(self.files.stirrings(folders.iter().map(|folder| Path::new("").join(folder)).collect()))
            }
            Request::LastChange => json(self.files.latest_change()?),
            Request::Leave => json(self.files.unregister(pid)?),
            Request::Gc { keep } => json(self.collect(keep)?),
            Request::Unmount => json(self.unmount()?),
            Request::Replicas { path } => {
                let replicas = self.files.replicas(path.as_ref())?;
                json(ReplicasReply { count: replicas.count, converged: replicas.converged })
            }
            Request::Claim { targets, note } => {
                json(self.in_room(pid, |room, me| room.claim(me, targets, note))?)
            }
            Request::Release { targets } => json(self.in_room(pid, |room, me| room.release(me, targets))?),
            Request::Broadcast { message, status, placement } => {
                json(self.in_room(pid, |room, me| room.broadcast(me, message, status, placement))?)
            }
            Request::Board(request) => json(self.answer_board(pid, request)?),
            Request::Read { cursor } => json(self.in_room(pid, |room, me| briefing::read(room, me, cursor))?),
            Request::Hook { steps, takes_news } => {
                self.files.take_steps(&self.files.agent_of(pid)?, &steps)?;
                json(if takes_news { self.in_room(pid, briefing::tell)? } else { None })
            }
            Request::Wait { targets } => json(self.in_room(pid, |room, me| {
                Ok(Awaited { held: room.conflicts(me, targets)?, news: briefing::tell(room, me)? })
            })?),
            Request::Changes { path } => {
                json(self.in_room(pid, |room, me| briefing::unseen_changes(room, me, path))?)
            }
            Request::History(question) => bytes(&self.answer_question(pid, question)?),
            Request::State => {
                json(self.in_room(pid, |room, me| Ok(StateReply { you: me.clone(), state: room.state()? }))?)
            }
            Request::Resolve { seq, keep } => json(self.resolve(pid, seq, keep.as_deref())?),
            Request::Rivals { seq } => json(self.rivals(pid, seq)?),
            Request::Dismiss { seq } => json(self.in_room(pid, |room, me| {
                room.dismiss(me, seq, |change| Ok(self.files.dismiss_loss(change)?))
            })?),
            Request::Why { seq } => json(self.in_room(pid, |room, _| room.why(seq))?),
            Request::Glance => json(self.room.lock().state()?),
            Request::Log { path, after, .. } => {
                let mut room = self.room.lock();
                room.catch_up()?;
                let page = room.page_after(after, path.as_ref())?;
                drop(room);
                json(page)
            }
            Request::Show { path, at } => {
                let content = self.in_room(pid, |room, _| room.file_at(&path, at))?;
                bytes(content.bytes().unwrap_or_default())
            }
        }
    }

    fn join(&self, pid: u32, name: AgentName, is_stem: bool) -> Result<AgentName> {
        if name.is_reserved() {
            return Err(Failure::new(
                format!("the name {name} is reserved"),
                "Choose another name for the agent.",
            ));
        }
        if is_stem {
            return Ok(self.files.register_numbered(pid, &name)?);
        }
        self.files.register(pid, &name)?;
        Ok(name)
    }
}
