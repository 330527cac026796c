//! The mount of a merged workspace, and the record of what happened in it.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc::{self, TryRecvError};
use std::thread;
use std::time::Duration;

use super::folder::{EVENTS, Run};
use super::{joined, scratch, stored};
use crate::client::Client;
use crate::daemon::places::clear_dead_mount;
use crate::deadline::{Progress, Timed};
use crate::failure::{Failure, Result};
use crate::protocol::{LogPage, Request};
use crate::room::Kind;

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
    let said = joined(daemon.join())?.stderr;
    clear_dead_mount(project)?;
    worked.map_err(|_| {
        Failure::internal(said.trim_start_matches("agentroom: ").trim_end_matches(['.', '\n']))
    })?
}

/// Keeps the events, and each version that an agent saved, in the run's folder.
pub fn record(client: &Client, run: &Run) -> Result<()> {
    let (mut lines, mut after) = (String::new(), 0);
    loop {
        let page: LogPage = client.call(&Request::Log { path: None, after, settle: true })?;
        for event in &page.events {
            lines += &(serde_json::to_string(event)? + "\n");
            // The room keeps no copy of a very large file.
            if let (Kind::Write, Some(path)) = (&event.kind, event.path.clone())
                && let Ok(((), bytes)) = client.call_for_bytes(&Request::Show { path, at: event.seq })
            {
                stored::write_bytes(&run.save_at(event.seq), bytes)?;
            }
        }
        if page.is_last {
            return stored::write_bytes(&run.folder.join(EVENTS), lines);
        }
        after = page.through;
    }
}
