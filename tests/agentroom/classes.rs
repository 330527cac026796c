//! Merged, kept and plain files.

use std::fs;

use crate::support::sample::*;
use crate::support::{Agent, Room, assert_has, succeed};

#[test]
fn the_rules_decide_what_merges_however_their_files_were_saved() {
    let dresses: [fn(&str) -> String; 2] =
        [str::to_owned, |rules| format!("\u{feff}{}\r\n\r\n", rules.replace('\n', "\r\n\r\n"))];
    for dress in dresses {
        let ignore = dress("dist/\n*.gen\n!keep.log\n");
        let attributes = dress("*.lock -merge\n\"gen api.ts\" linguist-generated\nok.lock merge\n");
        let merged = ["keep.log", "ok.lock", "src/target/mod.rs", "sub/a.gen"];
        let kept = ["yarn.lock", "gen api.ts"];
        let plain = [
            "dist/a.js",
            "a.gen",
            "a.log",
            "node_modules/a/b.js",
            "target/a",
            "crate/target/a",
            "sub/local.txt",
            ".git/a",
        ];
        let mut files = vec![(".gitignore", ignore.as_str()), (".gitattributes", &attributes)];
        files.extend([("sub/.gitignore", "local.txt\n!*.gen\n"), ("crate/Cargo.toml", "")]);
        files.extend(merged.iter().chain(&kept).chain(&plain).map(|&path| (path, BASE)));
        let room = Room::with(&files);
        let [alice, bob] = room.join(["alice", "bob"]);
        for (paths, wanted) in [(&merged[..], BOTH), (&kept, ALICE), (&plain, ALICE)] {
            for path in paths {
                bob.write(path, BOB);
                alice.write(path, ALICE);
                assert_eq!(room.text(path), wanted, "{path}");
            }
        }
        assert_eq!(room.logged("overwrite", &["path"]), kept);
        assert_eq!(room.events("violation").len(), 2 * (merged.len() + kept.len()));
        assert_has(&room.refusal(&["show", "a.log", "--at", "1"]), "is ignored");
    }
}

#[test]
fn a_new_rule_applies_at_once() {
    let room = Room::with(&[]);
    room.sh(
        "mkdir out; echo 1 > out/a; echo out > .gitignore; echo 2 > out/b; rm .gitignore; echo 3 > out/b",
    );
    assert_eq!(room.text("out/b"), "3\n");
    assert_eq!(room.logged("write", &["path"]).iter().filter(|path| *path == "out/b").count(), 1);
}

#[test]
fn binary_and_large_files_take_the_last_save_and_keep_the_earlier() {
    let room = Room::with(&[("logo.png", "\0zero")]);
    let [alice, bob] = room.join(["alice", "bob"]);
    alice.write("logo.png", "\0one");
    bob.write("logo.png", "\0two");
    alice.sh("seq 900000 > long.txt; head -c 40M /dev/zero > huge.bin; echo end >> huge.bin");
    room.cli(&["status"]);
    bob.sh("seq 2 900001 > long.txt");
    assert_eq!(room.text("logo.png"), "\0two");
    assert_eq!(room.sh("head -n 1 long.txt; stat -c %s huge.bin"), "2\n41943044\n");
    assert_eq!(room.logged("overwrite", &["path", "author"]), ["logo.png alice", "long.txt alice"]);
    let restore = room.logged("overwrite", &["restore"]);
    room.sh(&format!("{}; {}; cmp long.txt <(seq 900000)", restore[0], restore[1]));
    assert_eq!(room.text("logo.png"), "\0one");
    assert_has(
        &room.refusal(&["show", "huge.bin", "--at", room.logged("write", &["seq"]).last().unwrap()]),
        "too large",
    );
}

#[test]
fn any_encoding_and_any_name_pass_through() {
    let room = Room::with(&[]);
    let [alice, bob] = room.join(["alice", "bob"]);
    let save = |text: &str| format!(r"printf '{text}' > $'caf\xe9 größe\n.txt'");
    alice.sh(&save(r"\xe4 one\r\n\xff two"));
    bob.sh("cat caf*");
    alice.sh(&save(r"\xe4 uno\r\n\xff two"));
    bob.sh(&save(r"\xe4 one\r\n\xff dos"));
    assert_eq!(room.logged("merge", &["path"]), ["caf\u{fffd}E9 größe\n.txt"]);
    let file = fs::read_dir(&room.project).unwrap().next().unwrap().unwrap();
    assert_eq!(fs::read(file.path()).unwrap(), b"\xe4 uno\r\n\xff dos");
    assert_eq!(room.sh("agentroom claim caf* > /dev/null; agentroom log caf* | wc -l"), "9\n");
}

/// Whether two stale saves of the file are merged.
fn merges(room: &Room, [alice, bob]: &[Agent; 2], path: &str) -> bool {
    alice.sh(&format!("cat {path}"));
    bob.sh(&format!("cat {path}"));
    bob.write(path, BOB);
    alice.write(path, ALICE);
    room.text(path) == BOTH
}

#[test]
fn a_tracked_file_merges_whatever_its_name_and_however_it_came_to_be_tracked() {
    let committed = ["src/app.db-utils.ts", "com.acme.db/Main.java", "src/a.js"];
    let forced = ["through.gen", "behind.gen", "dist/a.js", "node_modules/a/b.js", "a.log"];
    let mut files =
        vec![(".gitignore", "*.{js,map}\n*.gen\ndist/\n*.log\nnode_modules\n"), ("dist/b.js", BASE)];
    files.extend(committed.iter().chain(&forced).map(|&path| (path, BASE)));
    let room = Room::with_git(&files);
    let agents = room.join(["alice", "bob"]);
    room.sh("cat *.gen; git add -f through.gen dist/a.js node_modules a.log");
    succeed(room.command("git").args(["add", "-f", "behind.gen"]).current_dir(&room.project));
    for path in committed.iter().chain(&forced) {
        assert!(merges(&room, &agents, path), "{path}");
    }
    assert!(!merges(&room, &agents, "dist/b.js"));
}

#[test]
fn an_ignored_file_that_git_checks_out_merges_and_is_nobodys_news() {
    let room = Room::unmounted(&[(".gitignore", "*.gen\n"), ("a.gen", BASE)]).committed().over_itself();
    room.sh("git switch -qc other; git add -f a.gen; git commit -qm forced; git switch -q main");
    let room = room.mounted();
    let agents = room.join(["alice", "bob"]);
    room.sh("git switch -q other");
    assert!(merges(&room, &agents, "a.gen"));
    assert_eq!(room.logged("write", &["agent"]), ["bob", "alice"]);
}

#[test]
fn what_git_ignores_by_a_file_outside_the_project_stays_out_of_the_history() {
    let room = Room::with_git(&[]);
    room.sh("echo 1 > first; echo .envrc > ~/ignore; git config core.excludesFile ~/ignore; echo 1 > .envrc");
    room.sh("echo .token >> ~/ignore");
    room.sh("echo 1 > .token");
    assert_eq!(room.logged("write", &["path"]), ["first"]);
}

#[test]
fn git_files_that_name_the_mount_do_not_stop_it() {
    for room in [Room::unmounted(&[("a", BASE)]).over_itself(), Room::unmounted(&[("a", BASE)])] {
        let room = room.committed().mounted();
        let agents = room.join(["alice", "bob"]);
        room.sh(r#"echo '*.env' > rules; ln -s "$PWD/rules" ~/ignore; git config --global core.excludesFile ~/ignore
            git worktree add -q inner; cp a inner/forced.env; cp a inner/b.env; git -C inner add -f forced.env"#);
        assert!(merges(&room, &agents, "inner/forced.env"));
        assert!(!merges(&room, &agents, "inner/b.env"));
    }
}
