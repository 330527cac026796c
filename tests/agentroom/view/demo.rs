//! `demo`.

use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::Running;
use crate::support::{BINARY, Browser, assert_has, succeed};

/// With nothing but a shell's tools, and with its temporary files in `scratch`.
fn demo(scratch: &Path) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--kill-after=10", "120", BINARY, "demo"]).env_clear();
    command.env("PATH", "/usr/bin:/bin").env("TMPDIR", scratch).env("HOME", scratch).current_dir(scratch);
    command
}

fn assert_is_clean(scratch: &Path) {
    assert_eq!(scratch.read_dir().unwrap().count(), 0);
    assert!(!std::fs::read_to_string("/proc/self/mounts").unwrap().contains(scratch.to_str().unwrap()));
}

#[test]
fn its_replay_has_a_merge_a_violation_a_repaired_overlap_and_a_finished_board() {
    let [scratch, output] = [(); 2].map(|()| TempDir::new().unwrap());
    let file = output.path().join("demo.html");
    assert_has(&succeed(demo(scratch.path()).arg("--export").arg(&file)), "The agents are scripts");
    assert_is_clean(scratch.path());

    let browser = Browser::start();
    browser.open(&format!("file://{}", file.display()));
    assert_has(&browser.see(".notice"), "The agents are scripts");
    browser.see(".calm");
    browser.click(".tree a:has-text('settings.sh')");
    assert_has(&browser.see("tr[data-sign='-']:has-text('PAGE_SIZE')"), "# | PAGE_SIZE=50");

    browser.click("nav a:has-text('timeline')");
    for mark in ["merge", "violation", "conflict", "claim", "message"] {
        browser.see(&format!(".lane:has-text('carol') .mark.{mark}"));
    }
    browser.click("nav a:has-text('board')");
    browser.click(".graph a:has-text('tests')");
    let rounds = browser.see(".task:has-text('Round 2')");
    for part in
        ["Nothing runs \"finish\"", "The gate passed", "approved", "The test now finishes an item too"]
    {
        assert_has(&rounds, part);
    }
    assert_eq!(
        [".column[data-is=done] .card", ".graph path"].map(|selector| browser.count(selector)),
        [4, 4]
    );
    browser.click(".column a:has-text('Write to the store')");
    assert_has(&browser.see(".block:has-text('format@1'):has-text('frozen')"), "One item a line");
}

#[test]
fn its_page_is_live_and_an_interrupt_leaves_nothing_behind() {
    let (scratch, browser) = (TempDir::new().unwrap(), Browser::start());
    let mut running = Running::start(demo(scratch.path()).stdin(Stdio::piped()));
    browser.open(running.line_with("Watch at").trim_start_matches("Watch at "));
    browser.see(".message:has-text('Four tasks are up')");
    kill_process(Pid::from_child(&running.process), Signal::INT).unwrap();
    running.line_with("are gone");
    assert!(running.process.wait().unwrap().success());
    assert_is_clean(scratch.path());
}
