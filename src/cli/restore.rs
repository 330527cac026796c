use std::path::PathBuf;

use clap::ArgGroup;
use mountd::{AgentName, Content};
use serde::Serialize;
use serde_json::json;

use super::{Output, print_bytes};
use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::history::patch::patch;
use crate::path::RoomPath;
use crate::protocol::{Plan, Question};

/// How often the plan is made again because a teammate saved meanwhile.
const ATTEMPTS: usize = 20;

/// Bring back a version of a file, or take back an event or all edits of an agent
#[derive(clap::Args)]
#[command(group(ArgGroup::new("what").required(true).args(["at", "undo"])))]
pub struct Restore {
    /// The file to bring back; with --undo, the only file or folder to change
    path: Option<PathBuf>,
    /// Bring back PATH as it stood after this event of `agentroom log`
    #[arg(long, value_name = "SEQ", requires = "path")]
    at: Option<u64>,
    /// Take back this event, with all that the same git command did, and keep later edits
    #[arg(long, value_name = "SEQ")]
    undo: Option<Option<u64>>,
    /// With --undo: take back all that this agent did, and keep everyone else's edits
    #[arg(long, value_name = "NAME", conflicts_with = "at")]
    agent: Option<AgentName>,
    /// Print what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Step<'a> {
    path: &'a RoomPath,
    /// `write`, `delete`, `rename` or `keep`.
    action: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<&'a RoomPath>,
    lines_left: usize,
}

impl Restore {
    pub fn run(self, client: &Client) -> Result<()> {
        let top = &client.label.mountpoint;
        for _ in 0..ATTEMPTS {
            let plan: Plan = client.ask_history(self.question(client)?)?;
            plan.check(top)?;
            if self.dry_run || plan.apply(top)? {
                return self.report(&plan);
            }
        }
        Err(Failure::new("teammates keep saving these files, so nothing was restored", "Try again."))
    }

    fn question(&self, client: &Client) -> Result<Question> {
        let scope = client.resolve(self.path.as_ref().unwrap_or(&client.label.mountpoint))?;
        match (self.at, self.undo.flatten(), self.agent.clone()) {
            (Some(at), ..) => Ok(Question::Restore { path: scope, at }),
            (_, Some(seq), None) => Ok(Question::UndoEvent { seq, scope }),
            (_, None, Some(agent)) => Ok(Question::UndoAgent { agent, scope }),
            _ => Err(Failure::new(
                "--undo takes either an event's number or --agent NAME",
                "Give one of the two.",
            )),
        }
    }

    fn report(&self, plan: &Plan) -> Result<()> {
        let saves = plan.differences.iter().map(|it| {
            let action = match &it.after {
                same if *same == it.before => "keep",
                Content::Absent => "delete",
                _ => "write",
            };
            Step { path: &it.path, action, to: None, lines_left: it.lines_left }
        });
        let renames = plan.renames.iter().map(|(path, to)| Step {
            path,
            action: "rename",
            to: Some(to),
            lines_left: 0,
        });
        let steps: Vec<Step> = saves.chain(renames).collect();
        let line = |Step { path, action, to, lines_left }: &Step| {
            let would = if self.dry_run { "would " } else { "" };
            let to = to.map_or(String::new(), |to| format!(" to {to}"));
            let left = (*lines_left > 0).then(|| {
                format!(" (places left as they are, since later edits build on them: {lines_left})")
            });
            format!("{would}{action} {path}{to}{}", left.unwrap_or_default())
        };
        let text = if steps.is_empty() {
            "Nothing to restore.".into()
        } else {
            steps.iter().map(line).collect::<Vec<_>>().join("\n")
        };
        self.output.print(&json!({"steps": steps}), text)?;
        if self.dry_run && !self.output.json { print_bytes(&patch(&plan.differences)?) } else { Ok(()) }
    }
}
