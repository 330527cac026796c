//! One room: its claims, news, names and history.

use serde_json::json;

use super::{LINES, agree, home_and_guest, invited, machine};
use crate::support::{Browser, assert_has, eventually, fail};

#[test]
fn claims_the_channel_and_the_board_are_one() {
    let (home, guest) = home_and_guest(&[("f", LINES)]);
    let ([ann], [bob]) = (home.join(["ann"]), guest.join(["bob"]));
    assert!(!bob.tool("room_claim", json!({"path": "f"})).is_error);
    assert!(ann.tool("room_claim", json!({"path": "f"})).is_error);
    bob.sh("echo more >> f; agentroom release f; agentroom task post Shared; agentroom say hello");
    assert_eq!(home.events("violation").len(), 0);
    assert_has(&ann.tool("room_read", json!({})).text, "hello");
    assert_has(&home.cli(&["task", "list"]), "Shared");
    assert_eq!(guest.cli(&["log", "--json"]), home.cli(&["log", "--json"]));
}

#[test]
fn an_overlap_is_told_at_the_next_call_and_settled_from_the_guest() {
    let (home, guest) = home_and_guest(&[("a.py", "x = 1\n")]);
    let ([ann], [bob]) = (home.join(["ann"]), guest.join(["bob"]));
    bob.look("a.py");
    ann.edit("a.py", "1", "2");
    assert_has(&bob.tool("room_changes", json!({})).text, "+x = 2");
    bob.write("a.py", "x = 3\n");
    assert_has(&bob.tool("room_read", json!({})).text, "not in force");
    let seq = home.logged("overlap", &["seq"]).remove(0);
    guest.cli(&["resolve", &seq, "--keep", "bob"]);
    assert_eq!([home.text("a.py"), guest.text("a.py")], ["x = 3\n"; 2]);
}

#[test]
fn diff_restore_try_and_the_guard_work_on_a_guest() {
    let (home, guest) = home_and_guest(&[("f", LINES)]);
    home.sh_as("ann", "sed -i s/one/ann/ f");
    guest.sh_as("bob", "sed -i s/six/bob/ f");
    agree(&home, &guest);
    assert_has(&guest.cli(&["diff", "--agent", "ann"]), "+ann");
    assert_eq!(guest.sh_as("bob", "agentroom try -- cat f"), LINES.replace("six", "bob"));
    let refusal = fail(guest.command("agentroom").args([
        "exec",
        "--guard",
        "--agent",
        "bob",
        "--",
        "sh",
        "-c",
        "git stash || exit 1",
    ]));
    assert_has(&refusal, "ann");
    guest.cli(&["restore", "--undo", "--agent", "ann"]);
    agree(&home, &guest);
    assert_eq!(home.text("f"), LINES.replace("six", "bob"));
}

#[test]
fn names_are_unique_across_machines() {
    let (home, guest) = home_and_guest(&[("f", LINES)]);
    let twin = invited(&home, "cloud").mounted();
    guest.sh("echo a >> f");
    twin.sh("echo b >> f");
    home.sh("echo c >> f");
    agree(&home, &guest);
    agree(&home, &twin);
    let mut writers = home.logged("write", &["agent"]);
    writers.sort();
    assert_eq!(writers, ["user", "user.cloud", "user.cloud-2"]);

    let _running = (home.join(["ann", "sh-1"]), guest.join(["bob"]));
    for (room, name) in [(&guest, "ann"), (&home, "bob"), (&twin, "bob")] {
        assert_has(&room.refusal(&["exec", "--agent", name, "--", "true"]), "runs on another machine");
    }
    assert_eq!(machine(&twin, "cloud")["agents"], json!(["bob"]));
    guest.cli(&["exec", "--", "sh", "-c", "agentroom say numbered"]);
    assert_eq!(home.logged("message", &["agent"]), ["sh-2"]);
}

#[test]
fn status_doctor_and_the_page_show_each_machine() {
    let (home, guest) = home_and_guest(&[("f", LINES)]);
    guest.sh_as("bob", "echo reviewed >> f");
    assert_has(&guest.cli(&["status"]), "cloud: guest, this machine;");
    eventually("the home knows the lag", || home.cli(&["status"]).contains("ms from the home"));
    assert_has(&home.sh("agentroom doctor || true"), "cloud: guest");
    let (_view, url) = crate::view::serve(&guest);
    let browser = Browser::start();
    browser.open(&url);
    browser.see(".machine:has-text('cloud'):has-text('this machine')");
    browser.click("a.button:has-text('Review')");
    browser.see(".patch:has-text('reviewed')");
}
