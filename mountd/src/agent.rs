//! Who writes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// An agent's number in the store, which is also its yrs client id in every document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct AgentId(pub u32);

impl AgentId {
    /// The author of what a file held when its history began.
    pub const ORIGINAL: Self = Self(0);
    /// The client id of the shared document, under which merges are mended and texts renewed.
    pub const MENDER: Self = Self(1);
    pub const OUTSIDE: Self = Self(2);
    pub const USER: Self = Self(3);
    /// The author of what git brings from a commit. The store counts agents up, and never gets here.
    pub const GIT: Self = Self(u32::MAX - 1);
    /// The author of text that no replica has inserted.
    pub const NOBODY: Self = Self(u32::MAX);

    /// Whether this stands for a person or a program, and not for the filesystem itself or for git.
    pub fn is_somebody(self) -> bool {
        (Self::OUTSIDE..Self::GIT).contains(&self)
    }

    /// Whether this is somebody, and somebody other than `agent`.
    pub fn is_teammate_of(self, agent: Self) -> bool {
        self != agent && self.is_somebody()
    }
}

/// The name of an agent: safe in a terminal, a command line and a file name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct AgentName(String);

/// Why a string cannot name an agent.
#[derive(Debug, thiserror::Error)]
#[error(
    "an agent's name is 1 to {} letters, digits, '-', '_' or '.', and starts with a letter or digit",
    AgentName::LONGEST
)]
pub struct BadAgentName;

impl AgentName {
    const LONGEST: usize = 64;

    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this is `user`: every process that belongs to no agent.
    pub fn is_user(&self) -> bool {
        self.0 == "user"
    }

    /// Whether this is `outside`: whoever changes the project folder behind the mount's back.
    pub fn is_outside(&self) -> bool {
        self.0 == "outside"
    }

    /// This name, made unique by that of a machine.
    pub(crate) fn on(&self, machine: &Self) -> Self {
        let suffix = format!(".{machine}");
        let room = Self::LONGEST.saturating_sub(suffix.chars().count()).max(1);
        Self(self.0.chars().take(room).chain(suffix.chars()).take(Self::LONGEST).collect())
    }

    /// Whether the filesystem gives this name out itself, so that no program can run under it.
    pub fn is_reserved(&self) -> bool {
        ["user", "outside"].iter().any(|name| self.0.eq_ignore_ascii_case(name))
    }
}

impl TryFrom<String> for AgentName {
    type Error = BadAgentName;

    fn try_from(name: String) -> Result<Self, BadAgentName> {
        let valid = name.chars().count() <= Self::LONGEST
            && name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if valid { Ok(Self(name)) } else { Err(BadAgentName) }
    }
}

impl FromStr for AgentName {
    type Err = BadAgentName;

    fn from_str(name: &str) -> Result<Self, BadAgentName> {
        name.to_owned().try_into()
    }
}

impl fmt::Display for AgentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
