//! Serves the page on loopback, and answers what it asks.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::Recording;
use super::feed::{Feed, Item};
use super::guard::{Token, guard};
use super::need::Need;
use super::page::Page;
use super::source::Source;
use crate::client::Client;
use crate::event::Seq;
use crate::failure::{Failure, Result};
use crate::protocol::Request;
use crate::room::Said;

/// So that the page can draw while a long log is still loading.
const MOST_ITEMS_AT_ONCE: usize = 10_000;

pub struct Server {
    listener: TcpListener,
    token: Token,
}

struct Live {
    client: Client,
    /// Shared by all tabs.
    feed: Mutex<Feed>,
}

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

    pub async fn live(self, client: Client, notice: Option<&str>) -> Result<()> {
        let page = Page { title: &client.title(), notice, recording: None::<&Recording> }.html()?;
        let questions = Router::new()
            .route("/events", get(events))
            .route("/story", get(story))
            .route("/messages", post(say))
            .with_state(Arc::new(Live { client, feed: Mutex::default() }));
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

#[derive(Deserialize)]
struct After {
    after: Seq,
}

#[derive(Serialize)]
struct Update<'a> {
    items: &'a [Item],
    is_last: bool,
    needs: Vec<Need>,
}

async fn events(State(live): State<Arc<Live>>, Query(After { after }): Query<After>) -> Response {
    reply(move || {
        let mut feed = live.feed.lock();
        let is_complete = feed.advance(&live.client)?;
        let needs = if is_complete { feed.present(&live.client)?.1 } else { Vec::new() };
        let new = feed.after(after);
        let items = &new[..new.len().min(MOST_ITEMS_AT_ONCE)];
        Ok(serde_json::to_string(&Update { items, is_last: is_complete && items.len() == new.len(), needs })?)
    })
    .await
}

#[derive(Deserialize)]
struct Save {
    save: Seq,
}

async fn story(State(live): State<Arc<Live>>, Query(Save { save }): Query<Save>) -> Response {
    reply(move || Ok(serde_json::to_string(&live.client.story(save)?)?)).await
}

#[derive(Deserialize)]
struct Post {
    message: String,
}

async fn say(State(live): State<Arc<Live>>, Json(Post { message }): Json<Post>) -> Response {
    let request = Request::Broadcast { message: Some(message), status: None, placement: Default::default() };
    reply(move || Ok(serde_json::to_string(&live.client.call::<Said>(&request)?)?)).await
}
