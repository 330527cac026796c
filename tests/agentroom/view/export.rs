//! Pages that replay a room.

use std::path::Path;

use serde_json::Value;

use super::{SETTINGS, overlap};
use crate::support::{BINARY, Browser, Room, assert_has, succeed};

/// Exports the room at `place`, and returns the page's address.
fn export(room: &Room, place: &Path, options: &[&str]) -> String {
    let file = room.root.join(format!("{}.html", fastrand::u32(..)));
    succeed(
        room.command(BINARY)
            .current_dir(&room.root)
            .arg("view")
            .arg(place)
            .arg("--export")
            .arg(&file)
            .args(options),
    );
    format!("file://{}", file.display())
}

#[test]
fn an_export_opens_on_the_latest_state_and_replays_without_the_room() {
    let room = Room::with(&[SETTINGS]);
    room.cli(&["say", "first"]);
    let agents = room.join(["alice", "bob"]);
    overlap(&agents);
    room.sh("mkdir etc; mv settings.sh etc; agentroom say moved; echo new > settings.sh; agentroom say last");
    drop(agents);
    let of_the_mount = export(&room, &room.mount, &[]);
    room.cli(&["unmount"]);
    let of_the_project = export(&room, &room.project, &[]);

    let browser = Browser::start();
    for url in [of_the_mount, of_the_project] {
        browser.open(&url);
        browser.see("aside .message:has-text('last')");
        browser.see(".need .code:has-text('PORT=8080')");
        assert_eq!(browser.count("form"), 0);
        browser.click(".need a:text-is('etc/settings.sh')");
        browser.see(".file:has-text('Version 3 of 3'):has-text('PORT=3000')");
        browser.click(".tree > ul > li > a");
        browser.see(".file .by:text-is('new')");

        browser.press("[aria-label=Replay]", "Home");
        browser.see("text=No messages yet");
        browser.press("[aria-label=Replay]", "ArrowRight");
        assert_eq!(browser.see(".message .words"), "first");
        browser.click("button:text-is('Replay')");
        browser.see("aside .message:has-text('last')");
    }
}

#[test]
fn a_closed_room_is_replayed_without_those_after_it() {
    let room = Room::with(&[]);
    let opened: Value = room.cli(&["rooms", "open", "The first goal", "--json"]).parse().unwrap();
    room.sh("agentroom task post One; echo early > a; agentroom rooms close --status cancelled
        agentroom task post Two; echo late > a");
    let browser = Browser::start();
    let url = export(&room, &room.mount, &["--id", opened["room"].as_str().unwrap()]);
    browser.open(&url);
    browser.click("nav a:has-text('board')");
    assert_has(&browser.see(".goal:has-text('cancelled')"), "The first goal");
    browser.click("nav a:has-text('files')");
    assert_eq!(browser.see(".code .text"), "early");
    assert!(!std::fs::read_to_string(&url["file://".len()..]).unwrap().contains("\"Two\""));
    assert_has(&room.refusal(&["view", "--id=other"]), "this project has no room other. It has ");
}

#[test]
fn what_cannot_be_shown_or_written_is_named() {
    let room = Room::with(&[]);
    assert_has(
        &room.refusal(&["view", room.root.join("home").to_str().unwrap(), "--state=/tmp"]),
        "is no mount",
    );
    assert_has(&room.refusal(&["view", "../missing"]), "missing");
    assert_has(&room.refusal(&["view", "--export=missing/room.html"]), "cannot write missing/room.html");
}

#[test]
fn what_is_over_steps_back_and_what_is_stuck_is_marked() {
    let json = "{\n  \"a\": 1,\n  \"m\": 2,\n  \"z\": 3\n}\n";
    let room = Room::with(&[("a.json", json)]);
    room.sh("agentroom exec --agent looker -- true; agentroom task post Orphan
        agentroom exec --agent carol -- agentroom task claim t1");
    let [alice, bob] = room.join(["alice", "bob"]);
    bob.look("a.json");
    alice.edit("a.json", "{\n", "{\n  \"port\": 1,\n");
    bob.write("a.json", &json.replace("  \"z\"", "  \"port\": 2,\n  \"z\""));
    room.cli(&["restore", "--undo", &room.logged("broken_merge", &["seq"])[0]]);

    let browser = Browser::start();
    browser.open(&export(&room, &room.mount, &[]));
    browser.see("header .badge:text-is('replay')");
    browser.see("text=Left without saving: looker, carol");
    browser.see(".member.c1[aria-label=alice]");
    assert_eq!([browser.count(".member"), browser.count("[aria-label='Last merge']")], [3, 0]);
    browser.click("nav a:has-text('timeline')");
    browser.see(".lane:has-text('(others)')");
    assert_eq!(browser.count(".track"), 4);
    browser.click("nav a:has-text('board')");
    browser.see(".column .card:has-text('Orphan') .badge:text-is('stuck')");
}
