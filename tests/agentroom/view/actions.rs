//! The buttons of "Needs you" and of an agent's card.

use serde_json::json;

use super::{SETTINGS, button, overlap, visit};
use crate::support::{Room, assert_has};

#[test]
fn each_version_of_an_overlap_can_be_kept_and_that_can_be_taken_back() {
    for (label, ports) in [
        ("Keep alice's", "PORT=3000\n"),
        ("Keep bob's", "PORT=8080\n"),
        ("Keep both", "PORT=3000\nPORT=8080\n"),
    ] {
        let room = Room::with(&[SETTINGS]);
        let agents = room.join(["alice", "bob"]);
        overlap(&agents);
        let in_dispute = room.text("settings.sh");
        let (_view, browser) = visit(&room, "overview");
        browser.click(&button(label));
        assert_has(&browser.see(".result[data-is=done]"), "To take it back: agentroom restore --undo");
        browser.see(".calm");
        assert_eq!(room.text("settings.sh"), format!("NAME=shop\n{ports}"));

        browser.click(&button("Take it back"));
        browser.see(".result[data-is=done]:has-text('Take back:')");
        assert_eq!(room.text("settings.sh"), in_dispute);
    }
}

#[test]
fn lost_work_is_brought_back_or_dismissed_and_a_task_is_freed() {
    let room = Room::with(&[("a", "one\n"), ("b", "one\n")]);
    let [alice, bob, carol] = room.join(["alice", "bob", "carol"]);
    let (_view, browser) = visit(&room, "overview");
    for (file, label) in [("a", "Bring it back"), ("b", "Dismiss")] {
        alice.sh(&format!("echo by alice >> {file}"));
        bob.sh(&format!("rm {file}"));
        browser.click(&button(label));
        browser.see(".calm");
    }
    assert_eq!(room.sh("cat *"), "one\nby alice\n");

    carol.sh("agentroom task post Orphan --id orphan; agentroom task claim orphan");
    drop(carol);
    browser.click(&button("Free the task"));
    browser.see(".result[data-is=done]:has-text('Free the task')");
    assert_eq!(room.task("orphan")["status"], "open");
}

#[test]
fn a_card_lists_files_and_pauses_resumes_and_messages_its_agent() {
    let room = Room::with(&[]);
    let [alice, bob] = room.join(["alice", "bob"]);
    alice.write("notes.md", "one\n");
    let (_view, browser) = visit(&room, "overview");
    let of_alice = |label| format!("[aria-label=alice] {}", button(label));
    browser.see("[aria-label=alice] a:text-is('notes.md')");
    browser.click(&of_alice("Pause"));
    browser.click(&of_alice("Resume"));
    browser.see(&of_alice("Pause"));
    assert_eq!([room.events("pause").len(), room.events("resume").len()], [1, 1]);

    browser.click(&of_alice("Message"));
    browser.call(json!(["type", "Only for you\n"]));
    browser.see(".message:has-text('Only for you')");
    assert_has(&alice.tool("room_read", json!({})).text, "Only for you");
    assert!(!bob.tool("room_read", json!({})).text.contains("Only for you"));
}

#[test]
fn an_action_that_was_chosen_on_an_older_state_is_refused() {
    let room = Room::with(&[SETTINGS]);
    let agents = room.join(["alice", "bob"]);
    overlap(&agents);
    let (_view, browser) = visit(&room, "overview");
    browser.see(".need .code");
    browser.call(json!(["stopNews"]));
    agents[0].sh("echo DEBUG=1 >> settings.sh");
    let saved = room.text("settings.sh");
    browser.click(&button("Keep bob's"));
    assert_has(
        &browser.see(".result[data-is=failed]"),
        "a write by alice, has come between, so nothing was done",
    );
    assert_eq!(room.text("settings.sh"), saved);
}

#[test]
fn an_action_that_is_sent_twice_happens_once() {
    let room = Room::with(&[SETTINGS]);
    let agents = room.join(["alice", "bob"]);
    overlap(&agents);
    let (_view, browser) = visit(&room, "overview");
    browser.call(json!(["loseNextReply"]));
    browser.click(&button("Keep both"));
    browser.click(&button("Ask again"));
    browser.see(".result[data-is=done]");
    assert_eq!(room.events("resolve").len(), 1);

    browser.call(json!(["loseNextReply"]));
    browser.fill("textarea", "Only once");
    browser.click(&button("Post"));
    browser.click(&button("Send again"));
    browser.miss(".unsent");
    assert_eq!(room.logged("message", &["message"]), ["Only once"]);
}
