//! Takes requests from the control socket. A slow or silent peer holds up nobody else.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::time::timeout;

use super::Daemon;
use super::asker::Asker;
use crate::protocol::{LONGEST_REQUEST, with_socket_path};

/// How long a peer gets to send its request, and again to take the answer.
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
                // Out of descriptors, most likely. Trying again at once would only fill the log.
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
    let asker = Asker::process(peer.pid().unwrap_or(0) as u32);
    let answering = daemon.clone();
    let (answer, has_unmounted) =
        tokio::task::spawn_blocking(move || answering.answer_line(asker, &line)).await?;
    let sent = timeout(PATIENCE, stream.write_all(&answer)).await;
    if has_unmounted {
        daemon.ended.notify_one();
        // The peer waits for the connection to close, which it does when the process ends.
        std::mem::forget(stream);
    }
    sent?
}
