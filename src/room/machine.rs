//! How one machine of a shared room stands.

use std::fmt;
use std::time::Duration;

use mountd::AgentName;
use serde::{Deserialize, Serialize};

use crate::path::RoomPath;
use crate::text::{counted, listed, rounded};

const MOST_NAMED: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    pub name: AgentName,
    pub is_home: bool,
    /// It is the one that was asked.
    pub is_here: bool,
    pub is_connected: bool,
    /// Since it was last heard of, if it was since this mount began.
    pub silent_seconds: Option<u64>,
    pub agents: Vec<AgentName>,
    #[serde(default)]
    pub standing: Standing,
}

/// What a machine says of itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Standing {
    pub round_trip_milliseconds: Option<u64>,
    /// How many of the home's updates it has yet to take, and for how many paths it waits besides.
    pub updates_behind: u64,
    pub awaited_paths: usize,
    /// How many of its changes the home has not confirmed, and the first of their paths.
    pub undelivered: usize,
    pub undelivered_paths: Vec<RoomPath>,
    /// The first of the files that differ between it and the home, and will go on to.
    pub unshared: Vec<Unshared>,
    /// What is wrong, and what to do.
    pub trouble: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unshared {
    pub path: RoomPath,
    /// What follows the path in a sentence.
    pub reason: String,
    /// The guest's version has not reached the home. Otherwise the home's has not reached the guest.
    pub is_from_guest: bool,
}

impl Machine {
    pub fn new(name: AgentName, is_home: bool) -> Self {
        let standing = Standing::default();
        Self {
            name,
            is_home,
            is_here: false,
            is_connected: false,
            silent_seconds: None,
            agents: Vec::new(),
            standing,
        }
    }

    /// All but its name.
    pub fn summary(&self) -> String {
        let Standing {
            round_trip_milliseconds,
            updates_behind,
            awaited_paths,
            undelivered,
            undelivered_paths,
            ..
        } = &self.standing;
        let role = if self.is_home { "home" } else { "guest" };
        let mut parts = vec![if self.is_here { format!("{role}, this machine") } else { role.into() }];
        parts.push(match (self.is_connected, self.silent_seconds, round_trip_milliseconds) {
            (true, _, Some(time)) => format!("{time} ms from the home"),
            (true, _, None) => "connected".into(),
            (false, Some(seconds), _) => format!("offline for {}", rounded(Duration::from_secs(seconds))),
            (false, None, _) => "offline".into(),
        });
        if *updates_behind > 0 {
            parts.push(format!("{} behind", counted(*updates_behind as usize, "update")));
        }
        if *awaited_paths > 0 {
            parts.push(format!("waits for {}", counted(*awaited_paths, "path")));
        }
        if *undelivered > 0 {
            parts.push(format!(
                "{} not delivered ({})",
                counted(*undelivered, "change"),
                listed(undelivered_paths, MOST_NAMED)
            ));
        }
        if !self.agents.is_empty() {
            parts.push(format!("runs {}", listed(&self.agents, MOST_NAMED)));
        }
        parts.join("; ")
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.summary())
    }
}

impl Unshared {
    /// The cause, without the path, and the fix.
    pub fn told(&self, machine: &AgentName) -> (String, &'static str) {
        let Self { reason, is_from_guest, .. } = self;
        if *is_from_guest {
            let cause = format!("The version on {machine} stays there, as at the home that path {reason}");
            (cause, "Rename it, ignore it or delete it there. Its next save is offered again.")
        } else {
            let cause = format!("The home's version is not on {machine}, as there that path {reason}");
            (cause, "Remove what is in its way, or copy it yourself. It is tried again.")
        }
    }
}
