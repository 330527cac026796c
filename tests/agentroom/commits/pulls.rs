//! `pull`, with a bare repository as upstream.

use super::{COMMIT_ALL, lines};
use crate::support::{Room, assert_has};

const PUBLISH: &str = "git clone -q --bare . ~/origin; git remote add origin ~/origin; git push -qu origin main; git clone -q ~/origin ~/hub";

fn with_upstream(setup: &str) -> Room {
    Room::prepared(&format!("{setup}; {COMMIT_ALL}; {PUBLISH}"))
}

/// Commits upstream what `script` does.
fn upstream(room: &Room, script: &str) {
    room.sh(&format!("cd ~/hub; git fetch -q; {script}; git add -A; git diff --cached --quiet || git commit -qm upstream; git push -q"));
}

fn pull(room: &Room, options: &str) -> String {
    room.sh(&format!("agentroom pull {options} 2>&1"))
}

#[test]
fn a_branch_comes_back_while_all_other_work_stays() {
    let method = |name: &str| format!("\ndef {name}(self):\n    if self is None:\n        return 0\n");
    for merge in ["--no-ff --no-edit", "--squash"] {
        let room = with_upstream("true").mounted();
        let [alice, bob, carl] = room.join(["alice", "bob", "carl"]);
        alice.sh(&format!("printf '{}' >> a; echo first > new; printf '\\0one' > new.bin", method("hers")));
        bob.sh(&format!("printf '{}' >> a; echo his > his; git add his", method("his")));
        room.commit("alice", "--branch hers");
        room.commit("bob", "--branch his");
        room.sh("git push -q origin hers his");
        alice.sh("sed -i s/hers/renamed/ a; sed -i s/first/second/ new; printf '\\0two' > new.bin");
        upstream(
            &room,
            &format!(
                "sed -i 's/2 old/2 upstream/' a b; git commit -qam other; git merge -q {merge} origin/hers"
            ),
        );

        assert_has(&carl.sh("agentroom pull"), "Came back: hers\n");
        let start = lines(&[(2, "upstream")]);
        assert_eq!(room.text("a"), format!("{start}{}{}", method("renamed"), method("his")));
        assert_eq!(
            room.sh("git status --short --branch"),
            "## main...origin/main\n M a\nA  his\n M new\n M new.bin\n"
        );
        assert_eq!(room.json(&["status"])["needs"], serde_json::json!([]));
        assert_has(&room.failing("agentroom commit --agent carl -m m"), "no uncommitted edits");
        room.commit("bob", "");
        assert_eq!(room.sh("git show HEAD:a"), format!("{start}{}{}", method("hers"), method("his")));
        room.commit("alice", "");
        assert_eq!(room.sh("git status --short"), "");
    }
}

#[test]
fn what_an_agent_has_taken_back_stays_out_when_its_branch_returns() {
    let room = with_upstream("printf '\\0old' > image").mounted();
    room.by("alice", "echo debug >> a; printf '\\0new' > image; echo kept >> b");
    room.commit("alice", "--branch hers");
    room.by("alice", "sed -i /debug/d a; printf '\\0old' > image");
    room.cli(&["pull", ".", "hers"]);
    assert_eq!(room.sh("git status --short"), " M a\n M image\n");
    assert_eq!(room.text("a"), lines(&[]));
}

#[test]
fn what_a_teammate_has_taken_back_stays_out_when_the_branch_returns() {
    let room = with_upstream("true").mounted();
    room.by("alice", "sed -i 's/2 old/2 alice/' a; echo new > new");
    room.commit("alice", "--branch hers");
    room.by("bob", "sed -i 's/2 alice/2 old/' a; rm new");
    room.cli(&["pull", ".", "hers"]);
    assert_eq!(room.sh("git status --short"), " M a\n D new\n");
    assert_eq!(room.text("a"), lines(&[]));
}

#[test]
fn a_later_round_that_only_takes_back_stays_when_the_first_returns() {
    for merge in ["--no-ff --no-edit", "--squash"] {
        let room = with_upstream("true").mounted();
        room.by("alice", "sed -i 's/2 old/2 alice/; 7a debug' a");
        room.commit("alice", "--branch hers");
        room.sh("git push -q origin hers");
        room.by("alice", "sed -i /debug/d a");
        room.commit("alice", "--branch hers");
        upstream(&room, &format!("git merge -q {merge} origin/hers"));
        pull(&room, "");
        assert_eq!(room.text("a"), lines(&[(2, "alice")]), "{merge}");
        room.by("alice", "sed -i 's/2 old/2 alice/' b");
        room.commit("alice", "--branch hers");
        let merged = "git merge-tree --write-tree HEAD hers";
        assert_eq!(room.sh(&format!("git show $({merged}):a")), room.text("a"), "{merge}");
        room.commit("alice", "");
        assert_eq!(room.sh("git status --short"), "", "{merge}");
    }
}

#[test]
fn a_squash_brings_what_a_reviewer_moved_or_deleted_on_the_branch() {
    for review in ["/debug/d", "/debug/d; 4a debug"] {
        let room = with_upstream("true").mounted();
        room.by("alice", "sed -i 's/2 old/2 alice/; 7a debug' a");
        room.commit("alice", "--branch hers");
        room.sh("git push -q origin hers");
        upstream(&room, &format!("git switch -q hers; sed -i '{review}' a"));
        upstream(&room, "git switch -q main; git merge -q --squash hers");
        assert_has(&pull(&room, ""), "Came back: hers\n");
        assert_eq!(room.sh("git status --short"), "", "{review}");
    }
}

#[test]
fn every_kind_of_change_arrives_as_git_checks_it_out() {
    let room = with_upstream("for name in gone file run; do echo $name > $name; done; mkdir folder; echo in > folder/in; seq 50 > c; ln -s a link").mounted();
    room.by("alice", "sed -i 's/8 old/8 alice/' a; mv c hers; echo more >> run");
    upstream(&room, "git mv a renamed; sed -i 's/2 old/2 upstream/' renamed; sed -i 1d c; rm -r gone file folder; mkdir file; echo in > file/in
        echo now a file > folder; chmod +x run; ln -sf b link; echo '*.bat eol=crlf' > .gitattributes; echo x > x.bat");
    pull(&room, "");
    assert_eq!(room.text("renamed"), lines(&[(2, "upstream"), (8, "alice")]));
    assert_eq!(
        room.sh("head -1 hers; cat x.bat; test -x run; git status --short"),
        "2\nx\r\n D c\n M renamed\n M run\n?? hers\n"
    );
    room.commit("alice", "");
    assert_eq!(room.sh("git status --short"), "");
    assert_eq!(pull(&room, ""), "Already up to date.\n");
}

#[test]
fn a_conflict_changes_nothing_unless_markers_are_asked_for() {
    let room = with_upstream("cp a c").mounted();
    room.by("alice", "sed -i 's/2 old/2 alice/' a c");
    upstream(&room, "sed -i 's/2 old/2 upstream/' a b; rm c");
    let everything = "git rev-parse HEAD; git status --short; cat a b c; ls .git/index*";
    let before = room.sh(everything);
    assert_has(&room.failing("agentroom pull"), "conflicts with uncommitted work in c (alice), a (alice)");
    assert_eq!(room.sh(everything), before);

    assert_has(&pull(&room, "--markers"), "In conflict: c, a");
    assert_has(&room.text("a"), "<<<<<<< room\n2 alice\n=======\n2 upstream\n>>>>>>> upstream\n");
    assert_eq!(room.sh("git status --short; cat c"), format!(" M a\n?? c\n{}", lines(&[(2, "alice")])));
}

#[test]
fn nothing_is_written_through_a_link_or_over_a_folder() {
    let room = with_upstream("true").mounted();
    room.by("alice", "ln -s ~ docs; mkdir notes; echo hers > notes/hers");
    upstream(&room, "mkdir docs; echo new | tee docs/new > notes");
    assert_has(&room.failing("agentroom pull --markers"), "in the way of docs/new, notes");
    room.sh("test ! -e ~/new; test -e notes/hers");
}

#[test]
fn a_pull_that_was_killed_is_finished_by_the_next() {
    let room = with_upstream("true").mounted();
    room.by("alice", "echo alice >> a");
    upstream(&room, "echo upstream | tee -a a b > new");
    room.sh(r#"git fetch -q; hook=.git/hooks/reference-transaction
        printf '#!/bin/sh\nif grep -q refs/heads/main; then kill -KILL $(cat ~/pid); exit 1; fi' > $hook; chmod +x $hook
        if sh -c 'echo $$ > ~/pid; exec agentroom pull'; then exit 1; fi
        while test -e .git/HEAD.lock; do sleep 0.02; done; rm $hook"#);
    assert_eq!(room.sh("git rev-list --count HEAD; cat new"), "1\nupstream\n");
    pull(&room, "");
    assert_eq!(room.text("a"), lines(&[]) + "upstream\nalice\n");
    assert_eq!(
        room.sh("git status --short --branch; ls .git/index*"),
        "## main...origin/main\n M a\n.git/index\n"
    );
}

#[test]
fn commits_of_its_own_are_merged_or_rebased_as_configured() {
    let room = with_upstream("true").mounted();
    room.by("bob", "sed -i 's/8 old/8 bob/' a");
    for (rebase, parents) in [("true", "2\n"), ("false", "3\n")] {
        room.by("alice", &format!("echo {rebase} >> b; agentroom commit --agent alice -m own"));
        upstream(&room, &format!("sed -i '1i {rebase}' a"));
        room.sh(&format!("git config pull.rebase {rebase}"));
        pull(&room, "origin main");
        assert_eq!(
            room.sh("git merge-base --is-ancestor origin/main HEAD; git rev-list -1 --parents HEAD | wc -w"),
            parents
        );
    }
    assert_eq!(room.text("a"), format!("false\ntrue\n{}", lines(&[(8, "bob")])));
    upstream(&room, "echo other >> b");
    assert_has(&room.failing("agentroom pull"), "HEAD's own commits conflict with origin/main in b");
    assert_eq!(room.sh("git status --short"), " M a\n");
}

#[test]
fn a_sparse_checkout_and_a_subfolder_keep_their_shape() {
    let mut room =
        with_upstream("mkdir sub out; cp a sub; cp a out; echo '* text=auto eol=crlf' > .gitattributes");
    room.project.push("sub");
    let room = room.mounted();
    room.by(
        "alice",
        "git -C $(git rev-parse --show-toplevel) sparse-checkout set sub; sed -i 's/8 old/8 alice/' a",
    );
    upstream(&room, "sed -i 's/2 old/2 upstream/' a sub/a out/a; echo new > out/new");
    pull(&room, "");
    assert_eq!(room.text("a"), lines(&[(2, "upstream"), (8, "alice")]));
    assert_eq!(
        room.by("alice", "git status --short; ls $(git rev-parse --show-toplevel)"),
        " M a\na\nb\nsub\n"
    );
}

#[test]
fn the_first_day_ends_with_a_pull_request_for_each_agent() {
    let page = include_str!("../../../docs/start.md");
    let mut blocks = page.split("## A pull request for each agent").nth(1).unwrap().split("```sh\n").skip(1);
    let mut next_block = || blocks.next().unwrap().split("```").next().unwrap();
    let room = with_upstream("true").mounted();
    room.by("api", "sed -i 's/2 old/2 api/' a");
    room.by("tests", "sed -i 's/3 old/3 tests/' a");
    room.sh(next_block());
    assert_eq!(
        room.sh("git -C ~/origin show work/api:a work/tests:a"),
        lines(&[(2, "api")]) + &lines(&[(3, "tests")])
    );

    upstream(&room, "git merge -q --squash origin/work/api");
    room.sh(next_block());
    assert_eq!(room.sh("git diff"), room.cli(&["commit", "--agent", "tests", "--dry-run"]));
    assert_eq!(room.sh("git show HEAD:a; cat a"), lines(&[(2, "api")]) + &lines(&[(2, "api"), (3, "tests")]));
}
