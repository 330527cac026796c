//! An agent's uncommitted work, and what a commit or an undo of it would do.

use std::time::Duration;

use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::patch::FilePatch;
use crate::client::Client;
use crate::edits::commit::{Committer, Order, Target};
use crate::edits::git::repository::Repository;
use crate::edits::git::sides::Sides;
use crate::event::Seq;
use crate::failure::Result;
use crate::path::RoomPath;
use crate::protocol::{Difference, Plan, Question};
use crate::text::listed;

const LOCK_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
pub struct Subject {
    pub agent: AgentName,
    /// For a commit to this branch, and not to HEAD.
    pub branch: Option<String>,
}

#[derive(Serialize)]
pub struct Preview {
    /// The agent, and those on whose uncommitted text its edits depend.
    agents: Vec<AgentName>,
    /// What an action has to name. `None` if none can be taken.
    state: Option<String>,
    files: Vec<FilePatch>,
    notes: Vec<String>,
    /// The last event before it was made.
    seq: Seq,
}

pub fn order(agents: Vec<AgentName>, branch: Option<String>, reviewed: Option<String>) -> Order {
    let target = branch.map(|name| Target { name, onto: None });
    Order { agents, target, runs_hooks: false, patience: LOCK_PATIENCE, reviewed }
}

fn patches(files: impl IntoIterator<Item = impl Into<Sides>>) -> Vec<FilePatch> {
    files.into_iter().map(|sides| sides.into().into()).collect()
}

impl Preview {
    pub fn of_commit(client: &Client, Subject { agent, branch }: Subject, seq: Seq) -> Result<Self> {
        let mut agents = vec![agent.clone()];
        if let Err(failure) = Repository::of_room(&client.label().mountpoint) {
            let question = Question::Diff {
                since: Seq::START,
                agents: agents.clone(),
                scope: whole_room(),
                only_kept: true,
            };
            let files = patches(client.ask_history::<Vec<Difference>>(question)?);
            let notes =
                vec![format!("This is all that {agent} has done, and it cannot be committed: {failure}")];
            return Ok(Self { agents, state: None, files, notes, seq });
        }
        loop {
            match Committer::open(client, order(agents.clone(), branch.clone(), None))?.review() {
                Ok(review) => {
                    let mut notes = review.warnings;
                    if agents.len() > 1 {
                        let others = listed(&agents[1..], 5);
                        notes.insert(0, format!("The edits of {agent} depend on uncommitted text by {others}. So this shows their work too, and a commit takes it all."));
                    }
                    return Ok(Self {
                        agents,
                        state: Some(review.state),
                        files: patches(review.files),
                        notes,
                        seq,
                    });
                }
                Err(failure) => {
                    let missing =
                        Vec::from_iter(failure.needed().iter().filter(|it| !agents.contains(it)).cloned());
                    if missing.is_empty() {
                        let notes = vec![format!("{}.", failure.cause())];
                        return Ok(Self { agents, state: None, files: Vec::new(), notes, seq });
                    }
                    agents.extend(missing);
                }
            }
        }
    }

    pub fn of_undo(client: &Client, agent: AgentName) -> Result<Self> {
        let plan: Plan = client.ask_history(Question::UndoAgent {
            agent: agent.clone(),
            scope: whole_room(),
            since: Seq::START,
        })?;
        plan.check(&client.label().mountpoint)?;
        let mut notes =
            Vec::from_iter(plan.renames.iter().map(|(from, to)| format!("{from} goes back to {to}.")));
        for Difference { path, builds_on, .. } in plan.differences.iter().filter(|it| it.lines_left > 0) {
            let who = if builds_on.is_empty() {
                "later edits".into()
            } else {
                format!("edits by {}", listed(builds_on, 5))
            };
            notes.push(format!("Some lines stay in {path}, since {who} build on them."));
        }
        let committed = plan.committed_paths(client, &agent, Seq::START)?;
        if !committed.is_empty() {
            notes.push(format!(
                "This also takes back committed work in {}. HEAD keeps it.",
                listed(&committed, 20)
            ));
        }
        let digest = plan.digest()?.to_string();
        let files = patches(plan.differences.into_iter().filter(|it| it.before != it.after));
        let state = Some(digest).filter(|_| !files.is_empty() || !plan.renames.is_empty());
        Ok(Self { agents: vec![agent], state, files, notes, seq: plan.seq })
    }
}

fn whole_room() -> RoomPath {
    RoomPath::new("".as_ref())
}
