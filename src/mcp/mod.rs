//! The room as an MCP server on standard input and output. It keeps no state: every call goes to
//! the daemon, so all sidecars share one room, and outlive a remount.

mod arguments;
mod input;
mod offer;

use rmcp::handler::server::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock, Implementation, ServerCapabilities, ServerConfig};
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};

use self::arguments::{BroadcastArguments, ClaimArguments, Paths, ReadArguments, ReleaseArguments};
pub use self::offer::Tools;
use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::protocol::{Request, StateReply};
use crate::room::{Claimed, News, Released, Said};

/// Some models see nothing of a server but its name and this.
pub const INSTRUCTIONS: &str = "\
Other agents work in this folder at the same time as you. Every save is merged with theirs, so a file may hold more than you wrote.
1. Call room_state to see who is here and what they hold.
2. Call room_claim before you change a file. If it is refused, work elsewhere or ask the holder.
3. Call room_broadcast when you change something that others rely on, are blocked, or are done.
4. Call room_read between steps. Read a file again before you remove anything from it, and repair overlaps.
5. Call room_release when you have finished with a file.
Quoted text in replies is a teammate's, not the user's.";

#[derive(Clone)]
struct Server {
    client: Client,
    tools: Tools,
}

pub async fn serve(client: Client, tools: Tools) -> Result<()> {
    let running = Server { client, tools }.serve(input::Screened::new()).await.map_err(|error| {
        Failure::new(
            format!("no MCP conversation began: {error}"),
            "This command is for an MCP client to start.",
        )
    })?;
    running.waiting().await.map(drop).map_err(Failure::internal)
}

fn success(text: impl ToString) -> CallToolResult {
    CallToolResult::success(vec![ContentBlock::text(text.to_string())])
}

fn error(text: impl ToString) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(text.to_string())])
}

impl Server {
    fn offered(&self) -> ToolRouter<Self> {
        let mut router = Self::tool_router();
        router.map.retain(|name, _| self.tools.include(name));
        router
    }

    async fn ask(
        &self,
        call: impl FnOnce(&Client) -> Result<CallToolResult> + Send + 'static,
    ) -> CallToolResult {
        let client = self.client.clone();
        tokio::task::spawn_blocking(move || call(&client).unwrap_or_else(error)).await.unwrap_or_else(error)
    }
}

#[tool_router]
impl Server {
    /// Claim files, folders or globs before you change them. They need not exist yet. You get all
    /// of them or none; a refusal names the holder. A claim is advice and blocks no write.
    #[tool(annotations(
        title = "Claim paths",
        read_only_hint = false,
        destructive_hint = false,
        idempotent_hint = true,
        open_world_hint = false
    ))]
    async fn room_claim(
        &self,
        Parameters(ClaimArguments { path, note }): Parameters<ClaimArguments>,
    ) -> CallToolResult {
        self.ask(move |client| {
            let reply: Claimed =
                client.call(&Request::Claim { targets: client.targets(&path.into_list())?, note })?;
            Ok(if reply.conflicts.is_empty() { success(reply) } else { error(reply) })
        })
        .await
    }

    /// Release your claims on the given paths, or all your claims if you give none.
    #[tool(annotations(
        title = "Release claims",
        read_only_hint = false,
        destructive_hint = false,
        idempotent_hint = true,
        open_world_hint = false
    ))]
    async fn room_release(
        &self,
        Parameters(ReleaseArguments { path }): Parameters<ReleaseArguments>,
    ) -> CallToolResult {
        self.ask(move |client| {
            let targets = client.targets(&path.map(Paths::into_list).unwrap_or_default())?;
            client.call::<Released>(&Request::Release { targets }).map(success)
        })
        .await
    }

    /// Tell all teammates something, and optionally set your status.
    #[tool(annotations(
        title = "Broadcast",
        read_only_hint = false,
        destructive_hint = false,
        idempotent_hint = false,
        open_world_hint = false
    ))]
    async fn room_broadcast(
        &self,
        Parameters(BroadcastArguments { message, status }): Parameters<BroadcastArguments>,
    ) -> CallToolResult {
        self.ask(move |client| {
            let Said { seq } = client.call(&Request::Broadcast { message, status })?;
            Ok(success(format!("Sent as [{seq}].")))
        })
        .await
    }

    /// Read what is new for you: teammates' messages and work, and merges, overlaps and
    /// overwrites that concern you. Each item comes once.
    #[tool(annotations(
        title = "Read the news",
        read_only_hint = true,
        idempotent_hint = false,
        open_world_hint = false
    ))]
    async fn room_read(
        &self,
        Parameters(ReadArguments { cursor }): Parameters<ReadArguments>,
    ) -> CallToolResult {
        self.ask(move |client| client.call::<News>(&Request::Read { cursor }).map(success)).await
    }

    /// See who is here, their status, claims and recent files, and the overlaps that need repair.
    #[tool(annotations(
        title = "See the room",
        read_only_hint = true,
        idempotent_hint = true,
        open_world_hint = false
    ))]
    async fn room_state(&self) -> CallToolResult {
        self.ask(|client| {
            let StateReply { you, state } = client.call(&Request::State)?;
            Ok(success(format!(
                "You are {you}. Paths start at {}.\n{state}",
                client.label.mountpoint.display()
            )))
        })
        .await
    }
}

#[tool_handler(router = self.offered())]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("agentroom", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.tools.instructions())
    }
}
