//! A user without privileges has everything, within what the disk allows. Other users have nothing.

use std::fs;
use std::os::unix::process::CommandExt;

use rustix::process::Signal;

use crate::support::sample::*;
use crate::support::{Room, assert_has, fail, require_root, succeed};

const STRANGER: u32 = 1;

fn as_agent(room: &Room, agent: &str, script: &str, argument: &str) {
    room.cli(&["exec", "--agent", agent, "--", "sh", "-ec", script, argument]);
}

#[test]
fn a_normal_user_mounts_merges_recovers_and_unmounts() {
    let room = Room::unmounted(&[(F, BASE)]).over_itself().of_a_normal_user().committed().mounted();
    assert_ne!(room.sh("id -u"), "0\n");
    room.cli(&["selftest"]);
    as_agent(&room, "alice", "cat server.ts", "");
    as_agent(&room, "bob", "printf %s \"$0\" > server.ts", BOB);
    room.stop(Signal::KILL);
    room.start();
    as_agent(&room, "alice", "agentroom claim server.ts; printf %s \"$0\" > server.ts", ALICE);
    assert_eq!(room.sh("git commit -qam both; git show HEAD:server.ts"), BOTH);
    assert_eq!(room.logged("merge", &["agent"]), ["alice"]);
    assert_has(&room.cli(&["unmount"]), "Unmounted");
    assert_eq!(fs::read_to_string(room.project.join(F)).unwrap(), BOTH);
}

#[test]
fn what_the_disk_forbids_fails_and_leaves_no_trace() {
    let files =
        ["fixed/a", "closed/a", "unlisted/a", "read-only", "unreadable", "b"].map(|name| (name, BASE));
    let room = Room::unmounted(&files).of_a_normal_user().mounted();
    room.sh("cat */a read-only unreadable b; chmod 555 fixed; chmod 0 closed unreadable; chmod 311 unlisted; chmod 444 read-only");
    for script in [
        "echo x > fixed/new",
        "rm fixed/a",
        "mv fixed/a moved",
        "mv b fixed/b",
        "mv b fixed/a",
        "sed -i s/app/x/ fixed/a || exit 1",
        "cat closed/a",
        "echo x > closed/a",
        "ls closed",
        "ls unlisted",
        "echo x > read-only",
        "echo x >> read-only",
        "cat unreadable",
    ] {
        assert_has(&fail(room.command("bash").args(["-c", script])), "Permission denied");
    }
    assert_eq!(
        ["write", "delete", "rename"].map(|kind| room.logged(kind, &["agent", "path"]).join(",")),
        [""; 3]
    );
    room.sh("chmod -R u+rwX .");
    files.iter().for_each(|(name, text)| assert_eq!(room.sh(&format!("cat {name}")), *text));
    assert_eq!(room.logged("write", &["agent", "path"]), [""; 0]);
}

#[test]
fn what_the_disk_allows_is_saved() {
    let room = Room::unmounted(&[("fixed/a", BASE), ("unlisted/a", BASE), ("blind", BASE)])
        .of_a_normal_user()
        .mounted();
    room.sh("chmod 555 fixed; chmod 311 unlisted; chmod 200 blind");
    as_agent(&room, "alice", "cat fixed/a", "");
    as_agent(&room, "bob", "printf %s \"$0\" > fixed/a", BOB);
    as_agent(&room, "alice", "printf %s \"$0\" > fixed/a", ALICE);
    assert_eq!(room.sh("cat fixed/a"), BOTH);
    let script = "echo 1 > unlisted/a; echo 2 > blind; echo 3 >> blind; (umask 222; echo 4 > born-read-only)
        exec 3> sealed; echo 5 >&3; chmod 0 sealed; exec 3>&-
        mkdir late; exec 3> late/a; echo 6 >&3; chmod 555 late; exec 3>&-
        stat -c %a blind born-read-only sealed; chmod -R u+rwX .; cat unlisted/a blind born-read-only sealed late/a";
    assert_eq!(room.sh(script), "200\n444\n0\n1\n2\n3\n4\n5\n6\n");
}

#[test]
fn a_state_folder_that_cannot_be_written_fails_the_save() {
    let room = Room::unmounted(&[(F, BASE)]).of_a_normal_user().mounted();
    room.sh("chmod 500 ~/.local/state/agentroom/*/drafts");
    for script in ["echo x > server.ts", "echo x > new"] {
        assert_has(&fail(room.command("bash").args(["-c", script])), "Permission denied");
    }
    assert_eq!(room.sh("ls; cat server.ts"), format!("{F}\n{BASE}"));
    room.stop(Signal::TERM);
    room.sh("chmod 400 ~/.local/state/agentroom/*/files.db");
    assert_has(&room.refusal(&["mount", "../project", "."]), "a folder that you may write to");
}

#[test]
fn another_user_reaches_neither_the_mount_nor_the_state_nor_the_socket() {
    require_root();
    let room = Room::unmounted(&[(F, BASE)]).of_a_normal_user();
    // Nothing but what agentroom sets itself is in the way.
    room.sh("chmod 755 .. ~; mkdir -pm 755 ~/.local/state/agentroom");
    room.start();
    room.sh("echo secret > a; agentroom say secret");
    let state = room.state();
    let stranger = |program: &str| {
        let mut command = room.command(program);
        command.uid(STRANGER).gid(STRANGER).current_dir(&room.root);
        command
    };
    let ask = "const socket = require('net').connect(process.argv[1], () => socket.write('\"state\"\\n'))
        socket.on('data', () => console.log('answered')).on('error', ({code}) => code === 'EACCES' && console.log(code))";
    let socket = room.socket();
    assert_eq!(succeed(room.command("node").args(["-e", ask]).arg(&socket)), "answered\n");

    for path in [room.mount.join(F), state.clone(), state.join("files.db"), state.join("room.db-wal")] {
        assert_has(&fail(stranger("cat").arg(path)), "Permission denied");
    }
    assert_has(&fail(stranger("agentroom").args(["status", "mount"])), "Permission denied");
    assert_eq!(succeed(stranger("node").args(["-e", ask]).arg(&socket)), "EACCES\n");

    // Each file is closed by itself, and the daemon checks who asks.
    room.sh("chmod 755 ~/.local/state/agentroom/*/");
    assert_eq!(
        succeed(stranger("find").arg(&state).args(["-maxdepth", "1", "-mindepth", "1", "-readable"])),
        ""
    );
    room.sh("chmod 666 ~/.local/state/agentroom/*/control.sock");
    assert_eq!(succeed(stranger("node").args(["-e", ask]).arg(&socket)), "");
}
