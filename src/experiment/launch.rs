//! Attends one start of an agent or a judge: its budget, its transcript and how it ended.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::Timestamp;

use super::manifest::TurnResult;
use super::stored;
use crate::failure::{Failure, Result};
use crate::system::deadline::{Ending, Progress};
use crate::system::interrupt;
use crate::vendors::{End, Outcome, Unattended, Vendor};

/// An agent that prints without end must not exhaust the machine.
const LONGEST_TRANSCRIPT: usize = 256 << 20;

pub struct Launch<'a> {
    pub command: Unattended,
    /// `None` for the scripted engine.
    pub vendor: Option<&'static dyn Vendor>,
    pub folder: &'a Path,
    pub budget: Duration,
    /// Gets the standard output. The standard error goes beside it.
    pub transcript: &'a Path,
}

impl Launch<'_> {
    /// Returns the model's last message too. Raising `called_off` ends it early.
    pub fn attend(self, called_off: &AtomicBool) -> Result<(TurnResult, String)> {
        let mut stdout = Transcript::create(self.transcript)?;
        let mut stderr = Transcript::create(&self.transcript.with_extension("stderr"))?;
        let started = Timestamp::now();
        let mut written = Ok(());
        let process = self.command.timed(self.folder, self.budget)?.watch(|progress| {
            let added = match progress {
                Progress::Stdout(line) => stdout.add(line),
                Progress::Stderr(line) => stderr.add(line),
                Progress::Quiet => Ok(()),
            };
            if added.is_err() {
                written = added;
            }
            if written.is_err() || called_off.load(Ordering::Relaxed) {
                ControlFlow::Break(())
            } else {
                interrupt::flow()
            }
        })?;
        written.map_err(|error| Failure::cannot_write(self.transcript, error))?;
        let mut events = fs::read(self.transcript)?;
        if stdout.length > LONGEST_TRANSCRIPT {
            // The result is in the last lines.
            events.extend(process.stdout.bytes());
        }
        let Outcome { end, text, usage, model } = match self.vendor {
            Some(vendor) => vendor.outcome(&events, process.stderr.as_bytes()),
            None => {
                let is_done = process.ending == Ending::Exited(0);
                let end = if is_done {
                    End::Finished
                } else {
                    End::Failed { message: process.stderr.trim().into() }
                };
                Outcome { end, text: String::new(), usage: None, model: None }
            }
        };
        Ok((TurnResult { started, took: process.took, process: process.ending, end, model, usage }, text))
    }
}

struct Transcript {
    file: File,
    length: usize,
}

impl Transcript {
    fn create(path: &Path) -> Result<Self> {
        stored::write_bytes(path, "")?;
        Ok(Self { file: File::options().append(true).open(path)?, length: 0 })
    }

    fn add(&mut self, line: &str) -> io::Result<()> {
        self.length = self.length.saturating_add(line.len());
        if self.length > LONGEST_TRANSCRIPT { Ok(()) } else { self.file.write_all(line.as_bytes()) }
    }
}
