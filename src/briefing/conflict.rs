//! What the two sides of a conflict are told, and what `resolve` answers.

use std::fmt::{self, Display, Formatter};

use mountd::{AgentName, InForce, Overlap};

use crate::event::{Event, Kind};
use crate::path::RoomPath;
use crate::room::Resolved;
use crate::text::{block, counted, listed, quoted};

/// The first place is always shown. Past this many bytes, the others are only counted.
const VERSION_BYTES: usize = 2000;

/// Names agents as they are to one reader.
struct Voice<'a> {
    me: &'a AgentName,
}

impl Voice<'_> {
    fn whose(&self, agents: &[AgentName]) -> String {
        match agents {
            _ if agents.contains(self.me) => "your".into(),
            [] => "the earlier".into(),
            _ => format!("{}'s", listed(agents, 3)),
        }
    }

    fn who(&self, agents: &[AgentName]) -> String {
        let names = agents.iter().map(|agent| if agent == self.me { "you" } else { agent.as_str() });
        listed(&Vec::from_iter(names), 5)
    }

    fn standing(&self, place: &Overlap, later: &AgentName) -> String {
        let earlier_whose = self.whose(&place.earlier_by);
        let later_whose = self.whose(std::slice::from_ref(later));
        let verdict = match (place.in_force, place.comment_line) {
            (Some(InForce::Earlier), Some(line)) => format!(
                "this part of {later_whose} save is not in force, but set aside as a comment at line {line}"
            ),
            (Some(InForce::Earlier), None) => {
                format!("this part of {later_whose} save is not in force, and only the history has it")
            }
            (Some(InForce::Later), _) => {
                format!("{earlier_whose} deletion is not in force, since that save edited the lines")
            }
            _ => "both versions are in the file".into(),
        };
        let mut text = format!("At line {}, {verdict}.", place.line);
        if let Some(name) = &place.duplicate {
            text += &format!(" The merge would have defined {} twice.", quoted(name));
        }
        let versions =
            [(InForce::Earlier, earlier_whose, &place.earlier), (InForce::Later, later_whose, &place.later)];
        for (side, whose, lines) in versions {
            let is_in_force = place.in_force.is_none_or(|in_force| [side, InForce::Both].contains(&in_force));
            let state = if is_in_force { "In force" } else { "Not in force" };
            let lines = if lines.is_empty() { " none of these lines".into() } else { block(lines) };
            text += &format!("\n{state}, {whose} version:{lines}");
        }
        text
    }
}

/// For an `overlap` or a `broken_merge` in which `me` has a part.
pub fn conflict_news(event: &Event, path: &RoomPath, me: &AgentName) -> String {
    let Event { seq, agent, kind, .. } = event;
    let voice = Voice { me };
    let save = format!("{} save of {path}", voice.whose(std::slice::from_ref(agent)));
    let places = kind.places();
    let mut text = match kind {
        Kind::Overlap { removed_by: Some(remover), moved_to, .. } => {
            let deed = moved_to.as_ref().map_or("deleted it".into(), |to| format!("renamed it to {to}"));
            format!(
                "Overlap in {save}: {} had {deed}, and it is back.",
                voice.who(std::slice::from_ref(remover))
            )
        }
        Kind::Overlap { with, .. } if places.iter().all(|place| place.in_force.is_some()) => {
            format!("Overlap in {save}, with {}.", voice.who(with))
        }
        Kind::BrokenMerge { with, .. } if !places.is_empty() => {
            format!("Broken merge averted in {save}, with {}.", voice.who(with))
        }
        Kind::BrokenMerge { .. } => {
            return format!("Broken merge in {save}: {}. Read the file and repair it.", kind.detail());
        }
        _ => return format!("Overlap in {save}, {}. Read the file and repair it.", kind.detail()),
    };
    for (shown, place) in places.iter().enumerate() {
        if text.len() > VERSION_BYTES {
            let rest = counted(places.len() - shown, "more place");
            text += &format!("\n`agentroom resolve {seq} --show` prints {rest}.");
            break;
        }
        text += &format!("{}{}", if shown == 0 { " " } else { "\n" }, voice.standing(place, agent));
    }
    let removal =
        if places.iter().any(|place| place.comment_line.is_some()) { " and remove the comment" } else { "" };
    let choices: Vec<String> = event.parties().iter().map(|party| format!("--keep {party}")).collect();
    text + &format!(
        "\nTo settle it, read the file, edit it{removal}; or call room_resolve; or run `agentroom resolve {seq}` \
         with {} or --both.",
        listed(&choices, 4)
    )
}

/// For a `resolve` event by somebody else.
pub fn resolution_news(event: &Event, path: &RoomPath, me: &AgentName) -> Option<String> {
    let Kind::Resolve { event: conflict, kept, .. } = &event.kind else { return None };
    let outcome = match kept {
        Some(kept) => format!("{} version is", Voice { me }.whose(std::slice::from_ref(kept))),
        None => "both versions are".into(),
    };
    Some(format!(
        "{} settled conflict {conflict} in {path}: {outcome} in force. Read the file before you save it.",
        event.agent
    ))
}

impl Display for Resolved {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { event, path, kept, deleted, overruled, duplicates, before } = self;
        let outcome = kept.as_ref().map_or("both versions are".into(), |kept| format!("{kept}'s version is"));
        write!(f, "Settled conflict {event} in {path}: {outcome} in force.")?;
        if !deleted.is_empty() {
            write!(f, "\nDeleted {}.", listed(deleted, 2))?;
        }
        if !overruled.is_empty() {
            write!(
                f,
                "\nLater edits of the same lines had to give way, from line {} on. `agentroom show {} --at {before}` has them.",
                listed(overruled, 5),
                path.as_argument()
            )?;
        }
        if !duplicates.is_empty() {
            let names: Vec<String> = duplicates.iter().map(|name| quoted(name)).collect();
            write!(f, "\nWarning: the file now defines {} twice.", listed(&names, 5))?;
        }
        Ok(())
    }
}
