//! Runs the command that a delivery must pass.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mountd::platform::own_program;

use super::confinement;
use super::revisions::Revisions;
use crate::event::{Delivery, GateRun, Spec};
use crate::failure::{Failure, Result};
use crate::system::deadline::{Ending, Progress, Timed};
use crate::system::scratch::{remove_tree, scratch};

/// For a task that names no limit, as the help of `--gate-seconds` says.
const GATE_SECONDS: u32 = 600;
/// Only the end is kept, where a failure is reported. It goes into the log, and to a model.
const GATE_OUTPUT_BYTES: usize = 4000;

const CONFINED: &str = "\nagentroom: this gate is a model's, so it ran confined, without your files, logins and environment. \
    `agentroom mount --trust-gates` or `agentroom task approve` runs it as you.\n";

/// Why the system cannot confine a gate.
pub struct Unconfinable(pub String);

/// Runs a task's gate on a clean copy. With folders to hide, it is confined.
pub fn run(
    state: &Path,
    spec: &Spec,
    delivery: &Delivery,
    hidden: Option<&[PathBuf]>,
    is_wanted: impl Fn() -> bool,
) -> Result<GateRun, Unconfinable> {
    if hidden.is_some() {
        try_confining().map_err(|failure| Unconfinable(failure.cause().into()))?;
    }
    let mut run = run_or_fail(state, spec, delivery, hidden, is_wanted);
    if hidden.is_some() && !run.has_passed() {
        run.output += CONFINED;
    }
    Ok(run)
}

/// A run of its own, so that no gate can pass for a failure to confine it.
fn try_confining() -> Result<()> {
    let [copy, own] = [scratch()?, scratch()?];
    let mut timed = shell(copy.path(), Some((own.path(), &[])), Duration::from_secs(GATE_SECONDS.into()))?;
    timed.command().args(["-c", "true"]);
    let outcome = timed.run()?;
    if outcome.ending == Ending::Exited(0) {
        return Ok(());
    }
    Err(Failure::internal(outcome.stderr.trim_start_matches("agentroom: ").trim_end_matches(['.', '\n'])))
}

/// A confined one has a folder of its own, and those that it must not see.
fn shell(copy: &Path, confined: Option<(&Path, &[PathBuf])>, budget: Duration) -> Result<Timed> {
    let mut timed =
        if confined.is_some() { Timed::new(own_program()?, budget)? } else { Timed::new("sh", budget)? };
    let command = timed.command();
    if let Some((own, hidden)) = confined {
        command.env_clear().envs(confinement::environment()).args(["confine", "--own"]).arg(own);
        hidden.iter().for_each(|folder| _ = command.arg("--hide").arg(folder));
        command.args(["--", "sh"]);
    }
    command.current_dir(copy).env("PWD", copy);
    Ok(timed)
}

/// A gate that cannot be run has failed, and says why.
fn run_or_fail(
    state: &Path,
    spec: &Spec,
    delivery: &Delivery,
    hidden: Option<&[PathBuf]>,
    is_wanted: impl Fn() -> bool,
) -> GateRun {
    let run = || {
        let [copy, own] = [scratch()?, scratch()?];
        Revisions::open(state)?.check_out(delivery, copy.path())?;
        let budget = Duration::from_secs(spec.gate_seconds.unwrap_or(GATE_SECONDS).into());
        let mut timed = shell(copy.path(), hidden.map(|hidden| (own.path(), hidden)), budget)?;
        // The daemon has no umask.
        timed.command().args(["-c", &format!("umask 022; {}", spec.gate.as_deref().unwrap_or_default())]);
        let mut output = String::new();
        let outcome = timed.watch(|progress| {
            if let Progress::Stdout(line) | Progress::Stderr(line) = progress {
                output += line;
                output.drain(..output.ceil_char_boundary(output.len().saturating_sub(GATE_OUTPUT_BYTES)));
            }
            if is_wanted() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        // An overlay leaves folders that even their owner may not enter.
        let _ = remove_tree(own.path());
        Ok(GateRun { ending: outcome.ending, milliseconds: outcome.took.as_millis() as u64, output })
    };
    run().unwrap_or_else(|failure: Failure| GateRun {
        ending: Ending::Exited(127),
        milliseconds: 0,
        output: failure.to_string(),
    })
}
