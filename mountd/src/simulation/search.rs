//! Tries many seeds on all cores, and cuts a history that fails down to what matters.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use super::oracle::Breach;

/// The first broken promise, and what was done up to it.
pub type Outcome = Option<(Breach, Vec<String>)>;

/// Plays the steps. If they break a promise, leaves out every one without which they still do.
pub fn shortest<S: Clone>(mut steps: Vec<S>, play: impl Fn(&[S]) -> Outcome) -> Outcome {
    let mut found = play(&steps)?;
    let mut size = steps.len().div_ceil(2).max(1);
    loop {
        let before = steps.len();
        for start in (0..before).step_by(size).rev() {
            let mut fewer = steps.clone();
            fewer.drain(start..(start + size).min(steps.len()));
            if let Some(same) = play(&fewer).filter(|(breach, _)| breach.promise() == found.0.promise()) {
                steps = fewer;
                found = same;
            }
        }
        if size == 1 && steps.len() == before {
            return Some(found);
        }
        size = size.div_ceil(2);
    }
}

fn setting(name: &str) -> Option<u64> {
    Some(std::env::var(name).ok()?.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// Fails with the story of each seed that breaks a promise, up to `REPORTS` of them.
pub fn explore(usual_count: u64, try_seed: impl Fn(u64) -> Outcome + Sync) {
    let first = setting("FIRST_SEED").unwrap_or(0);
    let end = first + setting("SEEDS").unwrap_or(usual_count);
    let most_reports = setting("REPORTS").unwrap_or(1) as usize;
    let next = AtomicU64::new(first);
    let reports = parking_lot::Mutex::new(Vec::new());
    let work = || {
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for seed in seeds.take_while(|&seed| seed < end) {
            let report = try_seed(seed).map(|(breach, story)| {
                let story = story.join("\n  ");
                format!("FIRST_SEED={seed} SEEDS=1 breaks {}\n  {story}\n{breach}", breach.promise())
            });
            let mut reports = reports.lock();
            reports.extend(report);
            if reports.len() >= most_reports {
                return;
            }
        }
    };
    let started = Instant::now();
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    let played = next.into_inner().min(end) - first;
    println!("{played} histories in {:.1?} on {threads} threads", started.elapsed());
    let reports = reports.into_inner();
    assert!(reports.is_empty(), "\n{}", reports.join("\n\n"));
}
