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
    let mut files =
        [F, "new.ts", "half.ts", "replaced.ts"].map(|path| File::create(room.mount.join(path)).unwrap());
    files.iter_mut().for_each(|file| file.write_all(ALICE.as_bytes()).unwrap());
    // The copies are closed and the originals are not, as if the report of the last close were late.
    files[..2].iter().for_each(|file| drop(file.try_clone().unwrap()));
    crash_and_remount(&room);
    assert_eq!(
        [F, "new.ts", "half.ts", "replaced.ts"].map(|path| room.text(path)),
        [BOTH, ALICE, BASE, BASE]
    );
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

#[test]
fn no_closed_save_is_lost_when_the_daemon_dies_among_writers() {
    const STYLES: [&str; 4] = ["truncate", "rename", "append", "rename"];
    let room = Room::with(&[(F, "// 0\n// 1\n// 2\n// 3\n")]);
    let (agents, path) = (room.join(["a0", "a1", "a2", "a3"]), room.mount.join(F));
    let (mut rng, mut closed) = (fastrand::Rng::with_seed(7), Vec::new());
    for round in 0..std::env::var("ROUNDS").map_or(12, |rounds| rounds.parse().unwrap()) {
        scope(|threads| {
            let writers = [0, 1, 2, 3].map(|n| {
                let (agent, path, room) = (&agents[n], &path, &room);
                threads.spawn(move || {
                    let save = |line: &String| {
                        let created = room.mount.join(format!("new-{}", line.trim()));
                        let edit = match STYLES[n] {
                            "append" => json!(["write", path, line, "append"]),
                            style => {
                                json!(["edit", path, format!("// {n}\n"), format!("// {n}\n{line}"), style])
                            }
                        };
                        agent
                            .try_call(edit)
                            .and_then(|_| agent.try_call(json!(["write", created, line, STYLES[n]])))
                            .is_ok()
                    };
                    (0..)
                        .map(|count| format!("line_{n}_{round}_{count}\n"))
                        .take_while(save)
                        .collect::<Vec<_>>()
                })
            });
            sleep(Duration::from_millis(rng.u64(5..80)));
            room.stop(Signal::KILL);
            closed.extend(writers.into_iter().flat_map(|writer| writer.join().unwrap()));
        });
        room.start();
        room.sh("rm -f *.tmp.*");
        let text = room.text(F);
        for line in &closed {
            assert_eq!(text.matches(line.as_str()).count(), 1, "round {round}: {line} in\n{text}");
            assert_eq!(room.text(&format!("new-{}", line.trim())), *line, "round {round}");
        }
        assert!(!room.project.join(".agentroom-save").exists());
    }
    assert!(!closed.is_empty());
    assert_eq!(
        room.logged("write", &["agent", "path"]).iter().find(|write| write.starts_with("outside")),
        None
    );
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
