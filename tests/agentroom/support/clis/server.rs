//! The scripted model's HTTP server. The first part of a path names the CLI that asks.

use std::net::TcpListener;
use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{Cli, Reply, SUBTASK, TOKENS_IN, Turn, wire};

pub struct Server {
    pub url: String,
    /// Dropping it ends the server.
    _alive: oneshot::Sender<()>,
}

impl Server {
    pub fn start(script: impl Fn(&Turn) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (url, script) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(script));
        let handler = async move |Path((cli, path)): Path<(String, String)>, Json(request): Json<Value>| {
            tokio::task::spawn_blocking(move || answer(&cli, &path, &request, &*script)).await.unwrap()
        };
        let app =
            Router::new().route("/{cli}/{*path}", routing::post(handler)).layer(DefaultBodyLimit::disable());
        let (alive, ended) = oneshot::channel();
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.spawn(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, app).await });
            runtime.block_on(ended).unwrap_err();
        });
        Self { url, _alive: alive }
    }
}

fn answer(cli: &str, path: &str, request: &Value, script: &dyn Fn(&Turn) -> Reply) -> Response {
    let Some(cli) = Cli::ALL.into_iter().find(|known| known.name() == cli) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    if path.ends_with("count_tokens") || path.ends_with(":countTokens") {
        return Json(json!({"input_tokens": TOKENS_IN, "totalTokens": TOKENS_IN})).into_response();
    }
    if path.ends_with(":generateContent") {
        return Json(wire::gemini(Vec::new(), "{}")).into_response();
    }
    // A request without tools is for a title or a summary.
    if cli != Cli::Codex && request["tools"].as_array().is_none_or(Vec::is_empty) {
        return wire::respond(cli, &Reply::Say("title".into()));
    }
    let mut turn = Turn { cli, step: 0, subagent: None, text: String::new() };
    gather(request, &mut turn);
    // A parent has the prompts of its subagents too, but only in its calls.
    if !has_delegated(request) {
        let name = |(_, rest): (_, &str)| rest.chars().take_while(char::is_ascii_alphabetic).collect();
        turn.subagent = turn.text.split_once(SUBTASK).map(name);
    }
    wire::respond(cli, &script(&turn))
}

fn gather(part: &Value, turn: &mut Turn) {
    turn.step += usize::from(wire::is_call(part));
    match part {
        Value::String(text) => turn.text.extend([text, "\n"]),
        Value::Array(parts) => parts.iter().for_each(|part| gather(part, turn)),
        Value::Object(parts) => parts.values().for_each(|part| gather(part, turn)),
        _ => {}
    }
}

fn has_delegated(part: &Value) -> bool {
    match part {
        _ if wire::is_call(part) => part.to_string().contains(SUBTASK),
        Value::Array(parts) => parts.iter().any(has_delegated),
        Value::Object(parts) => parts.values().any(has_delegated),
        _ => false,
    }
}
