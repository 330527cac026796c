//! `commit --branch`.

use super::{COMMIT_ALL, lines};
use crate::support::{Room, assert_has};

/// Runs a script in a worktree of its own, with `branch` checked out.
fn elsewhere(room: &Room, branch: &str, script: &str) {
    room.sh(&format!(
        "git worktree add -q ~/other {branch}; (cd ~/other; {script}); git worktree remove ~/other"
    ));
}

#[test]
fn a_branch_gets_what_is_new_and_nothing_else_is_touched() {
    let room = Room::with_lines();
    room.by("alice", "sed -i 's/2 old/2 alice/' a; echo more >> b; echo new > gone");
    room.by("bob", "sed -i 's/3 old/3 bob/' a; git add a");
    let untouched = "stat -c '%n %i %y' a b gone .git/index .git/HEAD; git rev-parse HEAD";
    let before = room.sh(untouched);
    assert_has(&room.commit("alice", "--branch work/alice"), "on work/alice: a, b, gone");
    room.commit("bob", "--branch work/bob");
    assert_eq!(room.sh(untouched), before);
    assert_eq!(room.sh("git show work/alice:a work/bob:a"), lines(&[(2, "alice")]) + &lines(&[(3, "bob")]));
    assert_has(
        &room.failing("agentroom commit --agent alice -m m --branch work/alice"),
        "no uncommitted edits",
    );

    room.by("alice", "sed -i 's/2 alice/2 again/' a; sed -i /more/d b; rm gone");
    assert_has(
        &room.cli(&["commit", "--agent", "alice", "--branch", "work/alice", "--dry-run"]),
        "-2 alice\n+2 again\n",
    );
    room.commit("alice", "--branch work/alice");
    let on_branch = room.sh(
        "git rev-list --count main..work/alice; git diff --name-only main work/alice; git show work/alice:a",
    );
    assert_eq!(on_branch, format!("2\na\n{}", lines(&[(2, "again")])));
}

#[test]
fn onto_takes_the_uncommitted_edits_and_none_of_heads_commits() {
    let release =
        "git switch -qc release; sed -i 's/9 old/9 release/' a; git commit -qam release; git switch -q main";
    let room = Room::prepared(&format!("{COMMIT_ALL}; {release}")).mounted();
    room.by("alice", "sed -i 's/5 old/5 feature/' a b; git commit -qam feature; sed -i 's/2 old/2 fix/' a");
    room.commit("alice", "--branch fix --onto release");
    room.by("alice", "sed -i 's/2 fix/2 better/' a");
    room.commit("alice", "--branch fix --onto release");
    assert_eq!(room.sh("git show fix:a fix:b"), lines(&[(2, "better"), (9, "release")]) + &lines(&[]));

    room.by("alice", "sed -i 's/9 old/9 alice/' a");
    assert_has(
        &room.failing("agentroom commit --agent alice -m m --branch fix"),
        "just where the edits are, in a",
    );
}

#[test]
fn a_branch_can_build_on_a_teammates() {
    let room = Room::with_lines();
    room.by("alice", "echo 'limit = 10' > settings");
    room.by("bob", "sed -i s/10/20/ settings");
    assert_has(&room.failing("agentroom commit --agent bob -m m --branch his"), "alice");
    room.commit("alice", "--branch hers");
    room.commit("bob", "--branch his --onto hers");
    assert_eq!(room.sh("git show hers:settings his:settings"), "limit = 10\nlimit = 20\n");
}

#[test]
fn a_reviewers_commit_and_an_amend_stay() {
    let room = Room::with_lines();
    room.by("alice", "sed -i 's/2 old/2 alice/; s/5 old/5 alice/; s/8 old/8 alice/' a");
    room.commit("alice", "--branch hers");
    elsewhere(&room, "hers", "git commit -q --amend -m reworded");
    room.by("alice", "sed -i 's/8 alice/8 again/' a");
    room.commit("alice", "--branch hers");
    elsewhere(&room, "hers", "sed -i 's/2 alice/2 old/' a; git commit -qam review");
    room.by("alice", "sed -i 's/5 alice/5 again/' a");
    room.commit("alice", "--branch hers");
    assert_eq!(room.sh("git show hers:a"), lines(&[(5, "again"), (8, "again")]));
}

#[test]
fn a_branch_that_plain_git_has_merged_or_squashed_is_committed() {
    for merge in
        ["git merge -q --no-ff --no-edit hers", "git merge -q --squash hers; git commit -qm squashed"]
    {
        let room = Room::with_lines();
        room.by("alice", "sed -i 's/2 old/2 alice/' a");
        room.by("bob", "sed -i 's/8 old/8 bob/' a");
        room.commit("alice", "--branch hers");
        room.sh(&format!("git tag first hers; git stash -q; {merge}; git stash pop -q"));
        assert_has(&room.failing("agentroom commit --agent alice -m m"), "no uncommitted edits");
        room.commit("bob", "");
        assert_eq!(room.sh("git status --short"), "");

        // The branch can be pushed again, and its pull request shows only what is new.
        room.by("alice", "sed -i 's/2 alice/2 again/' a");
        room.commit("alice", "--branch hers");
        room.sh("git merge-base --is-ancestor first hers");
        assert_eq!(room.sh("git diff main...hers"), room.sh("git diff"));
    }
}

#[test]
fn a_branch_that_cannot_be_used_is_refused() {
    let room = Room::with_lines();
    room.by("alice", "echo more >> a; git worktree add -q ~/busy");
    for (options, cause) in [
        ("--branch main", "the room's own branch"),
        ("--branch busy", "checked out in another worktree"),
        ("--branch 'a..b'", "no name for a branch"),
        ("--branch=-d", "no name for a branch"),
        ("--branch HEAD", "no name for a branch"),
        ("--branch main/below", "refs/heads/main"),
        ("--branch new --onto nowhere", "names no commit"),
        ("--onto main", "--branch"),
    ] {
        assert_has(&room.failing(&format!("agentroom commit --agent alice -m m {options}")), cause);
    }
    assert_eq!(room.sh("git rev-list --count --all"), "1\n");
}

#[test]
fn a_branch_goes_on_after_a_teammates_rename_has_been_pulled() {
    let room = Room::with_lines();
    room.by("alice", "mv a moved");
    room.by("bob", "sed -i 's/3 old/3 bob/' moved");
    room.commit("alice", "--branch work/alice");
    room.commit("bob", "--branch work/bob");
    room.cli(&["pull", ".", "work/alice"]);
    room.by("bob", "sed -i 's/1 old/1 bob/' moved");
    room.commit("bob", "--branch work/bob");
    let on_branch = room.sh("git diff --name-only main...work/bob; git show work/bob:a");
    assert_eq!(on_branch, format!("a\n{}", lines(&[(1, "bob"), (3, "bob")])));
}

#[test]
fn a_branch_that_keeps_undone_work_says_how_to_drop_it() {
    let room = Room::with_lines();
    room.by("alice", "sed -i '2a kept' a; sed -i '7a rejected' a");
    room.commit("alice", "--branch hers");
    room.sh("agentroom restore --undo --agent alice");
    room.by("alice", "sed -i '2a kept' a");
    assert_has(&room.failing("agentroom commit --agent alice --branch hers -m m"), "hers keeps work in a ");
    room.commit("alice", "--agent user --branch hers");
    assert_eq!(room.sh("git show hers:a"), room.text("a"));
}
