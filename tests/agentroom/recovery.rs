//! After `kill -9`, the next mount recovers by itself.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::ops::Range;
use std::process::Stdio;
use std::sync::mpsc::{Sender, channel};
use std::thread::{scope, sleep};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::support::sample::*;
use crate::support::{Agent, BINARY, Room, assert_has, fail, rounds};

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
    assert_eq!(room.logged("write", &["agent", "path"])[..2], ["bob server.ts", "bob new.ts"]);
    assert_eq!(room.logged("release", &["agent", "reason"]), ["alice left"]);
    assert_has(&alice.tool("room_claim", json!({"path": "docs/a.md"})).text, "user has held docs");
}

#[test]
fn a_closed_draft_is_merged_and_a_half_written_one_is_dropped() {
    let room = Room::with(&[(F, BASE), ("half.ts", BASE), ("replaced.ts", BASE)]);
    let [bob] = room.join(["bob"]);
    room.text(F);
    bob.write(F, BOB);
    fs::remove_file(room.mount.join("replaced.ts")).unwrap();
    // In this process, another test's fork would close them all. Of two, a copy is closed and the original
    // is not, as if the report of the last close were late.
    let script = "import os, sys
files = [os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) for path in sys.argv[2:]]
for file in files: os.write(file, sys.argv[1].encode())
for file in files[:2]: os.close(os.dup(file))
print(flush=True)
sys.stdin.read()";
    let mut writer = room.command("python3");
    writer.args(["-Ic", script, ALICE, F, "new.ts", "half.ts", "replaced.ts"]);
    let mut writer = writer.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writer.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    crash_and_remount(&room);
    writer.wait().unwrap();
    assert_eq!(
        [F, "new.ts", "half.ts", "replaced.ts"].map(|path| room.text(path)),
        [BOTH, ALICE, BASE, BASE]
    );
}

#[test]
fn a_crash_between_a_rename_and_its_merged_result_keeps_the_teammates_work() {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    bob.write(F, BOB);
    room.text(F);
    // This holds the result back, so that the crash comes at the right moment.
    let obstacle = room.project.join(".agentroom-save");
    fs::create_dir(&obstacle).unwrap();
    alice.write_as("rename", F, ALICE);
    room.stop(Signal::KILL);
    assert_eq!(fs::read_to_string(room.project.join(F)).unwrap(), ALICE);
    fs::remove_dir(obstacle).unwrap();
    room.start();
    assert_eq!(room.text(F), BOTH);
}

#[test]
fn a_running_agent_and_its_sidecar_outlive_a_remount() {
    let room = Room::with(&[(F, BASE)]);
    let [alice] = room.join(["alice"]);
    alice.tool("room_claim", json!({"path": F}));
    crash_and_remount(&room);
    alice.write(room.mount.join(F).to_str().unwrap(), ALICE);
    assert_has(&alice.tool("room_state", json!({})).text, "claims: server.ts");
    assert_eq!(
        (room.logged("write", &["agent"]), room.events("violation").len()),
        (vec!["alice".to_owned()], 0)
    );
}

/// Adds lines to the shared file, and a new file for each, until the mount fails.
fn write_until_the_crash(room: &Room, agent: &Agent, n: usize, round: u32, closed: Sender<String>) {
    let (style, path) = (["truncate", "rename", "append", "claude"][n % 4], room.mount.join(F));
    let save = |line: &String| {
        let edit = match style {
            "append" => json!(["write", path, line, style]),
            _ => json!(["edit", path, format!("// {n}\n"), format!("// {n}\n{line}"), style]),
        };
        let create = json!(["write", room.mount.join(line.trim()), line, style]);
        agent.try_call(edit).and_then(|_| agent.try_call(create)).is_ok()
    };
    (0..)
        .map(|count| format!("line_{n}_{round}_{count}_end\n"))
        .take_while(save)
        .for_each(|line| closed.send(line).unwrap());
}

#[test]
fn no_closed_save_is_lost_when_the_daemon_dies_among_writers() {
    // Each round checks all earlier saves of its room, which takes ever longer.
    const ROUNDS_IN_A_ROOM: u32 = 100;
    let (mut rng, last) = (fastrand::Rng::with_seed(7), rounds().unwrap_or(12));
    for first in (0..last).step_by(ROUNDS_IN_A_ROOM as usize) {
        kill_among_writers(first..last.min(first + ROUNDS_IN_A_ROOM), &mut rng);
    }
}

fn kill_among_writers(rounds: Range<u32>, rng: &mut fastrand::Rng) {
    let start: String = (0..8).map(|n| format!("// {n}\n")).collect();
    let room = Room::with(&[(F, &start)]);
    let agents = room.join(["a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7"]);
    let mut closed = Vec::new();
    for round in rounds {
        let (sender, lines) = channel();
        scope(|threads| {
            for (n, agent) in agents.iter().enumerate() {
                let (room, sender) = (&room, sender.clone());
                threads.spawn(move || write_until_the_crash(room, agent, n, round, sender));
            }
            drop(sender);
            // By saves and not by time, so that a busy machine tests as much.
            closed.extend(lines.iter().take(rng.usize(..12)));
            sleep(Duration::from_micros(rng.u64(..20_000)));
            room.stop(Signal::KILL);
        });
        closed.extend(lines);
        room.start();
        room.sh("rm -f *.tmp.*");

        let (text, mut lines) = (room.text(F), HashSet::new());
        for line in text.split_inclusive('\n') {
            let is_whole = (line.starts_with("line_") && line.ends_with("_end\n")) || start.contains(line);
            assert!(is_whole && lines.insert(line), "round {round}: {line:?} is torn or doubled in\n{text}");
        }
        for line in closed.iter().map(String::as_str).chain(start.split_inclusive('\n')) {
            assert!(lines.contains(line), "round {round}: {line:?} is not in\n{text}");
        }
        let on_disk = |name: &str| fs::read_to_string(room.project.join(name)).unwrap();
        assert_eq!(on_disk(F), text, "round {round}");
        closed.iter().for_each(|line| assert_eq!(on_disk(line.trim()), *line, "round {round}"));
        for entry in fs::read_dir(&room.project).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            // As on a disk, a file that was created and never written is left empty.
            let is_whole = ["", &format!("{name}\n")].contains(&on_disk(&name).as_str());
            assert!(name == F || (name.starts_with("line_") && is_whole), "round {round}: {name} is left");
        }
    }
    assert!(!closed.is_empty());
    println!("{} pairs of saves were closed", closed.len());
    // Nobody knows who made a temporary file that was never written.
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
