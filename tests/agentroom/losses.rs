//! Uncommitted work that somebody else removed: when it is listed, and what its command brings back.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Room, assert_has};

const LINES: &str = "one original\ntwo original\nthree original\nfour original\n";
const BOBS_EDIT: &str = "bob: sed -i 's/four original/four bob/' a.txt";
const WIPE: &str = "alice: git checkout -q a.txt";
/// A step after which the files are as the repair has to leave them.
const WANTED: &str = "wanted";

fn room() -> Room {
    Room::with_git(&[("a.txt", LINES), ("d/b.txt", "b\nc\n"), ("open.txt", "no\nend"), ("x.bin", "\0one")])
}

/// Each step is `WHO: SCRIPT`.
fn run(room: &Room, step: &str) {
    match step.split_once(": ").unwrap() {
        ("user", script) => room.sh(script),
        (agent, script) => room.cli(&["exec", "--agent", agent, "--", "sh", "-ec", script]),
    };
}

fn files(room: &Room) -> String {
    room.sh("find * ! -type d | sort | while read -r file; do echo \"== $file\"; cat \"$file\"; done")
}

fn items(room: &Room) -> Vec<String> {
    let needs = room.json(&["status"])["needs"].take();
    needs.as_array().unwrap().iter().map(|need| need["text"].as_str().unwrap().into()).collect()
}

/// Runs the first command that `status` offers.
fn repair(room: &Room) -> String {
    room.sh(room.json(&["status"])["needs"][0]["command"].as_str().unwrap())
}

/// Returns the item's text.
#[track_caller]
fn one_item_comes_back(steps: &[&str]) -> String {
    let room = room();
    let mut wanted = String::new();
    for &step in steps {
        if step == WANTED { wanted = files(&room) } else { run(&room, step) }
    }
    let listed = items(&room);
    assert_eq!(listed.len(), 1, "{steps:?}: {listed:?}");
    repair(&room);
    assert_eq!((files(&room), items(&room)), (wanted, Vec::new()), "{steps:?}");
    listed.concat()
}

#[track_caller]
fn nothing_is_listed(steps: &[&str]) {
    let room = room();
    for step in steps {
        run(&room, step);
    }
    assert_eq!(items(&room), [""; 0], "{steps:?}");
}

#[test]
fn one_git_command_is_one_item_with_true_counts() {
    let work =
        "bob: sed -i 2d a.txt; echo more >> a.txt; git mv d e; git rm -q open.txt; printf '\\0two' > x.bin";
    assert_eq!(
        one_item_comes_back(&[work, WANTED, "alice: git reset --hard"]),
        "alice's `git reset --hard` removed uncommitted work by bob in 5 files (a.txt, d/b.txt, e/b.txt, \
         open.txt, x.bin): 1 written line, 1 deleted line, 2 whole files, 1 deleted file, 1 rename."
    );
    // It is children of the stash that wipe the files.
    let new_files = "carol: echo new > n.txt; : > empty; ln -s a.txt link";
    let item = one_item_comes_back(&[BOBS_EDIT, new_files, WANTED, "user: git stash -u"]);
    assert_has(&item, "user's `git stash -u` removed uncommitted work by bob, carol in 4 files");
    one_item_comes_back(&["bob: echo 1 > d/one; echo 2 > d/two", WANTED, "alice: rm d/one d/two"]);
}

#[test]
fn every_kind_of_work_comes_back() {
    for work in [
        "bob: sed -i '1{h;d};$G' a.txt",
        "bob: sed -i 's/two original/two/' a.txt",
        "bob: printf '\\nmore' >> open.txt",
        "bob: printf '\\nmore\\n' >> open.txt",
        "bob: mv a.txt z.txt",
        "bob: printf '*.txt eol=crlf\\n' > .git/info/attributes; rm a.txt; git checkout a.txt; sed -i s/one/1/ a.txt",
        "user: echo mine >> a.txt",
    ] {
        one_item_comes_back(&[work, WANTED, "alice: git reset --hard"]);
    }
    one_item_comes_back(&[BOBS_EDIT, "bob: git add a.txt; sed -i s/bob/robert/ a.txt", WANTED, WIPE]);
    one_item_comes_back(&["bob: echo important words >> a.txt", WANTED, "alice: sed -i '$d' a.txt"]);
    one_item_comes_back(&[
        BOBS_EDIT,
        WANTED,
        "alice: cat a.txt; git show HEAD:a.txt > ../old; cp ../old a.txt",
    ]);
}

#[test]
fn the_removers_own_edits_stay_gone() {
    for own in ["s/one original/mutant/", "s/four/mutant/", "s/total > limit/total < other/", "$a extra"] {
        let own = format!("alice: sed -i '{own}' a.txt");
        one_item_comes_back(&[
            BOBS_EDIT,
            "bob: echo 'if total > limit and ready' >> a.txt",
            WANTED,
            &own,
            WIPE,
        ]);
    }
}

#[test]
fn what_is_committed_reworded_or_meant_is_no_loss() {
    let line = "bob: echo \"call('a', tpyo)\" >> a.txt";
    for removal in [
        "alice: git stash; git stash pop",
        "alice: sed -i s/tpyo/typo/ a.txt",
        "alice: sed -i '$s/.*/call(\\n  \"a\",\\n  tpyo,\\n)/' a.txt",
        "alice: agentroom restore --undo --agent bob",
        "alice: tail -1 a.txt >> d/b.txt; sed -i '$d' a.txt",
        "alice: git commit -am all; git reset --hard HEAD~1",
        "alice: git commit -am all; sed -i '$d' a.txt; git commit -am less",
        "alice: git switch -c side; git rm open.txt; git commit -am all; git switch main",
        "user: sed -i '$d' a.txt",
        "bob: git checkout a.txt",
    ] {
        nothing_is_listed(&[line, removal]);
    }
    nothing_is_listed(&[line, WIPE, line, "bob: sed -i '$d' a.txt"]);
}

#[test]
fn a_loss_outlasts_later_saves_a_failed_pop_gc_a_rename_and_a_remount() {
    let room = room();
    for step in [BOBS_EDIT, "alice: git stash", "carol: sed -i s/one/first/ a.txt", "alice: ! git stash pop"]
    {
        run(&room, step);
    }
    run(&room, "bob: echo unrelated >> a.txt; agentroom gc --keep-days 0; mv a.txt z.txt");
    room.stop(Signal::TERM);
    room.start();
    assert_has(
        &room.cli(&["status"]),
        "! z.txt: alice's `git stash` removed uncommitted work by bob: 1 written line.",
    );
    repair(&room);
    assert_eq!(room.text("z.txt"), "first original\ntwo original\nthree original\nfour bob\nunrelated\n");
    assert_eq!(items(&room), [""; 0]);
}

#[test]
fn each_wipe_is_listed_and_what_comes_back_is_its_authors_again() {
    let room = room();
    for step in [BOBS_EDIT, WIPE, "bob: echo ok >> a.txt", WIPE, "carol: sed -i s/one/first/ a.txt"] {
        run(&room, step);
    }
    assert_eq!(items(&room).len(), 2);
    repair(&room);
    repair(&room);
    assert_has(&room.cli(&["blame", "a.txt"]), "bob    four bob\nbob    ok\n");
    run(&room, "user: git checkout a.txt");
    assert_has(&items(&room).concat(), "by bob, carol: 3 written lines");
}

#[test]
fn later_edits_of_the_lost_lines_and_under_the_old_name_are_kept() {
    let room = room();
    let renames = "bob: git mv d/b.txt moved.txt";
    let later = "carol: sed -i 's/four original/four carol/' a.txt; echo later >> d/b.txt";
    for step in [BOBS_EDIT, renames, "alice: git reset --hard", later] {
        run(&room, step);
    }
    assert_has(&repair(&room), "check both versions of them in a.txt");
    assert_has(&room.text("a.txt"), "four bob\nfour carol\n");
    assert_eq!((room.text("moved.txt"), items(&room)), ("b\nc\nlater\n".into(), Vec::new()));
}

#[test]
fn a_repair_says_that_its_result_does_not_parse() {
    let room = Room::with_git(&[("a.py", "if x > 1:\n    go()\n")]);
    for step in ["bob: sed -i s/1/2/ a.py", "alice: git checkout -q a.py", "carol: sed -i s/1/3/ a.py"] {
        run(&room, step);
    }
    assert_has(&repair(&room), "a.py needs mending: it does not parse");
}

#[test]
fn a_dismissed_item_stays_gone() {
    let room = room();
    for step in [BOBS_EDIT, "bob: echo more >> d/b.txt", "alice: git reset --hard"] {
        run(&room, step);
    }
    let seq = room.json(&["status"])["needs"][0]["seq"].to_string();
    room.cli(&["dismiss", &seq]);
    room.stop(Signal::TERM);
    room.start();
    run(&room, "bob: echo again >> a.txt");
    assert_eq!(items(&room), [""; 0]);
    for (arguments, cause) in [
        (&["dismiss", &seq][..], "has no open item"),
        (&["dismiss", "1"], "event 1 has no open item"),
        (&["dismiss", "999"], "there is no event 999"),
        (&["restore", "--lost", &seq], "no work that event"),
    ] {
        assert_has(&room.refusal(arguments), cause);
    }
}

#[test]
fn news_say_you_name_the_command_and_show_the_lines() {
    let room = room();
    let [alice, bob] = room.join(["alice", "bob"]);
    let news = |agent: &crate::support::Agent| agent.tool("room_release", json!({})).text;
    bob.sh("echo 'a tpyo' >> a.txt");
    alice.sh("git stash -q && git stash pop -q");
    assert!(!news(&bob).contains("removed"));
    alice.sh("sed -i s/tpyo/typo/ a.txt; echo ok");
    assert_has(&news(&bob), "alice changed or removed text that you wrote in a.txt");
    bob.sh("echo precious >> d/b.txt");
    alice.sh("git reset --hard && git switch -qc side");
    let told = news(&bob);
    assert_has(&told, "alice's `git reset --hard` removed uncommitted work that you did in 2 files");
    assert_has(&told, "\n+precious");
    assert_has(&told, "alice's `git switch -qc side` switched this folder from branch main to branch side");
    assert_has(&news(&alice), "Your `git reset --hard` removed uncommitted work by bob");
    assert_has(&room.cli(&["status"]), "On branch side.");
    room.sh("git switch -q --detach");
    assert_has(&room.cli(&["status"]), "On a detached HEAD.");
}
