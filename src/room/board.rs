//! Joins the board to the room: its events go into the same log, and its tasks claim paths.

use std::path::Path;

use mountd::AgentName;

use super::Room;
use crate::board::request::Claim;
use crate::board::view::{Posted, Progress, TaskView};
use crate::board::{Board, NewTask, Task};
use crate::event::{Event, Id, Reason, Seq, TaskStatus};
use crate::failure::{Failure, Result};
use crate::memory::Episode;
use crate::path::{RoomPath, Target};
use crate::text::listed;

/// A thread's page takes no further post once it has this many bytes.
const THREAD_BYTES: usize = 8000;
const MOST_POSTS_AT_ONCE: usize = 100;
/// An episode is one row of the memory, and is read whole.
const POSTS_REMEMBERED: usize = 1000;

impl Room {
    /// The open board, or else the last one.
    pub fn board(&self) -> Option<&Board> {
        self.board.as_ref()
    }

    pub fn any_board(&self) -> Result<&Board> {
        self.board().ok_or_else(|| Failure::new("there is no board", "Posting a task begins one."))
    }

    pub fn open_board(&self) -> Result<&Board> {
        let board = self.any_board()?;
        let closed =
            || Failure::new(format!("room {} is closed", board.id), "Posting a task opens a new one.");
        if board.is_open() { Ok(board) } else { Err(closed()) }
    }

    /// Logs what a rule of the open board allows.
    pub fn decide<E>(&mut self, rule: impl FnOnce(&Board) -> Result<E>) -> Result<()>
    where
        E: IntoIterator<Item = Event>,
    {
        let events = rule(self.open_board()?)?.into_iter().collect();
        self.record(events)
    }

    /// Like [`decide`](Self::decide), but opens a board with `goal` if none is open.
    pub fn decide_or_open(
        &mut self,
        me: &AgentName,
        goal: String,
        rule: impl FnOnce(&Board) -> Result<Vec<Event>>,
    ) -> Result<()> {
        if self.open_board().is_ok() {
            return self.decide(rule);
        }
        let (opening, board) = Board::open(me, goal)?;
        self.record([vec![opening], rule(&board)?].concat())
    }

    pub fn post_tasks(&mut self, me: &AgentName, new_tasks: Vec<NewTask>) -> Result<Posted> {
        // The first title becomes the goal of a new board, and a fault in it is to be called the title's.
        let mut goal = String::new();
        if let Some(first) = new_tasks.first() {
            first.spec.check()?;
            goal.clone_from(&first.spec.title);
        }
        let mut posted = Vec::new();
        self.decide_or_open(me, goal, |board| {
            let events = board.post(me, new_tasks).map_err(|(_, refusal)| refusal)?;
            posted.extend(events.iter().filter_map(|event| event.task.clone()));
            Ok(events)
        })?;
        Ok(Posted { posted })
    }

    /// The first task that is ready and whose paths are free. What an agent has given up is left to others.
    pub fn next_task(&self, owner: &AgentName) -> Result<Id> {
        let board = self.open_board()?;
        let suits = |task: &&Task| {
            let has_given_up =
                task.attempts.iter().any(|attempt| attempt.owner == *owner && attempt.abandoned.is_some());
            !has_given_up && task.spec.paths.iter().all(|path| self.claims.in_the_way(owner, path).is_none())
        };
        let next = board.tasks.iter().filter(|task| board.is_ready(task)).find(suits);
        next.map(|task| task.id.clone()).ok_or_else(|| {
            let fix = "The rest are taken, wait for others, have claimed paths, or were abandoned by you.";
            Failure::new("no task is ready for you", fix)
        })
    }

    pub fn claim_task(&mut self, me: &AgentName, claim: Claim, base: Option<String>) -> Result<TaskView> {
        let owner = claim.owner.as_ref().unwrap_or(me);
        let id = claim.id.map_or_else(|| self.next_task(owner), Ok)?;
        let event = self.open_board()?.claim(me, &id, owner, claim.model, base)?;
        self.note_call(owner);
        self.hold_paths(&id, owner)?;
        self.decide(|_| Ok(event))?;
        self.show_task(&id, None)
    }

    fn hold_paths(&mut self, id: &Id, owner: &AgentName) -> Result<()> {
        let task = self.any_board()?.task(id)?;
        let status = task.status;
        let targets: Vec<Target> = task.spec.paths.iter().map(|pattern| pattern.target().clone()).collect();
        if targets.is_empty() {
            return Ok(());
        }
        let conflicts = self.claim(owner, targets, Some(format!("task {id}")))?.conflicts;
        let held: Vec<String> =
            conflicts.iter().map(|held| format!("{} holds {}", held.holder, held.claim)).collect();
        if held.is_empty() {
            return Ok(());
        }
        Err(Failure::new(
            format!("task {id} is {status}, but its paths are not free: {}", listed(&held, 5)),
            "Take another task, or ask the holder to release them.",
        ))
    }

    /// A move of one task. The owner's claims of its paths follow.
    pub fn move_task<E>(&mut self, id: &Id, rule: impl FnOnce(&Board) -> Result<E>) -> Result<Progress>
    where
        E: IntoIterator<Item = Event>,
    {
        let owner = self.open_board()?.task(id)?.owner.clone();
        self.decide(rule)?;
        let task = self.any_board()?.task(id)?.clone();
        if let Some(owner) = &task.owner
            && task.status == TaskStatus::InProgress
            && self.presence()?(owner)
        {
            // Its claims may have lapsed meanwhile. If others hold the paths now, the owner's saves will say so.
            let _ = self.hold_paths(id, owner);
        }
        self.release_paths(|other| other.id == *id, |_| owner.clone())?;
        Ok(Progress(task))
    }

    /// Ends the claims that the chosen tasks made for `holder`, unless a task in work needs them.
    pub fn release_paths(
        &mut self,
        is_chosen: impl Fn(&Task) -> bool,
        holder: impl Fn(&Task) -> Option<AgentName>,
    ) -> Result<()> {
        let board = self.any_board()?;
        let in_work = board.tasks.iter().filter(|task| board.is_open() && task.status.is_held());
        let needed: Vec<_> = in_work.flat_map(|task| claims_of_task(task, task.owner.clone())).collect();
        let chosen = board.tasks.iter().filter(|task| is_chosen(task));
        let ended: Vec<_> = chosen
            .flat_map(|task| claims_of_task(task, holder(task)))
            .filter(|claim| !needed.contains(claim))
            .collect();
        self.end_claims(Reason::Released, |claim| {
            ended.contains(&(claim.holder().clone(), claim.path().clone()))
        })
        .map(drop)
    }

    /// With a page of its thread, from the start or after a post.
    pub fn show_task(&self, id: &Id, after: Option<Seq>) -> Result<TaskView> {
        let board = self.any_board()?;
        let mut view = board.view(board.task(id)?)?;
        let mut bytes = 0;
        // An earlier board may have had a task of this id.
        let after = after.unwrap_or(Seq::START).max(board.opened.seq);
        for post in self.log.thread(id, after, MOST_POSTS_AT_ONCE + 1)? {
            view.has_more_posts = bytes > THREAD_BYTES || view.thread.len() == MOST_POSTS_AT_ONCE;
            if view.has_more_posts {
                break;
            }
            bytes += post.kind.detail().len();
            view.thread.push(post);
        }
        Ok(view)
    }

    /// The board as it is to be remembered.
    pub fn episode(&self, project: &Path) -> Result<Episode> {
        let board = self.any_board()?.clone();
        let end = board.closed.as_ref().map_or(self.end.seq, |closing| closing.stamp.seq);
        let posts = self.log.posts_between(board.opened.seq, end, POSTS_REMEMBERED)?;
        Ok(Episode { project: project.display().to_string(), board, posts })
    }
}

/// The claims that a task makes for its holder.
fn claims_of_task(task: &Task, holder: Option<AgentName>) -> Vec<(AgentName, RoomPath)> {
    let Some(holder) = holder else { return Vec::new() };
    task.spec.paths.iter().map(|pattern| (holder.clone(), pattern.path().clone())).collect()
}
