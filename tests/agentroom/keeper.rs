//! The keeper behind every time limit leaves no process behind.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, test_kill_process};

use crate::support::BINARY;

/// Starts a script after a process that detaches itself and ignores SIGTERM.
fn keep(script: &str) -> (Child, Pid) {
    let script = format!("trap '' TERM; (setsid sleep 60 & echo $!); {script}");
    let mut command = Command::new(BINARY);
    command.args(["keep", "--", "sh", "-c", &script]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut keeper = command.spawn().unwrap();
    let line = BufReader::new(keeper.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (keeper, Pid::from_raw(line.parse().unwrap()).unwrap())
}

#[test]
fn a_detached_process_ends_with_its_command() {
    let (mut keeper, detached) = keep("exit 7");
    let _lifeline = keeper.stdin.take();
    assert_eq!(keeper.wait().unwrap().code(), Some(7));
    assert!(test_kill_process(detached).is_err());
}

#[test]
fn everything_ends_once_the_caller_is_gone() {
    let (mut keeper, detached) = keep("sleep 60");
    drop(keeper.stdin.take());
    assert_eq!(keeper.wait().unwrap().code(), Some(128 + libc::SIGKILL));
    assert!(test_kill_process(detached).is_err());
}
