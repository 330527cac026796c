use std::path::{Path, PathBuf};

use mountd::AgentName;
use serde::Serialize;

use super::{Output, print_bytes};
use crate::failure::{Failure, Result};
use crate::protocol::Question;
use crate::system::progress::while_showing;

/// For what a file held before its history began, and what git brought. No agent can have this name.
const NOBODY: &str = "-";

/// Print each line of a file with the agent who wrote it
#[derive(clap::Args)]
pub struct Blame {
    path: PathBuf,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Line<'a> {
    line: usize,
    agent: Option<&'a AgentName>,
    text: String,
}

impl Blame {
    pub fn run(mut self, room: Option<&Path>) -> Result<()> {
        let client = &super::locate::client_for(room, Some(&mut self.path))?;
        let path = client.resolve(&self.path)?;
        if client.label().mountpoint.join(&path).symlink_metadata().is_ok_and(|meta| meta.is_dir()) {
            let fix = "Name a file in it, or see who saved there with `agentroom log`.";
            return Err(Failure::new(format!("{path} is a folder, and no file"), fix));
        }
        let lines: Vec<(Option<AgentName>, Vec<u8>)> =
            while_showing("Reading the history", || client.ask_history(Question::Blame { path }))?;
        let name = |agent: &Option<AgentName>| agent.as_ref().map_or(NOBODY, AgentName::as_str).to_owned();
        let width = lines.iter().map(|(agent, _)| name(agent).chars().count()).max().unwrap_or(0);
        let mut printed = Vec::new();
        for (line, (agent, text)) in (1..).zip(&lines) {
            let text = text.strip_suffix(b"\r\n").or(text.strip_suffix(b"\n")).unwrap_or(text);
            if self.output.json {
                serde_json::to_writer(
                    &mut printed,
                    &Line { line, agent: agent.as_ref(), text: String::from_utf8_lossy(text).into() },
                )?;
            } else {
                printed
                    .extend(format!("{:width$}  {}", name(agent), crate::text::printable_code(text)).bytes());
            }
            printed.push(b'\n');
        }
        print_bytes(&printed)
    }
}
