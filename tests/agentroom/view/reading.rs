//! Nothing moves under the reader.

use super::{SETTINGS, overlap, tab, visit};
use crate::support::Room;

#[test]
fn the_channel_and_the_open_card_stay_as_news_arrive() {
    let room = Room::with(&[SETTINGS, ("notes", "one\n")]);
    let agents = room.join(["alice", "bob"]);
    overlap(&agents);
    room.sh("for n in $(seq 20); do agentroom say $'a\\nb\\nc'$n; done");
    let (_view, browser) = visit(&room, "overview");
    browser.see(".message:has-text('c20')");
    browser.evaluate("document.querySelector('.messages').scrollTop = 100");
    agents[0].sh("echo by alice >> notes; agentroom say newer");
    agents[1].sh("rm notes");
    browser.see(".need[data-is=overwrite]");
    browser.see(".message:has-text('newer')");
    assert_eq!(browser.evaluate("document.querySelector('.messages').scrollTop"), "100");
    assert_eq!(
        browser.evaluate("[...document.querySelectorAll('.need[open]')].map((it) => it.dataset.is)"),
        "overlap"
    );
}

#[test]
fn the_open_file_stays_and_one_low_in_the_tree_opens_in_sight() {
    let room = Room::with(&[]);
    room.sh("for n in $(seq 10 90); do echo text $n > f$n; done; agentroom say done");
    let (_view, browser) = visit(&room, "files");
    browser.see(".file:has-text('text 90')");
    room.sh("echo more >> f10; agentroom say saved");
    browser.see(".message:has-text('saved')");
    assert_eq!(browser.see(".file h2"), "f90");

    browser.click(".tree a:has-text('f89')");
    browser.see(".file:has-text('text 89')");
    let top =
        browser.evaluate("Math.round(document.querySelector('.file .code').getBoundingClientRect().top)");
    assert!((0..800).contains(&top.parse::<i32>().unwrap()), "{top}");
}

#[test]
fn the_timelines_filter_outlasts_going_back_and_focus_follows_a_card() {
    let room = Room::with(&[]);
    let [alice] = room.join(["alice"]);
    room.sh("agentroom task post One; agentroom task post Two; agentroom say hello");
    let (_view, browser) = visit(&room, "timeline");
    browser.click(".toggle:has-text('message')");
    browser.click(&tab("board"));
    browser.press("#card-t1", "Shift");
    alice.sh("agentroom task claim t1");
    browser.see(".column[data-is=claimed] #card-t1");
    assert_eq!(browser.evaluate("document.activeElement.id"), "card-t1");
    browser.evaluate("history.back()");
    browser.see(".toggle[aria-pressed=false]:has-text('message')");
}
