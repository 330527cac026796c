//! The record of what happened in a merged workspace.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::folder::{DAMAGED, EVENTS, Run, all_in};
use super::stored::{self, Version};
use super::task::holds_task;
use crate::client::Client;
use crate::event::{Kind, Seq};
use crate::failure::{Failure, Result};
use crate::protocol::Request;
use crate::room::LogPage;
use crate::text::{counted, shell_word};
use crate::view::Recording;

const REPLAY: &str = "replay.json";

#[derive(Serialize, Deserialize)]
struct Replay {
    version: Version,
    recording: Recording,
}

/// Keeps the events, each version that an agent saved, and the page's replay in the run's folder.
pub fn keep(client: &Client, run: &Run) -> Result<()> {
    let mut lines = String::new();
    let mut after = Seq::START;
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
            let replay = Replay { version: Version, recording: Recording::of(client, None)? };
            stored::write_bytes(&run.folder.join(REPLAY), serde_json::to_vec(&replay)?)?;
            return stored::write_bytes(&run.folder.join(EVENTS), lines);
        }
        after = page.through;
    }
}

/// What the page shows of the run in `folder`. `None` if that is no run's folder.
pub fn replay(folder: &Path) -> Result<Option<Recording>> {
    if !holds_task(folder) {
        return Ok(None);
    }
    let Run { manifest, .. } = Run::open(folder)?;
    let condition = &manifest.condition;
    let file = folder.join(REPLAY);
    if !file.exists() {
        let cause = format!("this run of the mode {} has no room to replay", condition.mode.row().name);
        return Err(Failure::new(cause, "Choose a run that has ended, of a mode with a merged workspace."));
    }
    let Replay { recording, .. } = stored::read(&file, DAMAGED)?;
    let recording = recording.titled(format!(
        "{}, {}, repetition {}",
        condition.task,
        condition.mode.row().name,
        manifest.repetition
    ));
    let notice = "The agents of this run were scripts. It is no evidence about models.";
    Ok(Some(if manifest.scripted { recording.with_notice(notice) } else { recording }))
}

/// Refuses to take the folder of a whole experiment for one run.
pub fn check_holds_no_runs(folder: &Path) -> Result<()> {
    let runs: Vec<_> = all_in(folder).into_iter().flatten().collect();
    let Some(run) = runs.iter().find(|run| run.join(REPLAY).exists()).or(runs.first()) else { return Ok(()) };
    Err(Failure::new(
        format!("{} holds {}, and is none itself", folder.display(), counted(runs.len(), "run")),
        format!(
            "View one, as in `agentroom view {}`, or compare all with `agentroom report`.",
            shell_word(run.as_os_str().as_encoded_bytes())
        ),
    ))
}
