//! What each request of the control socket does.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use mountd::AgentName;
use parking_lot::MutexGuard;
use serde::Serialize;

use super::Daemon;
use super::asker::Asker;
use crate::briefing::{self, Awaited};
use crate::failure::{Failure, Result};
use crate::protocol::machines::Sharing;
use crate::protocol::{InSession, ReplicasReply, Request, StateReply, UnderWay};
use crate::room::{Reader, Room, State};

/// The first line of every answer.
fn as_line(reply: Result<impl Serialize>) -> serde_json::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(&reply)?;
    line.push(b'\n');
    Ok(line)
}

pub fn json(reply: impl Serialize) -> Result<Vec<u8>> {
    Ok(as_line(Ok(reply))?)
}

/// A reply that has nothing but the bytes which follow its line.
fn bytes(bytes: &[u8]) -> Result<Vec<u8>> {
    Ok([&json(())?, bytes].concat())
}

impl Daemon {
    /// All that is to be sent back for a line, and whether that has ended the mount.
    pub(super) fn answer_line(self: &Arc<Self>, mut asker: Asker, line: &[u8]) -> (Vec<u8>, bool) {
        let request = match serde_json::from_slice(line) {
            Ok(InSession { session, request }) => {
                asker.session = Some(session);
                Ok(request)
            }
            Err(_) => serde_json::from_slice(line),
        };
        let request = request.map_err(|error| {
            Failure::new(
                format!("the daemon cannot read the request: {error}"),
                "After an upgrade, unmount and mount again.",
            )
        });
        if let Ok(Request::Hook { session: Some(session), .. }) = &request {
            asker.session = Some(session.clone());
        }
        let is_leaving = self.label.is_guest && matches!(request, Ok(Request::Sharing(Sharing::Stop)));
        let is_unmount = is_leaving || matches!(request, Ok(Request::Unmount));
        match request.and_then(|request| self.answer(&asker, request)) {
            Ok(answer) => (answer, is_unmount),
            Err(failure) => (as_line(Err::<(), _>(failure)).unwrap_or_default(), false),
        }
    }

    /// All that is to be sent back for a request that is granted.
    pub(super) fn answer(self: &Arc<Self>, asker: &Asker, request: Request) -> Result<Vec<u8>> {
        asker.check_rights(&request)?;
        let pid = asker.pid;
        let started = Instant::now();
        let name = request.name();
        let is_poll = request.is_poll();
        // Otherwise "write, then release the claim" could log a violation.
        if !is_poll && let Err(error) = self.files.settle() {
            tracing::error!("a save is not in the history yet: {error}");
        }
        let answer = match self.guest.get() {
            Some(guest) if !request.is_local() => guest.answer(asker, request),
            _ => {
                self.look_at_git(request.needs_losses() && !self.label.is_guest);
                self.carry_out(asker, request)
            }
        };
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
    pub(super) fn enter(&self, asker: &Asker) -> Result<(AgentName, MutexGuard<'_, Room>)> {
        let agent = self.name_of(asker)?;
        let mut room = self.room.lock();
        room.catch_up()?;
        room.expire_claims()?;
        room.note_call(&agent);
        Ok((agent, room))
    }

    fn in_room<T>(&self, asker: &Asker, work: impl FnOnce(&mut Room, &AgentName) -> Result<T>) -> Result<T> {
        let (me, mut room) = self.enter(asker)?;
        work(&mut room, &me)
    }

    /// The same, for the conversation that is calling a tool of the room.
    fn for_reader<T>(&self, asker: &Asker, work: impl FnOnce(&mut Room, &Reader) -> Result<T>) -> Result<T> {
        let (agent, mut room) = self.enter(asker)?;
        let conversation = asker.conversation.clone().map_or_else(|| self.files.consulting(&agent), Ok)?;
        work(&mut room, &Reader { agent, conversation })
    }

    fn state(&self, state: State) -> State {
        let machines = self.hosting.home().map(|home| home.machines()).unwrap_or_default();
        State { seats: self.seat_states(), machines, ..state }
    }

    fn carry_out(self: &Arc<Self>, asker: &Asker, request: Request) -> Result<Vec<u8>> {
        match request {
            Request::Join { name, numbered, guard } => {
                let name = self.join(asker, name, numbered)?;
                if asker.seat.is_none() || guard.is_some() {
                    self.set_guard(Some(&name), guard)?;
                }
                self.exchange_names();
                json(name)
            }
            Request::Name => json(self.name_of(asker)?),
            Request::Pause { agent } => json(self.pause(asker, agent)?),
            Request::Resume { agent } => json(self.resume(asker, agent)?),
            Request::Checked(check) => json(self.in_room(asker, |room, me| room.note_check(me, check))?),
            Request::Stirrings { folders } => {
                json(self.files.stirrings(folders.iter().map(|folder| Path::new("").join(folder)).collect()))
            }
            Request::LastChange => json(self.files.latest_change()?),
            Request::Leave => json(self.leave(asker)?),
            Request::Seat { agent, folder } => json(self.seat(asker, agent, folder)?),
            Request::Unseat { folder } => json(self.unseat(&folder.0)?),
            Request::Restoring { paths } => {
                let paths = paths.iter().map(|path| Path::new("").join(path)).collect();
                json(self.files.expect_restore(&self.name_of(asker)?, paths)?)
            }
            Request::Gc { keep } => json(self.collect(keep)?),
            Request::Unmount => json(self.unmount()?),
            Request::Sharing(order) => self.answer_sharing(asker, order),
            Request::CommitAtHome(order) => {
                let home = self.hosting.home().filter(|_| asker.conversation.is_some());
                json(
                    home.ok_or_else(|| Failure::internal("only a guest asks its home to commit"))?
                        .commit(order)?,
                )
            }
            Request::Replicas { path } => {
                let replicas = self.files.replicas(path.as_ref())?;
                json(ReplicasReply { count: replicas.count, converged: replicas.converged })
            }
            Request::Claim { targets, note } => {
                json(self.in_room(asker, |room, me| room.claim(me, targets, note))?)
            }
            Request::Release { targets } => json(self.in_room(asker, |room, me| room.release(me, targets))?),
            Request::Broadcast { message, status, placement } => {
                json(self.in_room(asker, |room, me| room.broadcast(me, message, status, placement))?)
            }
            Request::Board(request) => json(self.answer_board(asker, request)?),
            Request::Read { cursor } => {
                json(self.for_reader(asker, |room, me| briefing::read(room, me, cursor))?)
            }
            Request::Hook { tool_use: None, steps, takes_news, .. } if steps.is_empty() => {
                json(if takes_news {
                    self.for_reader(asker, briefing::tell)?
                } else {
                    self.name_of(asker).map(|_| None)?
                })
            }
            Request::Hook { steps, takes_news, tool_use, .. } => {
                let agent = self.name_of(asker)?;
                let conversation = self.files.take_steps_of(&agent, &tool_use.unwrap_or_default(), &steps)?;
                if let Some(guest) = self.guest.get() {
                    return json(if takes_news { guest.news(&agent, conversation) } else { None });
                }
                let me = Reader { agent, conversation };
                json(if takes_news {
                    self.in_room(asker, |room, _| briefing::tell(room, &me))?
                } else {
                    None
                })
            }
            Request::Wait { targets } => json(self.for_reader(asker, |room, me| {
                Ok(Awaited { held: room.conflicts(&me.agent, targets)?, news: briefing::tell(room, me)? })
            })?),
            Request::Changes { path } => {
                json(self.for_reader(asker, |room, me| briefing::unseen_changes(room, me, path))?)
            }
            Request::History(question) => bytes(&self.answer_question(asker, question)?),
            Request::State => {
                let (you, state) = self.in_room(asker, |room, me| Ok((me.clone(), room.state()?)))?;
                json(StateReply { you, state: self.state(state) })
            }
            Request::Resolve { seq, keep } => json(self.resolve(asker, seq, keep.as_deref())?),
            Request::Rivals { seq } => json(self.rivals(asker, seq)?),
            Request::Dismiss { seq } => json(self.in_room(asker, |room, me| {
                room.dismiss(me, seq, |change| Ok(self.files.dismiss_loss(change)?))
            })?),
            Request::Why { seq } => json(self.in_room(asker, |room, _| room.why(seq))?),
            Request::Glance => {
                let state = self.room.lock().whole_state()?;
                json(self.state(state))
            }
            Request::UnderWay => {
                json(Vec::from_iter(self.files.steps_under_way().into_iter().map(UnderWay::from)))
            }
            Request::Log { path, after, .. } => {
                let mut room = self.room.lock();
                room.catch_up()?;
                let page = room.page_after(after, path.as_ref())?;
                drop(room);
                json(page)
            }
            Request::Show { path, at } => {
                let content = self.in_room(asker, |room, _| room.file_at(&path, at))?;
                bytes(content.bytes().unwrap_or_default())
            }
        }
    }

    fn join(&self, asker: &Asker, name: AgentName, is_stem: bool) -> Result<AgentName> {
        if let Some(agent) = &asker.seat {
            return Ok(agent.clone());
        }
        check_not_reserved(&name)?;
        if is_stem {
            return Ok(self.files.register_numbered(asker.pid, &name)?);
        }
        self.check_not_elsewhere(&name)?;
        self.files.register(asker.pid, &name)?;
        Ok(name)
    }

    fn leave(&self, asker: &Asker) -> Result<()> {
        if asker.seat.is_some() {
            return Ok(());
        }
        self.end_unused_seats(Some(asker.pid))?;
        self.files.unregister(asker.pid)?;
        self.exchange_names();
        Ok(())
    }
}

pub fn check_not_reserved(name: &AgentName) -> Result<()> {
    if name.is_reserved() {
        return Err(Failure::new(
            format!("the name {name} is reserved"),
            "Choose another name for the agent.",
        ));
    }
    Ok(())
}
