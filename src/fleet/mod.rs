//! Works off a plan's tasks with vendor CLIs.
//!
//! A fleet stores no progress of its own. It looks at the board, does what each task needs
//! (`schedule`), and looks again. Its agents run below keepers, so none outlives it.

mod crew;
mod job;
mod plan;
mod plan_file;
mod prompt;
mod schedule;
mod start;
mod worktree;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use self::job::{Job, Role};
pub use self::plan::Plan;
use self::plan::{Engine, Planned};
use self::schedule::{Need, Record, Situation};
use crate::board::request::Request;
use crate::board::view::Summary;
use crate::board::{Board, Task};
use crate::client::Client;
use crate::delivery::workplace;
use crate::event::{Capacity, Decision, Id, TaskStatus};
use crate::failure::{Failure, Result};
use crate::memory::Memory;
use crate::protocol::{self, StateReply};
use crate::system::interrupt;
use crate::text::{listed, printable};

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// `EX_TEMPFAIL`: the same command will go on later.
const TRY_LATER: u8 = 75;
const COPY_PREFIX: &str = "review.";

/// A line of progress.
#[derive(Serialize)]
pub struct Note<'a> {
    done: usize,
    of: usize,
    task: Option<&'a Id>,
    text: &'a str,
}

impl Display for Note<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}/{}] ", self.done, self.of)?;
        if let Some(task) = self.task {
            write!(f, "{task}: ")?;
        }
        f.write_str(&printable(self.text))
    }
}

struct Fleet<'a> {
    client: &'a Client,
    plan: &'a Plan,
    memory: Memory,
    board_id: Id,
    workplaces: PathBuf,
    deadline: Timestamp,
    record: Record,
    /// The tasks that have an agent of this fleet.
    running: HashSet<Id>,
    /// Done tasks whose worktrees could not be merged back, and why.
    unmerged: HashMap<Id, String>,
    done: HashSet<Id>,
    /// The last note on each task and on the fleet, which is not said twice.
    said: HashMap<Option<Id>, String>,
    tell: &'a dyn Fn(&Note<'_>),
}

/// What one look at the board has found.
#[derive(Default)]
struct Turn<'a> {
    jobs: Vec<Job<'a>>,
    is_moving: bool,
    lacks_capacity: bool,
    stuck: BTreeMap<Id, String>,
}

pub fn run(
    client: &Client,
    plan: &Plan,
    path: &Path,
    retries_quota: bool,
    tell: &dyn Fn(&Note<'_>),
) -> Result<()> {
    let _lock = start::check(client, plan, path)?;
    interrupt::catch()?;
    let memory = Memory::of(client.label())?;
    let workplaces = workplace::prepare(client.label())?;
    if retries_quota {
        for engine in &plan.engines {
            memory.note_exhausted(&engine.provider, Timestamp::UNIX_EPOCH)?;
        }
    }
    start::sweep(&workplaces)?;
    let board_id = start::post(client, plan)?.id;
    let deadline = Timestamp::now() + plan.limits.time.duration();

    Fleet {
        client,
        plan,
        memory,
        board_id,
        workplaces,
        deadline,
        record: Default::default(),
        running: Default::default(),
        unmerged: Default::default(),
        done: Default::default(),
        said: Default::default(),
        tell,
    }
    .run()
}

impl<'a> Fleet<'a> {
    fn run(mut self) -> Result<()> {
        self.say(None, format!("working in room {}", self.board_id));
        let is_called_off = &AtomicBool::new(false);
        let budget = self.plan.limits.agent_time.duration();
        let (sender, reports) = crossbeam_channel::unbounded();
        let ending = std::thread::scope(|threads| {
            let mut work = || {
                while let Some(jobs) = self.look()? {
                    for job in jobs {
                        let sender = sender.clone();
                        std::thread::Builder::new().spawn_scoped(threads, move || {
                            sender.send((job.run(budget, is_called_off), job)).is_ok()
                        })?;
                    }
                    if let Ok((report, job)) = reports.recv_timeout(LOOK_EVERY) {
                        self.conclude(&job, report?)?;
                    }
                }
                Ok(())
            };
            let ending: Result<()> = work();
            is_called_off.store(true, Ordering::Relaxed);
            ending
        });
        // For the usage of those that were broken off.
        let concluded = reports.try_iter().try_for_each(|(report, job)| self.conclude(&job, report?));
        ending.and(concluded)?;
        self.close()
    }

    fn say(&mut self, task: Option<&Id>, text: String) {
        if self.said.insert(task.cloned(), text.clone()).as_ref() != Some(&text) {
            (self.tell)(&Note { done: self.done.len(), of: self.plan.tasks.len(), task, text: &text });
        }
    }

    fn situation(&self) -> Result<Situation<'a>> {
        let board = self.client.board()?.filter(|board| board.is_open() && board.id == self.board_id);
        let board =
            board.ok_or_else(|| Failure::new("the room was closed", "The same command begins a new one."))?;
        let StateReply { state, .. } = self.client.call(&protocol::Request::State)?;
        let mut exhausted = HashMap::new();
        for Engine { provider, .. } in &self.plan.engines {
            exhausted.extend(self.memory.exhausted_until(provider)?.map(|until| (provider, until)));
        }
        let present = state.agents.into_iter().map(|agent| agent.name).collect();
        Ok(Situation { plan: self.plan, board, present, exhausted })
    }

    /// The agents to start, or none once the plan is done.
    fn look(&mut self) -> Result<Option<Vec<Job<'a>>>> {
        interrupt::check()?;
        let situation = self.situation()?;
        let mut turn = Turn::default();
        self.take_done(&situation.board)?;
        if self.done.len() == self.plan.tasks.len() {
            return Ok(None);
        }
        if Timestamp::now() > self.deadline {
            let cause = format!("the fleet has reached its limit of time, {}", self.plan.limits.time);
            return Err(Failure::new(cause, "The same command goes on from here.").with_exit_code(TRY_LATER));
        }
        self.log_capacity(&situation)?;
        // Reviews come first: they let later waves begin.
        let mut tasks: Vec<_> = self
            .plan
            .tasks
            .iter()
            .filter_map(|planned| Some((planned, situation.board.tasks.get(&planned.id)?)))
            .collect();
        tasks.retain(|(_, task)| {
            !self.running.contains(&task.id) && task.spec.depends_on.iter().all(|id| self.done.contains(id))
        });
        tasks.sort_by_key(|(_, task)| task.status != TaskStatus::Review);
        for (planned, task) in tasks {
            self.attend(planned, task, situation.need(planned, task, &self.record), &mut turn)?;
        }
        if self.running.is_empty() && !turn.is_moving {
            match situation.exhausted.values().min() {
                Some(&until) if turn.lacks_capacity => self.pause(until)?,
                _ => return Err(self.standstill(turn.stuck)),
            }
        }
        Ok(Some(turn.jobs))
    }

    /// A task counts as done once its agents have ended and its work is in the shared folder.
    fn take_done(&mut self, board: &Board) -> Result<()> {
        for Planned { id, .. } in &self.plan.tasks {
            let task = board.task(id)?;
            if task.status != TaskStatus::Done
                || self.done.contains(id)
                || self.running.contains(id)
                || self.unmerged.contains_key(id)
            {
                continue;
            }
            let folder = workplace::worktree(self.client.label(), &self.board_id, id);
            if folder.exists()
                && let Err(failure) = worktree::merge_back(self.client.label(), &folder, task)
            {
                self.say(Some(id), failure.to_string());
                self.unmerged.insert(id.clone(), failure.to_string().trim_end_matches('.').into());
            } else {
                self.done.insert(id.clone());
                self.say(Some(id), "done".into());
            }
        }
        Ok(())
    }

    fn log_capacity(&mut self, situation: &Situation<'_>) -> Result<()> {
        let decision = if situation.allows_cross_review() { Decision::Replanned } else { Decision::Paused };
        for (&provider, &until) in &situation.exhausted {
            let capacity = Capacity { provider: provider.clone(), until, decision };
            if !situation.board.capacity.contains(&capacity) {
                self.say(None, capacity.to_string());
                self.client.ask_board::<()>(Request::Capacity(capacity))?;
            }
        }
        Ok(())
    }

    fn pause(&mut self, until: Timestamp) -> Result<()> {
        let news = format!("paused until {until:.0}, since too few engines have quota for cross-review");
        if until > self.deadline {
            let fix = "That is past the limit of time. The same command goes on from here.";
            return Err(Failure::new(news, fix).with_exit_code(TRY_LATER));
        }
        self.say(None, news);
        Ok(())
    }

    fn standstill(&self, mut stuck: BTreeMap<Id, String>) -> Failure {
        stuck.extend(self.unmerged.clone());
        let causes: Vec<String> = stuck.iter().map(|(task, why)| format!("task {task} ({why})")).collect();
        Failure::new(
            format!("the fleet cannot go on with {}", listed(&causes, 5)),
            "Remove the cause and run it again, or give up with `agentroom rooms close --status failed`.",
        )
    }

    fn attend(&mut self, planned: &Planned, task: &Task, need: Need<'a>, turn: &mut Turn<'a>) -> Result<()> {
        let step = match need {
            Need::Nothing => return Ok(()),
            Need::Capacity => {
                turn.lacks_capacity = true;
                return Ok(());
            }
            Need::User(why) => {
                self.say(Some(&task.id), format!("stuck, as {why}"));
                turn.stuck.insert(task.id.clone(), why);
                return Ok(());
            }
            Need::Time => Ok(None),
            Need::Move(status, reason) => self.shift(&task.id, status, reason).map(|()| None),
            _ if self.running.len() >= self.plan.limits.agents.get() => Ok(None),
            Need::Worker(engine) => self.worker(planned, task, engine),
            Need::Reviewer(engine) => self.reviewer(&task.id, engine),
        };
        turn.is_moving = true;
        if let Some(job) = step? {
            let verb = if matches!(job.role, Role::Worker { .. }) { "works on" } else { "reviews" };
            self.say(
                Some(&task.id),
                format!("{} {verb} it (wave {}, round {})", job.engine.name, planned.wave, job.verdicts + 1),
            );
            *self.record.launches.entry(job.engine.name.clone()).or_default() += 1;
            self.running.insert(task.id.clone());
            turn.jobs.push(job);
        }
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        if self.situation()?.board.tasks.iter().any(|task| task.status != TaskStatus::Done) {
            self.say(None, "the plan is done; the room stays open, as it has further tasks".into());
            return Ok(());
        }
        self.client.ask_board::<Summary>(Request::Close { status: None, summary: String::new() })?;
        self.say(None, format!("room {} is completed", self.board_id));
        Ok(())
    }
}
