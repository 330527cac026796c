//! Answers requests on the control socket. A slow or silent peer holds up nobody else.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::time::timeout;

use super::Daemon;
use crate::failure::{Failure, Result};
use crate::protocol::{LONGEST_REQUEST, Question, ReplicasReply, Request, StateReply, with_socket_path};

const PATIENCE: Duration = Duration::from_secs(30);

/// To be called only with the state folder locked: it replaces the socket of an earlier daemon.
pub fn listen(state: &Path) -> io::Result<UnixListener> {
    with_socket_path(state, |path| {
        let _ = std::fs::remove_file(path);
        let listener = UnixListener::bind(path)?;
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o600))?;
        Ok(listener)
    })
}

pub async fn serve(listener: UnixListener, daemon: Arc<Daemon>) {
    loop {
        match listener.accept().await {
            // A peer that goes away needs no answer.
            Ok((stream, _)) => drop(tokio::spawn(converse(stream, daemon.clone()))),
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

async fn converse(mut stream: UnixStream, daemon: Arc<Daemon>) -> io::Result<()> {
    let peer = stream.peer_cred()?;
    if peer.uid() != rustix::process::geteuid().as_raw() {
        return Ok(());
    }
    let mut line = Vec::new();
    timeout(
        PATIENCE,
        BufReader::new((&mut stream).take(LONGEST_REQUEST as u64)).read_until(b'\n', &mut line),
    )
    .await??;
    let request = serde_json::from_slice(&line).map_err(|error| {
        Failure::new(
            format!("the daemon cannot read the request: {error}"),
            "After an upgrade, unmount and mount again.",
        )
    });
    let ends_daemon = matches!(request, Ok(Request::Unmount));
    let (pid, answering) = (peer.pid().unwrap_or(0) as u32, daemon.clone());
    let answer = tokio::task::spawn_blocking(move || answering.answer(pid, request?)).await?;
    let is_granted = answer.is_ok();
    let answer = answer.or_else(|failure| as_line(Err::<(), _>(failure)))?;
    let sent = timeout(PATIENCE, stream.write_all(&answer)).await;
    if ends_daemon && is_granted {
        daemon.ended.notify_one();
        // The peer waits for the connection to close, which it does when the process ends.
        std::mem::forget(stream);
    }
    sent?
}

fn as_line(reply: Result<impl Serialize>) -> serde_json::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(&reply)?;
    line.push(b'\n');
    Ok(line)
}

fn json(reply: impl Serialize) -> Result<Vec<u8>> {
    Ok(as_line(Ok(reply))?)
}

/// A reply that has nothing but the bytes which follow its line.
fn bytes(bytes: &[u8]) -> Result<Vec<u8>> {
    Ok([&json(())?, bytes].concat())
}

impl Daemon {
    /// All that is to be sent back for a request that is granted.
    pub(super) fn answer(self: &Arc<Self>, pid: u32, request: Request) -> Result<Vec<u8>> {
        // Otherwise "write, then release the claim" could log a violation.
        if !matches!(
            request,
            Request::Log { settle: false, .. }
                | Request::Wait { .. }
                | Request::Glance
                | Request::History(Question::Story { .. })
        ) && let Err(error) = self.files.settle()
        {
            tracing::error!("a save is not in the history yet: {error}");
        }
        let asker = || self.files.agent_of(pid);
        let room = || {
            let (agent, mut room) = (asker()?, self.room.lock());
            room.catch_up()?;
            room.expire_claims()?;
            room.note_call(&agent);
            Ok::<_, Failure>((agent, room))
        };
        match request {
            Request::Join { name, .. } if name.is_reserved() => Err(Failure::new(
                format!("the name {name} is reserved"),
                "Choose another name for the agent.",
            )),
            Request::Join { name, numbered: true } => json(self.files.register_numbered(pid, &name)?),
            Request::Join { name, numbered: false } => json(self.files.register(pid, &name).map(|()| name)?),
            Request::Leave => json(self.files.unregister(pid)?),
            Request::Gc { keep } => json(self.collect(keep)?),
            Request::Unmount => json(self.unmount()?),
            Request::Replicas { path } => {
                let replicas = self.files.replicas(path.as_ref())?;
                json(ReplicasReply { count: replicas.count, converged: replicas.converged })
            }
            Request::Claim { targets, note } => {
                json(room().and_then(|(me, mut room)| room.claim(&me, targets, note))?)
            }
            Request::Release { targets } => {
                json(room().and_then(|(me, mut room)| room.release(&me, targets))?)
            }
            Request::Broadcast { message, status, placement } => {
                json(room().and_then(|(me, mut room)| room.broadcast(&me, message, status, placement))?)
            }
            Request::Board(request) => json(self.answer_board(request, room)?),
            Request::Read { cursor } => json(room().and_then(|(me, mut room)| room.read(&me, cursor))?),
            Request::Hook { steps, takes_news } => {
                self.files.take_steps(&asker()?, &steps)?;
                json(if takes_news { room().and_then(|(me, mut room)| room.tell(&me))? } else { None })
            }
            Request::Wait { targets } => json(room().and_then(|(me, mut room)| room.awaited(&me, targets))?),
            Request::Changes { path } => {
                json(room().and_then(|(me, mut room)| room.unseen_changes(&me, path))?)
            }
            Request::History(question) => bytes(&question.answer(&self.files, || Ok(room()?.1))?),
            Request::State => {
                json(room().and_then(|(you, room)| Ok(StateReply { you, state: room.state()? }))?)
            }
            Request::Overwrites => json(room()?.1.open_overwrites()?),
            Request::Glance => json(self.room.lock().state()?),
            Request::Log { path, after, .. } => {
                let mut room = self.room.lock();
                room.catch_up()?;
                let page = room.events_after(after, path.as_ref())?;
                drop(room);
                json(page)
            }
            Request::Show { path, at } => {
                let content = room()?.1.file_at(&path, at)?;
                bytes(content.bytes().unwrap_or_default())
            }
        }
    }
}
