//! Reaching one agent: a pause, a message, and the diff for the holder of a claim.

use std::time::Duration;

use serde_json::json;

use crate::support::{Room, assert_has, eventually};

#[test]
fn a_paused_agents_draft_stays_private_and_its_locks_are_named() {
    let room = Room::with(&[("a.txt", "old\n"), ("log", ""), ("gate", "")]);
    let [alice, bob] = room.join(["alice", "bob"]);
    let script = "flock 9; touch ~/ready; until test -e ~/go; do sleep .02; done
        { echo half; touch ~/begun; until test -e ~/end; do sleep .02; done; echo whole; } >> log; touch ~/ended";
    alice.sh(&format!("({script}) 9< gate > /dev/null 2>&1 &"));
    eventually("she holds the lock", || room.home.join("ready").exists());
    assert_has(&room.cli(&["pause", "alice"]), "for which teammates may wait: gate");
    assert_has(&room.cli(&["status"]), "alice: paused");
    bob.sh("touch ~/go; echo new > a.txt; sleep .3; test ! -e ~/begun");
    room.cli(&["resume", "alice"]);
    eventually("she goes on", || room.home.join("begun").exists());
    bob.sh("touch ~/end");
    eventually("her save is there", || room.text("log") == "half\nwhole\n");
    assert_has(&alice.tool("room_read", json!({})).text, "user had paused you");

    alice.look("a.txt");
    // An open file is otherwise saved once it has been quiet.
    alice.sh("(exec 3> a.txt; echo half >&3; agentroom exec --agent brake -- agentroom pause alice; echo whole >&3) \
        > /dev/null 2>&1 &");
    eventually("she is paused", || room.events("pause").len() == 2);
    std::thread::sleep(Duration::from_secs(6));
    assert_eq!(room.text("a.txt"), "new\n");
    room.cli(&["resume", "alice"]);
    eventually("her save is there", || room.text("a.txt") == "half\nwhole\n");
}

#[test]
fn a_running_git_may_finish_and_one_that_does_not_is_named() {
    let room = Room::with_git(&[("a.txt", "a\n")]);
    let [alice] = room.join(["alice"]);
    for (seconds, is_named) in [(1, false), (8, true)] {
        let editor = format!("touch ~/in{seconds}; sleep {seconds}; echo text >");
        alice.sh(&format!("echo more >> a.txt; GIT_EDITOR='{editor}' git commit -qa > /dev/null 2>&1 &"));
        eventually("git runs", || room.home.join(format!("in{seconds}")).exists());
        assert_eq!(room.cli(&["pause", "alice"]).contains("index.lock"), is_named);
        room.cli(&["resume", "alice"]);
    }
    eventually("both are committed", || room.sh("git rev-list --count HEAD") == "3\n");
    assert_has(&room.refusal(&["pause", "nobody"]), "nobody");
    assert_has(&room.refusal(&["pause", "user"]), "is no running agent");
    assert_has(&alice.sh("agentroom pause alice 2>&1 || true"), "cannot pause itself");
}

#[test]
fn a_pause_leaves_an_agent_in_its_terminal() {
    let room = Room::with(&[]);
    let script = "tmux() { command tmux -S ~/tmux \"$@\"; }; trap 'tmux kill-server' EXIT
        await() { for _ in $(seq 200); do eval \"$1\" && return; sleep .05; done; false; }
        tmux new -d bash --norc; tmux send 'agentroom exec --agent alice -- sh -c \"touch ~/up; head -1 > f\"' Enter
        await 'test -e ~/up'; agentroom pause alice; sleep .5; agentroom resume alice
        tmux send typed Enter; await 'grep -qs typed f'; tmux capture-pane -p";
    assert!(!room.sh(script).contains("Stopped"));
}

#[test]
fn a_message_can_be_for_one_agent() {
    let room = Room::with(&[]);
    let [alice, bob, carol] = room.join(["alice", "bob", "carol"]);
    room.cli(&["say", "--to", "alice", "first"]);
    carol.tool("room_broadcast", json!({"message": "second", "to": "bob"}));
    let news = [alice, bob].map(|agent| agent.tool("room_read", json!({})).text);
    assert_eq!(
        news.map(|text| ["first", "second"].map(|word| text.contains(word))),
        [[true, false], [false, true]]
    );
    assert_has(&room.refusal(&["say", "--to", "dave", "x"]), "dave");
}

#[test]
fn the_holder_of_a_claim_gets_the_diff_of_a_teammates_write() {
    let room = Room::with(&[("a.txt", "one\ntwo\n")]);
    let [alice, bob] = room.join(["alice", "bob"]);
    alice.tool("room_claim", json!({"path": "a.txt"}));
    bob.sh("sed -i s/two/second/ a.txt");
    assert_has(
        &alice.tool("room_read", json!({})).text,
        "which you have claimed.\n@@ -2,1 +2,1 @@\n-two\n+second",
    );
}
