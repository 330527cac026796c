//! Replies in the providers' formats: Anthropic's Messages, OpenAI's Responses, and Gemini's.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::calls::{self, CODEX_TOOLS, Call};
use super::{Cli, Reply, TOKENS_IN, TOKENS_OUT};

/// Whether this part of a request is an earlier call of a tool.
pub fn is_call(part: &Value) -> bool {
    let is_spawn = part["type"] == "function_call" && part["name"] == "spawn_agent";
    is_spawn
        || part["type"] == "tool_use"
        || part["type"] == "custom_tool_call"
        || part["functionCall"].is_object()
}

pub fn respond(cli: Cli, reply: &Reply) -> Response {
    let text = match reply {
        Reply::Quota(seconds) => return quota(cli, *seconds),
        Reply::Unauthorized => {
            let error = json!({"code": 401, "type": "authentication_error", "message": "invalid key"});
            return (StatusCode::UNAUTHORIZED, Json(json!({"type": "error", "error": error})))
                .into_response();
        }
        Reply::Say(text) => text,
        _ => "",
    };
    let calls = calls::of(cli, reply);
    let events = match cli {
        Cli::Claude | Cli::Opencode | Cli::Copilot | Cli::Qwen => anthropic(calls, text),
        Cli::Codex => openai(calls, text),
        Cli::Gemini => vec![gemini(calls, text)],
    };
    let frame = |event: &Value| match event["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    ([("content-type", "text/event-stream")], events.iter().map(frame).collect::<String>()).into_response()
}

fn id() -> String {
    format!("id_{}", fastrand::u64(..))
}

fn anthropic(calls: Vec<Call>, text: &str) -> Vec<Value> {
    let stop = if calls.is_empty() { "end_turn" } else { "tool_use" };
    let block = |(name, arguments): Call| {
        let start = json!({"type": "tool_use", "id": id(), "name": name, "input": {}});
        (start, json!({"type": "input_json_delta", "partial_json": arguments.to_string()}))
    };
    let mut blocks: Vec<_> = calls.into_iter().map(block).collect();
    if blocks.is_empty() {
        blocks.push((json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text})));
    }
    let message = json!({
        "id": id(), "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": [],
        "usage": {"input_tokens": TOKENS_IN, "output_tokens": 1},
    });
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, (start, delta)) in blocks.into_iter().enumerate() {
        events.extend([
            json!({"type": "content_block_start", "index": index, "content_block": start}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ]);
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": TOKENS_OUT}}));
    events.push(json!({"type": "message_stop"}));
    events
}

fn openai(calls: Vec<Call>, text: &str) -> Vec<Value> {
    let item = |(name, input): Call| {
        if CODEX_TOOLS.contains(&name.as_str()) {
            json!({"type": "function_call", "call_id": id(), "namespace": "collaboration", "name": name, "arguments": input.to_string()})
        } else {
            json!({"type": "custom_tool_call", "call_id": id(), "name": name, "input": input})
        }
    };
    let mut items: Vec<Value> = calls.into_iter().map(item).collect();
    if items.is_empty() {
        items.push(json!({"type": "message", "id": id(), "role": "assistant", "content": [{"type": "output_text", "text": text}]}));
    }
    let id = id();
    let usage = json!({"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT});
    let done = items.into_iter().enumerate().map(
        |(index, item)| json!({"type": "response.output_item.done", "output_index": index, "item": item}),
    );
    let created = json!({"type": "response.created", "response": {"id": id}});
    let completed = json!({"type": "response.completed", "response": {"id": id, "usage": usage}});
    [created].into_iter().chain(done).chain([completed]).collect()
}

pub fn gemini(calls: Vec<Call>, text: &str) -> Value {
    let mut parts = Vec::from_iter(
        calls.into_iter().map(|(name, args)| json!({"functionCall": {"name": name, "args": args}})),
    );
    if parts.is_empty() {
        parts.push(json!({"text": text}));
    }
    json!({
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT, "totalTokenCount": TOKENS_IN + TOKENS_OUT,
        },
    })
}

fn quota(cli: Cli, seconds: u64) -> Response {
    let resets = Timestamp::now().as_second().cast_unsigned() + seconds;
    let status = StatusCode::TOO_MANY_REQUESTS;
    match cli {
        Cli::Claude | Cli::Opencode | Cli::Copilot | Cli::Qwen => {
            let headers = [
                ("anthropic-ratelimit-unified-status", "rejected".into()),
                ("anthropic-ratelimit-unified-representative-claim", "five_hour".into()),
                ("anthropic-ratelimit-unified-reset", resets.to_string()),
                ("retry-after", seconds.to_string()),
            ];
            let error = json!({"type": "rate_limit_error", "message": "limit reached"});
            (status, headers, Json(json!({"type": "error", "error": error}))).into_response()
        }
        Cli::Codex => {
            let error = json!({"type": "usage_limit_reached", "message": "limit", "plan_type": "plus", "resets_at": resets});
            (status, Json(json!({"error": error}))).into_response()
        }
        Cli::Gemini => {
            let details = json!([{
                "@type": "type.googleapis.com/google.rpc.QuotaFailure",
                "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
            }]);
            let error =
                json!({"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "quota", "details": details});
            (status, Json(json!({"error": error}))).into_response()
        }
    }
}
