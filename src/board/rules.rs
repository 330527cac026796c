//! Which moves are allowed. Each returns the events to log, and changes nothing.

use std::collections::HashMap;

use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::{Board, Task, graph};
use crate::event::{Delivery, Entry, Event, FinalStatus, Id, Kind, Reference, Spec, TaskStatus, Verdict};
use crate::failure::{Failure, Result, check_length};
use crate::text::{listed, short};

// The whole board is in memory, is replayed at each mount and is sent to a fleet at each of its steps.
const MOST_TASKS: usize = 10_000;
/// Of a task's dependencies, paths, contracts, owners and rounds.
const MOST_ITEMS: usize = 200;
const LONGEST_TITLE: usize = 200;
pub(super) const LONGEST_REASON: usize = 2000;
pub(super) const LONGEST_TEXT: usize = 16_000;
const LONGEST_GATE_SECONDS: u32 = 24 * 3600;
/// Git's own shortest abbreviation by default.
const SHORTEST_REVISION: usize = 7;

/// A task to post. Without an id it gets the next free one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewTask {
    pub id: Option<Id>,
    pub spec: Spec,
}

pub(super) fn check_text(what: &str, text: &str, most: usize) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Failure::new(format!("the {what} is missing"), "Give it in a few words."));
    }
    check_length(what, text, most)
}

pub(super) fn check_count(what: &str, count: usize) -> Result<()> {
    if count > MOST_ITEMS {
        return Err(Failure::new(
            format!("{count} {what} are over the limit of {MOST_ITEMS}"),
            "Split the work.",
        ));
    }
    Ok(())
}

impl Spec {
    pub fn check(&self) -> Result<()> {
        check_text("title", &self.title, LONGEST_TITLE)?;
        check_length("description", &self.description, LONGEST_TEXT)?;
        check_count("dependencies", self.depends_on.len())?;
        check_count("paths", self.paths.len())?;
        if let Some(gate) = &self.gate {
            check_text("gate", gate, LONGEST_REASON)?;
            if gate.contains('\0') {
                return Err(Failure::new("the gate holds a NUL character", "Give a shell command."));
            }
        }
        if self.gate_seconds.is_some_and(|seconds| !(1..=LONGEST_GATE_SECONDS).contains(&seconds)) {
            let fix = format!("Give 1 to {LONGEST_GATE_SECONDS} seconds.");
            return Err(Failure::new("the gate's time limit is out of range", fix));
        }
        Ok(())
    }
}

impl Board {
    /// The first event of a new board, and the board after it.
    pub fn open(me: &AgentName, goal: String) -> Result<(Event, Self)> {
        check_text("goal", &goal, LONGEST_REASON)?;
        let id = Id::of_new_board();
        let event = Entry::BoardOpen { board: id.clone(), goal: goal.clone() }.by(me, None);
        let board = Self::new(id, goal, &event);
        Ok((event, board))
    }

    pub fn close(&self, me: &AgentName, status: Option<FinalStatus>, summary: String) -> Result<Event> {
        check_length("summary", &summary, LONGEST_REASON)?;
        if !me.is_user() && *me != self.opened.by {
            let cause = format!("room {} was opened by {}", self.id, self.opened.by);
            return Err(Failure::new(cause, "Only they or the user can close it."));
        }
        let unfinished: Vec<&Id> =
            self.tasks.iter().filter(|task| task.is_unfinished()).map(|task| &task.id).collect();
        let status = status.unwrap_or(FinalStatus::Completed);
        if status == FinalStatus::Completed && !unfinished.is_empty() {
            let cause = format!("the room is not completed, as {} is not done", listed(&unfinished, 5));
            let fix = "Close it with the status failed or cancelled, or drop a task with `agentroom task withdraw`.";
            return Err(Failure::new(cause, fix));
        }
        Ok(Entry::BoardClose { status, summary }.by(me, None))
    }

    /// All tasks or none. They may depend on each other. A refusal has the position of its task.
    pub fn post(&self, me: &AgentName, new_tasks: Vec<NewTask>) -> Result<Vec<Event>, (usize, Failure)> {
        if self.tasks.len() + new_tasks.len() > MOST_TASKS {
            let cause = format!("a board holds {MOST_TASKS} tasks");
            return Err((
                MOST_TASKS - self.tasks.len(),
                Failure::new(cause, "Open a new room for the rest."),
            ));
        }
        let ids = self.ids_for(&new_tasks);
        let positions = self.positions_of(&ids)?;
        let position =
            |id: &Id| positions.get(&id.as_str().to_lowercase()).copied().filter(|&at| ids[at] == *id);
        let mut needs = Vec::new();
        let mut events = Vec::new();
        for (at, NewTask { spec, .. }) in new_tasks.into_iter().enumerate() {
            let spec = self.checked(&ids[at], spec, |id| position(id).is_some()).map_err(|why| (at, why))?;
            needs.push(spec.depends_on.iter().filter_map(position).collect());
            events.push(Some(Entry::TaskPost { spec }.by(me, Some(&ids[at]))));
        }
        let order = graph::sort(&needs).map_err(|cycle| {
            let names: Vec<&str> = cycle.iter().take(10).map(|&at| ids[at].as_str()).collect();
            let cause = format!("the dependencies form a cycle: {}", names.join(" needs "));
            (cycle[0], Failure::new(cause, "Remove one of them."))
        })?;
        Ok(order.into_iter().filter_map(|at| events[at].take()).collect())
    }

    fn ids_for(&self, new_tasks: &[NewTask]) -> Vec<Id> {
        let mut free_ids =
            (self.tasks.len() + 1..).map(Id::of_task).filter(|id| self.tasks.resembling(id).is_none());
        new_tasks.iter().filter_map(|task| task.id.clone().or_else(|| free_ids.next())).collect()
    }

    /// Where each new id stands, by its lower case. Refuses one that is taken, in any letter case.
    fn positions_of(&self, ids: &[Id]) -> Result<HashMap<String, usize>, (usize, Failure)> {
        let mut positions = HashMap::new();
        for (at, id) in ids.iter().enumerate() {
            let earlier = positions.insert(id.as_str().to_lowercase(), at).map(|earlier| &ids[earlier]);
            if let Some(taken) = earlier.or(self.tasks.resembling(id).map(|task| &task.id)) {
                return Err((
                    at,
                    Failure::new(format!("there is a task {taken} already"), "Choose another id."),
                ));
            }
        }
        Ok(positions)
    }

    fn checked(&self, id: &Id, mut spec: Spec, is_new: impl Fn(&Id) -> bool) -> Result<Spec> {
        spec.check()?;
        spec.depends_on.sort();
        spec.depends_on.dedup();
        if let Some(unknown) = spec.depends_on.iter().find(|id| !is_new(id) && self.tasks.get(id).is_none()) {
            let cause = format!("task {id} depends on {unknown}, and there is no such task");
            return Err(Failure::new(cause, "Post that first, or check its spelling and letter case."));
        }
        Ok(Spec { contracts: self.pin(&spec.contracts)?, ..spec })
    }

    /// No event if `owner` has the task already.
    pub fn claim(
        &self,
        me: &AgentName,
        id: &Id,
        owner: &AgentName,
        model: Option<String>,
        base: Option<String>,
    ) -> Result<Option<Event>> {
        let task = self.task(id)?;
        if owner != me && !me.is_user() {
            return Err(Failure::new("only the user can claim a task for another", "Claim it yourself."));
        }
        if task.status.is_active() && task.owner.as_ref() == Some(owner) {
            return Ok(None);
        }
        if !task.status.is_free() {
            return Err(refusal(task, "cannot be claimed"));
        }
        let awaited: Vec<String> =
            self.awaited(task).map(|task| format!("{} ({})", task.id, task.status)).collect();
        if !awaited.is_empty() {
            let cause = format!("task {id} is {}, but waits for {}", task.status, listed(&awaited, 5));
            return Err(Failure::new(cause, "Claim without an id to get a task that is ready."));
        }
        check_count("owners of one task", task.attempts.len() + 1)?;
        // `claude-2` is the same model as `claude-1`, as far as the room can tell.
        let stem = owner.as_str().rsplit_once('-').filter(|(_, number)| number.parse::<u32>().is_ok());
        let model = model.unwrap_or_else(|| stem.map_or(owner.as_str(), |(stem, _)| stem).into());
        check_text("model", &model, LONGEST_TITLE)?;
        Ok(Some(Entry::TaskClaim { owner: owner.clone(), model, base }.by(me, Some(id))))
    }

    fn own_task(&self, me: &AgentName, id: &Id, status: TaskStatus) -> Result<&Task> {
        let task = self.task(id)?;
        if task.owner.as_ref().is_some_and(|owner| owner != me) && !me.is_user() {
            return Err(refusal(task, "only its owner or the user can move it"));
        }
        let is_allowed = match (task.status, status) {
            (_, TaskStatus::Done) => return Err(refusal(task, "only an approving review makes a task done")),
            (TaskStatus::InProgress, TaskStatus::Review) => true,
            (
                TaskStatus::Claimed | TaskStatus::InProgress | TaskStatus::Review,
                TaskStatus::InProgress | TaskStatus::Abandoned,
            ) => true,
            // An agent that gives up is counted. The user may take a task back without blame.
            (TaskStatus::Claimed | TaskStatus::InProgress | TaskStatus::Review, TaskStatus::Open) => {
                me.is_user()
            }
            _ => false,
        };
        if is_allowed { Ok(task) } else { Err(refusal(task, &format!("cannot move to {status}"))) }
    }

    /// Any move but that to `review`, which is a delivery. No event if the task is there already.
    pub fn shift(
        &self,
        me: &AgentName,
        id: &Id,
        status: TaskStatus,
        reason: String,
    ) -> Result<Option<Event>> {
        check_length("reason", &reason, LONGEST_REASON)?;
        let task = self.own_task(me, id, status)?;
        if status == TaskStatus::Review {
            return Err(refusal(task, "a review needs a revision"));
        }
        if task.status == status {
            return Ok(None);
        }
        Ok(Some(Entry::TaskMove { owner: task.owner.clone(), status, reason }.by(me, Some(id))))
    }

    /// The reason for an update whose event has no field for one, as a post in the task's thread.
    pub fn remark(me: &AgentName, id: &Id, message: String) -> Result<Option<Event>> {
        check_length("reason", &message, LONGEST_REASON)?;
        if message.trim().is_empty() {
            return Ok(None);
        }
        let kind = Kind::Message { message, status: None, topic: None, reply_to: None, to: None };
        Ok(Some(Event { task: Some(id.clone()), ..Event::now(me, None, kind) }))
    }

    /// Gives up a task that nobody has, so that it is not offered and the board does not wait for it.
    pub fn withdraw(&self, me: &AgentName, id: &Id, reason: String) -> Result<Option<Event>> {
        check_length("reason", &reason, LONGEST_REASON)?;
        let task = self.task(id)?;
        if !task.status.is_free() {
            return Err(refusal(task, "cannot be withdrawn"));
        }
        if !me.is_user() && *me != task.posted.by {
            let cause = format!("task {id} was posted by {}", task.posted.by);
            return Err(Failure::new(cause, "Only they or the user can withdraw it."));
        }
        let waiting =
            self.tasks.iter().filter(|other| other.is_unfinished() && other.spec.depends_on.contains(id));
        let waiting: Vec<&Id> = waiting.map(|other| &other.id).collect();
        if !waiting.is_empty() {
            let cause = format!("task {id} is needed by {}", listed(&waiting, 5));
            return Err(Failure::new(cause, "Withdraw what depends on it first."));
        }
        if task.is_withdrawn {
            return Ok(None);
        }
        Ok(Some(Entry::TaskMove { owner: None, status: TaskStatus::Abandoned, reason }.by(me, Some(id))))
    }

    pub fn follow(&self, me: &AgentName, id: &Id, contracts: &[Reference]) -> Result<Event> {
        let task = self.task(id)?;
        if !me.is_user() && me != task.owner.as_ref().unwrap_or(&task.posted.by) {
            return Err(refusal(task, "only its owner or the user can change its contracts"));
        }
        if matches!(task.status, TaskStatus::Review | TaskStatus::Done) {
            return Err(refusal(task, "was delivered under the contracts that it has"));
        }
        Ok(Entry::TaskFollow { contracts: self.pin(contracts)? }.by(me, Some(id)))
    }

    pub fn deliverable(&self, me: &AgentName, id: &Id) -> Result<&Task> {
        let task = self.own_task(me, id, TaskStatus::Review)?;
        check_count("rounds of one task", task.rounds.len() + 1).map(|()| task)
    }

    pub fn deliver(&self, me: &AgentName, id: &Id, mut delivery: Delivery) -> Result<Event> {
        let task = self.deliverable(me, id)?;
        let last = task.reviewed_rounds().next_back().map(|(round, _)| round);
        delivery.is_empty |= last.is_some_and(|round| round.delivery.tree == delivery.tree);
        if !delivery.is_commit {
            // A snapshot holds everybody's work, so only the saves tell what is this task's.
            delivery.is_empty |= task.saves == last.map_or(0, |round| round.saves);
            delivery.changed = task.files.iter().cloned().collect();
        }
        delivery.changed.truncate(super::task::MOST_FILES);
        Ok(Entry::Delivery(delivery).by(me, Some(id)))
    }

    pub fn review(
        &self,
        me: &AgentName,
        id: &Id,
        verdict: Verdict,
        revision: &str,
        findings: String,
    ) -> Result<Event> {
        let task = self.task(id)?;
        let round = task.delivered().ok_or_else(|| refusal(task, "has no delivery to review"))?;
        if task.authors.contains(me) {
            let cause = format!("task {id} is in review, and you are an author of it");
            return Err(Failure::new(cause, "Another agent must give the verdict."));
        }
        let delivered = &round.delivery.revision;
        let given = revision.trim().to_ascii_lowercase();
        if given.len() < SHORTEST_REVISION || !delivered.starts_with(&given) {
            let cause =
                format!("task {id} is in review at revision {}, not at the one you name", short(delivered));
            return Err(Failure::new(cause, "Review that revision, and name it in the verdict."));
        }
        check_length("findings", &findings, LONGEST_TEXT)?;
        match (verdict, &round.gate) {
            (Verdict::Changes, _) => check_text("list of findings", &findings, LONGEST_TEXT)?,
            (Verdict::Approved, None) if task.awaits_gate() => {
                let cause = format!("task {id} is in review, and its gate is still running");
                return Err(Failure::new(cause, "Give the verdict once the task shows the gate's result."));
            }
            (Verdict::Approved, Some(run)) if !run.has_passed() && !me.is_user() => {
                let cause = format!("task {id} is in review, and its gate {run}");
                return Err(Failure::new(cause, "Ask for CHANGES: only the user can overrule a gate."));
            }
            (Verdict::Approved, _) => {}
        }
        let owner = task.owner.clone();
        let revision = delivered.clone();
        Ok(Entry::Review { owner, verdict, revision, findings }.by(me, Some(id)))
    }
}

fn refusal(task: &Task, why: &str) -> Failure {
    let allowed = match task.status {
        TaskStatus::Open | TaskStatus::Abandoned => {
            "it can be claimed, or dropped with `agentroom task withdraw`"
        }
        TaskStatus::Claimed => "its owner can move it to in_progress or abandoned",
        TaskStatus::InProgress => "its owner can move it to review or abandoned",
        TaskStatus::Review => {
            "another agent can give a verdict, or its owner can move it to in_progress or abandoned"
        }
        TaskStatus::Done => "nothing is allowed: post a new task for further work",
    };
    let owner = task.owner.as_ref().map(|owner| format!(" (owner: {owner})")).unwrap_or_default();
    Failure::new(
        format!("task {} is {}{owner}, and {why}", task.id, task.status.told()),
        format!("From there {allowed}."),
    )
}
