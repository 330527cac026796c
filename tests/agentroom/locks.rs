//! Locks on files that merge: they work as on a disk, and change nothing for those who take none.

use std::thread::scope;

use serde_json::json;

use crate::support::sample::*;
use crate::support::{Agent, Room, eventually};

/// Leaves a process of the agent holding a lock on the file until the room's folder is gone.
fn hold(room: &Room, agent: &Agent, path: &str, mode: &str, call: &str) {
    let sign = room.root.join(format!("holding-{path}"));
    let script = format!(
        "import fcntl, os, time\nfile = open('{path}', '{mode}')\nfcntl.{call}\nopen({sign:?}, 'w')\n\
         while os.path.exists({sign:?}): time.sleep(0.2)"
    );
    agent.call(json!(["sh", "script=$(cat); python3 -c \"$script\" > /dev/null 2>&1 &", script]));
    eventually("the lock is held", || sign.exists());
}

#[test]
fn stale_saves_merge_while_somebody_holds_a_lock() {
    for (mode, call) in [
        ("r", "flock(file, fcntl.LOCK_SH)"),
        ("r", "flock(file, fcntl.LOCK_EX)"),
        ("r", "lockf(file, fcntl.LOCK_SH)"),
        ("r+", "flock(file, fcntl.LOCK_SH)"),
        ("r+", "lockf(file, fcntl.LOCK_SH)"),
        ("r+", "flock(file, fcntl.LOCK_EX)"),
        ("a", "lockf(file, fcntl.LOCK_EX)"),
    ] {
        let styles = ["truncate", "overwrite", "rename"];
        let room = Room::with(&styles.map(|style| (style, BASE)));
        let [alice, bob, carol] = room.join(["alice", "bob", "carol"]);
        // An agent's writers all share one draft, so only a reader can be a stranger to its own agent.
        let holder = if mode == "r" { &alice } else { &carol };
        for style in styles {
            let path = style;
            hold(&room, holder, path, mode, call);
            bob.write_as(style, path, BOB);
            alice.write_as(style, path, ALICE);
            assert_eq!(room.text(path), BOTH, "{style} beside {call} in mode {mode}");
        }
    }
}

#[test]
fn a_stale_rewrite_merges_although_its_writer_locks() {
    let room = Room::with(&[(F, BASE)]);
    let [alice, bob] = room.join(["alice", "bob"]);
    bob.write(F, BOB);
    let script = format!(
        "import fcntl, sys; file = open('{F}', 'w'); fcntl.flock(file, fcntl.LOCK_EX); file.write(sys.stdin.read())"
    );
    alice.call(json!(["sh", format!("python3 -c \"{script}\""), ALICE]));
    assert_eq!(room.text(F), BOTH);
}

#[test]
fn a_count_that_is_kept_under_a_lock_is_right() {
    // `grep` shows the model nothing, so only the lock says that the writer knew the last number.
    let add_one = "n=$(grep . counter); echo $((n + 1)) > counter";
    let keep_open = "import fcntl\nfile = open('counter', 'r+b', 0)\nfor _ in range(15):\n \
        fcntl.lockf(file, fcntl.LOCK_EX); file.seek(0); n = int(file.read())\n \
        file.seek(0); file.write(b'%d\\n' % (n + 1)); fcntl.lockf(file, fcntl.LOCK_UN)";
    for script in [
        format!("for i in $(seq 15); do flock counter bash -c '{add_one}'; done"),
        format!("for i in $(seq 15); do (flock 9; {add_one}) 9< counter; done"),
        format!("for i in $(seq 15); do (flock 9; {add_one}) 9>> counter; done"),
        format!("python3 -c \"{keep_open}\""),
    ] {
        let room = Room::with(&[("counter", "0\n")]);
        let agents = room.join(["a", "b", "c"]);
        scope(|threads| {
            for agent in &agents {
                threads.spawn(|| agent.sh(&script));
            }
        });
        assert_eq!(room.text("counter"), "45\n", "{script}");
    }
}

#[test]
fn whoever_gets_a_lock_reads_what_was_saved_since_it_opened() {
    for redirection in ["<", "<>"] {
        let room = Room::with(&[(F, BASE)]);
        let script = format!(
            "exec 9{redirection} {F}; agentroom exec --agent bob -- sh -c 'echo new > {F}' 9<&-; flock -s 9; cat <&9"
        );
        assert_eq!(room.sh(&script), "new\n", "{redirection}");
    }
}

#[test]
fn what_was_written_under_a_lock_is_saved_at_the_unlock() {
    let room = Room::with(&[(F, BASE)]);
    let script = format!("exec 9> {F}; flock 9; echo new >&9; flock -u 9; cat ../project/{F}");
    assert_eq!(room.sh(&script), "new\n");
}

#[test]
fn a_file_that_flock_creates_keeps_what_its_command_writes() {
    let room = Room::with(&[]);
    assert_eq!(room.sh("flock new.txt sh -c 'echo kept > new.txt'; cat new.txt"), "kept\n");
}

#[test]
fn a_database_that_two_agents_create_at_once_works_in_every_journal_mode() {
    for journal in ["delete", "truncate", "wal"] {
        let room = Room::with(&[]);
        let agents = room.join(["alice", "bob"]);
        // SQLite does not wait for a lock while it changes the mode.
        let begin = format!(
            "until sqlite3 data.store 'pragma journal_mode={journal}; create table if not exists t(x)' 2> /dev/null; do sleep 0.0$RANDOM; done"
        );
        let insert = format!(
            "(echo 'pragma journal_mode={journal};'; seq -f 'insert into t values (%g);' 40) | sqlite3 -cmd '.timeout 60000' data.store"
        );
        scope(|threads| {
            for agent in &agents {
                threads.spawn(|| agent.sh(&format!("{begin}; {insert}")));
            }
        });
        let check = "sqlite3 data.store 'select count(*) from t; pragma integrity_check'";
        assert_eq!(room.sh(check), "80\nok\n", "{journal}");
    }
}
