//! Large files and long histories, and files that the kernel writes by itself.

use std::fs::{self, File};
use std::io::Write;

use crate::support::Room;

fn numbered(word: &str) -> String {
    (0..8000).map(|n| format!("line {n} of the {word} text\n")).collect()
}

#[test]
fn a_large_save_is_there_for_whatever_follows_it() {
    for style in ["truncate", "rename", "claude", "overwrite", "unlink"] {
        let room = Room::with(&[("big.txt", &numbered("old"))]);
        let [alice, bob] = room.join(["alice", "bob"]);
        alice.write_as(style, "big.txt", &format!("first\n{}", numbered("old")));
        bob.write_as(style, "big.txt", &numbered("newer"));
        let merged = format!("first\n{}", numbered("newer"));
        assert_eq!(fs::metadata(room.mount.join("big.txt")).unwrap().len(), merged.len() as u64, "{style}");
        assert!(room.text("big.txt") == merged, "{style}");
        bob.write_as(style, "big.txt", &numbered("last"));
        assert_eq!(room.logged("merge", &["agent"]), ["bob", "bob"], "{style}");
        assert!(room.text("big.txt") == format!("first\n{}", numbered("last")), "{style}");
    }
}

#[test]
fn large_saves_at_once_lose_nothing() {
    let room = Room::with(&[("big.txt", &numbered("old"))]);
    let agents = room.join(["a0", "a1", "a2", "a3"]);
    let with = |text: String, n: usize, round: usize| {
        text.replacen(&format!("line {} of", n * 1000 + round), "edited", 1)
    };
    std::thread::scope(|scope| {
        for (n, agent) in agents.iter().enumerate() {
            scope.spawn(move || {
                (0..8).fold(numbered("old"), |text, round| {
                    let text = with(text, n, round);
                    agent.write_as(["truncate", "rename"][n % 2], "big.txt", &text);
                    text
                })
            });
        }
    });
    assert!(
        room.text("big.txt") == (0..32).fold(numbered("old"), |text, step| with(text, step / 8, step % 8))
    );
}

#[test]
fn an_ignored_file_can_be_read_and_renamed_while_it_is_written() {
    let room = Room::with(&[]);
    let mut log = File::create(room.mount.join("out.log")).unwrap();
    log.write_all(b"one\n").unwrap();
    assert_eq!(room.sh("cat out.log; mv out.log out.txt"), "one\n");
    log.write_all(b"two\n").unwrap();
    assert_eq!(room.sh("echo three >> out.txt; cat out.txt"), "one\ntwo\nthree\n");
    drop(log);
    assert_eq!(room.cli(&["blame", "out.txt"]), "user  one\nuser  two\nuser  three\n");
}

#[test]
fn edits_of_a_file_of_very_many_lines_are_told_apart() {
    let with = |edits: &[(usize, &str)]| {
        let mut lines = Vec::from_iter((0..120_000).map(|n| format!("{}\n", n % 7)));
        edits.iter().for_each(|&(line, text)| lines[line - 1] = format!("{text}\n"));
        lines.concat()
    };
    let room = Room::with_git(&[("list.txt", &with(&[]))]);
    room.sh_as("alice", "sed -i 10s/./first/ list.txt");
    room.sh_as("bob", "sed -i 60000s/./middle/ list.txt");
    room.sh_as("alice", "sed -i 119990s/./last/ list.txt");
    let added = room.sh("agentroom diff --agent alice | grep '^+[a-z]'");
    assert_eq!(added, "+first\n+last\n");
    room.cli(&["commit", "--agent", "bob", "-m", "bob's"]);
    assert!(room.sh("git show HEAD:list.txt") == with(&[(60_000, "middle")]));
    room.cli(&["restore", "--undo", "--agent", "alice"]);
    assert!(room.text("list.txt") == with(&[(60_000, "middle")]));
}

#[test]
fn a_commit_by_plain_git_is_found_among_very_many_saves() {
    let room = Room::with_git(&[("a.txt", "count 0\n\nplain\n")]);
    let count = |from, to| {
        format!("for n in $(seq {from} {to}); do printf 'count %s\\n\\nplain\\n' $n > a.txt; done")
    };
    room.sh_as("alice", &count(1, 301));
    room.sh("git commit -qam middle");
    room.sh_as("alice", &count(302, 600));
    room.sh_as("bob", "sed -i s/plain/changed/ a.txt");
    room.cli(&["commit", "--agent", "bob", "-m", "bob's"]);
    assert_eq!(room.sh("git show HEAD:a.txt"), "count 301\n\nchanged\n");
    room.cli(&["commit", "--agent", "alice", "-m", "alice's"]);
    assert_eq!(room.sh("git status --porcelain"), "");
}

#[test]
fn a_renamed_folder_is_a_patch_that_git_applies() {
    let files = [
        ("old/a.txt", "a\n"),
        ("old/sub/\"odd\\ \u{e9}\n.txt", "b\n"),
        ("old/c.bin", "\0c"),
        ("old/run", ""),
    ];
    let room = Room::with_git(&files);
    room.sh("chmod +x old/run; ln -s a.txt old/link; git add -A; git commit -qm more");
    let since = room.json(&["log", "-n", "1"])["seq"].clone();
    room.sh_as("alice", "mv old new; echo more >> new/a.txt");
    let renamed = room.sh("git add -A; git write-tree; git reset -q");
    let apply = format!("agentroom diff --agent alice --since {since} | git apply --cached; git write-tree");
    assert_eq!(room.sh(&apply), renamed);
    let headers = room.sh("agentroom diff | grep '^diff.*/a.txt'");
    assert_eq!(headers, "diff --git b/new/a.txt b/new/a.txt\ndiff --git a/old/a.txt a/old/a.txt\n");
}

#[test]
fn the_last_events_are_found_behind_many_others() {
    let room = Room::with(&[]);
    room.sh("agentroom say one; agentroom say two; agentroom say three");
    room.sh_as("alice", "for n in $(seq 100); do echo $n >> a.txt; done");
    let all = room.cli(&["log", "--json"]);
    let tail = |count| Vec::from_iter(all.lines().skip(all.lines().count().saturating_sub(count)));
    for count in [0, 1, 5, 10_000] {
        assert_eq!(
            Vec::from_iter(room.cli(&["log", "--json", "-n", &count.to_string()]).lines()),
            tail(count)
        );
    }
    assert_eq!(room.sh("agentroom log -n 2 --kind message | grep -o 'one\\|two\\|three'"), "two\nthree\n");
}
