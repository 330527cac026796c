//! Turns Ctrl-C into an orderly end, which leaves no mount and records the run as interrupted.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use libc::{SIGHUP, SIGINT, SIGTERM};

use crate::failure::{Failure, Result};

static HAS_COME: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// SIGHUP is left alone, since a handler would undo `nohup`.
pub fn catch() -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, HAS_COME.clone())?;
    }
    Ok(())
}

/// For a command that is only of use in its terminal.
pub fn catch_hangup() -> Result<()> {
    Ok(signal_hook::flag::register(SIGHUP, HAS_COME.clone()).map(drop)?)
}

/// Acts like Ctrl-C.
pub fn raise() {
    HAS_COME.store(true, Ordering::Relaxed);
}

pub fn has_come() -> bool {
    HAS_COME.load(Ordering::Relaxed)
}

/// For the watcher of a command.
pub fn flow() -> ControlFlow<()> {
    if has_come() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

pub fn check() -> Result<()> {
    if has_come() {
        // The code with which a shell reports a command that SIGINT has ended.
        return Err(Failure::new("interrupted", "The same command goes on from here.").with_exit_code(130));
    }
    Ok(())
}
