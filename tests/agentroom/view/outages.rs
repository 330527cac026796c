//! The page while the daemon or `view` is away.

use rustix::process::{Pid, Signal, kill_process};

use super::{SETTINGS, button, serve, visit};
use crate::support::{Room, assert_has};

#[test]
fn a_suspended_daemon_is_not_live_and_a_fresh_state_replaces_the_old_room() {
    let room = Room::with(&[SETTINGS]);
    room.cli(&["say", "of the old room"]);
    let (_view, browser) = visit(&room, "overview");
    browser.see("header .badge:text-is('live')");
    let daemon = Pid::from_raw(room.daemon_pid().cast_signed()).unwrap();
    kill_process(daemon, Signal::STOP).unwrap();
    browser.see("header .badge:text-is('offline')");
    kill_process(daemon, Signal::CONT).unwrap();
    browser.see("header .badge:text-is('live')");

    room.stop(Signal::TERM);
    std::fs::remove_dir_all(room.state()).unwrap();
    room.start();
    room.cli(&["say", "of the new room"]);
    browser.see(".message:has-text('of the new room')");
    assert_eq!(browser.count(".message"), 1);
}

#[test]
fn after_a_crash_an_agent_is_cut_off_and_a_file_that_failed_to_open_opens() {
    let room = Room::with(&[SETTINGS]);
    let [alice] = room.join(["alice"]);
    alice.edit("settings.sh", "80", "3000");
    let (_view, browser) = visit(&room, "overview");
    browser.see("[aria-label=alice]:has-text('working')");
    room.stop(Signal::KILL);
    browser.see("[aria-label=alice]:has-text('unknown')");
    browser.click(".tree a");
    browser.see(".file:has-text('lost its daemon')");
    room.start();
    browser.see(".file:has-text('PORT=3000')");
    browser.click("nav a:has-text('overview')");
    browser.see("[aria-label=alice]:has-text('cut off')");
}

#[test]
fn a_post_that_view_never_took_stays_in_sight_and_one_that_it_took_is_not_repeated() {
    let room = Room::with(&[]);
    let (mut view, browser) = visit(&room, "overview");
    let post = |text| {
        browser.fill("textarea", text);
        browser.click(&button("Post"));
    };
    post("taken");
    browser.see(".message:has-text('taken')");
    kill_process(Pid::from_child(&view.process), Signal::STOP).unwrap();
    post("stalled");
    browser.fill("textarea", "typed on");
    view.process.kill().unwrap();
    assert_has(&browser.see(".unsent:has-text('unconfirmed')"), "stalled");
    assert_eq!(browser.evaluate("document.querySelector('textarea').value"), "typed on");

    let (_view, url) = serve(&room);
    browser.open(&url);
    browser.see(".message:has-text('taken')");
    post("taken");
    browser.see("text=got these words from you already");
    assert_eq!(room.events("message").len(), 1);

    browser.press("[aria-label=Replay]", "Home");
    browser.see("text=No messages yet");
    post("from the past");
    browser.see(".message:has-text('from the past')");
}
