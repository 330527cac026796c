use std::path::{Path, PathBuf};

use mountd::AgentName;

use super::print_bytes;
use crate::edits::patch::patch;
use crate::event::Seq;
use crate::failure::Result;
use crate::path::RoomPath;
use crate::protocol::{Difference, Question};
use crate::system::progress::while_showing;
use crate::text::listed;

/// Print what has changed as a patch for `git apply`
#[derive(clap::Args)]
pub struct Diff {
    /// Only this file or folder
    path: Option<PathBuf>,
    /// Only this agent's edits; may be repeated
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<AgentName>,
    /// Start after this event of `agentroom log`
    #[arg(long, value_name = "SEQ", default_value_t)]
    since: Seq,
    /// Where gc has dropped a file's version of then, start at its oldest one
    #[arg(long)]
    kept: bool,
}

impl Diff {
    pub fn run(mut self, room: Option<&Path>) -> Result<()> {
        let client = &super::locate::client_for(room, self.path.as_mut())?;
        let scope = client.resolve(self.path.as_ref().unwrap_or(&client.label().mountpoint))?;
        let Self { since, agents, kept, .. } = self;
        let question =
            Question::Diff { since, agents: agents.clone(), scope: scope.clone(), only_kept: kept };
        let differences: Vec<Difference> =
            while_showing("Reading the history", || client.ask_history(question))?;
        let forgotten: Vec<RoomPath> =
            if kept { client.ask_history(Question::Forgotten { since, agents, scope })? } else { Vec::new() };
        if !forgotten.is_empty() {
            let paths = listed(&forgotten, 5);
            eprintln!(
                "agentroom: gc has dropped earlier edits of {paths}, so this starts at the oldest version kept."
            );
        }
        for Difference { path, builds_on, is_on_top, .. } in &differences {
            let who = if builds_on.is_empty() { "git".into() } else { listed(builds_on, 5) };
            if *is_on_top {
                eprintln!("agentroom: {path} is shown on top of the lines by {who}.");
            } else if !builds_on.is_empty() {
                eprintln!("agentroom: the edits in {path} depend on text by {who}, which is left out.");
            }
        }
        print_bytes(&while_showing("Writing the patch", || patch(&differences))?)
    }
}
