//! What the state folder remembers of a shared room.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::path::Path;
use std::time::SystemTime;

use mountd::AgentName;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::failure::{Failure, Result};
use crate::link::Invitation;
use crate::places::store_json;

const FILE: &str = "sharing.json";
const FORMAT: u32 = 1;
/// So that an agent's name still fits before it.
const LONGEST_NAME: usize = 20;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Home(HomeRecord),
    Guest(GuestRecord),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct HomeRecord {
    pub invitation: Invitation,
    /// Where the room's own broker listens, if it has one.
    pub listens: Option<SocketAddr>,
    pub name: AgentName,
    /// A name is never given twice, since the receipts go by it.
    pub guests: BTreeMap<Uuid, AgentName>,
    pub removed: Vec<AgentName>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct GuestRecord {
    pub invitation: Invitation,
    pub id: Uuid,
    /// The one that it wishes for, until the home has given it one.
    pub name: AgentName,
    /// When the folder was made, where the disk knows. Another one in its place would pass for many edits.
    pub folder_born: Option<SystemTime>,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    role: T,
}

impl Record {
    pub fn load(state: &Path) -> Result<Option<Self>> {
        let file = state.join(FILE);
        let json = match std::fs::read(&file) {
            // Opening the history says what is wrong with such a state folder.
            Err(_) if !file.exists() => return Ok(None),
            read => read?,
        };
        let unreadable = |cause: &str| {
            Failure::new(format!("{} {cause}", file.display()), "Upgrade agentroom, or restore that file.")
        };
        let stored: Stored<serde_json::Value> =
            serde_json::from_slice(&json).map_err(|_| unreadable("is damaged"))?;
        if stored.format != FORMAT {
            return Err(unreadable("is from a newer release"));
        }
        serde_json::from_value(stored.role).map_err(|_| unreadable("is damaged"))
    }

    pub fn store(&self, state: &Path) -> Result<()> {
        store_json(&state.join(FILE), &Stored { format: FORMAT, role: self })
    }

    pub fn remove(state: &Path) -> Result<()> {
        match std::fs::remove_file(state.join(FILE)) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// As much of `wish` as makes a machine's name.
pub fn machine_name(wish: &str) -> Result<AgentName> {
    let fitting = wish.chars().take_while(|&c| c.is_alphanumeric() || "-_".contains(c));
    let name: String = fitting.take(LONGEST_NAME).collect();
    name.parse().or("machine".parse()).map_err(Failure::internal)
}
