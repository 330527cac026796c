//! A task, and all that has happened to it.

use std::collections::{BTreeSet, HashMap};
use std::ops::Deref;

use jiff::Timestamp;
use mountd::AgentName;
use serde::{Deserialize, Serialize, Serializer};

use super::Stamp;
use crate::event::{Delivery, Entry, Event, GateRun, Id, Reference, Spec, TaskStatus, Verdict};
use crate::path::RoomPath;

/// How many of a task's files are named. The log has them all.
pub const MOST_FILES: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub id: Id,
    #[serde(flatten)]
    pub spec: Spec,
    pub status: TaskStatus,
    /// When it got its status.
    pub since: Timestamp,
    pub posted: Stamp,
    /// Abandoned while nobody had it, as no longer wanted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_withdrawn: bool,
    pub owner: Option<AgentName>,
    pub attempts: Vec<Attempt>,
    /// The git commit on which work began.
    pub base: Option<String>,
    /// Everybody who has saved or delivered work for it.
    pub authors: BTreeSet<AgentName>,
    pub saves: u64,
    pub files: BTreeSet<RoomPath>,
    /// Its contracts whose files have changed although they were frozen.
    pub drifted: BTreeSet<Id>,
    pub rounds: Vec<Round>,
}

/// One owner's time with a task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub owner: AgentName,
    pub model: String,
    pub claimed: Timestamp,
    pub saves: u64,
    /// The reason, if that is how it ended.
    pub abandoned: Option<String>,
}

/// A delivery and what became of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Round {
    pub delivered: Stamp,
    #[serde(flatten)]
    pub delivery: Delivery,
    /// The task's saves by then.
    pub saves: u64,
    pub gate: Option<GateRun>,
    /// Its gate could not be confined.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_held: bool,
    pub review: Option<Review>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Review {
    #[serde(flatten)]
    pub stamp: Stamp,
    pub verdict: Verdict,
    pub findings: String,
}

impl Task {
    pub(super) fn new(id: Id, spec: Spec, posted: Stamp) -> Self {
        Self {
            id,
            spec,
            status: TaskStatus::Open,
            since: posted.time,
            posted,
            is_withdrawn: false,
            owner: None,
            attempts: Vec::new(),
            base: None,
            authors: BTreeSet::new(),
            saves: 0,
            files: BTreeSet::new(),
            drifted: BTreeSet::new(),
            rounds: Vec::new(),
        }
    }

    pub(super) fn take(&mut self, entry: &Entry, stamp: &Stamp) {
        match entry {
            Entry::TaskClaim { owner, model, base } => {
                self.owner = Some(owner.clone());
                self.is_withdrawn = false;
                self.base = self.base.take().or_else(|| base.clone());
                let owner = owner.clone();
                let model = model.clone();
                self.attempts.push(Attempt { owner, model, claimed: stamp.time, saves: 0, abandoned: None });
                self.enter(TaskStatus::Claimed, stamp);
            }
            Entry::TaskMove { owner: None, status: TaskStatus::Abandoned, .. } => {
                self.is_withdrawn = true;
                self.enter(TaskStatus::Abandoned, stamp);
            }
            Entry::TaskMove { status, reason, .. } => {
                if let (TaskStatus::Abandoned, Some(attempt)) = (status, self.attempts.last_mut()) {
                    attempt.abandoned = Some(reason.clone());
                }
                if status.is_free() {
                    self.owner = None;
                }
                self.enter(*status, stamp);
            }
            Entry::TaskFollow { contracts } => {
                let is_kept = |old: &&Reference| contracts.contains(old);
                let kept: Vec<&Id> =
                    self.spec.contracts.iter().filter(is_kept).map(|old| &old.name).collect();
                self.drifted.retain(|name| kept.contains(&name));
                self.spec.contracts.clone_from(contracts);
            }
            Entry::Delivery(delivery) => {
                self.authors.extend(self.owner.clone());
                let delivered = stamp.clone();
                let delivery = delivery.clone();
                self.rounds.push(Round {
                    delivered,
                    delivery,
                    saves: self.saves,
                    gate: None,
                    is_held: false,
                    review: None,
                });
                self.enter(TaskStatus::Review, stamp);
            }
            Entry::Gate { round, run, .. } => {
                if let Some(round) = round.checked_sub(1).and_then(|index| self.rounds.get_mut(index)) {
                    round.gate = Some(run.clone());
                }
            }
            Entry::GateHold { round, .. } => {
                if let Some(round) = round.checked_sub(1).and_then(|index| self.rounds.get_mut(index)) {
                    round.is_held = true;
                }
            }
            Entry::GateApproval => self.spec.is_confined = false,
            Entry::Review { verdict, findings, .. } => {
                if let Some(round) = self.rounds.last_mut() {
                    let findings = findings.clone();
                    round.review = Some(Review { stamp: stamp.clone(), verdict: *verdict, findings });
                }
                self.enter(
                    if *verdict == Verdict::Approved { TaskStatus::Done } else { TaskStatus::InProgress },
                    stamp,
                );
            }
            _ => {}
        }
    }

    fn enter(&mut self, status: TaskStatus, stamp: &Stamp) {
        self.status = status;
        self.since = stamp.time;
    }

    pub(super) fn take_save(&mut self, save: &Event) {
        self.saves += 1;
        if let Some(attempt) = self.attempts.last_mut() {
            attempt.saves += 1;
        }
        self.authors.insert(save.agent.clone());
        let places_left = MOST_FILES - self.files.len();
        self.files.extend(save.changed_paths().take(places_left).cloned());
    }

    pub fn is_unfinished(&self) -> bool {
        self.status != TaskStatus::Done && !self.is_withdrawn
    }

    /// The round that waits for a verdict.
    pub fn delivered(&self) -> Option<&Round> {
        if self.status == TaskStatus::Review { self.rounds.last() } else { None }
    }

    pub fn awaits_gate(&self) -> bool {
        self.spec.gate.is_some() && self.delivered().is_some_and(|round| round.gate.is_none())
    }

    pub fn awaits_approval(&self) -> bool {
        self.spec.is_confined && self.awaits_gate() && self.delivered().is_some_and(|round| round.is_held)
    }

    pub fn reviewed_rounds(&self) -> impl DoubleEndedIterator<Item = (&Round, &Review)> {
        self.rounds.iter().filter_map(|round| Some((round, round.review.as_ref()?)))
    }

    pub fn follows(&self, contract: &Id) -> bool {
        self.spec.contracts.iter().any(|followed| followed.name == *contract)
    }
}

/// In the order of posting, so that each comes after its dependencies.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<Task>")]
pub struct Tasks {
    list: Vec<Task>,
    /// By id in lower case: ids become folder names, so no two may differ in case alone.
    index: HashMap<String, usize>,
}

impl Tasks {
    pub fn get(&self, id: &Id) -> Option<&Task> {
        self.resembling(id).filter(|task| task.id == *id)
    }

    pub(super) fn get_mut(&mut self, id: &Id) -> Option<&mut Task> {
        self.index.get(&id.as_str().to_lowercase()).map(|&at| &mut self.list[at])
    }

    pub(super) fn resembling(&self, id: &Id) -> Option<&Task> {
        self.index.get(&id.as_str().to_lowercase()).map(|&at| &self.list[at])
    }

    pub(super) fn push(&mut self, task: Task) {
        self.index.insert(task.id.as_str().to_lowercase(), self.list.len());
        self.list.push(task);
    }
}

impl Deref for Tasks {
    type Target = [Task];

    fn deref(&self) -> &[Task] {
        &self.list
    }
}

impl From<Vec<Task>> for Tasks {
    fn from(list: Vec<Task>) -> Self {
        let mut tasks = Self::default();
        for task in list {
            tasks.push(task);
        }
        tasks
    }
}

impl Serialize for Tasks {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.list.serialize(serializer)
    }
}
