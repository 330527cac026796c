//! The room as an MCP server on standard input and output. It keeps no state: every call goes to
//! the daemon, so all sidecars share one room, and outlive a remount.

mod arguments;
mod board;
mod input;
mod offer;
mod wait;

use rmcp::handler::server::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock, Implementation, ServerCapabilities, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};

use self::arguments::{
    BroadcastArguments, ChangesArguments, ClaimArguments, Paths, ReadArguments, ReleaseArguments,
    WaitArguments,
};
pub use self::offer::Tools;
use crate::board::request::Placement;
use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::{Request, StateReply};
use crate::room::{Claimed, News, Released, Said};

/// Some models see nothing of a server but its name and this.
pub const INSTRUCTIONS: &str = "\
Other agents work in this folder at the same time as you. Every save is merged with theirs, so a file may hold more than you wrote.
1. Call room_state to see who is here and what they hold.
2. Call room_claim before you change a file. If it is refused, work elsewhere, ask the holder or call room_wait.
3. Call room_broadcast when you change something that others rely on, are blocked, or are done.
4. News come with your tool calls; room_read and room_changes tell more. Read a file again before you remove anything from it, and repair overlaps.
5. Call room_release when you have finished with a file.
If room_state shows tasks: task_claim one, and task_update it to in_progress and then to review.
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
        let mut router = Self::tool_router() + Self::board_tools();
        router.map.retain(|name, _| self.tools.include(name));
        router
    }

    /// Makes a call, and adds the news to its reply.
    async fn ask(
        &self,
        call: impl FnOnce(&Client) -> Result<CallToolResult> + Send + 'static,
    ) -> CallToolResult {
        let mut reply = self.ask_only(call).await;
        let news = self.blocking(|client| {
            client.call::<Option<String>>(&Request::Hook { steps: Vec::new(), takes_news: true })
        });
        if let Some(ContentBlock::Text(block)) = reply.content.last_mut()
            && let Ok(Some(news)) = news.await
        {
            block.text += &format!("\n\n{news}");
        }
        reply
    }

    async fn ask_only(
        &self,
        call: impl FnOnce(&Client) -> Result<CallToolResult> + Send + 'static,
    ) -> CallToolResult {
        self.blocking(call).await.unwrap_or_else(error)
    }

    async fn blocking<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Client) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let client = self.client.clone();
        tokio::task::spawn_blocking(move || call(&client)).await.map_err(Failure::internal)?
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
        Parameters(BroadcastArguments { message, status, kind, task, reply_to }): Parameters<
            BroadcastArguments,
        >,
    ) -> CallToolResult {
        self.ask(move |client| {
            let placement = Placement { topic: kind, task, reply_to };
            let Said { seq } = client.call(&Request::Broadcast { message, status, placement })?;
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
        self.ask_only(move |client| client.call::<News>(&Request::Read { cursor }).map(success)).await
    }

    /// Wait until no teammate holds `path`, until there are news for you, or until the timeout.
    /// It claims nothing.
    #[tool(annotations(
        title = "Wait",
        read_only_hint = true,
        idempotent_hint = false,
        open_world_hint = false
    ))]
    async fn room_wait(
        &self,
        Parameters(arguments): Parameters<WaitArguments>,
        context: RequestContext<RoleServer>,
    ) -> CallToolResult {
        // News that a cancelled call took would be lost.
        self.ask_only(move |client| wait::wait(client, arguments, || context.ct.is_cancelled()).map(success))
            .await
    }

    /// See as a diff what teammates changed since you last read each file.
    #[tool(annotations(
        title = "See teammates' changes",
        read_only_hint = true,
        idempotent_hint = false,
        open_world_hint = false
    ))]
    async fn room_changes(
        &self,
        Parameters(ChangesArguments { path }): Parameters<ChangesArguments>,
    ) -> CallToolResult {
        self.ask(move |client| {
            let path = path.map(|path| client.resolve(&RoomPath::unescape(&path))).transpose()?;
            client.call::<String>(&Request::Changes { path }).map(success)
        })
        .await
    }

    /// See who is here, their status, claims and recent files, and the merges that need repair.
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
