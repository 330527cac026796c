//! A first visit: fetches the home's objects and files, and waits until the folder is complete.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Guest, TICK};
use crate::edits::git::mirror::Mirror;
use crate::failure::{Failure, Result};
use crate::protocol::machines::{Call, GitHead};
use crate::text::counted;

/// How long a first visit goes on without the home.
const FILL_PATIENCE: Duration = Duration::from_secs(30);
const BATCH_TIME: Duration = Duration::from_secs(120);
const BATCHES_AT_ONCE: usize = 8;
/// About as many small files as fit into a batch.
const MOST_PATHS_PER_CALL: usize = 1000;

impl Guest {
    /// Starts the pulse. Nothing is asked for or taken from the log yet. Returns whether batches have brought every file.
    pub(super) fn begin(self: &Arc<Self>, is_new: bool) -> Result<bool> {
        self.pulse()?;
        // The first has only brought the epoch.
        let beat = self.pulse()?;
        let mirror = Mirror::at(&self.daemon.label.project);
        if is_new && !mirror.exists() {
            return self.begin_in_empty_folder(&mirror, beat.head.as_ref());
        }
        self.spawn("pulse", Self::keep_pulse)?;
        let head = beat.head.as_ref().map(|head| self.fetch_objects(&mirror, head)).transpose()?;
        if is_new && !head.as_ref().is_some_and(|head| mirror.is_related_to(head)) {
            return Err(Failure::new(
                "the folder is a clone of another repository",
                "Join in an empty folder.",
            ));
        }
        if is_new {
            self.files().begin()?;
        }
        head.map(|head| self.move_head(&mirror, head)).transpose()?;
        Ok(false)
    }

    fn begin_in_empty_folder(self: &Arc<Self>, mirror: &Mirror, head: Option<&GitHead>) -> Result<bool> {
        head.map(|head| mirror.make_unless_there(head)).transpose()?;
        self.files().begin()?;
        self.files().begin_filling();
        self.spawn("pulse", Self::keep_pulse)?;
        let follow = |head| self.move_head(mirror, self.fetch_objects(mirror, head)?);
        std::thread::scope(|scope| {
            let git = scope.spawn(|| head.map_or(Ok(()), follow));
            // What the batches have not brought is found by comparing.
            let filled =
                self.take_batches().inspect_err(|failure| tracing::info!("a batch is missing: {failure}"));
            let has_all_files = filled.is_ok() && self.files().backlog()?.awaited == 0;
            self.files().end_filling(filled.is_ok())?;
            git.join()
                .unwrap_or_else(|_| Err(Failure::internal("the home's objects could not be fetched")))?;
            Ok(has_all_files)
        })
    }

    /// Several are on their way at any time, so that the folder fills while the next ones travel.
    fn take_batches(&self) -> Result<()> {
        let (finished, outcomes) = crossbeam_channel::unbounded();
        let mut paths = vec![OsString::new()];
        let mut running = 0;
        let mut files = 0;
        std::thread::scope(|scope| {
            while running > 0 || !paths.is_empty() {
                while running < BATCHES_AT_ONCE && !paths.is_empty() {
                    let count = paths.len().div_ceil(BATCHES_AT_ONCE - running).min(MOST_PATHS_PER_CALL);
                    let share = paths.split_off(paths.len() - count);
                    let finished = &finished;
                    scope.spawn(move || {
                        finished.send(catch_unwind(AssertUnwindSafe(|| self.take_batch(share)))).ok()
                    });
                    running += 1;
                }
                let Ok(Ok(outcome)) = outcomes.recv() else {
                    return Err(Failure::internal("a batch could not be taken"));
                };
                running -= 1;
                let (made, rest) = outcome?;
                files += made;
                paths.extend(rest);
                show_progress(|| Ok(format!("Received {}", counted(files, "file"))))?;
            }
            Ok(())
        })
    }

    fn take_batch(&self, paths: Vec<OsString>) -> Result<(usize, Vec<OsString>)> {
        Ok(self.files().fill(self.call(Call::Gather { paths }, BATCH_TIME)?)?)
    }

    pub(super) fn wait_until_complete(&self) -> Result<()> {
        let mut last_contact = Instant::now();
        while self.files().is_complete()? != Some(true) {
            match self.line() {
                Ok(_) => last_contact = Instant::now(),
                Err(failure) if last_contact.elapsed() > FILL_PATIENCE => {
                    return Err(Failure::new(failure.cause(), "The same command goes on from here."));
                }
                Err(_) => {}
            }
            show_progress(|| {
                Ok(format!("Waiting for {}", counted(self.files().backlog()?.awaited, "path")))
            })?;
            self.has_progressed.wait_for(&mut self.progress.lock(), TICK);
        }
        show_progress(|| Ok(String::new()))
    }
}

fn show_progress(line: impl FnOnce() -> Result<String>) -> Result<()> {
    if std::io::stderr().is_terminal() {
        eprint!("\r\x1b[K{}\r", line()?);
    }
    Ok(())
}
