//! Old versions go, and what the next merge needs stays.

use std::fs;
use std::ops::Range;

use rustix::process::Signal;
use serde_json::{Value, json};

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
    let done = gc(&room, "30");
    assert!(done["bytes"].as_u64().unwrap() < 4 * MIB);
    assert_eq!(done["evicted"], json!([]), "that it began empty makes it no text");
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

const MIB: u64 = 1 << 20;

fn size(room: &Room) -> u64 {
    gc(room, "30")["bytes"].as_u64().unwrap()
}

/// Lines that share nothing with those of another seed.
fn noise(seed: u64, bytes: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    (1..=bytes).map(|place| if place % 100 == 0 { '\n' } else { rng.alphanumeric() }).collect()
}

fn limited(files: &[(&str, &str)], mebibytes: &str) -> Room {
    Room::unmounted(files).committed().flags(&["--history-limit", mebibytes]).mounted()
}

/// Saves the file anew for each seed.
fn rewrite(room: &Room, path: &str, seeds: Range<u64>, text: impl Fn(u64) -> String) {
    for seed in seeds {
        room.text(path);
        fs::write(room.mount.join(path), text(seed)).unwrap();
    }
}

/// Whether `show` still has each of the file's saves.
fn kept(room: &Room, path: &str) -> Vec<bool> {
    let saves = room.events("write").into_iter().filter(|event| event["path"] == path);
    let show = |seq: String| room.command("agentroom").args(["show", path, "--at", &seq]).output().unwrap();
    saves.map(|save| show(save["seq"].to_string()).status.success()).collect()
}

#[test]
fn small_changes_of_a_large_file_cost_little_and_every_version_comes_back() {
    for (len, is_new) in [(5_000_000, false), (5_000_000, true), (1_000_000, false)] {
        let start = noise(1, len);
        let room = Room::with(&[("old", &start)]);
        let path = if is_new { "new" } else { "old" };
        // While its creator holds a new file open, its saves wait outside the history.
        let hold = if is_new { "exec 3>> new; cat old >&3" } else { "true" };
        let during = room.sh(&format!(
            "{hold}; for n in $(seq 10); do echo $n >> {path}; done; agentroom gc --json; sed -i '20i middle' {path}"
        ));
        let during: Value = serde_json::from_str(&during).unwrap();
        let most = (len * if is_new { 2 } else { 1 }) as u64 + MIB;
        assert!(during["bytes"].as_u64().unwrap() < most, "{len} bytes, new: {is_new}: {during}");
        assert!(size(&room) < most);
        let saves = room.logged("write", &["seq"]);
        let ninth = &saves[saves.len() - 3];
        assert!(room.cli(&["show", path, "--at", ninth]) == start + "1\n2\n3\n4\n5\n6\n7\n8\n9\n");
    }
}

#[test]
fn small_changes_of_a_minified_line_cost_little_and_survive_a_restart_and_gc() {
    let line = noise(1, 200_000).replace('\n', " ");
    let version = |n| format!("{line} {n}\n");
    let room = Room::with(&[("a.json", &version(0))]);
    rewrite(&room, "a.json", 1..3, version);
    let before = size(&room);
    rewrite(&room, "a.json", 3..8, version);
    assert!(size(&room) - before < line.len() as u64 * 2);
    let saves = room.logged("write", &["seq"]);
    for (days, place) in [("30", 2), ("0", 6)] {
        gc(&room, days);
        room.stop(Signal::TERM);
        room.start();
        assert!(room.cli(&["show", "a.json", "--at", &saves[place]]) == version(place as u64 + 1));
    }
}

#[test]
fn dropping_versions_frees_their_own_chunks_and_no_others() {
    let version = |seed| format!("\0{}{}", noise(0, 1_000_000), noise(seed, 500_000));
    let room = Room::with(&[("a.bin", &version(1))]);
    rewrite(&room, "a.bin", 2..6, version);
    assert!(size(&room) > 3 * MIB);
    assert_eq!(gc(&room, "0")["versions"], 4);
    assert!(size(&room) < 2 * MIB);
    let last = room.logged("write", &["seq"]).pop().unwrap();
    assert!(room.cli(&["show", "a.bin", "--at", &last]) == version(5));
}

#[test]
fn a_large_file_evicts_no_uncommitted_text_even_if_it_alone_is_past_the_limit() {
    let room = limited(&[(F, BASE), ("a.bin", "\0")], "1");
    let [alice, bob] = room.join(["alice", "bob"]);
    alice.write(F, ALICE);
    bob.write(F, BOB);
    rewrite(&room, "a.bin", 0..3, |seed| format!("\0{}", noise(seed, 1_500_000)));
    assert_eq!(gc(&room, "30")["evicted"], json!([]));
    assert_eq!(kept(&room, "a.bin"), [false, false, true]);
    assert_has(&room.cli(&["commit", "--agent", "alice", "--dry-run"]), "+import { db }");
}

#[test]
fn what_is_committed_goes_before_what_is_not_and_a_reset_commits_nothing() {
    let files = [("api/committed", "\n"), ("api/reset", "\n"), ("api/switched", "\n"), ("api/a.bin", "\0")];
    let mut room = Room::unmounted(&files).committed();
    room.project.push("api");
    let room = room.over_itself().mounted();
    let git = |script: &str| room.sh(&format!("export GIT_DISCOVERY_ACROSS_FILESYSTEM=1; {script}"));
    git(
        "git switch -qc other; echo other > switched; git commit -qam other; git switch -q main; git switch -q other",
    );
    rewrite(&room, "reset", 0..2, |seed| noise(seed, 1000));
    git("git reset -q --hard");
    rewrite(&room, "committed", 0..6, |seed| noise(seed, 200_000));
    git("git commit -qam large; echo one >> committed; echo two >> committed");
    // Its current version alone keeps the history above half the limit, so all that is committed goes.
    rewrite(&room, "a.bin", 0..1, |seed| format!("\0{}", noise(seed, 1_100_000)));
    room.stop(Signal::TERM);

    let room = room.flags(&["--history-limit", "2"]).mounted();
    assert_eq!(gc(&room, "30")["evicted"], json!([]));
    assert_eq!(kept(&room, "committed"), [false, false, false, false, false, true, true, true]);
    assert_eq!(kept(&room, "switched"), [false, false, true]);
    assert_eq!(kept(&room, "reset"), [true, true, true]);
}

#[test]
fn uncommitted_text_goes_last_the_largest_first_and_with_a_warning() {
    let room = limited(&[(F, BASE), ("large", "\n")], "2");
    let [alice, bob] = room.join(["alice", "bob"]);
    bob.look("large");
    alice.write(F, ALICE);
    rewrite(&room, "large", 0..16, |seed| noise(seed, 150_000));
    eventually("the user is warned", || {
        room.cli(&["status"]).contains("dropped uncommitted edits of large.")
    });
    room.stop(Signal::KILL);
    room.start();
    assert_eq!(room.json(&["status"])["needs"][0]["kind"], "evicted");
    assert_has(&room.cli(&["gc"]), "uncommitted edits of large were dropped");
    assert_eq!(room.json(&["status"])["evicted"], json!([]));

    let kept = kept(&room, "large");
    assert_eq!([kept[0], kept[14]], [false, true]);
    assert!(size(&room) < 2 * MIB);
    assert_has(&room.cli(&["commit", "--agent", "alice", "--dry-run"]), "+import { db }");
    bob.write(&room.mount.join("large").display().to_string(), "\nbob\n");
    let merged = room.text("large");
    assert!(merged.contains(noise(15, 150_000).trim_end()) && merged.contains("bob\n"));
}
