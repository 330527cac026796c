//! `agentroom why`, and how a writer hears that changes were kept which it may have meant to remove.

use std::fs;

use serde_json::json;

use crate::support::{Room, assert_has};

const F: &str = "list.txt";
const START: &str = "apples\nbread\ncheese\ndates\neggs\n";

/// The number of the last event of a kind.
fn last(room: &Room, kind: &str) -> String {
    room.logged(kind, &["seq"]).pop().unwrap()
}

#[test]
fn a_stale_save_is_explained_by_any_of_its_events() {
    let room = Room::with(&[(F, "")]);
    room.sh(&format!("printf '{START}' > {F}"));
    let base = last(&room, "write");
    let [alice, bob] = room.join(["alice", "bob"]);
    alice.look(F);
    bob.look(F);
    alice.write(F, "pears \x1b[2J\napples\nbread\ndates\neggs\n");
    bob.write(F, &format!("{START}figs\n"));

    let save = last(&room, "write");
    let expected = format!(
        "Event {save}: bob saved list.txt.
Base: the file as it stood after event {base}, with any later edits by bob.
Evidence: the writer last looked at that version; other reads allow no removal.
Kept, although the save lacked them (1 line):
  alice  pears \\u{{1b}}[2J
Left out, since a teammate had removed or changed them (1 line):
  user  cheese
"
    );
    for kind in ["write", "merge", "violation"] {
        assert_eq!(room.cli(&["why", &last(&room, kind)]), expected, "{kind}");
    }
    let why = room.json(&["why", &save]);
    assert_eq!(why["kept"], json!({"count": 1, "first": [{"agent": "alice", "text": "pears \x1b[2J"}]}));
    assert_eq!([&why["evidence"], &why["was_current"]], [&json!("look"), &json!(false)]);
    assert_eq!(why["base"].to_string(), base);
    assert!(room.events("merge")[0].get("kept_against").is_none());
}

#[test]
fn a_removal_names_the_lines_and_their_author() {
    let room = Room::with(&[(F, START)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    alice.sh(&format!("seq 100 >> {F}"));
    bob.look(F);
    bob.write(F, START);
    let why = room.cli(&["why", &last(&room, "overwrite")]);
    assert_has(&why, "Base: all that the file held at that moment.");
    assert_has(&why, "Teammates' lines that the save removed or changed (100 lines):\n  alice  1\n");
    assert!(why.ends_with(" more\n") && why.lines().count() < 30, "{why}");

    bob.sh(&format!("rm {F}"));
    assert_has(&room.cli(&["why", &last(&room, "delete")]), "bob deleted list.txt.");
}

#[test]
fn what_is_no_save_is_refused_with_the_reason() {
    let room = Room::with(&[(F, START)]);
    room.sh(&format!("echo more >> {F}; agentroom say hello; mv {F} moved"));
    for (seq, cause) in [
        (last(&room, "message"), "is no save: its kind is message"),
        (last(&room, "rename"), "is no save: it is about a rename"),
        (last(&room, "violation"), "is no save: it is about a rename"),
        ("0".into(), "there is no event 0"),
        (u64::MAX.to_string(), "there is no event 18446744073709551615"),
        ("x".into(), "invalid value"),
    ] {
        assert_has(&room.refusal(&["why", &seq]), cause);
    }
}

/// This process is the user's editor. It reads alice's line, and then saves other work without it.
fn with_a_save_in_doubt() -> Room {
    let room = Room::with(&[(F, START)]);
    let [alice] = room.join(["alice"]);
    room.text(F);
    alice.sh(&format!("sed -i '1i pears' {F}"));
    room.text(F);
    fs::write(room.mount.join(F), format!("{START}figs\n")).unwrap();
    assert_eq!(room.logged("merge", &["agent", "kept_against"]), [r#"user ["alice"]"#]);
    room
}

#[test]
fn the_user_is_shown_a_command_that_removes_what_was_kept() {
    let room = with_a_save_in_doubt();
    assert_has(&room.cli(&["log"]), "if those of alice were meant to go, read the file and save it again");
    assert_has(
        &room.cli(&["why", &last(&room, "merge")]),
        "user may have meant to remove the changes of alice",
    );
    room.sh(&format!("mv {F} 'new name'"));
    assert_has(&room.cli(&["status"]), "! new name: Your save lacked changes by alice, which were kept.");

    let need = room.json(&["status"])["needs"][0].take();
    assert_eq!(need["kind"], "kept");
    room.sh(need["command"].as_str().unwrap());
    assert_eq!(room.text("new name"), format!("{START}figs\n"));
    assert!(!room.cli(&["status"]).contains("which were kept"));
}

#[test]
fn saving_again_after_a_read_removes_it_too() {
    let room = with_a_save_in_doubt();
    assert_has(&room.text(F), "pears");
    fs::write(room.mount.join(F), format!("{START}figs\n")).unwrap();
    assert!(!room.cli(&["status"]).contains("which were kept"));
    assert_eq!(room.text(F), format!("{START}figs\n"));
}

#[test]
fn an_agent_hears_of_it_in_its_news_and_the_user_is_not_bothered() {
    let room = Room::with(&[(F, START)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    bob.look(F);
    alice.write(F, &format!("ripe yellow pears\nsweet purple plums\n{START}"));
    // A glance is no proof that the model saw the line which its save lacks.
    bob.read(F);
    bob.write(F, &format!("ripe yellow pears\n{START}"));
    let news = bob.tool("room_read", json!({})).text;
    assert_has(
        &news,
        "lacked changes by alice, and those were kept. If you meant to remove them, read the file",
    );
    assert_eq!(room.json(&["status"])["needs"], json!([]));

    bob.look(F);
    bob.write(F, &format!("ripe yellow pears\n{START}"));
    assert_eq!(room.text(F), format!("ripe yellow pears\n{START}"));
}
