//! Folders and mounts that last as long as some work.

use std::fs::Permissions;
use std::ops::ControlFlow;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::mpsc::{self, TryRecvError};
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

use crate::client::Client;
use crate::daemon::places::clear_dead_mount;
use crate::deadline::{Progress, Timed};
use crate::failure::{Failure, Result};

/// A temporary folder that only the user can enter.
pub fn scratch() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("agentroom-").permissions(Permissions::from_mode(0o700));
    std::env::temp_dir().canonicalize().and_then(|place| builder.tempdir_in(place)).map_err(|error| {
        Failure::new(format!("cannot create a temporary folder: {error}"), "Set TMPDIR to one of yours.")
    })
}

/// Mounts `project` over itself while `work` runs. The mount ends even if this process is killed.
pub fn mounted<T>(project: &Path, work: impl FnOnce(&Client) -> Result<T>) -> Result<T> {
    let state = scratch()?;
    let mut daemon = Timed::new(std::env::current_exe()?, Duration::MAX)?;
    daemon.command().arg("mount").arg(project).arg("--state").arg(state.path());
    let ((greet, greeting), (alive, lifeline)) = (mpsc::channel(), mpsc::channel::<()>());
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
