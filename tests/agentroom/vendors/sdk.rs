//! The official MCP TypeScript SDK as the client. It checks every message against the protocol's schemas.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::json;

use crate::support::clis::{PACKAGE, installed};
use crate::support::{Room, assert_has};

/// See `client.js`.
#[derive(Deserialize)]
struct Report {
    instructions: String,
    tools: BTreeSet<String>,
    answers: Vec<Answer>,
}

#[derive(Deserialize)]
struct Answer {
    text: String,
    is_error: bool,
}

#[test]
fn the_sdk_lists_and_calls_every_tool() {
    let room = Room::with(&[("a.txt", "a\n")]);
    room.cli(&["say", "welcome"]);
    let calls = [
        ("room_read", json!({}), "welcome"),
        ("room_claim", json!({"path": ["a.txt", "src/**"], "note": "mine"}), "Claimed a.txt"),
        ("room_state", json!({}), "You are alice"),
        ("room_broadcast", json!({"message": "hello", "status": "done"}), "Sent"),
        ("room_wait", json!({"timeout_seconds": 0.1}), "Timed out"),
        ("room_changes", json!({}), "Nothing has changed"),
        ("room_release", json!({"path": "a.txt"}), "a.txt"),
    ];
    installed("@modelcontextprotocol/sdk");
    let client = format!("{PACKAGE}/client.js");
    let report = room.cli(&["exec", "--agent=alice", "--", "node", &client, &json!(calls).to_string()]);
    let Report { instructions, tools, answers } = serde_json::from_str(&report).unwrap();

    assert_has(&instructions, "room_claim");
    assert_eq!(tools, calls.iter().map(|(name, ..)| name.to_string()).collect());
    assert_eq!(answers.len(), calls.len());
    for ((name, _, expected), Answer { text, is_error }) in calls.iter().zip(answers) {
        assert!(!is_error, "{name}: {text}");
        assert_has(&text, expected);
    }
}
