//! Screens the lines of input. rmcp passes over a line that is no JSON in silence, and refuses a
//! long one without saying why; a client that waits for an answer deserves the cause.

use rmcp::model::{ErrorData, RequestId, ServerJsonRpcMessage};
use rmcp::service::{RoleServer, RxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, Stdout};
use tokio::sync::mpsc::{Receiver, Sender, channel};

/// A line is held in memory until it ends. No valid call comes near this.
const LONGEST_LINE: usize = 4 << 20;

/// Standard input and output.
pub struct Screened {
    inner: AsyncRwTransport<RoleServer, DuplexStream, Stdout>,
    refusals: Receiver<ServerJsonRpcMessage>,
}

impl Screened {
    pub fn new() -> Self {
        let (passed, screened) = tokio::io::duplex(1 << 16);
        let (refuse, refusals) = channel(16);
        tokio::spawn(screen(passed, refuse));
        Self { inner: AsyncRwTransport::new_server(screened, tokio::io::stdout()), refusals }
    }
}

async fn screen(mut passed: DuplexStream, refusals: Sender<ServerJsonRpcMessage>) -> std::io::Result<()> {
    let mut input = BufReader::new(tokio::io::stdin());
    let mut line = Vec::new();
    let mut next = async |line: &mut Vec<u8>| {
        line.clear();
        (&mut input).take(LONGEST_LINE as u64).read_until(b'\n', line).await
    };
    let refuse = async |error, id| {
        // Without a receiver the conversation is over.
        let _ = refusals.send(ServerJsonRpcMessage::error(error, id)).await;
    };
    while next(&mut line).await? > 0 {
        if line.len() == LONGEST_LINE && !line.ends_with(b"\n") {
            let id = leading_id(&line);
            // The rest of the line is passed over.
            while next(&mut line).await? > 0 && !line.ends_with(b"\n") {}
            let cause = format!("The message is over {LONGEST_LINE} bytes long. Send less at once.");
            refuse(ErrorData::invalid_request(cause, None), id).await;
            continue;
        }
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        match serde_json::from_slice::<serde_json::Value>(text) {
            Err(error) if !text.is_empty() => {
                let cause = format!("The line is no JSON: {error}. Send one message a line.");
                refuse(ErrorData::parse_error(cause, None), leading_id(text)).await;
            }
            _ => passed.write_all(&[text, b"\n"].concat()).await?,
        }
    }
    Ok(())
}

/// The id of a request that cannot be read whole, if it stands near the start.
fn leading_id(line: &[u8]) -> Option<RequestId> {
    let start = String::from_utf8_lossy(&line[..line.len().min(256)]);
    let value = start.split_once("\"id\"")?.1.trim_start().strip_prefix(':')?;
    RequestId::deserialize(&mut serde_json::Deserializer::from_str(value)).ok()
}

impl Transport<RoleServer> for Screened {
    type Error = std::io::Error;

    fn send(
        &mut self,
        item: ServerJsonRpcMessage,
    ) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        self.inner.send(item)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            tokio::select! {
                biased;
                // In a task of its own, since this future may be dropped at any await.
                Some(refusal) = self.refusals.recv() => drop(tokio::spawn(self.inner.send(refusal)).await),
                message = self.inner.receive() => return message,
            }
        }
    }

    async fn close(&mut self) -> std::io::Result<()> {
        self.inner.close().await
    }
}
