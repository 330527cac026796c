//! Edits keep their authors while git takes them away and puts them back.

use rustix::process::Signal;

use super::*;
use crate::support::assert_has;

/// The branch `side` has changed line 2 of `a`.
fn beside_a_branch() -> Room {
    let side = "git switch -qc side; sed -i 's/2 old/2 side/' a; git commit -qam side; git switch -q main";
    Room::prepared(&format!("{COMMIT_ALL}; {side}")).mounted()
}

#[test]
fn undoing_whoever_ran_an_autostash_keeps_the_teammates_work() {
    for command in ["merge --autostash side", "rebase --autostash side", "pull --autostash . side"] {
        let room = beside_a_branch();
        room.by("bob", "sed -i 's/8 old/8 bob/' a");
        room.by("alice", &format!("git {command}; echo alice >> b"));
        room.cli(&["restore", "--undo", "--agent", "alice"]);
        assert_eq!(room.sh("cat a b"), lines(&[(2, "side"), (8, "bob")]) + &lines(&[]), "{command}");
    }
}

#[test]
fn whoever_stashed_does_not_commit_the_removal_of_what_has_come_back() {
    let room = Room::with_lines();
    room.by("alice", "sed -i 's/2 old/2 alice/' a");
    room.commit("alice", "--branch hers");
    room.by("bob", "sed -i 's/8 old/8 bob/' a");
    room.sh("git stash; git merge hers; git stash pop; echo mine >> b");
    room.commit("user", "");
    assert_eq!(room.sh("git show --format= --name-only"), "b\n");
    room.commit("bob", "");
    assert_eq!(room.sh("git show HEAD:a"), lines(&[(2, "alice"), (8, "bob")]));
}

#[test]
fn after_a_pop_that_conflicts_no_commit_holds_both_versions() {
    let room = Room::with_lines();
    room.by("alice", "sed -i 's/2 old/alice/' a");
    room.sh("git stash; sed -i 's/2 old/mine/' a; git commit -qam mine");
    room.sh("git stash pop || git checkout --theirs a; git reset");
    assert_has(&room.failing("agentroom commit --agent alice -m alone"), "user");
    room.commit("alice", "--agent user");
    assert_eq!(room.sh("git status --porcelain"), "");
}

#[test]
fn a_stash_behind_the_mount_changes_no_author() {
    let room = Room::with_lines();
    room.by("alice", "sed -i 's/2 old/2 alice/' a; echo new > new");
    room.by("bob", "sed -i 's/8 old/8 bob/' a");
    room.sh("git stash -u; git stash pop");
    room.stop(Signal::TERM);
    succeed(room.command("git").args(["stash", "-u"]).current_dir(&room.project));
    room.start();
    room.sh("cat a; git stash pop");
    room.commit("alice", "");
    assert_eq!(room.sh("git show HEAD:a HEAD:new"), lines(&[(2, "alice")]) + "new\n");
    room.commit("bob", "");
    assert_eq!(room.sh("git status --porcelain"), "");
}

#[test]
fn what_git_took_from_another_commit_goes_with_whoever_ran_it() {
    for command in ["checkout side -- a", "restore --source side a", "merge --squash side"] {
        let room = beside_a_branch();
        room.by("alice", &format!("git {command}; git reset"));
        room.by("bob", "sed -i 's/8 old/8 bob/' a");
        room.by("bob", "git stash; git stash pop");
        room.commit("bob", "");
        assert_eq!(room.sh("git show HEAD:a"), lines(&[(8, "bob")]), "{command}");
        room.commit("alice", "");
        assert_eq!(room.sh("git status --porcelain"), "", "{command}");
    }
}

#[test]
fn what_was_discarded_is_in_no_commit() {
    let discards = [
        "git stash",
        "git restore a",
        "git stash; git stash pop; git stash",
        "agentroom restore --undo $(agentroom log -n 1 --kind write | cut -c -5)",
    ];
    for discard in discards {
        for edit in ["s/4 old/4 dropped/", "4d", "4a dropped"] {
            let room = Room::with_lines();
            room.by("alice", "sed -i 's/2 old/2 alice/' a");
            room.commit("alice", "");
            room.by("alice", &format!("sed -i '{edit}' a"));
            room.sh(&format!("{discard}; sed -i 's/6 old/6 mine/' a"));
            assert_has(&room.failing("agentroom commit --agent alice -m none"), "no uncommitted edits");
            room.by("alice", "sed -i 's/8 old/8 alice/' a");
            room.commit("user", "");
            assert_eq!(room.sh("git show HEAD:a"), lines(&[(2, "alice"), (6, "mine")]), "{edit}; {discard}");
            room.commit("alice", "");
            assert_eq!(room.sh("git status --porcelain"), "", "{edit}; {discard}");
        }
    }
}

#[test]
fn what_a_file_from_another_commit_has_wiped_is_in_no_commit() {
    let room = beside_a_branch();
    room.by("bob", "sed -i '8a bob' a");
    room.sh("git checkout side -- a");
    assert_has(&room.failing("agentroom commit --agent bob -m none"), "no uncommitted edits");
}

#[test]
fn a_stash_is_no_committed_work() {
    let room = Room::with_lines();
    room.by("bob", "sed -i '8a bob' a");
    room.by("alice", "git stash");
    let report = room.cli(&["restore", "--undo", "--agent", "alice"]);
    assert!(report.contains("restored a") && !report.contains("committed"), "{report}");
}
