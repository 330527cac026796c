//! After `kill -9`, the next mount recovers by itself.

use std::fs::{self, File};
use std::io::Write;
use std::thread::{scope, sleep};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::support::sample::*;
use crate::support::{BINARY, Room, assert_has, fail};

fn crash_and_remount(room: &Room) {
    room.stop(Signal::KILL);
    room.start();
}

#[test]
fn history_looks_and_claims_survive() {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob, carol] = room.join(["alice", "bob", "carol"]);
    room.cli(&["claim", "docs"]);
    alice.tool("room_claim", json!({"path": F}));
    bob.write(F, BOB);
    carol.look(F);
    bob.write("new.ts", "just closed\n");
    room.stop(Signal::KILL);
    assert_has(
        &fail(room.command(BINARY).args(["status", "mount"]).current_dir(&room.root)),
        "lost its daemon",
    );
    drop((alice, bob, carol));
    room.start();

    let [alice, carol] = room.join(["alice", "carol"]);
    alice.write(F, ALICE);
    assert_eq!(room.text(F), BOTH);
    carol.write(F, BASE);
    assert_eq!(room.text(F), ALICE);
    // A file that was created and never written is left empty, and nobody knows by whom.
    let by_nobody = |write: &&String| write.starts_with("outside") && !write.contains(".tmp.");
    assert_eq!(room.logged("write", &["agent", "path"]).iter().find(by_nobody), None);
}

#[test]
fn a_signal_unmounts_and_saves_what_is_open() {
    let room = Room::with(&[(F, BASE)]);
    let mut open = File::options().append(true).open(room.mount.join(F)).unwrap();
    open.write_all(b"more\n").unwrap();
    room.stop(Signal::INT);
    assert_eq!(fs::read_dir(&room.mount).unwrap().count(), 0);
    assert_eq!(fs::read_to_string(room.project.join(F)).unwrap(), format!("{BASE}more\n"));
}
