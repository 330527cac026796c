//! Whom `check` blames, and who hears of it.

use std::process::Stdio;

use serde_json::{Value, json};

use super::FILES;
use crate::support::{Room, assert_has, eventually};

fn verdict(room: &Room, options: &str, script: &str) -> (Value, Value) {
    let said = room.sh(&format!("agentroom check --json {options} -- sh -ec '{script}' || test $? = 1"));
    let found: Value = said.parse().unwrap();
    (found["finding"].clone(), found["culprits"].clone())
}

#[test]
fn the_fewest_agents_are_named_and_told() {
    let room = Room::with_git(&FILES);
    let [alice, bob, carol] = room.join(["alice", "bob", "carol"]);
    let tests = || verdict(&room, "", "python3 test.py");
    alice.sh("sed -i s/tax/vat/ shop.py");
    carol.sh("echo notes > notes.md");
    assert_eq!(tests(), (json!("passes"), json!([])));
    bob.sh("echo 'assert shop.tax(10) == 1' >> test.py");
    assert_eq!(tests(), (json!("culprits"), json!(["alice", "bob"])));
    let news = [&alice, &bob, &carol]
        .map(|agent| agent.tool("room_read", json!({})).text.contains("AttributeError"));
    assert_eq!(news, [true, true, false]);
    assert_has(
        &room.cli(&["status"]),
        "with the edits of alice, bob, carol. Those of alice, bob fail only together.",
    );

    // Her line cannot be tried without his.
    alice.sh("sed -i s/shop.tax/shop.vat/ test.py");
    assert_eq!(tests(), (json!("passes"), json!([])));
    carol.sh("sed -i 's/== 1/== 2/' test.py");
    assert_eq!(tests().1.as_array().unwrap().last().unwrap(), "carol");
}

#[test]
fn nobody_is_blamed_for_head_for_a_single_failure_or_for_a_teammates_build() {
    let room = Room::with_git(&FILES);
    room.sh_as("bob", "echo x > bobs.txt; mkdir node_modules");
    assert_eq!(verdict(&room, "", "false"), (json!("head"), json!([])));
    assert_eq!(verdict(&room, "", "test -e ~/ran || ! touch ~/ran"), (json!("flaky"), json!([])));
    assert_eq!(
        verdict(&room, "--timeout 1s", "test ! -e bobs.txt || sleep 60"),
        (json!("culprits"), json!(["bob"]))
    );
    assert_has(&room.refusal(&["check", "--", "no-such-program"]), "cannot run no-such-program");

    let script = "test -e ~/built && exit; touch ~/begun; until test -e ~/built; do sleep .05; done; false";
    std::thread::scope(|scope| {
        let check = scope.spawn(|| verdict(&room, "", script));
        eventually("the check has begun", || room.home.join("begun").exists());
        room.sh_as("bob", "touch node_modules/half ~/built");
        assert_eq!(check.join().unwrap(), (json!("passes"), json!([])));
    });
}

#[test]
fn a_watch_checks_again_after_saves_and_tells_a_culprit_once() {
    let room = Room::with_git(&FILES);
    let [bob] = room.join(["bob"]);
    let mut watch = room.command("timeout");
    watch.args(["100", "agentroom", "check", "--watch", "--quiet=1s", "--", "python3", "test.py"]);
    let mut watch = watch.stdout(Stdio::null()).spawn().unwrap();
    let mut news = Vec::new();
    for (count, edit) in ["true", "sed -i s/3/4/ shop.py", "echo x > more"].into_iter().enumerate() {
        bob.sh(edit);
        eventually("it has checked", || room.events("check").len() > count);
        news.push(bob.tool("room_read", json!({})).text.contains("AssertionError"));
    }
    rustix::process::kill_process(rustix::process::Pid::from_child(&watch), rustix::process::Signal::TERM)
        .unwrap();
    watch.wait().unwrap();
    assert_eq!(room.logged("check", &["passed"]), ["true", "false", "false"]);
    assert_eq!(news, [false, true, false]);
}

#[test]
fn a_watch_checks_in_a_room_that_never_comes_to_rest() {
    let room = Room::with_git(&FILES);
    room.sh("agentroom check --watch --quiet=1s -- true > /dev/null & watch=$!
        until [ $(agentroom log --kind check | wc -l) -ge 2 ]; do date +%N > clock; sleep 0.2; done
        kill $watch");
    assert_eq!(room.logged("check", &["passed"])[..2], ["true", "true"]);
}

#[test]
fn a_slow_check_shows_progress_on_a_terminal_and_nowhere_else() {
    let room = Room::with_git(&[("a.txt", "a\n")]);
    assert_has(&room.sh("script -qec 'agentroom check -- sleep 2' /dev/null"), "Checking... 1 s");
    assert!(!room.sh("agentroom check -- sleep 2 2>&1").contains("Checking..."));
}

#[test]
fn a_check_passes_although_the_edits_cannot_be_taken_apart() {
    let room = Room::with_git(&[("a.txt", "one\n")]);
    room.sh_as("alice", "echo two > a.txt");
    room.sh("id=$(echo three | git hash-object -w --stdin); git update-index --cacheinfo 100644,$id,a.txt; git commit -qm other");
    assert_has(&room.refusal(&["try", "--agent", "alice", "--", "true"]), "HEAD differs");
    assert_eq!(
        room.sh("agentroom check --json -- grep two a.txt | grep -o '\"passed\":true'"),
        "\"passed\":true\n"
    );
}
