//! All that a machine needs to join a room. Whoever has it can read and change the project.

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::address::Address;
use super::seal::Key;
use crate::failure::{Failure, Result};
use crate::places::store_json;

const FORMAT: u32 = 1;
/// One with credentials and an authority has a few KiB.
const LONGEST: u64 = 1 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Invitation {
    agentroom_invitation: u32,
    pub room: Uuid,
    pub(super) key: Key,
    pub broker: Address,
}

#[derive(Deserialize)]
struct Heading {
    agentroom_invitation: u32,
}

impl Invitation {
    pub fn new(broker: Address) -> Self {
        Self { agentroom_invitation: FORMAT, room: Uuid::new_v4(), key: Key::random(), broker }
    }

    pub fn with_new_key(self) -> Self {
        Self { key: Key::random(), ..self }
    }

    pub fn read(file: &Path) -> Result<Self> {
        let mut text = String::new();
        let read = std::fs::File::open(file).and_then(|file| file.take(LONGEST).read_to_string(&mut text));
        read.map_err(|error| unusable(error).within(file.display()))?;
        Self::parse(&text).map_err(|failure| failure.within(file.display()))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let Heading { agentroom_invitation: format } = serde_json::from_str(text).map_err(unusable)?;
        if format != FORMAT {
            return Err(Failure::new(
                "the invitation is from another release",
                "Run one release on all machines.",
            ));
        }
        serde_json::from_str(text).map_err(unusable)
    }

    /// Only its owner can read the file. It replaces an earlier invitation, and no other file.
    pub fn write(&self, file: &Path) -> Result<()> {
        Self::check_place(file)?;
        store_json(file, self)
    }

    pub fn check_place(file: &Path) -> Result<()> {
        if file.metadata().is_ok_and(|meta| meta.len() > 0) && Self::read(file).is_err() {
            return Err(Failure::new(
                format!("{} is there, and is no invitation", file.display()),
                "Choose another name.",
            ));
        }
        let probe = tempfile::tempfile_in(file.parent().unwrap_or(file));
        probe.map(drop).map_err(|error| Failure::cannot_write(file, error))
    }
}

/// The parser's own words could quote the key.
fn unusable(error: impl Into<std::io::Error>) -> Failure {
    Failure::new(
        format!("the invitation is damaged or missing ({})", error.into().kind()),
        "Copy the file that `agentroom share` has written once more.",
    )
}
