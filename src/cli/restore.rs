use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::ArgGroup;
use mountd::{AgentName, Content, NumberedLine};
use serde::Serialize;

use super::{Output, print_bytes};
use crate::client::Client;
use crate::edits::patch::patch;
use crate::event::Seq;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::{Plan, Question};
use crate::system::progress::while_showing;
use crate::text::{listed, numbered_lines};

/// How often the plan is made again because a teammate saved meanwhile.
const ATTEMPTS: usize = 20;

/// Bring back a version of a file, or take back an event or all edits of an agent, or bring back lost work
#[derive(clap::Args)]
#[command(group(ArgGroup::new("what").required(true).args(["at", "undo", "lost"])))]
pub struct Restore {
    /// The file to bring back; with --undo or --lost, the only file or folder to change
    path: Option<PathBuf>,
    /// Bring back PATH as it stood after this event of `agentroom log`
    #[arg(long, value_name = "SEQ", requires = "path")]
    at: Option<Seq>,
    /// Take back this event, with all that the same git command did, and keep later edits
    #[arg(long, value_name = "SEQ")]
    undo: Option<Option<OsString>>,
    /// Bring back the teammates' uncommitted work that this event or its git command removed, and nothing else
    #[arg(long, value_name = "SEQ", conflicts_with = "agent")]
    lost: Option<Seq>,
    /// With --undo: take back all that this agent did, committed or not, and keep everyone else's edits
    #[arg(long, value_name = "NAME", conflicts_with = "at")]
    agent: Option<AgentName>,
    /// With --agent: only what it did after this event
    #[arg(long, value_name = "SEQ", requires = "agent", conflicts_with = "at")]
    since: Option<Seq>,
    /// Print what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Change nothing unless the plan has this digest
    #[arg(long, hide = true)]
    previewed: Option<uuid::Uuid>,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Report<'a> {
    steps: Vec<Step<'a>>,
    #[serde(flatten)]
    reach: &'a Reach,
    /// Where lines had changed since they were lost, so that both versions are there.
    doubled: &'a [RoomPath],
    /// The files that do not parse with the work that is back.
    broken: &'a [RoomPath],
    /// The files that stay as they are, since they are ignored by now.
    ignored: &'a [RoomPath],
    /// The command that takes this restore back.
    undo: Option<String>,
}

#[derive(Default, Serialize)]
struct Reach {
    /// Where HEAD holds some of what is taken back.
    committed: Vec<RoomPath>,
    /// Where gc has dropped some of what was to be taken back.
    forgotten: Vec<RoomPath>,
}

#[derive(Serialize)]
struct Step<'a> {
    path: &'a RoomPath,
    action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<&'a RoomPath>,
    lines_left: usize,
    /// Those lines, in the file as it is afterwards.
    left: &'a [NumberedLine],
    /// The teammates whose edits need them.
    needed_by: &'a [AgentName],
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Write,
    Delete,
    Rename,
    Keep,
}

impl Restore {
    pub fn run(mut self, room: Option<&Path>) -> Result<()> {
        self.settle_path();
        let client = &super::locate::client_for(room, self.path.as_mut())?;
        let top = &client.label().mountpoint;
        let scope = client.resolve(self.path.as_ref().unwrap_or(top))?;
        let mut known = None;
        for _ in 0..ATTEMPTS {
            let plan: Plan =
                while_showing("Reading the history", || client.ask_history(self.question(scope.clone())?))?;
            plan.check(top)?;
            if self.previewed.is_some() && self.previewed != Some(plan.digest()?) {
                return Err(Failure::new(
                    "the files have changed since the preview, so nothing was restored",
                    "Look at it again.",
                ));
            }
            // Only once, since a slow attempt gives teammates more time to save.
            let reach = known.take().map_or_else(|| self.reach(client, &plan, scope.clone()), Ok)?;
            let mut report = Report {
                steps: steps(&plan),
                reach: known.insert(reach),
                doubled: &plan.doubled,
                broken: &plan.broken,
                ignored: &plan.ignored,
                undo: None,
            };
            if self.dry_run {
                self.output.print(&report, report.text(true))?;
                return if self.output.json { Ok(()) } else { print_bytes(&patch(&plan.differences)?) };
            }
            if while_showing("Restoring", || plan.apply_as_restore(client))? {
                report.undo =
                    plan.undoing_event(client)?.map(|seq| format!("agentroom restore --undo {seq}"));
                return self.output.print(&report, report.text(false));
            }
        }
        Err(Failure::new("teammates keep saving these files, so nothing was restored", "Try again."))
    }

    /// In `--agent NAME --undo PATH`, the parser takes the path for the event.
    fn settle_path(&mut self) {
        if let (Some(_), None, Some(word)) = (&self.agent, &self.path, &mut self.undo) {
            self.path = word.take_if(|word| number(word).is_none()).map(PathBuf::from);
        }
    }

    fn question(&self, scope: RoomPath) -> Result<Question> {
        if let Some(seq) = self.lost {
            return Ok(Question::Lost { seq, scope });
        }
        match (self.at, self.undo.clone().flatten(), self.agent.clone()) {
            (Some(at), ..) => Ok(Question::Restore { path: scope, at }),
            (_, Some(word), None) => {
                number(&word).map(|seq| Question::UndoEvent { seq, scope }).ok_or_else(|| {
                    let cause = format!("--undo takes an event's number, and {} is none", word.display());
                    Failure::new(cause, "`agentroom log` lists the events. A path goes after the number.")
                        .with_exit_code(2)
                })
            }
            (_, None, Some(agent)) => {
                Ok(Question::UndoAgent { agent, scope, since: self.since.unwrap_or(Seq::START) })
            }
            _ => Err(Failure::new(
                "--undo takes either an event's number or --agent NAME",
                "Give one of the two.",
            )),
        }
    }

    fn reach(&self, client: &Client, plan: &Plan, scope: RoomPath) -> Result<Reach> {
        let since = self.since.unwrap_or(Seq::START);
        let Some(agent) = &self.agent else { return Ok(Reach::default()) };
        let forgotten: Vec<RoomPath> =
            client.ask_history(Question::Forgotten { since, agents: vec![agent.clone()], scope })?;
        if steps(plan).is_empty() && !forgotten.is_empty() {
            let paths = listed(&forgotten, 5);
            let cause = format!("gc has dropped the edits of {agent} in {paths}, so nothing was restored");
            return Err(Failure::new(
                cause,
                "Take them back by hand: `agentroom blame` still shows its lines.",
            ));
        }
        Ok(Reach { committed: plan.committed_paths(client, agent, since)?, forgotten })
    }
}

fn number(word: &OsString) -> Option<Seq> {
    word.to_str()?.parse().ok()
}

fn steps(plan: &Plan) -> Vec<Step<'_>> {
    let saves = plan.differences.iter().map(|it| {
        let action = match &it.after {
            same if *same == it.before => Action::Keep,
            Content::Absent => Action::Delete,
            _ => Action::Write,
        };
        Step {
            path: &it.path,
            action,
            to: None,
            lines_left: it.lines_left,
            left: &it.lines,
            needed_by: &it.builds_on,
        }
    });
    let renames = plan.renames.iter().map(|(path, to)| Step {
        path,
        action: Action::Rename,
        to: Some(to),
        lines_left: 0,
        left: &[],
        needed_by: &[],
    });
    saves.chain(renames).collect()
}

impl Step<'_> {
    fn line(&self, is_dry_run: bool) -> String {
        let (done, planned) = match self.action {
            Action::Write => ("restored", "would restore"),
            Action::Delete => ("deleted", "would delete"),
            Action::Rename => ("renamed", "would rename"),
            Action::Keep => ("kept", "would keep"),
        };
        let mut line = format!("{} {}", if is_dry_run { planned } else { done }, self.path);
        if let Some(to) = self.to {
            line += &format!(" to {to}");
        }
        if self.lines_left > 0 {
            let whose = if self.needed_by.is_empty() {
                String::new()
            } else {
                format!(" by {}", listed(self.needed_by, 20))
            };
            line += &format!(
                " (places left as they are, since later edits{whose} build on them: {})",
                self.lines_left
            );
        }
        line.extend(numbered_lines(self.left).iter().map(|left| format!("\n  {left}")));
        line
    }
}

impl Report<'_> {
    fn text(&self, is_dry_run: bool) -> String {
        let mut lines: Vec<String> = self.steps.iter().map(|step| step.line(is_dry_run)).collect();
        if lines.is_empty() {
            lines.push("Nothing to restore.".into());
        }
        let Reach { committed, forgotten } = self.reach;
        if !committed.is_empty() {
            lines.push(format!(
                "This {} back committed work in {}. HEAD still holds it. --since SEQ spares what came up to an event.",
                if is_dry_run { "would take" } else { "took" },
                listed(committed, 20)
            ));
        }
        if !forgotten.is_empty() {
            lines
                .push(format!("Earlier edits stay in {}, since gc has dropped them.", listed(forgotten, 20)));
        }
        if !self.ignored.is_empty() {
            let paths = listed(self.ignored, 20);
            lines.push(format!("Edits stay in {paths}, since an ignored file has no undo."));
        }
        if !self.doubled.is_empty() {
            let paths = listed(self.doubled, 20);
            lines.push(format!(
                "Some of these lines have changed since, so check both versions of them in {paths}."
            ));
        }
        if !self.broken.is_empty() {
            lines.push(format!(
                "With that work, {} needs mending: it does not parse.",
                listed(self.broken, 20)
            ));
        }
        lines.extend(self.undo.iter().map(|command| format!("To take this restore back: {command}")));
        lines.join("\n")
    }
}
