//! What the home does for each call of a guest.

use std::ffi::OsString;
use std::os::unix::fs::FileExt;
use std::process::{Command, Stdio};
use std::sync::Arc;

use mountd::platform::own_program;
use mountd::{AgentName, Conversation, Look};
use serde::Serialize;
use serde_bytes::ByteBuf;

use super::Home;
use super::tickets::Standing;
use crate::daemon::asker::Asker;
use crate::edits::git::mirror::{Mirror, NO_HOOKS};
use crate::failure::{Failure, Result};
use crate::protocol::Request;
use crate::protocol::machines::{Answer, Beat, Call, CommitOrder, Envelope, Receipt, Reply, Ticket};

/// It fits into one message of a broker with the usual limit.
const PIECE: usize = 900 << 10;
const MOST_AGENTS_OF_GUEST: usize = 256;

fn pack(answer: impl Serialize) -> Answer {
    Ok(postcard::to_stdvec(&answer)?.into())
}

impl Home {
    pub(super) fn answer(&self, Envelope { guest, ticket, mut present, call }: Envelope) -> Answer {
        let files = self.daemon.files.as_home();
        let wish = if let Call::Pulse { wish, .. } = &call { Some(wish) } else { None };
        let machine = &self.name_of_guest(guest, wish)?;
        let standing = self.punch(ticket);
        present.truncate(MOST_AGENTS_OF_GUEST);
        if standing == Standing::Latest {
            let mut guests = self.guests.lock();
            let heard = guests.hear(machine);
            if let Call::Pulse { standing, .. } = &call {
                heard.standing = standing.clone();
            }
            files.hold(machine, &present)?;
        }
        match call {
            Call::Pulse { .. } => pack(self.beat(machine, present)?),
            _ if standing == Standing::Spent => {
                Err(Failure::new("the home has just begun anew", "Try again."))
            }
            Call::Deliver { after, parcels, asks } => {
                self.settle_if_all(&asks)?;
                files.note_asked(&asks);
                let (last, stop) = self.deliveries.during(|| files.take(machine, after, &parcels))?;
                pack(Receipt { last, stop })
            }
            Call::Request { agent, conversation, looks, line } => {
                pack(self.reply(machine, &agent, conversation, &looks, &line)?)
            }
            Call::Pack { haves } => {
                let file = tempfile::tempfile_in(&self.daemon.label.state)?;
                let packed = Mirror::at(&self.daemon.label.project).pack(&haves, &file)?;
                self.guests.lock().hear(machine).pack = Some(Arc::new(file));
                pack(packed)
            }
            Call::Gather { paths } => {
                self.settle_if_all(&paths)?;
                pack(files.gather(&paths)?)
            }
            Call::Piece { offset } => pack(self.piece(machine, offset)?),
        }
    }

    /// A guest that wants everything is to find the last second's work too.
    fn settle_if_all(&self, paths: &[OsString]) -> Result<()> {
        if paths.iter().any(|path| path.is_empty()) {
            self.daemon.files.settle()?;
        }
        Ok(())
    }

    fn punch(&self, Ticket { epoch, mount, number }: Ticket) -> Standing {
        if self.told.lock().is_none_or(|(position, _)| position.epoch != epoch) {
            return Standing::Spent;
        }
        self.guests.lock().tickets_of(mount).punch(number)
    }

    fn beat(&self, machine: &AgentName, present: Vec<AgentName>) -> Result<Beat> {
        let in_room =
            |name: AgentName| (name.clone(), self.daemon.files.as_home().name_in_room(machine, &name));
        let head = self.git_head();
        let is_guarded = self.daemon.guards.lock().of_room;
        let machines = self.machines();
        let told = self.told.lock().unwrap_or_default();
        Ok(Beat {
            name: machine.clone(),
            told,
            head,
            machines,
            names: present.into_iter().map(in_room).collect(),
            is_guarded,
        })
    }

    fn reply(
        &self,
        machine: &AgentName,
        agent: &AgentName,
        conversation: Conversation,
        looks: &[Look],
        line: &[u8],
    ) -> Result<Reply> {
        let request: Request = serde_json::from_slice(line)?;
        if request.is_local() {
            return Err(Failure::internal(format!("a guest cannot ask its home to {}", request.name())));
        }
        let files = self.daemon.files.as_home();
        let is_poll = request.is_poll();
        let name = if is_poll && looks.is_empty() {
            files.name_in_room(machine, agent)
        } else {
            files.admit(machine, agent, looks)?
        };
        let answer = self.daemon.answer(&Asker::on_guest(name, conversation), request)?;
        if !is_poll {
            // The answer stands even if the guest's files lag behind it.
            let _ = self.tell();
        }
        let told = self.told.lock().unwrap_or_default().0;
        Ok(Reply { answer: answer.into(), told })
    }

    fn piece(&self, machine: &AgentName, offset: u64) -> Result<ByteBuf> {
        let file = self.guests.lock().hear(machine).pack.clone();
        let file =
            file.ok_or_else(|| Failure::new("the home no longer has the objects at hand", "Try again."))?;
        let mut piece = vec![0; file.metadata()?.len().saturating_sub(offset).min(PIECE as u64) as usize];
        file.read_exact_at(&mut piece, offset)?;
        if piece.is_empty() {
            self.guests.lock().hear(machine).pack = None;
        }
        Ok(piece.into())
    }

    /// As a process of its own, in whose environment no git runs a hook.
    pub fn commit(
        &self,
        CommitOrder { agents, message, branch, onto, reviewed }: CommitOrder,
    ) -> Result<serde_json::Value> {
        let mut command = Command::new(own_program()?);
        command.arg("--room").arg(&self.daemon.label.mountpoint).args(["commit", "--json"]).envs(NO_HOOKS);
        let named = [("message", Some(message)), ("branch", branch), ("onto", onto), ("reviewed", reviewed)];
        let options = agents.iter().map(|agent| ("agent", Some(agent.to_string()))).chain(named);
        command.args(options.filter_map(|(option, value)| Some(format!("--{option}={}", value?))));
        let output = command.stdin(Stdio::null()).output()?;
        *self.head.lock() = None;
        if !output.status.success() {
            return Err(Failure::from_output(&output.stderr));
        }
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}
