//! What a commit leaves out, or holds although it needs repair.

use mountd::AgentName;

use crate::client::Client;
use crate::event::Event;
use crate::event::Seq;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::{Question, Request};
use crate::room::State;
use crate::text::listed;

/// What to know about a commit of `paths`, where `changed` differ from HEAD. Refuses one of no paths.
pub fn warnings(
    client: &Client,
    agents: &[AgentName],
    changed: &[RoomPath],
    paths: &[RoomPath],
) -> Result<Vec<String>> {
    let who = listed(agents, 5);
    let scope = RoomPath::new(".".as_ref());
    let mut forgotten: Vec<RoomPath> =
        client.ask_history(Question::Forgotten { since: Seq::START, agents: agents.into(), scope })?;
    forgotten.retain(|path| changed.contains(path));
    let mut dropped = None;
    if !forgotten.is_empty() {
        let cause = format!("gc has dropped edits of {who} in {}", listed(&forgotten, 5));
        dropped = Some(Failure::new(cause, "If HEAD lacks those, commit them with git."));
    }
    if paths.is_empty() {
        let none = || Failure::new(format!("{who} has no uncommitted edits"), "Nothing was committed.");
        return Err(dropped.map_or_else(none, |dropped| dropped.within("nothing was committed")));
    }
    let State { overlaps, broken_merges, .. } = client.call(&Request::Glance)?;
    let mut warnings = Vec::new();
    for (events, what) in [(overlaps, "an open overlap"), (broken_merges, "a broken merge")] {
        for Event { path, kind, .. } in events {
            if let Some(path) = path
                && paths.contains(&path)
            {
                warnings.push(format!(
                    "{path} has {what} ({}). `agentroom status` shows the repair.",
                    kind.detail()
                ));
            }
        }
    }
    warnings.extend(dropped.map(|dropped| dropped.to_string()));
    Ok(warnings)
}
