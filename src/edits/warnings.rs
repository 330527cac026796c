//! What a commit or a trial leaves out, or holds although it needs repair.

use mountd::{AgentName, InForce};

use crate::client::Client;
use crate::event::{Event, Seq};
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
    let dropped = dropped(client, agents, changed)?;
    let mut warnings = Vec::new();
    for (event, what) in open_conflicts(client)? {
        match &event.path {
            Some(path) if paths.contains(path) => warnings.push(format!(
                "{path} has {what} ({}). `agentroom status` shows the repair.",
                event.kind.detail()
            )),
            _ => warnings.extend(set_aside(&event, agents)),
        }
    }
    if paths.is_empty() {
        let none = || {
            let notes = warnings.iter().map(|warning| format!(" Note: {warning}"));
            let fix = format!("Nothing was committed.{}", String::from_iter(notes));
            Failure::new(format!("{} has no uncommitted edits", listed(agents, 5)), fix)
        };
        return Err(dropped.map_or_else(none, |dropped| dropped.within("nothing was committed")));
    }
    warnings.extend(dropped.map(|dropped| dropped.to_string()));
    Ok(warnings)
}

/// Which work of `agents` is missing from their edits, where `changed` differ from HEAD.
pub fn left_out(client: &Client, agents: &[AgentName], changed: &[RoomPath]) -> Result<Vec<String>> {
    let mut notes =
        Vec::from_iter(open_conflicts(client)?.filter_map(|(event, _)| set_aside(&event, agents)));
    notes.extend(dropped(client, agents, changed)?.map(|dropped| dropped.to_string()));
    Ok(notes)
}

fn open_conflicts(client: &Client) -> Result<impl Iterator<Item = (Event, &'static str)>> {
    let State { overlaps, broken_merges, .. } = client.call(&Request::Glance)?;
    let overlaps = overlaps.into_iter().map(|event| (event, "an open overlap"));
    Ok(overlaps.chain(broken_merges.into_iter().map(|event| (event, "a broken merge"))))
}

fn set_aside(Event { seq, agent, path, kind, .. }: &Event, agents: &[AgentName]) -> Option<String> {
    let is_set_aside = kind.places().iter().any(|place| place.in_force == Some(InForce::Earlier));
    if !is_set_aside || !agents.contains(agent) {
        return None;
    }
    let path = path.as_ref()?;
    Some(format!(
        "{agent}'s version in {path} is set aside, so it is left out. `agentroom resolve {seq}` settles that."
    ))
}

fn dropped(client: &Client, agents: &[AgentName], changed: &[RoomPath]) -> Result<Option<Failure>> {
    let scope = RoomPath::new(".".as_ref());
    let mut forgotten: Vec<RoomPath> =
        client.ask_history(Question::Forgotten { since: Seq::START, agents: agents.into(), scope })?;
    forgotten.retain(|path| changed.contains(path));
    if forgotten.is_empty() {
        return Ok(None);
    }
    let cause = format!("gc has dropped edits of {} in {}", listed(agents, 5), listed(&forgotten, 5));
    Ok(Some(Failure::new(cause, "If HEAD lacks those, commit them with git.")))
}
