//! A commit or an undo names what the history knows too little of.

use super::*;
use crate::support::assert_has;

#[test]
fn a_file_that_was_made_while_it_was_ignored_is_named() {
    let room = Room::prepared(&format!("echo lib > .gitignore; {COMMIT_ALL}; echo old > draft; sleep 0.1"))
        .mounted();
    room.by("alice", "mkdir lib; echo new > lib/new; : > .gitignore");
    assert_has(&room.commit("alice", ""), "no history says who wrote it: lib/new. ");
}

#[test]
fn a_draft_from_before_the_mount_is_named_when_an_edit_takes_it_along() {
    let room = Room::prepared(&format!("{COMMIT_ALL}; echo draft > draft")).mounted();
    room.by("alice", "echo more | tee -a a draft > new");
    assert_has(&room.commit("alice", ""), "no history says who wrote it: draft.");
    assert_eq!(room.sh("git show HEAD:draft"), "draft\nmore\n");
}

#[test]
fn an_undo_names_a_file_that_is_ignored_by_now() {
    let room = Room::with_lines();
    room.by("alice", "mkdir out; echo new > out/new");
    room.sh("echo out > .gitignore");
    assert_has(&room.cli(&["restore", "--undo", "--agent", "alice"]), "Edits stay in out/new,");
    assert_eq!(room.sh("cat out/new"), "new\n");
}
