use std::path::PathBuf;
use std::time::Duration;

use super::Output;
use crate::board::request::{Claim, List, Post, Request, Update};
use crate::board::revisions::Revisions;
use crate::board::view::{Listing, Posted, TaskView};
use crate::client::Client;
use crate::event::Id;
use crate::failure::{Failure, Result};
use crate::places::absolute;
use crate::text::short;

/// Post, list, claim and move the board's tasks
#[derive(clap::Args)]
pub struct Task {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a task, and open a room if none is open
    Post(Post),
    /// List the tasks, 50 at a time
    List(List),
    /// Show a task with its contracts, reviews and thread
    Show {
        id: Id,
        /// The thread after this post
        #[arg(long, value_name = "SEQ")]
        after: Option<u64>,
    },
    /// Become a task's owner, and claim its paths
    Claim(Claim),
    /// Move a task. A move to review waits for the gate
    Update(Update),
    /// Copy the files of a task's last delivery into a new folder
    Checkout { id: Id, dir: PathBuf },
}

impl Task {
    pub fn run(self, client: &Client) -> Result<()> {
        match self.action {
            Action::Post(post) => {
                self.output.show(&client.ask_board::<Posted>(Request::Post(vec![client.draft(post)?]))?)
            }
            Action::List(list) => self.output.show(&client.ask_board::<Listing>(Request::List(list))?),
            Action::Show { id, after } => {
                self.output.show(&client.ask_board::<TaskView>(Request::Show { id, after })?)
            }
            Action::Claim(claim) => self.output.show(&client.ask_board::<TaskView>(Request::Claim(claim))?),
            Action::Update(update) => self.output.show(&client.update_task(update, Duration::MAX)?),
            Action::Checkout { id, dir } => {
                let TaskView { task, .. } = client.ask_board(Request::Show { id, after: None })?;
                let Some(round) = task.rounds.last() else {
                    let cause = format!("task {} is {}, and has no delivery", task.id, task.status);
                    return Err(Failure::new(cause, "Its owner delivers it by moving it to review."));
                };
                let folder = absolute(&dir)?;
                if std::fs::create_dir_all(&folder)
                    .and_then(|()| folder.read_dir())
                    .map_or(true, |mut names| names.next().is_some())
                {
                    return Err(Failure::new(
                        format!("{} is no empty folder", dir.display()),
                        "Name a new one.",
                    ));
                }
                Revisions::open(&client.label.state)?.check_out(&round.delivery, &folder)?;
                self.output
                    .print(&round.delivery, format!("Copied revision {}.", short(&round.delivery.revision)))
            }
        }
    }
}
