//! A closed board, as it is searched and retold.

use serde::{Deserialize, Serialize};

use crate::board::view::TaskView;
use crate::board::{Board, Contract, Task};
use crate::event::{Event, Id, Reference};
use crate::failure::Result;
use crate::text::{aside, printable};

#[derive(Serialize, Deserialize)]
pub struct Episode {
    pub project: String,
    #[serde(flatten)]
    pub board: Board,
    /// The last of the channel's posts.
    pub posts: Vec<Event>,
}

impl Episode {
    /// All that a search should find, as plain lines.
    pub(super) fn searchable_text(&self) -> String {
        let Board { closed, tasks, contracts, capacity, .. } = &self.board;
        let mut lines = Vec::new();
        if let Some(closing) = closed {
            lines.push(format!("{} {}", closing.status, closing.summary));
        }
        lines.extend(tasks.iter().flat_map(lines_of_task));
        lines.extend(contracts.iter().flat_map(|(name, contract)| lines_of_contract(name, contract)));
        lines.extend(capacity.iter().map(ToString::to_string));
        lines.extend(self.posts.iter().map(|post| post.kind.detail()));
        Vec::from_iter(lines.iter().map(|line| line.trim())).join("\n")
    }

    /// The board with up to `most` of its tasks, contracts, decisions and posts each.
    pub fn retell(&self, most: usize) -> Result<String> {
        let board = &self.board;
        let mut parts = vec![format!("{}\nProject: {}", board.summary(), printable(&self.project))];
        if let Some(closing) = &board.closed {
            parts.push(format!("Closed by {}.{}", closing.stamp.by, aside(&closing.summary)));
        }
        // Each contract is told once, below.
        for task in board.tasks.iter().take(most) {
            parts.push(TaskView { terms: Vec::new(), ..board.view(task)? }.to_string());
        }
        for name in board.contracts.keys().take(most) {
            let (settled, _) = board.version(&Reference { name: name.clone(), version: None })?;
            parts.push(
                board.view_contract(&Reference { name: name.clone(), version: Some(settled) })?.to_string(),
            );
        }
        parts.extend(board.capacity.iter().take(most).map(ToString::to_string));
        let last_posts = self.posts.iter().rev().take(most).rev();
        parts.push(
            last_posts.map(|post| format!("[{}] {}: {}\n", post.seq, post.agent, post.summary())).collect(),
        );
        Ok(parts.join("\n\n").trim_end().into())
    }
}

fn lines_of_task(task: &Task) -> Vec<String> {
    let Task { id, spec, status, .. } = task;
    let kind = spec.kind.as_ref().map_or("", Id::as_str);
    let mut lines = vec![format!("{kind} task {id}, {status}: {} {}", spec.title, spec.description)];
    lines.extend(spec.depends_on.iter().map(|dependency| format!("{id} depends on {dependency}")));
    lines.extend(spec.paths.iter().map(|pattern| format!("{id} in {}", pattern.path())));
    for attempt in &task.attempts {
        if let Some(reason) = &attempt.abandoned {
            lines.push(format!("{} abandoned {id}: {reason}", attempt.model));
        }
    }
    for round in &task.rounds {
        if let Some(run) = &round.gate
            && !run.has_passed()
        {
            lines.push(format!("the gate of {id} {run}: {}", run.output));
        }
    }
    for (_, review) in task.reviewed_rounds() {
        lines.push(format!("{} for {id}: {}", review.verdict, review.findings));
    }
    lines
}

fn lines_of_contract(name: &Id, contract: &Contract) -> Vec<String> {
    let mut lines = Vec::new();
    for (number, version) in (1..).zip(&contract.versions) {
        lines.push(format!("contract {name}@{number}: {} {}", version.proposed.reason, version.terms.body));
        if let Some(frozen) = &version.frozen {
            lines.push(format!("{name}@{number} was frozen: {}", frozen.reason));
        }
    }
    lines
}
