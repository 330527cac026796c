//! Experiments: teams work on tasks in several modes, and their results are scored and compared.
//!
//! A [`Study`] plans runs, the runner fills a folder for each, [`score`] adds to those folders, and
//! a [`report`] reads nothing else.

mod bundle;
mod check;
mod conceal;
mod folder;
mod launch;
mod lines;
mod manifest;
mod mode;
mod prompt;
mod record;
pub mod report;
mod runner;
pub mod score;
pub mod scripted;
mod shell;
mod stats;
mod stored;
mod study;
mod task;
mod team;
mod tree;

use std::time::Duration;

use jiff::SignedDuration;

pub use self::check::Check;
pub use self::folder::{Run, Skipped};
pub use self::manifest::Status;
pub use self::mode::Mode;
pub use self::record::{check_holds_no_runs, replay};
pub use self::study::{Design, Study};
pub use self::task::Task;
pub use self::team::Team;
use crate::failure::{Failure, Result};

/// To the second, such as `2h 30m`.
fn spelled(time: Duration) -> String {
    format!("{:#}", SignedDuration::from_secs(time.as_secs().cast_signed()))
}

/// A thread's result, with its panic as an error of the harness.
fn joined<T>(result: std::thread::Result<Result<T>>) -> Result<T> {
    result.map_err(|_| Failure::internal("a thread has panicked"))?
}
