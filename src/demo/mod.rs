//! Three scripted agents build a small feature in a temporary mount. See `script.toml`.

mod actor;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use mountd::AgentName;
use serde::Deserialize;

use self::actor::Actor;
use crate::client::Client;
use crate::client::temporary_mount::mounted;
use crate::event::Seq;
use crate::failure::{Failure, Result};
use crate::protocol::Request;
use crate::room::LogPage;
use crate::system::git::Git;
use crate::system::interrupt;
use crate::system::scratch::scratch;
use crate::view::Narrator;

pub const NOTICE: &str = "agentroom is a filesystem that merges the saves of coding agents, with a room in which they coordinate. \
    The agents are scripts in this demo, not models. The mount and the merges are real.";
const POLL: Duration = Duration::from_millis(25);

#[derive(Deserialize)]
pub struct Script {
    files: BTreeMap<PathBuf, String>,
    #[serde(rename = "step")]
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    agent: AgentName,
    /// What the agent does, for the person who watches.
    tell: String,
    run: String,
    /// How long to linger on it, if that is more than one beat.
    beats: Option<u32>,
}

impl Script {
    pub fn load() -> Result<Self> {
        toml::from_str(include_str!("script.toml")).map_err(Failure::internal)
    }

    /// Mounts a fresh copy of the project while `work` runs, and leaves nothing behind.
    pub fn stage<T>(&self, work: impl FnOnce(&Client) -> Result<T>) -> Result<T> {
        let scratch = scratch()?;
        let project = scratch.path().join("todo-list");
        for (name, text) in &self.files {
            let file = project.join(name);
            file.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(file, text)?;
        }
        let git = Git::at(&project).with("GIT_CONFIG_GLOBAL", "/dev/null");
        git.run(&[&"init", &"-q", &"--initial-branch=main"])?;
        // The repository's own settings go before those of the person who watches.
        for (name, value) in [
            ("user.name", "demo"),
            ("user.email", ""),
            ("commit.gpgsign", "false"),
            ("core.hooksPath", "/dev/null"),
        ] {
            git.run(&[&"config", &name, &value])?;
        }
        git.run(&[&"add", &"-A"])?;
        git.run(&[&"commit", &"-qm", &"List the open items"])?;
        mounted(&project, work)
    }

    /// Tells each step on standard output and to `narrator`. An interrupt ends the play early.
    pub fn play(&self, client: &Client, beat: Duration, narrator: &Narrator) -> Result<()> {
        let mut actors = BTreeMap::new();
        let mut told = Seq::START;
        for Step { agent, tell, run, beats } in self.steps.iter().take_while(|_| !interrupt::has_come()) {
            let actor = match actors.entry(agent) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(Actor::join(agent, &client.label().mountpoint)?),
            };
            let start = client.call::<LogPage>(&Request::Log { path: None, after: told, settle: true })?;
            told = start.through;
            narrator.lock().insert(told.next(), format!("{agent} {tell}."));
            actor.run(run)?;
            writeln!(io::stdout(), "  {agent:<6} {tell}.")?;
            let end = Instant::now() + beat * beats.unwrap_or(1);
            wait_until(|| Instant::now() >= end);
        }
        Ok(())
    }
}

/// Ctrl-C ends the wait too.
pub fn wait_until(is_over: impl Fn() -> bool) {
    while !is_over() && !interrupt::has_come() {
        std::thread::sleep(POLL);
    }
}
