//! Files that are made with `O_TMPFILE`.

use serde_json::json;

use crate::support::sample::*;
use crate::support::{Agent, Room};

/// Runs `steps` with `fd` a nameless file that holds `text`, and `link(name)` to give it one.
fn with_nameless(agent: &Agent, text: &str, steps: &str) -> String {
    let script = format!(
        "import os\n\
         fd = os.open('.', os.O_TMPFILE | os.O_RDWR, 0o640)\n\
         os.write(fd, {}.encode())\n\
         link = lambda name: os.link(f'/proc/self/fd/{{fd}}', name, dst_dir_fd=os.open('.', os.O_RDONLY))\n\
         {steps}",
        json!(text)
    );
    agent.call(json!(["sh", "python3 -", script]))
}

#[test]
fn one_that_is_never_linked_works_and_leaves_no_trace() {
    let room = Room::with(&[]);
    let [alice] = room.join(["alice"]);
    let steps = "print(open(f'/proc/self/fd/{fd}').read(), os.fstat(fd).st_nlink, os.listdir())";
    assert_eq!(with_nameless(&alice, "scratch", steps), "scratch 0 []\n");
    assert_eq!(room.sh("ls -A ../project"), "");
    assert_eq!(room.logged("write", &["path"]), [""; 0]);
}

#[test]
fn linking_one_in_is_its_writers_save_and_later_writes_follow() {
    let room = Room::with(&[]);
    let [alice] = room.join(["alice"]);
    for name in ["new.txt", "plain.log"] {
        with_nameless(&alice, "one\n", &format!("link('{name}'); os.write(fd, b'two\\n')"));
        assert_eq!(room.sh(&format!("cat {name}; stat -c '%a %h' {name}")), "one\ntwo\n640 1\n");
    }
    let mut writes = room.logged("write", &["agent", "path"]);
    writes.dedup();
    assert_eq!(writes, ["alice new.txt"]);
}

#[test]
fn one_cannot_be_linked_over_a_file() {
    let room = Room::with(&[(F, BASE)]);
    let [alice] = room.join(["alice"]);
    let steps = format!("try: link('{F}')\nexcept FileExistsError: print('refused')");
    assert_eq!(with_nameless(&alice, ALICE, &steps), "refused\n");
    assert_eq!(room.text(F), BASE);
}

#[test]
fn one_that_takes_a_files_place_merges() {
    for steps in [
        "link('temporary'); os.close(fd); os.rename('temporary', 'server.ts')",
        "link('temporary'); os.rename('temporary', 'server.ts'); os.close(fd)",
        "link('temporary~'); os.rename('temporary~', 'server.ts')",
        "os.unlink('server.ts'); link('server.ts')",
    ] {
        let room = Room::with(&[(F, BASE)]);
        let [alice, bob] = room.join(["alice", "bob"]);
        bob.write(F, BOB);
        with_nameless(&alice, ALICE, steps);
        assert_eq!(room.text(F), BOTH, "{steps}");
        assert_eq!(room.logged("write", &["agent", "path"]), ["bob server.ts", "alice server.ts"], "{steps}");
    }
}
