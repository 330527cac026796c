use std::path::{Path, PathBuf};

use super::{Output, locate};
use crate::board::request::Request;
use crate::board::view::Summary;
use crate::client::Client;
use crate::event::{FinalStatus, Id};
use crate::failure::{Failure, Result};
use crate::memory::{Episode, Memory};
use crate::places::{self, absolute};

/// List, open, close and search rooms. Here a room is one run of the board
#[derive(clap::Args)]
pub struct Rooms {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    states: States,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the rooms, as without a command
    List,
    /// Begin a run with an empty board
    Open { goal: String },
    /// End the run, and remember it as an episode
    Close {
        /// [default: completed, which needs every task done]
        #[arg(long)]
        status: Option<FinalStatus>,
        /// What came of it
        #[arg(long, default_value = "", hide_default_value = true)]
        summary: String,
    },
    /// Show a whole board
    Show {
        /// A closed room [default: this mount's]
        id: Option<Id>,
    },
    /// Search closed rooms, this project's first
    Recall {
        #[arg(required = true)]
        words: Vec<String>,
    },
}

#[derive(clap::Args)]
pub struct States {
    /// The folder given to `mount --state` [default: this mount's, or ~/.local/state/agentroom]
    #[arg(long, global = true, value_name = "DIR")]
    state: Option<PathBuf>,
}

impl States {
    /// The memory, and the project in which the command stands. It need not be mounted.
    pub fn open(&self, room: Option<&Path>) -> Result<(Memory, String)> {
        let label = match Client::find(room) {
            Ok(client) => Some(client.label().clone()),
            Err(failure) if room.is_some() => return Err(failure),
            Err(_) => None,
        };
        let memory = match (&self.state, &label) {
            (Some(given), _) if !given.is_dir() => {
                let cause = format!("{} is no folder", given.display());
                return Err(Failure::new(cause, "Give the one that was given to `mount --state`."));
            }
            (Some(given), _) => Memory::open(given),
            (None, Some(label)) => Memory::of(label),
            (None, None) => Memory::open(&places::states(None)?),
        };
        let project = label.map_or_else(|| absolute(".".as_ref()), |label| Ok(label.project))?;
        Ok((memory?, project.display().to_string()))
    }
}

impl Rooms {
    pub fn run(self, room: Option<&Path>) -> Result<()> {
        let ask = |request| self.output.show(&locate::client(room)?.ask_board::<Summary>(request)?);
        let retell = |episode: Episode| self.output.print(&episode, episode.retell(usize::MAX)?);
        match self.action {
            Some(Action::Open { goal }) => ask(Request::Open { goal }),
            Some(Action::Close { status, summary }) => ask(Request::Close { status, summary }),
            Some(Action::Show { id: Some(id) }) => retell(self.states.open(room)?.0.episode(&id)?),
            Some(Action::Show { id: None }) => retell(locate::client(room)?.ask_board(Request::Episode)?),
            Some(Action::Recall { words }) => {
                let (memory, project) = self.states.open(room)?;
                self.output.show(&memory.recall(&project, &words.join(" "))?)
            }
            Some(Action::List) | None => {
                let (memory, project) = self.states.open(room)?;
                let found = memory.boards(&project, u32::MAX)?;
                let none =
                    "No board has been opened. `agentroom task post` or `agentroom rooms open` opens one.";
                if found.boards.is_empty() {
                    self.output.print(&found, none)
                } else {
                    self.output.show(&found)
                }
            }
        }
    }
}
