//! Serves the page on loopback, and answers what it asks.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Recording;
use super::action::{Actions, Order};
use super::guard::{Token, guard};
use super::live::{Live, Narrator};
use super::page::Page;
use super::review::{Preview, Subject};
use super::source::Source;
use crate::client::Client;
use crate::event::Seq;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;

pub struct Server {
    listener: TcpListener,
    token: Token,
}

struct Shared {
    live: Live,
    actions: Actions,
}

type Served = State<Arc<Shared>>;

impl Server {
    /// Without a port, on any that is free.
    pub fn bind(port: Option<u16>) -> Result<Self> {
        let port = port.unwrap_or(0);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            Failure::new(
                format!("cannot listen on port {port}: {error}"),
                "Leave out --port to get a free one.",
            )
        })?;
        listener.set_nonblocking(true)?;
        Ok(Self { listener, token: Token::random() })
    }

    pub fn url(&self) -> Result<String> {
        Ok(format!("http://{}/?{}", self.listener.local_addr()?, self.token.query()))
    }

    pub async fn live(self, client: Client, notice: Option<&str>, narrator: Narrator) -> Result<()> {
        let page = Page { title: &client.title(), notice, recording: None::<&Recording> }.html()?;
        let questions = Router::new()
            .route("/events", get(events))
            .route("/story", get(story))
            .route("/commit", get(preview_commit))
            .route("/undo", get(preview_undo))
            .route("/actions", post(act))
            .with_state(Arc::new(Shared { live: Live::new(client, narrator), actions: Actions::default() }));
        self.serve(page, questions).await
    }

    pub async fn replay(self, recording: &Recording) -> Result<()> {
        self.serve(recording.page().html()?, Router::new()).await
    }

    async fn serve(self, page: String, questions: Router) -> Result<()> {
        let app = questions
            .route("/", get(Html(Bytes::from(page))))
            .layer(middleware::from_fn_with_state(self.token, guard));
        Ok(axum::serve(tokio::net::TcpListener::from_std(self.listener)?, app).await?)
    }
}

/// Runs `answer`, which gives JSON, where it may wait for the daemon.
async fn reply(answer: impl FnOnce() -> Result<String> + Send + 'static) -> Response {
    match tokio::task::spawn_blocking(answer).await.map_err(Failure::internal).flatten() {
        Ok(json) => ([(header::CONTENT_TYPE, "application/json")], json).into_response(),
        Err(failure) => (StatusCode::CONFLICT, failure.to_string()).into_response(),
    }
}

fn json(answer: Result<impl Serialize>) -> Result<String> {
    Ok(serde_json::to_string(&answer?)?)
}

/// How far a page has got.
#[derive(Deserialize)]
struct Position {
    mount: Option<Uuid>,
    after: Seq,
}

async fn events(State(shared): Served, Query(Position { mount, after }): Query<Position>) -> Response {
    reply(move || shared.live.update(mount, after)).await
}

#[derive(Deserialize)]
struct Version {
    /// A save, or with `moved` a rename.
    save: Seq,
    moved: Option<RoomPath>,
}

async fn story(State(shared): Served, Query(Version { save, moved }): Query<Version>) -> Response {
    reply(move || match moved {
        Some(path) => json(shared.live.client.unsaved_story(&path, save)),
        None => json(shared.live.client.story(save)),
    })
    .await
}

#[derive(Deserialize)]
struct Mount {
    mount: Uuid,
}

async fn preview_commit(
    State(shared): Served,
    Query(Mount { mount }): Query<Mount>,
    Query(subject): Query<Subject>,
) -> Response {
    reply(move || {
        let seq = shared.live.settled_feed(mount)?.last_seq();
        json(Preview::of_commit(&shared.live.client, subject, seq))
    })
    .await
}

async fn preview_undo(State(shared): Served, Query(Subject { agent, .. }): Query<Subject>) -> Response {
    reply(move || json(Preview::of_undo(&shared.live.client, agent))).await
}

async fn act(State(shared): Served, Json(order): Json<Order>) -> Response {
    reply(move || json(shared.actions.take(&shared.live, order))).await
}
