//! One adapter for each vendor's CLI: how the room is attached to it, and what its hooks say.

mod claude;
mod codex;
mod gemini;
mod hook;
mod installed;
mod jsonc;
mod launch;
mod opencode;
mod outcome;
mod patch;
mod unattended;

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};

pub use self::hook::Hook;
use self::hook::{Moment, Shown, ToolCall, Write};
pub use self::launch::{Access, Agentroom, Launch};
use self::outcome::Transcript;
pub use self::outcome::{End, Outcome, Usage};
pub use self::unattended::Unattended;
use crate::failure::{Failure, Result};

pub const ALL: [&dyn Vendor; 4] = [&claude::Claude, &codex::Codex, &gemini::Gemini, &opencode::Opencode];

/// The MCP server's name in every CLI.
const SERVER: &str = "room";

pub trait Vendor: Sync {
    /// The CLI's command, which is also its name on our command line.
    fn name(&self) -> &'static str;

    /// The npm package that installs it.
    fn package(&self) -> &'static str;

    /// For a CLI that saves by a rename and then checks the file's size: a glob for what its
    /// temporary file's name adds to the target's.
    fn size_checked_suffix(&self) -> Option<&'static str> {
        None
    }

    /// The version that `tests/clis` pins.
    fn tested_version(&self) -> &'static str;

    /// What a user does about a CLI that is not logged in, as a sentence.
    fn how_to_log_in(&self) -> &'static str;

    /// Adds the MCP server and the hooks to one launch, beside whatever the user has configured.
    fn attach(&self, agentroom: &Agentroom, launch: &mut Launch) -> Result<()>;

    /// What a user adds by hand for the same effect on every launch.
    fn setup(&self, agentroom: &Agentroom) -> Result<Vec<Snippet>>;

    /// The hook events that the room listens to.
    fn events(&self) -> &'static [(&'static str, Moment)];

    /// The files that a call is about to write.
    fn writes(&self, call: &ToolCall) -> Result<Vec<Write>>;

    /// What a call that has ended showed the model. In doubt that is less, so that more is kept.
    fn shown(&self, call: &ToolCall) -> Result<Shown>;

    /// Has the CLI take its prompt from standard input, ask nobody, and print events as JSON.
    fn unattended(&self, launch: &mut Launch) -> Result<()>;

    /// Finds in those events how the run went.
    fn read(&self, transcript: &Transcript) -> Outcome;
}

/// Text that belongs in one of the user's files.
#[derive(serde::Serialize)]
pub struct Snippet {
    pub file: &'static str,
    pub text: String,
}

impl Snippet {
    fn json(file: &'static str, value: &serde_json::Value) -> Self {
        Self { file, text: format!("{value:#}\n") }
    }
}

/// The vendor of a program such as `claude`, `/opt/bin/claude.exe` or `bundle/gemini.js`.
pub fn of_program(program: &Path) -> Option<&'static dyn Vendor> {
    ALL.into_iter().find(|vendor| program.file_stem().is_some_and(|stem| stem == vendor.name()))
}

/// What the filesystem has to know of each CLI.
pub fn for_filesystem() -> Result<Vec<mountd::Vendor>> {
    let mut described = Vec::new();
    for vendor in ALL {
        let mut cli =
            mountd::Vendor::new(vendor.name().parse().map_err(Failure::internal)?, vendor.package());
        if let Some(suffix) = vendor.size_checked_suffix() {
            cli = cli.checking_size_after_rename(suffix);
        }
        described.push(cli);
    }
    Ok(described)
}

pub fn names() -> [&'static str; ALL.len()] {
    ALL.map(Vendor::name)
}

/// The vendor of a name in a plan or a task.
pub fn named(name: &str) -> Result<&'static dyn Vendor> {
    ALL.into_iter().find(|vendor| vendor.name() == name).ok_or_else(|| {
        Failure::new(format!("{name:?} is no known CLI"), format!("Choose one of {}.", names().join(", ")))
    })
}

/// Reads a vendor's name on the command line.
pub fn parser() -> impl TypedValueParser<Value = &'static dyn Vendor> {
    PossibleValuesParser::new(names()).try_map(|name| named(&name).map_err(|failure| failure.to_string()))
}

#[cfg(test)]
mod tests;
