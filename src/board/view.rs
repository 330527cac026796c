//! The board's replies, and their text. None grows with the board.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::contract::{Signature, Version};
use super::request::List;
use super::{Board, Fault, Round, Task};
use crate::event::{Event, FinalStatus, Id, Reference, TaskStatus};
use crate::failure::Result;
use crate::path::Pattern;
use crate::text::{aside, block, brief, listed, quoted, short};

/// A reply goes into a model's context, however large the board is.
const PAGE: usize = 50;
const MOST_SHOWN: usize = 10;
/// Of earlier rounds, and of the contracts of a task.
const SHOWN_IN_FULL: usize = 3;

fn paths(patterns: &[Pattern]) -> String {
    listed(&patterns.iter().map(|pattern| pattern.path()).collect::<Vec<_>>(), MOST_SHOWN)
}

/// A line, unless there is nothing to put in it.
fn field(f: &mut Formatter<'_>, name: &str, value: &str) -> fmt::Result {
    let gap = if value.starts_with('\n') { "" } else { " " };
    if value.is_empty() { Ok(()) } else { write!(f, "\n{name}:{gap}{value}") }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    #[serde(rename = "room")]
    pub id: Id,
    pub goal: String,
    /// None while it is open.
    pub status: Option<FinalStatus>,
    pub counts: BTreeMap<TaskStatus, usize>,
    pub ready: usize,
}

/// The first faults, and how many there are.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Faults {
    pub first: Vec<Fault>,
    pub count: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Posted {
    pub posted: Vec<Id>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Listing {
    pub board: Option<Summary>,
    pub tasks: Vec<Row>,
    /// The offset of the next page.
    pub next: Option<usize>,
    pub contracts: Vec<Reference>,
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub id: Id,
    pub title: String,
    pub status: TaskStatus,
    pub owner: Option<AgentName>,
    pub waits_for: Vec<Id>,
    /// The one that waits for a verdict.
    pub revision: Option<String>,
}

/// A task after a move, told in a few lines.
#[derive(Serialize, Deserialize)]
pub struct Progress(pub Task);

#[derive(Serialize, Deserialize)]
pub struct TaskView {
    #[serde(flatten)]
    pub task: Task,
    #[serde(rename = "is_room_open")]
    pub is_board_open: bool,
    pub waits_for: Vec<Id>,
    pub terms: Vec<ContractView>,
    pub thread: Vec<Event>,
    pub has_more_posts: bool,
}

#[derive(Serialize, Deserialize)]
pub struct ContractView {
    pub name: Id,
    pub version: usize,
    pub latest: usize,
    pub in_force: Option<usize>,
    #[serde(flatten)]
    pub text: Version,
}

impl Board {
    pub fn summary(&self) -> Summary {
        let mut counts = BTreeMap::new();
        self.tasks.iter().for_each(|task| *counts.entry(task.status).or_default() += 1);
        Summary {
            id: self.id.clone(),
            goal: self.goal.clone(),
            status: self.closed.as_ref().map(|closing| closing.status),
            counts,
            ready: self.tasks.iter().filter(|task| self.is_ready(task)).count(),
        }
    }

    /// What needs somebody comes first, and what is done last.
    pub fn list(&self, List { status, offset }: List) -> Listing {
        let mut chosen: Vec<&Task> =
            self.tasks.iter().filter(|task| status.is_none_or(|status| task.status == status)).collect();
        chosen.sort_by_cached_key(|task| match task.status {
            TaskStatus::Review => 0,
            TaskStatus::Claimed | TaskStatus::InProgress => 1,
            TaskStatus::Open | TaskStatus::Abandoned => 2 + u8::from(!self.is_ready(task)),
            TaskStatus::Done => 4,
        });
        let row = |task: &&Task| Row {
            id: task.id.clone(),
            title: task.spec.title.clone(),
            status: task.status,
            owner: task.owner.clone(),
            waits_for: self.awaited(task).map(|task| task.id.clone()).collect(),
            revision: task.delivered().map(|round| round.delivery.revision.clone()),
        };
        let contracts = self.contracts.iter().take(PAGE);
        Listing {
            board: Some(self.summary()),
            tasks: chosen.iter().skip(offset).take(PAGE).map(row).collect(),
            next: offset.checked_add(PAGE).filter(|&next| next < chosen.len()),
            contracts: contracts
                .map(|(name, contract)| Reference {
                    name: name.clone(),
                    version: Some(contract.versions.len()),
                })
                .collect(),
        }
    }

    /// Without its thread, which is in the log.
    pub fn view(&self, task: &Task) -> Result<TaskView> {
        let terms =
            task.spec.contracts.iter().take(SHOWN_IN_FULL).map(|followed| self.view_contract(followed));
        Ok(TaskView {
            task: task.clone(),
            is_board_open: self.is_open(),
            waits_for: self.awaited(task).map(|task| task.id.clone()).collect(),
            terms: terms.collect::<Result<_>>()?,
            thread: Vec::new(),
            has_more_posts: false,
        })
    }

    /// The latest version, unless another is named.
    pub fn view_contract(&self, Reference { name, version }: &Reference) -> Result<ContractView> {
        let contract = self.contract(name)?;
        let latest = contract.versions.len();
        let in_force = contract.in_force().map(|(number, _)| number);
        let (version, text) =
            self.version(&Reference { name: name.clone(), version: version.or(Some(latest)) })?;
        Ok(ContractView { name: name.clone(), version, latest, in_force, text: text.clone() })
    }
}

impl From<Vec<Fault>> for Faults {
    fn from(mut first: Vec<Fault>) -> Self {
        let count = first.len();
        first.truncate(PAGE);
        Self { first, count }
    }
}

impl Display for Faults {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Faults: {}", self.count)?;
        self.first.iter().take(MOST_SHOWN).try_for_each(|fault| write!(f, "\n  {fault}"))
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let status = self.status.map_or("open".into(), |status| status.to_string());
        write!(f, "Room {} ({status}): {}", self.id, brief(&self.goal))?;
        let mut counts: Vec<String> =
            self.counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
        if self.ready > 0 && self.status.is_none() {
            counts.push(format!("{} ready to claim", self.ready));
        }
        field(f, "Tasks", &counts.join(", "))
    }
}

impl Display for Posted {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Posted {}.", listed(&self.posted, MOST_SHOWN))
    }
}

impl Display for Listing {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(board) = &self.board else {
            return write!(f, "There are no tasks. Posting one begins a board.");
        };
        write!(f, "{board}")?;
        for Row { id, title, status, owner, waits_for, revision } in &self.tasks {
            write!(f, "\n  {id} [{status}] {}", brief(title))?;
            if let Some(owner) = owner {
                write!(f, ", owner {owner}")?;
            }
            if let Some(revision) = revision {
                write!(f, ", revision {}", short(revision))?;
            }
            if !waits_for.is_empty() {
                write!(f, ", waits for {}", listed(waits_for, 3))?;
            }
        }
        if let Some(next) = self.next {
            write!(f, "\nThere are more from offset {next}.")?;
        }
        field(f, "Contracts", &listed(&self.contracts, MOST_SHOWN))
    }
}

fn headline(f: &mut Formatter<'_>, task: &Task) -> fmt::Result {
    write!(f, "Task {} is {}", task.id, task.status.told())?;
    if let Some(owner) = &task.owner {
        write!(f, " (owner: {owner})")?;
    }
    if task.is_withdrawn {
        write!(f, " (withdrawn)")?;
    }
    write!(f, ": {}", brief(&task.spec.title))
}

fn rounds(f: &mut Formatter<'_>, task: &Task, most: usize) -> fmt::Result {
    let count = task.rounds.len();
    for (at, Round { delivery, gate, review, .. }) in
        task.rounds.iter().enumerate().skip(count.saturating_sub(most))
    {
        let number = at + 1;
        let quote = if at + SHOWN_IN_FULL < count { aside } else { block };
        let form = if delivery.is_commit { "a commit" } else { "a snapshot" };
        write!(f, "\nRound {number}: revision {}, {form}", short(&delivery.revision))?;
        if delivery.is_empty {
            write!(f, " with no changes")?;
        } else {
            write!(f, " that changes {}", listed(&delivery.changed, MOST_SHOWN))?;
        }
        match gate {
            Some(run) if run.has_passed() => write!(f, "\nThe gate passed.")?,
            Some(run) => write!(f, "\nThe gate {run}.{}", quote(&run.output))?,
            None if number == count && task.awaits_approval() => {
                write!(
                    f,
                    "\nThe gate cannot be confined here, and waits for the user's `agentroom task approve {}`.",
                    task.id
                )?;
            }
            None if number == count && task.awaits_gate() => write!(f, "\nThe gate is running.")?,
            None => {}
        }
        if let Some(review) = review {
            let by = &review.stamp.by;
            let seq = review.stamp.seq;
            write!(f, "\n[{seq}] {} from {by}.{}", review.verdict, quote(&review.findings))?;
        }
    }
    Ok(())
}

impl Display for Progress {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        headline(f, &self.0)?;
        rounds(f, &self.0, 1)
    }
}

impl Display for TaskView {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Task { id, spec, attempts, drifted, files, .. } = &self.task;
        headline(f, &self.task)?;
        field(f, "Description", &block(&spec.description))?;
        field(f, "Depends on", &listed(&spec.depends_on, MOST_SHOWN))?;
        field(f, "Waits for", &listed(&self.waits_for, MOST_SHOWN))?;
        field(f, "Paths", &paths(&spec.paths))?;
        field(f, "Gate", &spec.gate.as_deref().map(quoted).unwrap_or_default())?;
        field(f, "Follows", &listed(&spec.contracts, MOST_SHOWN))?;
        self.terms.iter().try_for_each(|contract| write!(f, "\n{contract}"))?;
        field(f, "Contract drift in", &listed(&Vec::from_iter(drifted), MOST_SHOWN))?;
        for attempt in attempts.iter().rev().take(MOST_SHOWN).rev() {
            if let Some(reason) = &attempt.abandoned {
                write!(f, "\nAbandoned by {}.{}", attempt.owner, aside(reason))?;
            }
        }
        field(f, "Saved", &listed(&Vec::from_iter(files), MOST_SHOWN))?;
        rounds(f, &self.task, MOST_SHOWN)?;
        if self.task.status == TaskStatus::Claimed {
            write!(
                f,
                "\nIts owner moves it to in_progress to start, and then to review: `agentroom task update {id} in_progress`."
            )?;
        }
        if self.task.delivered().is_some() {
            write!(f, "\n`agentroom task checkout {id} DIR` copies the delivered files.")?;
        }
        for post in &self.thread {
            write!(f, "\n[{}] {}: {}", post.seq, post.agent, post.kind.detail())?;
        }
        match self.thread.last() {
            Some(last) if self.has_more_posts => write!(f, "\nThe thread goes on after {}.", last.seq),
            _ => Ok(()),
        }
    }
}

impl Display for ContractView {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { name, version, latest, in_force, text } = self;
        let signed = |Signature { stamp, reason }: &Signature| format!("{} {}", stamp.by, brief(reason));
        write!(f, "Contract {name}@{version} is {}:{}", text.state(), block(&text.terms.body))?;
        field(f, "Tied to", &paths(&text.terms.paths))?;
        field(f, "Proposed by", &signed(&text.proposed))?;
        field(
            f,
            "Accepted by",
            &listed(&text.accepted.iter().map(signed).collect::<Vec<_>>(), SHOWN_IN_FULL),
        )?;
        field(f, "Frozen by", &text.frozen.as_ref().map(signed).unwrap_or_default())?;
        let other = |number: Option<usize>| {
            number.filter(|number| number != version).map(|number| format!("{name}@{number}"))
        };
        field(f, "In force", &other(*in_force).unwrap_or_default())?;
        field(f, "Latest", &other(Some(*latest)).unwrap_or_default())
    }
}
