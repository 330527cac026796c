//! A mount that lasts as long as some work.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc::{self, TryRecvError};
use std::thread;
use std::time::Duration;

use super::Client;
use crate::failure::{Failure, Result};
use crate::places::clear_dead_mount;
use crate::system::deadline::{Progress, Timed};
use crate::system::scratch::scratch;

/// Mounts `project` over itself while `work` runs. The mount ends even if this process is killed.
pub fn mounted<T>(project: &Path, work: impl FnOnce(&Client) -> Result<T>) -> Result<T> {
    let state = scratch()?;
    let mut daemon = Timed::new(std::env::current_exe()?, Duration::MAX)?;
    daemon.command().arg("mount").arg(project).arg("--state").arg(state.path());
    let (greet, greeting) = mpsc::channel();
    // Dropping `alive` ends the daemon, also if `work` panics.
    let (alive, lifeline) = mpsc::channel::<()>();
    let watcher = move |progress: &Progress| {
        if let Progress::Stdout(_) = progress {
            let _ = greet.send(());
        }
        match lifeline.try_recv() {
            Err(TryRecvError::Disconnected) => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    };
    let daemon = thread::spawn(|| daemon.watch(watcher));
    let worked = greeting.recv().map(|()| work(&Client::find(Some(project))?));
    drop(alive);
    let said = daemon.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?.stderr;
    clear_dead_mount(project)?;
    worked.map_err(|_| {
        Failure::internal(said.trim_start_matches("agentroom: ").trim_end_matches(['.', '\n']))
    })?
}
