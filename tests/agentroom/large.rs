//! Saves that are merged on a thread of their own, and files that the kernel writes by itself.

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
