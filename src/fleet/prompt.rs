//! What a fleet tells its agents.

use mountd::AgentName;

use crate::board::Round;
use crate::board::view::TaskView;
use crate::text::short;

pub fn worker(agent: &AgentName, goal: &str, view: &TaskView, has_worktree: bool) -> String {
    let id = &view.task.id;
    let place = if has_worktree {
        "This folder is a git worktree of your own. You need not commit, nor claim files."
    } else {
        "Teammates work in this folder at the same time. Leave their files and git's state alone."
    };
    format!(
        "You are {agent}, in a team with this goal: {goal}

{view}

The task is yours and in progress. {place}
Some of the work may be there already. Address every finding of earlier rounds, and keep to the contracts.
When it is finished, call task_update with id \"{id}\" and status \"review\". If its gate is still running, call room_wait for the result. If it fails, move it to \"in_progress\", repair it and deliver again.
If you cannot finish it, call task_update with status \"abandoned\" and a reason.
Then end your turn. Take no other task. Nobody can answer questions."
    )
}

pub fn reviewer(agent: &AgentName, goal: &str, view: &TaskView, round: &Round) -> String {
    let id = &view.task.id;
    let revision = short(&round.delivery.revision);
    format!(
        "You are {agent}, the independent reviewer in a team with this goal: {goal}

{view}

This folder is a copy of the delivered revision, and is thrown away afterwards. It may hold other tasks' unfinished work.
Check that the task is done as described, that it keeps to its contracts, and that earlier findings are resolved. Run checks of your own.
Then call task_review with id \"{id}\", revision \"{revision}\" and the verdict APPROVED, or CHANGES with findings that say what to change and where.
Then end your turn. Nobody can answer questions."
    )
}
