use std::path::{Path, PathBuf};
use std::time::Duration;

use mountd::AgentName;

use super::Output;
use crate::board::request::{Claim, List, Post, Request, Update};
use crate::board::view::{Listing, Posted, Progress, TaskView};
use crate::client::Client;
use crate::delivery::revisions::Revisions;
use crate::event::{Delivery, Id, Seq};
use crate::failure::{Failure, Result};
use crate::places::absolute;
use crate::protocol::Question;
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
        after: Option<Seq>,
    },
    /// Become a task's owner, and claim its paths
    Claim(Claim),
    /// Move a task. A move to review waits for the gate
    #[group(skip)]
    Update {
        #[command(flatten)]
        update: Update,
        /// Exit with 1 if the delivery fails its gate
        #[arg(long)]
        check: bool,
    },
    /// Drop a task that nobody has, such as one posted by mistake
    Withdraw {
        id: Id,
        /// Why
        #[arg(long)]
        reason: Option<String>,
    },
    /// Let a gate that a model has posted run as you, unconfined
    Approve { id: Id },
    /// Copy the files of a task's last delivery into a new folder
    Checkout { id: Id, dir: PathBuf },
}

impl Task {
    pub fn run(self, client: &Client) -> Result<()> {
        match self.action {
            Action::Post(post) => {
                self.output.show(&client.ask_board::<Posted>(Request::Post(vec![client.new_task(post)?]))?)
            }
            Action::List(list) => self.output.show(&client.ask_board::<Listing>(Request::List(list))?),
            Action::Show { id, after } => {
                self.output.show(&client.ask_board::<TaskView>(Request::Show { id, after })?)
            }
            Action::Claim(claim) => {
                let owner = claim.owner.clone();
                let view: TaskView = client.ask_board(Request::Claim(claim))?;
                if let Some(owner) = owner {
                    warn_if_stranger(client, owner, &view.task.id)?;
                }
                self.output.show(&view)
            }
            Action::Update { update, check } => {
                let progress = client.update_task(update, Duration::MAX)?;
                self.output.show(&progress)?;
                match progress.0.delivered().and_then(|round| round.gate.as_ref()) {
                    Some(run) if check && !run.has_passed() => Err(Failure::new(
                        format!("the gate of task {} {run}", progress.0.id),
                        "Move it to in_progress, repair it, and deliver it again.",
                    )),
                    None if check && progress.0.awaits_approval() => Err(Failure::new(
                        format!("the gate of task {} has not run", progress.0.id),
                        "It waits for the user's approval.",
                    )),
                    _ => Ok(()),
                }
            }
            Action::Withdraw { id, reason } => {
                let request = Request::Withdraw { id, reason: reason.unwrap_or_default() };
                self.output.show(&client.ask_board::<Progress>(request)?)
            }
            Action::Approve { id } => {
                self.output.show(&client.ask_board::<Progress>(Request::Approve { id })?)
            }
            Action::Checkout { id, dir } => {
                let delivery = check_out(client, id, &dir)?;
                self.output.print(&delivery, format!("Copied revision {}.", short(&delivery.revision)))
            }
        }
    }
}

/// A misspelt name after `--for` would leave the task with nobody.
fn warn_if_stranger(client: &Client, owner: AgentName, task: &Id) -> Result<()> {
    let strangers: Vec<AgentName> = client.ask_history(Question::Strangers { agents: vec![owner] })?;
    if let Some(name) = strangers.first() {
        eprintln!(
            "agentroom: {name} has never been in this room. Start it with `agentroom exec --agent {name}`, \
             or free the task with `agentroom task update {task} open`."
        );
    }
    Ok(())
}

fn check_out(client: &Client, id: Id, dir: &Path) -> Result<Delivery> {
    client.require_home("`task checkout`")?;
    let TaskView { mut task, .. } = client.ask_board(Request::Show { id, after: None })?;
    let Some(round) = task.rounds.pop() else {
        let cause = format!("task {} is {}, and has no delivery", task.id, task.status);
        return Err(Failure::new(cause, "Its owner delivers it by moving it to review."));
    };
    let folder = absolute(dir)?;
    let names = std::fs::create_dir_all(&folder).and_then(|()| folder.read_dir());
    if !names.is_ok_and(|mut names| names.next().is_none()) {
        return Err(Failure::new(format!("{} is no empty folder", dir.display()), "Name a new one."));
    }
    Revisions::open(&client.label().state)?.check_out(&round.delivery, &folder)?;
    Ok(round.delivery)
}
