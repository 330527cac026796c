//! Puts a plan on the board, or as much of it as an earlier run has not.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use super::plan::{Plan, Planned, Settled};
use super::worktree;
use crate::board::Board;
use crate::board::request::Request;
use crate::board::view::{ContractView, Posted, Summary};
use crate::client::Client;
use crate::event::Spec;
use crate::failure::{Failure, Result};
use crate::protocol::{self, StateReply};
use crate::text::brief;

/// Makes sure that the plan can run here. The lock keeps other fleets out.
pub fn check(client: &Client, plan: &Plan, path: &Path) -> Result<File> {
    client.require_home("a fleet")?;
    let lock = File::create(client.label().state.join("fleet.lock"))?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => {
            Failure::new("a fleet is running in this room", "Wait for it, or end it with Ctrl-C.")
        }
        TryLockError::Error(error) => error.into(),
    })?;
    let StateReply { you, .. } = client.call(&protocol::Request::State)?;
    if !you.is_user() {
        return Err(Failure::new(format!("you are the agent {you}"), "Only the user can start a fleet."));
    }
    plan.engines.iter().try_for_each(|engine| engine.vendor.version().map(drop))?;
    let place = |task: &Planned| format!("{}:{}", path.display(), task.line);
    if let Some(task) = plan.tasks.iter().find(|task| task.has_worktree) {
        worktree::check_project(client.label()).map_err(|failure| failure.within(place(task)))?;
    }
    let Some(board) = client.board()?.filter(Board::is_open) else { return Ok(lock) };
    if board.goal != plan.goal {
        let cause = format!("room {} is open with another goal, {}", board.id, brief(&board.goal));
        return Err(Failure::new(cause, "Close it first: `agentroom rooms close`."));
    }
    let fix = "Change it back, give it a new name, or close the room to begin anew.";
    let is_changed = |task: &&Planned| {
        board.tasks.get(&task.id).is_some_and(|posted| !asks_the_same(&posted.spec, &task.spec))
    };
    if let Some(task) = plan.tasks.iter().find(is_changed) {
        return Err(Failure::new(format!("task {} differs from the one on the board", task.id), fix)
            .within(place(task)));
    }
    for Settled { name, terms, .. } in &plan.contracts {
        if board
            .contracts
            .get(name)
            .is_some_and(|posted| posted.versions.iter().all(|version| version.terms.body != terms.body))
        {
            return Err(Failure::new(format!("contract {name} differs from the one on the board"), fix)
                .within(path.display()));
        }
    }
    Ok(lock)
}

/// A task may have moved on to other versions of its contracts.
fn asks_the_same(posted: &Spec, planned: &Spec) -> bool {
    let comparable = |spec: &Spec| {
        let mut spec = Spec { contracts: Vec::new(), ..spec.clone() };
        spec.depends_on.sort();
        spec.depends_on.dedup();
        serde_json::to_value(spec).ok()
    };
    comparable(posted) == comparable(planned)
}

pub fn post(client: &Client, plan: &Plan) -> Result<Board> {
    if !client.board()?.is_some_and(|board| board.is_open()) {
        client.ask_board::<Summary>(Request::Open { goal: plan.goal.clone() })?;
    }
    let board = client.board()?.ok_or_else(|| Failure::internal("the room did not open"))?;
    for settled in &plan.contracts {
        let taken = match board.contracts.get(&settled.name) {
            None => 0,
            Some(contract) if contract.in_force().is_none() => 1,
            Some(_) => 2,
        };
        for step in settled.steps().into_iter().skip(taken) {
            client.ask_board::<ContractView>(Request::Negotiate(step))?;
        }
    }
    // Few enough for one request. The plan has each after its dependencies.
    for some in
        Vec::from_iter(plan.tasks.iter().filter(|task| board.tasks.get(&task.id).is_none())).chunks(20)
    {
        client.ask_board::<Posted>(Request::Post(some.iter().map(|task| task.new_task()).collect()))?;
    }
    Ok(board)
}

/// Removes the copies that a killed fleet's reviewers have left.
pub fn sweep(workplaces: &Path) -> Result<()> {
    for entry in fs::read_dir(workplaces)? {
        let entry = entry?;
        if entry.file_name().as_encoded_bytes().starts_with(super::COPY_PREFIX.as_bytes()) {
            // One that cannot be removed only takes up space.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}
