//! The ways in which a team can work. The runner knows their columns, and none of them by name.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::mcp::Tools;
use crate::vendors::Access;

/// The index of a row, so that modes sort as the table has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mode(usize);

pub struct Row {
    pub name: &'static str,
    pub workspace: Workspace,
    pub schedule: Schedule,
    pub tools: Tools,
    pub prompt: Prompt,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Workspace {
    /// One mount.
    Merged,
    /// A plain folder for each agent, unioned afterwards.
    OneEach,
    /// One plain folder.
    Plain,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Schedule {
    Together,
    FirstAlone,
    /// Design, code and review, one after another.
    Phases,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prompt {
    Bare,
    Collaboration,
    Roles,
}

#[rustfmt::skip]
const ROWS: [Row; 7] = {
    use {Prompt::*, Schedule::*, Workspace::*};
    [
        Row { name: "concurrent",          workspace: Merged,  schedule: Together,   tools: Tools::All,  prompt: Collaboration },
        Row { name: "shared-only",         workspace: Merged,  schedule: Together,   tools: Tools::None, prompt: Bare },
        Row { name: "shared-collab-noMCP", workspace: Merged,  schedule: Together,   tools: Tools::None, prompt: Collaboration },
        Row { name: "chat-only",           workspace: Merged,  schedule: Together,   tools: Tools::Chat, prompt: Collaboration },
        Row { name: "parallel-merge",      workspace: OneEach, schedule: Together,   tools: Tools::None, prompt: Bare },
        Row { name: "sequential",          workspace: Plain,   schedule: FirstAlone, tools: Tools::None, prompt: Bare },
        Row { name: "chatdev-style",       workspace: Plain,   schedule: Phases,     tools: Tools::None, prompt: Roles },
    ]
};

impl Mode {
    /// The whole room, to which the other modes are controls.
    pub const ROOM: Self = Self(0);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..ROWS.len()).map(Self)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|mode| mode.row().name.eq_ignore_ascii_case(name))
    }

    pub fn row(self) -> &'static Row {
        &ROWS[self.0]
    }
}

impl Row {
    /// News through hooks is part of the room, and would give a control what its tools withhold.
    pub fn access(&self) -> Access {
        Access { tools: self.tools, no_news: self.tools != Tools::All }
    }
}

impl Serialize for Mode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.row().name.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Mode {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name).ok_or_else(|| de::Error::custom(format!("unknown mode {name:?}")))
    }
}
