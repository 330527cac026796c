use std::ffi::OsString;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use super::Output;
use crate::client::Client;
use crate::edits::trial::{check, head_of};
use crate::event;
use crate::failure::Result;
use crate::protocol::Request;
use crate::system::budget::Budget;
use crate::system::interrupt;
use crate::system::progress::while_showing;
use crate::text::block;

const POLL: Duration = Duration::from_millis(250);
/// A large team never comes to rest, so a watch waits for at most this many times the quiet that it wants.
const PATIENCE: u32 = 30;

/// Run a command on everybody's work and, if it fails, find whose edits make it fail
///
/// Those agents are told, with the end of the output. Each run is one of `try`. The exit code is 1
/// after a failure.
#[derive(clap::Args)]
pub struct Check {
    /// Check again whenever saves have been quiet, until interrupted
    #[arg(long)]
    watch: bool,
    /// How long saves must have been quiet
    #[arg(long, value_name = "DURATION", default_value = "2s", requires = "watch")]
    quiet: Budget,
    /// A run that takes longer has failed
    #[arg(long, value_name = "DURATION", default_value = "10m")]
    timeout: Budget,
    #[command(flatten)]
    output: Output,
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

/// The last save, and the commit at HEAD.
type Position = (u64, Option<String>);

impl Check {
    pub fn run(self, client: &Client) -> Result<ExitCode> {
        interrupt::catch()?;
        let mut position = position_of(client)?;
        let mut last = self.check_once(client, None)?;
        if !self.watch {
            return Ok(if last.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        while let Some(next) = self.wait_for_quiet(client, &position)? {
            position = next;
            match self.check_once(client, Some(&last)) {
                Ok(found) => last = found,
                Err(_) if interrupt::has_come() => break,
                Err(failure) if failure.is_closed_output() => return Err(failure),
                // As while a rebase is under way, which ends.
                Err(failure) => eprintln!("agentroom: {failure}"),
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn check_once(&self, client: &Client, last: Option<&event::Check>) -> Result<event::Check> {
        let mut found = while_showing("Checking", || check(client, &self.command, self.timeout))?;
        found.is_repeat = last.is_some_and(|last| last.culprits == found.culprits);
        client.call::<()>(&Request::Checked(found.clone()))?;
        self.output.print(&found, format!("{found}.{}", block(&found.output)))?;
        Ok(found)
    }

    /// Returns once the room has moved on from `checked` and come to rest, or with `None` at an interrupt.
    fn wait_for_quiet(&self, client: &Client, checked: &Position) -> Result<Option<Position>> {
        let mut seen = checked.clone();
        let mut last_change = Instant::now();
        let mut first_change = None;
        let quiet = self.quiet.duration();
        let is_overdue = |first: Instant| first.elapsed() > quiet.saturating_mul(PATIENCE);
        while seen == *checked || (last_change.elapsed() < quiet && !first_change.is_some_and(is_overdue)) {
            std::thread::sleep(POLL);
            if interrupt::has_come() {
                return Ok(None);
            }
            let now = position_of(client)?;
            if now != seen {
                seen = now;
                last_change = Instant::now();
                first_change.get_or_insert(last_change);
            }
        }
        Ok(Some(seen))
    }
}

fn position_of(client: &Client) -> Result<Position> {
    Ok((client.call(&Request::LastChange)?, head_of(client)))
}
