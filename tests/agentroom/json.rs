//! What `--json` prints has one style in all commands.

use serde_json::{Value, json};

use crate::support::Room;
use crate::support::sample::{BASE, F};

const PLAN: &str = "goal = 'g'
    engine = [{cli = 'claude'}, {cli = 'codex', name = 'second'}]
    contract = [{name = 'api', body = 'b', reason = 'r'}]
    task = [{id = 'a', title = 'A', worktree = true}]";

fn keys(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, value)| keys(value).into_iter().chain([key.as_str()])).collect()
        }
        Value::Array(items) => items.iter().flat_map(keys).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn each_line_is_an_object_with_keys_in_snake_case() {
    let room = Room::with_git(&[(F, BASE), ("plan.toml", PLAN)]);
    room.sh("echo more >> server.ts");
    for command in [
        "claim src",
        "say hello",
        "status",
        "release",
        "log",
        "blame server.ts",
        "why 1",
        "gc",
        "setup claude",
        "restore server.ts --at 0 --dry-run",
        "commit --agent user -m more",
        "fleet plan.toml --check",
        "task post Work",
        "task claim",
        "task update t1 in_progress",
        "task show t1",
        "task list",
        "contract api propose --body b --reason r",
        "rooms show",
        "rooms close --status failed",
        "rooms",
    ] {
        let printed = room.sh(&format!("agentroom {command} --json"));
        assert!(!printed.is_empty(), "{command}");
        for value in printed.lines().map(|line| line.parse::<Value>().unwrap()) {
            let is_snake_case = |key: &&str| key.chars().all(|c| c.is_ascii_lowercase() || c == '_');
            assert!(value.is_object() && keys(&value).iter().all(is_snake_case), "{command}: {value}");
        }
    }
}

#[test]
fn a_checked_plan_has_the_names_of_its_file() {
    let plan = Room::with(&[("plan.toml", PLAN)]).json(&["fleet", "plan.toml", "--check"]);
    assert_eq!(plan["engines"][1]["cli"], "codex");
    assert_eq!(plan["contracts"], json!([{"name": "api", "body": "b", "paths": [], "reason": "r"}]));
    assert_eq!([&plan["tasks"][0]["title"], &plan["tasks"][0]["worktree"]], [&json!("A"), &json!(true)]);
}
