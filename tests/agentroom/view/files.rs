//! What the page says of files is so.

use super::{SETTINGS, tab, visit};
use crate::support::{Room, assert_has};

#[test]
fn a_moved_file_is_listed_and_stays_open() {
    let room = Room::with_git(&[("a", "of a\n"), ("lib/b", "of b\n"), ("c", "of c\n")]);
    room.sh("echo more >> lib/b; echo more >> c");
    let (_view, browser) = visit(&room, "files&name=lib%2Fb");
    browser.see(".file:has-text('of b')");
    room.sh("git mv a moved; git mv lib src; agentroom say done");
    browser.see(".file h2:has-text('src/b')");
    browser.see(".message");
    browser.click(".tree .path:text-is('moved')");
    browser.see(".file:has-text('of a')");
}

#[test]
fn line_ends_an_empty_file_and_the_time_before_a_file_are_named() {
    let room = Room::with(&[("dos", "one\n")]);
    room.sh(
        r"agentroom say first; sed -i 's/$/\r/' dos; touch empty; echo later > new; agentroom say $'a\r\nb'",
    );
    let (_view, browser) = visit(&room, "files&name=dos");
    browser.see("text=changed its line ends from LF to CRLF");
    assert!(!browser.see("body").contains("u{d}"));
    browser.click(".tree a:has-text('empty')");
    browser.see("text=made it, empty");
    browser.click(".tree a:has-text('new')");
    browser.see(".file:has-text('later')");
    browser.press("[aria-label=Replay]", "Home");
    browser.see("text=There was no such file at this point");
}

#[test]
fn the_address_of_an_early_save_opens_that_save() {
    let room = Room::with(&[("f", "0\n")]);
    room.sh("for n in $(seq 600); do echo save $n > f; done");
    let seq = &room.logged("write", &["seq"])[9];
    let (_view, browser) = visit(&room, &format!("files&name=f&at={seq}"));
    browser.see("text=Version 11 of 601");
    assert_eq!(browser.see("tr[data-sign='+'] .text"), "save 10");
}

#[test]
fn a_card_shows_the_disputed_lines_of_a_long_save() {
    let lines: String = (1..=200).map(|n| format!("V{n}=old\n")).collect();
    let room = Room::with(&[("long.sh", &lines)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    bob.look("long.sh");
    alice.edit("long.sh", "V150=old", "V150=alice");
    bob.write("long.sh", &lines.replacen("old", "new", 30).replace("V150=old", "V150=bob"));
    let (_view, browser) = visit(&room, "overview");
    assert_has(&browser.see(".need .code"), "V150=bob");
}

#[test]
fn a_broken_merge_is_reported_at_its_line() {
    let json = "{\n  \"a\": 1,\n  \"m\": 2,\n  \"z\": 3\n}\n";
    let room = Room::with(&[("a.json", json)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    bob.look("a.json");
    alice.edit("a.json", "  \"z\"", "  \"port\": 1,\n  \"z\"");
    bob.write("a.json", &json.replace("{\n", "{\n  \"port\": 2,\n"));
    let (_view, browser) = visit(&room, "overview");
    assert_has(&browser.see(".need summary"), "line 4");
}

#[test]
fn a_new_file_shows_before_its_event_and_is_in_an_export_at_once() {
    let room = Room::with(&[SETTINGS]);
    let (_view, browser) = visit(&room, "overview");
    // It has no event for as long as it is open.
    let open = std::fs::File::create(room.mount.join("unfinished")).unwrap();
    browser.see(".tree a:has-text('unfinished')");
    drop(open);

    room.sh("echo text > last; rm settings.sh; agentroom view --export ../room.html");
    browser.open(&format!("file://{}/room.html", room.root.display()));
    browser.click(&tab("files"));
    browser.see(".tree a:has-text('last')");
    browser.see(".tree a:has-text('settings.sh'):has-text('deleted')");
}

#[test]
fn an_export_holds_no_earlier_one() {
    let room = Room::with(&[]);
    let sizes =
        room.sh("for n in 1 2 3 4; do agentroom view --export room.html >&2; wc -c < room.html; done");
    let sizes = Vec::from_iter(sizes.lines().map(|size| size.parse::<usize>().unwrap()));
    assert!(sizes[3] < sizes[0] + 10_000, "{sizes:?}");
}
