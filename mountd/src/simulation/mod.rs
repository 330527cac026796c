//! Plays random histories of a team's work in one process, without a mount, and holds each step to
//! the promises of `docs/semantics.md`.
//!
//! A seed gives a list of steps (`plan`). `world` carries them out as the calls that real programs
//! make (`programs`), on a `machine` whose clock, processes and failures it controls. The `oracle`
//! shares no code with the merge: every word is unique, and it knows who was shown which.
//!
//! `SEEDS=N` plays N histories, and `FIRST_SEED=S` starts at S.

mod buffer;
mod examples;
mod faults;
mod machine;
mod oracle;
mod plan;
mod programs;
mod repository;
mod saves;
mod world;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use self::oracle::Breach;
use self::plan::Plan;
use self::world::World;

const STEPS: usize = 60;
const USUAL_HISTORIES: u64 = 300;

/// The first broken promise, and what was done up to it.
fn play(plan: &Plan) -> Option<(Breach, Vec<String>)> {
    let mut world = World::new(plan);
    let outcome = catch_unwind(AssertUnwindSafe(|| world.play(&plan.steps)));
    let breach = outcome.unwrap_or_else(|_| Err(Breach::new("a panic", "see above"))).err()?;
    Some((breach, world.into_story()))
}

/// Leaves out every step without which the same promise is still broken.
fn shrink(mut plan: Plan, promise: &str) -> Plan {
    let mut size = plan.steps.len().div_ceil(2);
    loop {
        let before = plan.steps.len();
        for start in (0..before).step_by(size).rev() {
            let mut fewer = plan.clone();
            fewer.steps.drain(start..(start + size).min(plan.steps.len()));
            if play(&fewer).is_some_and(|(breach, _)| breach.promise() == promise) {
                plan = fewer;
            }
        }
        if size == 1 && plan.steps.len() == before {
            return plan;
        }
        size = size.div_ceil(2);
    }
}

fn report(seed: u64) -> Option<String> {
    let plan = Plan::random(seed, STEPS);
    let (breach, story) = play(&plan)?;
    let (breach, story) = play(&shrink(plan, breach.promise())).unwrap_or((breach, story));
    Some(format!("FIRST_SEED={seed} SEEDS=1 breaks {}\n  {}\n{breach}", breach.promise(), story.join("\n  ")))
}

fn setting(name: &str) -> Option<u64> {
    Some(std::env::var(name).ok()?.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

#[test]
fn no_history_breaks_a_promise() {
    let first = setting("FIRST_SEED").unwrap_or(0);
    let count = setting("SEEDS").unwrap_or(USUAL_HISTORIES);
    let most_reports = setting("REPORTS").unwrap_or(1) as usize;
    let next = AtomicU64::new(first);
    let reports = parking_lot::Mutex::new(Vec::new());
    let work = || {
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for seed in seeds.take_while(|&seed| seed < first + count) {
            let found = report(seed);
            let mut reports = reports.lock();
            reports.extend(found);
            if reports.len() >= most_reports {
                return;
            }
        }
    };
    let started = Instant::now();
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    let played = next.into_inner().min(first + count) - first;
    println!("{played} histories of {STEPS} steps in {:.1?} on {threads} threads", started.elapsed());
    let reports = reports.into_inner();
    assert!(reports.is_empty(), "\n{}", reports.join("\n\n"));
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
