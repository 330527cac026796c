//! Writes with `O_SYNC` and `O_DSYNC`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::process::Stdio;

use rustix::process::Signal;

use crate::support::sample::*;
use crate::support::{Room, assert_has, require_root};

/// The daemon's calls of `fsync` during `work`, each with the path of its file.
fn syncs_during(room: &Room, work: impl FnOnce()) -> String {
    let log = room.root.join("syncs");
    let mut command = room.command("strace");
    command.args(["-f", "-y", "-e", "trace=fsync,fdatasync", "-p", &room.daemon_pid().to_string(), "-o"]);
    let mut strace = command.arg(&log).current_dir("/").stderr(Stdio::piped()).spawn().unwrap();
    let mut messages = BufReader::new(strace.stderr.take().unwrap()).lines();
    assert_has(&messages.next().unwrap().unwrap(), "attached");
    work();
    // Told to detach, it would stop one thread of the daemon and wait for another that needs the first.
    strace.kill().unwrap();
    strace.wait().unwrap();
    fs::read_to_string(log).unwrap()
}

#[test]
fn a_write_has_been_synced_when_it_returns() {
    require_root();
    for flag in [libc::O_SYNC, libc::O_DSYNC] {
        let room = Room::with(&[("rewritten", BASE), ("appended", BASE), ("plain.log", BASE)]);
        for (name, how, synced) in [
            ("rewritten", libc::O_TRUNC, "/drafts/"),
            ("created", libc::O_CREAT, "/drafts/"),
            ("appended", libc::O_APPEND, "/project/appended>"),
            ("plain.log", libc::O_APPEND, "/project/plain.log>"),
            ("created.log", libc::O_CREAT, "/project/created.log>"),
        ] {
            let mut file =
                File::options().write(true).custom_flags(flag | how).open(room.mount.join(name)).unwrap();
            assert_has(&syncs_during(&room, || file.write_all(b"new\n").unwrap()), synced);
        }
    }
}

#[test]
fn a_rewrite_is_synced_in_the_project_folder_once_it_is_closed() {
    require_root();
    let room = Room::with(&[(F, BASE)]);
    let rewrite = || drop(room.sh(&format!("echo new | dd of={F} oflag=sync status=none; cat {F}")));
    assert_has(&syncs_during(&room, rewrite), "/project/server.ts>");
}

#[test]
fn a_rewrite_in_many_synced_writes_is_still_one_save() {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    bob.write(F, BOB);
    fs::write(room.root.join("new"), ALICE).unwrap();
    alice.sh(&format!("dd if=../new of={F} bs=16 oflag=dsync status=none"));
    assert_eq!(room.text(F), BOTH);
    assert_eq!(room.logged("write", &["agent"]), ["bob", "alice"]);
}

#[test]
fn a_synced_write_survives_a_crash_before_its_close() {
    let room = Room::with(&[(F, BASE)]);
    let flags = libc::O_SYNC | libc::O_TRUNC;
    let mut file = File::options().write(true).custom_flags(flags).open(room.mount.join(F)).unwrap();
    file.write_all(b"one\n").unwrap();
    file.write_all(b"two\n").unwrap();
    room.stop(Signal::KILL);
    room.start();
    assert_eq!(room.text(F), "one\ntwo\n");
}
