//! What a release has stored opens in every later one. Each folder of `tests/formats` is the state
//! that one format version left behind after a crash, dumped by `sqlite3`. They never change.

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Room, assert_has};

const MERGED: &str = "first\none\ntwo\nlast\n";

#[test]
fn format_1_opens_whole() {
    let room =
        Room::with(&[("moved.txt", MERGED), ("b.bin", "\0two"), ("old.txt", "a\nb\n"), ("new.txt", "")]);
    let status: Value = serde_json::from_str(&room.cli(&["status", "--json"])).unwrap();
    room.stop(Signal::TERM);
    let state = std::path::Path::new(status["state"].as_str().unwrap());
    std::fs::remove_dir_all(state).and_then(|()| std::fs::create_dir(state)).unwrap();
    for (name, dump) in [
        ("files.db", include_str!("../formats/1/files.sql")),
        ("room.db", include_str!("../formats/1/room.sql")),
    ] {
        rusqlite::Connection::open(state.join(name)).unwrap().execute_batch(dump).unwrap();
    }
    room.start();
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
