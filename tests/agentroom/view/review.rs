//! One agent's work as a diff, and what is done with it.

use serde_json::json;

use super::{button, timed, visit};
use crate::support::sample::{ALICE, BASE, BOB, BOTH, F};
use crate::support::{Agent, Room, assert_has};

fn two_at_work() -> (Room, [Agent; 2]) {
    let room = Room::with_git(&[(F, BASE)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    bob.look(F);
    alice.write(F, ALICE);
    bob.write(F, BOB);
    (room, [alice, bob])
}

#[test]
fn it_has_every_kind_of_change_and_nobody_elses() {
    let files = [(F, BASE), ("old.md", "one\ntwo\n"), ("gone", "x\n"), ("run", "y\n"), ("dos", "z\n")];
    let room = Room::with_git(&files);
    room.sh_as("bob", "echo '// by bob' >> server.ts");
    room.sh_as(
        "alice",
        r"sed -i '1i const port = 1' server.ts; mv old.md new.md; rm gone; chmod +x run
        sed -i 's/$/\r/' dos; printf '\0\1' > logo.png",
    );
    let (_view, browser) = visit(&room, "review&name=alice");
    for (path, remark) in [
        ("new.md", "old.md"),
        ("gone", "deleted"),
        ("run", "file → executable"),
        ("dos", "line ends LF → CRLF"),
        ("logo.png", "binary, 2 bytes"),
    ] {
        assert_has(&browser.see(&format!(".patch[aria-label='{path}'] > header")), remark);
    }
    browser.see(".row[data-sign='+'] .hljs-keyword:text-is('const')");
    assert!(!browser.see("main").contains("by bob"));

    let focused = || browser.evaluate("document.activeElement.closest('.patch').ariaLabel");
    browser.press("nav a", "n");
    let first = focused();
    browser.call(json!(["press", "n"]));
    assert_ne!(focused(), first);
    browser.call(json!(["press", "p"]));
    assert_eq!(focused(), first);
}

#[test]
fn a_comment_reaches_its_agent_with_the_place_and_a_viewed_file_opens_when_it_changes() {
    let (room, [alice, _bob]) = two_at_work();
    let (_view, browser) = visit(&room, "review&name=alice");
    browser.click("[aria-label='Comment on line 1']");
    browser.fill("[aria-label=Comment]", "Is db used?");
    browser.click(&button("Send"));
    browser.see("div.comment:has-text('Is db used?')");
    assert_has(
        &alice.tool("room_read", json!({})).text,
        "On server.ts, line 1 (import { db } from './db'): Is db used?",
    );

    browser.click(".viewed input");
    browser.miss(".row");
    alice.sh("echo '// more' >> server.ts");
    browser.click("button:has-text('alice has saved since')");
    browser.see(".row:has-text('// more')");
    browser.see("text=1 file, 0 viewed");
}

#[test]
fn work_is_put_on_a_branch_committed_and_undone_each_after_a_preview() {
    let (room, _agents) = two_at_work();
    let (_view, browser) = visit(&room, "review&name=alice");
    let commit = |message| {
        browser.see(".verdict:has-text('The commit has 1 file')");
        browser.fill("[aria-label='Commit message']", message);
        browser.click(&button("Commit it"));
        browser.miss(".verdict");
    };
    browser.fill("[aria-label=Branch]", "db");
    browser.click(&button("Put on a branch…"));
    commit("Import db");
    assert_eq!(room.sh("git show db:server.ts; git show HEAD:server.ts"), [ALICE, BASE].concat());

    browser.click("main a.button:has-text('bob')");
    browser.see("text=Uncommitted work of bob");
    browser.click(&button("Commit…"));
    commit("Add a route");
    assert_eq!(room.sh("git show HEAD:server.ts; cat server.ts"), [BOB, BOTH].concat());
    room.sh(&browser.see(".result:has-text('Commit to main') code"));
    assert_eq!(room.sh("git show HEAD:server.ts"), BASE);

    browser.click(&button("Undo…"));
    browser.see(".row[data-sign='-']:has-text('/health')");
    browser.click(&button("Undo it"));
    browser.see(".result[data-is=done]:has-text('Undo the work of bob')");
    assert_eq!(room.text(F), ALICE);
}

#[test]
fn work_that_has_changed_since_its_preview_is_neither_committed_nor_undone() {
    let (room, [alice, _bob]) = two_at_work();
    let (_view, browser) = visit(&room, "review&name=alice");
    browser.click(&button("Commit…"));
    browser.fill("[aria-label='Commit message']", "Import db");
    alice.sh("echo '// unseen' >> server.ts");
    browser.click(&button("Commit it"));
    assert_has(&browser.see(".result[data-is=failed]"), "has changed since the preview");
    browser.click(&button("Cancel"));

    browser.click(&button("Undo…"));
    browser.see(&button("Undo it"));
    alice.sh("echo '// unseen too' >> server.ts");
    browser.click(&button("Undo it"));
    browser.see(".result[data-is=failed]:has-text('Undo the work')");
    assert_eq!(room.sh("git rev-list --count HEAD; grep -c unseen server.ts"), "1\n2\n");
}

#[test]
fn of_200_files_and_20_000_lines_only_those_in_sight_are_drawn() {
    let room = Room::with_git(&[]);
    room.sh("for n in $(seq 100 299); do seq -f 'const old%g = 1' 50 > f$n.ts; done; git add -A; git commit -qm files");
    room.sh_as("alice", "sed -i s/old/new/ *.ts");
    let (_view, browser) = visit(&room, "review");
    browser.see("main a.button:has-text('alice')");
    timed("a review of 200 files", || {
        browser.click("main a.button:has-text('alice')");
        browser.see(".row:has-text('const new50')");
    });
    assert_has(&browser.see(".summary").replace(',', ""), "+10000");
    assert!(browser.count(".row") < 2000);
    browser.evaluate("document.querySelector('[aria-label=\"f299.ts\"]').scrollIntoView()");
    browser.see("[aria-label='f299.ts'] .row");
}
