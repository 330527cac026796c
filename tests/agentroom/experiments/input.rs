//! Faulty tasks and options, and damaged runs.

use std::fs;

use serde_json::json;

use super::{Lab, column, edit};
use crate::support::{assert_has, succeed};

const ALONE: &str = "--task task.json --agents scripted:stub --mode sequential";

#[test]
fn faulty_options_are_refused_with_the_choices() {
    let lab = Lab::new();
    let cases = [
        ("--task task.json --agents scripted --mode shared", "shared-collab-noMCP"),
        ("--task task.json --agents scripted,gpt", "claude-sonnet"),
        ("--task task.json --agents scripted,", "is no agent"),
        ("--task task.json --agents scripted --budget 30", "90s, 30m"),
        ("--task task.json --agents scripted --repeat 0", "1..=1000"),
        ("--task mine/01-todo-list.json --agents scripted", "tasks/30-fintech-ledger.json"),
        ("--task task.json --agents scripted --out task.json", "cannot write task.json"),
        ("--agents scripted", "--task"),
        ("report nowhere", "cannot open nowhere"),
        ("score starter", "there are no runs in starter"),
    ];
    cases.into_iter().for_each(|(words, part)| assert_has(&lab.refusal(words), part));
    let mut without_clis =
        lab.equip(lab.room.command(crate::support::BINARY), "--task task.json --agents scripted,codex");
    assert_has(
        &crate::support::fail(without_clis.env("PATH", &lab.room.home)),
        "npm install -g @openai/codex",
    );
    assert!(!lab.path("runs").exists());
}

#[test]
fn a_faulty_task_is_refused_with_the_cause() {
    let cases = [
        ("version", json!(2), "format version 1, not 2"),
        ("Budget", json!("1m"), "unknown field `Budget`"),
        ("budget", json!("soon"), "90s, 30m"),
        ("hidden_tests", json!(0), "nonzero"),
        ("hidden", json!("nowhere"), "`hidden` names nowhere"),
        ("hidden", json!([]), "the hidden tests have no files"),
        ("hidden", json!("."), "the starter lies in"),
        ("starter", json!("task.json"), "cannot open the folder"),
        ("reference", json!([]), "changes nothing"),
        ("specification", json!(1), "a path or a list of paths"),
        ("specification", json!([]), "the specification is empty"),
        ("commands", json!({}), "missing field `hidden`"),
    ];
    for (field, value, part) in cases {
        let lab = Lab::new();
        edit(&lab.path("task.json"), |task| task[field] = value);
        assert_has(&lab.refusal(ALONE), part);
        assert!(!lab.path("runs").exists());
    }
}

#[test]
fn a_task_saved_on_windows_is_the_same_task_or_names_its_encoding() {
    let lab = Lab::new();
    lab.run(ALONE);
    for name in ["task.json", "specification.md"] {
        let text = fs::read_to_string(lab.path(name)).unwrap();
        fs::write(lab.path(name), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    }
    assert_eq!(lab.run(ALONE), "", "nothing is left to do");
    fs::write(lab.path("task.json"), b"\xff\xfe{\0}\0").unwrap();
    assert_has(&lab.refusal(ALONE), "UTF-8");
}

#[test]
fn a_check_finds_tests_that_prove_nothing() {
    let lab = Lab::new();
    assert_eq!(
        lab.run("run --task task.json --check"),
        "task: the reference passes 4 of 4 hidden tests, the starter 0\n"
    );
    fs::write(lab.path("hidden/tests.sh"), "echo ok; echo not ok").unwrap();
    let output = lab.agentroom("run --task task.json --check").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    for fault in [
        "`hidden_tests` is 4, but 2 ran",
        "the reference fails hidden tests",
        "the starter passes hidden tests",
    ] {
        assert_has(&String::from_utf8_lossy(&output.stdout), fault);
    }
}

#[test]
fn a_bundled_task_needs_no_checkout() {
    let plan = Lab::new().run("--task tasks/30-fintech-ledger.json 01-todo-list --agents scripted --dry-run");
    assert_has(&plan, "30-fintech-ledger by scripted in concurrent");
    assert_has(&plan, "01-todo-list by scripted in concurrent");
}

#[test]
fn a_damaged_run_is_named_and_skipped() {
    let lab = Lab::new();
    lab.run(&format!("{ALONE} --repeat 6"));
    let runs = lab.runs();
    fs::write(runs[0].join("manifest.json"), "{\"version\": 1, \"age").unwrap();
    edit(&runs[1].join("manifest.json"), |manifest| manifest["version"] = 2.into());
    fs::write(runs[2].join("scores.json"), "").unwrap();
    fs::remove_dir_all(runs[3].join("tree")).unwrap();
    fs::write(runs[4].join("task/hidden/tests.sh"), "echo ok").unwrap();
    succeed(lab.room.command("cp").arg("-r").args([&runs[5], &lab.path("runs/0007-copy")]));
    let skipped = |words| {
        let output = lab.agentroom(words).output().unwrap();
        assert!(output.status.success());
        let said = String::from_utf8(output.stderr).unwrap();
        (1..=7).filter(|number| said.contains(&format!("Skipped runs/000{number}"))).collect::<Vec<_>>()
    };
    assert_eq!(skipped("report"), [1, 2, 3, 7]);
    assert_eq!(skipped("score"), [1, 2, 4, 5, 7]);
    assert_eq!(column(&lab.report()["summary"], "n"), json!([4]), "the empty scores were made again");
}
