//! Answers the board's requests. Git is slow, so it runs with the room unlocked.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mountd::AgentName;
use parking_lot::MutexGuard;
use serde_json::{Value, to_value};

use super::Daemon;
use super::asker::Asker;
use crate::board::Board;
use crate::board::request::{Claim, Request, Review, Update};
use crate::board::view::Progress;
use crate::delivery::repository::Repository;
use crate::delivery::revisions::Revisions;
use crate::delivery::workplace;
use crate::event::{Delivery, Entry, Id, Reference, TaskStatus};
use crate::failure::{Failure, Result};
use crate::memory::Memory;
use crate::room::Room;

impl Daemon {
    pub(super) fn answer_board(self: &Arc<Self>, asker: &Asker, request: Request) -> Result<Value> {
        let is_untrusted =
            matches!(request, Request::Post(_) | Request::Approve { .. }) && self.is_untrusted(asker);
        let (me, mut room) = self.enter(asker)?;
        let may_open = matches!(request, Request::Open { .. } | Request::Post(_) | Request::Negotiate(_));
        let opens = may_open && room.open_board().is_err();
        if opens {
            // The last chance for a closed board that could not be stored at the time.
            self.remember(&room)?;
        }
        let reply = match request {
            Request::Board => to_value(room.board()),
            Request::Episode => to_value(room.episode(&self.label.project)?),
            Request::List(list) => to_value(room.board().map(|board| board.list(list)).unwrap_or_default()),
            Request::Show { id, after } => to_value(room.show_task(&id, after)?),
            Request::Contract(reference) => to_value(room.any_board()?.view_contract(&reference)?),
            Request::Open { goal } if opens => {
                room.decide_or_open(&me, goal, |_| Ok(Vec::new()))?;
                to_value(room.any_board()?.summary())
            }
            Request::Open { .. } => {
                let cause = format!("room {} is still open", room.any_board()?.id);
                return Err(Failure::new(cause, "Close it first: `agentroom rooms close`."));
            }
            Request::Close { status, summary } => {
                room.decide(|board| Ok([board.close(&me, status, summary)?]))?;
                room.release_paths(|task| task.status.is_held(), |task| task.owner.clone())?;
                self.remember(&room)?;
                to_value(room.any_board()?.summary())
            }
            Request::Post(mut new_tasks) => {
                for task in &mut new_tasks {
                    task.spec.is_confined = is_untrusted && task.spec.gate.is_some();
                }
                to_value(room.post_tasks(&me, new_tasks)?)
            }
            Request::Approve { .. } if is_untrusted || !me.is_user() => {
                return Err(Failure::new(
                    "only the user can approve a gate",
                    "Ask them to run this in a shell of their own.",
                ));
            }
            Request::Approve { id } => {
                let progress = room.move_task(&id, |_| Ok([Entry::GateApproval.by(&me, Some(&id))]))?;
                drop(room);
                self.start_gates();
                return Ok(to_value(progress)?);
            }
            Request::Negotiate(proposal) => {
                let name = proposal.contract.name.clone();
                room.decide_or_open(&me, format!("Agree on {name}"), |board| {
                    Ok(vec![board.negotiate(&me, proposal)?])
                })?;
                to_value(room.any_board()?.view_contract(&Reference { name, version: None })?)
            }
            Request::Claim(claim) => {
                let base = self.base(&mut room, &claim)?;
                to_value(room.claim_task(&me, claim, base)?)
            }
            Request::Update(update) => {
                let progress = self.update(&me, room, update)?;
                self.start_gates();
                return Ok(to_value(progress)?);
            }
            Request::Withdraw { id, reason } => {
                to_value(room.move_task(&id, |board| board.withdraw(&me, &id, reason))?)
            }
            Request::Review(Review { id, verdict, revision, findings }) => {
                let rule = |board: &Board| {
                    Ok([board.review(&me, &id, verdict, &revision, findings.unwrap_or_default())?])
                };
                to_value(room.move_task(&id, rule)?)
            }
            Request::Capacity(capacity) => {
                to_value(room.decide(|_| Ok([Entry::Capacity(capacity).by(&me, None)]))?)
            }
            Request::Survivors(processes) => to_value(room.note_survivors(&me, processes)?),
        };
        if opens {
            self.try_to_remember(&room);
        }
        Ok(reply?)
    }

    fn worktree(&self, board: &Board, task: &Id) -> Option<PathBuf> {
        let worktree = workplace::worktree(&self.label, &board.id, task);
        if worktree.exists() { Some(workplace::project_in(&self.label, &worktree)) } else { None }
    }

    /// The commit on which a task's work begins.
    fn base(&self, room: &mut MutexGuard<'_, Room>, claim: &Claim) -> Result<Option<String>> {
        let board = room.open_board()?;
        let worktree = claim.id.as_ref().and_then(|id| self.worktree(board, id));
        let git = Repository::at(worktree.as_ref().unwrap_or(&self.label.project));
        Ok(MutexGuard::unlocked(room, || git.commit_named("HEAD")))
    }

    fn update(&self, me: &AgentName, mut room: MutexGuard<'_, Room>, update: Update) -> Result<Progress> {
        let Update { id, status, revision, reason, contracts } = update;
        let reason = reason.unwrap_or_default();
        if revision.is_some() && status != Some(TaskStatus::Review) {
            return Err(Failure::new("only a move to review takes a revision", "Leave it out."));
        }
        let follow =
            |board: &Board| contracts.as_ref().map(|contracts| board.follow(me, &id, contracts)).transpose();
        match status {
            None if contracts.is_none() => {
                Err(Failure::new("no status was given", "Name the task's next state."))
            }
            None => room.move_task(&id, |board| {
                Ok(follow(board)?.into_iter().chain(Board::remark(me, &id, reason)?))
            }),
            Some(TaskStatus::Review) => {
                let remark = Board::remark(me, &id, reason)?;
                let board = room.open_board()?;
                let base = board.deliverable(me, &id)?.base.clone();
                let worktree = self.worktree(board, &id);
                let delivery = MutexGuard::unlocked(&mut room, || {
                    self.store_delivery(&id, revision, worktree.as_deref(), base.as_deref())
                })?;
                room.move_task(&id, |board| {
                    // The mount has not seen the saves in a worktree.
                    let unseen =
                        if worktree.is_some() { delivery.changed.iter().collect() } else { Vec::new() };
                    let drift = board.drift(me, Some(&id), &unseen);
                    let delivered = board.deliver(me, &id, delivery)?;
                    Ok(follow(board)?.into_iter().chain([delivered]).chain(remark).chain(drift))
                })
            }
            Some(status) => room.move_task(&id, |board| {
                Ok(follow(board)?.into_iter().chain(board.shift(me, &id, status, reason)?))
            }),
        }
    }

    /// The commit that is named, else all that a task's worktree holds, else the project as it is.
    fn store_delivery(
        &self,
        task: &Id,
        revision: Option<String>,
        worktree: Option<&Path>,
        base: Option<&str>,
    ) -> Result<Delivery> {
        let store = Revisions::open(&self.label.state)?;
        match (revision.filter(|name| !name.is_empty()), worktree) {
            (Some(name), _) => store.commit(worktree.unwrap_or(&self.label.project), &name, base),
            (None, Some(worktree)) => store.commit(worktree, &workplace::commit(worktree, task)?, base),
            (None, None) => store.snapshot(&self.label.project),
        }
    }

    fn remember(&self, room: &Room) -> Result<()> {
        if room.board().is_none() {
            return Ok(());
        }
        Memory::of(&self.label)?.remember(&room.episode(&self.label.project)?)
    }

    fn try_to_remember(&self, room: &Room) {
        if let Err(failure) = self.remember(room) {
            tracing::error!("the board is not in the memory yet: {failure}");
        }
    }

    /// Finishes what the end of the last daemon cut short.
    pub(super) fn resume_board(self: &Arc<Self>) {
        self.try_to_remember(&self.room.lock());
        self.start_gates();
    }
}
