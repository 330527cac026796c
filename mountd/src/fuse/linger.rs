//! Stays awake for a moment after a request, while requests come one right after another.
//!
//! Waking a thread on another core takes longer than most requests do.

use std::os::fd::OwnedFd;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// About three wake-ups' worth. Polling for longer would cost more than it saves.
const LONGEST: Duration = Duration::from_micros(150);
/// A request this soon after the last one is part of a run.
const RUN: Duration = Duration::from_micros(400);

#[derive(Default)]
pub struct Linger {
    /// The connection to the kernel. Without it, nothing lingers.
    device: OnceLock<OwnedFd>,
    last_answer: Mutex<Option<Instant>>,
}

/// Lingers when it is dropped.
pub struct Served<'a> {
    linger: &'a Linger,
    is_in_run: bool,
}

impl Linger {
    pub fn connect(&self, device: OwnedFd) {
        let _ = self.device.set(device);
    }

    pub fn after_request(&self) -> Served<'_> {
        Served { linger: self, is_in_run: self.last_answer.lock().is_some_and(|last| last.elapsed() < RUN) }
    }
}

impl Drop for Served<'_> {
    fn drop(&mut self) {
        let start = Instant::now();
        *self.linger.last_answer.lock() = Some(start);
        if !self.is_in_run {
            return;
        }
        let Some(device) = self.linger.device.get() else { return };
        let is_quiet =
            || poll(&mut [PollFd::new(device, PollFlags::IN)], Some(&Timespec::default())) == Ok(0);
        while is_quiet() && start.elapsed() < LONGEST {
            // The program that is being served may be waiting for this very core.
            std::thread::yield_now();
        }
    }
}
