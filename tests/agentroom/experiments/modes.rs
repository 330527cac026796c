//! What the runner does when all goes well.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use super::{Lab, SOLVED, column, edit, read};
use crate::support::{Browser, assert_has};

#[test]
fn each_mode_differs_in_what_its_row_says() {
    let lab = Lab::new();
    lab.run("--task task.json --agents scripted,scripted --mode all --budget 45s");
    let of_mode = |mode: &str| {
        lab.runs().into_iter().find(|run| read(&run.join("manifest.json"))["mode"] == mode).unwrap()
    };
    let prompts = |mode| column(&read(&of_mode(mode).join("manifest.json"))["turns"], "prompt");
    let rows = [
        ("concurrent", true, "broadcast claim read release state", json!([45.0, 45.0]), 4),
        ("shared-only", true, "", json!([45.0, 45.0]), 4),
        ("shared-collab-noMCP", true, "", json!([45.0, 45.0]), 4),
        ("chat-only", true, "broadcast read", json!([45.0, 45.0]), 4),
        ("parallel-merge", false, "", json!([45.0, 45.0]), 3),
        ("sequential", false, "", json!([90.0]), 4),
        ("chatdev-style", false, "", json!([30.0, 30.0, 30.0]), 4),
    ];
    for (mode, is_merged, tools, budgets, passed) in rows {
        let run = of_mode(mode);
        let (manifest, scores) = (read(&run.join("manifest.json")), read(&run.join("scores.json")));
        let transcript = fs::read_to_string(run.join("transcripts/agent-1.jsonl")).unwrap();
        let calls = transcript.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let called: BTreeSet<_> =
            calls.filter_map(|call| Some(call["tool"].as_str()?.replace("room_", ""))).collect();
        assert_eq!(Vec::from_iter(called).join(" "), tools, "{mode}");
        assert_eq!(run.join("events.jsonl").exists(), is_merged, "{mode}");
        assert_eq!(column(&manifest["turns"], "budget_seconds"), budgets, "{mode}");
        assert_eq!(scores["hidden_passed"], passed, "{mode}");
        assert!(manifest["scripted"] == true && scores["scripted"] == true);
    }
    assert!(
        prompts("concurrent") == prompts("shared-collab-noMCP")
            && prompts("concurrent") == prompts("chat-only")
    );
    assert!(
        prompts("shared-only") == prompts("parallel-merge")
            && prompts("shared-only") != prompts("concurrent")
    );
    assert_has(prompts("chatdev-style")[2].as_str().unwrap(), "You are the reviewer");

    let app = |mode| fs::read_to_string(of_mode(mode).join("tree/app.ts")).unwrap();
    assert_eq!(
        [app("shared-only"), app("parallel-merge")],
        [SOLVED.into(), SOLVED.replace("import './one'\n", "")]
    );
    assert_eq!(read(&of_mode("concurrent").join("scores.json"))["room"]["violations"], 0);
    assert_eq!(column(&lab.report()["summary"], "mean"), json!([1.0, 1.0, 1.0, 1.0, 0.75, 1.0, 1.0]));
    assert!(lab.is_tidy());
}

#[test]
fn a_study_says_what_it_will_spend_and_resumes() {
    let lab = Lab::new();
    lab.fake_claude("say done");
    let study = "run --task task.json --agents claude-sonnet,scripted:stub --mode sequential,CHATDEV-STYLE";
    let said = |words: &str| String::from_utf8(lab.agentroom(words).output().unwrap().stderr).unwrap();
    assert_has(&said(&format!("{study} --repeat 2 --dry-run")), "4 runs with 6 paid agent runs");
    assert_eq!(lab.runs().len(), 0);

    lab.run(study);
    fs::remove_file(lab.runs()[0].join("scores.json")).unwrap();
    assert_has(&said(&format!("{study} --repeat 2")), "2 runs with 3 paid agent runs");
    assert_eq!(column(&lab.report()["summary"], "n"), json!([2, 2]));
    assert_eq!(lab.last("manifest.json")["turns"][0]["cli_version"], "1.2.3");

    // A changed task is another task.
    fs::write(lab.path("specification.md"), "Something else.").unwrap();
    lab.run(study);
    assert_eq!(
        BTreeSet::from_iter(
            column(&lab.report()["summary"], "task").as_array().unwrap().iter().map(Value::to_string)
        )
        .len(),
        2
    );
}

#[test]
fn agents_see_no_hidden_test_no_reference_and_no_other_work() {
    let lab = Lab::new();
    // The task lies in its own starter, and so do its runs.
    edit(&lab.path("task.json"), |task| task["starter"] = ".".into());
    fs::create_dir(lab.path(".git")).unwrap();
    fs::write(lab.path(".git/object"), "function two").unwrap();
    lab.run("--task task.json --agents scripted --mode sequential");
    let root = lab.room.root.display();
    lab.fake_claude(&format!(
        "grep -rls 'function tw[o]' {root} >&2; find {root} -path '*/starter/app.ts' | wc -l; say done"
    ));
    lab.run("--task task.json --agents claude,claude --mode parallel-merge");

    let transcript = |name| fs::read_to_string(lab.runs()[1].join("transcripts").join(name)).unwrap();
    assert_eq!(transcript("agent-1.stderr"), "");
    assert_eq!(transcript("agent-2.jsonl").lines().next(), Some("2"), "the original and its own copy");
    assert_eq!(lab.last("manifest.json")["concealed"], true);
}

#[test]
fn a_run_falls_into_the_first_class_that_fits() {
    let cases = [
        ("echo '// TODO' > one.ts; yes note | head -50 > NOTES.md; say done", "abandoned"),
        ("rm -r \"$PWD\"; say done", "abandoned"),
        ("yes BROKEN | head > one.ts; say done", "broken_build"),
        ("yes 'function one' | head > one.ts; say done", "incomplete"),
        ("say done; exit 1", "crashed"),
        ("kill $$", "crashed"),
    ];
    for (script, class) in cases {
        let lab = Lab::new();
        lab.fake_claude(script);
        lab.run("--task task.json --agents claude --mode sequential");
        assert_eq!(lab.last("scores.json")["class"], class, "{script}");
    }
}

#[test]
fn the_fix_of_a_teammates_line_is_counted() {
    let lab = Lab::new();
    lab.fake_claude(
        r#"case $prompt in
        *"You are agent-1"*) echo 'function wrong' > one.ts ;;
        *) until [ -s one.ts ]; do sleep 0.1; done; cat one.ts; sed -i s/wrong/one/ one.ts ;;
        esac; say done"#,
    );
    lab.run("--task task.json --agents claude,claude");
    let (scores, report) = (lab.last("scores.json"), lab.report());
    assert_eq!(
        [&scores["room"]["fixes"], &scores["room"]["violations"], &scores["hidden_passed"]],
        [1, 2, 1]
    );
    assert_eq!([&report["room"][0]["fixes"], &report["cost"][0]["output_tokens"]], [1.0, 14.0]);
}

#[test]
fn a_run_with_a_room_replays_in_a_browser() {
    let lab = Lab::new();
    lab.run("--task task.json --agents scripted,scripted --mode concurrent --budget 45s");
    lab.run(&format!("view {} --export run.html", lab.runs()[0].display()));
    let browser = Browser::start();
    browser.open(&format!("file://{}", lab.path("run.html").display()));
    assert_has(&browser.see(".notice"), "no evidence about models");
    assert_has(&browser.see("h1"), "task, concurrent");
    browser.see("aside .message");
    browser.click(".tree a:has-text('app.ts')");
    browser.see(".file .by:has-text('export default app')");

    lab.run("--task task.json --agents scripted --mode sequential --budget 45s --out plain");
    let run =
        lab.path("plain").read_dir().unwrap().map(|entry| entry.unwrap().path()).find(|path| path.is_dir());
    assert_has(&lab.refusal(&format!("view {}", run.unwrap().display())), "has no room to replay");
}
