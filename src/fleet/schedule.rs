//! What a task needs next. It follows from the board, so a fleet resumes by starting again.

use std::collections::HashMap;

use jiff::Timestamp;
use mountd::AgentName;

use super::plan::{Engine, Plan, Planned};
use crate::board::{Board, Task};
use crate::event::{Id, TaskStatus};
use crate::text::brief;

pub enum Need<'a> {
    Worker(&'a Engine),
    Reviewer(&'a Engine),
    /// The fleet moves it, for this reason.
    Move(TaskStatus, String),
    /// Its gate is running, or somebody else works on it.
    Time,
    Capacity,
    /// It has met a limit.
    User(String),
    /// It is done, or waits for other tasks.
    Nothing,
}

pub struct Situation<'a> {
    pub plan: &'a Plan,
    pub board: Board,
    /// The agents that are in the room.
    pub present: Vec<AgentName>,
    /// The providers without quota, and when they have some again.
    pub exhausted: HashMap<&'a Id, Timestamp>,
}

/// What this run of the fleet has asked of its engines.
#[derive(Default)]
pub struct Record {
    pub launches: HashMap<Id, usize>,
    /// By task, the engines whose reviewers ended without a verdict.
    pub silent_reviewers: HashMap<Id, Vec<Id>>,
}

impl<'a> Situation<'a> {
    fn available(&self) -> impl Iterator<Item = &'a Engine> {
        self.plan.engines.iter().filter(|engine| !self.exhausted.contains_key(&engine.provider))
    }

    /// No work begins that no other engine could review.
    pub fn allows_cross_review(&self) -> bool {
        self.available().count() >= 2
    }

    pub fn need(&self, planned: &Planned, task: &Task, record: &Record) -> Need<'a> {
        let limits = self.plan.limits;
        let is_of =
            |engine: &Engine, agent: &AgentName| engine.worker(&task.id).is_ok_and(|worker| worker == *agent);
        let own = self
            .plan
            .engines
            .iter()
            .find(|engine| task.owner.as_ref().is_some_and(|owner| is_of(engine, owner)));
        let launches = |engine: &Engine| record.launches.get(&engine.name).copied();
        let abandoned = || task.attempts.iter().filter(|attempt| attempt.abandoned.is_some());
        match (task.status, &task.owner) {
            (TaskStatus::Done, _) => Need::Nothing,
            _ if task.is_withdrawn => Need::User(format!(
                "it was withdrawn; `agentroom task claim {0} && agentroom task update {0} open` brings it back",
                task.id
            )),
            (TaskStatus::Review, _) => self.in_review(task, own, record),
            _ if self.board.awaited(task).next().is_some() => Need::Nothing,
            // Also an agent of a killed fleet, which takes a moment to end.
            (_, Some(owner)) if self.present.contains(owner) => Need::Time,
            (_, Some(owner)) if own.is_none() => Need::User(format!(
                "it is held by {owner}; `agentroom task update {} open` frees it",
                task.id
            )),
            _ if task.reviewed_rounds().count() >= limits.review_rounds.get() => {
                Need::User(format!("it has reached the limit of review_rounds, {}", limits.review_rounds))
            }
            _ if abandoned().count() >= limits.attempts.get() => {
                let reason = abandoned().next_back().and_then(|attempt| attempt.abandoned.as_deref());
                Need::User(format!(
                    "it has reached the limit of attempts, {}; the last ended with {}",
                    limits.attempts,
                    brief(reason.unwrap_or_default())
                ))
            }
            _ if !self.allows_cross_review() => Need::Capacity,
            _ => match own {
                Some(engine) if self.exhausted.contains_key(&engine.provider) => {
                    Need::Move(TaskStatus::Open, format!("{} has no quota", engine.provider))
                }
                Some(engine) => Need::Worker(engine),
                None => {
                    let rank = |engine: &&Engine| {
                        let failures = abandoned().filter(|attempt| is_of(engine, &attempt.owner)).count();
                        (failures, planned.engine.as_ref() != Some(&engine.name), launches(engine))
                    };
                    self.available().min_by_key(rank).map_or(Need::Capacity, Need::Worker)
                }
            },
        }
    }

    fn in_review(&self, task: &Task, own: Option<&Engine>, record: &Record) -> Need<'a> {
        if task.awaits_gate() {
            return Need::Time;
        }
        if let Some(run) =
            task.delivered().and_then(|round| round.gate.as_ref()).filter(|run| !run.has_passed())
        {
            let is_attended = task.owner.as_ref().is_some_and(|owner| self.present.contains(owner));
            return if is_attended {
                Need::Time
            } else {
                Need::Move(TaskStatus::Abandoned, format!("its gate {run}"))
            };
        }
        let silent = record.silent_reviewers.get(&task.id).map_or(&[][..], Vec::as_slice);
        if silent.len() >= self.plan.limits.attempts.get() {
            return Need::User("its reviewers have ended without a verdict".into());
        }
        let rank = |engine: &&Engine| {
            let has_written = engine.worker(&task.id).is_ok_and(|worker| task.authors.contains(&worker));
            (
                silent.iter().filter(|name| **name == engine.name).count(),
                has_written,
                record.launches.get(&engine.name),
            )
        };
        let others = self.available().filter(|engine| own.is_none_or(|own| own.name != engine.name));
        others.min_by_key(rank).map_or(Need::Capacity, Need::Reviewer)
    }
}
