//! What goes wrong during a run, and whose failure it is.

use std::fs;
use std::path::Path;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{Lab, column, edit, read};
use crate::support::{BINARY, assert_has, eventually};

const TEAM: &str = "--task task.json --agents claude,claude";
/// Never ends, and neither does a child that has left its session.
const HANG: &str = r#"setsid sleep 600 & echo $! >> "$HOME/pids"; echo $$ >> "$HOME/pids"; exec sleep 600"#;

fn pids(lab: &Lab) -> Vec<String> {
    fs::read_to_string(lab.room.home.join("pids")).unwrap_or_default().lines().map(String::from).collect()
}

fn all_have_ended(lab: &Lab) -> bool {
    !pids(lab).is_empty() && pids(lab).iter().all(|pid| !Path::new("/proc").join(pid).exists())
}

/// A runner whose two agents hang in their mount. Their budget is its deadline.
fn hanging(lab: &Lab) -> Child {
    lab.fake_claude(HANG);
    let runner = lab.equip(lab.room.command(BINARY), TEAM).stderr(Stdio::null()).spawn().unwrap();
    eventually("both agents hang", || pids(lab).len() == 4);
    runner
}

#[test]
fn an_agent_that_hangs_is_ended_with_its_children_and_its_work_is_scored() {
    let lab = Lab::new();
    lab.fake_claude(&format!("echo 'function one' > one.ts; {HANG}"));
    lab.run("--task task.json --agents claude --budget 4s");
    let scores = lab.last("scores.json");
    assert_eq!((&scores["class"], &scores["hidden_passed"]), (&json!("timed_out"), &json!(1)));
    assert!(all_have_ended(&lab) && lab.is_tidy());
}

#[test]
fn tests_that_hang_keep_the_passes_before_and_fail_the_rest() {
    let lab = Lab::new();
    edit(&lab.path("task.json"), |task| {
        task["commands"] = json!({"hidden": format!("echo ok; {HANG}"), "limit": "3s"})
    });
    assert_has(&lab.run("--task task.json --agents scripted:stub --mode sequential"), "1 of 4 hidden tests");
    assert!(all_have_ended(&lab));
}

#[test]
fn a_quota_or_a_broken_cli_stops_the_study_and_is_no_agents_failure() {
    let lab = Lab::new();
    let error = |status| {
        format!(r#"echo '{{"type":"result","is_error":true,"api_error_status":{status},"result":"no"}}'"#)
    };
    for (status, kind, said) in [
        (429, "quota", "out of quota"),
        (401, "cli_error", "not logged in"),
        (500, "cli_error", "claude: no"),
    ] {
        // The teammate would go on for its whole budget.
        lab.fake_claude(&format!(
            r#"case $prompt in *"You are agent-1"*) exec sleep 600;; esac; {}; exit 1"#,
            error(status)
        ));
        assert_has(&lab.refusal(&format!("{TEAM} --repeat 2")), said);
        let manifest = lab.last("manifest.json");
        assert_eq!(
            [&manifest["status"]["kind"], &manifest["turns"][0]["result"]["process"]],
            [kind, "stopped"]
        );
    }
    lab.fake_claude("say done");
    lab.run(TEAM);
    let report = lab.report();
    assert_eq!(column(&report["summary"], "n"), json!([1]));
    assert_eq!(report["skipped"].as_array().unwrap().len(), 3);
}

#[test]
fn a_setup_that_fails_is_the_machines_fault_unless_the_agents_broke_it() {
    let lab = Lab::new();
    edit(&lab.path("task.json"), |task| task["commands"]["setup"] = r#"cat "$HOME/network" app.ts"#.into());
    lab.fake_claude("rm app.ts; say done");
    let study = "--task task.json --agents claude --mode sequential";
    assert_has(&lab.refusal(study), "network: No such file");
    assert!(
        lab.last("manifest.json")["status"]["kind"] == "harness_error"
            && !lab.runs()[0].join("transcripts").exists()
    );

    fs::write(lab.room.home.join("network"), "").unwrap();
    lab.run(study);
    assert_eq!(lab.last("scores.json")["builds"], false);
    fs::remove_file(lab.room.home.join("network")).unwrap();
    assert_has(&lab.refusal("score --again"), "on the starter");
}

#[test]
fn ctrl_c_ends_everything_and_is_recorded() {
    let lab = Lab::new();
    let mut runner = hanging(&lab);
    assert_has(&lab.refusal(TEAM), "another experiment is running");
    kill_process(Pid::from_child(&runner), Signal::INT).unwrap();
    assert_eq!(runner.wait().unwrap().code(), Some(130));
    assert_eq!(lab.last("manifest.json")["status"]["kind"], "interrupted");
    assert!(all_have_ended(&lab) && lab.is_tidy());
}

#[test]
fn a_killed_runner_leaves_no_agent_and_no_mount_and_its_run_is_made_again() {
    let lab = Lab::new();
    let mut runner = hanging(&lab);
    assert!(lab.has_mounts());
    runner.kill().and_then(|()| runner.wait()).unwrap();
    eventually("agents and mount are gone", || all_have_ended(&lab) && !lab.has_mounts());
    lab.fake_claude("say done");
    lab.run(TEAM);
    let kinds: Vec<_> =
        lab.runs().iter().map(|run| read(&run.join("manifest.json"))["status"]["kind"].take()).collect();
    assert_eq!(kinds, ["harness_error", "finished"]);
}
