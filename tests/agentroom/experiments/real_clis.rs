//! An experiment with the real CLIs, against a scripted model.

use std::fs;

use serde_json::json;

use super::{Lab, column};
use crate::support::clis::{Cli, Model, Reply, TOKENS_OUT, Turn, play};
use crate::support::{assert_has, fail, succeed};

/// Each agent writes a file of its own, after a message and before waiting for the other's.
fn script(turn: &Turn) -> Reply {
    if turn.text.contains("Grade the work") {
        return Reply::Say(r#"{"coverage": 1, "correctness": 0.5, "quality": 0.25, "tests": 0}"#.into());
    }
    let (mine, theirs) = if turn.cli == Cli::Claude { ("one", "two") } else { ("two", "one") };
    let room = [
        Reply::Tool("room_claim", json!({"path": format!("{mine}.ts")})),
        Reply::Tool("room_broadcast", json!({"message": format!("I take {mine}")})),
    ];
    let work = [
        Reply::Shell(format!("echo 'function {mine}() {{}} // by agent-1' > {mine}.ts")),
        Reply::Shell(format!("timeout 60 sh -c 'until [ -s {theirs}.ts ]; do sleep 0.1; done'")),
    ];
    let has_room = turn.text.contains("room_claim");
    play(&room.into_iter().filter(|_| has_room).chain(work).collect::<Vec<_>>(), turn)
}

#[test]
fn two_vendors_work_in_the_room_and_one_judges_blind() {
    let lab = Lab::new();
    let model = Model::start(&lab.room.home, script);
    succeed(model.equip(
        &mut lab.agentroom("--task task.json --agents claude-sonnet,codex --mode concurrent --budget 2m"),
    ));
    let (manifest, scores) = (lab.last("manifest.json"), lab.last("scores.json"));
    assert_eq!(
        [&scores["hidden_passed"], &scores["room"]["messages"], &scores["room"]["violations"]],
        [2, 2, 0]
    );
    let results = column(&manifest["turns"], "result");
    assert_eq!(column(&column(&results, "usage"), "output_tokens"), json!([5 * TOKENS_OUT, 5 * TOKENS_OUT]));
    assert_has(results[0]["model"].as_str().unwrap(), "sonnet");
    assert_has(&model.turns(Cli::Claude).pop().unwrap().text, "I take two");

    assert_has(
        &succeed(model.equip(&mut lab.agentroom("score --judge claude"))),
        "claude gives 0.55 (model-labelled)",
    );
    let asked = model.turns(Cli::Claude).pop().unwrap().text;
    assert_has(&asked, "function two() {}");
    assert!(["agent-1", "0001-task", "in a team of", "I take"].iter().all(|clue| !asked.contains(clue)));
}

#[test]
fn a_control_hears_nothing_of_the_room() {
    let lab = Lab::new();
    let model = Model::start(&lab.room.home, script);
    succeed(
        model.equip(
            &mut lab.agentroom("--task task.json --agents claude,codex --mode shared-only --budget 2m"),
        ),
    );
    assert_has(&fs::read_to_string(lab.runs()[0].join("events.jsonl")).unwrap(), "agent-2");
    let heard = model.turns(Cli::Claude).pop().unwrap();
    assert!(heard.step == 2 && !heard.text.contains("agent-2") && !heard.text.contains("room_"));
}

#[test]
fn a_real_quota_error_is_recorded_as_that() {
    let lab = Lab::new();
    let model = Model::start(&lab.room.home, |_| Reply::Quota(3600));
    let said = fail(model.equip(&mut lab.agentroom("--task task.json --agents claude --mode sequential")));
    assert_has(&said, "out of quota until");
    assert!(!lab.runs()[0].join("scores.json").exists());
}
