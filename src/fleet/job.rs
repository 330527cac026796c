//! One agent's run, as a task's worker or its reviewer.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use mountd::AgentName;
use tempfile::TempDir;

use super::plan::Engine;
use crate::event::Id;
use crate::failure::Result;
use crate::memory::Spent;
use crate::system::deadline::{Ending, Progress};
use crate::vendors::{Access, End, Unattended};

/// A CLI's result is among its last events.
const TRANSCRIPT_BYTES: usize = 64 << 20;

pub struct Job<'a> {
    pub task: Id,
    pub engine: &'a Engine,
    pub agent: AgentName,
    pub prompt: String,
    pub role: Role,
    /// How many verdicts the task had at the start.
    pub verdicts: usize,
}

pub enum Role {
    Worker { folder: PathBuf },
    Reviewer { copy: TempDir },
}

pub struct Report {
    /// None if the fleet broke it off.
    pub end: Option<End>,
    pub spent: Spent,
}

impl Job<'_> {
    /// Returns once the agent and every process that it started have ended.
    pub fn run(&self, budget: Duration, is_called_off: &AtomicBool) -> Result<Report> {
        let folder = match &self.role {
            Role::Worker { folder } => folder,
            Role::Reviewer { copy } => copy.path(),
        };
        let Engine { vendor, model, .. } = self.engine;
        let cli = Unattended::new(*vendor, model.as_deref(), &self.prompt)?
            .in_room(&self.agent, Access::default())?;
        let mut transcript = Vec::new();
        let run = cli.timed(folder, budget)?.watch(|progress| {
            if let Progress::Stdout(line) = progress {
                if transcript.len() > TRANSCRIPT_BYTES {
                    transcript.drain(..TRANSCRIPT_BYTES / 2);
                }
                transcript.extend(line.bytes());
            }
            if is_called_off.load(Ordering::Relaxed) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        let outcome = vendor.outcome(&transcript, run.stderr.as_bytes());
        let usage = outcome.usage.unwrap_or_default();
        let stored = |count: u64| count.min(u32::MAX.into()) as i64;
        let spent = Spent {
            launches: 1,
            seconds: stored(run.took.as_secs()),
            input_tokens: stored(usage.input_tokens),
            output_tokens: stored(usage.output_tokens),
        };
        let end = match run.ending {
            Ending::Exited(_) => Some(outcome.end),
            Ending::TimedOut => Some(End::Failed { message: "it reached the limit of agent_time".into() }),
            Ending::Stopped => None,
        };
        Ok(Report { end, spent })
    }
}
