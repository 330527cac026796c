//! The board's tools.

use std::time::Duration;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Server, success};
use crate::board::request::{Claim, List, Negotiate, Post, Request, Review, Update};
use crate::board::view::{Listing, Posted, Progress, Summary, TaskView};
use crate::event::{FinalStatus, Id, Seq, TaskStatus};
use crate::memory::Memory;
use crate::memory::insights::Insights;

/// Well within the minute after which some clients give up on a tool call.
const GATE_PATIENCE: Duration = Duration::from_secs(40);
const MOST_RECALLED: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListArguments {
    /// Read this one task, with its contracts, reviews and thread
    id: Option<Id>,
    /// With id, the thread after this post
    after: Option<u64>,
    /// Only tasks in this state
    status: Option<TaskStatus>,
    /// Skip this many tasks
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ClaimArguments {
    /// Leave it out to take the next task that is ready
    id: Option<Id>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BoardArguments {
    action: BoardAction,
    /// For open, the goal. For close, what came of it
    text: Option<String>,
    /// For close
    status: Option<FinalStatus>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum BoardAction {
    Open,
    Close,
    Insights,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RecallArguments {
    /// A few words. Leave it out to list the latest rooms
    query: Option<String>,
    /// Read this one room instead
    room: Option<Id>,
}

#[tool_router(router = board_tools, vis = "pub(super)")]
impl Server {
    /// Add a task to the board. Only the title is required.
    #[tool(annotations(title = "Post a task", open_world_hint = false))]
    async fn task_post(&self, Parameters(post): Parameters<Post>) -> CallToolResult {
        self.ask(|client| {
            client.ask_board::<Posted>(Request::Post(vec![client.new_task(post)?])).map(success)
        })
        .await
    }

    /// List the board's tasks, or read one.
    #[tool(annotations(title = "List tasks", read_only_hint = true, open_world_hint = false))]
    async fn task_list(
        &self,
        Parameters(ListArguments { id, after, status, offset }): Parameters<ListArguments>,
    ) -> CallToolResult {
        self.ask(move |client| match id {
            Some(id) => {
                client.ask_board::<TaskView>(Request::Show { id, after: after.map(Seq::new) }).map(success)
            }
            None => client
                .ask_board::<Listing>(Request::List(List { status, offset: offset.unwrap_or(0) }))
                .map(success),
        })
        .await
    }

    /// Become a task's only owner, and claim its paths. Then move it to in_progress with task_update.
    #[tool(annotations(title = "Claim a task", destructive_hint = false, open_world_hint = false))]
    async fn task_claim(
        &self,
        Parameters(ClaimArguments { id }): Parameters<ClaimArguments>,
    ) -> CallToolResult {
        self.ask(|client| {
            client.ask_board::<TaskView>(Request::Claim(Claim { id, ..Claim::default() })).map(success)
        })
        .await
    }

    /// Move your task. Moving it to review delivers it and runs its gate. Only a review makes it done.
    #[tool(annotations(title = "Move a task", open_world_hint = false))]
    async fn task_update(&self, Parameters(update): Parameters<Update>) -> CallToolResult {
        self.ask(|client| client.update_task(update, GATE_PATIENCE).map(success)).await
    }

    /// Give the verdict on a teammate's delivery. APPROVED makes the task done; CHANGES returns it.
    #[tool(annotations(title = "Review a task", destructive_hint = false, open_world_hint = false))]
    async fn task_review(&self, Parameters(review): Parameters<Review>) -> CallToolResult {
        self.ask(|client| client.ask_board::<Progress>(Request::Review(review)).map(success)).await
    }

    /// Read or negotiate an interface between tasks: propose a text, have a teammate counter or
    /// accept it, then freeze it.
    #[tool(annotations(title = "Contracts", destructive_hint = false, open_world_hint = false))]
    async fn task_contract(&self, Parameters(arguments): Parameters<Negotiate>) -> CallToolResult {
        self.ask(|client| client.negotiate(arguments).map(success)).await
    }

    /// Open a board with a goal, close one that you opened, or get statistics of earlier boards.
    #[tool(annotations(title = "Boards", destructive_hint = false, open_world_hint = false))]
    async fn task_board(
        &self,
        Parameters(BoardArguments { action, text, status }): Parameters<BoardArguments>,
    ) -> CallToolResult {
        self.ask(move |client| {
            let request = match action {
                BoardAction::Open => Request::Open { goal: text.unwrap_or_default() },
                BoardAction::Close => Request::Close { status, summary: text.unwrap_or_default() },
                BoardAction::Insights => return Insights::gather(&Memory::of(client.label())?).map(success),
            };
            client.ask_board::<Summary>(request).map(success)
        })
        .await
    }

    /// Search earlier runs for what failed, what reviews found and why contracts were frozen.
    #[tool(annotations(title = "Recall earlier rooms", read_only_hint = true, open_world_hint = false))]
    async fn room_recall(
        &self,
        Parameters(RecallArguments { query, room }): Parameters<RecallArguments>,
    ) -> CallToolResult {
        self.ask(move |client| {
            let memory = Memory::of(client.label())?;
            let project = client.label().project.display().to_string();
            match (room, query) {
                (Some(room), _) => memory.episode(&room)?.retell(MOST_RECALLED).map(success),
                (None, Some(query)) => memory.recall(&project, &query).map(success),
                (None, None) => memory.boards(&project, MOST_RECALLED as u32).map(success),
            }
        })
        .await
    }
}
