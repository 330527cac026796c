//! Replies in the providers' formats: Anthropic's Messages, OpenAI's Responses, and Gemini's.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Cli, Reply, TOKENS_IN, TOKENS_OUT, calls};

/// Whether this part of a request is an earlier call of a tool.
pub fn is_call(part: &Value) -> bool {
    part["type"] == "tool_use" || part["type"] == "custom_tool_call" || part["functionCall"].is_object()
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
    let (id, call) = (format!("id_{}", fastrand::u64(..)), calls::call(cli, reply));
    let events = match cli {
        Cli::Claude | Cli::Opencode => anthropic(&id, call, text),
        Cli::Codex => openai(&id, call, text),
        Cli::Gemini => vec![gemini(call, text)],
    };
    let frame = |event: &Value| match event["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    ([("content-type", "text/event-stream")], events.iter().map(frame).collect::<String>()).into_response()
}

fn anthropic(id: &str, call: Option<(String, Value)>, text: &str) -> Vec<Value> {
    let (block, delta, stop) = match call {
        Some((name, arguments)) => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": arguments.to_string()}),
            "tool_use",
        ),
        None => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
    };
    let message = json!({
        "id": id, "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": [],
        "usage": {"input_tokens": TOKENS_IN, "output_tokens": 1},
    });
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": TOKENS_OUT}}),
        json!({"type": "message_stop"}),
    ]
}

fn openai(id: &str, call: Option<(String, Value)>, text: &str) -> Vec<Value> {
    let item = match call {
        // Codex's model calls its tools from JavaScript.
        Some((name, arguments)) => {
            let input = format!("text(await tools.{name}({arguments}));");
            json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": input})
        }
        None => {
            json!({"type": "message", "id": id, "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
    };
    let usage = json!({"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT});
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}

pub fn gemini(call: Option<(String, Value)>, text: &str) -> Value {
    let part = call
        .map_or(json!({"text": text}), |(name, args)| json!({"functionCall": {"name": name, "args": args}}));
    json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT, "totalTokenCount": TOKENS_IN + TOKENS_OUT,
        },
    })
}

fn quota(cli: Cli, seconds: u64) -> Response {
    let resets = Timestamp::now().as_second().cast_unsigned() + seconds;
    let status = StatusCode::TOO_MANY_REQUESTS;
    match cli {
        Cli::Claude | Cli::Opencode => {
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
