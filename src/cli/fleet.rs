use std::path::{Path, PathBuf};

use super::Output;
use crate::failure::Result;
use crate::fleet::{self, Plan};
use crate::text::printable;

/// Post a plan's tasks, and work them off with vendor CLIs that review each other
///
/// After Ctrl-C, a crash or a limit, the same command goes on where it stopped. It exits with 75 if
/// it has run out of time or quota, and with 1 if a task needs you.
#[derive(clap::Args)]
pub struct Fleet {
    /// A TOML file with the goal, the engines and the tasks
    plan: PathBuf,
    /// Only check the plan and list its waves. This needs no mount
    #[arg(long)]
    check: bool,
    /// Try the providers again that are remembered to have no quota
    #[arg(long)]
    retry_quota: bool,
    #[command(flatten)]
    output: Output,
}

impl Fleet {
    pub fn run(self, room: Option<&Path>) -> Result<()> {
        let plan = Plan::read(&self.plan)?;
        if self.check {
            let lines = plan
                .tasks
                .iter()
                .map(|task| printable(&format!("Wave {}: {}, {}", task.wave, task.id, task.spec.title)));
            return self.output.print(&plan, lines.collect::<Vec<_>>().join("\n"));
        }
        // The work goes on even if nobody reads about it.
        fleet::run(&super::locate::client(room)?, &plan, &self.plan, self.retry_quota, &|note| {
            drop(self.output.show(note))
        })
    }
}
