//! The room as an MCP server on standard input and output. It keeps no state: every call goes to
//! the daemon, so all sidecars share one room, and outlive a remount.

mod arguments;
mod board;
mod input;
mod offer;
mod wait;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rmcp::handler::server::tool::{ToolCallContext, ToolRouter};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};

use self::arguments::{
    BroadcastArguments, ChangesArguments, ClaimArguments, Paths, ReadArguments, ReleaseArguments,
    ResolveArguments, WaitArguments,
};
pub use self::offer::Tools;
use crate::board::request::Placement;
use crate::briefing::News;
use crate::client::Client;
use crate::event::Seq;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::{Request, StateReply};
use crate::room::{Claimed, Released, Resolved, Said};

/// A server from `agentroom setup` starts in every project, where the protocol would mislead the model.
const WITHOUT_A_ROOM: &str = "This folder is in no room, so these tools are of no use unless the user says that they have mounted one.";

#[derive(Clone)]
struct Server {
    place: Arc<Place>,
    tools: Tools,
    /// For which session of a vendor's daemon the current call is.
    session: Option<String>,
}

/// Where the room is to be looked for, until it is found.
struct Place {
    room: Option<PathBuf>,
    /// Kept, since after a remount the working directory no longer leads to the room.
    found: OnceLock<Client>,
}

impl Place {
    fn client(&self) -> Result<&Client> {
        match self.found.get() {
            Some(client) => Ok(client),
            None => Client::find(self.room.as_deref()).map(|client| self.found.get_or_init(|| client)),
        }
    }
}

pub async fn serve(room: Option<PathBuf>, tools: Tools) -> Result<()> {
    let place = Arc::new(Place { room, found: OnceLock::new() });
    // Without a room it starts all the same, and each call says why there is none.
    let _ = place.client();
    let running =
        Server { place, tools, session: None }.serve(input::Screened::new()).await.map_err(|error| {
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
        let news = self.blocking(|client| client.call::<Option<String>>(&Request::news()));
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
        let Self { place, session, .. } = self.clone();
        tokio::task::spawn_blocking(move || call(&place.client()?.in_session(session)))
            .await
            .map_err(Failure::internal)?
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

    /// Tell all teammates or one something, and optionally set your status.
    #[tool(annotations(
        title = "Broadcast",
        read_only_hint = false,
        destructive_hint = false,
        idempotent_hint = false,
        open_world_hint = false
    ))]
    async fn room_broadcast(
        &self,
        Parameters(BroadcastArguments { message, status, topic, task, reply_to, to }): Parameters<
            BroadcastArguments,
        >,
    ) -> CallToolResult {
        self.ask(move |client| {
            let to = to.map(|name| name.parse()).transpose().map_err(Failure::internal)?;
            let placement = Placement { topic, task, reply_to: reply_to.map(Seq::new), to };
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
        let cursor = cursor.map(Seq::new);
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

    /// Settle an overlap or a broken merge: put one agent's version in force, or both. Later edits stay.
    #[tool(annotations(
        title = "Resolve a conflict",
        read_only_hint = false,
        destructive_hint = false,
        idempotent_hint = true,
        open_world_hint = false
    ))]
    async fn room_resolve(
        &self,
        Parameters(ResolveArguments { seq, keep, both }): Parameters<ResolveArguments>,
    ) -> CallToolResult {
        self.ask(move |client| {
            if keep.is_some() == both {
                return Err(Failure::new("it takes either `keep` or `both`", "Give one of the two."));
            }
            client.call::<Resolved>(&Request::Resolve { seq: Seq::new(seq), keep }).map(success)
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
                client.label().mountpoint.display()
            )))
        })
        .await
    }
}

#[tool_handler(router = self.offered())]
impl ServerHandler for Server {
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let of_codex = context.meta.get("x-codex-turn-metadata").and_then(|turn| turn["session_id"].as_str());
        let server = Self { session: of_codex.map(String::from), ..self.clone() };
        server.offered().call(ToolCallContext::new(&server, request, context)).await
    }

    fn get_info(&self) -> ServerConfig {
        let instructions =
            if self.place.found.get().is_some() { self.tools.instructions() } else { WITHOUT_A_ROOM };
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("agentroom", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions)
    }
}
