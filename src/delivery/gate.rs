//! Runs the command that a delivery must pass.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use super::revisions::Revisions;
use crate::event::{Delivery, GateRun, Spec};
use crate::failure::Failure;
use crate::system::deadline::{Ending, Progress, Timed};
use crate::system::scratch::scratch;

/// For a task that names no limit, as the help of `--gate-seconds` says.
const GATE_SECONDS: u32 = 600;
/// Only the end is kept, where a failure is reported. It goes into the log, and to a model.
const GATE_OUTPUT_BYTES: usize = 4000;

/// Runs a task's gate on a clean copy. A gate that cannot be run has failed, and says why.
pub fn run(state: &Path, spec: &Spec, delivery: &Delivery, is_wanted: impl Fn() -> bool) -> GateRun {
    let run = || {
        let copy = scratch()?;
        Revisions::open(state)?.check_out(delivery, copy.path())?;
        let mut timed =
            Timed::new("sh", Duration::from_secs(spec.gate_seconds.unwrap_or(GATE_SECONDS).into()))?;
        // The daemon has no umask.
        let script = format!("umask 022; {}", spec.gate.as_deref().unwrap_or_default());
        timed.command().args(["-c", &script]).current_dir(&copy).env("PWD", copy.path());
        let mut output = String::new();
        let outcome = timed.watch(|progress| {
            if let Progress::Stdout(line) | Progress::Stderr(line) = progress {
                output += line;
                output.drain(..output.ceil_char_boundary(output.len().saturating_sub(GATE_OUTPUT_BYTES)));
            }
            if is_wanted() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(GateRun { ending: outcome.ending, milliseconds: outcome.took.as_millis() as u64, output })
    };
    run().unwrap_or_else(|failure: Failure| GateRun {
        ending: Ending::Exited(127),
        milliseconds: 0,
        output: failure.to_string(),
    })
}
