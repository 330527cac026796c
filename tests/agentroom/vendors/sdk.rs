//! The official MCP TypeScript SDK as the client. It checks every message against the protocol's schemas.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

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
    let room = Room::with(&[("a.txt", "a\n"), ("port", "port 1\n")]);
    let [bob, carol] = room.join(["bob", "carol"]);
    bob.write("port", "port 2\n");
    carol.write("port", "port 3\n");
    let overlap = &room.events("overlap")[0]["seq"];
    room.cli(&["say", "welcome"]);
    room.sh("agentroom task post Theirs --id theirs; agentroom task claim theirs; echo b > a.txt
        agentroom task update theirs in_progress; agentroom task update theirs review");
    let task: Value = room.cli(&["task", "show", "theirs", "--json"]).parse().unwrap();
    let review = json!({"id": "theirs", "verdict": "APPROVED", "revision": task["rounds"][0]["revision"]});
    let contract = json!({"name": "api", "action": "propose", "body": "GET /", "reason": "first"});
    let calls = [
        ("room_read", json!({}), "welcome"),
        ("room_claim", json!({"path": ["a.txt", "src/**"], "note": "mine"}), "Claimed a.txt"),
        ("room_state", json!({}), "You are alice"),
        ("room_broadcast", json!({"message": "hello", "status": "done"}), "Sent"),
        ("room_wait", json!({"timeout_seconds": 0.1}), "Timed out"),
        ("room_changes", json!({}), "Nothing has changed"),
        ("room_release", json!({"path": "a.txt"}), "a.txt"),
        ("room_resolve", json!({"seq": overlap, "keep": "carol"}), "carol's version is in force"),
        ("task_post", json!({"title": "Mine", "id": "mine"}), "mine"),
        ("task_list", json!({}), "Theirs"),
        ("task_claim", json!({"id": "mine"}), "alice"),
        ("task_update", json!({"id": "mine", "status": "in_progress"}), "in_progress"),
        ("task_review", review, "done"),
        ("task_contract", contract, "api@1"),
        ("task_board", json!({"action": "insights"}), "room"),
        ("room_recall", json!({}), "Theirs"),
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
