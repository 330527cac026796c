//! `commit --hooks`.

use super::{COMMIT_ALL, lines};
use crate::support::{Room, assert_has};

/// Alice and Bob have each edited `a`, and the repository has these hooks.
fn with_hooks(setup: &str, hooks: &[(&str, &str)]) -> Room {
    let room = Room::prepared(&format!("{setup}; {COMMIT_ALL}")).mounted();
    room.by("alice", "sed -i 's/2 old/2 alice/' a");
    room.by("bob", "sed -i 's/8 old/8 bob/' a; echo his > his");
    for (name, script) in hooks {
        room.sh(&format!("cd $(git rev-parse --git-path hooks); cat > {name} <<'END'\n#!/bin/sh -e\n{script}\nEND\nchmod +x {name}"));
    }
    room
}

#[test]
fn hooks_see_the_commits_files_and_what_is_installed() {
    let setup = "printf 'node_modules/\\n.hooks/\\n' > .gitignore; mkdir node_modules .hooks; echo tool > node_modules/tool
        git config core.hooksPath .hooks";
    let look = "{ git branch --show-current; git diff --cached --name-only -- '?'; ls; cat a node_modules/tool; } > ~/seen";
    let room = with_hooks(
        setup,
        &[
            ("pre-commit", look),
            ("prepare-commit-msg", r#"echo "From: $2" >> $1"#),
            ("commit-msg", "echo Checked >> $1"),
            ("post-commit", "git log -1 --format=%B >> ~/seen"),
        ],
    );
    room.commit("alice", "--hooks");
    let files = format!("a\nb\nnode_modules\n{}tool\n", lines(&[(2, "alice")]));
    assert_eq!(room.sh("cat ~/seen"), format!("main\na\n{files}alice\nFrom: message\nChecked\n\n"));
    assert_eq!(room.sh("git status --short; git worktree list | wc -l"), " M a\n?? his\n1\n");
}

#[test]
fn a_hook_that_fails_stops_the_commit_and_none_runs_unasked() {
    let room = with_hooks("true", &[("pre-commit", "if grep bob a; then exit 1; fi")]);
    for options in ["", "--branch his"] {
        let printed = room.failing(&format!("agentroom commit --agent bob -m m --hooks {options}"));
        assert_has(&printed, "8 bob\nagentroom: the pre-commit hook failed");
    }
    assert_eq!(room.sh("git rev-list --count --all; ls .git/index*"), "1\n.git/index\n");
    room.commit("alice", "--hooks --branch hers");
    room.commit("bob", "");
}

#[test]
fn what_a_hook_stages_is_committed_and_named() {
    let setup = "rm -rf .git; git init -q --ref-format=reftable 2> /dev/null || git init -q
        echo node_modules/ > .gitignore; mkdir node_modules; touch node_modules/tool";
    let room = with_hooks(setup, &[("pre-commit", "sed -i s/alice/ALICE/ a; git add -A")]);
    assert_has(&room.commit("alice", "--hooks --branch hers"), "the pre-commit hook changed a in the commit");
    assert_eq!(
        room.sh("git diff --name-only HEAD hers; git show hers:a"),
        format!("a\n{}", lines(&[(2, "ALICE")]))
    );
    assert_eq!(room.text("a"), lines(&[(2, "alice"), (8, "bob")]));
}
