//! An engine without a model. Its agents copy the reference in parts, through the workspace and the
//! tools of their mode. That exercises the pipeline, and says nothing about models.

mod part;
mod tools;

use std::ffi::OsString;
use std::fs;
use std::thread::sleep;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use self::part::Part;
use self::tools::Toolbox;
use super::manifest::Manifest;
use super::task::Task;
use super::team::STUB;
use crate::failure::Result;
use crate::mcp::Tools;
use crate::vendors::Unattended;

/// What a scripted agent gets in place of a prompt.
#[derive(Serialize, Deserialize)]
pub struct Script {
    seed: u64,
    parts: Vec<Part>,
}

impl Script {
    pub(super) fn new(task: &Task, manifest: &Manifest, index: usize) -> Self {
        let turn = &manifest.turns[index];
        let parts = match turn.agent.model.as_deref() {
            Some(STUB) => vec![Part::stub(&turn.name)],
            _ => Part::deal(&task.starter, &task.solution, index, manifest.turns.len()),
        };
        Self { seed: u64::from(manifest.seed) << 32 | index as u64, parts }
    }

    pub(super) fn command(&self, tools: Tools) -> Result<Unattended> {
        let arguments: Vec<_> = ["scripted"].into_iter().chain(tools.option()).map(OsString::from).collect();
        Unattended::stand_in(&arguments, &serde_json::to_string(self)?)
    }

    /// Plays it in the working directory.
    pub fn play(&self, tools: Tools) -> Result<()> {
        let mut room = Toolbox::open(tools)?;
        let mut random = fastrand::Rng::with_seed(self.seed);
        let mut think = |milliseconds| sleep(Duration::from_millis(random.u64(milliseconds)));
        room.call("room_state", json!({}))?;
        let message = format!("Scripted: I am building parts of {} files.", self.parts.len());
        room.call("room_broadcast", json!({"message": message, "status": "working"}))?;
        for part in &self.parts {
            while room.call("room_claim", json!({"path": part.path}))?.is_refusal() {
                think(50..150);
            }
            let seen = fs::read(&part.path).ok();
            // Long enough over a shared file that a teammate's save may come between.
            think(if seen.is_some() { 300..600 } else { 20..120 });
            part.write(seen.as_deref())?;
            println!("{}", json!({"type": "scripted_write", "path": part.path}));
            room.call("room_release", json!({}))?;
            room.call("room_read", json!({}))?;
        }
        room.call("room_broadcast", json!({"message": "Scripted: my parts are done.", "status": "done"}))
            .map(drop)
    }
}
