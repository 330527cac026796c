//! Random moves by many agents, checked against a model that is written from the manual.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use mountd::AgentName;

use super::{Board, NewTask};
use crate::event::{Delivery, Entry, Event, GateRun, Id, Seq, Spec, TaskStatus, Verdict};
use crate::failure::Result;
use crate::system::deadline::Ending;

const SEEDS: u64 = 20;
const MOVES: usize = 5000;
const AGENTS: [&str; 6] = ["user", "a", "b", "c", "d", "e"];
const STATUSES: [TaskStatus; 6] = [
    TaskStatus::Open,
    TaskStatus::Claimed,
    TaskStatus::InProgress,
    TaskStatus::Review,
    TaskStatus::Done,
    TaskStatus::Abandoned,
];

#[derive(Clone, Debug)]
struct Expected {
    status: TaskStatus,
    owner: Option<AgentName>,
    needs: Vec<Id>,
    has_gate: bool,
    gate_passed: Option<bool>,
    authors: BTreeSet<AgentName>,
    rounds: usize,
}

struct World {
    rng: Rng,
    board: Option<Board>,
    log: Vec<String>,
    model: BTreeMap<Id, Expected>,
}

fn revision(round: usize) -> String {
    format!("{round:07}")
}

impl World {
    fn new(seed: u64) -> Self {
        let mut world =
            Self { rng: Rng::with_seed(seed), board: None, log: Vec::new(), model: BTreeMap::new() };
        world.record([Board::open(&"user".parse().unwrap(), "a goal".into()).unwrap().0]);
        world
    }

    fn board(&self) -> &Board {
        self.board.as_ref().unwrap()
    }

    fn record(&mut self, events: impl IntoIterator<Item = Event>) {
        for mut event in events {
            event.seq = Seq::new(self.log.len() as u64).next();
            Board::advance(&mut self.board, &event);
            self.log.push(serde_json::to_string(&event).unwrap());
        }
    }

    /// Checks that a move is taken exactly if the model allows it, and says whether it was.
    #[track_caller]
    fn settle(
        &mut self,
        id: &Id,
        is_allowed: bool,
        outcome: Result<impl IntoIterator<Item = Event>>,
    ) -> bool {
        assert_eq!(outcome.is_ok(), is_allowed, "{:?}", self.model[id]);
        match outcome {
            Ok(events) => self.record(events),
            Err(refusal) => {
                assert!(refusal.to_string().contains(&self.model[id].status.to_string()), "{refusal}")
            }
        }
        is_allowed
    }

    fn any_id(&mut self) -> Id {
        Id::of_task(self.rng.usize(..12))
    }

    fn post(&mut self, me: &AgentName, id: Id) {
        let needs: Vec<Id> = (0..self.rng.usize(..3)).map(|_| self.any_id()).collect();
        let has_gate = self.rng.bool();
        let spec = Spec {
            title: "work".into(),
            depends_on: needs.clone(),
            gate: if has_gate { Some("true".into()) } else { None },
            ..Spec::default()
        };
        let outcome = self.board().post(me, vec![NewTask { id: Some(id.clone()), spec }]);
        let is_allowed = !self.model.contains_key(&id) && needs.iter().all(|id| self.model.contains_key(id));
        assert_eq!(outcome.is_ok(), is_allowed);
        if let Ok(events) = outcome {
            self.record(events);
            let expected = Expected {
                status: TaskStatus::Open,
                owner: None,
                needs,
                has_gate,
                gate_passed: None,
                authors: Default::default(),
                rounds: 0,
            };
            self.model.insert(id, expected);
        }
    }

    fn step(&mut self) {
        use TaskStatus::*;
        let anybody: AgentName = self.rng.choice(AGENTS).unwrap().parse().unwrap();
        let id = self.any_id();
        // Now and then an id that is taken is posted again.
        let mut task = match self.model.get(&id) {
            Some(task) if self.rng.u8(..20) > 0 => task.clone(),
            _ => return self.post(&anybody, id),
        };
        let me = match &task.owner {
            Some(owner) if self.rng.bool() => owner.clone(),
            _ => anybody,
        };
        let is_owner = task.owner.as_ref() == Some(&me);
        let is_held = matches!(task.status, Claimed | InProgress | Review);
        let may_move = is_held && (is_owner || me.is_user());
        match self.rng.u8(..5) {
            0 => {
                let is_ready =
                    task.owner.is_none() && task.needs.iter().all(|id| self.model[id].status == Done);
                let is_repeated = is_owner && matches!(task.status, Claimed | InProgress);
                if self.settle(&id, is_ready || is_repeated, self.board().claim(&me, &id, &me, None, None))
                    && is_ready
                {
                    task.status = Claimed;
                    task.owner = Some(me);
                }
            }
            1 => {
                let to = if self.rng.bool() { InProgress } else { self.rng.choice(STATUSES).unwrap() };
                let is_allowed =
                    may_move && (matches!(to, InProgress | Abandoned) || (to == Open && me.is_user()));
                if self.settle(&id, is_allowed, self.board().shift(&me, &id, to, String::new())) {
                    task.status = to;
                    if to != InProgress {
                        task.owner = None;
                    }
                }
            }
            2 => {
                let revision = revision(task.rounds + 1);
                let tree = String::new();
                let delivery =
                    Delivery { revision, tree, is_commit: true, changed: Vec::new(), is_empty: false };
                if self.settle(
                    &id,
                    may_move && task.status == InProgress,
                    self.board().deliver(&me, &id, delivery).map(Some),
                ) {
                    task.authors.extend(task.owner.clone());
                    task.status = Review;
                    task.rounds += 1;
                    task.gate_passed = None;
                }
            }
            3 if task.status == Review && task.has_gate && task.gate_passed.is_none() => {
                let code = self.rng.i32(0..2);
                let run = GateRun { ending: Ending::Exited(code), milliseconds: 1, output: String::new() };
                self.record([Entry::Gate { round: task.rounds, run }.by(&me, Some(&id))]);
                task.gate_passed = Some(code == 0);
            }
            _ => {
                let approves = self.rng.bool();
                let is_current = self.rng.u8(..4) > 0;
                let gate_allows =
                    !task.has_gate || task.gate_passed.is_some_and(|passed| passed || me.is_user());
                let is_allowed = task.status == Review
                    && is_current
                    && !task.authors.contains(&me)
                    && (!approves || gate_allows);
                let named = revision(task.rounds.saturating_sub(usize::from(!is_current)));
                let verdict = if approves { Verdict::Approved } else { Verdict::Changes };
                if self.settle(
                    &id,
                    is_allowed,
                    self.board().review(&me, &id, verdict, &named, "why".into()).map(Some),
                ) {
                    task.status = if approves { Done } else { InProgress };
                }
            }
        }
        let real = self.board().task(&id).unwrap();
        assert_eq!((real.status, &real.owner, real.rounds.len()), (task.status, &task.owner, task.rounds));
        self.model.insert(id, task);
    }
}

#[test]
fn random_moves_follow_the_model_and_replay_to_the_same_board() {
    let mut done_after_another = 0;
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let mut world = World::new(seed);
        (0..MOVES).for_each(|_| world.step());
        let mut replayed = None;
        world.log.iter().for_each(|line| Board::advance(&mut replayed, &serde_json::from_str(line).unwrap()));
        let stored = serde_json::to_string(world.board()).unwrap();
        assert_eq!(serde_json::to_string(&replayed).unwrap(), stored);
        assert_eq!(serde_json::to_string(&serde_json::from_str::<Board>(&stored).unwrap()).unwrap(), stored);
        done_after_another += world
            .model
            .values()
            .filter(|task| task.status == TaskStatus::Done && !task.needs.is_empty())
            .count();
    }
    assert!(done_after_another > 20, "only {done_after_another} dependent tasks were finished");
}

#[test]
fn a_chain_as_long_as_the_board_is_posted_in_order() {
    let new_task = |number: usize| NewTask {
        id: Some(Id::of_task(number)),
        spec: Spec {
            title: "link".into(),
            depends_on: Vec::from_iter(number.checked_sub(1).map(Id::of_task)),
            ..Spec::default()
        },
    };
    let world = World::new(0);
    let user = "user".parse().unwrap();
    let events = world.board().post(&user, (0..10_000).rev().map(new_task).collect()).unwrap();
    assert!(events.into_iter().map(|event| event.task.unwrap()).eq((0..10_000).map(Id::of_task)));
    assert!(world.board().post(&user, (0..10_001).map(new_task).collect()).is_err());
}
