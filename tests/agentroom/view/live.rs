//! The page of a room that is at work.

use serde_json::json;

use super::{SETTINGS, overlap, serve, tab, timed};
use crate::support::sample::{ALICE, BASE, BOB, F};
use crate::support::{Browser, Room, assert_has};

const VIEWS: [&str; 5] = ["overview", "review", "files", "timeline", "board"];

#[test]
fn an_overlap_appears_with_its_diff_and_goes_when_its_command_has_run() {
    let room = Room::with(&[SETTINGS]);
    let ((view, url), browser) = (serve(&room), Browser::start());
    browser.open(&url);
    browser.see("text=Nobody has joined yet");
    browser.see(".calm");

    let agents = room.join(["alice", "bob"]);
    agents[0].tool("room_claim", json!({"path": "settings.sh", "note": "the port"}));
    agents[0].tool("room_broadcast", json!({"status": "blocked"}));
    assert_has(&browser.see("[aria-label=alice]:has-text('blocked'):has-text('the port')"), "settings.sh");
    overlap(&agents);
    browser.see(".need[data-is=overlap] tr[data-sign='+']:has-text('# | PORT=8080')");
    browser.see(".tree a[title='alice: 1 save\\A bob: 1 save']");

    browser.click(".need .shell summary");
    room.sh(&browser.see(".need .command code"));
    browser.miss(".need[data-is=overlap]");
    assert_eq!(room.text("settings.sh"), "NAME=shop\nPORT=3000\n");
    browser.see(".calm");

    drop(view);
    browser.see(".notice:has-text('has ended')");
}

#[test]
fn overwrites_broken_merges_and_stuck_tasks_come_with_commands_that_work() {
    let json = "{\n  \"a\": 1,\n  \"m\": 2,\n  \"z\": 3\n}\n";
    let room = Room::with(&[("a.json", json), ("it's notes", "one\n")]);
    let [alice, bob, carol] = room.join(["alice", "bob", "carol"]);
    bob.look("a.json");
    alice.edit("a.json", "{\n", "{\n  \"port\": 1,\n");
    bob.write("a.json", &json.replace("  \"z\"", "  \"port\": 2,\n  \"z\""));
    alice.write("it's notes", "one\nby alice\n");
    bob.sh("rm it*");
    carol.sh("agentroom task post Orphan --id orphan; agentroom task claim orphan");
    drop(carol);

    let ((_view, url), browser) = (serve(&room), Browser::start());
    browser.open(&url);
    browser.see("[data-is=overwrite] tr[data-sign='-']:has-text('by alice')");
    for kind in ["overwrite", "broken_merge", "stuck"] {
        browser.click(&format!(".need[data-is={kind}][open] .shell summary"));
        room.sh(&browser.see(&format!(".need[data-is={kind}][open] .command code")));
        browser.miss(&format!(".need[data-is={kind}]"));
    }
    assert_eq!(room.text("it's notes"), "one\nby alice\n");
}

#[test]
fn the_slider_goes_through_a_files_versions_with_the_author_of_each_character() {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    bob.look(F);
    alice.write(F, ALICE);
    bob.write(F, BOB);
    alice.look(F);
    alice.edit(F, "/health", "/ready");
    alice.sh("mkdir src; mv server.ts src/main.ts");

    let ((_view, url), browser) = (serve(&room), Browser::start());
    browser.open(&url);
    browser.press(".tree a:has-text('main.ts')", "Enter");
    let authors = || {
        let stretches = "document.querySelectorAll('tr:not([data-sign=\"-\"]) .by')";
        browser
            .evaluate(&format!("[...{stretches}].map((by) => `${{by.title}}:${{by.textContent}}`).join('|')"))
    };
    let import = "alice:import { db } from './db'";
    for (key, version, expected) in [
        ("End", 4, format!("{import}|bob:app.get('/|alice:ready|bob:', ok)")),
        ("ArrowLeft", 3, format!("{import}|bob:app.get('/health', ok)")),
        ("ArrowLeft", 2, import.into()),
        ("Home", 1, String::new()),
    ] {
        browser.press("[aria-label=Version]", key);
        browser.see(&format!("text=Version {version} of 4"));
        assert_eq!(authors(), expected);
    }
    browser.press("[aria-label=Version]", "End");
    bob.sh("echo '// the end' >> src/main.ts");
    browser.see("tr[data-sign='+']:has-text('// the end')");
    assert_eq!(browser.evaluate("document.activeElement.ariaLabel"), "Version");
}

#[test]
fn a_post_reaches_the_agents_and_a_draft_outlasts_an_update() {
    let room = Room::with(&[]);
    let [alice] = room.join(["alice"]);
    let ((_view, url), browser) = (serve(&room), Browser::start());
    browser.open(&url);
    browser.press("textarea", "S");
    alice.sh("agentroom say meanwhile");
    browser.see(".message:has-text('meanwhile')");
    browser.call(json!(["type", "top for today\n"]));
    assert_has(&browser.see(".message:has-text('Stop for today')"), "user");
    assert_has(&alice.tool("room_read", json!({})).text, "user says: \"Stop for today\"");

    browser.evaluate("document.querySelector('textarea').value = 'x'.repeat(5000), 0");
    browser.click("text=Post");
    browser.see("[role=alert]:has-text('the limit is 4000')");
    browser.click(".unsent button:text-is('Edit')");
    assert_eq!(browser.evaluate("document.querySelector('textarea').value.length"), "5000");
}

#[test]
fn hostile_text_stays_text_live_and_in_an_export() {
    let markup = "</script><img src=x onerror=alert(1)><!--<script>";
    let name = "<img src=x onerror=alert(2)>\u{202e}&#.js";
    let room = Room::with(&[]);
    let [mallory] = room.join(["mallory"]);
    mallory.write(name, markup);
    mallory.tool("room_claim", json!({"path": name, "note": markup}));
    mallory.tool("room_broadcast", json!({"message": format!("{markup}\x1b[2J")}));
    room.cli(&["task", "post", markup, "--id=t", "--description", markup]);
    let file = room.root.join("room.html");
    room.cli(&["view", "--export", file.to_str().unwrap()]);

    let ((_view, live), browser) = (serve(&room), Browser::start());
    for url in [live, format!("file://{}", file.display())] {
        browser.open(&url);
        assert_eq!(browser.see(".message .words"), format!("{markup}\\u{{1b}}[2J"));
        assert_eq!(browser.see(".holds q"), markup);
        assert_eq!(browser.see(".tree a .path"), name.replace('\u{202e}', "\\u{202e}"));
        browser.click(".tree a");
        assert_eq!(browser.see(".code .text"), markup);
        browser.click(&tab("timeline"));
        assert_has(&browser.see(".events"), markup);
        browser.click(&tab("board"));
        browser.click(".graph a");
        assert_eq!(browser.see(".task h3"), markup);
        assert_eq!(browser.count("img"), 0);
    }
}

#[test]
fn a_log_of_100_000_events_loads_and_no_view_grows_with_it() {
    let room = Room::with(&[(F, BASE)]);
    room.sh("echo more >> server.ts");
    room.stop(rustix::process::Signal::TERM);
    // Sending them would take minutes.
    let fill = "WITH RECURSIVE n(seq) AS (SELECT max(seq) + 1 FROM events UNION ALL SELECT seq + 1 FROM n WHERE seq < 100000)
        INSERT INTO events (seq, kind, agent, change, event) SELECT seq, 'message', 'a' || (seq % 30), 1, json_object(
            'seq', seq, 'time', '2026-01-01T00:00:00Z', 'agent', 'a' || (seq % 30), 'kind', 'message', 'message', 'number ' || seq
        ) FROM n";
    let state =
        room.home.join(".local/state/agentroom").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let log = state.map(|folder| folder.join("room.db")).find(|log| log.exists()).unwrap();
    rusqlite::Connection::open(log).unwrap().execute(fill, []).unwrap();
    room.start();

    let ((_view, url), browser) = (serve(&room), Browser::start());
    timed("loading", || {
        browser.open(&url);
        browser.see(".message:has-text('number 100000')");
    });
    for view in VIEWS {
        timed(view, || {
            browser.press(&tab(view), "Enter");
            browser.see(&format!("{}[aria-current]", tab(view)));
        });
        if view == "timeline" {
            timed("all events in the lanes", || {
                browser.press("button:text-is('All')", "Enter");
                browser.see("[aria-pressed=true]:text-is('All')");
            });
        }
        assert!(browser.count("*") < 4000, "{view}");
    }
    timed("a new message", || {
        room.cli(&["say", "one more"]);
        browser.see(".message:has-text('one more')");
    });
    timed("a step back", || {
        browser.press("[aria-label=Replay]", "ArrowLeft");
        browser.miss(".message:has-text('one more')");
    });
}

#[test]
fn every_view_fits_a_narrow_window_in_light_and_dark() {
    let room = Room::with(&[SETTINGS]);
    let agents = room.join(["alice", "an-agent-with-a-name-that-goes-on-and-on-and-on-and-on-and-on"]);
    overlap(&agents);
    agents[1]
        .sh(&format!("agentroom task post {0} --id t; agentroom say {0}; echo {0} > {0}", "long".repeat(40)));
    let ((_view, url), browser) = (serve(&room), Browser::start());
    browser.open(&url);
    browser.see(".need .code");
    let backgrounds = ["light", "dark"].map(|scheme| {
        browser.call(json!(["appear", 360, scheme]));
        for view in VIEWS {
            browser.press(&tab(view), "Enter");
            browser.see(&format!("{}[aria-current]", tab(view)));
            let widths =
                "[document.documentElement, document.querySelector('main')].map((box) => box.scrollWidth)";
            assert_eq!(browser.evaluate(widths), "360,360", "{view}");
        }
        browser.evaluate("getComputedStyle(document.body).backgroundColor")
    });
    assert_ne!(backgrounds[0], backgrounds[1]);
}

#[test]
fn the_last_check_and_a_pause_are_shown() {
    let room = Room::with_git(&[("a.txt", "a\n")]);
    let ((_view, url), browser) = (serve(&room), Browser::start());
    browser.open(&url);
    let [bob] = room.join(["bob"]);
    bob.sh("echo '<b>bad</b>' >> a.txt");
    room.sh("! agentroom check -- sh -c '! grep bad a.txt'");
    assert_has(&browser.see("section:has-text('Last check')"), "Those of bob make it fail");
    browser.see("header.top:has-text('main'):has-text('check failed')");
    browser.see("pre:has-text('<b>bad</b>')");
    room.cli(&["pause", "bob"]);
    browser.see("[aria-label=bob]:has-text('paused')");
    room.cli(&["resume", "bob"]);
    browser.see("[aria-label=bob]:has-text('working')");
}

#[test]
fn firefox_shows_a_review_and_settles_an_overlap() {
    let room = Room::with_git(&[SETTINGS]);
    let agents = room.join(["alice", "bob"]);
    overlap(&agents);
    let ((_view, url), browser) = (serve(&room), Browser::firefox());
    browser.open(&url);
    browser.click(".need button:has-text('Keep bob')");
    browser.see(".result[data-is=done]");
    browser.click("[aria-label=bob] a:text-is('Review')");
    browser.see(".row[data-sign='+']:has-text('PORT=8080')");
}
