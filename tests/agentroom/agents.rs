//! Who a process is, and what `exec` leaves intact.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{BINARY, Room, assert_has, eventually};

#[test]
fn exit_codes_and_deaths_pass_through() {
    let room = Room::with(&[]);
    let run = |script: &str| room.command(BINARY).args(["exec", "--", "sh", "-c", script]).status().unwrap();
    assert_eq!(run("exit 42").code(), Some(42));
    assert_eq!(run("kill -TERM $$").signal(), Some(libc::SIGTERM));
    assert_eq!(run("kill -KILL $$").signal(), Some(libc::SIGKILL));
    assert_eq!(
        room.sh("echo in | agentroom exec -- cat; agentroom exec -- no-such-program 2> /dev/null || echo $?"),
        "in\n127\n"
    );
    assert_eq!(room.sh("nohup agentroom exec -- sh -c 'kill -HUP $$; echo alive'"), "alive\n");
}

#[test]
fn signals_reach_the_program() {
    let room = Room::with(&[]);
    for (signal, rest) in [(Signal::TERM, vec!["caught"]), (Signal::KILL, vec![])] {
        let script = "trap 'echo caught; exit 3' TERM; echo ready; for i in $(seq 300); do sleep 0.05; done; echo survived";
        let mut exec = room
            .command(BINARY)
            .args(["exec", "--", "sh", "-c", script])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(exec.stdout.take().unwrap()).lines().map(Result::unwrap);
        lines.next();
        kill_process(Pid::from_child(&exec), signal).unwrap();
        assert_eq!(lines.collect::<Vec<_>>(), rest);
        assert_eq!(exec.wait().unwrap().code(), rest.first().map(|_| 3));
    }
    eventually("both have left", || room.events("leave").len() == 2);
}

#[test]
fn the_program_has_the_terminal_and_gets_one_interrupt() {
    let room = Room::with(&[]);
    let script = r#"
import os, pty, signal, time
# A shell starts a background job, which these tests may be, with this signal ignored.
signal.signal(signal.SIGINT, signal.SIG_DFL)
pid, terminal = pty.fork()
if pid == 0:
    os.execvp("agentroom", ["agentroom", "exec", "--", "bash", "-c", "trap 'n=$((n+1))' INT; test -t 0 && echo ready; sleep 9; sleep 0.3; echo got $n"])
def read_until(word, text=b""):
    while word not in text: text += os.read(terminal, 99)
    return text
read_until(b"ready\r\n"); time.sleep(0.2); os.write(terminal, b"\x03")
print(read_until(b"\n", read_until(b"got")).decode())"#;
    assert_has(&crate::support::succeed(room.command("python3").args(["-c", script])), "got 1");
}

#[test]
fn a_child_that_detaches_is_still_the_agent() {
    let room = Room::with(&[]);
    let [alice] = room.join(["alice"]);
    alice.sh("setsid -f env -i sh -c 'sleep 0.2; echo x > late.txt' > /dev/null 2>&1");
    eventually("it has written", || {
        room.project.join("late.txt").metadata().is_ok_and(|meta| meta.len() > 0)
    });
    room.sh("echo x > mine.txt");
    assert_eq!(room.logged("write", &["agent", "path"]), ["alice late.txt", "user mine.txt"]);
}

#[test]
fn a_vendor_cli_is_recognised_without_exec() {
    let room = Room::with(&[]);
    room.sh(r#"mkdir ../bin; cd ../bin; printf '#!/bin/sh\nsh -c "$1"; true\n' > claude; chmod +x claude; cp claude codex; mkfifo go"#);
    room.sh("../bin/claude 'echo 1 > a; echo > ../bin/go; cat ../bin/go' & cat ../bin/go
        ../bin/claude 'echo 2 > b'; ../bin/codex 'echo 3 > c'; echo > ../bin/go; wait");
    let mut writes = room.logged("write", &["path", "agent"]);
    writes.sort();
    assert_eq!(writes, ["a claude-1", "b claude-2", "c codex-1"]);
    eventually("all have left", || room.events("leave").len() == 3);
}
