//! What a release has stored opens in every later one. Each folder of `tests/formats` is the state
//! that one format version left behind, dumped by `sqlite3`. They never change.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Room, assert_has, eventually};

const MERGED: &str = "first\none\ntwo\nlast\n";

/// A room on `files`, with the dumps of `files.db` and `room.db` as its state.
fn restored(files: &[(&str, &str)], dumps: [&str; 2]) -> Room {
    stored(files, dumps).mounted()
}

fn stored(files: &[(&str, &str)], dumps: [&str; 2]) -> Room {
    let room = Room::with(files);
    let status: Value = serde_json::from_str(&room.cli(&["status", "--json"])).unwrap();
    room.stop(Signal::TERM);
    let state = std::path::Path::new(status["state"].as_str().unwrap());
    std::fs::remove_dir_all(state).and_then(|()| std::fs::create_dir(state)).unwrap();
    for (name, dump) in ["files.db", "room.db"].into_iter().zip(dumps) {
        rusqlite::Connection::open(state.join(name)).unwrap().execute_batch(dump).unwrap();
    }
    room
}

#[test]
fn format_1_opens_whole() {
    let room = restored(
        &[("moved.txt", MERGED), ("b.bin", "\0two"), ("old.txt", "a\nb\n"), ("new.txt", "")],
        [include_str!("../formats/1/files.sql"), include_str!("../formats/1/room.sql")],
    );
    assert_eq!(room.text("new.txt"), "closed before the crash\n");
    assert_eq!(room.cli(&["blame", "moved.txt"]), "alice  first\n-      one\n-      two\nbob    last\n");
    assert_eq!(room.cli(&["blame", "old.txt"]), "-     a\nuser  b\n");
    assert_eq!(room.logged("merge", &["agent", "path"]), ["bob a.txt"]);
    assert_eq!(room.logged("message", &["message"]), ["hello"]);
    assert_has(&room.cli(&["status", "--json"]), r#""note":"mine""#);
    assert_has(&room.cli(&["task", "list"]), "A stored task");
    assert_eq!(room.cli(&["show", "b.bin", "--at", "0"]), "\0one");
    room.cli(&["restore", "--undo", "--agent", "alice"]);
    assert_eq!(room.text("moved.txt"), "one\ntwo\nlast\n");
}

#[test]
fn format_2_opens_whole() {
    let lines = |word: &str| (1..=300).map(|n| format!("{n} {word}\n")).collect::<String>();
    let room = restored(
        &[("swept.txt", &(lines("b") + "last\n"))],
        [include_str!("../formats/2/files.sql"), include_str!("../formats/2/room.sql")],
    );
    assert!(room.cli(&["blame", "swept.txt"]).ends_with("alice  300 b\nalice  last\n"));
    assert_eq!(room.logged("write", &["agent"]), ["alice", "alice"]);
    assert_has(&room.refusal(&["why", "8"]), "no reasons are stored for event 8");
    room.cli(&["restore", "--undo", "--agent", "alice"]);
    assert_eq!(room.text("swept.txt"), lines("a"));
}

#[test]
fn format_3_opens_whole() {
    let long = (1..=4000).map(|n| format!("{n}\n")).collect::<String>().repeat(5);
    let room = restored(
        &[
            ("a.txt", MERGED),
            ("long.bin", &format!("\0{long}alice\nbob\n")),
            ("long.txt", &format!("{long}alice\n")),
            ("new.txt", ""),
        ],
        [include_str!("../formats/3/files.sql"), include_str!("../formats/3/room.sql")],
    );
    assert_eq!(room.text("new.txt"), "closed before the crash\n");
    assert_eq!(room.cli(&["blame", "a.txt"]), "alice  first\n-      one\n-      two\nbob    last\n");
    assert_eq!(room.logged("merge", &["agent", "path"]), ["bob a.txt"]);
    assert_has(&room.cli(&["why", "12"]), "alice");
    // The blob of the one and the first entry of the other are stored by chunks.
    assert!(room.cli(&["show", "long.bin", "--at", "6"]) == format!("\0{long}alice\n"));
    assert!(room.cli(&["show", "long.txt", "--at", "0"]) == long);
    room.cli(&["restore", "--undo", "--agent", "alice", "a.txt"]);
    assert_eq!(room.text("a.txt"), "one\ntwo\nlast\n");
}

#[test]
fn format_4_opens_whole_as_a_guest_with_an_undelivered_save() {
    let room = stored(
        &[("a.txt", "one\ntwo\nthree\nfour\n")],
        [include_str!("../formats/4/files.sql"), include_str!("../formats/4/room.sql")],
    );
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let record = include_str!("../formats/4/sharing.json").replace("ADDRESS", &closed_port.to_string());
    let born = json!(room.project.metadata().unwrap().created().ok());
    let record = record.replace(r#""folder_born": null"#, &format!(r#""folder_born": {born}"#));
    std::fs::write(room.state().join("sharing.json"), record).unwrap();
    room.start();
    let machines = room.json(&["status"])["machines"].clone();
    let own = machines.as_array().unwrap().iter().find(|machine| machine["is_here"] == true).unwrap();
    assert_eq!(own["name"], "cloud");
    assert_eq!(own["standing"]["undelivered_paths"], json!(["a.txt"]));
    assert_eq!(room.text("a.txt"), "one\ntwo\nthree\nfour\n");
}

#[test]
fn claims_from_before_they_were_folded_open_whole_and_go_on() {
    let room = restored(
        &[("lib/a.ts", "a\n"), ("v2.0/n", "n\n"), ("Makefile", "x\n")],
        [include_str!("../formats/2-claims/files.sql"), include_str!("../formats/2-claims/room.sql")],
    );
    let claims = || room.json(&["status"])["claims"].clone();
    let claim = |holder, path, note: Option<&str>, since| json!({"holder": holder, "path": path, "note": note, "since": format!("2026-12-27T10:46:47.{since}Z")});
    let carols = claim("carol", "api", Some("task t1"), "608272895");
    assert_eq!(
        claims(),
        json!([
            claim("user", "lib/a.ts", Some("second note"), "476128195"),
            claim("user", "v2.0", None, "496231599"),
            claim("user", "Makefile", None, "496233192"),
            claim("user", "docs/*.md", None, "496233974"),
            carols,
        ])
    );

    room.sh("mv lib app; agentroom release 'docs/*.md'; mkdir v3.0; agentroom claim v3.0 --note new");
    let before = claims();
    assert_eq!(before[0], claim("user", "app/a.ts", Some("second note"), "476128195"));
    assert_eq!([&before[3], &before[4]["note"]], [&carols, &json!("new")]);
    room.stop(Signal::KILL);
    room.start();
    assert_eq!(claims(), before);

    // Only the stored claim says that v2.0 is a folder and Makefile is none, and only the event that v3.0 is.
    let [bob] = room.join(["bob"]);
    for (glob, is_refused) in [("v2*/n", true), ("v3*/n", true), ("Make*/n", false)] {
        assert_eq!(bob.tool("room_claim", json!({"path": glob})).is_error, is_refused, "{glob}");
    }

    room.stop(Signal::TERM);
    let room = room.flags(&["--lease", "1s"]).mounted();
    eventually("carol's lease has run out", || {
        room.logged("release", &["agent", "path", "reason"]).contains(&"carol api expired".into())
    });
}
