//! Each mistake gets one message that names its cause, and costs nothing.

use std::fs;
use std::io::{Write, read_to_string};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use rustix::process::Signal;
use serde_json::json;

use crate::support::sample::*;
use crate::support::{BINARY, Room, assert_has, fail};

#[test]
fn folders_that_cannot_be_mounted() {
    let room = Room::with(&[(F, BASE)]);
    room.sh("cd ..; mkdir -p other/sub empty full; touch full/x");
    for (args, cause) in [
        (&["mount", "missing"][..], "missing does not exist"),
        (&["mount", "full/x"], "is not a folder"),
        (&["mount", "other", "missing"], "Create it: mkdir"),
        (&["mount", "other", "other/sub", "--detach"], "is inside the project"),
        (&["mount", "other", "full"], "is not empty"),
        (&["mount", "other", "empty", "--state", "other/sub/state"], "state folder"),
        (&["mount", "other", "empty", "--state", "full/x"], "Pass --state"),
        (&["mount", "project", "empty", "--state", "elsewhere"], "mounted already"),
        (&["mount", "mount"], "mounted already"),
        (&["mount", "other", "mount"], "mounted already"),
        (&["log"], "is not in a room"),
        (&["exec", "--", "true"], "is not in a room"),
        (&["unmount"], "is not in a room"),
    ] {
        let message = fail(room.command("timeout").args(["20", BINARY]).args(args).current_dir(&room.root));
        assert_has(&message, cause);
        assert_eq!(message.lines().count(), 1, "{message}");
    }
    assert_eq!(room.text(F), BASE);
}

#[test]
fn without_fuse_it_says_what_to_install() {
    let room = Room::unmounted(&[]);
    for command in ["selftest", "mount ../project ../mount"] {
        let script = format!(
            "mount -t tmpfs none /dev && mount --bind /proc/version \"$(command -v fusermount3)\"; touch /dev/null; timeout 20 agentroom {command}"
        );
        assert_has(&fail(room.command("unshare").args(["-rm", "sh", "-c", &script])), "apt install fuse3");
    }
}

#[test]
fn a_damaged_or_newer_store_is_refused_and_left_alone() {
    let newer = |mut bytes: Vec<u8>| {
        // The user version in SQLite's header.
        bytes[63] = 99;
        bytes
    };
    let holed = |mut bytes: Vec<u8>| {
        bytes[4096..12288].fill(0xAA);
        bytes
    };
    type Damage = fn(Vec<u8>) -> Vec<u8>;
    let damages: [(Damage, &str); 3] =
        [(|_| b"junk ".repeat(999), "damaged"), (holed, "damaged"), (newer, "newer release")];
    for (database, (damage, cause)) in
        ["files.db", "room.db"].into_iter().flat_map(|name| damages.map(|damage| (name, damage)))
    {
        let room = Room::with(&[]);
        room.sh("echo work > a.txt");
        room.stop(Signal::TERM);
        let path = room.state().join(database);
        let damaged = damage(fs::read(&path).unwrap());
        fs::write(&path, &damaged).unwrap();
        assert_has(&room.refusal(&["mount", "../project", "."]), cause);
        assert!(fs::read(&path).unwrap() == damaged);
        assert_eq!(fs::read_to_string(room.project.join("a.txt")).unwrap(), "work\n");
    }
}

#[test]
fn bad_names_paths_and_numbers() {
    let room = Room::with(&[(F, BASE)]);
    room.sh("ln -s .. up");
    for name in ["", "a b", "../a", "a\u{1b}b", &"a".repeat(65)] {
        assert_has(&room.refusal(&["exec", "--agent", name, "--", "true"]), "an agent's name is");
    }
    assert_has(&room.refusal(&["exec", "--agent", "User", "--", "true"]), "reserved");
    for path in ["..", "/etc/passwd", "a/../../b", "up/x"] {
        assert_has(&room.refusal(&["claim", F, path]), "outside the room");
    }
    assert_has(&room.refusal(&["show", F, "--at", "99"]), "there is no event 99");
    assert_has(&room.refusal(&["show", "nothing", "--at", "1"]), "there was no file nothing");
    assert_has(&room.refusal(&["say", " "]), "empty");
    assert_eq!(room.events("claim").len() + room.events("join").len(), 0);
}

#[test]
fn malformed_and_oversized_mcp_input() {
    let room = Room::with(&[]);
    let [alice] = room.join(["alice"]);
    alice.tool("room_claim", json!({"path": "kept"}));
    for (tool, arguments, cause) in [
        ("room_claim", json!({}), "missing field `path`"),
        ("room_claim", json!({"path": 7}), "a string or a list of strings"),
        ("room_claim", json!({"path": []}), "no path"),
        ("room_claim", json!({"path": "a\0b"}), "is no path"),
        ("room_claim", json!({"path": "a".repeat(100_000)}), "bytes long"),
        ("room_claim", json!({"path": vec!["a"; 1000]}), "at once"),
        ("room_claim", json!({"path": "a", "note": "n".repeat(9999)}), "the limit is 500"),
        ("room_release", json!({"file": "other"}), "unknown field `file`"),
        ("room_broadcast", json!({"message": "m".repeat(2_000_000)}), "the limit is 4000"),
        ("room_broadcast", json!({"message": "m".repeat(20_000_000)}), "bytes long"),
        ("room_broadcast", json!({"message": "m", "status": "asleep"}), "working"),
        ("room_read", json!({"cursor": 999}), "past the last event"),
        ("room_dance", json!({}), "not found"),
    ] {
        let reply = alice.tool(tool, arguments);
        assert!(reply.is_error && reply.text.len() < 500, "{tool}: {:.500}", reply.text);
        assert_has(&reply.text, cause);
    }
    for line in ["{not json", &"[".repeat(100_000)] {
        assert_has(&alice.call(json!(["send", line, true])), "-32700");
    }
    assert_has(&alice.tool("room_state", json!({})).text, "claims: kept");
}

#[test]
fn junk_and_silence_on_the_control_socket() {
    let room = Room::with(&[]);
    room.cli(&["claim", "kept"]);
    let socket = room.socket();
    let connect = || UnixStream::connect(&socket).unwrap();
    let _silent = connect();
    let huge = u64::MAX;
    for (request, answer) in [
        (b"".to_vec(), "cannot read the request"),
        (b"\xff\0\n".to_vec(), "cannot read the request"),
        (b"[".repeat(100_000), "cannot read the request"),
        (br#"{"claim":{"targets":["#.to_vec(), "cannot read the request"),
        (json!({"join": {"name": "../a", "numbered": false}}).to_string().into(), "an agent's name is"),
        (json!({"show": {"path": "a", "at": huge}}).to_string().into(), "there is no event"),
        (json!({"read": {"cursor": huge}}).to_string().into(), "past the last event"),
        (json!({"log": {"after": huge, "settle": true}}).to_string().into(), r#""events":[]"#),
        (json!({"gc": {"keep": {"secs": huge, "nanos": 0}}}).to_string().into(), r#""versions":0"#),
    ] {
        let mut stream = connect();
        stream.write_all(&request).unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        assert_has(&read_to_string(stream).unwrap(), answer);
    }
    assert_has(&room.cli(&["status"]), "claims: kept");
}

#[test]
fn near_misses_on_the_command_line() {
    let room = Room::with(&[(F, BASE)]);
    for (arguments, cause) in [
        (&["undo"][..], "'restore'"),
        (&["mount", "--history-limit", "2G"], "a number of MiB"),
        (&["mount", "--room", "shop"], "`agentroom mount shop`"),
        (&["view", "--export", F], "is no export"),
    ] {
        assert_has(&room.refusal(arguments), cause);
    }
    assert_eq!(room.text(F), BASE);
    room.sh("agentroom view --export ../room.html; agentroom view --export ../room.html");
    room.sh("mkdir -p ../trial/one/task; touch ../trial/one/task/task.json");
    assert_has(&room.refusal(&["view", "../trial"]), "trial/one`");
}
