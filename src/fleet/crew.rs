//! What a fleet does on the board before an agent starts, and after it has ended.

use jiff::{SignedDuration, Timestamp};

use super::job::{Job, Report, Role};
use super::plan::{Engine, Planned};
use super::{COPY_PREFIX, Fleet, prompt, worktree};
use crate::board::Task;
use crate::board::request::{Claim, Request, Update};
use crate::board::view::{Progress, TaskView};
use crate::delivery::revisions::Revisions;
use crate::delivery::workplace;
use crate::event::{Id, TaskStatus};
use crate::failure::Result;
use crate::text::brief;
use crate::vendors::End;

/// How long a provider is left alone that has not said when its quota resets.
const UNKNOWN_RESET: SignedDuration = SignedDuration::from_mins(30);
/// A reset time that has passed already must not start a loop of launches.
const SOONEST_RESET: SignedDuration = SignedDuration::from_secs(5);

impl<'a> Fleet<'a> {
    pub(super) fn shift(&mut self, id: &Id, status: TaskStatus, reason: String) -> Result<()> {
        let reason: String = reason.chars().take(1000).collect();
        self.client.ask_board::<Progress>(Request::Update(Update::to(status, id, Some(reason.clone()))))?;
        self.say(Some(id), format!("{status}, as {reason}"));
        Ok(())
    }

    fn view(&self, id: &Id) -> Result<TaskView> {
        self.client.ask_board(Request::Show { id: id.clone(), after: None })
    }

    /// None if the task cannot be claimed just now.
    pub(super) fn worker(
        &mut self,
        planned: &Planned,
        task: &Task,
        engine: &'a Engine,
    ) -> Result<Option<Job<'a>>> {
        let label = self.client.label();
        let id = &task.id;
        let agent = engine.worker(&task.id)?;
        let own_folder = workplace::worktree(label, &self.board_id, id);
        if planned.has_worktree && task.attempts.is_empty() {
            // One from before the first claim lacks what was done since.
            if own_folder.exists() {
                worktree::remove(label, &own_folder)?;
            }
            worktree::create(label, &own_folder)?;
        }
        let claim = Claim { id: Some(id.clone()), owner: Some(agent.clone()), model: Some(engine.label()) };
        if let Err(refusal) = self.client.ask_board::<TaskView>(Request::Claim(claim)) {
            self.say(Some(id), format!("waits: {refusal}"));
            return Ok(None);
        }
        self.client.ask_board::<Progress>(Request::Update(Update::to(TaskStatus::InProgress, id, None)))?;
        let has_worktree = own_folder.exists();
        let prompt = prompt::worker(&agent, &self.plan.goal, &self.view(id)?, has_worktree);
        let role = Role::Worker {
            folder: if has_worktree {
                workplace::project_in(label, &own_folder)
            } else {
                label.mountpoint.clone()
            },
        };
        Ok(Some(Job {
            task: id.clone(),
            engine,
            agent,
            prompt,
            role,
            verdicts: task.reviewed_rounds().count(),
        }))
    }

    /// None if somebody else was quicker.
    pub(super) fn reviewer(&self, id: &Id, engine: &'a Engine) -> Result<Option<Job<'a>>> {
        let view = self.view(id)?;
        let agent = engine.reviewer(id)?;
        let Some(round) = view.task.delivered() else { return Ok(None) };
        let copy = tempfile::Builder::new().prefix(COPY_PREFIX).tempdir_in(&self.workplaces)?;
        Revisions::open(&self.client.label().state)?.check_out(&round.delivery, copy.path())?;
        let prompt = prompt::reviewer(&agent, &self.plan.goal, &view, round);
        let verdicts = view.task.reviewed_rounds().count();
        Ok(Some(Job { task: id.clone(), engine, agent, prompt, role: Role::Reviewer { copy }, verdicts }))
    }

    /// Draws the consequences of an agent's end. The board says what it did, and not its own words.
    pub(super) fn conclude(&mut self, job: &Job<'_>, Report { end, spent }: Report) -> Result<()> {
        let Job { task: id, engine, agent, .. } = job;
        self.running.remove(id);
        self.memory.note_usage(&self.board_id, id, &engine.label(), spent)?;
        let Some(end) = end else { return Ok(()) };
        let task = self.view(id)?.task;
        let verdict = task.reviewed_rounds().nth(job.verdicts).map(|(_, review)| review);
        let is_undelivered =
            task.status.is_active() && task.owner.as_ref() == Some(agent) && verdict.is_none();
        let cause = match end {
            End::Quota { resets } => {
                let now = Timestamp::now();
                let until = resets.unwrap_or(now + UNKNOWN_RESET).max(now + SOONEST_RESET);
                self.memory.note_exhausted(&engine.provider, until)?;
                let reason = format!("{} has no quota", engine.provider);
                return if is_undelivered { self.shift(id, TaskStatus::Open, reason) } else { Ok(()) };
            }
            End::NotLoggedIn => return Err(engine.vendor.not_logged_in()),
            End::Failed { message } => format!(": {message}"),
            End::Finished => String::new(),
        };
        let news = match (&job.role, verdict) {
            (_, Some(review)) => {
                format!("{} from {} {}", review.verdict, review.stamp.by, brief(&review.findings))
            }
            _ if is_undelivered => {
                return self.shift(
                    id,
                    TaskStatus::Abandoned,
                    format!("{} ended without delivering{cause}", engine.name),
                );
            }
            (Role::Worker { .. }, None) if task.status == TaskStatus::Abandoned => {
                let reason = task.attempts.last().and_then(|attempt| attempt.abandoned.as_deref());
                format!("abandoned by {} {}", engine.name, brief(reason.unwrap_or_default()))
            }
            (Role::Worker { .. }, None) => format!("moved to {} by {}", task.status, engine.name),
            (Role::Reviewer { .. }, None) => {
                self.record.silent_reviewers.entry(id.clone()).or_default().push(engine.name.clone());
                format!("{} ended without a verdict{cause}", engine.name)
            }
        };
        self.say(Some(id), news.trim_end().into());
        Ok(())
    }
}
