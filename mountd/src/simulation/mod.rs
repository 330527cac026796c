//! Plays random histories of a team's work in one process, without a mount, and holds each step to
//! the promises of `docs/semantics.md`.
//!
//! A seed gives a list of steps (`plan`). `world` carries them out as the calls that real programs
//! make (`programs`), on a `machine` whose clock, processes and failures it controls. The `oracle`
//! shares no code with the merge: every word is unique, and it knows who was shown which.
//!
//! `shares` plays other histories, after which each agent's work must come apart again, and `hosts` histories
//! on several machines.
//!
//! `SEEDS=N` plays N histories, and `FIRST_SEED=S` starts at S.

mod buffer;
mod examples;
mod faults;
mod hosts;
mod machine;
mod oracle;
mod plan;
mod programs;
mod repository;
mod saves;
mod search;
mod shares;
mod world;

use std::panic::{AssertUnwindSafe, catch_unwind};

use self::oracle::Breach;
use self::plan::{Plan, Step};
use self::search::{Outcome, explore};
use self::world::World;

const STEPS: usize = 60;
const USUAL_HISTORIES: u64 = 300;

fn play(plan: &Plan, steps: &[Step]) -> Outcome {
    let mut world = World::new(plan);
    let outcome = catch_unwind(AssertUnwindSafe(|| world.play(steps)));
    let breach = outcome.unwrap_or_else(|_| Err(Breach::new("a panic", "see above"))).err()?;
    Some((breach, world.into_story()))
}

#[test]
fn no_history_breaks_a_promise() {
    explore(USUAL_HISTORIES, |seed| {
        let plan = Plan::random(seed, STEPS);
        search::shortest(plan.steps.clone(), |steps| play(&plan, steps))
    });
}

#[test]
fn the_histories_that_once_broke_one_do_not() {
    for seed in [2088, 3920, 4458, 7473, 11_027, 16_825, 17_177, 17_452] {
        let plan = Plan::random(seed, STEPS);
        assert!(play(&plan, &plan.steps).is_none(), "seed {seed}");
    }
}

#[test]
fn a_seed_gives_the_same_history_every_time() {
    let story = |seed| {
        let plan = Plan::random(seed, STEPS);
        let mut world = World::new(&plan);
        let _ = world.play(&plan.steps);
        world.into_story()
    };
    for seed in 0..10 {
        assert_eq!(story(seed), story(seed), "seed {seed}");
    }
}
