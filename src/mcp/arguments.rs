//! The arguments of the tools. Their comments are the descriptions that a model reads.
//!
//! An unknown field is refused: a misspelt `path` must not release every claim.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::event::{AgentStatus, Id, Topic};
use crate::path::RoomPath;

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`path` must be a string or a list of strings")]
#[schemars(inline)]
pub enum Paths {
    One(String),
    Several(Vec<String>),
}

impl Paths {
    pub fn into_list(self) -> Vec<PathBuf> {
        match self {
            Self::One(path) => vec![RoomPath::unescape(&path)],
            Self::Several(paths) => paths.iter().map(|path| RoomPath::unescape(path)).collect(),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClaimArguments {
    /// A file, a folder or a glob such as src/**/*.ts, or a list of them.
    #[serde(alias = "paths")]
    pub path: Paths,
    /// What you are doing there. Teammates who want it too will see this.
    pub note: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReleaseArguments {
    /// What you claimed, or a list of it. Leave it out to release everything.
    #[serde(alias = "paths")]
    pub path: Option<Paths>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BroadcastArguments {
    /// What teammates need to know, in a few sentences.
    pub message: Option<String>,
    /// Your status from now on.
    pub status: Option<AgentStatus>,
    /// What it is about.
    #[serde(alias = "kind")]
    pub topic: Option<Topic>,
    /// The task in whose thread it belongs.
    pub task: Option<Id>,
    /// The number of the post that it answers.
    pub reply_to: Option<u64>,
    /// The one teammate to tell.
    pub to: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadArguments {
    /// Read again from this earlier cursor. Leave it out to go on from your last read.
    pub cursor: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitArguments {
    /// What a teammate holds and you want, or a list of it. Leave it out to wait for news only.
    #[serde(alias = "paths")]
    pub path: Option<Paths>,
    /// 45 unless you say otherwise, and at most 600.
    #[serde(alias = "timeout")]
    pub timeout_seconds: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangesArguments {
    /// A file or a folder. Leave it out for all files.
    pub path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResolveArguments {
    /// The number of the conflict, as your news and room_state give it.
    pub seq: u64,
    /// The agent whose version is to be in force.
    pub keep: Option<String>,
    /// Put both versions in force instead.
    #[serde(default)]
    pub both: bool,
}
