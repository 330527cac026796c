//! What a person does on the page. Each action names the state that it was chosen on, and happens at most once.

use std::collections::HashMap;
use std::process::{Command, Stdio};

use mountd::AgentName;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::choice::{Choice, Run};
use super::live::Live;
use super::review::order;
use crate::board::request::Placement;
use crate::edits::commit::commit;
use crate::event::{Event, Kind, Seq};
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::Request;
use crate::room::Said;
use crate::text::{listed, shell_word, short};

#[derive(Deserialize)]
pub struct Order {
    /// The same when it is sent again.
    id: Uuid,
    mount: Uuid,
    /// The last event that the page had.
    seen: Seq,
    #[serde(flatten)]
    action: Action,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Action {
    Say { message: String, to: Option<AgentName> },
    Choose { need: String, button: String },
    Pause { agent: AgentName },
    Resume { agent: AgentName },
    Commit { agents: Vec<AgentName>, branch: Option<String>, message: String, state: String },
    Undo { agent: AgentName, state: Uuid },
    TakeBack { of: Uuid },
}

#[derive(Clone, Default, Serialize)]
pub struct Outcome {
    text: String,
    /// The command that takes it back.
    way_back: Option<String>,
    /// Whether the page may have that run.
    can_take_back: bool,
    #[serde(skip)]
    reverse: Option<Run>,
}

/// What has been done, by the id of its order.
#[derive(Default)]
pub struct Actions(Mutex<HashMap<Uuid, Outcome>>);

impl Actions {
    pub fn take(&self, live: &Live, order: Order) -> Result<Outcome> {
        let mut done = self.0.lock();
        if let Some(outcome) = done.get(&order.id) {
            return Ok(outcome.clone());
        }
        let doer = Doer { live, mount: order.mount, seen: order.seen };
        let outcome = match order.action {
            Action::Say { message, to } => doer.say(message, to),
            Action::Choose { need, button } => doer.choose(&need, &button),
            Action::Pause { agent } => doer.hold(&agent, "pause", "resume"),
            Action::Resume { agent } => doer.hold(&agent, "resume", "pause"),
            Action::Commit { agents, branch, message, state } => doer.commit(agents, branch, &message, state),
            Action::Undo { agent, state } => {
                doer.run(&[Run::of(&format!("restore --undo --agent {agent} --previewed {state}"))])
            }
            Action::TakeBack { of } => {
                let earlier = done
                    .get_mut(&of)
                    .filter(|earlier| earlier.reverse.is_some())
                    .ok_or_else(|| stale("that has been taken back already"))?;
                doer.run(earlier.reverse.as_slice()).inspect(|_| earlier.reverse = None)
            }
        }?;
        done.insert(order.id, outcome.clone());
        Ok(outcome)
    }
}

impl Outcome {
    fn reversed_by(self, reverse: Option<Run>) -> Self {
        Self {
            way_back: reverse.as_ref().map(Run::as_command),
            can_take_back: reverse.is_some(),
            reverse,
            ..self
        }
    }
}

fn stale(cause: impl std::fmt::Display) -> Failure {
    Failure::new(format!("{cause}, so nothing was done"), "Look at it again.")
}

struct Doer<'a> {
    live: &'a Live,
    mount: Uuid,
    seen: Seq,
}

impl Doer<'_> {
    fn say(&self, message: String, to: Option<AgentName>) -> Result<Outcome> {
        let placement = Placement { to, ..Placement::default() };
        let Said { seq } =
            self.live.client.call(&Request::Broadcast { message: Some(message), status: None, placement })?;
        Ok(Outcome { text: format!("Posted as event {seq}."), ..Outcome::default() })
    }

    fn choose(&self, key: &str, button: &str) -> Result<Outcome> {
        let needs = self.live.settled_feed(self.mount)?.present(&self.live.client)?.1;
        let need = needs
            .into_iter()
            .find(|need| need.key() == key)
            .ok_or_else(|| stale("that item has been settled meanwhile"))?;
        let is_of_its_files = |path: &RoomPath| need.paths.iter().any(|own| own.is_within(path));
        self.check_unchanged(|event| {
            event.changed_paths().any(is_of_its_files) || (event.task.is_some() && event.task == need.task)
        })?;
        let Choice { runs, reverse, .. } = need
            .choices
            .iter()
            .find(|choice| choice.label == button)
            .ok_or_else(|| stale("that item has changed"))?;
        let outcome = self.run(runs)?;
        Ok(if reverse.is_some() { outcome.reversed_by(reverse.clone()) } else { outcome })
    }

    fn hold(&self, agent: &AgentName, command: &str, reverse: &str) -> Result<Outcome> {
        self.check_unchanged(|event| match &event.kind {
            Kind::Pause { paused: held } | Kind::Resume { resumed: held } => held == agent,
            Kind::Join | Kind::Leave => event.agent == *agent,
            _ => false,
        })?;
        let [run, reverse] = [command, reverse].map(|command| Run::of(&format!("{command} {agent}")));
        Ok(self.run(&[run])?.reversed_by(Some(reverse)))
    }

    fn commit(
        &self,
        agents: Vec<AgentName>,
        branch: Option<String>,
        message: &str,
        state: String,
    ) -> Result<Outcome> {
        let is_first = state.starts_with("..");
        let made = commit(&self.live.client, order(agents, branch, Some(state)), message)?;
        let commit = short(&made.commit);
        let place = made.branch.as_ref().map(|branch| format!(" on {branch}")).unwrap_or_default();
        let mut lines = vec![format!("Committed {commit}{place}: {}", listed(&made.paths, 20))];
        lines.extend(made.warnings);
        let name = made
            .branch
            .as_ref()
            .map_or("HEAD".into(), |branch| shell_word(format!("refs/heads/{branch}").as_bytes()));
        // With the commit as its last word, git refuses once anything has been added to it.
        let mut way_back = if is_first {
            format!("git update-ref -d {name} {commit}")
        } else {
            format!("git update-ref {name} {commit}~ {commit}")
        };
        if made.branch.is_none() {
            way_back += " && git reset -q";
        }
        if self.live.client.label().is_guest {
            way_back += "  # at the home";
        }
        Ok(Outcome { text: lines.join("\n"), way_back: Some(way_back), ..Outcome::default() })
    }

    fn check_unchanged(&self, is_concerned: impl Fn(&Event) -> bool) -> Result<()> {
        let feed = self.live.settled_feed(self.mount)?;
        match feed.after(self.seen).iter().map(|item| &item.event).find(|event| is_concerned(event)) {
            Some(Event { seq, agent, kind, .. }) => {
                Err(stale(format!("event {seq}, a {} by {agent}, has come between", kind.name())))
            }
            None => Ok(()),
        }
    }

    /// As processes, since the filesystem knows a restore by its command line.
    fn run(&self, runs: &[Run]) -> Result<Outcome> {
        let start = self.live.settled_feed(self.mount)?.last_seq();
        let mut text = String::new();
        for Run(arguments) in runs {
            let mut command = Command::new(std::env::current_exe()?);
            let output = command
                .args(arguments)
                .current_dir(&self.live.client.label().mountpoint)
                .stdin(Stdio::null())
                .output()?;
            if !output.status.success() {
                return Err(Failure::from_output(&output.stderr));
            }
            text += &String::from_utf8_lossy(&output.stdout);
        }
        let (told, undo) = text.trim_end().split_once("\nTo take this restore back: agentroom ").unzip();
        let reverse = undo.filter(|_| runs.len() == 1).map(Run::of);
        let text = told.filter(|_| reverse.is_some()).unwrap_or(text.trim_end()).into();
        Ok(Outcome { text, ..Outcome::default() }
            .reversed_by(reverse.map_or_else(|| self.undo_of_resolution(start), |it| Ok(Some(it)))?))
    }

    /// A resolution is a save that is logged just before its own event.
    fn undo_of_resolution(&self, start: Seq) -> Result<Option<Run>> {
        let feed = self.live.settled_feed(self.mount)?;
        let mut events = feed.after(start).iter().rev().map(|item| &item.event);
        let Some(resolved) = events.find(|event| matches!(event.kind, Kind::Resolve { .. })) else {
            return Ok(None);
        };
        let save =
            events.find(|event| event.changed_paths().any(|path| Some(path) == resolved.path.as_ref()));
        Ok(save.map(|save| Run::of(&format!("restore --undo {}", save.seq))))
    }
}
