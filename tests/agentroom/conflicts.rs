//! Versions that cannot both hold: what is in force, who is told, and how it is settled.

use serde_json::json;

use crate::support::{Agent, BINARY, Room, assert_has};

const FILE: &str = "shop.py";
const BASE: &str = "def price(n):\n    return n * 3\n\n\ndef name():\n    return 'shop'\n";

/// Both change one number, and bob saves later. Returns the conflict's event.
fn overlap() -> (Room, [Agent; 2], String) {
    let room = Room::with_git(&[(FILE, BASE)]);
    let agents = room.join(["alice", "bob"]);
    for agent in &agents {
        agent.look(FILE);
    }
    agents[0].write(FILE, &BASE.replace('3', "4"));
    agents[1].write(FILE, &BASE.replace('3', "5"));
    let seq = room.logged("overlap", &["seq"]).concat();
    (room, agents, seq)
}

fn open_items(room: &Room) -> usize {
    room.json(&["status"])["needs"].as_array().unwrap().len()
}

#[test]
fn the_later_version_is_set_aside_once_and_never_committed() {
    let (room, [_, bob], seq) = overlap();
    let told = bob.tool("room_release", json!({})).text;
    for part in ["your save is not in force", "n * 4", "n * 5", &format!("agentroom resolve {seq}")] {
        assert_has(&told, part);
    }
    bob.write(FILE, &BASE.replace('3', "5").replace("'shop'", "'store'"));
    assert_eq!(room.text(FILE).matches("n * 5").count(), 1);
    assert_eq!(room.sh("python3 -Bc 'import shop; print(shop.price(1), shop.name())'"), "4 store\n");
    room.cli(&["commit", "--agent", "bob", "-m", "name"]);
    assert_eq!(room.sh("git show HEAD:shop.py"), BASE.replace("'shop'", "'store'"));
    assert_eq!(open_items(&room), 1);
}

#[test]
fn resolve_puts_either_version_in_force_after_a_formatter_and_a_rename() {
    for (keep, factor) in [("alice", "4"), ("bob", "5")] {
        let (room, _agents, seq) = overlap();
        room.sh("sed -i \"s/^    /  /; /#/!s/'/\\\"/g; 1i import os\" shop.py; mv shop.py store.py");
        room.cli(&["resolve", &seq, "--keep", keep]);
        let wanted =
            format!("import os\n{}", BASE.replace("    ", "  ").replace('\'', "\"").replace('3', factor));
        assert_eq!((room.text("store.py"), open_items(&room)), (wanted, 0));
        assert_has(&room.cli(&["blame", "store.py"]), keep);
        assert_has(&room.refusal(&["resolve", &seq, "--keep", keep]), &seq);
    }
}

#[test]
fn an_agent_settles_it_with_the_tool_or_by_removing_the_comment() {
    let (room, [alice, bob], seq) = overlap();
    let event: u64 = seq.parse().unwrap();
    assert!(bob.tool("room_resolve", json!({"seq": event, "keep": "carol"})).is_error);
    assert_has(
        &bob.tool("room_resolve", json!({"seq": event, "keep": "bob"})).text,
        "bob's version is in force",
    );
    assert_eq!((room.text(FILE), open_items(&room)), (BASE.replace('3', "5"), 0));
    assert_has(&alice.tool("room_read", json!({})).text, "bob settled conflict");

    let (room, [alice, _], _) = overlap();
    alice.sh("sed -i '/^ *#/d' shop.py");
    assert_eq!((room.text(FILE), open_items(&room)), (BASE.replace('3', "4"), 0));
}

#[test]
fn both_versions_are_put_in_force_so_that_the_file_parses() {
    let base = "{\n  \"name\": \"app\"\n}\n";
    let room = Room::with(&[("a.json", base), ("b.py", "x = (\n    1)\n")]);
    let [alice, bob] = room.join(["alice", "bob"]);
    alice.sh("cat a.json b.py");
    bob.sh("sed -i s/app/his/ a.json; sed -i s/1/2/ b.py");
    alice.write("a.json", &base.replace("app", "hers"));
    // JSON has no comments.
    assert_eq!(room.text("a.json"), base.replace("app", "his"));
    let seq = room.logged("overlap", &["seq"]).concat();
    assert_has(&room.cli(&["resolve", &seq, "--show"]), "hers");
    assert_has(&room.cli(&["resolve", &seq, "--both"]), "twice");
    room.sh("python3 -m json.tool a.json");
    alice.write("b.py", "x = (\n    3)\n");
    let seq = room.logged("overlap", &["seq"]).pop().unwrap();
    room.cli(&["resolve", &seq, "--both"]);
    room.sh("python3 -B b.py");
}

#[test]
fn a_version_that_was_rejected_in_prose_is_in_nobodys_commit() {
    for line in ["$", "limit: $", "the line $ of all"] {
        let text = |word: &str, end: &str| format!("one\n{}\n\nthree\n\nend{end}\n", line.replace('$', word));
        for (winner, word) in [("alice", "deux"), ("bob", "zwei")] {
            let room = Room::with_git(&[("l.txt", &text("two", ""))]);
            let [alice, bob] = room.join(["alice", "bob"]);
            bob.look("l.txt");
            alice.write("l.txt", &text("deux", ""));
            bob.write("l.txt", &text("zwei", " by bob"));
            room.cli(&["resolve", &room.logged("overlap", &["seq"]).concat(), "--keep", winner]);
            let own = |agent| if agent == winner { word } else { "two" };
            for (agent, end) in [("alice", ""), ("bob", " by bob")] {
                assert_eq!(room.cli(&["try", "--agent", agent, "--", "cat", "l.txt"]), text(own(agent), end));
            }
            room.cli(&["restore", "--undo", "--agent", "alice"]);
            assert_eq!(room.text("l.txt"), text(own("bob"), " by bob"));
        }
    }
}

#[test]
fn try_and_commit_say_that_an_agents_version_is_set_aside() {
    let (room, _agents, seq) = overlap();
    let told = format!("bob's version in shop.py is set aside, so it is left out. `agentroom resolve {seq}`");
    assert_has(&room.sh(&format!("{BINARY} try --agent bob -- true 2>&1")), &told);
    assert_has(&room.refusal(&["commit", "--agent", "bob", "-m", "price"]), &told);
    assert_eq!(room.sh(&format!("{BINARY} try --agent alice -- true 2>&1")), "");
}
