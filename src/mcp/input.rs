//! Screens the lines of input. rmcp passes over a line that is no JSON in silence, and refuses a
//! long one without saying why; a client that waits for an answer deserves the cause.

use rmcp::model::{ErrorData, RequestId, ServerJsonRpcMessage};
use rmcp::service::{RoleServer, RxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, Stdout};
use tokio::sync::mpsc::{Receiver, Sender, channel};

const LONGEST_LINE: usize = 4 << 20;

/// Standard input and output.
pub struct Screened {
    inner: AsyncRwTransport<RoleServer, DuplexStream, Stdout>,
    refusals: Receiver<ServerJsonRpcMessage>,
}

impl Screened {
    pub fn new() -> Self {
        let ((passed, screened), (refuse, refusals)) = (tokio::io::duplex(1 << 16), channel(16));
        tokio::spawn(screen(passed, refuse));
        Self { inner: AsyncRwTransport::new_server(screened, tokio::io::stdout()), refusals }
    }
}

async fn screen(mut passed: DuplexStream, refuse: Sender<ServerJsonRpcMessage>) -> std::io::Result<()> {
    let (mut input, mut line) = (BufReader::new(tokio::io::stdin()), Vec::new());
    let mut next = async |line: &mut Vec<u8>| {
        line.clear();
        (&mut input).take(LONGEST_LINE as u64).read_until(b'\n', line).await
    };
    while next(&mut line).await? > 0 {
        let refusal = if line.len() == LONGEST_LINE && !line.ends_with(b"\n") {
            let id = leading_id(&line);
            while next(&mut line).await? > 0 && !line.ends_with(b"\n") {}
            (
                ErrorData::invalid_request(
                    format!("The message is over {LONGEST_LINE} bytes long. Send less at once."),
                    None,
                ),
                id,
            )
        } else {
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            match serde_json::from_slice::<serde_json::Value>(text) {
                Err(error) if !text.is_empty() => (
                    ErrorData::parse_error(
                        format!("The line is no JSON: {error}. Send one message a line."),
                        None,
                    ),
                    leading_id(text),
                ),
                _ => {
                    passed.write_all(&[text, b"\n"].concat()).await?;
                    continue;
                }
            }
        };
        // Without a receiver the conversation is over.
        let _ = refuse.send(ServerJsonRpcMessage::error(refusal.0, refusal.1)).await;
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
