//! Subagents, rewinds and programs that are known by name, without a real CLI.

use serde_json::{Value, json};

use crate::support::sample::{ALICE, BASE, BOB, BOTH, F};
use crate::support::{Agent, BINARY, Puppet, Room, THINK, assert_has, eventually};

/// One conversation of an agent that speaks as Claude Code does.
struct Talk<'a>(&'a Agent, Value);

impl Talk<'_> {
    fn hook(&self, event: &str, tool: &str, input: &Value, response: Value) -> String {
        let payload = json!({
            "cwd": self.0.sh("pwd").trim(), "hook_event_name": event, "session_id": "1", "agent_id": self.1,
            "tool_use_id": format!("{tool} {}", self.1), "tool_name": tool, "tool_input": input, "tool_response": response,
        });
        self.0.call(json!(["sh", "agentroom hook claude 2>&1", payload.to_string()]))
    }

    fn shell(&self, command: &str) -> String {
        let input = json!({"command": command});
        self.hook("PreToolUse", "Bash", &input, Value::Null);
        self.hook("PostToolUse", "Bash", &input, json!({"stdout": self.0.sh(command)}))
    }

    fn edit(&self, event: &str, new: &str) {
        self.hook(event, "Edit", &json!({"file_path": F, "new_string": new}), json!({}));
    }
}

fn saving(text: &str) -> String {
    format!("cat > {F} <<'EOF'\n{text}EOF")
}

#[test]
fn rival_versions_of_two_subagents_are_an_overlap_that_can_be_resolved() {
    let room = Room::with(&[(F, BASE)]);
    let [alice] = room.join(["alice"]);
    let talks = ["one", "two"].map(|id| Talk(&alice, id.into()));
    talks.iter().for_each(|talk| drop(talk.shell(&format!("cat {F}"))));
    talks[0].shell(&saving(&BASE.replace("3000", "4000")));
    assert_has(&talks[1].shell(&saving(&BASE.replace("3000", "5000"))), "set aside");
    assert_has(&room.cli(&["status"]), "--keep earlier");
    let seq = room.events("overlap")[0]["seq"].to_string();
    room.cli(&["resolve", &seq, "--keep", "later"]);
    assert_eq!(room.text(F), BASE.replace("3000", "5000"));
}

#[test]
fn two_subagents_edit_at_once_in_one_process() {
    let room = Room::with(&[(F, BASE)]);
    let [alice] = room.join(["alice"]);
    let [one, two] = ["one", "two"].map(|id| Talk(&alice, id.into()));
    one.edit("PreToolUse", "import { db } from './db'");
    two.edit("PreToolUse", "app.get('/health', ok)");
    alice.read(F);
    alice.write(F, ALICE);
    alice.write(F, BOB);
    assert_eq!(room.text(F), BOTH);
}

#[test]
fn a_rewind_takes_back_only_the_models_own_edits() {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    let talk = Talk(&alice, Value::Null);
    talk.edit("PreToolUse", "import { db }");
    alice.edit(F, "import express", "import { db } from './db'\nimport express");
    talk.edit("PostToolUse", "import { db }");
    bob.edit(F, "app.listen", "app.get('/health', ok)\napp.listen");
    talk.shell(&format!("cat {F}"));
    alice.write(F, BASE);
    assert_eq!(room.text(F), BOB);
}

#[test]
fn a_file_that_the_user_mentions_is_not_seen_and_its_lines_are_not_doubled() {
    let room = Room::with(&[(F, BASE), ("other.ts", BASE)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    let talk = Talk(&alice, Value::Null);
    talk.shell("true");
    for file in [F, "other.ts"] {
        bob.write(file, BOB);
        alice.read(file);
    }
    std::thread::sleep(THINK);
    talk.shell(&saving(ALICE));
    talk.shell(&saving(BOTH).replace(F, "other.ts"));
    assert_eq!([room.text(F), room.text("other.ts")], [BOTH, BOTH]);
}

#[test]
fn a_payload_without_ids_is_named_and_still_counts() {
    let room = Room::with(&[(F, BASE)]);
    let [alice] = room.join(["alice"]);
    room.cli(&["say", "hello"]);
    let payload =
        json!({"cwd": ".", "hook_event_name": "PostToolUse", "tool_name": "Glob", "tool_input": {}});
    let said = alice.call(json!(["sh", "agentroom hook claude 2>&1", payload.to_string()]));
    assert_has(&said, "has no session_id");
    assert_has(&said, "hello");
}

#[test]
fn programs_are_agents_by_a_table_that_the_user_can_extend() {
    let room = Room::unmounted(&[(F, "")]);
    let table = room.home.join(".config/agentroom/programs.toml");
    std::fs::create_dir_all(table.parent().unwrap()).unwrap();
    std::fs::write(&table, "acme = 3\n").unwrap();
    assert_has(&room.refusal(&["mount", room.project.to_str().unwrap()]), "programs.toml: line 1");
    std::fs::write(&table, "\u{feff}acme = {}\r\n\r\ngoose = { kind = \"other\" }\r\n").unwrap();
    room.start();
    let known = "aider amp cline copilot cursor-agent droid kimi pi qwen acme";
    room.sh(&format!(
        "for name in {known} goose code; do cp /bin/dash ~/$name; ~/$name -c 'echo x >> {F}'; done"
    ));
    let agents = known.split(' ').map(|name| format!("{name}-1")).chain(["user".into(), "user".into()]);
    assert_eq!(room.logged("write", &["agent"]), Vec::from_iter(agents));
}

#[test]
fn each_session_below_claudes_background_daemon_is_an_agent() {
    let room = Room::with(&[(F, "")]);
    let session = format!("~/claude -c 'echo x >> {F}; sleep 1'");
    room.sh(&format!("cp /bin/dash ~/claude; cd ~; echo \"cd $OLDPWD; {session} & {session}; wait\" > daemon; ./claude daemon"));
    let mut writers = room.logged("write", &["agent"]);
    writers.sort();
    assert_eq!(writers, ["claude-1", "claude-2"]);
}

#[test]
fn the_reread_of_an_ides_watcher_is_no_look_under_exec() {
    let room = Room::with(&[(F, BASE)]);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agentroom/support/ide.mjs");
    let ide =
        Puppet::start(room.command(BINARY).args(["exec", "--agent=ide", "--", "node", script, F])).unwrap();
    ide.call(json!(["replace", "import express", "import { db } from './db'\nimport express"])).unwrap();
    room.sh_as("bob", &saving(BOB));
    eventually("the IDE has read the change", || ide.call(json!(["lastRead"])).unwrap() == BOB);
    std::thread::sleep(THINK);
    ide.call(json!(["save"])).unwrap();
    assert_eq!(room.text(F), BOTH);
}

#[test]
fn setup_knows_ides_and_any_mcp_client() {
    let room = Room::unmounted(&[]);
    for (client, file, list) in [
        ("cursor", "mcp.json", "mcpServers"),
        ("vscode", "mcp.json", "servers"),
        ("mcp", "list", "mcpServers"),
    ] {
        let snippet = &room.json(&["setup", client])["snippets"][0];
        assert_has(snippet["file"].as_str().unwrap(), file);
        let settings: Value = snippet["text"].as_str().unwrap().parse().unwrap();
        assert_eq!(settings[list]["room"]["args"][0], "mcp");
    }
}
