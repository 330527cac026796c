//! The board, and the page of a task.

use serde_json::{Value, json};

use super::{tab, visit};
use crate::support::{Room, assert_has, eventually};

#[test]
fn no_edge_runs_behind_a_task_and_no_name_is_cut() {
    let room = Room::with(&[]);
    let agent = "an-agent-with-a-long-name-1";
    room.sh_as(
        agent,
        "post() { agentroom task post Title --id $1 ${2:+--depends-on $2}; }
        post schema; post auth; post export schema; post login auth
        post checkout-with-a-long-id-1 schema,login; echo text > f",
    );
    let (_view, browser) = visit(&room, "board");
    browser.see(".graph:has(text:text-is('checkout-with-a-long-id-1'))");
    let hidden = "[...document.querySelectorAll('.graph path')].filter((edge) =>
        [...Array(80).keys()].map((n) => edge.getPointAtLength(edge.getTotalLength() * n / 100)).some(({ x, y }) =>
            [...document.querySelectorAll('.graph rect')].map((node) => node.getBBox()).some((box) =>
                x > box.x + 2 && x < box.x + box.width - 2 && y > box.y + 2 && y < box.y + box.height - 2))).length";
    assert_eq!(browser.count(".graph path"), 4);
    assert_eq!(browser.evaluate(hidden), "0");
    browser.click(&tab("timeline"));
    assert_has(&browser.see(".lane"), agent);
    assert_eq!(browser.evaluate("(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)(document.querySelector('.lane > *'))"), "false");
}

#[test]
fn all_that_wait_for_a_dead_task_are_stuck_and_an_old_link_opens_its_own_room() {
    let room = Room::with(&[]);
    room.sh("agentroom task post 'The old first'; for n in $(seq 62); do agentroom task post Waiting --depends-on t1; done");
    room.sh_as("alice", "agentroom task claim t1; agentroom task update t1 abandoned --reason 'No idea'");
    room.cli(&["say", "last"]);
    let (_view, browser) = visit(&room, "board&name=t63");
    browser.see(".task .badge:text-is('stuck')");
    assert!(browser.count(".graph a[data-is=stuck]") >= 62);
    browser.press("[aria-label=Replay]", "ArrowLeft");
    browser.see("header .badge:text-is('earlier')");
    browser.see(".task .badge:text-is('stuck')");
    browser.press("[aria-label=Replay]", "End");

    room.sh("agentroom say --task t1 'About it'; agentroom rooms close --status cancelled; agentroom task post 'The new first'");
    browser.see(".card:has-text('The new first')");
    browser.click(".message:has-text('About it') a");
    browser.see(".task h3:text-is('The old first')");
}

#[test]
fn a_proposal_is_read_before_any_task_and_a_task_says_what_is_going_on() {
    let room = Room::with_git(&[]);
    room.sh_as("alice", "agentroom contract api propose --body 'GET /orders' --reason Soon");
    let (_view, browser) = visit(&room, "board");
    browser.see(".block:has-text('pending'):has-text('GET /orders')");

    room.sh(
        "agentroom task post Slow --id slow --gate $'true\\nsleep 60'; agentroom task post Unwanted --id no
        agentroom task withdraw no --reason 'Not needed'",
    );
    // The delivery waits for its gate.
    room.sh_as(
        "alice",
        "agentroom task claim slow; agentroom task update slow in_progress
        timeout 2 agentroom task update slow review || true",
    );
    browser.click("#card-slow");
    browser.see(".task:has-text('The gate is running'):has-text('no changes')");
    assert_eq!(browser.see(".task pre"), "true\nsleep 60");
    browser.click("#card-no");
    browser.see(".task:has-text('withdrawn'):has-text('Not needed')");
}

/// Each value that is no list or object, with the name of its field.
fn leaves<'a>(field: &'a str, value: &'a Value, found: &mut Vec<(&'a str, &'a Value)>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(field, value)| leaves(field, value, found)),
        Value::Array(values) => values.iter().for_each(|value| leaves(field, value, found)),
        _ => found.push((field, value)),
    }
}

#[test]
fn the_page_of_a_task_has_every_field_of_task_show() {
    let room = Room::with_git(&[("types.ts", "old\n")]);
    let [alice, bob, carol] = room.join(["alice", "bob", "carol"]);
    alice.sh("agentroom contract api propose --body 'GET /orders' --path types.ts --reason 'The UI starts'");
    bob.sh("agentroom contract api@1 accept --reason 'Enough'; agentroom contract api freeze --reason 'Agreed'
        agentroom task post First --id first; agentroom task claim first; agentroom task update first in_progress
        agentroom task update first review");
    let judge = |id: &str, verdict: &str| {
        let revision = room.task(id)["rounds"][0]["revision"].clone();
        let arguments =
            json!({"id": id, "verdict": verdict, "revision": revision, "findings": "Name it better"});
        assert!(!carol.tool("task_review", arguments).is_error);
    };
    judge("first", "APPROVED");
    room.sh("agentroom task post 'Serve orders' --id orders --description 'All of them' --kind feature \
        --depends-on first --path src/ --contract api --gate 'echo the output' --gate-seconds 77");
    bob.sh("agentroom task claim orders; agentroom task update orders abandoned --reason 'Too hard'");
    alice.sh("agentroom task claim orders; agentroom task update orders in_progress; mkdir src; echo new > src/api.ts
        echo drift >> types.ts; agentroom say --task orders 'Nearly there'; agentroom task update orders review");
    eventually("the gate has run", || room.task("orders")["rounds"][0]["gate"].is_object());
    judge("orders", "CHANGES");

    let (_view, browser) = visit(&room, "board&name=orders");
    browser.see(".task:has-text('Name it better')");
    let page = browser.evaluate("document.querySelector('.task').parentNode.outerHTML").to_lowercase();
    let task = room.task("orders");
    let mut fields = Vec::new();
    leaves("", &task, &mut fields);
    assert!(fields.len() > 50);
    for (field, value) in fields {
        let shown = match (field, value) {
            // The store's own name for the revision, and what the JSON has where it has nothing to say.
            ("tree", _) | (_, Value::Null | Value::Bool(false)) => continue,
            ("is_room_open" | "is_folder", _) => continue,
            ("is_commit", _) => "delivered commit".into(),
            ("base" | "revision", Value::String(id)) => id[..12].into(),
            (_, Value::String(text)) => text.trim().to_lowercase().replace("in_progress", "in progress"),
            (_, other) => other.to_string(),
        };
        assert!(page.contains(&shown), "{field} is {value}, which is not in:\n{page}");
    }
}
