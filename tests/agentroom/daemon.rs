//! The daemon's log, and its end when it can no longer be asked.

use std::fs;
use std::io::Write;

use crate::support::{Room, assert_has, eventually, succeed};

fn is_mounted(room: &Room) -> bool {
    !matches!(mountd::label(&room.mount), Ok(None))
}

fn from_outside(room: &Room, script: &str) -> String {
    succeed(room.command("timeout").args(["100", "sh", "-ec", script]).current_dir(&room.root))
}

/// What a detached mount said to its starter, and what it logged during a claim and a save.
fn traced(setting: &str) -> (String, String) {
    let room = Room::unmounted(&[]);
    let said =
        from_outside(&room, &format!("RUST_LOG='{setting}' agentroom mount --detach project mount 2>&1"));
    room.sh("echo text > f; agentroom claim f --note 'a private note'");
    from_outside(&room, "agentroom unmount mount");
    (said, fs::read_to_string(room.state().join("daemon.log")).unwrap())
}

#[test]
fn rust_log_traces_a_detached_daemon() {
    let (_, log) = traced("agentroom=debug");
    assert_has(&log, r#"answered request="claim""#);
    assert_has(&log, r#"kind="write" agent=user"#);
    assert!(!log.contains("a private note"), "{log}");
}

#[test]
fn a_bad_rust_log_is_reported_and_does_not_stop_the_mount() {
    let (said, log) = traced("mountd=loud");
    assert_has(&said, r#"RUST_LOG="mountd=loud" is ignored"#);
    assert_eq!(log, "");
}

#[test]
fn a_mount_whose_state_was_deleted_ends_and_saves_what_is_open() {
    let room = Room::with(&[("old", "one\n")]);
    let open = |name| fs::File::options().append(true).create(true).open(room.mount.join(name)).unwrap();
    let mut files = [open("old"), open("new")];
    for file in &mut files {
        file.write_all(b"still open\n").unwrap();
    }
    fs::remove_dir_all(room.state().parent().unwrap()).unwrap();
    assert_has(&room.refusal(&["status"]), "was deleted, run `agentroom unmount`");

    assert_has(&from_outside(&room, "agentroom unmount mount"), "Its history is gone");
    assert!(!is_mounted(&room));
    assert_eq!(fs::read_to_string(room.project.join("old")).unwrap(), "one\nstill open\n");
    assert_eq!(fs::read_to_string(room.project.join("new")).unwrap(), "still open\n");
    room.stop(rustix::process::Signal::KILL);
    room.start();
    assert_eq!(room.sh("echo again >> new; agentroom blame new"), "-     still open\nuser  again\n");
}

#[test]
fn no_process_is_signalled_for_a_daemon_in_another_namespace() {
    crate::support::require_root();
    let room = Room::with(&[]);
    let pid = room.json(&["status"])["pid"].as_u64().unwrap() as u32;
    fs::remove_dir_all(room.state()).unwrap();
    assert_has(&from_outside(&room, "unshare --pid --fork agentroom unmount mount"), "Unmounted");
    assert!(!is_mounted(&room));
    eventually("the daemon has ended", || mountd::platform::running_since(pid).is_none());
}
