//! `status --watch`.

use serde_json::json;

use super::{Running, SETTINGS, overlap};
use crate::support::{BINARY, Room, assert_has};

#[test]
fn it_shows_each_change_and_ends_with_the_room() {
    let room = Room::with(&[SETTINGS]);
    let mut watch = Running::start(room.command(BINARY).args(["status", "--watch"]));
    watch.line_with("Needs you: none");
    let agents = room.join(["alice", "bob"]);
    agents[0].tool("room_claim", json!({"path": "settings.sh"}));
    assert_has(&watch.line_with("holds settings.sh"), "alice");
    overlap(&agents);
    watch.line_with("! settings.sh: The save by bob overlaps with alice");
    watch.line_with("agentroom resolve");
    agents[1].tool("room_broadcast", json!({"message": "wipe\x1b[2J\nforged"}));
    assert_has(&watch.line_with("wipe"), r#""wipe\u{1b}[2J\nforged""#);

    drop(agents);
    room.cli(&["unmount"]);
    assert_eq!(watch.process.wait().unwrap().code(), Some(1));
}
