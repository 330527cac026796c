//! What hooks tell the daemon decides the base of a save. The agent speaks as Claude Code does.

use serde_json::{Value, json};

use crate::support::sample::{ALICE, BASE, BOB, BOTH, F};
use crate::support::{Agent, Room, THINK, assert_has};

fn hook(room: &Room, agent: &Agent, event: &str, tool: &str, response: Value) -> String {
    let payload = json!({
        "cwd": room.mount, "session_id": "1", "hook_event_name": event, "tool_name": tool,
        "tool_input": {"file_path": F}, "tool_response": response,
    });
    agent.call(json!(["sh", "agentroom hook claude 2>&1", payload.to_string()]))
}

fn read_tool(room: &Room, agent: &Agent, show: impl Fn(&str) -> String) {
    hook(room, agent, "PreToolUse", "Read", Value::Null);
    let shown = show(&agent.read(F));
    hook(room, agent, "PostToolUse", "Read", json!({"type": "text", "file": {"content": shown}}));
}

fn shell_tool(room: &Room, agent: &Agent, script: &str) {
    hook(room, agent, "PreToolUse", "Bash", Value::Null);
    let stdout = agent.sh(script);
    hook(room, agent, "PostToolUse", "Bash", json!({"stdout": stdout}));
}

/// What is left when bob, after `reads`, saves the file without either of alice's two lines.
fn after_a_plain_save(reads: impl Fn(&Room, &Agent)) -> String {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    alice.write(F, BOTH);
    reads(&room, &bob);
    hook(&room, &bob, "PreToolUse", "Write", Value::Null);
    bob.read(F);
    bob.write(F, BASE);
    room.text(F)
}

#[test]
fn only_the_lines_that_the_model_was_shown_are_seen() {
    let top = |text: &str| text.lines().take(2).collect::<Vec<_>>().join("\n");
    assert_eq!(after_a_plain_save(|room, bob| read_tool(room, bob, str::to_owned)), BASE);
    assert_eq!(after_a_plain_save(|room, bob| read_tool(room, bob, top)), BOB);
    for (script, left) in [
        ("cat -n *.ts", BASE),
        ("sed -n 4,6p *.ts", ALICE),
        ("head -2 *.ts", BOB),
        ("cat *.ts | wc -l", BOTH),
        ("grep -c . *.ts", BOTH),
        ("grep -Hn db *.ts", BOB),
    ] {
        assert_eq!(after_a_plain_save(|room, bob| shell_tool(room, bob, script)), left, "{script}");
    }
}

#[test]
fn a_read_that_no_hook_reports_is_no_look() {
    let reads = |room: &Room, bob: &Agent| {
        shell_tool(room, bob, "true");
        bob.read(F);
        std::thread::sleep(THINK);
    };
    assert_eq!(after_a_plain_save(reads), BOTH);
}

#[test]
fn an_edit_tool_removes_what_it_finds_and_a_refused_one_leaves_no_trace() {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    alice.write(F, BOTH);
    hook(&room, &bob, "PreToolUse", "Edit", Value::Null);
    bob.edit(F, "app.get('/health', ok)\n", "");
    assert_eq!(room.text(F), ALICE);
    hook(&room, &bob, "PreToolUse", "Edit", Value::Null);
    bob.read(F);
    shell_tool(&room, &bob, &format!("cat > {F} <<'E'\n{BASE}E"));
    assert_eq!(room.text(F), ALICE);
}

#[test]
fn a_merged_save_looks_like_a_good_one_and_is_explained() {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    alice.write(F, ALICE);
    bob.write_as("claude", F, BOB);
    let size = |agent: &Agent| agent.call(json!(["size", F])).parse::<usize>().unwrap();
    assert_eq!([size(&alice), size(&bob), size(&bob)], [BOTH.len(), BOB.len(), BOTH.len()]);
    assert_eq!(bob.read(F), BOTH);
    assert_has(&hook(&room, &bob, "PostToolUse", "Write", json!({})), r"\n+import { db } from './db'");
}

#[test]
fn a_sandboxs_placeholders_are_no_violations() {
    let room = Room::with(&[]);
    let [alice] = room.join(["alice"]);
    alice.sh("mkdir .agents .claude; touch .codex .bashrc .claude/settings.json; agentroom status; rm -r .agents .codex .claude");
    alice.sh("echo {} > .mcp.json");
    assert_eq!(room.logged("violation", &["path"]), [".mcp.json"]);
}
