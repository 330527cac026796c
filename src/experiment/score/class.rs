//! How a finished run turned out.

use serde::{Deserialize, Serialize};

use super::Execution;
use crate::experiment::manifest::{Manifest, TurnResult};
use crate::system::deadline::Ending;

/// Less than this fraction of the lines that the reference adds is a stub.
const STUB: f64 = 0.25;
/// To stop with less than this fraction of the time used is to stop early.
const EARLY: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Solved,
    Crashed,
    TimedOut,
    Abandoned,
    BrokenBuild,
    Incomplete,
}

impl Class {
    pub const ALL: [Self; 6] =
        [Self::Solved, Self::Crashed, Self::TimedOut, Self::Abandoned, Self::BrokenBuild, Self::Incomplete];

    /// The first rule that fits.
    pub(super) fn of(
        manifest: &Manifest,
        execution: &Execution,
        lines: usize,
        reference_lines: usize,
    ) -> Self {
        let is_early = manifest.agent_seconds() < EARLY * manifest.condition.compute().as_secs_f64();
        if execution.is_solved() {
            Self::Solved
        } else if manifest.results().any(TurnResult::has_crashed) {
            Self::Crashed
        } else if manifest.results().any(|result| result.process == Ending::TimedOut) {
            Self::TimedOut
        } else if is_early && (lines as f64) < STUB * reference_lines as f64 {
            Self::Abandoned
        } else if execution.builds == Some(false) {
            Self::BrokenBuild
        } else {
            Self::Incomplete
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Solved => "solved",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed_out",
            Self::Abandoned => "abandoned",
            Self::BrokenBuild => "broken_build",
            Self::Incomplete => "incomplete",
        }
    }
}
