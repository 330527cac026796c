//! What is staged stays staged, and HEAD and the index move together.

use super::lines;
use crate::support::{Room, assert_has};

#[test]
fn a_teammates_staged_hunk_and_rename_stay_staged() {
    let room = Room::with_lines();
    room.by("alice", "sed -i 's/2 old/2 draft/' a");
    room.by("bob", "sed -i 's/3 old/3 bob/' a; git add a; sed -i 's/8 old/8 unstaged/' a; git mv b moved");
    room.by("alice", "sed -i 's/2 draft/2 alice/' a; sed -i 's/5 old/5 alice/' moved");
    room.commit("alice", "");
    assert_eq!(room.sh("git show HEAD:a HEAD:b"), lines(&[(2, "alice")]) + &lines(&[(5, "alice")]));
    assert_eq!(room.sh("git show :a"), lines(&[(2, "alice"), (3, "bob")]));
    assert_eq!(room.sh("git status --short"), "MM a\nR  b -> moved\n");
}

#[test]
fn a_commit_waits_for_the_lock_and_builds_on_what_its_holder_committed() {
    let room = Room::with_lines();
    room.by("alice", "echo alice >> a");
    room.by("bob", "echo bob >> b");
    room.sh(
        r"printf '#!/bin/sh\ntouch ~/locked; sleep 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
        git commit -qm alice a & until test -e ~/locked; do sleep 0.02; done
        agentroom commit --agent bob -m bob; wait $!",
    );
    assert_eq!(room.sh("git log --format=%s; git status --short"), "bob\nalice\nstart\n");
}

#[test]
fn a_lock_that_stays_is_reported_and_left_alone() {
    let room = Room::with_lines();
    room.by("alice", "echo alice >> a; touch .git/index.lock");
    assert_has(&room.failing("agentroom commit --agent alice -m m --wait 0"), "index.lock");
    room.commit("alice", "--branch hers");
    assert_eq!(room.sh("git rev-list --count HEAD; ls .git/index*"), "1\n.git/index\n.git/index.lock\n");
}

/// Has git signal the `agentroom commit` that runs it, when HEAD is about to move or has moved.
fn signalled(room: &Room, signal: &str, moment: &str, exit_code: u8) {
    room.sh(&format!(
        r#"printf '#!/bin/sh\ntest $1 != {moment} || {{ kill -{signal} $(cat ~/pid); exit {exit_code}; }}' > .git/hooks/reference-transaction
        chmod +x .git/hooks/reference-transaction
        sh -c 'echo $$ > ~/pid; exec agentroom commit --agent alice -m alice' || true
        rm .git/hooks/reference-transaction"#
    ));
}

#[test]
fn ctrl_c_leaves_no_lock() {
    let room = Room::with_lines();
    room.by("alice", "echo alice >> a");
    signalled(&room, "INT", "prepared", 1);
    assert_eq!(
        room.sh("git rev-list --count HEAD; git status --short; ls .git/index*"),
        "1\n M a\n.git/index\n"
    );
}

#[test]
fn the_next_command_finishes_a_commit_that_was_killed_after_head_moved() {
    let room = Room::with_lines();
    room.by("alice", "echo alice >> a");
    room.by("bob", "echo bob >> b");
    signalled(&room, "KILL", "committed", 0);
    assert_has(&room.failing("git commit -qam 'would revert it'"), "index.lock");
    room.commit("bob", "");
    assert_eq!(
        room.sh("git log --format=%s; git status --short; ls .git/index*"),
        "bob\nalice\nstart\n.git/index\n"
    );
}
