//! Gives the filesystem its verdicts on git, and tells a refused agent why.

use std::io::Write;
use std::sync::{Arc, Weak};
use std::time::Duration;

use mountd::{AgentName, CommandLine, GitCall, GitGuard};

use super::Daemon;
use crate::client::Client;
use crate::edits::guard::{is_watched, objection};
use crate::failure::{Failure, Result};
use crate::text::printable;

/// A verdict takes a `git status`. It can also wait for a folder that the judged git has locked.
const PATIENCE: Duration = Duration::from_secs(20);
/// For a standard error that nobody reads.
const TIME_TO_TELL: Duration = Duration::from_secs(1);

pub struct Guard(pub Weak<Daemon>);

impl GitGuard for Guard {
    fn is_on(&self) -> bool {
        self.0.upgrade().is_some_and(|daemon| daemon.guards.lock().cover_anybody())
    }

    fn watches(&self, agent: &AgentName, line: &CommandLine) -> bool {
        is_watched(line) && self.0.upgrade().is_some_and(|daemon| daemon.guards.lock().cover(agent))
    }

    fn allows(&self, call: GitCall) -> bool {
        let Some(daemon) = self.0.upgrade() else { return true };
        let Some(reason) = daemon.reason_against(call.clone()) else { return true };
        let git = call.line.as_git();
        let message = format!("agentroom: `{}` {reason}\n", printable(&git));
        // Where its standard error is out of reach, the agent still has the news.
        let _ = within(TIME_TO_TELL, move || {
            Ok(mountd::platform::error_output(call.pid)?.write_all(message.as_bytes())?)
        });
        if let Err(failure) = daemon.room.lock().note_refusal(&call.agent, git, reason) {
            tracing::error!("a refusal is not logged: {failure}");
        }
        false
    }
}

impl Daemon {
    pub(super) fn set_guard(&self, agent: Option<&AgentName>, is_on: Option<bool>) -> Result<()> {
        let room = self.room.lock();
        room.set_guard(agent, is_on)?;
        let guards = room.guards()?;
        *self.guards.lock() = guards;
        Ok(())
    }

    /// What follows the command's name in a sentence. In doubt, the teammates' work is kept.
    fn reason_against(self: &Arc<Self>, mut call: GitCall) -> Option<String> {
        if let Some(guest) = self.guest.get() {
            call.agent = guest.name_in_room(&call.agent);
        }
        let mountpoint = self.label.mountpoint.clone();
        within(PATIENCE, move || objection(&Client::find(Some(&mountpoint))?, &call)).unwrap_or_else(
            |failure| {
                Some(format!("was stopped, as the guard cannot tell whose work it would touch: {failure}"))
            },
        )
    }
}

fn within<T: Send + 'static>(time: Duration, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let (sender, result) = crossbeam_channel::bounded(1);
    std::thread::Builder::new().name("guard".into()).spawn(move || sender.send(work()).is_ok())?;
    result.recv_timeout(time).map_err(|_| Failure::new("that took too long", "Ask the user to run it."))?
}
