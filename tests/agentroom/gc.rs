//! Old versions go, and what the next merge needs stays.

use rustix::process::Signal;
use serde_json::Value;

use crate::support::sample::{ALICE, BASE, BOB, BOTH, F};
use crate::support::{Room, assert_has, eventually};

fn gc(room: &Room, days: &str) -> Value {
    serde_json::from_str(&room.cli(&["gc", "--keep-days", days, "--json"])).unwrap()
}

#[test]
fn stale_saves_merge_after_everything_old_was_dropped() {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob, carol] = room.join(["alice", "bob", "carol"]);
    bob.look(F);
    (0..20).for_each(|n| alice.write(F, &format!("{BASE}// {n}\n")));
    alice.write(F, ALICE);
    assert_eq!([&gc(&room, "1")["versions"], &gc(&room, "0")["versions"]], [0, 21]);
    room.stop(Signal::KILL);
    room.start();
    room.sh("true");
    let path = room.mount.join(F).display().to_string();
    bob.write(&path, BOB);
    assert_eq!(room.text(F), BOTH);
    carol.write(&path, &BASE.replace("3000", "80"));
    assert_eq!(room.text(F), BOTH.replace("3000", "80"));
    assert_has(&room.cli(&["blame", F]), "alice  import { db }");
    let writes = room.logged("write", &["seq"]);
    assert_eq!(room.cli(&["show", F, "--at", &writes[20]]), ALICE);
    for command in [&["show", F, "--at", &writes[3]][..], &["restore", "--undo", &writes[20]], &["diff"]] {
        assert_has(&room.refusal(command), "dropped by gc");
    }
    room.cli(&["restore", "--undo", "--agent", "bob"]);
    assert_eq!(room.text(F), ALICE.replace("3000", "80"));
}

#[test]
fn the_history_keeps_to_its_limit_by_itself() {
    let room = Room::unmounted(&[]).flags(&["--history-limit", "4"]).mounted();
    room.sh("touch big.bin; agentroom status; for n in $(seq 30); do (printf '\\0'; head -c 300000 /dev/urandom) > big.bin; done");
    let writes = room.logged("write", &["seq"]);
    let is_kept = |seq: &str| {
        room.command("agentroom").args(["show", "big.bin", "--at", seq]).output().unwrap().status.success()
    };
    eventually("old versions are dropped", || !is_kept(&writes[1]));
    assert!(is_kept(&writes[28]));
    assert!(gc(&room, "30")["bytes"].as_u64().unwrap() < 4 << 20);
}

#[test]
fn commands_that_miss_dropped_edits_name_gc() {
    let room = Room::with_git(&[(F, BASE)]);
    let [api, bob] = room.join(["api", "bob"]);
    api.write(F, ALICE);
    gc(&room, "0");
    for command in [&["commit", "--agent", "api", "-m", "m"][..], &["restore", "--undo", "--agent", "api"]] {
        assert_has(&room.refusal(command), "gc has dropped");
    }
    assert_has(&room.refusal(&["commit", "--agent", "bob", "-m", "m"]), "no uncommitted edits");
    bob.sh("echo end >> server.ts");
    assert_has(&room.refusal(&["diff"]), "Add --kept");
    assert_has(
        &room.sh("agentroom diff --kept 2>&1"),
        "server.ts, so this starts at the oldest version kept",
    );
    assert_eq!(room.sh("agentroom diff --kept | git apply --numstat"), "1\t0\tserver.ts\n");
    api.sh("echo new > new.txt");
    assert_has(&room.cli(&["restore", "--undo", "--agent", "api"]), "Earlier edits stay in server.ts");
}
