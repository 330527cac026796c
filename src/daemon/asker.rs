//! Who sends a request, and what they may ask.

use mountd::{AgentName, Conversation};

use super::Daemon;
use crate::failure::{Failure, Result};
use crate::protocol::Request;

#[derive(Clone, Default)]
pub struct Asker {
    /// 0 for a process that the daemon cannot see.
    pub pid: u32,
    /// The agent through whose seat the request has come.
    pub seat: Option<AgentName>,
    /// The session of a vendor's daemon, if a hook or a sidecar names it.
    pub session: Option<String>,
    /// Set if it asks from a guest, which has found that out. It has the rights of a seat.
    pub conversation: Option<Conversation>,
}

impl Asker {
    pub fn process(pid: u32) -> Self {
        Self { pid, ..Self::default() }
    }

    pub fn on_guest(agent: AgentName, conversation: Conversation) -> Self {
        Self { seat: Some(agent), conversation: Some(conversation), ..Self::default() }
    }

    /// A seat gives its agent's rights, and none over the room or other agents.
    pub fn check_rights(&self, request: &Request) -> Result<()> {
        let Some(agent) = &self.seat else { return Ok(()) };
        let forbidden = match request {
            Request::Unmount | Request::Unseat { .. } => "end a mount",
            Request::Seat { .. } => "make another seat",
            Request::Gc { .. } => "drop history",
            Request::Sharing(_) => "share the room",
            Request::Pause { .. } | Request::Resume { .. } => "pause or resume an agent",
            Request::Join { guard: Some(false), .. } => "turn the guard off",
            Request::Join { name, numbered: false, .. } if name != agent => "work under another name",
            _ => return Ok(()),
        };
        Err(Failure::new(
            format!("this is the seat of {agent}, through which nobody can {forbidden}"),
            "The user can, in the room's own mount.",
        ))
    }
}

impl Daemon {
    pub(super) fn name_of(&self, asker: &Asker) -> Result<AgentName> {
        match &asker.seat {
            Some(agent) => Ok(agent.clone()),
            None => Ok(self.files.agent_in_session(asker.pid, asker.session.as_deref())?),
        }
    }

    /// Whether a command that it gives must not simply run as the user.
    pub(super) fn is_untrusted(&self, asker: &Asker) -> bool {
        asker.seat.is_some() || self.files.is_of_model(asker.pid)
    }
}
